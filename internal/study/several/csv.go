package several

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

func numberColumn(title string, value func(entry) *float64) column {
	return column{title, false, func(e entry) string { return text.NumberCell(value(e)) }}
}

// writeCSV puts a view's own columns after those that all views have. Scripts
// count on their order: add at the end.
func writeCSV(w io.Writer, entries []entry, own []column) error {
	columns := []column{
		{"file", true, func(e entry) string { return e.file }},
		{"part", true, func(e entry) string { return e.part }},
		{"kind", true, func(e entry) string { return string(e.kind) }},
		{"is_prediction", false, func(e entry) string { return strconv.FormatBool(e.predicted) }},
		{"status", true, func(e entry) string { return e.status }},
		{"error", true, func(e entry) string { return e.err }},
		{"started", false, func(e entry) string { return e.startedAs(time.RFC3339, "") }},
		{"warnings", true, func(e entry) string { return distinct(e.warnings, func(w report.Warning) string { return w.Code }) }},
		differencesColumn(entries),
	}
	for _, f := range []figure{totalLatency, isolatedLatency, queueTime, endToEndTime} {
		columns = append(columns, f.csvColumns()...)
	}
	columns = slices.Concat(columns, own)

	records := make([][]string, 1+len(entries))
	for _, c := range columns {
		records[0] = append(records[0], c.title)
		for i, e := range entries {
			cell := c.cell(e)
			if c.text {
				cell = text.Cell(cell)
			}
			records[1+i] = append(records[1+i], cell)
		}
	}
	return writeRecords(w, records)
}

func writeRecords(w io.Writer, records [][]string) error {
	if err := csv.NewWriter(w).WriteAll(records); err != nil {
		return fmt.Errorf("writing the CSV: %w", err)
	}
	return nil
}

func (e entry) startedAs(layout, unknown string) string {
	if e.started.IsZero() {
		return unknown
	}
	return e.started.Format(layout)
}

func differencesColumn(entries []entry) column {
	names := differing(entries)
	return column{"differences", true, func(e entry) string {
		var pairs []string
		for _, name := range names {
			if value := e.fact(name); value != "" {
				pairs = append(pairs, name+": "+value)
			}
		}
		return strings.Join(pairs, " | ")
	}}
}

func (f figure) csvColumns() (columns []column) {
	for i, suffix := range []string{"_n", "_p50_ms", "_mean_ms", "_p95_ms", "_p99_ms", "_max_ms"} {
		columns = append(columns, numberColumn(f.key+suffix, func(e entry) *float64 {
			d := f.of(e)
			if d == nil {
				return nil
			}
			return &[]float64{float64(d.N), d.P50, d.Mean, d.P95, d.P99, d.Max}[i]
		}))
	}
	return columns
}
