package wording

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// ReplayNote says how to read a ReplayTable.
const ReplayNote = "Recorded queue time includes waiting behind the rank's earlier transfers, so slow transfers lengthen it too."

// ReplayAnswer compares the times that an engine logged with the run's, in one
// sentence. It is empty for a run with no recorded times.
func ReplayAnswer(r *report.Report) string {
	replay := r.Replay
	if replay == nil {
		return ""
	}
	run := "this run"
	if r.IsPrediction() {
		run = "this prediction"
	}
	var comparison string
	switch {
	case len(replay.Differs) > 0:
		comparison = fmt.Sprintf("are not compared with %s, whose %s differ", run, text.Printable(strings.Join(replay.Differs, " and ")))
	case replay.Ratio == nil || replay.LatencyMs == nil:
		comparison = fmt.Sprintf("are not compared with %s, which did not time them all", run)
	default:
		comparison = fmt.Sprintf("took %s as long as in %s (%s against %s on average)",
			text.Ratio(*replay.Ratio), run, text.Milliseconds(replay.TransferMs), text.Milliseconds(*replay.LatencyMs))
	}
	return fmt.Sprintf("The recorded transfers %s; the engine's preparing and queueing was %s of the recorded task time.", comparison, Percent(replay.EngineShare))
}

// ReplayTable has the means, and then the patterns whose recorded transfer was
// furthest behind the run's. It is nil for a run with no recorded times.
func ReplayTable(r *report.Report, maxRows int) *Table {
	if r.Replay == nil {
		return nil
	}
	latency := "Total latency"
	if r.IsPrediction() {
		latency = "Predicted latency"
	}
	t := &Table{Title: "Replay", Columns: []string{"Recorded task", "Recorded prepare", "Recorded queue", "Recorded transfer", latency, "Ratio"}}
	var recorded []*report.Pattern
	for i := range r.Patterns {
		if p := &r.Patterns[i]; p.Recorded != nil {
			recorded = append(recorded, p)
		}
	}
	if len(recorded) > 1 {
		t.Rows = append(t.Rows, replayRow(fmt.Sprintf("Mean of %d", len(recorded)), &r.Replay.RecordedTimes, r.Replay.LatencyMs))
		maxRows++
	}
	for _, p := range highestFirst(recorded, func(p *report.Pattern) float64 { return *cmp.Or(p.Recorded.Ratio, &p.Recorded.TransferMs) }) {
		t.Rows = append(t.Rows, replayRow(text.Printable(p.Name), &p.Recorded.RecordedTimes, Median(p.LatencyMs)))
	}
	t.limit(maxRows)
	// Side by side, the two times would invite the comparison that does not hold.
	if len(r.Replay.Differs) > 0 {
		t.drop(latency, "Ratio")
	}
	return t
}

func replayRow(name string, t *report.RecordedTimes, latencyMs *float64) []string {
	return []string{
		name, timeCell(&t.TaskMs), timeCell(&t.PrepareMs), timeCell(&t.QueueMs), timeCell(&t.TransferMs),
		timeCell(latencyMs), text.Optional(t.Ratio, text.Ratio, NotMeasured),
	}
}
