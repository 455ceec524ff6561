package compare_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/compare"
)

func regressed(result *compare.Result) (figures []string) {
	for _, check := range result.Checks {
		if check.Verdict == compare.Regression {
			figures = append(figures, figureOf(check))
		}
	}
	return figures
}

func TestFalseAlarmAndDetectionRates(t *testing.T) {
	oneLink := slowedIf(1.1, func(pattern, _, dst int) bool { return pattern == 1 && dst == 3 })
	for name, c := range map[string]struct {
		simulator   simulator
		baselines   int
		slow        slowdown
		least, most int
	}{
		"steady and unchanged":          {simulator{patterns: 3, within: 0.01, between: 0.003, outliers: 0.03}, 1, unchanged, 0, 1},
		"steady with a link 10% slower": {simulator{patterns: 3, within: 0.01, between: 0.003, outliers: 0.03}, 1, oneLink, 95, 100},
		"the same with five baselines":  {simulator{patterns: 3, within: 0.01, between: 0.003, outliers: 0.03}, 5, oneLink, 95, 100},
		"noisy samples":                 {simulator{patterns: 3, within: 0.3, outliers: 0.1}, 1, unchanged, 0, 1},
		"many noisy patterns":           {simulator{patterns: 30, within: 0.3}, 1, unchanged, 0, 1},
		"noisy runs, five baselines":    {simulator{patterns: 3, within: 0.02, between: 0.05}, 5, unchanged, 0, 1},
		"noisy runs, one baseline":      {simulator{patterns: 3, within: 0.02, between: 0.05}, 1, unchanged, 20, 100},
		"noisy runs twice as slow":      {simulator{patterns: 3, within: 0.02, between: 0.05}, 5, everything(2), 95, 100},
		"two baselines, twice as slow":  {simulator{patterns: 3, within: 0.02, between: 0.02}, 2, everything(2), 95, 100},
	} {
		t.Run(name, func(t *testing.T) {
			const hundreds = 4
			sim, verdicts := c.simulator, make(map[compare.Verdict]int)
			sim.random, sim.ranks, sim.iters = newSimulator().random, 4, 10
			for range hundreds * 100 {
				verdicts[mustCompare(t, sim.baselines(c.baselines), sim.run(c.slow)).Verdict]++
			}
			alarms := verdicts[compare.Regression] + verdicts[compare.Inconclusive]
			if c.least == 0 {
				// As in checkVerdicts, an unchanged run may be inconclusive twice as often as it may regress.
				alarms = max(verdicts[compare.Regression], verdicts[compare.Inconclusive]/2)
			}
			if alarms < c.least*hundreds || alarms > c.most*hundreds {
				t.Errorf("%d alarms in %d, want %d to %d in 100", alarms, hundreds*100, c.least, c.most)
			}
		})
	}
}

func TestWhichFiguresRegress(t *testing.T) {
	for name, c := range map[string]struct {
		total, isolated float64
		want            []string
	}{
		"faster":              {0.5, 0.5, nil},
		"under the threshold": {1.03, 1.03, nil},
		"only alone faster":   {1, 0.5, nil},
		"slower everywhere":   {1.5, 1.5, []string{"all latency", "all isolated_latency", "p0 latency", "p0 isolated_latency"}},
		"slower under load":   {1.5, 1, []string{"all latency", "all congestion", "p0 latency", "p0 congestion"}},
		"slower alone":        {1, 1.5, []string{"all isolated_latency", "p0 isolated_latency"}},
	} {
		sim := newSimulator()
		next := sim.run(unchanged)
		p := &next.Report.Patterns[0]
		p.LatencyMs, p.IsolatedLatencyMs = sim.stat(20*c.total), sim.stat(10*c.isolated)
		result := mustCompare(t, sim.baselines(1), next)
		if diff := cmp.Diff(c.want, regressed(result)); diff != "" || (result.Verdict == compare.Pass) != (c.want == nil) {
			t.Errorf("%s: %s (-want +got):\n%s", name, result.Verdict, diff)
		}
	}
}

func TestTheSamplesAskedForAreEnoughAndNoFewerAre(t *testing.T) {
	for _, patterns := range []int{1, 4, 1000} {
		sim := newSimulator()
		sim.ranks, sim.patterns, sim.iters = 2, patterns, 3
		verdict := func() *compare.Result {
			next := sim.run(unchanged)
			next.Report.Patterns[0].LatencyMs = sim.stat(40)
			return mustCompare(t, sim.baselines(1), next)
		}
		first := verdict()
		if first.Verdict != compare.Inconclusive {
			t.Fatalf("%d patterns with 3 samples: %s", patterns, first.Verdict)
		}
		for iters, want := range map[int]compare.Verdict{first.SamplesNeeded - 1: compare.Inconclusive, first.SamplesNeeded: compare.Regression} {
			sim.iters = iters
			if verdict().Verdict != want {
				t.Errorf("%d patterns with %d samples: not %s", patterns, iters, want)
			}
		}
	}
}

func TestDefaultIterationsSufficeForAThousandPatterns(t *testing.T) {
	sim := newSimulator()
	sim.ranks, sim.patterns = 2, 1000
	base := sim.baselines(1)
	if got := mustCompare(t, base, sim.run(unchanged)).Verdict; got != compare.Pass {
		t.Errorf("unchanged: %s", got)
	}
	got := regressed(mustCompare(t, base, sim.run(slowedIf(1.2, func(pattern, _, _ int) bool { return pattern == 500 }))))
	if !slices.Equal(got, []string{"p500 latency", "p500 isolated_latency"}) {
		t.Errorf("regressed: %v", got)
	}
}

func TestIdenticalSamplesAreJudged(t *testing.T) {
	sim := newSimulator()
	sim.within = 0
	for _, baselines := range []int{1, 2, 6} {
		for factor, want := range map[float64]compare.Verdict{1: compare.Pass, 0.5: compare.Pass, 1.2: compare.Regression} {
			if got := mustCompare(t, sim.baselines(baselines), sim.run(everything(factor))).Verdict; got != want {
				t.Errorf("%d baselines and a factor of %v: %s", baselines, factor, got)
			}
		}
	}
}

func TestFewSamplesPassOnlyIfClearlyFaster(t *testing.T) {
	sim := newSimulator()
	sim.iters = 3
	for factor, want := range map[float64]compare.Verdict{0.5: compare.Pass, 1: compare.Inconclusive, 2: compare.Inconclusive} {
		if got := mustCompare(t, sim.baselines(1), sim.run(everything(factor))).Verdict; got != want {
			t.Errorf("a factor of %v: %s", factor, got)
		}
	}
}

func TestALargeSlowdownNeverPasses(t *testing.T) {
	sim := newSimulator()
	odd := append(sim.baselines(4), sim.run(everything(2)))
	if got := mustCompare(t, odd, sim.run(everything(4))); got.Verdict == compare.Pass {
		t.Errorf("one odd baseline hid it: %+v", got.Checks[0])
	}
	slow := sim.run(everything(3))
	if got := mustCompare(t, append(sim.baselines(4), slow), slow); got.Verdict != compare.Regression || len(got.Baselines) != 4 {
		t.Errorf("its own copy hid it: %s", got.Verdict)
	}
	sim.patterns = 20
	base, next := sim.baselines(1), sim.run(unchanged)
	base[0].Report.Patterns[0].LatencyMs = report.NewStat(append(sim.stat(20).Samples[1:], 80))
	next.Report.Patterns[0].LatencyMs = sim.stat(60)
	if got := mustCompare(t, base, next); got.Verdict != compare.Inconclusive || got.SamplesNeeded != 20 {
		t.Errorf("one outlier gave %s, and asks for %d samples", got.Verdict, got.SamplesNeeded)
	}
}
