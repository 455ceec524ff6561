package coordinator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns"
)

// clockBounds holds the uncertainty of some clocks.
type clockBounds map[*hostClock]time.Duration

// boundsOf returns those of some ranks' clocks.
func (c *Coordinator) boundsOf(ranks []int) clockBounds {
	bounds := make(clockBounds)
	for _, rank := range ranks {
		if h, _ := c.clocks.of(c.members[rank]); h != nil {
			bounds[h] = c.clocks.uncertainty(h)
		}
	}
	return bounds
}

// between bounds the error of a time from an instant on one of the clocks to an
// instant on another. Within one clock there is none.
func (b clockBounds) between() time.Duration {
	if len(b) < 2 {
		return 0
	}
	sorted := slices.Sorted(maps.Values(b))
	return sorted[len(sorted)-1] + sorted[len(sorted)-2]
}

func (c *Coordinator) initiatorsOf(pattern int) (ranks []int) {
	p := &c.workload.Patterns[pattern]
	if p.Op != patterns.Read {
		return p.Matrix.Senders()
	}
	for _, flow := range p.Matrix.Flows() {
		ranks = append(ranks, flow.Dst)
	}
	return ranks
}

// recordClocks tells the recorder what the clocks can hide from each start skew.
func (c *Coordinator) recordClocks() {
	if c.plan == nil {
		return
	}
	for i := range c.workload.Patterns {
		c.recorder.SetSkewUncertainty(i, c.boundsOf(c.initiatorsOf(i)).between())
	}
}

// twoWorstClocks returns the most uncertain of those that timed anything. No
// other can be the worst partner of a clock.
func (c *Coordinator) twoWorstClocks() clockBounds {
	bounds := c.boundsOf(c.plan.Actors(c.plan.Workload))
	ranked := slices.SortedFunc(maps.Keys(bounds), func(a, b *hostClock) int { return cmp.Compare(bounds[b], bounds[a]) })
	for _, h := range ranked[min(2, len(ranked)):] {
		delete(bounds, h)
	}
	return bounds
}

// uncertaintyOf bounds the error that clocks put into a pattern's figures. On one
// clock its latency is exact, but what it overlapped still rests on the others.
func (c *Coordinator) uncertaintyOf(pattern int, worst clockBounds) (uncertainty time.Duration) {
	own := c.boundsOf(c.initiatorsOf(pattern))
	if len(own) > 1 || c.result.Patterns[pattern].OverlappedPatterns.Max == 0 {
		return own.between()
	}
	for h, bound := range own {
		for other, otherBound := range worst {
			if other != h {
				uncertainty = max(uncertainty, bound+otherBound)
			}
		}
	}
	return uncertainty
}

func (c *Coordinator) warnOfClocks() {
	const tolerable = 0.1
	// A pair's flow is timed on one clock.
	if c.plan == nil || c.pairs != nil {
		return
	}
	worst := c.twoWorstClocks()
	var count int
	var worstShare float64
	var example string
	for i, p := range c.result.Patterns {
		if p.LatencyMs == nil {
			continue
		}
		latency, uncertainty := p.LatencyMs.P50, c.uncertaintyOf(i, worst)
		if p.IsolatedLatencyMs != nil {
			latency = min(latency, p.IsolatedLatencyMs.P50)
		}
		if share := clock.Ms(uncertainty) / latency; share > tolerable {
			count++
			if share > worstShare {
				worstShare = share
				example = fmt.Sprintf("%q, %v of %v", p.Name, text.Duration(uncertainty), text.Milliseconds(latency))
			}
		}
	}
	if count > 0 {
		c.warn("clock-uncertainty", "in %d of %d patterns the initiators' clocks are uncertain by over 10%% of the latency (worst: %s); "+
			"use larger transfers or shorter iterations, or give --coordinator an address on a faster network", count, len(c.result.Patterns), example)
	}
}
