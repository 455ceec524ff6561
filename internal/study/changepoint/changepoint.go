// Package changepoint finds where a series of measurements moved to another level and stayed there.
//
// It scores the best cut of the series, and holds that against the scores of the
// same values shuffled. Such a permutation test assumes nothing about the shape
// of the noise. The scores rest on medians and ranks, so one odd value adds little.
package changepoint

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/ctperf/ctperf/report"
)

// MinLevel is the fewest values that make a level.
const MinLevel = 3

// The two tests share a false alarm in 1% of histories.
const stepAlarms, episodeAlarms = 0.009, 0.001

// MinValues is the shortest series in which one of so many searches can prove a change.
// Fewer values fall into the cleanest order by chance too often.
func MinValues(searches int) int {
	// A tenth to spare, since shuffles only estimate the chance.
	allowed := 0.9 * stepAlarms / float64(searches)
	n := 2 * MinLevel
	for 2/float64(combin.Binomial(n, n/2)) > allowed {
		n++
	}
	return n
}

// Find returns the index of the first value of each new level, in order. Levels
// whose medians are less than minStep apart count as one. Searches is how many series
// of one history the caller searches: together they find a change in 1% of histories
// that have none, or fewer. The same values always give the same answer.
func Find(values []float64, minStep float64, searches int) []int {
	bounds := slices.Concat([]int{0}, cuts(values, 0, searches), []int{len(values)})
	for len(bounds) > 2 {
		// A cut that was chosen before its neighbours were known may lie off its step.
		for i := 1; i < len(bounds)-1; i++ {
			at, _ := bestStep(values[bounds[i-1]:bounds[i+1]])
			bounds[i] = bounds[i-1] + at[0]
		}
		weakest, least := 0, math.Inf(1)
		for i := 1; i < len(bounds)-1; i++ {
			if size := stepSize(values[bounds[i-1]:bounds[i]], values[bounds[i]:bounds[i+1]]); size < least {
				weakest, least = i, size
			}
		}
		if least > minStep {
			break
		}
		bounds = slices.Delete(bounds, weakest, weakest+1)
	}
	return bounds[1 : len(bounds)-1]
}

// stepSize is zero unless each side has MinLevel values at its own level.
// Otherwise two odd values would outvote a usual one, and pass for three.
func stepSize(before, after []float64) float64 {
	from, to := median(before), median(after)
	if min(countNearer(before, from, to), countNearer(after, to, from)) < MinLevel {
		return 0
	}
	return math.Abs(to - from)
}

func countNearer(values []float64, own, other float64) (count int) {
	for _, v := range values {
		if math.Abs(v-own) < math.Abs(v-other) {
			count++
		}
	}
	return count
}

func median(values []float64) float64 { return report.NewStat(values).P50 }

// cuts goes on to search each part that it has proved.
func cuts(values []float64, offset, searches int) (found []int) {
	if len(values) < MinValues(searches) {
		return nil
	}
	at := prove(values, bestStep, stepAlarms/float64(searches))
	if at == nil {
		at = prove(ranks(values), bestEpisode, episodeAlarms/float64(searches))
	}
	if at == nil {
		return nil
	}
	from := 0
	for _, to := range at {
		found = append(append(found, cuts(values[from:to], offset+from, searches)...), offset+to)
		from = to
	}
	return append(found, cuts(values[from:], offset+from, searches)...)
}

// prove returns the best cuts, or nil if more than a share of all orders score as well.
func prove(values []float64, best func([]float64) ([]int, float64), share float64) []int {
	// Sums in another order round differently, and a tie must count as one.
	const orders, rounding = 10000, 1e-9
	at, score := best(values)
	random, shuffled := rand.New(rand.NewPCG(1, 1)), slices.Clone(values)
	// The series itself is the first of the orders.
	asGood := 1.0
	for tried := 1; tried < orders; tried++ {
		// At the share itself, ten would have turned up by now. None means that it is far below.
		if asGood == 1 && float64(tried)*share > 10 {
			break
		}
		random.Shuffle(len(shuffled), func(a, b int) { shuffled[a], shuffled[b] = shuffled[b], shuffled[a] })
		if _, other := best(shuffled); other >= score-rounding {
			asGood++
		}
		if asGood > share*orders {
			return nil
		}
	}
	return at
}
