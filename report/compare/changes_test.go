package compare_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/compare"
)

func allowingChanges(t *testing.T, baselines []compare.Run, next compare.Run) *compare.Result {
	t.Helper()
	result, err := compare.RunsAllowingChanges(baselines, next, compare.DefaultThreshold)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func addPattern(r *report.Report) {
	extra := r.Patterns[0]
	extra.Name = "extra"
	r.Patterns = slices.Insert(r.Patterns, 1, extra)
}

func TestOnlyTheCommonPatternsAreJudged(t *testing.T) {
	all := []string{"p0", "p1", "p2", "p3"}
	for _, c := range []struct {
		edit   func(*report.Report)
		want   compare.Change
		judged []string
	}{
		{addPattern, compare.Change{Kind: "added", Pattern: "extra", Message: `pattern "extra" is new`}, all},
		{func(r *report.Report) { r.Patterns = r.Patterns[1:] }, compare.Change{Kind: "removed", Pattern: "p0", Message: `pattern "p0" is gone`}, all[1:]},
		{func(r *report.Report) { r.Patterns[3].Bytes = 1 }, compare.Change{Kind: "changed", Pattern: "p3", Message: `pattern "p3" has bytes 2000 against 1`}, all[:3]},
		{func(r *report.Report) { slices.Reverse(r.Patterns) }, compare.Change{Kind: "workload", Message: "the patterns are in another order"}, all},
		{func(r *report.Report) { r.Background = nil }, compare.Change{Kind: "workload", Message: "only the first has a background"}, all},
		{func(r *report.Report) { r.WorldSize++ }, compare.Change{Kind: "workload", Message: "world_size 2 against 3"}, all},
	} {
		sim := newTraffic()
		sim.within, sim.background = 0, true
		base, next := sim.baselines(2), sim.run(same)
		c.edit(next.Report)
		next.Report.Environment.WorkloadDigest = "other"
		before := written(t, next.Report.WriteJSON) + written(t, base[0].Report.WriteJSON)
		got := allowingChanges(t, base, next)
		var patterns []string
		for _, check := range got.Checks {
			if check.Ratio != 1 || check.ExposedToChange == (check.Metric == compare.IsolatedLatency) {
				t.Errorf("%s: %+v", c.want.Message, check)
			}
			if check.Pattern != "" && check.Metric == compare.Latency {
				patterns = append(patterns, check.Pattern)
			}
		}
		slices.Sort(patterns)
		if diff := cmp.Diff([]compare.Change{c.want}, got.Changes); diff != "" || got.Verdict != compare.Pass || !slices.Equal(patterns, c.judged) {
			t.Errorf("a %s of %v (-want +got):\n%s", got.Verdict, patterns, diff)
		}
		if before != written(t, next.Report.WriteJSON)+written(t, base[0].Report.WriteJSON) {
			t.Errorf("%s: the caller's reports were edited", c.want.Message)
		}
	}
}

func TestARegressionSaysWhetherTheChangeMayBeItsCause(t *testing.T) {
	for sentence, slow := range map[string]change{
		"The change of workload may be the cause":      scaled(2, 1).in(report.PhaseWorkload),
		"The change of workload cannot explain it all": scaled(2, 1),
	} {
		sim := newTraffic()
		next := sim.run(slow)
		addPattern(next.Report)
		got := allowingChanges(t, sim.baselines(2), next)
		if got.Verdict != compare.Regression {
			t.Errorf("got %s", got.Verdict)
		}
		says(t, written(t, got.WriteText), sentence, `pattern "extra" is new, and is not judged`, "p0 total latency * ", "could have moved a figure with *")
	}
}

func TestBaselinesOfAnotherWorkloadAreSkipped(t *testing.T) {
	sim := newRequests(4, 0.01, 0, 0)
	base, next := sim.history(6), sim.run(unchanged)
	for _, run := range []compare.Run{base[3], base[4], next} {
		addPattern(run.Report)
	}
	base[5].Report.Mode = report.Single
	got := allowingChanges(t, append(base, next), next)
	if !slices.Equal(got.Baselines, []string{"4.json", "5.json"}) || got.Changes != nil || !judged(got, "extra latency") || got.Checks[0].ExposedToChange {
		t.Errorf("got:\n%s", written(t, got.WriteText))
	}
	says(t, written(t, got.WriteText), "skipped 4 baselines of another workload: 1.json, 2.json, 3.json, 6.json")
	document, err := json.Marshal(got)
	if err != nil {
		t.Fatal(err)
	}
	says(t, string(document), `"skipped_baselines":["1.json","2.json","3.json","6.json"]`)
}

func TestAllowingChangesChangesNothingElse(t *testing.T) {
	sim := newRequests(8, 0.01, 0.003, 0.003)
	base, next := sim.history(5, intoRank3(2)), sim.run(intoRank3(2))
	if diff := cmp.Diff(mustCompare(t, base, next), allowingChanges(t, base, next)); diff != "" {
		t.Errorf("(-without +with):\n%s", diff)
	}
}

func TestWhatAllowingChangesStillRefuses(t *testing.T) {
	for want, edit := range map[string]func(*report.Report){
		"different modes":          func(r *report.Report) { r.Mode = report.Single },
		"no pattern in common":     func(r *report.Report) { r.Patterns[0].Name = "other" },
		"matches patterns by name": func(r *report.Report) { r.Scan = &report.Scan{} },
	} {
		sim := newRequests(1, 0.01, 0, 0)
		next := sim.run(unchanged)
		edit(next.Report)
		if _, err := compare.RunsAllowingChanges(sim.history(2), next, 0.05); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
