package compare_test

import (
	"encoding/json"
	"flag"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/compare"
)

var trials = flag.Int("trials", 200, "how many comparisons each case of the ErrorRates tests makes")

// checkVerdicts fails if too large a share of the trials have another verdict than want.
// For unchanged runs the limit is on regressions, and twice as many may be inconclusive.
func checkVerdicts(t *testing.T, want compare.Verdict, limit float64, trial func() compare.Verdict) {
	t.Helper()
	counts := make(map[compare.Verdict]int)
	for range *trials {
		counts[trial()]++
	}
	t.Logf("%s: %v", t.Name(), counts)
	wrong := *trials - counts[want]
	if want == compare.Pass {
		wrong = max(counts[compare.Regression], counts[compare.Inconclusive]/2)
	}
	// The rate is a bound on the mean, so the count may exceed it by chance.
	if expected := limit * float64(*trials); float64(wrong) > expected+math.Sqrt(expected) {
		t.Errorf("that is over %v%%", limit*100)
	}
}

func TestPooledErrorRates(t *testing.T) {
	steady := simulator{patterns: 4, iters: 10, within: 0.01, between: 0.003, outliers: 0.03}
	for name, c := range map[string]struct {
		simulator  simulator
		shared     float64
		background bool
		baselines  int
		// With no change, the right verdict is a pass.
		change change
	}{
		"steady":                        {steady, 0.005, false, 1, nil},
		"noisy iterations":              {simulator{patterns: 20, iters: 10, within: 0.02}, 0.3, false, 1, nil},
		"noisy samples":                 {simulator{patterns: 8, iters: 10, within: 0.3, outliers: 0.1}, 0.1, false, 1, nil},
		"noisy under a background":      {simulator{patterns: 4, iters: 10, within: 0.3, outliers: 0.1}, 0.1, true, 1, nil},
		"noisy runs, five baselines":    {simulator{patterns: 4, iters: 10, within: 0.02, between: 0.05}, 0.02, true, 5, nil},
		"noisy tails":                   {simulator{patterns: 10, iters: 100, within: 0.1, outliers: 0.01}, 0.2, false, 1, nil},
		"the smallest is 10% slower":    {steady, 0.005, false, 1, scaled(1.1, 1.1).of(0)},
		"one wait adds 10%":             {simulator{patterns: 4, iters: 10, within: 0.01, between: 0.003}, 0.005, false, 1, scaled(1, 1.2).of(0)},
		"every wait adds 10%":           {steady, 0.005, false, 1, scaled(1, 1.2)},
		"the same with five baselines":  {steady, 0.005, false, 5, scaled(1, 1.2)},
		"10% slower only under load":    {steady, 0.005, true, 1, scaled(1.1, 1.1).in(report.PhaseWorkload)},
		"10% slower, hidden by noise":   {simulator{patterns: 60, iters: 10, within: 0.15}, 0.005, false, 1, scaled(1.1, 1.1)},
		"10% slower without background": {steady, 0.005, true, 1, scaled(1.1, 1.1).in(report.PhaseWithoutBackground)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sim := &traffic{&c.simulator, c.shared, c.background}
			sim.random, sim.ranks = newSimulator().random, 2
			next, want, limit := c.change, compare.Regression, 0.05
			if next == nil {
				next, want, limit = same, compare.Pass, 0.01
			}
			checkVerdicts(t, want, limit, func() compare.Verdict {
				return mustCompare(t, sim.baselines(c.baselines), sim.run(next)).Verdict
			})
		})
	}
}

func TestAPoolsFigureIsTheGeometricMean(t *testing.T) {
	sim := newTraffic()
	sim.within = 0
	// The patterns take 0.1, 1, 10 and 100 ms, and the smallest becomes 16 times slower.
	result := mustCompare(t, sim.baselines(1), sim.run(scaled(16, 16).of(0).in(report.PhaseWorkload)))
	for figure, want := range map[string][2]float64{
		"all latency": {math.Sqrt(10), 2}, "all end_to_end": {2 * math.Sqrt(10), 2}, "all congestion": {1, 2}, "all isolated_latency": {math.Sqrt(10), 1},
		"class even latency": {1, 4}, "class odd latency": {10, 1},
	} {
		got := checkOf(t, result, figure)
		if math.Abs(got.Base-want[0]) > 1e-9 || math.Abs(got.Ratio-want[1]) > 1e-9 || got.NewSamples != 10 || (got.Verdict == compare.Regression) != (want[1] > 1) {
			t.Errorf("%s is %+v, want a base and a ratio of %v", figure, got, want)
		}
	}
}

func TestALongerWaitRegressesInEveryFormat(t *testing.T) {
	sim := newTraffic()
	sim.within = 0
	result := mustCompare(t, sim.baselines(1), sim.run(scaled(1, 7).of(1)))
	if diff := cmp.Diff([]string{"all end_to_end", "class odd end_to_end", "p1 end_to_end"}, regressed(result)); diff != "" || len(result.Suspects) > 0 {
		t.Errorf("suspects %v, and (-want +got):\n%s", result.Suspects, diff)
	}
	const wait = "its queue time grew from 1.00 ms to 7.00 ms"
	for _, output := range []string{written(t, result.WriteText), written(t, result.WriteMarkdown)} {
		says(t, output, "p1: "+wait, "class odd geomean end-to-end time 20.0 ms 40.0 ms +100.0% REGRESSION", "the whole workload geomean total latency 3.16 ms 3.16 ms +0.0% ok")
	}
	says(t, written(t, result.WriteJUnit), `classname="pooled.end_to_end" name="class odd"> <failure`, `name="the whole workload"`, "(+300.0%); "+wait)
	document, err := json.Marshal(result)
	if err != nil {
		t.Fatal(err)
	}
	says(t, string(document), `{"pattern":"","class":"odd","metric":"end_to_end","verdict":"regression"`)
}

func TestPoolsDoNotRaiseTheIterationsNeeded(t *testing.T) {
	for _, c := range []struct {
		patterns, iters int
		background      bool
	}{{2, 6, false}, {500, 10, false}, {250, 10, true}} {
		sim := newTraffic()
		sim.patterns, sim.iters, sim.background = c.patterns, c.iters, c.background
		base := sim.baselines(1)
		for figure, change := range map[string]change{
			"p1 end_to_end": scaled(1, 1.2).of(1).in(report.PhaseWorkload), "p1 isolated_latency": scaled(1.1, 1).of(1).in(report.PhaseIsolated),
		} {
			if got := checkOf(t, mustCompare(t, base, sim.run(change)), figure); got.Verdict != compare.Regression {
				t.Errorf("%+v: %+v", c, got)
			}
		}
	}
	sim := newTraffic()
	sim.patterns, sim.background = 1000, true
	if got := mustCompare(t, sim.baselines(1), sim.run(same)); got.Verdict != compare.Pass || !strings.Contains(written(t, got.WriteText), "the whole workload") {
		t.Errorf("1,000 unchanged patterns:\n%s", written(t, got.WriteText))
	}
}

func TestAP99IsJudgedFromAThousandSamples(t *testing.T) {
	sim := newTraffic()
	sim.iters = 249
	if judged(mustCompare(t, sim.baselines(1), sim.run(same)), "all p99_latency") {
		t.Error("it was judged from 996 samples")
	}
	sim.iters, sim.within = 250, 0
	base := sim.baselines(1)
	// The new run is longer, and its largest pattern stalls in one iteration of ten.
	sim.iters = 500
	next := sim.run(same)
	p := &next.Report.Patterns[3]
	for i := 0; i < sim.iters; i += 10 {
		p.EndToEndMs.Samples[i] = 500
	}
	p.EndToEndMs = report.NewStat(p.EndToEndMs.Samples)
	result := mustCompare(t, base, next)
	got := checkOf(t, result, "all p99_end_to_end")
	if !slices.Equal(regressed(result), []string{"all p99_end_to_end"}) || got.Base != 200 || got.New != 500 || got.BaseSamples != 10 || got.NewSamples != 20 {
		t.Errorf("%v regressed, and the p99 is %+v", regressed(result), got)
	}
}

func asFirstRelease(run compare.Run) compare.Run {
	run.Report.Summary = nil
	for i := range run.Report.Patterns {
		run.Report.Patterns[i].Class, run.Report.Patterns[i].EndToEndMs = "", nil
	}
	return run
}

func TestAFirstReleaseBaselineIsJudgedOnWhatItHas(t *testing.T) {
	sim := newTraffic()
	old, next := asFirstRelease(sim.run(same)), sim.run(scaled(1.5, 1.5).of(1))
	next.Report.Environment.MaxInFlight = 1
	result := mustCompare(t, []compare.Run{old}, next)
	if checkOf(t, result, "class odd latency").Verdict != compare.Regression || judged(result, "all end_to_end") || judged(result, "p1 end_to_end") {
		t.Errorf("got %+v", result.Checks)
	}
	says(t, written(t, result.WriteText), "end-to-end time is not judged for 4 patterns")

	mixed := mustCompare(t, []compare.Run{old, sim.run(same)}, next)
	if latency, endToEnd := checkOf(t, mixed, "all latency"), checkOf(t, mixed, "all end_to_end"); latency.BaseSamples != 20 || endToEnd.BaseSamples != 10 {
		t.Errorf("old and new baselines give %+v and %+v", latency, endToEnd)
	}
	if !judged(mustCompare(t, []compare.Run{old}, asFirstRelease(sim.run(same))), "all latency") {
		t.Error("two reports with no summary were not pooled")
	}
}

func TestAChangeOfClassMovesNoFigure(t *testing.T) {
	const class = "<b>\x1b"
	sim := newTraffic()
	sim.within = 0
	next := sim.run(same)
	next.Report.Patterns[3].Class, next.Report.Patterns[1].Class = "even", class
	result := mustCompare(t, sim.baselines(1), next)
	if got := checkOf(t, result, "class even latency"); result.Verdict != compare.Pass || got.Ratio != 1 || judged(result, "class odd latency") {
		t.Errorf("%s with %+v", result.Verdict, got)
	}
	says(t, written(t, result.WriteText), `class of pattern "p1": odd, now <b>\x1b (and 1 more)`, `class <b>\x1b geomean`)
	says(t, written(t, result.WriteMarkdown), `class &lt;b&gt;\\x1b geomean`)
}

func TestAPoolHasTheSamePatternsAndWholeIterationsInEveryRun(t *testing.T) {
	sim := newTraffic()
	sim.within = 0
	next := sim.run(same)
	patterns := next.Report.Patterns
	patterns[0].LatencyMs, patterns[1].LatencyMs = nil, report.NewStat(patterns[1].LatencyMs.Samples[:7])
	// Two ranks' clocks can give a time below zero.
	patterns[2].EndToEndMs.Samples[0] = -1
	result := mustCompare(t, sim.baselines(1), next)
	if got := checkOf(t, result, "all latency"); got.Ratio != 1 || got.NewSamples != 7 {
		t.Errorf("got %+v", got)
	}
	if got := checkOf(t, result, "all end_to_end"); got.Ratio != 1 {
		t.Errorf("got %+v", got)
	}
}

// asDuration keeps the samples of the first iterations only, as --duration keeps a random choice.
func asDuration(run compare.Run, kept int) compare.Run {
	run.Report.Duration = &report.Duration{RequestedSec: 60}
	for _, p := range run.Report.Patterns {
		for _, stat := range []*report.Stat{p.LatencyMs, p.IsolatedLatencyMs, p.QueueMs, p.EndToEndMs} {
			stat.Samples = stat.Samples[:kept]
		}
	}
	return run
}

func TestRunsWithADuration(t *testing.T) {
	sim := newTraffic()
	ordinary := sim.run(same)
	sim.iters = 400
	long, slow := asDuration(sim.run(same), 200), asDuration(sim.run(scaled(1.1, 1.1)), 200)
	for name, c := range map[string]struct {
		base, next compare.Run
		want       compare.Verdict
	}{
		"long and long":     {long, asDuration(sim.run(same), 200), compare.Pass},
		"long and ordinary": {long, ordinary, compare.Pass},
		"ordinary and long": {ordinary, long, compare.Pass},
		"long and slow":     {long, slow, compare.Regression},
		"ordinary and slow": {ordinary, slow, compare.Regression},
	} {
		if got := mustCompare(t, []compare.Run{c.base}, c.next).Verdict; got != c.want {
			t.Errorf("%s: %s", name, got)
		}
	}
	result := mustCompare(t, []compare.Run{long}, slow)
	if got := checkOf(t, result, "p2 latency"); got.New != slow.Report.Patterns[2].LatencyMs.P50 || got.NewSamples != 200 {
		t.Errorf("the median is not that of all iterations, or the samples are not those kept: %+v", got)
	}
	says(t, written(t, result.WriteText), "the p99 of the whole workload is not judged")

	few := mustCompare(t, []compare.Run{ordinary}, asDuration(sim.run(same), 2))
	says(t, written(t, few.WriteText), "--duration: none, now 60 s", "only 2 of its 400 iterations", "INCONCLUSIVE")
}

func TestMissedPooledBudgetsAreNamed(t *testing.T) {
	sim := newTraffic()
	next := sim.run(same)
	next.Report.Status, next.Report.Budgets = report.StatusBudgetFailed, report.BudgetChecks{
		{Kind: report.MaxP99EndToEndMs, Limit: 100, Measured: new(200.0)},
		{Class: "even", Kind: report.MaxP99QueueMs, Limit: 50, Measured: new(10.0), Met: true},
		{Class: "odd", Kind: report.MaxP99QueueMs, Limit: 50, Measured: new(100.0)},
	}
	const want = "the new run ended with the status budget_failed: the whole workload: p99 end-to-end time is 200 ms, and max_p99_end_to_end_ms is 100; " +
		"class odd: p99 queue time is 100 ms, and max_p99_queue_ms is 50"
	if got := mustCompare(t, sim.baselines(1), next); got.Verdict != compare.Regression || got.Problems[0].Message != want {
		t.Errorf("%s with %v", got.Verdict, got.Problems)
	}
}
