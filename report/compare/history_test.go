package compare_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/compare"
)

// A requests makes first-release reports of patterns with one flow each, from
// ranks 0 and 1 to the others in turn. A host has two ranks.
type requests struct {
	simulator
	// own is the noise of one pattern from run to run. All share the simulator's between.
	own float64
}

func newRequests(patterns int, within, own, between float64) *requests {
	return &requests{simulator{random: newSimulator().random, ranks: 6, patterns: patterns, iters: 10, within: within, between: between}, own}
}

func (q *requests) run(slow slowdown) compare.Run {
	empty := q.simulator
	empty.patterns = 0
	run, shared := empty.run(unchanged), q.noise(q.between)
	for i := range q.patterns {
		src, dst := i/4%2, 2+i%4
		ms := float64(1+i%5) * shared * q.noise(q.own) * slow(i, src, dst)
		total, isolated := q.stat(ms), q.stat(ms)
		run.Report.Patterns = append(run.Report.Patterns, report.Pattern{
			Name: fmt.Sprint("p", i), Op: "WRITE", Bytes: 1000, NumSenders: 1, LatencyMs: total, IsolatedLatencyMs: isolated,
			Flows: []report.Flow{{Src: src, Dst: dst, Bytes: 1000, LatencyMs: &total.P50, IsolatedLatencyMs: &isolated.P50}},
		})
	}
	return run
}

// history makes 1.json, 2.json and so on: healthy runs, and then one for each fault.
func (q *requests) history(healthy int, faults ...slowdown) (runs []compare.Run) {
	for i, slow := range append(slices.Repeat([]slowdown{unchanged}, healthy), faults...) {
		runs = append(runs, compare.Run{Name: fmt.Sprint(i+1, ".json"), Report: q.run(slow).Report})
	}
	return runs
}

func intoRank3(factor float64) slowdown {
	return slowedIf(factor, func(_, _, dst int) bool { return dst == 3 })
}

func blamesReceiver3(r *compare.Result) bool {
	return r.Verdict == compare.Regression && len(r.Suspects) > 0 && r.Suspects[0].Kind == compare.Receiver && r.Suspects[0].Rank == 3
}

func TestHistoryErrorRates(t *testing.T) {
	type system struct {
		patterns             int
		within, own, between float64
	}
	small, steady, noisy := system{40, 0.03, 0.02, 0.002}, system{4, 0.01, 0.003, 0.003}, system{4, 0.02, 0.05, 0.05}
	for name, c := range map[string]struct {
		system  system
		healthy int
		odd     []slowdown
		// With no change, the right verdict is a pass.
		change slowdown
	}{
		"many small":                         {small, 5, nil, nil},
		"many small in noisy runs":           {system{40, 0.1, 0.1, 0.05}, 5, nil, nil},
		"many small, all 10% slower":         {small, 5, nil, everything(1.1)},
		"many small, a port 10% slower":      {small, 5, nil, intoRank3(1.1)},
		"many small, odd baseline":           {small, 5, []slowdown{intoRank3(1.6)}, nil},
		"many small, odd, a port 10% slower": {small, 5, []slowdown{intoRank3(1.6)}, intoRank3(1.1)},
		"many small, noise all shared":       {system{24, 0.02, 0, 0.04}, 5, nil, nil},
		"3.5% between runs":                  {system{24, 0.05, 0.02, 0.035}, 5, nil, nil},
		"two baselines":                      {system{4, 0.03, 0.01, 0.01}, 2, nil, nil},
		"noisy runs":                         {noisy, 5, nil, nil},
		"noisy runs, ten baselines":          {noisy, 10, nil, nil},
		"noisy runs, odd baseline":           {noisy, 5, []slowdown{everything(3)}, nil},
		"odd baseline":                       {steady, 5, []slowdown{intoRank3(1.6)}, nil},
		"odd baseline, a port 10% slower":    {steady, 5, []slowdown{intoRank3(1.6)}, intoRank3(1.1)},
		"odd of five, a port 10% slower":     {steady, 4, []slowdown{intoRank3(1.6)}, intoRank3(1.1)},
		"odd by 10%, a port 10% slower":      {steady, 5, []slowdown{intoRank3(1.1)}, intoRank3(1.1)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sim := newRequests(c.system.patterns, c.system.within, c.system.own, c.system.between)
			next, want, limit := c.change, compare.Regression, 0.05
			if next == nil {
				next, want, limit = unchanged, compare.Pass, 0.01
			}
			checkVerdicts(t, want, limit, func() compare.Verdict {
				return mustCompare(t, sim.history(c.healthy, c.odd...), sim.run(next)).Verdict
			})
		})
	}
}

func TestManySmallPatternsProveTogetherWhatNoneProvesAlone(t *testing.T) {
	sim := newRequests(120, 0.05, 0.15, 0.01)
	base := sim.history(5)
	got := mustCompare(t, base, sim.run(intoRank3(1.5)))
	if !blamesReceiver3(got) || math.Abs(got.Suspects[0].Slowdown-1.5) > 0.1 || !slices.Contains(regressed(got), "receiver 3 latency") {
		t.Fatalf("got:\n%s", written(t, got.WriteText))
	}
	if slices.ContainsFunc(got.Checks, func(c compare.Check) bool { return c.Pattern != "" && c.Verdict == compare.Regression }) {
		t.Errorf("the case is too easy: %v regressed", regressed(got))
	}
	if got := mustCompare(t, base, sim.run(unchanged)); got.Verdict != compare.Pass || got.OddBaselines != nil {
		t.Errorf("unchanged:\n%s", written(t, got.WriteText))
	}
}

func TestEndpointsPoolTheirOwnPatterns(t *testing.T) {
	sim := newRequests(16, 0, 0, 0)
	result := mustCompare(t, sim.history(2), sim.run(intoRank3(16)))
	// Rank 3 receives a quarter of each sender's patterns, and half of its host's.
	for figure, want := range map[string]float64{
		"all latency": 2, "receiver 3 latency": 16, "receiver 3 isolated_latency": 16, "receiver 2 latency": 1,
		"sender 0 latency": 2, "host node1 latency": 4, "host node2 latency": 1,
	} {
		if got := checkOf(t, result, figure); math.Abs(got.Ratio-want) > 1e-9 {
			t.Errorf("%s has a ratio of %v, want %v", figure, got.Ratio, want)
		}
	}
	if judged(result, "host node0 latency") {
		t.Error("the host that has every pattern repeats the whole workload")
	}
	says(t, written(t, result.WriteText), "patterns into rank 3 geomean", "patterns out of rank 0 geomean", `patterns on host "node1" geomean`)
}

func TestNoiseThatARunSharesIsNotEvidence(t *testing.T) {
	sim := newRequests(200, 0.01, 0, 0)
	base := sim.history(0, everything(0.9), everything(0.95), unchanged, everything(1.05), everything(1.1))
	if got := mustCompare(t, base, sim.run(everything(1.12))); got.Verdict != compare.Pass || got.OddBaselines != nil {
		t.Errorf("got:\n%s", written(t, got.WriteText))
	}
}

func TestOddBaselinesAreNamedAndSetAside(t *testing.T) {
	for name, c := range map[string]struct {
		healthy int
		faults  []slowdown
		want    []string
	}{
		"none":          {6, nil, nil},
		"one bad night": {5, []slowdown{intoRank3(1.63)}, []string{"6.json"}},
		"the first":     {0, []slowdown{intoRank3(1.63), unchanged, unchanged, unchanged}, []string{"1.json"}},
		"two":           {4, []slowdown{intoRank3(1.63), intoRank3(1.63)}, []string{"5.json", "6.json"}},
		"a lucky one":   {5, []slowdown{everything(0.93)}, nil},
		"a fast one":    {5, []slowdown{everything(0.5)}, []string{"6.json"}},
	} {
		sim := newRequests(8, 0.01, 0.003, 0.003)
		base := sim.history(c.healthy, c.faults...)
		slow, healthy := mustCompare(t, base, sim.run(intoRank3(1.63))), mustCompare(t, base, sim.run(unchanged))
		if !blamesReceiver3(slow) || healthy.Verdict != compare.Pass {
			t.Errorf("%s: the slow run is a %s with %v, and the healthy one a %s", name, slow.Verdict, slow.Suspects, healthy.Verdict)
		}
		for _, got := range []*compare.Result{slow, healthy} {
			if diff := cmp.Diff(c.want, got.OddBaselines); diff != "" || len(got.Baselines) != len(base)-len(c.want) {
				t.Errorf("%s: it used %v (-want +got):\n%s", name, got.Baselines, diff)
			}
		}
	}
}

func TestAnOddBaselineLeavesTheNoiseLimitAsItWas(t *testing.T) {
	sim := newRequests(4, 0, 0, 0)
	base, next := sim.history(0, everything(math.Exp(-0.01)), unchanged, everything(math.Exp(0.01)), intoRank3(10)), sim.run(everything(1.001))
	got := mustCompare(t, base, next)
	// Student's t with 4 degrees of freedom passes 8.610 once in 2,000: the share of one of 8 figures.
	if limit := *checkOf(t, got, "p1 latency").NoiseLimit; math.Abs(math.Log(limit)-8.610*0.01*math.Sqrt(4.0/3)) > 1e-4 {
		t.Errorf("the limit is %v", limit)
	}
	says(t, written(t, got.WriteText), `the baseline "4.json" is unlike the others, and is set aside: for p1, its total latency is 20.0 ms against their 2.00 ms (odd-baseline)`)
}

func TestOneOddFigureAmongManyDoesNotHideItsPattern(t *testing.T) {
	sim, one := newRequests(200, 0.01, 0.003, 0.003), slowedIf(1.63, func(pattern, _, _ int) bool { return pattern == 7 })
	got := mustCompare(t, sim.history(5, one), sim.run(one))
	if got.Verdict != compare.Inconclusive || checkOf(t, got, "p7 latency").Verdict != compare.Inconclusive {
		t.Errorf("got:\n%s", written(t, got.WriteText))
	}
}

func TestADoubledMedianNeverPasses(t *testing.T) {
	sim := newRequests(40, 0.01, 0.003, 0.003)
	next := sim.run(unchanged)
	next.Report.Patterns[0].LatencyMs = report.NewStat([]float64{0.9, 0.9, 0.9, 0.9, 2.1, 2.1, 2.1, 2.1, 2.1, 2.1})
	if got := mustCompare(t, sim.history(5), next); got.Verdict != compare.Inconclusive || got.SamplesNeeded <= sim.iters {
		t.Errorf("got:\n%s", written(t, got.WriteText))
	}
}

func TestALargeSlowdownAmongUnsteadyBaselinesIsInconclusive(t *testing.T) {
	for name, faults := range map[string][]slowdown{
		"too few to name the odd one": {unchanged, unchanged, intoRank3(1.63)},
		"no two alike":                {intoRank3(0.7), intoRank3(0.85), unchanged, intoRank3(1.2), intoRank3(1.45)},
	} {
		sim := newRequests(4, 0.01, 0.003, 0.003)
		got := mustCompare(t, sim.history(0, faults...), sim.run(intoRank3(1.63)))
		if got.Verdict != compare.Inconclusive || got.OddBaselines != nil {
			t.Errorf("%s:\n%s", name, written(t, got.WriteText))
		}
		says(t, written(t, got.WriteText), `"unsure" means`, `"noise" means`, `"ok" means`)
	}
}
