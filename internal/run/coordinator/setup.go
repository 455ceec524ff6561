package coordinator

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/report"
)

const (
	// setUpAllowance is for work that is not a transfer, such as creating a
	// CUDA context. Buffers add perGiB, several times what first touch takes.
	setUpAllowance = 2 * time.Minute
	perGiB         = 10 * time.Second
)

// setUp brings the ranks from joined to ready for their first pass.
func (c *Coordinator) setUp(ctx context.Context) (err error) {
	c.debug("all %d ranks have joined", len(c.members))
	defer c.dropSuspendedStartUp(clock.Now())
	if err := c.discover(ctx); err != nil {
		return err
	}
	c.watchPorts()
	c.plan, err = plan.Compile(c.workload, c.options.Options)
	if err == nil {
		err = c.planBackground()
	}
	if err != nil {
		return UsageError{err}
	}
	c.plan.SetPauses(c.estimate.Pauses)
	c.debug("compiled the plan, for %s", c.driver.Name)
	stages := []func(context.Context) error{c.findClocks, c.reserveMemory}
	if c.options.PairProber == nil {
		stages = append(stages, c.checkStorageSpace, c.connect, c.auditBuffers, c.makeFirstContacts)
	}
	for _, stage := range append(stages, c.syncClocks) {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	c.recorder.MarkPrepared(clock.Now() - c.epoch)
	return nil
}

// bufferAllowance is how long ranks may take over something that touches all
// of their buffers.
func (c *Coordinator) bufferAllowance() time.Duration {
	var largest, files int64
	for rank := range c.plan.Ranks {
		r, sizes := &c.plan.Ranks[rank], c.memoryOf(rank)
		largest = max(largest, sizes[memory.Host]+sizes[memory.GPU])
		// All ranks' files may be on one disk.
		files += r.Store.Files[storage.Read] + r.Store.Files[storage.Write]
	}
	return setUpAllowance + time.Duration((largest+files)>>30)*perGiB
}

// keepLongest raises a figure to a duration.
func keepLongest(figure **float64, d time.Duration) {
	if *figure == nil || clock.Ms(d) > **figure {
		*figure = new(clock.Ms(d))
	}
}

func (c *Coordinator) connect(ctx context.Context) error {
	if err := c.findOffRailPeers(); err != nil {
		return err
	}
	c.clocks.route(c.members, c.transportPeers())
	c.shareCores()
	for _, t := range c.traffics() {
		if err := c.connectTraffic(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

func (c *Coordinator) connectTraffic(ctx context.Context, t traffic) error {
	ranks := t.among(c.everyone())
	// The start-up times are the workload's.
	warmup := &c.result.Warmup
	if t.isBackground {
		warmup = &report.Warmup{}
	}
	// A rank beside the coordinator came over loopback, where ranks on other
	// hosts cannot reach it. They can where they reached the coordinator.
	var outward netip.Addr
	if remote := c.find(func(m *member) bool { return !m.reached.IsLoopback() }); remote != nil {
		outward = remote.reached
	}
	metadata := make([][]byte, len(c.members))
	err := c.broadcast(ctx, exchange{
		doing: "allocating buffers", ranks: ranks, background: t.isBackground, allowance: c.bufferAllowance(),
		request: func(rank int) control.Request {
			ip := c.members[rank].IP
			if ip.IsLoopback() && outward.IsValid() {
				ip = outward
			}
			open := &control.Open{
				Transport: c.driver.Name, Backend: c.options.Backend, Plan: t.Ranks[rank], IP: ip, NICs: c.members[rank].rails(), Run: c.runID,
				OffRail: c.offRailRequest(t, rank), GPUCopy: c.options.GPUCopy,
				Verify: !c.options.NoVerify, Cold: c.options.Cold, Spin: c.members[rank].spins && c.works(t, rank), Timeout: c.options.Timeout,
				WatchStalls: c.options.Duration > 0, Storage: c.storageRequest(rank), Recoverable: c.pairs != nil,
			}
			if t.isBackground {
				// Its own payloads and key keep its bytes from passing for the workload's.
				open.Run, open.Cold, open.Storage = ^c.runID, false, nil
				open.WatchStalls = open.WatchStalls && c.plan.Ranks[rank].Idle()
			}
			return control.Request{Open: open}
		},
		onReply: func(m *member, reply *control.Reply) error {
			metadata[m.Rank] = reply.Metadata
			if !t.isBackground {
				m.storage = reply.Storage
			}
			keepLongest(&warmup.RegisterMs, reply.Took)
			return nil
		},
	})
	if err != nil {
		return err
	}
	if !t.isBackground {
		c.describeStorage()
	}
	c.debug("buffers are registered")
	c.contacting = true
	return c.broadcast(ctx, exchange{
		doing: "connecting", ranks: ranks, background: t.isBackground, allowance: c.bufferAllowance(),
		request: func(rank int) control.Request {
			var request control.Connect
			for _, peer := range t.Ranks[rank].Peers {
				request.Metadata = append(request.Metadata, metadata[peer])
			}
			return control.Request{Connect: &request}
		},
		onReply: func(_ *member, reply *control.Reply) error {
			keepLongest(&warmup.ConnectMs, reply.Took)
			return nil
		},
	})
}

var errProtocol = errors.New("its answer does not fit its plan")

func (c *Coordinator) makeFirstContacts(ctx context.Context) error {
	c.debug("ranks are connected")
	if b := c.background; b != nil {
		err := c.broadcast(ctx, exchange{doing: "making first contact", ranks: b.ranks, background: true, request: same(control.Request{Contact: true})})
		if err == nil {
			err = c.restBackground(ctx)
		}
		if err != nil {
			return err
		}
	}
	ranks := c.foreground().among(c.everyone())
	contacts := make([][]report.FirstContact, len(c.members))
	err := c.broadcast(ctx, exchange{
		doing: "making first contact", ranks: ranks, request: same(control.Request{Contact: true}),
		onReply: func(m *member, reply *control.Reply) (err error) {
			contacts[m.Rank], err = c.describeContacts(c.plan.Ranks[m.Rank].Steps, reply.Contacts)
			return err
		},
	})
	c.result.Warmup.FirstContacts = slices.Concat(contacts...)
	if err != nil {
		return err
	}
	c.debug("every pair has made first contact")
	err = c.broadcast(ctx, exchange{doing: "exchanging notifications", ranks: ranks, request: same(control.Request{Calibrate: true})})
	// Even in a cold run, every two peers have now heard from each other.
	c.contacting = err != nil
	return err
}

func (c *Coordinator) describeContacts(steps []plan.Step, contacts []control.Contact) (described []report.FirstContact, err error) {
	for _, contact := range contacts {
		if uint(contact.Step) >= uint(len(steps)) || uint(contact.Flow) >= uint(len(steps[contact.Step].Flows)) {
			return nil, errProtocol
		}
		step := steps[contact.Step]
		pattern := c.foreground().patternOf(step.Unit)
		flow := pattern.Matrix.Flows()[step.Flows[contact.Flow].Index]
		described = append(described, report.FirstContact{
			Src: flow.Src, Dst: flow.Dst, Op: string(pattern.Op),
			SrcMemory: string(pattern.SrcMemory), DstMemory: string(pattern.DstMemory),
			LatencyMs: clock.Ms(contact.Took), WarmLatencyMs: new(clock.Ms(contact.Warm)),
		})
	}
	return described, nil
}

func (c *Coordinator) describe(m *member) report.Rank {
	r := report.Rank{Rank: m.Rank, Host: m.Host.Name, PID: m.Host.PID, CPUs: len(m.Host.CPUs)}
	if m.gpu != nil {
		r.GPU = &report.GPU{Index: m.gpu.Index, Name: m.gpu.Name, UUID: m.gpu.UUID}
	}
	r.GPUAlloc = m.allocator
	m.describeBinding(&r)
	if c.plan != nil {
		buffers := c.memoryOf(m.Rank)
		r.HostBufferBytes, r.GPUBufferBytes = buffers[memory.Host], buffers[memory.GPU]
	}
	if h, _ := c.clocks.of(m); h != nil {
		r.ClockUncertaintyMs = new(clock.Ms(c.clocks.uncertainty(h)))
	}
	return r
}
