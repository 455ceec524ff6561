package several

import (
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/study/sheet"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// absent fills the cell of what a result lacks.
const absent = "-"

// A figure is one of the pooled times.
type figure struct {
	// name is for sentences, title for columns and key for the CSV.
	name, title, key string
	of               func(entry) *report.Distribution
}

var (
	totalLatency    = figure{"total latency", "Total", "latency", func(e entry) *report.Distribution { return e.LatencyMs }}
	isolatedLatency = figure{"isolated latency", "Isolated", "isolated_latency", func(e entry) *report.Distribution { return e.IsolatedLatencyMs }}
	queueTime       = figure{"queue time", "Queue", "queue", func(e entry) *report.Distribution { return e.QueueMs }}
	endToEndTime    = figure{"end-to-end time", "End-to-end", "end_to_end", func(e entry) *report.Distribution { return e.EndToEndMs }}
)

// ranks is whether an entry has a sound value of the figure, which can be held against another.
func (f figure) ranks(e entry) bool { return e.complete && f.of(e) != nil && f.of(e).P50 > 0 }

// commonest is the figure that most entries have, so that both sides of a ratio are the same thing.
func commonest(entries []entry, preferred, other figure) figure {
	if len(where(entries, other.ranks)) > len(where(entries, preferred.ranks)) {
		return other
	}
	return preferred
}

type column struct {
	title string
	text  bool
	cell  func(entry) string
}

var (
	nameColumn   = column{"Result", true, entry.name}
	statusColumn = column{"Status", true, entry.markedStatus}
)

const roughMark = "*"

func (f figure) roughness(entries ...entry) string {
	if slices.ContainsFunc(entries, func(e entry) bool { return !e.predicted && f.of(e).N < report.MinP99Samples }) {
		return roughMark
	}
	return ""
}

func (f figure) column(title string, cell func(entry, *report.Distribution) string) column {
	return column{title, false, func(e entry) string {
		if f.of(e) == nil {
			return absent
		}
		return cell(e, f.of(e))
	}}
}

func (f figure) p50Column() column {
	return f.column(f.title+" p50", func(_ entry, d *report.Distribution) string { return text.Milliseconds(d.P50) })
}

func (f figure) p99Column() column {
	return f.column(f.title+" p99", func(e entry, d *report.Distribution) string { return text.Milliseconds(d.P99) + f.roughness(e) })
}

func timeColumns() []column {
	return []column{totalLatency.p50Column(), totalLatency.p99Column(), isolatedLatency.p50Column(), endToEndTime.p50Column(), endToEndTime.p99Column()}
}

// formatRatio keeps two digits of a small ratio, since workloads can differ a thousandfold.
func formatRatio(ratio float64) string {
	if ratio < 0.1 {
		return text.NumberTo(ratio, 2) + "x"
	}
	return text.Ratio(ratio)
}

func ratioColumn(title string, ratio func(entry) *float64) column {
	return column{title, false, func(e entry) string { return text.Optional(ratio(e), formatRatio, absent) }}
}

func tabulate(title string, entries []entry, columns []column) sheet.Table {
	t := sheet.Table{Title: title}
	for _, c := range columns {
		t.Columns = append(t.Columns, sheet.Column{Title: c.title, Text: c.text})
	}
	for _, e := range entries {
		row := make([]string, len(columns))
		for i, c := range columns {
			row[i] = c.cell(e)
		}
		t.Rows = append(t.Rows, row)
	}
	return withoutEmptyColumns(t)
}

func withoutEmptyColumns(t sheet.Table) sheet.Table {
	for c := len(t.Columns) - 1; c > 0; c-- {
		if slices.ContainsFunc(t.Rows, func(row []string) bool { return row[c] != absent && row[c] != "" }) {
			continue
		}
		t.Columns = slices.Delete(t.Columns, c, c+1)
		for i, row := range t.Rows {
			t.Rows[i] = slices.Delete(row, c, c+1)
		}
	}
	return t
}

// timesTable explains the mark on a p99, if one has it.
func timesTable(title string, entries []entry, columns []column, note string) sheet.Table {
	t := tabulate(title, entries, columns)
	for _, row := range t.Rows {
		for c, cell := range row {
			if !t.Columns[c].Text && strings.HasSuffix(cell, roughMark) {
				t.Note = " A p99 with * rests on fewer than 100 samples, so it is about their maximum."
			}
		}
	}
	t.Note = strings.TrimSpace(note + t.Note)
	return t
}
