package coordinator

import (
	"context"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/clock"
	"github.com/ctperf/ctperf/internal/control"
	"github.com/ctperf/ctperf/internal/plan"
)

// syncClocks has the ranks probe the run's clock, a few at a time so that
// they do not queue behind each other. Nothing else is under way.
func (c *Coordinator) syncClocks(ctx context.Context) error {
	const mostWaves = 128
	began := clock.Now()
	ranks := slices.DeleteFunc(c.everyone(), func(rank int) bool {
		return c.members[rank].synced && c.members[rank].uncertainty == 0
	})
	for wave := range slices.Chunk(ranks, len(ranks)/mostWaves+1) {
		err := c.ask(ctx, request{
			doing: "probing the clock", ranks: wave, order: same(control.Order{SyncClock: true}), allowance: setUpAllowance,
			onReply: func(m *member, reply *control.Reply) error {
				m.roundTrip = min(reply.RoundTrip, control.Silence)
				m.uncertainty, m.synced = max(m.uncertainty, reply.Uncertainty), true
				return nil
			},
		})
		if err != nil {
			return err
		}
	}
	c.lastSync.at, c.lastSync.took = clock.Now(), clock.Now()-began
	return nil
}

// refreshClocks probes again when that is due. It costs a twentieth of the
// run at most. Within an iteration, the heartbeats do the probing.
func (c *Coordinator) refreshClocks(ctx context.Context) error {
	if clock.Now()-c.lastSync.at < max(100*time.Millisecond, 20*c.lastSync.took) {
		return nil
	}
	return c.syncClocks(ctx)
}

// latencyUncertainty bounds the error that clocks put into a pattern's latency.
// With one issuer there is none, since both ends are read from its clock.
func (c *Coordinator) latencyUncertainty(pattern int) time.Duration {
	var issuers []time.Duration
	for _, rank := range c.plan.Units[pattern].Actors {
		share := &c.plan.Ranks[rank]
		if step, _ := share.StepsIn(plan.Range{First: pattern, End: pattern + 1}); len(share.Steps[step].Flows) > 0 {
			issuers = append(issuers, c.members[rank].uncertainty)
		}
	}
	if len(issuers) < 2 {
		return 0
	}
	slices.Sort(issuers)
	return issuers[len(issuers)-1] + issuers[len(issuers)-2]
}

func (c *Coordinator) warnOfClocks() {
	const tolerable = 0.1
	var count, worst int
	var worstShare float64
	for i, p := range c.result.Patterns {
		latency := p.LatencyMs
		if latency == nil {
			continue
		}
		if share := milliseconds(c.latencyUncertainty(i)) / latency.P50; share > tolerable {
			if count++; share > worstShare {
				worst, worstShare = i, share
			}
		}
	}
	if count > 0 {
		p := c.result.Patterns[worst]
		c.warn("clock-uncertainty", "in %d of %d patterns the issuers' clocks are uncertain by over 10%% of the latency (worst: %q, %v of %v); "+
			"use larger transfers, or give --coordinator an address on a faster network",
			count, len(c.result.Patterns), p.Name, rounded(c.latencyUncertainty(worst)), rounded(time.Duration(p.LatencyMs.P50*float64(time.Millisecond))))
	}
}
