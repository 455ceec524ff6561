package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/placement"
	"github.com/ctperf/ctperf/internal/sys/rdmastat"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/internal/transport/driver"
	"github.com/ctperf/ctperf/report"
)

// variable returns a setting that the rank was started with.
func (m *member) variable(name string) string {
	for _, v := range m.capabilities.Variables {
		if v.Name == name {
			return v.Value
		}
	}
	return ""
}

// localRanks numbers each rank within its host.
func (c *Coordinator) localRanks() []int {
	local, earlier := make([]int, len(c.members)), make(map[string]int)
	for rank, m := range c.members {
		local[rank] = earlier[m.Host.Machine]
		earlier[m.Host.Machine]++
	}
	return local
}

// portSettings returns the limits that the user set on a rank's RDMA ports, and
// whether its transport can use any.
func (c *Coordinator) portSettings(m *member) (settings driver.PortSettings, usesRDMA bool) {
	if c.driver.RDMA == nil {
		return settings, false
	}
	settings = c.driver.RDMA.Settings(m.variable)
	return settings, settings.DisabledBy == ""
}

// place gives ranks their NICs and binds them, before they allocate anything.
// Only a rank with a GPU, or with NICs to be told of, looks at its host.
func (c *Coordinator) place(ctx context.Context) error {
	if err := c.checkPlacement(); err != nil {
		return err
	}
	options := c.options.Placement
	wantsNICs := func(m *member) bool {
		settings, usesRDMA := c.portSettings(m)
		return usesRDMA && (options.Affinity != placement.None || options.NICs != nil || settings.Listed != nil)
	}
	ranks := slices.DeleteFunc(c.busy(), func(rank int) bool { return c.members[rank].gpu == nil && !wantsNICs(c.members[rank]) })
	err := c.broadcast(ctx, exchange{
		doing: "looking at its host's devices", ranks: ranks, allowance: setUpAllowance,
		request: func(rank int) control.Request {
			discover := control.DeviceQuery{NICs: wantsNICs(c.members[rank])}
			if gpu := c.members[rank].gpu; gpu != nil {
				discover.GPUs = []string{gpu.UUID}
			}
			return control.Request{Place: &control.Place{Query: &discover}}
		},
		onReply: func(m *member, reply *control.Reply) error { m.found = reply.Placed; return nil },
	})
	if err == nil {
		err = c.assignBindings(ranks)
	}
	if err != nil {
		return err
	}
	c.reportBindings()
	return c.bind(ctx)
}

// assignBindings places some ranks, host by host.
func (c *Coordinator) assignBindings(ranks []int) error {
	local := c.localRanks()
	for _, ranks := range c.byMachine(ranks) {
		var neighbours []placement.Rank
		for _, rank := range ranks {
			m := c.members[rank]
			view := placement.Rank{Number: rank, Local: local[rank], CPUs: m.Host.CPUs, Host: m.found.Host, Rails: m.capabilities.Library.Rails}
			if settings, usesRDMA := c.portSettings(m); usesRDMA {
				view.Listed = settings.Listed
			}
			neighbours = append(neighbours, view)
		}
		bindings, err := placement.Place(neighbours, c.options.Placement)
		if err != nil {
			return fmt.Errorf("on host %q, %w", c.members[ranks[0]].Host.Name, err)
		}
		for i, rank := range ranks {
			c.members[rank].binding = &bindings[i]
		}
	}
	if c.driver.RDMA != nil {
		c.result.Environment.NICAffinity = c.options.Placement.Affinity.String()
	}
	return nil
}

// placed returns the ranks whose bindings meet a condition.
func (c *Coordinator) placed(condition func(*member) bool) []int {
	return slices.DeleteFunc(c.everyone(), func(rank int) bool { return c.members[rank].binding == nil || !condition(c.members[rank]) })
}

func isBound(m *member) bool { return len(m.binding.CPUs) > 0 }

// coresAre says where a rank's cores come from, which ctperf's binding changes.
func (m *member) coresAre(unbound string) string {
	if m.binding != nil && isBound(m) {
		return "left to them by NUMA binding (which --nic-affinity none lifts)"
	}
	return unbound
}

func (c *Coordinator) bind(ctx context.Context) error {
	// A memory policy belongs to a thread, so each worker sets its own.
	for _, t := range c.traffics() {
		if err := c.bindTraffic(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

func (c *Coordinator) bindTraffic(ctx context.Context, t traffic) error {
	return c.broadcast(ctx, exchange{
		doing: "binding to a NUMA node", ranks: t.among(c.placed(isBound)), background: t.isBackground, allowance: setUpAllowance,
		request: func(rank int) control.Request {
			binding := c.members[rank].binding
			return control.Request{Place: &control.Place{Bind: &control.Bind{Node: binding.Node, CPUs: binding.CPUs}}}
		},
		onReply: func(m *member, reply *control.Reply) error {
			// From here on, these are the cores that it may spin on.
			m.Host.CPUs, m.found.Refused = m.binding.CPUs, reply.Placed.Refused
			c.debug("rank %d is bound to NUMA node %d, cores %s", m.Rank, m.binding.Node, text.Ranges(m.binding.CPUs))
			return nil
		},
	})
}

// auditBuffers checks that the host buffers of bound ranks lie on their nodes.
func (c *Coordinator) auditBuffers(ctx context.Context) error {
	for _, t := range c.traffics() {
		err := c.broadcast(ctx, exchange{
			doing: "locating its buffers", ranks: t.among(c.placed(isBound)), background: t.isBackground, allowance: setUpAllowance,
			request: same(control.Request{Place: &control.Place{Audit: true}}),
			onReply: func(m *member, reply *control.Reply) error {
				m.found.OffNode, m.found.Refused = max(m.found.OffNode, reply.Placed.OffNode), cmp.Or(m.found.Refused, reply.Placed.Refused)
				return nil
			},
		})
		if err != nil {
			return err
		}
	}
	if refused := c.placed(func(m *member) bool { return m.found.Refused != "" }); len(refused) > 0 {
		c.notice("%s may not set or check a memory policy (%s), so host buffers go where the bound threads first touch them; CAP_SYS_NICE allows it in a container",
			listRanks(refused), c.members[refused[0]].found.Refused)
	}
	if offNode := c.placed(func(m *member) bool { return m.found.OffNode > 0 }); len(offNode) > 0 {
		m := c.members[offNode[0]]
		c.warn("cross-numa", "%v has about %.1f%% of its host buffer outside its NUMA node %d (in all: %s); free memory on that node, or shrink the buffers",
			m, 100*m.found.OffNode, m.binding.Node, listRanks(offNode))
	}
	return nil
}

// rails returns the ports that the rank's transport is to keep to.
func (m *member) rails() []string {
	if m.binding == nil {
		return nil
	}
	return placement.Names(m.binding.Rails)
}

// usedPorts returns those that its transport may send through.
func (m *member) usedPorts() []rdmastat.Port {
	rails := m.rails()
	return slices.DeleteFunc(slices.Clone(m.capabilities.RDMA.Usable), func(p rdmastat.Port) bool { return len(rails) > 0 && !slices.Contains(rails, p.String()) })
}

func (m *member) describeBinding(r *report.Rank) {
	if m.binding == nil {
		return
	}
	r.NUMANode = placement.KnownNode(m.binding.Node)
	if m.gpu != nil && len(m.found.Host.GPUs) > 0 {
		r.GPU = new(placement.DescribeGPU(m.found.Host.GPUs[0], *m.gpu))
	}
	r.NICs = m.binding.DescribeRails()
}
