package compare

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/ctperf/ctperf/report"
)

type route struct{ src, dst int }

// A clue is how the flows of one route changed.
type clue struct {
	route
	// change is the logarithm of the ratio of their latencies.
	change float64
	// weight is low for a route that varies between the baselines.
	weight float64
	// regressed is whether the flows belong to patterns that regressed.
	regressed bool
}

// leastSpread keeps routes that are all but steady at one weight.
const leastSpread = 0.05

// A tally adds up latencies, so that large flows count for most.
type tally struct {
	base      []float64
	next      float64
	regressed bool
}

// clues prefers the isolated runs, where a flow is not slowed by other patterns.
func (p *pairing) clues(checks []Check) []clue {
	if patterns := regressedIn(checks, IsolatedLatency); len(patterns) > 0 {
		return p.cluesFrom(patterns, func(f report.Flow) *float64 { return f.IsolatedLatencyMs })
	}
	return p.cluesFrom(regressedIn(checks, Latency), func(f report.Flow) *float64 { return f.LatencyMs })
}

func regressedIn(checks []Check, metric Metric) map[string]bool {
	patterns := make(map[string]bool)
	for _, check := range checks {
		if check.Metric == metric && check.Verdict == Regression {
			patterns[check.Pattern] = true
		}
	}
	return patterns
}

// cluesFrom judges a route by the regressed patterns, if any use it.
func (p *pairing) cluesFrom(regressed map[string]bool, latency func(report.Flow) *float64) (clues []clue) {
	tallies := make(map[route]*tally)
	for _, m := range p.matches {
		for i, flow := range m.next.Flows {
			base, next := m.flowLatencies(i, latency)
			way := route{flow.Src, flow.Dst}
			t := tallies[way]
			if base == nil || (t != nil && t.regressed && !regressed[m.name]) {
				continue
			}
			if t == nil || t.regressed != regressed[m.name] {
				t = &tally{base: make([]float64, len(base)), regressed: regressed[m.name]}
				tallies[way] = t
			}
			t.next += next
			for run := range base {
				t.base[run] += base[run]
			}
		}
	}
	for _, way := range slices.SortedFunc(maps.Keys(tallies), compareRoutes) {
		t := tallies[way]
		noise := max(spread(t.base), leastSpread)
		clues = append(clues, clue{way, math.Log(t.next / median(t.base)), 1 / (noise * noise), t.regressed})
	}
	return clues
}

func compareRoutes(a, b route) int {
	return cmp.Or(cmp.Compare(a.src, b.src), cmp.Compare(a.dst, b.dst))
}

// flowLatencies returns nil unless every run timed the flow.
func (m match) flowLatencies(flow int, latency func(report.Flow) *float64) (base []float64, next float64) {
	for _, pattern := range append(slices.Clone(m.base), m.next) {
		if flow >= len(pattern.Flows) {
			return nil, 0
		}
		ms := latency(pattern.Flows[flow])
		if ms == nil || *ms <= 0 {
			return nil, 0
		}
		base = append(base, *ms)
	}
	return base[:len(m.base)], base[len(m.base)]
}
