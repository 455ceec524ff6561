package coordinator

import (
	"context"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/sys/clock"
)

// probeClocks has ranks probe the run's clock, a few at a time so that they do
// not queue behind each other. Nothing else is under way.
func (c *Coordinator) probeClocks(ctx context.Context, ranks []int, request func(rank int) control.SyncClock, use func(*member, clock.Estimate)) error {
	const mostWaves = 128
	for wave := range slices.Chunk(ranks, len(ranks)/mostWaves+1) {
		err := c.broadcast(ctx, exchange{
			doing: "probing the clock", ranks: wave, allowance: setUpAllowance,
			request: func(rank int) control.Request { return control.Request{SyncClock: new(request(rank))} },
			onReply: func(m *member, reply *control.Reply) error {
				m.roundTrip = reply.RoundTrip
				use(m, reply.Clock)
				return nil
			},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// findClocks learns which ranks share a clock, and chooses one of each to probe.
func (c *Coordinator) findClocks(ctx context.Context) error {
	// The second trip is the first with both ends awake.
	const probes = 3
	return c.probeClocks(ctx, c.everyone(),
		func(int) control.SyncClock { return control.SyncClock{Probes: probes} },
		func(m *member, own clock.Estimate) { c.clocks.assign(m, own, c.host.Clock) })
}

// syncClocks renews each clock's estimate, outwards from the coordinator's. The
// ranks must be connected.
func (c *Coordinator) syncClocks(ctx context.Context) error {
	const probes = 12
	began := clock.Now()
	for _, probers := range c.clocks.probers() {
		requests := make(map[int]control.SyncClock, len(probers))
		var upstreams []int
		for _, rank := range probers {
			request := control.SyncClock{Probes: probes}
			if h, _ := c.clocks.of(c.members[rank]); h.upstream != nil {
				request.Peer, upstreams = &h.upstream.Rank, append(upstreams, h.upstream.Rank)
			}
			requests[rank] = request
		}
		slices.Sort(upstreams)
		err := c.broadcast(ctx, exchange{doing: "probing the clock", ranks: slices.Compact(upstreams), request: same(control.Request{ServeClock: true})})
		if err == nil {
			err = c.probeClocks(ctx, probers, func(rank int) control.SyncClock { return requests[rank] }, c.clocks.onSync)
		}
		if err != nil {
			return err
		}
	}
	c.lastSync.began, c.lastSync.ended = began, clock.Now()
	return nil
}

// refreshClocks probes again when that is due, or after a suspension. It costs a twentieth of the
// run at most. Within an iteration, the heartbeats do the probing.
func (c *Coordinator) refreshClocks(ctx context.Context) error {
	last := c.lastSync
	if clock.Now()-last.ended < max(100*time.Millisecond, 20*(last.ended-last.began)) && clock.LastSuspension().Resumed < last.began {
		return nil
	}
	return c.syncClocks(ctx)
}

// alignTimings moves the posts that one clock timed for one unit onto one offset,
// so that their skew is exact even if a new estimate reached only some in time.
// The largest offset leaves none of them early. Replies are indexed by rank.
func (c *Coordinator) alignTimings(units plan.Range, replies map[int]*control.Outcome) {
	type unitOnClock struct {
		unit  int
		clock *hostClock
	}
	posts := make(map[unitOnClock][]*control.Timing)
	for rank, reply := range replies {
		h, _ := c.clocks.of(c.members[rank])
		for i, step := range c.stepsIn(units, rank) {
			if timing := &reply.Timings[i]; h.prober != nil && len(timing.Done) > 0 {
				key := unitOnClock{step.Unit, h}
				posts[key] = append(posts[key], timing)
			}
		}
	}
	for _, timings := range posts {
		offset := timings[0].Offset
		for _, timing := range timings {
			offset = max(offset, timing.Offset)
		}
		for _, timing := range timings {
			timing.MoveTo(offset)
		}
	}
}
