package summary

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/report"
)

// runOf has a class of 2 MB that takes the times given, and another pattern of 6 MB that takes 3 ms.
func runOf(queueMs float64, latencies ...float64) *report.Report {
	pooled := func(n int) report.Pooled {
		return report.Pooled{EndToEndMs: &report.Distribution{N: n}, SplitMs: &report.Split{Queue: queueMs}}
	}
	summary := func(n int) report.Summary {
		return report.Summary{Pooled: pooled(n), WithoutBackground: new(pooled(1))}
	}
	own, three := report.NewStat(latencies), report.NewStat([]float64{3})
	return &report.Report{
		Summary: new(summary(len(latencies) + 1)), Classes: []report.Class{{Name: "kv", NumPatterns: 1, Summary: summary(len(latencies))}},
		Patterns: []report.Pattern{
			{Class: "kv", Bytes: 2e6, LatencyMs: own, EndToEndMs: own, IsolatedLatencyMs: report.NewStat([]float64{0.5}), WithoutBackground: &report.WithoutBackground{LatencyMs: three}},
			{Bytes: 6e6, LatencyMs: three, EndToEndMs: three},
		},
	}
}

func TestRunsPoolEverySampleOnce(t *testing.T) {
	var runs Runs
	if runs.Summary() != nil || runs.BandwidthGBps() != nil {
		t.Error("no run gave figures")
	}
	runs.Add(runOf(1, 1, 1, 1))
	runs.Add(runOf(4, 9))
	whole, class := runs.Summary(), runs.Classes()[0]
	got := []float64{
		float64(whole.LatencyMs.N), whole.LatencyMs.P50, whole.EndToEndMs.Mean, whole.LatencyMs.Max, whole.SplitMs.Queue, *whole.Congestion.P50,
		class.LatencyMs.P50, class.SplitMs.Queue, class.WithoutBackground.LatencyMs.P50, *runs.BandwidthGBps(),
	}
	if diff := cmp.Diff([]float64{6, 2, 3, 9, 2, 4, 1, 1.75, 3, 2}, got); diff != "" {
		t.Error(diff)
	}
}
