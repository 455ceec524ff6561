package compare

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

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
	// spared is whether another pattern took the route with no slowdown.
	spared bool
}

// leastSpread keeps routes that are all but steady at one weight.
const leastSpread = 0.05

// A tally adds up latencies, so that large flows count for most.
type tally struct {
	base      []float64
	next      float64
	regressed bool
}

// with adds to a tally that may be nil. Work that regressed displaces the rest.
func (t *tally) with(base []float64, next float64, regressed bool) *tally {
	if t == nil || regressed && !t.regressed {
		return &tally{base, next, regressed}
	}
	if t.regressed == regressed {
		floats.Add(t.base, base)
		t.next += next
	}
	return t
}

// A witness is how one pattern's flows are read.
type witness struct {
	regressed bool
	// loaded is whether to read them under the workload, and not alone.
	loaded bool
}

func (w witness) choose(loaded, alone *float64) *float64 {
	if w.loaded {
		return loaded
	}
	return alone
}

// witnessesOf prefers the isolated runs, where no other pattern slows a flow,
// if they show at least half of a pattern's slowdown.
func witnessesOf(checks []Check, totalMetric, isolatedMetric Metric) (byPattern map[string]witness, others witness) {
	total, alone := make(map[string]float64), make(map[string]float64)
	for _, check := range checks {
		switch {
		case check.Verdict != Regression:
		case check.Metric == totalMetric:
			total[check.Pattern] = check.Ratio
		case check.Metric == isolatedMetric:
			alone[check.Pattern] = check.Ratio
		}
	}
	byPattern = make(map[string]witness)
	for pattern := range alone {
		byPattern[pattern] = witness{regressed: true}
	}
	for pattern, ratio := range total {
		byPattern[pattern] = witness{regressed: true, loaded: alone[pattern] < math.Sqrt(ratio)}
	}
	return byPattern, witness{loaded: len(alone) == 0}
}

// clues judges a route by the regressed patterns, if any use it.
func (p *pairing) clues(checks []Check, threshold float64) (clues []clue) {
	byPattern, others := witnessesOf(checks, Latency, IsolatedLatency)
	tallies, spared := make(map[route]*tally), make(map[route]bool)
	for _, m := range p.matches {
		w := cmp.Or(byPattern[m.name], others)
		for i, flow := range m.next.Flows {
			base, next := m.flowLatencies(i, w)
			if base == nil {
				continue
			}
			way := route{flow.Src, flow.Dst}
			spared[way] = spared[way] || !w.regressed && next <= median(base)*(1+threshold)
			tallies[way] = tallies[way].with(base, next, w.regressed)
		}
	}
	for _, way := range slices.SortedFunc(maps.Keys(tallies), compareRoutes) {
		t := tallies[way]
		noise := max(spread(t.base), leastSpread)
		clues = append(clues, clue{way, math.Log(t.next / median(t.base)), 1 / (noise * noise), t.regressed, spared[way]})
	}
	return clues
}

func compareRoutes(a, b route) int {
	return cmp.Or(cmp.Compare(a.src, b.src), cmp.Compare(a.dst, b.dst))
}

func (m match) flowLatencies(flow int, w witness) (base []float64, next float64) {
	return m.latencies(func(p *report.Pattern) *float64 {
		if flow >= len(p.Flows) {
			return nil
		}
		return w.choose(p.Flows[flow].LatencyMs, p.Flows[flow].IsolatedLatencyMs)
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
