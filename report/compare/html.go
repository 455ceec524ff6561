package compare

import (
	"io"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/study/sheet"
	"github.com/ctperf/ctperf/internal/text"
)

// WriteHTML writes the result as one web page, which needs no network.
func (r *Result) WriteHTML(w io.Writer) error {
	page := &sheet.Sheet{
		Title: r.title(), Predicted: r.Predicted == NewSide || r.Predicted == BothSides, Conclusion: r.sentences(), Charts: r.charts(),
		Tone: map[Verdict]sheet.Tone{Pass: sheet.Good, Inconclusive: sheet.Doubtful, Regression: sheet.Bad}[r.Verdict],
	}
	if suspects := r.suspectLines(); len(suspects) > 0 {
		page.Conclusion = append(page.Conclusion, "First suspect: "+suspects[0]+".")
	}
	for _, s := range r.sections() {
		list := sheet.Table{Title: s.title, Columns: []sheet.Column{{Title: s.noun, Text: true}}}
		for _, item := range s.items {
			list.Rows = append(list.Rows, []string{item})
		}
		page.Tables = append(page.Tables, list)
	}
	if rows, notes := r.table(); len(rows) > 0 {
		page.Tables = append(page.Tables, sheet.Table{Title: "Checks", Rows: rows, Note: strings.Join(notes, " "), Columns: []sheet.Column{
			{Title: "Pattern", Text: true}, {Title: "Figure", Text: true}, {Title: "Base"}, {Title: "New"}, {Title: "Change"}, {Title: "Verdict", Text: true},
		}})
	}
	return page.WriteHTML(w)
}

var seriesNames = map[Verdict]string{Pass: "passes", Regression: "fails", Inconclusive: "can be neither proved nor ruled out"}

// charts draws the worst of the table's times. Each verdict has its series even
// when that is empty, and so keeps its colour.
func (r *Result) charts() []sheet.Chart {
	const mostRows = 10
	checks := slices.DeleteFunc(r.shownChecks(), func(c Check) bool { return specOf(c.Metric).dependsOn != "" })
	if len(checks) == 0 {
		return nil
	}
	slices.SortStableFunc(checks, worstFirst)
	chart := sheet.Chart{
		Title:  "The worst figures",
		X:      sheet.Axis{Label: "New time over the baseline's", Format: text.Ratio},
		Guides: []sheet.Guide{{Label: "threshold", Vertical: true, At: 1 + r.Threshold}},
	}
	// The third colour is green, which would read as a pass.
	verdicts := []Verdict{Pass, Regression, "", Inconclusive}
	chart.Series = make([]sheet.Series, len(verdicts))
	for row, c := range checks[:min(len(checks), mostRows)] {
		chart.Y.Categories = append(chart.Y.Categories, c.subject().String()+": "+c.title())
		series := &chart.Series[slices.Index(verdicts, c.Verdict)]
		series.Name, series.Unjoined = seriesNames[c.Verdict], true
		series.Points = append(series.Points, sheet.Point{X: c.Ratio, Y: float64(row)})
	}
	for _, series := range chart.Series {
		slices.Reverse(series.Points)
	}
	return []sheet.Chart{chart}
}
