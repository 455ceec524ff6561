package report_test

import (
	"bytes"
	"testing"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/reporttest"
)

func TestReadRefusesAnImpossibleReplay(t *testing.T) {
	for name, edit := range map[string]func(*report.Report){
		"":                       func(*report.Report) {},
		"a negative time":        func(r *report.Report) { r.Patterns[0].Recorded.QueueMs = -1 },
		"a sender of nothing":    func(r *report.Report) { r.Replay.Senders[0].NumTransfers = 0 },
		"a share above 1":        func(r *report.Report) { r.Replay.EngineShare = 1.5 },
		"a ratio to nothing":     func(r *report.Report) { r.Replay.LatencyMs = nil },
		"a ratio to other sizes": func(r *report.Report) { r.Replay.Differs = []string{"sizes"} },
	} {
		r := reporttest.Replayed("second")
		edit(r)
		var saved bytes.Buffer
		if err := r.WriteJSON(&saved); err != nil {
			t.Fatal(err)
		}
		if _, err := report.Read(&saved); (err == nil) != (name == "") {
			t.Errorf("%q: got %v", name, err)
		}
	}
}
