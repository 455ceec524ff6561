package coordinator

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/barrier"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/sys/memory"
)

const mostRanksPerCore = 4

// A hostBarrier is the barrier of a run whose ranks are all beside the coordinator.
type hostBarrier struct {
	*barrier.Barrier
	shared *memory.Shared
	// ranks take part, and actors are those of them that are not passive.
	ranks, actors []int
}

// passive reports whether a rank has nothing to do in a timed window.
func (c *Coordinator) passive(rank int) bool { return !c.works(c.foreground(), rank) }

// suitsLoops reports whether ranks can start rounds on their own, and would gain by it.
// A rank that sleeps or uses a GPU needs the coordinator's lead time in any case.
func (c *Coordinator) suitsLoops(ranks []int) bool {
	if c.background != nil || c.options.Cold || c.options.Duration > 0 || !c.driver.Polled || len(ranks) == 0 {
		return false
	}
	// The barrier wakes every rank for every round, where the coordinator wakes only those in it.
	if len(ranks) > mostRanksPerCore*len(c.host.CPUs) {
		return false
	}
	return !slices.ContainsFunc(ranks, func(rank int) bool {
		m, share := c.members[rank], &c.plan.Ranks[rank]
		h, _ := c.clocks.of(m)
		beside := m.Host.Container == c.host.Container && h.prober == nil
		return !beside || !m.spins && !c.passive(rank) || m.gpu != nil || share.Stores()
	})
}

// openBarrier leaves none in a run that the coordinator is to lead round by round.
func (c *Coordinator) openBarrier(ctx context.Context) (err error) {
	b := &hostBarrier{ranks: c.plan.Involved(c.plan.Workload)}
	if !c.suitsLoops(b.ranks) {
		return nil
	}
	c.barrier = b
	b.actors = slices.DeleteFunc(slices.Clone(b.ranks), c.passive)
	refusal := b.allocate(len(c.members))
	if refusal == nil {
		err = c.broadcast(ctx, exchange{
			doing: "mapping the barrier", ranks: b.ranks,
			request: func(rank int) control.Request {
				return control.Request{OpenBarrier: &control.OpenBarrier{Memory: b.shared.Ref, Passive: c.passive(rank)}}
			},
			onReply: func(m *member, reply *control.Reply) error {
				if reply.NoBarrier != "" {
					refusal = fmt.Errorf("%v: %s", m, reply.NoBarrier)
				}
				return nil
			},
		})
	}
	switch {
	case err != nil:
	case refusal != nil:
		c.debug("the coordinator starts each round, since the ranks cannot share a barrier: %v", refusal)
	default:
		c.debug("the ranks start each round at a barrier in shared memory")
		// It then sleeps through the timed windows.
		c.lacksCore = false
		c.result.Environment.Barrier = "shared-memory"
		return nil
	}
	c.closeBarrier()
	return err
}

func (b *hostBarrier) allocate(worldSize int) (err error) {
	b.shared, err = memory.NewShared(barrier.Size(worldSize))
	if err != nil {
		return err
	}
	b.Barrier, err = barrier.In(b.shared.Bytes, worldSize)
	if err == nil {
		b.Expect(len(b.ranks), len(b.actors))
	}
	return err
}

// closeBarrier leaves the ranks their own mappings.
func (c *Coordinator) closeBarrier() {
	if c.barrier != nil && c.barrier.shared != nil {
		_ = c.barrier.shared.Close()
	}
	c.barrier = nil
}

// holdUp says what a loop waits for, as the exchanges of a single round would.
func (b *hostBarrier) holdUp(bufferAllowance time.Duration) holdUp {
	since := max(b.Start(), b.End())
	for _, h := range []struct {
		stage     barrier.Stage
		doing     string
		allowance time.Duration
	}{
		{barrier.Checking, checking, bufferAllowance},
		{barrier.Arming, filling, bufferAllowance},
		{barrier.Armed, running, 0},
	} {
		if ranks := slices.DeleteFunc(slices.Clone(b.ranks), func(rank int) bool { return b.StageOf(rank) != h.stage }); len(ranks) > 0 {
			return holdUp{h.doing, ranks, since, h.allowance}
		}
	}
	// All are between two stages, or have yet to begin.
	return holdUp{filling, b.ranks, since, bufferAllowance}
}
