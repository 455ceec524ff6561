package wording

import (
	"strings"
	"testing"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/reporttest"
)

func TestARatioIsReadOnlyBetweenTheGPUsOfSeveralHosts(t *testing.T) {
	for _, tc := range []struct {
		host, memory string
		ratio        float64
		want         string
	}{
		{"a", "cpu", 2, "on one host and in host memory, so that ratio says nothing"},
		{"a", "cuda", 2, "on one host, so"},
		{"b", "cpu", 2, "was in host memory, so"},
		{"b", "cuda", 2, "can do better now"},
		{"b", "cuda", 1.1, "about as long"},
		{"b", "cuda", 0.5, "a slower path"},
	} {
		r := reporttest.Replayed("second")
		r.Ranks, r.Replay.Ratio = []report.Rank{{Host: "a"}, {Rank: 1, Host: tc.host}}, &tc.ratio
		for i := range r.Patterns {
			r.Patterns[i].SrcMemory, r.Patterns[i].DstMemory = "cuda", tc.memory
		}
		if got := ReplayAnswer(r); !strings.Contains(got[0], "at 2.40 GB/s") || !strings.Contains(got[1], tc.want) {
			t.Errorf("%+v: got %q", tc, got)
		}
	}
}

func TestASenderStandsOutOnlyIfItWasSlowForItsWork(t *testing.T) {
	sender := func(rank int, pages int64, prepareMs, transferMs float64) report.RecordedSender {
		return report.RecordedSender{Rank: rank, RecordedTimes: report.RecordedTimes{
			NumTransfers: 1, Bytes: pages << 16, Descriptors: pages, PrepareMs: prepareMs, TransferMs: transferMs, TaskMs: prepareMs + transferMs,
		}}
	}
	for name, tc := range map[string]struct {
		other report.RecordedSender
		want  string
	}{
		"slow to prepare":  {sender(1, 64, 120, 3), "Rank 1 stands out: its recorded preparing took 120 ms on average, against 100 µs for a typical sender."},
		"slow to transfer": {sender(1, 64, 0.1, 60), "Rank 1 stands out: its recorded transfer took 60.0 ms on average, against 3.00 ms for a typical sender."},
		"large requests":   {sender(1, 6400, 10, 300), ""},
		"small requests":   {sender(1, 1, 0.05, 1), ""},
		"a trifle":         {sender(1, 64, 0.4, 3), ""},
	} {
		if got, _ := standingOut([]report.RecordedSender{sender(0, 64, 0.1, 3), tc.other}); strings.Join(got, " ") != tc.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAScaledRunSaysSoFirst(t *testing.T) {
	r := reporttest.Replayed("second")
	r.Environment.Scale, r.Environment.TimeScale = new(1.0), new(1.0)
	if got := ScaleCaveat(r); got != "" {
		t.Errorf("unscaled: %q", got)
	}
	r.Environment.Scale, r.Environment.TimeScale = new(0.01), new(0.0)
	const want = "Sizes were scaled by 0.01 and sleeps and arrivals by 0, so these are not the workload's real times."
	if got := Conclude(r).Sentences[0]; got != want {
		t.Errorf("got %q", got)
	}
}
