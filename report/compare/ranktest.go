package compare

import (
	"slices"

	"golang.org/x/perf/benchmath"
)

// chanceOfSlower is the one-sided p-value of the Mann-Whitney test. Latencies
// have outliers and several modes, so no distribution is assumed.
func chanceOfSlower(base, next []float64) float64 {
	// NewSample sorts what it is given.
	before := benchmath.NewSample(slices.Clone(base), &benchmath.DefaultThresholds)
	after := benchmath.NewSample(slices.Clone(next), &benchmath.DefaultThresholds)
	half := min(benchmath.AssumeNothing.Compare(before, after).P, 1) / 2
	if !mostlyAbove(before.Values, after.Values) {
		return 1 - half
	}
	return half
}

// mostlyAbove is whether next's is the larger in most pairs of samples, which
// the medians do not always tell. base is sorted.
func mostlyAbove(base, next []float64) bool {
	balance := 0
	for _, sample := range next {
		below, _ := slices.BinarySearch(base, sample)
		notAbove, _ := slices.BinarySearchFunc(base, sample, func(a, b float64) int {
			if a <= b {
				return -1
			}
			return 1
		})
		balance += below - (len(base) - notAbove)
	}
	return balance > 0
}

// A rankTest remembers the least p-value for each pair of sample counts.
type rankTest map[[2]int]float64

// leastChance is the p-value when every new sample is slower than every old one.
func (r rankTest) leastChance(base, next int) float64 {
	least, known := r[[2]int{base, next}]
	if !known {
		rising := make([]float64, base+next)
		for i := range rising {
			rising[i] = float64(i)
		}
		least = chanceOfSlower(rising[:base], rising[base:])
		r[[2]int{base, next}] = least
	}
	return least
}

// samplesFor is the fewest samples a side that can reach a level.
func (r rankTest) samplesFor(level float64) int {
	samples := 1
	for r.leastChance(samples, samples) > level {
		samples++
	}
	return samples
}
