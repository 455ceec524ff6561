package patterns_test

import (
	"math"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/patterns"
)

func TestAPatternOverridesTheBudgetLimitByLimit(t *testing.T) {
	w := mustLoad(t, `
traffic_patterns:
- {matrix_file: m.txt}
- {matrix_file: m.txt, budget: {max_p99_latency_ms: 80, min_bandwidth_GBps: 2.5}}
- {matrix: [[0, 0], [0, 0]]}
budget: {max_p99_latency_ms: 2e1, max_congestion: 1.5}
`)
	scaled, err := w.With(patterns.Overrides{Scale: new(0.5), TimeScale: new(0.0)})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []patterns.Budget{
		{MaxP99LatencyMs: 20, MaxCongestion: 1.5},
		{MaxP99LatencyMs: 80, MinBandwidthGBps: 2.5, MaxCongestion: 1.5},
		{},
	} {
		if w.BudgetOf(i) != want || scaled.BudgetOf(i) != want {
			t.Errorf("pattern %d has %+v, and scaled %+v; want %+v", i, w.BudgetOf(i), scaled.BudgetOf(i), want)
		}
	}
}

func TestBudgetsInAPatternsFile(t *testing.T) {
	inFolder(t, map[string]string{
		"c.yaml":  "patterns_file: p.jsonl\nbudget: {max_congestion: 2}\n",
		"p.jsonl": `{"matrix": [[1]], "budget": {"min_bandwidth_GBps": 0.5}}`,
	})
	w, _, err := patterns.Load("c.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if got := w.BudgetOf(0); got != (patterns.Budget{MinBandwidthGBps: 0.5, MaxCongestion: 2}) {
		t.Errorf("got %+v", got)
	}
	if got := w.BudgetPosition(0); got != (patterns.Position{File: "p.jsonl", Line: 1, Column: 19}) {
		t.Errorf("it stands at %+v", got)
	}
	if _, found := patterns.Inspect("p.jsonl"); len(found) != 1 || !strings.Contains(found[0].Message, "this is a patterns_file") {
		t.Errorf("on its own, the file gives %v", found)
	}
}

func TestBudgetsLeaveTheDigestAlone(t *testing.T) {
	plain := mustLoad(t, "traffic_pattern: {matrix_file: m.txt}")
	limited := mustLoad(t, "budget: {max_congestion: 2}\ntraffic_pattern: {matrix_file: m.txt, budget: {max_p99_latency_ms: 1}}")
	if plain.Digest() != limited.Digest() {
		t.Error("the digests differ")
	}
}

func TestValidateRefusesALimitThatIsNoLimit(t *testing.T) {
	for _, limit := range []float64{-1, math.NaN(), math.Inf(1)} {
		w := mustLoad(t, "traffic_pattern: {matrix_file: m.txt}")
		w.Budget.MaxCongestion, w.Patterns[0].Budget.MinBandwidthGBps = limit, limit
		if err := w.Validate(); err == nil || strings.Count(err.Error(), "Budget") != 2 {
			t.Errorf("%v gave %v", limit, err)
		}
	}
}
