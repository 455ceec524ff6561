package compare

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A significanceTest tells a slowdown from the noise of the samples.
type significanceTest interface {
	// pValue is one-sided: it is small if the new samples are slower.
	pValue(base, next []float64) float64
	// minPValue is the p-value when every new sample is slower than every old one.
	minPValue(base, next int) float64
	// minSamples is the fewest samples in a run whose p-value can be as low as alpha.
	minSamples(alpha float64) int
	// estimateSamples is about how many samples like these would bring the p-value down to alpha.
	estimateSamples(base, next []float64, alpha float64) int
	// describeTooFew gives the reason for an inconclusive check.
	describeTooFew(base, next, enough int) string
}

// maxRepeats bounds estimateSamples, as a multiple of the samples at hand.
const maxRepeats = 64

// A rankTest is the Mann-Whitney test, with a cache of its p-values.
type rankTest map[rankSum]float64

// A rankSum is all that the p-value depends on, where nothing is tied.
type rankSum struct {
	base, next int
	ofNext     float64
}

// pValue is the one-sided p-value of the Mann-Whitney test. Latencies
// have outliers and several modes, so no distribution is assumed.
func (r rankTest) pValue(base, next []float64) float64 {
	before, after := untiedRanks(base, next)
	key := rankSum{len(base), len(next), floats.Sum(after)}
	p, known := r[key]
	if !known {
		p = min(benchmath.AssumeNothing.Compare(
			benchmath.NewSample(before, &benchmath.DefaultThresholds), benchmath.NewSample(after, &benchmath.DefaultThresholds)).P, 1) / 2
		if stat.Mean(after, nil) <= stat.Mean(before, nil) {
			p = 1 - p
		}
		r[key] = p
	}
	return p
}

// untiedRanks breaks each tie against a slowdown. The exact test takes far
// longer with ties.
func untiedRanks(base, next []float64) (before, after []float64) {
	base, next = slices.Clone(base), slices.Clone(next)
	slices.Sort(base)
	slices.Sort(next)
	before, after = make([]float64, 0, len(base)), make([]float64, 0, len(next))
	for rank := range len(base) + len(next) {
		if len(after) < len(next) && (len(before) == len(base) || next[len(after)] <= base[len(before)]) {
			after = append(after, float64(rank))
		} else {
			before = append(before, float64(rank))
		}
	}
	return before, after
}

func (r rankTest) estimateSamples(base, next []float64, alpha float64) int {
	repeats := 2
	for repeats < maxRepeats && r.pValue(slices.Repeat(base, repeats), slices.Repeat(next, repeats)) > alpha {
		repeats *= 2
	}
	return repeats * len(next)
}

func (r rankTest) minPValue(base, next int) float64 {
	// The new samples have the ranks from base on.
	if least, known := r[rankSum{base, next, float64(next) * float64(2*base+next-1) / 2}]; known {
		return least
	}
	rising := make([]float64, base+next)
	for i := range rising {
		rising[i] = float64(i)
	}
	return r.pValue(rising[:base], rising[base:])
}

func (r rankTest) minSamples(alpha float64) int {
	samples := 1
	for r.minPValue(samples, samples) > alpha {
		samples++
	}
	return samples
}

func (rankTest) describeTooFew(base, next, enough int) string {
	return fmt.Sprintf("too few samples (%d in the baseline, %d in the new run); each run needs %d", base, next, enough)
}

// A signTest compares measured samples with a prediction, which has one exact
// value. Like the rank test it assumes no distribution.
type signTest struct{ predicted Side }

// countSlower counts the measured samples that indicate a slowdown. A tie does not.
func (s signTest) countSlower(base, next []float64) (slower, measured int) {
	samples, exact, sign := next, median(base), 1.0
	if s.predicted == NewSide {
		samples, exact, sign = base, median(next), -1
	}
	for _, sample := range samples {
		if sign*(sample-exact) > 0 {
			slower++
		}
	}
	return slower, len(samples)
}

// binomialTail is P(X ≥ k) for X ~ Binomial(n, 1/2).
func binomialTail(k, n int) float64 {
	if k == n {
		return math.Ldexp(1, -n)
	}
	return distuv.Binomial{N: float64(n), P: 0.5}.CDF(float64(n - k))
}

func (s signTest) pValue(base, next []float64) float64 {
	return binomialTail(s.countSlower(base, next))
}

func (s signTest) measuredSamples(base, next int) int {
	if s.predicted == NewSide {
		return base
	}
	return next
}

func (s signTest) minPValue(base, next int) float64 {
	measured := s.measuredSamples(base, next)
	return binomialTail(measured, measured)
}

func (signTest) minSamples(alpha float64) int { return int(math.Ceil(-math.Log2(alpha))) }

func (s signTest) estimateSamples(base, next []float64, alpha float64) int {
	slower, measured := s.countSlower(base, next)
	repeats := 2
	for repeats < maxRepeats && binomialTail(repeats*slower, repeats*measured) > alpha {
		repeats *= 2
	}
	return repeats * measured
}

func (s signTest) describeTooFew(base, next, enough int) string {
	return fmt.Sprintf("too few samples (%d) to compare with a prediction; the measured run needs %d", s.measuredSamples(base, next), enough)
}
