package wording

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// ReplayNote says how to read the ReplayTables.
const ReplayNote = "Times are means for one transfer. Recorded queue time includes waiting behind the rank's earlier transfers, so slow transfers lengthen it too."

// ReplayAnswer compares the times that an engine logged with the run's. It is
// nil for a run with no recorded times.
func ReplayAnswer(r *report.Report) []string {
	if r.Replay == nil {
		return nil
	}
	share := fmt.Sprintf("The engine's preparing and queueing was %s of the recorded task time.", Percent(r.Replay.EngineShare))
	standouts, _ := standingOut(r.Replay.Senders)
	return slices.Concat(replayComparison(r), []string{share}, standouts)
}

func replayComparison(r *report.Report) []string {
	replay, run := r.Replay, "this run"
	if r.IsPrediction() {
		run = "this prediction"
	}
	opening := fmt.Sprintf("The recorded transfers, at %s GB/s each,", rateCell(&replay.RecordedTimes, &replay.TransferMs))
	switch {
	case len(replay.Differs) > 0:
		return []string{fmt.Sprintf("%s are not compared with %s, whose %s differ.", opening, run, text.Printable(strings.Join(replay.Differs, " and ")))}
	case replay.Ratio == nil || replay.LatencyMs == nil:
		return []string{fmt.Sprintf("%s are not compared with %s, which did not time them all.", opening, run)}
	}
	return []string{
		fmt.Sprintf("%s took %s as long as in %s (%s against %s on average).",
			opening, text.Ratio(*replay.Ratio), run, text.Milliseconds(replay.TransferMs), text.Milliseconds(*replay.LatencyMs)),
		replayReading(r),
	}
}

// replayReading says what the ratio means.
func replayReading(r *report.Report) string {
	// Each recorded time is one sample, so a smaller factor says little.
	const alike = 1.5
	switch ratio, unlike := *r.Replay.Ratio, unlikeAnEngine(r); {
	case r.IsPrediction():
		return "That compares them with a model of the fabric, not with the fabric itself."
	case unlike != "":
		return "This run was " + unlike + ", so that ratio says nothing of the fabric between the engine's GPUs."
	case ratio > alike:
		return "If these are the engine's hosts and network, the fabric can do better now: other traffic, a passing fault or the engine slowed them."
	case ratio < 1/alike:
		return "So this run took a slower path than the engine did, or the engine packed its descriptors."
	}
	return "If these are the engine's hosts and network, the transfers take about as long without the engine."
}

func unlikeAnEngine(r *report.Report) string {
	var ways []string
	if len(r.Ranks) > 0 && !slices.ContainsFunc(r.Ranks, func(rank report.Rank) bool { return rank.Host != r.Ranks[0].Host }) {
		ways = append(ways, "on one host")
	}
	for i := range r.Patterns {
		if p := &r.Patterns[i]; p.Recorded != nil && (p.SrcMemory == "cpu" || p.DstMemory == "cpu") {
			ways = append(ways, "in host memory")
			break
		}
	}
	return strings.Join(ways, " and ")
}

// ReplayTables have the senders, those that stand out first, and then the
// transfers with the longest tasks. There are none for a run with no recorded times.
func ReplayTables(r *report.Report, maxSenders, maxTransfers int) (tables []Table) {
	if r.Replay == nil {
		return nil
	}
	_, marked := standingOut(r.Replay.Senders)
	var usual, unusual, transfers []replayRow
	for i := range r.Replay.Senders {
		s := &r.Replay.Senders[i]
		if row := (replayRow{name: fmt.Sprint("rank ", s.Rank), RecordedTimes: &s.RecordedTimes}); marked[s.Rank] {
			unusual = append(unusual, row)
		} else {
			usual = append(usual, row)
		}
	}
	senders := slices.Concat(longestFirst(unusual), longestFirst(usual))
	if len(senders) > 1 {
		senders, maxSenders = slices.Insert(senders, 0, replayRow{"all", &r.Replay.RecordedTimes}), maxSenders+1
	}
	tables = append(tables, replayTable(r, "Sender", senders, maxSenders))
	for i := range r.Patterns {
		if p := &r.Patterns[i]; p.Recorded != nil {
			for n := range p.Recorded.Flows {
				f := &p.Recorded.Flows[n]
				transfers = append(transfers, replayRow{fmt.Sprintf("%s, %d to %d", text.Printable(p.Name), f.Src, f.Dst), &f.RecordedTimes})
			}
		}
	}
	return append(tables, replayTable(r, "Longest tasks", longestFirst(transfers), maxTransfers))
}

type replayRow struct {
	name string
	*report.RecordedTimes
}

func longestFirst(rows []replayRow) []replayRow {
	return highestFirst(rows, func(row replayRow) float64 { return row.TaskMs })
}

func replayTable(r *report.Report, title string, rows []replayRow, maxRows int) Table {
	own := "Measured"
	if r.IsPrediction() {
		own = "Predicted"
	}
	compared := []string{own + " transfer", own + " GB/s", "Ratio"}
	t := Table{Title: title, Columns: append([]string{"Recorded task", "Recorded prepare", "Recorded queue", "Recorded transfer", "Recorded GB/s"}, compared...)}
	for _, row := range rows {
		t.Rows = append(t.Rows, []string{
			row.name, timeCell(&row.TaskMs), timeCell(&row.PrepareMs), timeCell(&row.QueueMs), timeCell(&row.TransferMs), rateCell(row.RecordedTimes, &row.TransferMs),
			timeCell(row.LatencyMs), rateCell(row.RecordedTimes, row.LatencyMs), text.Optional(row.Ratio, text.Ratio, NotMeasured),
		})
	}
	t.limit(maxRows)
	if len(r.Replay.Differs) > 0 {
		t.drop(compared...)
	}
	return t
}

// rateCell is the GB/s of transfers that take a mean time.
func rateCell(t *report.RecordedTimes, ms *float64) string {
	if ms == nil || *ms == 0 {
		return NotMeasured
	}
	return text.Number(float64(t.Bytes) / float64(t.NumTransfers) / *ms / 1e6)
}
