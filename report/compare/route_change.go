package compare

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ctperf/ctperf/internal/study/attribution"
	"github.com/ctperf/ctperf/report"
)

// A route is a sender and a receiver, over all patterns.
type route struct{ src, dst int }

// A routeChange is how the flows of one route changed.
type routeChange struct {
	// Route is Significant if its flows belong to patterns that regressed.
	attribution.Route
	// unchangedElsewhere is whether another pattern took the route with no slowdown.
	unchangedElsewhere bool
}

// minLogStdDev gives all nearly steady routes the same weight.
const minLogStdDev = 0.05

// A latencySum adds up latencies, so that large flows count for most.
type latencySum struct {
	base      []float64
	next      float64
	regressed bool
}

// add accepts a nil sum. Once any work has regressed, only such work is summed.
func (s *latencySum) add(base []float64, next float64, regressed bool) *latencySum {
	if s == nil || regressed && !s.regressed {
		return &latencySum{base, next, regressed}
	}
	if s.regressed == regressed {
		floats.Add(s.base, base)
		s.next += next
	}
	return s
}

func (s *latencySum) ratio() float64 { return s.next / median(s.base) }

// A flowSelector says which latency of a pattern's flows to compare.
type flowSelector struct {
	regressed bool
	// useTotal chooses the total latency, and not the isolated one.
	useTotal bool
}

func (s flowSelector) pick(total, isolated *float64) *float64 {
	if s.useTotal {
		return total
	}
	return isolated
}

// selectorsOf prefers the isolated runs, where no other pattern slows a flow,
// if they show at least half of a pattern's slowdown.
func selectorsOf(checks []Check, totalMetric, isolatedMetric Metric) (byPattern map[string]flowSelector, others flowSelector) {
	total, isolated := make(map[string]float64), make(map[string]float64)
	for _, check := range checks {
		switch {
		case check.Verdict != Regression:
		case check.Metric == totalMetric:
			total[check.Pattern] = check.Ratio
		case check.Metric == isolatedMetric:
			isolated[check.Pattern] = check.Ratio
		}
	}
	byPattern = make(map[string]flowSelector)
	for pattern := range isolated {
		byPattern[pattern] = flowSelector{regressed: true}
	}
	for pattern, ratio := range total {
		byPattern[pattern] = flowSelector{regressed: true, useTotal: isolated[pattern] < math.Sqrt(ratio)}
	}
	return byPattern, flowSelector{useTotal: len(isolated) == 0}
}

// routeChanges measures a route by the patterns that regressed, if any use it.
func (p *pairing) routeChanges(checks []Check, threshold float64) (changes []routeChange) {
	byPattern, others := selectorsOf(checks, Latency, IsolatedLatency)
	sums, isolated, unchanged := make(map[route]*latencySum), make(map[route]*latencySum), make(map[route]bool)
	for _, m := range p.matches {
		selector := cmp.Or(byPattern[m.name], others)
		for i, flow := range m.next.Flows {
			base, next := m.flowLatencies(i, selector)
			if base == nil {
				continue
			}
			r := route{flow.Src, flow.Dst}
			unchanged[r] = unchanged[r] || !selector.regressed && next <= median(base)*(1+threshold)
			sums[r] = sums[r].add(base, next, selector.regressed)
			if base, next := m.flowLatencies(i, flowSelector{}); base != nil {
				isolated[r] = isolated[r].add(base, next, selector.regressed)
			}
		}
	}
	for _, r := range slices.SortedFunc(maps.Keys(sums), compareRoutes) {
		s := sums[r]
		noise := max(logStdDev(s.base), minLogStdDev)
		change := attribution.Route{Src: r.src, Dst: r.dst, LogRatio: math.Log(s.ratio()), Weight: 1 / (noise * noise), Significant: s.regressed}
		// Noise alone can take a flow past the threshold, so a large slowdown must leave a larger trace.
		change.FineIsolated = isolated[r] != nil && isolated[r].ratio() <= max(1+threshold, math.Pow(s.ratio(), 0.25))
		changes = append(changes, routeChange{change, unchanged[r]})
	}
	return changes
}

func compareRoutes(a, b route) int {
	return cmp.Or(cmp.Compare(a.src, b.src), cmp.Compare(a.dst, b.dst))
}

func (m match) flowLatencies(flow int, selector flowSelector) (base []float64, next float64) {
	return m.latencies(func(p *report.Pattern) *float64 {
		if flow >= len(p.Flows) {
			return nil
		}
		return selector.pick(p.Flows[flow].LatencyMs, p.Flows[flow].IsolatedLatencyMs)
	})
}

// latencies returns nil unless every run has the figure.
func (m match) latencies(figure func(*report.Pattern) *float64) (base []float64, next float64) {
	for _, pattern := range append(slices.Clone(m.base), m.next) {
		ms := figure(pattern)
		if ms == nil || !plausible(*ms) {
			return nil, 0
		}
		base = append(base, *ms)
	}
	return base[:len(m.base)], base[len(m.base)]
}
