package compare_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/compare"
)

func TestUnlikeRunsAreRefused(t *testing.T) {
	for want, change := range map[string]func(*report.Report){
		"different modes":         func(r *report.Report) { r.Mode = report.Single },
		"4 ranks against 5":       func(r *report.Report) { r.WorldSize++ },
		`the pattern "new"`:       func(r *report.Report) { r.Patterns[1].Name = "new" },
		"bytes 12000 against 1":   func(r *report.Report) { r.Patterns[1].Bytes = 1 },
		"WRITE against READ":      func(r *report.Report) { r.Patterns[2].Op = "READ" },
		"start_sec 0 against 0.5": func(r *report.Report) { r.Patterns[2].StartSec = 0.5 },
		"another matrix":          func(r *report.Report) { r.Patterns[0].Flows[0].Dst = 2 },
		"another order":           func(r *report.Report) { slices.Reverse(r.Patterns) },
		"digests differ":          func(r *report.Report) { r.Environment.WorkloadDigest = "other" },
	} {
		sim := newSimulator()
		odd := sim.run(unchanged)
		change(odd.Report)
		_, asNew := compare.Runs(sim.baselines(1), odd, 0.05)
		_, asBaseline := compare.Runs(append(sim.baselines(1), odd), sim.run(unchanged), 0.05)
		for _, err := range []error{asNew, asBaseline} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestAFailedBaselineIsRefused(t *testing.T) {
	sim := newSimulator()
	base := sim.baselines(2)
	base[1].Name, base[1].Report.Status = "bad.json", report.StatusVerifyFailed
	if _, err := compare.Runs(base, sim.run(unchanged), 0.05); err == nil || !strings.Contains(err.Error(), `"bad.json" ended with the status verify_failed`) {
		t.Error(err)
	}
}

func TestProblemsFailARunThatIsFaster(t *testing.T) {
	for _, c := range []struct {
		want   string
		change func(*report.Report)
	}{
		{"run-failed", func(r *report.Report) { r.Status = report.StatusVerifyFailed }},
		{"run-failed", func(r *report.Report) { r.Status = report.StatusBudgetFailed }},
		{"run-failed", func(r *report.Report) {
			r.Status, r.Transport, r.Ranks = report.StatusFailed, "", nil
			for i := range r.Patterns {
				r.Patterns[i].LatencyMs, r.Patterns[i].IsolatedLatencyMs = nil, nil
			}
		}},
		{"unverified", func(r *report.Report) { r.Verification.Enabled = false }},
		{"pattern-vanished", func(r *report.Report) { r.Patterns, r.Environment.WorkloadDigest = r.Patterns[1:], "other" }},
		{"not-measured", func(r *report.Report) { r.Patterns[1].LatencyMs = nil }},
	} {
		sim := newSimulator()
		next := sim.run(everything(0.5))
		c.change(next.Report)
		if got := mustCompare(t, sim.baselines(1), next); got.Verdict != compare.Regression || !slices.Equal(codes(got.Problems), []string{c.want}) {
			t.Errorf("%s with %v, want %s", got.Verdict, got.Problems, c.want)
		}
	}
}

func TestWarningsOfAWeakComparison(t *testing.T) {
	sim := newSimulator()
	base, next := sim.baselines(1), sim.run(unchanged)
	base[0].Report.Verification.Enabled, next.Report.Verification.Enabled = false, false
	next.Report.Patterns[0].IsolatedLatencyMs = nil
	base[0].Report.Warnings = []report.Warning{{Code: "gpu-shared"}}
	next.Report.Warnings = []report.Warning{{Code: "gpu-shared"}, {Code: "slow-path"}}
	got := mustCompare(t, base, next)
	if got.Verdict != compare.Pass || !slices.Equal(codes(got.Warnings), []string{"unverified", "not-measured", "one-baseline", "slow-path"}) {
		t.Errorf("%s with %v", got.Verdict, got.Warnings)
	}
}

func TestDifferencesInSetUp(t *testing.T) {
	sim := newSimulator()
	next := sim.run(unchanged)
	r := next.Report
	r.Transport, r.Patterns[1].DstMemory, r.Ranks[2].NUMANode = "tcp", "cuda", new(1)
	r.Patterns[0].Flows[1].Path, r.Patterns[2].Flows[0].Path = "tcp", "tcp"
	r.Environment = report.Environment{WorkloadDigest: "other", UCXVersion: "1.19", GPUCopy: "kernel", GPUCopySMs: 16, Variables: []report.Variable{{Name: "UCX_TLS", Value: "tcp"}}}
	want := []compare.Difference{
		{Kind: "transport", What: "transport", Base: "ucx", New: "tcp", Places: 1},
		{Kind: "path", What: "path from rank 0 to rank 2", Base: "rdma", New: "tcp", Places: 2},
		{Kind: "memory", What: `memory of pattern "p1"`, Base: "cpu", New: "cpu to cuda", Places: 1},
		{Kind: "placement", What: "NUMA node of rank 2", Base: "none", New: "1", Places: 1},
		{Kind: "transport", What: "GPU copy", Base: "engine", New: "kernel on 16 SMs", Places: 1},
		{Kind: "version", What: "UCX version", Base: "1.18", New: "1.19", Places: 1},
		{Kind: "variable", What: "$UCX_TLS", Base: "unset", New: `"tcp"`, Places: 1},
	}
	if diff := cmp.Diff(want, mustCompare(t, sim.baselines(3), next).Differences); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
