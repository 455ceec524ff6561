package compare_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/compare"
)

func levels(sim *requests, factors ...float64) []compare.Run {
	var faults []slowdown
	for _, factor := range factors {
		faults = append(faults, everything(factor))
	}
	return sim.history(0, faults...)
}

func warns(r *compare.Result, code string) bool { return slices.Contains(codes(r.Warnings), code) }

func TestASlowdownInMostIterationsNeverPasses(t *testing.T) {
	for _, baselines := range []int{1, 2, 5} {
		for _, c := range []struct {
			patterns, slowed int
			factor           float64
		}{{3, 3, 5}, {3, 3, 1.3}, {3, 1, 1.6}, {40, 1, 1.6}} {
			sim := newRequests(c.patterns, 0.01, 0.003, 0.003)
			next := sim.run(everything(0.95))
			for i := range c.slowed {
				samples := slices.Clone(next.Report.Patterns[i].LatencyMs.Samples)
				for n := range 6 {
					samples[n] *= c.factor / 0.95
				}
				next.Report.Patterns[i].LatencyMs = report.NewStat(samples)
			}
			if got := mustCompare(t, sim.history(baselines), next); got.Verdict != compare.Inconclusive || got.SamplesNeeded <= sim.iters {
				t.Errorf("%d baselines, %+v:\n%s", baselines, c, written(t, got.WriteText))
			}
		}
	}
}

func TestOneRunDoesNotWidenTheNoiseEnoughToHideASlowdown(t *testing.T) {
	for _, stray := range []float64{0.9, 1.1} {
		sim := newRequests(4, 0.02, 0, 0)
		base := levels(sim, stray, 1, 0.98, 1.01, 1.02)
		for factor, passes := range map[float64]bool{1.2: false, 1.06: true} {
			if got := mustCompare(t, base, sim.run(everything(factor))); (got.Verdict == compare.Pass) != passes {
				t.Errorf("a run at %v, and a new one at %v:\n%s", stray, factor, written(t, got.WriteText))
			}
		}
	}
}

func TestA20PercentSlowdownErrorRates(t *testing.T) {
	sim, passed := newRequests(24, 0.05, 0.02, 0.035), 0
	for range *trials {
		if mustCompare(t, sim.history(5), sim.run(everything(1.2))).Verdict == compare.Pass {
			passed++
		}
	}
	t.Logf("with 3.5%% between runs, %d of %d pass", passed, *trials)
	if passed > *trials/3 {
		t.Error("that is over a third")
	}
}

func TestARunIsOddByItsPoolsAmongNoisyOnes(t *testing.T) {
	for healthy := 3; healthy <= 5; healthy++ {
		sim := newRequests(4, 0.02, 0, 0)
		base := levels(sim, append([]float64{1.66}, []float64{0.91, 1, 0.98, 1.01, 1.08}[:healthy]...)...)
		if got := mustCompare(t, base, sim.run(everything(1.66))); got.Verdict != compare.Regression || !slices.Equal(got.OddBaselines, []string{"1.json"}) {
			t.Errorf("%d healthy:\n%s", healthy, written(t, got.WriteText))
		}
	}
}

func TestARunLikeTheSlowerOfSplitBaselinesIsInconclusive(t *testing.T) {
	onePattern := slowedIf(1.63, func(pattern, _, _ int) bool { return pattern == 7 })
	for name, fault := range map[string]slowdown{"all": everything(1.3), "a port": intoRank3(1.63), "one pattern": onePattern} {
		for _, counts := range [][2]int{{1, 1}, {2, 2}, {1, 2}} {
			sim := newRequests(24, 0.01, 0.003, 0.003)
			base := sim.history(counts[0], slices.Repeat([]slowdown{fault}, counts[1])...)
			slow, healthy := mustCompare(t, base, sim.run(fault)), mustCompare(t, base, sim.run(unchanged))
			if slow.Verdict != compare.Inconclusive || healthy.Verdict != compare.Pass || !warns(healthy, "baselines-disagree") {
				t.Errorf("%s, %v: %s and %s, with %v", name, counts, slow.Verdict, healthy.Verdict, healthy.Warnings)
			}
			says(t, written(t, slow.WriteText), "the new run is like the slower ones")
		}
	}
}

func TestPatternsThatJumpInEveryRunDoNotSplitTheBaselines(t *testing.T) {
	sim := newRequests(80, 0.01, 0.003, 0.003)
	jumpy := func(pattern, _, _ int) float64 {
		return []float64{2.2, 1 / 2.2, 1, 1, 1}[pattern%5]
	}
	if got := mustCompare(t, sim.history(1, jumpy), sim.run(unchanged)); got.Verdict != compare.Pass || warns(got, "baselines-disagree") {
		t.Errorf("got:\n%s", written(t, got.WriteText))
	}
}

func TestAShortHistoryDoesNotHideTheOlderOne(t *testing.T) {
	for runs, want := range map[int]compare.Verdict{1: compare.Regression, 2: compare.Regression, 3: compare.Pass} {
		sim := newRequests(4, 0.01, 0.003, 0.003)
		base, next := sim.history(5, slices.Repeat([]slowdown{everything(1.6)}, runs)...), sim.run(everything(1.6))
		for _, run := range append(slices.Clone(base[5:]), next) {
			addPattern(run.Report)
		}
		if got := allowingChanges(t, base, next); got.Verdict != want || warns(got, "short-history") != (runs < 3) {
			t.Errorf("%d runs:\n%s", runs, written(t, got.WriteText))
		}
	}
}

func TestTheLatestOddBaselinesMayBeANewLevel(t *testing.T) {
	for _, c := range []struct {
		factor, start float64
		want          string
	}{{0.5, 100, "level-faster"}, {2, 100, "level-slower"}, {0.5, 1, ""}} {
		sim := newRequests(4, 0.01, 0.003, 0.003)
		base := levels(sim, c.factor, c.factor, 1, 1, 1)
		for i, start := range []float64{c.start, c.start + 1, 10, 11, 12} {
			base[i].Report.Metadata.Start = &start
		}
		got := mustCompare(t, base, sim.run(unchanged))
		text := written(t, got.WriteText)
		if strings.Join(codes(got.Warnings)[2:], " ") != c.want || strings.Contains(text, "the latest are faster") != (c.want == "level-faster") {
			t.Errorf("%+v:\n%s", c, text)
		}
	}
}

func TestASuspectWithNoRatioHasANullSlowdown(t *testing.T) {
	for slowdown, want := range map[float64]string{0: `"slowdown":null`, 2.5: `"slowdown":2.5`} {
		document, err := json.Marshal(compare.Suspect{Slowdown: slowdown, SuspectDetails: &report.SuspectDetails{NIC: "mlx5_0"}})
		if err != nil || strings.Count(string(document), `"slowdown"`) != 1 {
			t.Fatalf("got %s, %v", document, err)
		}
		says(t, string(document), want, `"nic":"mlx5_0"`)
	}
}
