package several

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"strconv"

	"github.com/ctperf/ctperf/internal/kvbench/results"
	"github.com/ctperf/ctperf/internal/study/sheet"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/report"
)

const kvbenchCaveat = "KVBench does not record whether the bytes arrived intact, and its latencies include any difference between its hosts' clocks."

// kvbenchResults has sizes and latencies in its patterns, and the rest as KVBench wrote it.
type kvbenchResults struct{ run *report.Report }

func readKVBench(name string, document []byte) (*Result, error) {
	r, err := results.Read(document)
	if err != nil {
		return nil, err
	}
	k := kvbenchResults{r}
	e := k.entry(name)
	return &Result{Alone: viewOf("KVBench's results", k.sheet(e), k.writeCSV), entries: []entry{e}}, nil
}

func (k kvbenchResults) entry(file string) entry {
	// KVBench does not record its matrices, so this is all that tells one workload from another.
	work := sha256.New()
	for i := range k.run.Patterns {
		p := &k.run.Patterns[i]
		fmt.Fprintln(work, p.Bytes, p.NumSenders, cmp.Or(p.StorageRead, &report.Storage{}).Bytes, cmp.Or(p.StorageWrite, &report.Storage{}).Bytes)
	}
	return entry{
		file: file, kind: kindKVBench, status: "KVBench", complete: true, started: startOf(k.run), Pooled: pooled(k.run),
		workload: fmt.Sprintf("%x", work.Sum(nil)),
		facts:    []fact{{factPatterns, strconv.Itoa(len(k.run.Patterns))}, {factBytes, matrix.FormatSize(bytesOf(k.run))}, {factTransport, k.run.Transport}},
	}
}

// kvbenchTimes are the title and the CSV name of each of a pattern's times.
var kvbenchTimes = []struct{ title, key string }{
	{"Total p50", "latency_p50_ms"}, {"Total max", "latency_max_ms"}, {"Isolated", "isolated_latency_ms"},
	{"Storage read p50", "storage_read_latency_p50_ms"}, {"Storage write p50", "storage_write_latency_p50_ms"},
}

// times leaves out mean_bw, since KVBench writes the last pattern's on every row.
func (k kvbenchResults) times(pattern int) []*float64 {
	p, times := &k.run.Patterns[pattern], make([]*float64, len(kvbenchTimes))
	if p.LatencyMs != nil {
		times[0], times[1] = &p.LatencyMs.P50, &p.LatencyMs.Max
	}
	if isolated := k.run.IterationsResults[0][pattern].IsolatedLatencyMs; isolated != nil && *isolated > 0 && p.Bytes > 0 {
		times[2] = isolated
	}
	for i, work := range []*report.Storage{p.StorageRead, p.StorageWrite} {
		if work != nil && work.LatencyMs != nil {
			times[3+i] = &work.LatencyMs.P50
		}
	}
	return times
}

func (k kvbenchResults) sheet(e entry) *sheet.Sheet {
	table := sheet.Table{Title: "Patterns", Columns: []sheet.Column{{Title: "Pattern", Text: true}, {Title: "Size"}, {Title: "Senders"}}}
	for _, t := range kvbenchTimes {
		table.Columns = append(table.Columns, sheet.Column{Title: t.title})
	}
	chart := sheet.Chart{Title: "Latency of each pattern", X: sheet.Axis{Label: "Pattern"}, Y: sheet.Axis{Label: "Latency", Format: text.Milliseconds}}
	series := make([]sheet.Series, len(kvbenchTimes))
	for i := range k.run.Patterns {
		p := &k.run.Patterns[i]
		row := []string{p.Name, matrix.FormatSize(p.Bytes), strconv.Itoa(p.NumSenders)}
		for t, ms := range k.times(i) {
			row = append(row, text.Optional(ms, text.Milliseconds, absent))
			if ms != nil {
				series[t].Points = append(series[t].Points, sheet.Point{X: float64(i), Y: *ms})
			}
		}
		table.Rows, chart.X.Categories = append(table.Rows, row), append(chart.X.Categories, strconv.Itoa(i))
	}
	for t, s := range series {
		if s.Points != nil {
			chart.Series = append(chart.Series, sheet.Series{Name: kvbenchTimes[t].title, Points: s.Points, Unjoined: true})
		}
	}
	conclusion := "KVBench timed no transfer between ranks."
	if d := e.LatencyMs; d != nil {
		conclusion = fmt.Sprintf("KVBench measured a median total latency of %s, and at most %s, over %s.",
			text.Milliseconds(d.P50), text.Milliseconds(d.Max), text.Count(d.N, "sample"))
	}
	return &sheet.Sheet{
		Title:      fmt.Sprintf("KVBench's results: %s, %s", text.Count(len(k.run.Patterns), "pattern"), text.Count(len(k.run.IterationsResults), "iteration")),
		Conclusion: []string{conclusion}, Tables: []sheet.Table{withoutEmptyColumns(table)}, Charts: []sheet.Chart{chart}, Notes: []string{kvbenchCaveat},
	}
}

func (k kvbenchResults) writeCSV(w io.Writer) error {
	records := [][]string{{"name", "bytes", "num_senders"}}
	for _, t := range kvbenchTimes {
		records[0] = append(records[0], t.key)
	}
	for i := range k.run.Patterns {
		p := &k.run.Patterns[i]
		record := []string{p.Name, strconv.FormatInt(p.Bytes, 10), strconv.Itoa(p.NumSenders)}
		for _, ms := range k.times(i) {
			record = append(record, text.NumberCell(ms))
		}
		records = append(records, record)
	}
	return writeRecords(w, records)
}
