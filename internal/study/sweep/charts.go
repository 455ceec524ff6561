package sweep

import (
	"slices"

	"github.com/ctperf/ctperf/internal/study/sheet"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// charts draws the ranked figure, the tail and the bandwidth along one axis.
func (r *Result) charts() (charts []sheet.Chart) {
	time := r.chart("The "+r.figureName(), sheet.Axis{Label: r.timeName(), Format: text.Milliseconds}, func(p Point) (sheet.Point, bool) {
		point := sheet.Point{Y: r.of(p.Summary)}
		if len(p.RunsMs) > 1 {
			point.Low, point.High = min(point.Y, slices.Min(p.RunsMs)), max(point.Y, slices.Max(p.RunsMs))
		}
		return point, true
	})
	if !r.Predicted {
		time.Note = "A bar goes from a point's fastest run to its slowest."
	}
	tail := r.chart("The p99 "+r.timeName(), sheet.Axis{Label: r.timeName(), Format: text.Milliseconds}, func(p Point) (sheet.Point, bool) {
		return sheet.Point{Y: r.times(p.Summary).P99}, r.RankBy != "p99" && r.times(p.Summary).N >= report.MinP99Samples
	})
	inGBps := func(v float64) string { return text.Number(v) + " GB/s" }
	bandwidth := r.chart("Bandwidth of one pattern in flight", sheet.Axis{Label: "bandwidth", Format: inGBps}, func(p Point) (sheet.Point, bool) {
		if p.BandwidthGBps == nil {
			return sheet.Point{}, false
		}
		return sheet.Point{Y: *p.BandwidthGBps}, true
	})
	return slices.DeleteFunc([]sheet.Chart{time, tail, bandwidth}, func(c sheet.Chart) bool { return len(c.Series) == 0 })
}

// chart leaves out a point for which y returns false.
func (r *Result) chart(title string, yAxis sheet.Axis, y func(Point) (sheet.Point, bool)) sheet.Chart {
	xAxis, curves, x := r.across()
	chart := sheet.Chart{Title: title, X: xAxis, Y: yAxis}
	var heights []float64
	for _, c := range curves {
		series := sheet.Series{Name: c.name}
		for _, i := range c.points {
			if point, ok := y(r.Points[i]); ok {
				point.X = x(i)
				series.Points, heights = append(series.Points, point), append(heights, point.Y)
			}
		}
		if len(series.Points) > 0 {
			chart.Series = append(chart.Series, series)
		}
	}
	chart.Y.Log = spansWidely(heights)
	return chart
}

func spansWidely(values []float64) bool {
	const ratio = 30
	return len(values) > 0 && slices.Min(values) > 0 && slices.Max(values) >= ratio*slices.Min(values)
}

// across puts the key with the most values on the X axis or, with none, the configs.
func (r *Result) across() (xAxis sheet.Axis, curves []curve, x func(point int) float64) {
	axis, most := -1, 1
	for i := range r.Points[0].Settings {
		if count := len(r.values(i)); count > most {
			axis, most = i, count
		}
	}
	if axis < 0 {
		var all curve
		for i, p := range r.Points {
			if xAxis.Categories = append(xAxis.Categories, p.Label()); p.Summary != nil {
				all.points = append(all.points, i)
			}
		}
		return xAxis, []curve{all}, func(point int) float64 { return float64(point) }
	}
	values := r.values(axis)
	k := values[0].key()
	if xAxis.Label = k.name; k.name == rate {
		xAxis.Label = "requests/s"
	}
	if k.word == nil {
		slices.SortFunc(values, byNumber)
	}
	if k.word == nil && !k.inBytes && values[0].Number > 0 && !isDoubling(values) {
		xAxis.Format, xAxis.Log = k.format, spansWidely([]float64{values[0].Number, values[most-1].Number})
		return xAxis, r.curves(axis), func(point int) float64 { return r.Points[point].Settings[axis].Number }
	}
	// Sizes, and values that double, read best as the ticks themselves.
	for _, s := range values {
		xAxis.Categories = append(xAxis.Categories, s.value())
	}
	return xAxis, r.curves(axis), func(point int) float64 { return float64(slices.Index(values, r.Points[point].Settings[axis])) }
}

func isDoubling(values []Setting) bool {
	for i := 1; i < len(values); i++ {
		if values[i].Number != 2*values[i-1].Number {
			return false
		}
	}
	return true
}
