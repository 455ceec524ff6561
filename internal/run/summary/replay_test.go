package summary

import (
	"slices"
	"testing"

	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// replayed gives two recorded patterns the latencies 2 ms and 8 ms, after an edit.
func replayed(t *testing.T, o patterns.Overrides, edit func(*patterns.Pattern), latenciesMs ...float64) (*report.Replay, []report.Pattern) {
	m, err := matrix.New(2, []matrix.Flow{{Src: 0, Dst: 1, Bytes: 4096}})
	if err != nil {
		t.Fatal(err)
	}
	w, err := (&patterns.Workload{Patterns: []patterns.Pattern{
		{Matrix: m, BlockSize: 1024, Recorded: []patterns.Recorded{{Dst: 1, Bytes: 4096, Descriptors: 4, PrepareMs: 3, QueueMs: 1, TransferMs: 12, TaskMs: 17}}},
		{Matrix: m, Shards: 1, Recorded: []patterns.Recorded{{Dst: 1, Bytes: 4096, Descriptors: 1, PrepareMs: 1, QueueMs: 2, TransferMs: 8, TaskMs: 11}}},
		{Matrix: m, Shards: 1},
	}}).With(o)
	if err != nil {
		t.Fatal(err)
	}
	edit(&w.Patterns[0])
	figures := make([]report.Pattern, len(w.Patterns))
	for i := range figures {
		figures[i] = withFlows(&w.Patterns[i])
	}
	for i, ms := range latenciesMs {
		figures[i].Flows[0].LatencyMs = &ms
	}
	return addRecorded(w, figures), figures
}

func withFlows(p *patterns.Pattern) report.Pattern {
	figures := describe(p)
	for _, f := range p.Matrix.Flows() {
		figures.Flows = append(figures.Flows, report.Flow{Src: f.Src, Dst: f.Dst, Bytes: f.Bytes})
	}
	return figures
}

func unedited(*patterns.Pattern) {}

func TestReplayComparesMeansOverTheRecordedPatterns(t *testing.T) {
	r, figures := replayed(t, patterns.Overrides{Scale: new(1.0)}, unedited, 2, 8, 50)
	if r.NumTransfers != 2 || r.TransferMs != 10 || *r.LatencyMs != 5 || *r.Ratio != 2 || r.EngineShare != 0.25 || r.TaskMs != 14 {
		t.Errorf("got %+v", r)
	}
	if *figures[0].Recorded.Ratio != 6 || *figures[1].Recorded.Ratio != 1 || figures[2].Recorded != nil {
		t.Errorf("got %+v", figures)
	}
}

func TestAnUnfinishedReplayHasNoMeanRatio(t *testing.T) {
	if r, figures := replayed(t, patterns.Overrides{}, unedited, 2); r.Ratio != nil || r.LatencyMs != nil || figures[1].Recorded.Ratio != nil {
		t.Errorf("got %+v", r)
	}
}

func TestAReplayThatDiffersHasNoRatios(t *testing.T) {
	for _, tc := range []struct {
		want      string
		overrides patterns.Overrides
		edit      func(*patterns.Pattern)
	}{
		{"sizes", patterns.Overrides{Scale: new(0.999)}, unedited},
		{"sizes", patterns.Overrides{}, func(p *patterns.Pattern) { p.Recorded[0].Dst = 0 }},
		{"arrivals", patterns.Overrides{TimeScale: new(2.0)}, unedited},
		{"descriptors", patterns.Overrides{}, func(p *patterns.Pattern) { p.BlockSize = 2048 }},
		{"descriptors", patterns.Overrides{}, func(p *patterns.Pattern) { p.BounceSize = 1024 }},
	} {
		r, figures := replayed(t, tc.overrides, tc.edit, 2, 8)
		if !slices.Equal(r.Differs, []string{tc.want}) || r.Ratio != nil || figures[0].Recorded.Ratio != nil || figures[1].Recorded.Ratio != nil {
			t.Errorf("want only %s to differ and no ratio, got %+v", tc.want, r)
		}
	}
}

func TestEveryTransferOfAPatternCountsForItsSender(t *testing.T) {
	m, err := matrix.New(3, []matrix.Flow{{Src: 0, Dst: 2, Bytes: 8}, {Src: 1, Dst: 2, Bytes: 8}})
	if err != nil {
		t.Fatal(err)
	}
	w := &patterns.Workload{Patterns: []patterns.Pattern{{Matrix: m, Shards: 1, Recorded: []patterns.Recorded{
		{Src: 1, Dst: 2, Bytes: 8, Descriptors: 1, PrepareMs: 90, TransferMs: 4, TaskMs: 94},
		{Src: 0, Dst: 2, Bytes: 8, Descriptors: 1, TransferMs: 6, TaskMs: 6},
	}}}}
	figures := []report.Pattern{withFlows(&w.Patterns[0])}
	figures[0].Flows[0].LatencyMs, figures[0].Flows[1].LatencyMs = new(1.0), new(4.0)
	r := addRecorded(w, figures)
	if r.EngineShare != 0.9 || *r.Ratio != 2 || *r.Senders[0].Ratio != 6 || *r.Senders[1].Ratio != 1 || r.Senders[1].PrepareMs != 90 || len(figures[0].Recorded.Flows) != 2 {
		t.Errorf("got %+v", r)
	}
}
