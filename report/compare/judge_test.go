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
			figures = append(figures, check.Pattern+" "+string(check.Metric))
		}
	}
	return figures
}

func TestRatesOfAlarm(t *testing.T) {
	oneLink := slowedIf(1.1, func(pattern, _, dst int) bool { return pattern == 1 && dst == 3 })
	for name, c := range map[string]struct {
		lab         lab
		baselines   int
		slow        slowness
		least, most int
	}{
		"steady and unchanged":          {lab{patterns: 3, within: 0.01, between: 0.003, outliers: 0.03}, 1, unchanged, 0, 1},
		"steady with a link 10% slower": {lab{patterns: 3, within: 0.01, between: 0.003, outliers: 0.03}, 1, oneLink, 95, 100},
		"the same with five baselines":  {lab{patterns: 3, within: 0.01, between: 0.003, outliers: 0.03}, 5, oneLink, 95, 100},
		"wild samples":                  {lab{patterns: 3, within: 0.3, outliers: 0.1}, 1, unchanged, 0, 1},
		"many wild patterns":            {lab{patterns: 30, within: 0.3}, 1, unchanged, 0, 1},
		"moody runs, five baselines":    {lab{patterns: 3, within: 0.02, between: 0.05}, 5, unchanged, 0, 1},
		"moody runs, one baseline":      {lab{patterns: 3, within: 0.02, between: 0.05}, 1, unchanged, 20, 100},
		"moody runs twice as slow":      {lab{patterns: 3, within: 0.02, between: 0.05}, 5, everything(2), 95, 100},
		"two baselines, twice as slow":  {lab{patterns: 3, within: 0.02, between: 0.02}, 2, everything(2), 95, 100},
	} {
		t.Run(name, func(t *testing.T) {
			const hundreds = 4
			l, alarms := c.lab, 0
			l.random, l.ranks, l.iters = newLab().random, 4, 10
			for range hundreds * 100 {
				if judge(t, l.baselines(c.baselines), l.run(c.slow)).Verdict != compare.Pass {
					alarms++
				}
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
		"slower everywhere":   {1.5, 1.5, []string{"p0 latency", "p0 isolated_latency"}},
		"slower under load":   {1.5, 1, []string{"p0 latency", "p0 congestion"}},
		"slower alone":        {1, 1.5, []string{"p0 isolated_latency"}},
	} {
		l := newLab()
		next := l.run(unchanged)
		p := &next.Report.Patterns[0]
		p.LatencyMs, p.IsolatedLatencyMs = l.stat(20*c.total), l.stat(10*c.isolated)
		result := judge(t, l.baselines(1), next)
		if diff := cmp.Diff(c.want, regressed(result)); diff != "" || (result.Verdict == compare.Pass) != (c.want == nil) {
			t.Errorf("%s: %s (-want +got):\n%s", name, result.Verdict, diff)
		}
	}
}

func TestTheSamplesAskedForAreEnoughAndNoFewerAre(t *testing.T) {
	for _, patterns := range []int{1, 4, 1000} {
		l := newLab()
		l.ranks, l.patterns, l.iters = 2, patterns, 3
		verdict := func() *compare.Result {
			next := l.run(unchanged)
			next.Report.Patterns[0].LatencyMs = l.stat(40)
			return judge(t, l.baselines(1), next)
		}
		first := verdict()
		if first.Verdict != compare.Inconclusive {
			t.Fatalf("%d patterns with 3 samples: %s", patterns, first.Verdict)
		}
		for iters, want := range map[int]compare.Verdict{first.SamplesNeeded - 1: compare.Inconclusive, first.SamplesNeeded: compare.Regression} {
			if l.iters = iters; verdict().Verdict != want {
				t.Errorf("%d patterns with %d samples: not %s", patterns, iters, want)
			}
		}
	}
}

func TestDefaultIterationsServeAThousandPatterns(t *testing.T) {
	l := newLab()
	l.ranks, l.patterns = 2, 1000
	base := l.baselines(1)
	if got := judge(t, base, l.run(unchanged)).Verdict; got != compare.Pass {
		t.Errorf("unchanged: %s", got)
	}
	got := regressed(judge(t, base, l.run(slowedIf(1.2, func(pattern, _, _ int) bool { return pattern == 500 }))))
	if !slices.Equal(got, []string{"p500 latency", "p500 isolated_latency"}) {
		t.Errorf("regressed: %v", got)
	}
}

func TestIdenticalSamplesAreJudged(t *testing.T) {
	l := newLab()
	l.within = 0
	for _, baselines := range []int{1, 2, 6} {
		for factor, want := range map[float64]compare.Verdict{1: compare.Pass, 0.5: compare.Pass, 1.2: compare.Regression} {
			if got := judge(t, l.baselines(baselines), l.run(everything(factor))).Verdict; got != want {
				t.Errorf("%d baselines and a factor of %v: %s", baselines, factor, got)
			}
		}
	}
}

func TestFewSamplesPassOnlyIfPlainlyFaster(t *testing.T) {
	l := newLab()
	l.iters = 3
	for factor, want := range map[float64]compare.Verdict{0.5: compare.Pass, 1: compare.Inconclusive, 2: compare.Inconclusive} {
		if got := judge(t, l.baselines(1), l.run(everything(factor))).Verdict; got != want {
			t.Errorf("a factor of %v: %s", factor, got)
		}
	}
}

func TestAGlaringSlowdownNeverPasses(t *testing.T) {
	l := newLab()
	odd := append(l.baselines(4), l.run(everything(2)))
	if got := judge(t, odd, l.run(everything(4))); got.Verdict == compare.Pass {
		t.Errorf("one odd baseline hid it: %+v", got.Checks[0])
	}
	slow := l.run(everything(3))
	if got := judge(t, append(l.baselines(4), slow), slow); got.Verdict != compare.Regression || len(got.Baselines) != 4 {
		t.Errorf("its own copy hid it: %s", got.Verdict)
	}
	l.patterns = 20
	base, next := l.baselines(1), l.run(unchanged)
	base[0].Report.Patterns[0].LatencyMs = report.NewStat(append(l.stat(20).Samples[1:], 80))
	next.Report.Patterns[0].LatencyMs = l.stat(60)
	if got := judge(t, base, next); got.Verdict != compare.Inconclusive || got.SamplesNeeded != 20 {
		t.Errorf("one outlier gave %s, and asks for %d samples", got.Verdict, got.SamplesNeeded)
	}
}
