package sweep

import (
	"cmp"
	"encoding/csv"
	"io"
	"strconv"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// WriteCSV writes a row for each point. A cell is empty where nothing was measured.
func (r *Result) WriteCSV(w io.Writer) error {
	records := make([][]string, 1+len(r.Points))
	for i, p := range r.Points {
		for _, c := range r.cells(p) {
			if records[1+i] = append(records[1+i], c.value); i == 0 {
				records[0] = append(records[0], c.column)
			}
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

type cell struct{ column, value string }

// cells defines the columns. Scripts count on their order: add at the end.
func (r *Result) cells(p Point) []cell {
	cells := []cell{{"config", text.Cell(p.Config)}}
	for _, s := range p.Settings {
		value := text.NumberCell(&s.Number)
		if s.key().word != nil {
			value = text.Cell(s.shownWord())
		}
		cells = append(cells, cell{s.Key, value})
	}
	cells = append(cells, cell{"status", text.Cell(string(p.Status))}, cell{"ranking", text.Cell(string(p.Ranking))},
		cell{"predicted", strconv.FormatBool(r.Predicted)}, cell{"world_size", strconv.Itoa(p.WorldSize)},
		cell{"bytes", strconv.FormatInt(p.Bytes, 10)}, cell{"runs", strconv.Itoa(len(p.RunsMs))})
	s := cmp.Or(p.Summary, &report.Summary{})
	for _, figure := range []struct {
		name string
		*report.Distribution
	}{{"end_to_end", s.EndToEndMs}, {"latency", s.LatencyMs}, {"isolated_latency", s.IsolatedLatencyMs}, {"queue", s.QueueMs}} {
		for _, f := range Figures {
			c := cell{column: figure.name + "_" + string(f) + "_ms"}
			if figure.Distribution != nil {
				c.value = text.NumberCell(new(f.in(figure.Distribution)))
			}
			cells = append(cells, c)
		}
	}
	return append(cells, cell{"congestion_p50", text.NumberCell(s.Congestion.P50)}, cell{"bandwidth_GBps", text.NumberCell(p.BandwidthGBps)}, cell{"error", text.Cell(p.Error)})
}
