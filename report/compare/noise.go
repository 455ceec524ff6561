package compare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ctperf/ctperf/report"
)

const (
	// Patterns of one run share much of their noise, so at most this many count
	// as independent estimates of it.
	maxIndependentPatterns = 2
	// Pools overlap, so they give one estimate, unless they are those of this many endpoints.
	minIndependentEndpoints = 4
	// With fewer degrees of freedom, a second baseline would hide a slowdown
	// that a single baseline shows.
	minDegreesOfFreedom = 4
)

func logs(values []float64) []float64 {
	logs := make([]float64, len(values))
	for i, value := range values {
		logs[i] = math.Log(max(value, shortestMs))
	}
	return logs
}

// logStdDev is the standard deviation of the logarithms of some positive values.
// One odd run would widen it, so odd baselines are set aside before it is taken.
func logStdDev(values []float64) float64 {
	if len(values) < 2 {
		return 0
	}
	return stat.StdDev(logs(values), nil)
}

// trimmedLogStdDev leaves out the value that is farthest from the median, if enough
// remain. No one run can widen it, but it understates the noise, so it never proves a regression.
func trimmedLogStdDev(values []float64) float64 {
	if len(values) <= minUsualBaselines {
		return logStdDev(values)
	}
	center := median(values)
	nearestFirst := slices.SortedFunc(slices.Values(values), func(a, b float64) int {
		return cmp.Compare(max(a/center, center/a), max(b/center, center/b))
	})
	return logStdDev(nearestFirst[:len(values)-1])
}

// A spread is how much a figure varies in the baselines.
type spread struct {
	// typical is the median over the figures of its kind, which peers counts.
	typical float64
	peers   int
	// wide is what a tenth of them exceed.
	wide float64
	// size is at least typical, since a few baselines can agree by luck.
	size float64
}

func spreads(pairs []samplePair, measure func(medians []float64) float64) []spread {
	return spreadsBy(pairs, func(pair samplePair) float64 { return measure(pair.baseMedians) })
}

func spreadsBy(pairs []samplePair, measure func(samplePair) float64) []spread {
	type kind struct {
		metric Metric
		group  testGroup
	}
	kindOf := func(pair samplePair) kind { return kind{pair.spec.metric, pair.group()} }
	own, byKind := make([]float64, len(pairs)), make(map[kind][]float64)
	for i, pair := range pairs {
		own[i] = measure(pair)
		byKind[kindOf(pair)] = append(byKind[kindOf(pair)], own[i])
	}
	stats := make(map[kind]spread)
	for kind, sizes := range byKind {
		s := report.NewStat(sizes)
		stats[kind] = spread{typical: s.P50, peers: len(sizes), wide: s.Percentile(90)}
	}
	all := make([]spread, len(pairs))
	for i, pair := range pairs {
		all[i] = stats[kindOf(pair)]
		all[i].size = max(own[i], all[i].typical)
	}
	return all
}

// nextRun is the distribution of the log ratio that one more unchanged run would
// show. Each run counts once, however many patterns the figure pools.
func (pair samplePair) nextRun(s spread) distuv.StudentsT {
	estimates := min(s.peers, maxIndependentPatterns)
	if pair.isPool() && (!pair.isEndpoint() || s.peers < minIndependentEndpoints) {
		estimates = 1
	}
	runs := float64(len(pair.baseMedians))
	return distuv.StudentsT{Sigma: s.size * math.Sqrt(1+1/runs), Nu: (runs - 1) * float64(estimates)}
}

// noiseLimits gives, for each pair with several baselines, the highest ratio
// that one more unchanged run would show: a one-sided prediction interval.
func noiseLimits(pairs []samplePair, measure func(medians []float64) float64, alpha func(samplePair) float64) []*float64 {
	type level struct{ freedom, alpha float64 }
	limits, quantiles := make([]*float64, len(pairs)), make(map[level]float64)
	for i, s := range spreads(pairs, measure) {
		if len(pairs[i].baseMedians) < 2 {
			continue
		}
		noise := pairs[i].nextRun(s)
		l := level{max(noise.Nu, minDegreesOfFreedom), alpha(pairs[i])}
		if quantiles[l] == 0 {
			quantiles[l] = distuv.StudentsT{Sigma: 1, Nu: l.freedom}.Quantile(1 - l.alpha)
		}
		limits[i] = new(min(math.Exp(quantiles[l]*noise.Sigma), math.MaxFloat64))
	}
	return limits
}
