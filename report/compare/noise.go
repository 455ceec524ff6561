package compare

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// Patterns of one run share much of their noise, so only so many count as
	// separate witnesses of it.
	witnesses = 2
	// With fewer degrees of freedom, a second baseline would hide a slowdown
	// that one alone shows.
	leastFreedom = 4
)

func (t trial) baseMedians() (medians []float64) {
	for _, samples := range t.base {
		medians = append(medians, median(samples))
	}
	return medians
}

// spread is the standard deviation of the logarithms of some positive values.
func spread(values []float64) float64 {
	if len(values) < 2 {
		return 0
	}
	logs := make([]float64, len(values))
	for i, value := range values {
		logs[i] = math.Log(value)
	}
	return stat.StdDev(logs, nil)
}

// noiseLimits gives, for each trial with several baselines, the highest ratio
// that one more unchanged run would show: a prediction bound at the level.
// A few baselines can agree by luck, so no pattern is taken to be steadier than
// the median one.
func noiseLimits(trials []trial, level float64) []*float64 {
	own, byMetric := make([]float64, len(trials)), make(map[Metric][]float64)
	for i, t := range trials {
		own[i] = spread(t.baseMedians())
		byMetric[t.gauge.metric] = append(byMetric[t.gauge.metric], own[i])
	}
	typical := make(map[Metric]float64)
	for metric, spreads := range byMetric {
		typical[metric] = median(spreads)
	}
	limits := make([]*float64, len(trials))
	for i, t := range trials {
		runs := len(t.base)
		if runs < 2 {
			continue
		}
		freedom := max((runs-1)*min(len(byMetric[t.gauge.metric]), witnesses), leastFreedom)
		reach := distuv.StudentsT{Sigma: 1, Nu: float64(freedom)}.Quantile(1 - level)
		limit := math.Exp(reach * max(own[i], typical[t.gauge.metric]) * math.Sqrt(1+1/float64(runs)))
		limits[i] = new(min(limit, math.MaxFloat64))
	}
	return limits
}
