package scan

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/ctperf/ctperf/report"
)

const (
	// A flow is slow below this share of its peers' bandwidth, or above this multiple
	// of their latency, unless they vary more among themselves.
	leastBandwidthShare = 0.93
	mostLatencyFactor   = 3
	// A latency within this many milliseconds of its peers' is never high: a wake-up costs as much.
	harmlessLatencyMs = 0.05
	// A flow must be this many deviations slower to be suspected in a round, and to be slow alone.
	suspectDeviations, slowDeviations = 3, 4
)

var scopes = []report.Scope{report.BetweenHosts, report.WithinHost}

// symptoms begins with the gravest.
var symptoms = []report.Symptom{report.Unreachable, report.Corrupt, report.LowBandwidth, report.HighLatency}

// A level is what is typical of some flows, in the unit of a test's cost.
type level struct {
	cost float64
	// slow is the log ratio to it above which a flow is slow.
	slow float64
}

// A test looks for one symptom among the flows of one scope.
type test struct {
	scope   report.Scope
	symptom report.Symptom
	// Flows in a round are judged against each other, and isolated ones against the controls.
	together, isolated level
	// share is that of a typical flow, which together has in it already.
	share float64
	// drift holds the cost of each round's own controls.
	drift map[int]float64
}

func (t *test) isTimed() bool {
	return t.symptom == report.LowBandwidth || t.symptom == report.HighLatency
}

func (s *Scan) newTests() (tests []*test) {
	for _, symptom := range symptoms {
		for _, scope := range scopes {
			t := &test{scope: scope, symptom: symptom, together: level{1, 0.5}, share: 1}
			flows := slices.DeleteFunc(slices.Clone(s.flows), func(f *flow) bool { return !t.applies(f) })
			if len(flows) == 0 {
				continue
			}
			if t.isTimed() {
				t.findTypical(flows)
			}
			t.isolated = t.together
			tests = append(tests, t)
		}
	}
	return tests
}

// bandwidthTest is nil if no flow of the scope was timed.
func (s *Scan) bandwidthTest(scope report.Scope) *test {
	if i := slices.IndexFunc(s.tests, func(t *test) bool { return t.symptom == report.LowBandwidth && t.scope == scope }); i >= 0 {
		return s.tests[i]
	}
	return nil
}

// applies reports whether a flow says anything of the symptom.
func (t *test) applies(f *flow) bool {
	switch {
	case f.scope != t.scope:
		return false
	case t.isTimed():
		return f.failure == "" && f.purpose != sizing
	}
	return t.symptom == report.Unreachable || f.failure == "" || f.corrupt
}

func (t *test) timesOf(f *flow) times {
	if t.symptom == report.HighLatency {
		return f.small
	}
	return f.large
}

// scale turns a flow's time into a cost, which is the same for all healthy flows
// even if a fabric file gives them different rates.
func (t *test) scale(f *flow) float64 {
	if t.symptom == report.LowBandwidth {
		return f.nominal
	}
	return 1
}

func (t *test) cost(f *flow) float64 { return t.timesOf(f).median * t.scale(f) }

func (t *test) costs(flows []*flow) (costs, spreads []float64) {
	for _, f := range flows {
		costs, spreads = append(costs, t.cost(f)), append(spreads, t.timesOf(f).spread)
	}
	return costs, spreads
}

// leastSlow is the tightest limit, for flows whose typical cost is given.
func (t *test) leastSlow(cost float64) float64 {
	if t.symptom == report.HighLatency {
		return math.Log(max(mostLatencyFactor, 1+harmlessLatencyMs/cost))
	}
	return -math.Log(leastBandwidthShare)
}

// levelOf takes flows that are thought healthy.
func (t *test) levelOf(flows []*flow, deviations float64) level {
	costs, spreads := t.costs(flows)
	cost := lowMedian(costs)
	return level{cost, max(t.leastSlow(cost), deviations*max(logSpread(costs), lowMedian(spreads)))}
}

// findTypical goes by each sender's best flow. A slow uplink can slow most flows, which
// would skew their median, but it leaves each rank some that do not cross it. If all
// should be alike and several flows are clearly faster still, it is most ports that are slow.
func (t *test) findTypical(flows []*flow) {
	const leastShare = 0.03
	best := make(map[int]*flow)
	for _, f := range flows {
		if other := best[f.src]; other == nil || t.cost(f) < t.cost(other) {
			best[f.src] = f
		}
	}
	below := func(l level, limit float64) []*flow {
		return slices.DeleteFunc(slices.Clone(flows), func(f *flow) bool { return math.Log(t.cost(f)/l.cost) > limit })
	}
	anchor := t.levelOf(slices.Collect(maps.Values(best)), slowDeviations)
	alike := !slices.ContainsFunc(flows, func(f *flow) bool { return f.nominal != flows[0].nominal })
	if alike && t.scope == report.BetweenHosts && t.symptom == report.LowBandwidth {
		if faster := below(anchor, -1.5*anchor.slow); float64(len(faster)) >= max(2, leastShare*float64(len(flows))) {
			anchor = t.levelOf(faster, slowDeviations)
		}
	}
	near := below(anchor, anchor.slow)
	t.together, t.share = t.levelOf(near, suspectDeviations), medianOf(near, func(f *flow) float64 { return f.share })
}

// shareOf is what a fabric file leaves a flow in its round, against a typical one.
func (t *test) shareOf(f *flow) float64 { return min(f.share/t.share, 1) }

func (t *test) levelFor(f *flow) level {
	if f.isolated {
		// What slowed the controls beside it is not the flow's fault.
		return level{max(t.isolated.cost, t.drift[f.round]), t.isolated.slow}
	}
	return t.together
}

// logRatio is how much worse a flow is than its peers, before any sharing that a fabric file foresees.
func (t *test) logRatio(f *flow) float64 { return t.logRatioTo(t.levelFor(f), f) }

func (t *test) logRatioTo(l level, f *flow) float64 {
	if !t.isTimed() {
		if t.symptom == report.Unreachable && f.failure != "" || t.symptom == report.Corrupt && f.corrupt {
			return 1
		}
		return 0
	}
	ratio := math.Log(t.cost(f) / l.cost)
	// A bad link slows every sample, and a busy host only some.
	if math.Log(t.timesOf(f).fastest*t.scale(f)/l.cost) <= l.slow/2 {
		return min(ratio, l.slow/2)
	}
	return ratio
}

// excess is logRatio beyond that sharing.
func (t *test) excess(f *flow) float64 {
	if t.symptom == report.LowBandwidth {
		return t.logRatio(f) + math.Log(t.shareOf(f))
	}
	return t.logRatio(f)
}

func (t *test) isSlow(f *flow) bool { return t.applies(f) && t.excess(f) > t.levelFor(f).slow }

// clears reports whether a flow shows that the ports at its ends are healthy. In a
// round it must be well within the limit, since no retest follows. And if all flows
// are slower in a round than alone, a slow port may have kept up with them.
func (t *test) clears(f *flow) bool {
	if f.isolated {
		return t.applies(f) && t.logRatio(f) <= t.isolated.slow
	}
	return t.applies(f) && t.logRatio(f) <= t.together.slow/2 && math.Log(t.together.cost/t.isolated.cost) <= t.isolated.slow
}

// fills reports whether a flow could show a fault of its sender's port, or else of its receiver's.
func (t *test) fills(f *flow, sender bool) bool {
	return t.symptom != report.LowBandwidth || sender && !f.belowOut || !sender && !f.belowIn
}

// isHealthy reports whether a flow was timed, and shows no symptom.
func (s *Scan) isHealthy(f *flow) bool {
	return f.failure == "" && f.purpose != sizing && !slices.ContainsFunc(s.tests, func(t *test) bool {
		return t.applies(f) && t.logRatio(f) > t.levelFor(f).slow
	})
}

// controlsOf returns the flows that show what a test's scope does alone.
func (s *Scan) controlsOf(t *test) []*flow {
	return slices.DeleteFunc(slices.Clone(s.flows), func(f *flow) bool { return !f.control || !t.applies(f) })
}

// calibrate takes in the controls that have run so far.
func (s *Scan) calibrate() {
	for _, t := range s.tests {
		controls := s.controlsOf(t)
		if !t.isTimed() || len(controls) == 0 {
			continue
		}
		t.isolated, t.drift = t.levelOf(controls, slowDeviations), make(map[int]float64)
		for _, f := range controls {
			t.drift[f.round] = min(t.cost(f), cmp.Or(t.drift[f.round], math.Inf(1)))
		}
		if room := math.Log(s.typicalGbps(controls) * 1e9 / 8 / s.MinRate); t.symptom == report.LowBandwidth && room > 0 {
			// A flow under --min-bandwidth is slow however near its peers are.
			t.isolated.slow, t.together.slow = min(t.isolated.slow, room), min(t.together.slow, room)
		}
	}
}

func typicalMs(flows []*flow, of func(*flow) times) float64 {
	var ms []float64
	for _, f := range flows {
		ms = append(ms, of(f).median)
	}
	return lowMedian(ms)
}

func largeOf(f *flow) times { return f.large }
func smallOf(f *flow) times { return f.small }

func (s *Scan) typicalGbps(flows []*flow) float64 { return s.gbps(typicalMs(flows, largeOf)) }
