package sweep

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/text"
)

// curves returns the points that have figures along an axis, for each combination of all else.
func (r *Result) curves(axis int) (curves []curve) {
	name := func(p Point) string {
		return r.distinguishing(p, func(k key) bool { return k.name != p.Settings[axis].Key })
	}
	for _, points := range r.groupBy(name) {
		c := curve{name(r.Points[points[0]]), slices.DeleteFunc(points, func(i int) bool { return r.Points[i].Summary == nil })}
		slices.SortStableFunc(c.points, func(a, b int) int { return byNumber(r.Points[a].Settings[axis], r.Points[b].Settings[axis]) })
		if len(c.points) > 0 {
			curves = append(curves, c)
		}
	}
	return curves
}

type curve struct {
	name   string
	points []int
}

// alongLoad says where each curve over sizes levels off, and where each over rates turns up.
func (r *Result) alongLoad() (sentences []string) {
	for axis, s := range r.Points[0].Settings {
		describe := r.knee
		if s.Key == Size {
			describe = r.peak
		} else if s.Key != rate {
			continue
		}
		for _, c := range r.curves(axis) {
			if len(c.points) < 2 {
				continue
			}
			opening := "The "
			if c.name != "" {
				opening = "With " + c.name + ", the "
			}
			sentences = append(sentences, opening+describe(c.points, axis)+".")
		}
	}
	return atMost(sentences)
}

func (r *Result) peak(points []int, axis int) string {
	bandwidth := func(i int) float64 { return *cmp.Or(r.Points[i].BandwidthGBps, new(0.0)) }
	peak := bandwidth(slices.MaxFunc(points, func(a, b int) int { return cmp.Compare(bandwidth(a), bandwidth(b)) }))
	near := points[slices.IndexFunc(points, func(i int) bool { return bandwidth(i) >= 0.9*peak })]
	return fmt.Sprintf("bandwidth reaches %s GB/s (%s Gbit/s); the first size with 90%% of that is %s",
		text.Number(peak), text.Number(8*peak), r.Points[near].Settings[axis].value())
}

// knee finds the rate from which the median time stays above twice that of the lowest.
// The tail will not do, since it doubles long before the system is full.
func (r *Result) knee(points []int, axis int) string {
	rate := func(i int) string { return r.Points[points[i]].Settings[axis].value() }
	ms := func(i int) float64 { return r.times(r.Points[points[i]].Summary).P50 }
	if queue := r.Points[points[0]].Summary.QueueMs; queue != nil && queue.P50 > ms(0)/2 {
		return fmt.Sprintf("knee is below %s requests/s, where the median request already waits for %s of its %s", rate(0), text.Milliseconds(queue.P50), text.Milliseconds(ms(0)))
	}
	knee := len(points)
	for knee > 1 && ms(knee-1) > 2*ms(0) {
		knee--
	}
	if knee == len(points) {
		return fmt.Sprintf("curve has no knee from %s to %s requests/s: the median goes from %s to %s", rate(0), rate(knee-1), text.Milliseconds(ms(0)), text.Milliseconds(ms(knee-1)))
	}
	return fmt.Sprintf("knee is between %s and %s requests/s, where the median rises from %s to %s", rate(knee-1), rate(knee), text.Milliseconds(ms(knee-1)), text.Milliseconds(ms(knee)))
}
