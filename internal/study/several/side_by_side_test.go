package several

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/report"
)

func TestRunsArePooledAndHeldAgainstTheFirstSoundOne(t *testing.T) {
	ucx := changed(run(1, 5), func(r *report.Report) {
		r.Transport, r.Environment.Variables = "ucx", []report.Variable{{Name: "UCX_TLS", Value: "rc"}}
	})
	view := new(Set).addRun("out/lost.json", changed(run(0, 1), failed)).addRun("out/a.json", run(0, 10)).
		addRun("out/new/b.json", ucx).addRun("out/model.json", changed(run(0, 0.01), predicted)).SideBySide()
	hasColumn(t, view, "file", "lost.json", "a.json", "new/b.json", "model.json")
	hasColumn(t, view, "latency_n", "5", "5", "5", "5")
	hasColumn(t, view, "latency_p50_ms", "1", "10", "5", "0.01")
	hasColumn(t, view, "end_to_end_p50_ms", "", "", "", "")
	hasColumn(t, view, "p50_ratio", "", "1", "0.5", "0.001")
	hasColumn(t, view, "is_prediction", "false", "false", "false", "true")
	says(t, view, "lost.json failed 1.00 ms 2.96 ms* 500 µs - -", "new/b.json ok 5.00 ms 14.8 ms* 2.50 ms 0.50x 0.50x*", "model.json ok, PREDICTED", "0.0010x",
		"Result Transport $UCX_TLS lost.json tcp unset a.json tcp unset new/b.json ucx rc model.json model -",
		"The measured median total latency ranges from 5.00 ms in new/b.json to 10.0 ms in a.json, a factor of 2.00x.",
		"The predicted median total latency is 10.0 µs in model.json.", "lost.json ended early: rank 1 was lost", "not compared: lost.json (failed)", "No winner is named")
	if got := written(t, view.Text); strings.Contains(got, "workloads differ") {
		t.Errorf("one workload gave\n%s", got)
	}
}

func TestBothSidesOfARatioAreTheSameFigure(t *testing.T) {
	set := new(Set).addRun("a", withSummary(run(0, 10), 20)).addRun("b", withSummary(run(0, 10), 60))
	hasColumn(t, set.SideBySide(), "p50_ratio", "1", "3")
	hasColumn(t, set.SideBySide(), "ratio_of", "end_to_end", "end_to_end")

	view := set.addJSON(t, "kvbench", kvbenchJSON).SideBySide()
	hasColumn(t, view, "p50_ratio", "1", "1", "0.6")
	hasColumn(t, view, "ratio_of", "latency", "latency", "latency")
	hasColumn(t, view, "isolated_latency_p50_ms", "5", "5", "")
	says(t, view, "The workloads differ", "hosts' clocks")
}

func TestPointsAndSearchesHaveRows(t *testing.T) {
	view := new(Set).addRun("run", withSummary(run(0, 10), 20)).addJSON(t, "sweep", sweepJSON).
		addJSON(t, "old", capacityJSON(10, 100)).addJSON(t, "new", capacityJSON(10, 150)).addJSON(t, "lax", capacityJSON(50, 400)).SideBySide()
	hasColumn(t, view, "kind", "run", "sweep_point", "sweep_point", "capacity", "capacity", "capacity")
	hasColumn(t, view, "p50_ratio", "1", "1.5", "", "", "", "")
	hasColumn(t, view, "p99_ratio", "1", "3", "", "", "", "")
	hasColumn(t, view, "max_rate_rps", "", "", "", "100", "150", "400")
	hasColumn(t, view, "rate_ratio", "", "", "", "1", "1.5", "")
	says(t, view, "scale=4 ended early: out of memory", "lax: 3p1d.yaml found p99 within 50.0 ms 400 requests/s 500 requests/s -",
		"with p99 within 10.0 ms ranges from 100 requests/s in old: 3p1d.yaml to 150 requests/s in new: 3p1d.yaml", "same figure: lax: 3p1d.yaml.")
}

func TestOnlyFailedRunsGiveNoFigure(t *testing.T) {
	corrupt := changed(run(0, 1), func(r *report.Report) { r.Status = report.StatusVerifyFailed })
	view := new(Set).addRun("a", corrupt).addRun("b", changed(run(0, 1), failed)).SideBySide()
	says(t, view, "No result has a figure", "a (verify_failed), b (failed)")
	hasColumn(t, view, "p50_ratio", "", "")
}

func TestPredictionsAloneMarkTheWholeSheet(t *testing.T) {
	says(t, new(Set).addRun("a", changed(run(0, 1), predicted)).addRun("b", changed(run(0, 2), predicted)).SideBySide(), "PREDICTED: These figures")
}

func TestAScanHasItsVerdictAndNoLatency(t *testing.T) {
	scan := changed(run(0, 1), func(r *report.Report) { r.Scan, r.Verdict, r.Status = &report.Scan{}, "faulty", report.StatusFaulty })
	view := new(Set).addRun("a", run(0, 1)).addRun("b", scan).SideBySide()
	hasColumn(t, view, "status", "ok", "scan: faulty")
	hasColumn(t, view, "latency_p50_ms", "1", "")
}

func TestARunThatWasNotVerifiedIsNamed(t *testing.T) {
	unchecked := changed(run(0, 1), func(r *report.Report) { r.Verification.Enabled = false })
	says(t, new(Set).addRun("a", run(0, 1)).addRun("b", unchecked).SideBySide(), "Warning unverified in b:")
}

func TestNamesStayText(t *testing.T) {
	view := new(Set).addRun("=1+1", run(0, 1)).addRun("\x1b[2J", run(0, 2)).SideBySide()
	hasColumn(t, view, "file", "'=1+1", `\x1b[2J`)
	if got := written(t, view.Text); strings.Contains(got, "\x1b") {
		t.Errorf("got %q", got)
	}
}

func TestAPartOfTheSamplesIsNotPooled(t *testing.T) {
	stripped := changed(run(0, 10), func(r *report.Report) { r.Patterns[1].LatencyMs.Samples = nil })
	view := new(Set).addRun("a", run(0, 10)).addRun("b", stripped).SideBySide()
	hasColumn(t, view, "latency_p50_ms", "10", "")
	hasColumn(t, view, "isolated_latency_p50_ms", "5", "5")
}

func TestWhatDiffersIsWhatTheNamesDoNotSay(t *testing.T) {
	like := func(config, digest string) *report.Report {
		return changed(run(0, 1), func(r *report.Report) {
			r.Environment.Config, r.Transport, r.WorldSize, r.Fabric = config, "ucx", 4, &report.Fabric{File: "f.yaml", Digest: digest}
			r.Patterns[0].Bytes = 3072
		})
	}
	withSweep := func() *Set {
		return new(Set).addJSON(t, "s", strings.Replace(sweepJSON, `"rounds"`, `"fabric": "f.yaml", "rounds"`, 1))
	}
	for name, test := range map[string]struct {
		set  *Set
		want [][]string
	}{
		"one fabric":       {withSweep().addRun("a", like("c.yaml", "40e0a4f0")), nil},
		"an edited fabric": {new(Set).addRun("a", like("", "40e0a4f0")).addRun("b", like("", "77")), [][]string{{"a", "40e0a4f0"}, {"b", "77"}}},
		"configs in names": {withSweep().addJSON(t, "c", capacityJSON(10, 100)), nil},
		"a run's config": {
			withSweep().addJSON(t, "c", capacityJSON(10, 100)).addRun("a", like("d.yaml", "")),
			[][]string{{"s: c.yaml scale=2", ""}, {"s: c.yaml scale=4", ""}, {"c: 3p1d.yaml", ""}, {"a", "d.yaml"}},
		},
	} {
		var got [][]string
		for _, table := range differenceTables(test.set.named()) {
			got = append(got, table.Rows...)
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
