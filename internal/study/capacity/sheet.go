package capacity

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ctperf/ctperf/internal/study/sheet"
	"github.com/ctperf/ctperf/internal/text"
)

// Sheet is the answer with its curves, for a page.
func (s *Summary) Sheet() *sheet.Sheet {
	page := &sheet.Sheet{Title: "Capacity of " + s.Configs[0].Config, Predicted: s.Predicted, Tone: sheet.Good}
	if len(s.Configs) > 1 {
		page.Title = "Capacity of " + text.Count(len(s.Configs), "config")
		page.Tables = append(page.Tables, tableOf("Configs", s.comparisonGrid(), strings.Join(s.comparisonNotes(), " ")))
	}
	if s.Error != "" {
		page.Conclusion = append(page.Conclusion, "The search ended early: "+s.Error+".")
	}
	page.Conclusion = append(page.Conclusion, s.highest()...)
	if s.Predicted {
		page.Notes = append(page.Notes, "The fabric is "+s.Fabric+".")
	}
	for _, r := range s.Configs {
		page.Conclusion = append(page.Conclusion, r.Config+": "+s.verdict(r)+".")
		if r.Outcome == Unmet || r.Outcome == Incomplete {
			page.Tone = sheet.Bad
		} else if r.Outcome != Found && page.Tone == sheet.Good {
			page.Tone = sheet.Doubtful
		}
		if len(r.Curve) > 0 {
			page.Tables = append(page.Tables, tableOf(s.heading(r), s.curveGrid(r), strings.Join(slices.Concat(s.classLines(r), backgroundLines(r)), "; ")))
		}
		for _, w := range r.Warnings {
			page.Notes = append(page.Notes, fmt.Sprintf("Warning %s, for %s: %s.", w.Code, r.Config, w.Message))
		}
	}
	if chart := s.chart(); len(chart.Series) > 0 {
		page.Charts = append(page.Charts, chart)
	}
	return page
}

// highest names the config with the highest rate, if all have one that lasts.
func (s *Summary) highest() []string {
	if len(s.Configs) < 2 || slices.ContainsFunc(s.Configs, func(r *Result) bool { return r.Outcome != Found }) {
		return nil
	}
	ordered := slices.SortedStableFunc(slices.Values(s.Configs), func(a, b *Result) int { return cmp.Compare(*b.MaxRateRPS, *a.MaxRateRPS) })
	first, next, precision := ordered[0], ordered[1], Frugal.precision
	if s.Predicted {
		precision = Thorough.precision
	}
	if ratio := *first.MaxRateRPS / *next.MaxRateRPS; ratio > 1+2*precision {
		return []string{fmt.Sprintf("%s has the highest rate, %s that of %s.", first.Config, text.Ratio(ratio), next.Config)}
	}
	return []string{fmt.Sprintf("%s and %s have the highest rates, too close for the search to part them.", first.Config, next.Config)}
}

func tableOf(title string, grid text.Grid, note string) sheet.Table {
	t := sheet.Table{Title: title, Rows: grid[1:], Note: note}
	for i, title := range grid[0] {
		t.Columns = append(t.Columns, sheet.Column{Title: title, Text: i == 0})
	}
	return t
}

// chart has no place for the probe at which all requests came at once.
func (s *Summary) chart() sheet.Chart {
	figure := fmt.Sprintf("p%g end-to-end time", s.Percentile)
	chart := sheet.Chart{
		Title: "Latency against load", X: sheet.Axis{Label: "requests/s", Format: text.Number}, Y: sheet.Axis{Label: figure, Format: text.Milliseconds, Log: true},
		Guides: []sheet.Guide{{Label: "objective", At: s.SLOMs}},
	}
	for _, r := range s.Configs {
		series := sheet.Series{Name: r.Config}
		for _, p := range r.Curve {
			if p.RateRPS != nil {
				series.Points, chart.Y.Log = append(series.Points, sheet.Point{X: *p.RateRPS, Y: p.LatencyMs}), chart.Y.Log && p.LatencyMs > 0
			}
		}
		if len(series.Points) > 0 {
			chart.Series = append(chart.Series, series)
		}
	}
	return chart
}

// WriteCSV writes a row for each probe. The rate is empty where all requests came at once.
func (s *Summary) WriteCSV(w io.Writer) error {
	records := [][]string{{"config", "predicted", "outcome", "max_rate_rps", "percentile", "slo_ms", "rate_rps", "latency_ms", "median_ms", "max_ms", "meets"}}
	for _, r := range s.Configs {
		for _, p := range r.Curve {
			record := []string{text.Cell(r.Config), strconv.FormatBool(s.Predicted), text.Cell(string(r.Outcome))}
			for _, figure := range []*float64{r.MaxRateRPS, &s.Percentile, &s.SLOMs, p.RateRPS, &p.LatencyMs, &p.MedianMs, &p.MaxMs} {
				record = append(record, text.NumberCell(figure))
			}
			records = append(records, append(record, strconv.FormatBool(p.Meets)))
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}
