package sheet

import (
	"math"
	"slices"
	"strconv"

	"github.com/ctperf/ctperf/internal/text"
)

// A scale places the values of an axis at shares of its length, from 0 to 1.
type scale struct {
	Axis
	low, high float64
	ticks     []float64
}

// holds is whether the axis has a place for a value.
func (a Axis) holds(v float64) bool {
	switch {
	case math.IsNaN(v) || math.IsInf(v, 0):
		return false
	case a.hasCategories():
		return v >= -0.5 && v <= float64(len(a.Categories))-0.5
	}
	return v > 0 || !a.Log
}

func (a Axis) hasCategories() bool { return len(a.Categories) > 0 }

func (a Axis) name(v float64) string {
	switch {
	case a.hasCategories():
		return text.Printable(a.Categories[min(max(int(math.Round(v)), 0), len(a.Categories)-1)])
	case a.Format != nil:
		return text.Printable(a.Format(v))
	}
	return strconv.FormatFloat(text.Round(v, 4), 'f', -1, 64)
}

// newScale covers values that the axis holds.
func newScale(axis Axis, values []float64) scale {
	s := scale{Axis: axis}
	if len(values) == 0 {
		values = []float64{1}
	}
	least, most := slices.Min(values), slices.Max(values)
	switch {
	case axis.hasCategories():
		s.low, s.high = -0.5, float64(len(axis.Categories))-0.5
		for i := range axis.Categories {
			s.ticks = append(s.ticks, float64(i))
		}
	case axis.Log:
		// The margin keeps points off the frame, and a narrow range from looking wide.
		margin := max(math.Pow(most/least, 0.04), math.Sqrt(3*least/most))
		s.low, s.high = least/margin, most*margin
		s.ticks = logTicks(s.low, s.high)
	default:
		if least == 0 && most == 0 {
			most = 1
		}
		s.ticks = linearTicks(min(least, 0), max(most, 0))
		s.low, s.high = s.ticks[0], s.ticks[len(s.ticks)-1]
	}
	return s
}

func (s scale) share(v float64) float64 {
	if s.Log && !s.hasCategories() {
		return math.Log(v/s.low) / math.Log(s.high/s.low)
	}
	return (v - s.low) / (s.high - s.low)
}

// linearTicks are round numbers, of which the first and the last enclose the range.
func linearTicks(low, high float64) (ticks []float64) {
	const mostSteps = 5
	decade := math.Pow(10, math.Floor(math.Log10((high-low)/mostSteps)))
	step := 10 * decade
	for _, factor := range []float64{5, 2, 1} {
		if factor*decade*mostSteps >= high-low {
			step = factor * decade
		}
	}
	for i := math.Floor(low / step); i <= math.Ceil(high/step); i++ {
		ticks = append(ticks, text.Round(i*step, 12))
	}
	return ticks
}

// logTicks are the round numbers within the range.
func logTicks(low, high float64) (ticks []float64) {
	factors := []float64{1}
	if span := high / low; span < 10 {
		factors = []float64{1, 1.5, 2, 3, 5, 7}
	} else if span < 1000 {
		factors = []float64{1, 2, 5}
	}
	for power := math.Floor(math.Log10(low)); power <= math.Log10(high); power++ {
		for _, factor := range factors {
			if v := text.Round(factor*math.Pow(10, power), 12); v >= low && v <= high {
				ticks = append(ticks, v)
			}
		}
	}
	return ticks
}

// spaced keeps those of the rising ticks that lie at least a share of the axis apart.
func (s scale) spaced(ticks []float64, gap float64) (kept []float64) {
	for _, v := range ticks {
		if len(kept) == 0 || s.share(v)-s.share(kept[len(kept)-1]) >= gap {
			kept = append(kept, v)
		}
	}
	return kept
}

// clamp ends an error bar at the frame, where a logarithmic axis cannot hold it.
func (s scale) clamp(v float64) float64 { return min(max(v, s.low), s.high) }
