package compare

import (
	"math"
	"slices"

	"github.com/ctperf/ctperf/report"
)

// A slowdown this large must not pass, even if it cannot be proved. A pool is steadier than a pattern.
const largePooledRatio, largeRatio, hugeRatio = 1.25, 1.5, 2

const reasonUnsteady = "far slower than the baselines, but they differ too much to be sure"

// largeBySamples reports whether a slowdown is large, and is doubted only for the
// noise between baselines. Its check has a p-value.
func (pair samplePair) largeBySamples(check Check, s spread, alpha float64) bool {
	// Pools are few, and an odd baseline's samples raise their p-value.
	const pooledLevel = 0.01
	if pair.isPool() && !pair.spec.tail {
		return check.Ratio > largePooledRatio && *check.PValue <= pooledLevel
	}
	// Many patterns show how far the farthest of them strays in an unchanged run.
	const manyPatterns, strayDeviations = 10, 6
	large := largeRatio
	if s.peers >= manyPatterns {
		large = min(max(large, math.Exp(strayDeviations*s.typical)), hugeRatio)
	}
	return check.Ratio > large && *check.PValue <= alpha
}

// clearlySlower reports whether the new run's lower quartile is far above every
// baseline's upper one, or its median is twice what several baselines agree on.
func (pair samplePair) clearlySlower() bool {
	if len(pair.base) > 1 && !pair.spec.tail && pair.nextMedian > hugeRatio*median(pair.baseMedians) {
		return true
	}
	lowerQuartile := report.NewStat(pair.next).Percentile(25)
	return !slices.ContainsFunc(pair.base, func(base []float64) bool { return lowerQuartile <= largeRatio*report.NewStat(base).Percentile(75) })
}
