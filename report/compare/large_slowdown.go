package compare

import (
	"math"
	"slices"

	"github.com/ctperf/ctperf/report"
)

// A slowdown this large must not pass, even if it cannot be proved. A pool is
// steadier than a pattern. Noise raises the first two, but never past the third.
const largePooledRatio, largeRatio, hugeRatio = 1.25, 1.5, 2

const (
	// strayDeviations is farther than any figure of an unchanged run strays.
	strayDeviations = 6
	// manyPatterns are enough to show how much a typical one varies between runs.
	manyPatterns = 10
)

const reasonUnsteady = "far slower than the baselines, but they differ too much to be sure"

func (pair samplePair) isPooledMedian() bool { return pair.isPool() && !pair.spec.tail }

// A yardstick says what a large slowdown of one figure is. Only the baselines set it,
// since a fault that comes and goes scatters the new run's samples.
type yardstick struct {
	// confirmed is the ratio that is large if the samples confirm it.
	confirmed float64
	// stray is the ratio that no unchanged run reaches. It is at least confirmed.
	stray float64
}

func (f *testFamily) yardsticks(pairs []samplePair, boundAlpha func(samplePair) float64) []yardstick {
	const (
		// A pool is also in doubt if it is wellPast the threshold and beyond a tighter bound on
		// the noise between runs, which trims them and has doubtFactor times the error rate.
		wellPast, doubtFactor = 0.1, 4
	)
	doubtLimits := noiseLimits(pairs, trimmedLogStdDev, func(pair samplePair) float64 {
		if pair.isEndpoint() {
			return boundAlpha(pair)
		}
		return doubtFactor * boundAlpha(pair)
	})
	all, within := make([]yardstick, len(pairs)), spreadsBy(pairs, samplePair.standardError)
	for i, between := range spreads(pairs, logStdDev) {
		y := yardstick{largeRatio, largeRatio}
		if pairs[i].isPooledMedian() {
			y = yardstick{largePooledRatio, largePooledRatio}
			if limit := doubtLimits[i]; limit != nil {
				y.confirmed = min(y.confirmed, max(*limit, 1+f.threshold+wellPast))
			}
		} else if between.peers >= manyPatterns {
			y.confirmed = min(max(largeRatio, math.Exp(strayDeviations*between.typical)), hugeRatio)
			// Real patterns are not alike: a few jump between two levels while most are steady.
			y.stray = math.Exp(strayDeviations * between.wide)
		}
		y.stray = max(y.stray, y.confirmed, math.Exp(strayDeviations*within[i].size))
		all[i] = y
	}
	return all
}

// standardError is that of the log ratio of the medians, if the new run's samples varied as the baselines' do.
func (pair samplePair) standardError() float64 {
	// The standard error of a median is this many times that of a mean.
	const medianError = 1.25
	scatter, samples := make([]float64, len(pair.base)), 0
	for i, base := range pair.base {
		scatter[i], samples = logStdDev(base), samples+len(base)
	}
	return medianError * median(scatter) * math.Sqrt(1/float64(samples)+1/float64(len(pair.next)))
}

// largeAnyway reports whether a slowdown is large, whatever its p-value.
func (y yardstick) largeAnyway(check Check, pair samplePair) bool {
	lowerQuartile := report.NewStat(pair.next).Percentile(25)
	overlaps := func(base []float64) bool { return lowerQuartile <= largeRatio*report.NewStat(base).Percentile(75) }
	return check.Ratio > min(y.stray, hugeRatio) || !slices.ContainsFunc(pair.base, overlaps)
}

// largeBySamples reports whether a slowdown is large, and is doubted only for the
// noise between baselines. Its check has a p-value.
func (y yardstick) largeBySamples(check Check, pair samplePair, alpha float64) bool {
	// Pools are few, and an odd baseline's samples raise their p-value.
	const pooledLevel = 0.01
	if pair.isPooledMedian() {
		alpha = pooledLevel
	}
	return check.Ratio > y.confirmed && *check.PValue <= alpha
}
