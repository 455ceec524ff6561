package changepoint

import (
	"math"
	"slices"
	"sort"
)

// bestStep cuts once. Its score is how much nearer the values lie to the medians
// of the two sides than to their common median.
func bestStep(values []float64) (cuts []int, score float64) {
	reversed, n := slices.Clone(values), len(values)
	slices.Reverse(reversed)
	heads, tails := deviations(values), deviations(reversed)
	cuts, score = make([]int, 1), math.Inf(-1)
	for k := MinLevel; k <= n-MinLevel; k++ {
		if gain := heads[n] - heads[k] - tails[n-k]; gain > score {
			cuts[0], score = k, gain
		}
	}
	return cuts, score
}

// deviations holds, at k, the summed distance of the first k values from their median.
func deviations(values []float64) []float64 {
	sums, sorted := make([]float64, len(values)+1), make([]float64, 0, len(values))
	for k, v := range values {
		if k > 0 {
			// Any point between the middle values is a median, so the sum grows by the distance to the nearest.
			sums[k+1] = sums[k] + max(sorted[(k-1)/2]-v, v-sorted[k/2], 0)
		}
		at, _ := slices.BinarySearch(sorted, v)
		sorted = slices.Insert(sorted, at, v)
	}
	return sums
}

// bestEpisode cuts twice, around a level that came and went, which no single cut
// shows. Its score is the squared rank sum of the episode, over that sum's variance.
func bestEpisode(ranks []float64) (cuts []int, score float64) {
	n := len(ranks)
	sums := make([]float64, n+1)
	for i, rank := range ranks {
		sums[i+1] = sums[i] + rank
	}
	cuts, score = make([]int, 2), math.Inf(-1)
	for length := MinLevel; length <= n-2*MinLevel; length++ {
		weight := 1 / float64(length*(n-length))
		for from := MinLevel; from+length <= n-MinLevel; from++ {
			if sum := sums[from+length] - sums[from]; weight*sum*sum > score {
				cuts[0], cuts[1], score = from, from+length, weight*sum*sum
			}
		}
	}
	return cuts, score
}

// ranks are centred on zero, and equal for equal values.
func ranks(values []float64) []float64 {
	sorted, ranked := slices.Sorted(slices.Values(values)), make([]float64, len(values))
	for i, v := range values {
		below, notAbove := sort.SearchFloat64s(sorted, v), sort.SearchFloat64s(sorted, math.Nextafter(v, math.Inf(1)))
		ranked[i] = float64(below+notAbove-len(values)) / 2
	}
	return ranked
}
