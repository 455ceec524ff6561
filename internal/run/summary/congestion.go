package summary

import (
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ctperf/ctperf/report"
)

// maxTail is the highest probability that a median lies beyond one end of its
// interval. The ratio's interval then misses with a probability of at most
// 2·maxTail/(1−maxTail), which is 5%.
const maxTail = 1.0 / 41

func congestion(total, isolated *report.Stat) report.Congestion {
	if total == nil || isolated == nil {
		return report.Congestion{}
	}
	return congestionOf(total.Distribution(), isolated.Distribution(), total.Samples, isolated.Samples)
}

// congestionOf takes its interval from samples that need not be the distributions'
// own, so it widens that to hold the ratio.
func congestionOf(total, isolated *report.Distribution, totalSamples, isolatedSamples []float64) (c report.Congestion) {
	if total == nil || isolated == nil {
		return c
	}
	c.P50, c.P99 = ratio(total.P50, isolated.P50), ratio(total.P99, isolated.P99)
	if low, high := ratioInterval(totalSamples, isolatedSamples); low != nil && c.P50 != nil {
		c.Low, c.High = new(min(*low, *c.P50)), new(max(*high, *c.P50))
	}
	return c
}

// ratioInterval is a 95% interval for the ratio of two medians, or nil. It
// divides the ends of each median's own interval. The bootstrap and rank-sum
// intervals are narrower, but miss far too often on bimodal latencies.
func ratioInterval(total, isolated []float64) (low, high *float64) {
	if min(len(total), len(isolated)) < report.MinIntervalSamples {
		return nil, nil
	}
	totalLow, totalHigh := medianInterval(total)
	isolatedLow, isolatedHigh := medianInterval(isolated)
	low, high = ratio(totalLow, isolatedHigh), ratio(totalHigh, isolatedLow)
	// Samples that are all equal show the clock's step, and not an exact ratio.
	if low == nil || high == nil || *low == *high {
		return nil, nil
	}
	return low, high
}

// medianInterval is the sign test's interval, which holds for any distribution.
func medianInterval(samples []float64) (low, high float64) {
	sorted, n := slices.Sorted(slices.Values(samples)), len(samples)
	below := distuv.Binomial{N: float64(n), P: 0.5}
	trimmed := sort.Search(n/2, func(k int) bool { return below.CDF(float64(k+1)) > maxTail })
	if low, high = sorted[trimmed], sorted[n-1-trimmed]; low < high {
		return low, high
	}
	// A coarse clock has tied the middle samples, so the nearest others show the spread.
	first, _ := slices.BinarySearch(sorted, low)
	end := sort.Search(n, func(i int) bool { return sorted[i] > high })
	return sorted[max(first-1, 0)], sorted[min(end, n-1)]
}
