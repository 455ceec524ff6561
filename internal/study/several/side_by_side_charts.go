package several

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/study/sheet"
	"github.com/ctperf/ctperf/internal/text"
)

func (l lineup) charts() (charts []sheet.Chart) {
	if len(l.timed) > 0 {
		chart := rowChart(capitalised(l.figure.name), sheet.Axis{Label: capitalised(l.figure.name), Format: text.Milliseconds}, l.timed, func(e entry) sheet.Point {
			return sheet.Point{X: l.median(e), Low: l.median(e), High: l.figure.of(e).P99}
		})
		chart.Note = strings.TrimSpace("A point is the median, and its bar reaches to the p99. " + chart.Note)
		charts = append(charts, chart)
	}
	if len(l.rated) > 0 {
		charts = append(charts, rowChart("Highest rate with "+l.rated[0].search.objective(), sheet.Axis{Label: "Requests a second"}, l.rated, func(e entry) sheet.Point {
			return sheet.Point{X: rateOf(e)}
		}))
	}
	return charts
}

func capitalised(name string) string { return strings.ToUpper(name[:1]) + name[1:] }

// rowChart has a row for each entry, with a point whose Y it sets.
func rowChart(title string, x sheet.Axis, entries []entry, point func(entry) sheet.Point) sheet.Chart {
	const mostRows, widestLinear = 40, 50
	chart := sheet.Chart{Title: title, X: x}
	if len(entries) > mostRows {
		chart.Note = fmt.Sprintf("These are the first %d of %d. The tables have all.", mostRows, len(entries))
		entries = entries[:mostRows]
	}
	measured, predicted := sheet.Series{Name: "Measured", Unjoined: true}, sheet.Series{Name: "PREDICTED", Unjoined: true}
	var values []float64
	for i, e := range entries {
		at, series := point(e), &measured
		if e.predicted {
			series = &predicted
		}
		at.Y = float64(i)
		series.Points, values = append(series.Points, at), append(values, at.X, max(at.X, at.High))
		chart.Y.Categories = append(chart.Y.Categories, markedName(e))
	}
	chart.X.Log = slices.Max(values) > widestLinear*slices.Min(values)
	chart.Series = slices.DeleteFunc([]sheet.Series{measured, predicted}, func(s sheet.Series) bool { return s.Points == nil })
	return chart
}
