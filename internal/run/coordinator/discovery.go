package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/transport/driver"
	"github.com/ctperf/ctperf/internal/transport/drivers"
	"github.com/ctperf/ctperf/patterns"
)

func (c *Coordinator) everyone() []int {
	ranks := make([]int, len(c.members))
	for rank := range ranks {
		ranks[rank] = rank
	}
	return ranks
}

// usesMemory reports whether any pattern with traffic has a kind of memory.
func (c *Coordinator) usesMemory(kind patterns.Memory) bool {
	return c.sends(kind) || slices.ContainsFunc(c.workload.Patterns, func(p patterns.Pattern) bool {
		return p.SrcMemory == kind && len(p.Reads()) > 0 || p.DstMemory == kind && len(p.Writes()) > 0
	})
}

// sends reports whether any flow, of the workload or its background, has a kind of memory.
func (c *Coordinator) sends(kind patterns.Memory) bool {
	for p := range c.workload.All() {
		if p.Matrix.Bytes() > 0 && (p.SrcMemory == kind || p.DstMemory == kind) {
			return true
		}
	}
	return false
}

// find returns the first member that meets a condition, or nil.
func (c *Coordinator) find(condition func(*member) bool) *member {
	if i := slices.IndexFunc(c.members, condition); i >= 0 {
		return c.members[i]
	}
	return nil
}

// discover learns what the ranks have, and settles memory and transport.
func (c *Coordinator) discover(ctx context.Context) error {
	candidates := []driver.Driver{c.driver}
	apart := c.find(func(m *member) bool { return m.Host.Container != c.members[0].Host.Container })
	if c.options.Transport == drivers.Auto {
		candidates = slices.DeleteFunc(slices.Clone(drivers.All), func(d driver.Driver) bool { return d.OnRequest || apart != nil && !d.CrossHost })
	} else if apart != nil && !c.driver.CrossHost {
		return usagef("%s needs every rank on one host, in one container, as one user, but %v is apart from %v; use --transport auto, or start them in one container (apptainer --sharens)",
			c.driver.Name, apart, c.members[0])
	}
	gpus := c.usesMemory(patterns.Auto) || c.usesMemory(patterns.GPU)
	var unfit []string
	for _, d := range candidates {
		err := c.broadcast(ctx, exchange{
			doing: "looking for GPUs and libraries", ranks: c.everyone(), allowance: setUpAllowance,
			request: same(control.Request{Discover: &control.Discover{GPUs: gpus,
				Transport: d.Name, Backend: c.options.Backend, Host: c.host.Name, FlagNames: c.options.FlagNames,
			}}),
			onReply: func(m *member, reply *control.Reply) error { m.capabilities = reply.Capabilities; return nil },
		})
		if err == nil {
			err = c.resolveMemory()
		}
		if err != nil {
			return err
		}
		if lacking := c.find(func(m *member) bool { return m.capabilities.NoLibrary != "" }); lacking != nil {
			unfit = append(unfit, fmt.Sprintf("%v cannot use %s: %s", lacking, d.Name, lacking.capabilities.NoLibrary))
		} else if err := c.checkCarries(d); err == nil {
			c.adopt(d, unfit)
			return cmp.Or(c.checkGPUCopy(), c.checkBackendMemory())
		} else if len(unfit) == 0 {
			return err
		} else {
			unfit = append(unfit, d.Name+" does not carry GPU memory")
		}
	}
	if c.driver.OnRequest {
		return errors.New(unfit[0])
	}
	return fmt.Errorf("no transport can run this workload: %s", strings.Join(unfit, "; "))
}

func (c *Coordinator) adopt(d driver.Driver, passedOver []string) {
	c.driver = d
	if len(passedOver) > 0 {
		c.warn("tcp-fallback", "using %s, which is no RDMA path, because %s", d.Name, strings.Join(passedOver, "; "))
	}
	first := c.members[0].capabilities
	e := &c.result.Environment
	e.CUDADriverVersion, e.Variables = first.CUDADriver, first.Variables
	if d.Library != nil {
		d.Library.Record(e, first.Library)
	}
	for _, w := range first.Library.Warnings {
		c.warn(w.Code, "%s", w.Message)
	}
	if other := c.find(func(m *member) bool { return !sameBuild(m.capabilities.Library, first.Library) }); other != nil {
		c.warn("nixl-builds", "%v has another build of NIXL than rank 0, whose build the report names; install the same one on every host", other)
	}
}

func sameBuild(a, b driver.Loaded) bool {
	return a.Backend == nil || b.Backend == nil || a.Backend.Digest == b.Backend.Digest
}

// checkBackendMemory refuses a kind of memory that a rank's back end does not take.
func (c *Coordinator) checkBackendMemory() error {
	for kind, used := range [memory.Kinds]patterns.Memory{memory.Host: patterns.Host, memory.GPU: patterns.GPU} {
		lacking := c.find(func(m *member) bool { return m.capabilities.Library.Lacks[kind] != "" })
		if lacking != nil && c.sends(used) {
			return fmt.Errorf("%v cannot run this workload: %s", lacking, lacking.capabilities.Library.Lacks[kind])
		}
	}
	return nil
}

func carriesGPU(d driver.Driver) bool { return d.GPU }

func (c *Coordinator) checkCarries(d driver.Driver) error {
	if !d.GPU && c.sends(patterns.GPU) {
		return usagef("%s does not carry GPU memory; use %s, or --mem-type cpu", d.Name, drivers.Suggest(carriesGPU))
	}
	return nil
}

// resolveMemory replaces each memory that the config left open.
func (c *Coordinator) resolveMemory() error {
	if !c.usesMemory(patterns.Auto) {
		return nil
	}
	with := c.find(func(m *member) bool { return len(m.capabilities.GPUs) > 0 })
	without := c.find(func(m *member) bool { return len(m.capabilities.GPUs) == 0 })
	choice := patterns.Host
	switch {
	case with != nil && without != nil:
		return fmt.Errorf("no mem_type is given, and %v has a GPU while %v has none (%s); set mem_type or --mem-type",
			with, without, without.whyNoGPU())
	case with != nil:
		choice = patterns.GPU
		c.notice("no mem_type is given and every rank has a GPU: using GPU memory")
	case without.capabilities.UnseenGPUs > 0:
		c.warn("gpus-inaccessible", "using host memory, since no mem_type is given and %v has %s", without, without.whyNoGPU())
	default:
		c.notice("no mem_type is given and no rank has a GPU: using host memory")
	}
	for p := range c.workload.All() {
		for _, end := range []*patterns.Memory{&p.SrcMemory, &p.DstMemory} {
			if *end == patterns.Auto {
				*end = choice
			}
		}
	}
	// Runs in the same memory compare, whether it was stated or chosen.
	c.digest = sync.OnceValue(c.workload.Digest)
	return nil
}
