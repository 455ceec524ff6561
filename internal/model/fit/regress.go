package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ctperf/ctperf/report"
)

// A term is a cost in seconds for each unit of something.
type term int

const (
	perRun term = iota
	perByte
	perWrittenByte
	perFragment
	// These two are for packing.
	perPage
	perChunk
	termCount
)

type byTerm [termCount]float64

// An observation is a pattern's median isolated time, and its count of each term's units.
type observation struct {
	pattern string
	seconds float64
	// timed has the samples behind seconds.
	timed *report.Stat
	// known is the part of seconds that another fit explains.
	known float64
	units byTerm
}

// A regression has a cost of 0 for each term that it left out.
type regression struct {
	cost byTerm
	// margin is half the width of each cost's 90% interval.
	margin byTerm
	// Residuals are shares of the measured time.
	rms, worst   float64
	worstPattern string
	points       int
	// leastBytes is the size of the smallest point.
	leastBytes float64
	// degreesOfFreedom is how many more points there are than terms.
	degreesOfFreedom int
}

const (
	// A few medians can fall on a line by luck, so none is trusted beyond minNoise.
	minNoise = 0.01
	// uncheckedNoise is assumed when there are no degrees of freedom.
	uncheckedNoise = 0.1
	// Terms whose scaled columns are worse conditioned than this are collinear.
	maxCondition = 1e6
)

// hasRates reports whether each cost is known to within half of itself. A
// fragment's need only be above zero: without it the fit would go on, and be worse.
func (r *regression) hasRates(rates []term) bool {
	return !slices.ContainsFunc(rates, func(t term) bool {
		return r.cost[t] <= r.margin[t] || t != perFragment && r.cost[t] <= 2*r.margin[t]
	})
}

// regress minimises the squares of the relative residuals. It returns nil if
// the observations cannot tell the terms apart.
func regress(observations []observation, terms ...term) *regression {
	rows, columns := len(observations), len(terms)
	if rows < columns {
		return nil
	}
	design, scales := mat.NewDense(rows, columns, nil), make([]float64, columns)
	for j, t := range terms {
		for _, o := range observations {
			scales[j] = math.Hypot(scales[j], o.units[t]/o.seconds)
		}
		if scales[j] == 0 {
			return nil
		}
		for i, o := range observations {
			design.Set(i, j, o.units[t]/o.seconds/scales[j])
		}
	}
	var svd mat.SVD
	if !svd.Factorize(design, mat.SVDThin) || svd.Cond() > maxCondition {
		return nil
	}
	unexplained := mat.NewVecDense(rows, nil)
	for i, o := range observations {
		unexplained.SetVec(i, 1-o.known/o.seconds)
	}
	var solution mat.VecDense
	svd.SolveVecTo(&solution, unexplained, columns)

	r := &regression{points: rows, degreesOfFreedom: rows - columns}
	for j, t := range terms {
		r.cost[t] = solution.AtVec(j) / scales[j]
	}
	r.measureResiduals(observations)
	var v mat.Dense
	svd.VTo(&v)
	noise := r.noise()
	for j, t := range terms {
		norm := 0.0
		for k, singular := range svd.Values(nil) {
			norm = math.Hypot(norm, v.At(j, k)/singular)
		}
		r.margin[t] = noise * norm / scales[j]
	}
	return r
}

// seconds is the model's time, in which fragments are posted while bytes move.
func (r *regression) seconds(o observation) float64 {
	cost := func(t term) float64 { return r.cost[t] * o.units[t] }
	if r.cost[perFragment] > 0 && o.units[perByte] > 0 && o.units[perFragment] > 0 {
		return cost(perRun) + max(cost(perByte), cost(perFragment))
	}
	return o.known + cost(perRun) + cost(perByte) + cost(perWrittenByte) + cost(perFragment) + cost(perPage) + cost(perChunk)
}

// isFarBetterThan guards against a richer model that only fits the noise.
func (r *regression) isFarBetterThan(other *regression) bool {
	return r != nil && (other == nil || other.rms > minNoise+1.5*r.rms)
}

// showsFragments reports whether posting made some pattern far slower than its
// bytes explain. One such pattern hardly shows in the rms, if the others scatter.
func (r *regression) showsFragments(observations []observation) bool {
	const clearlySlower = 0.5
	return r != nil && slices.ContainsFunc(observations, func(o observation) bool {
		unfragmented := r.cost[perRun] + r.cost[perByte]*o.units[perByte] + r.cost[perFragment]
		return min(o.seconds, r.seconds(o)) > unfragmented*(1+max(clearlySlower, r.noise()))
	})
}

func (r *regression) measureResiduals(observations []observation) {
	squares := 0.0
	r.worst, r.leastBytes = 0, math.Inf(1)
	for _, o := range observations {
		r.leastBytes = min(r.leastBytes, o.units[perByte]+o.units[perWrittenByte])
		residual := r.seconds(o)/o.seconds - 1
		squares += residual * residual
		if math.Abs(residual) >= math.Abs(r.worst) {
			r.worst, r.worstPattern = residual, o.pattern
		}
	}
	r.rms = math.Sqrt(squares / float64(r.points))
}

// noise is the relative error of one observation, widened for a 90% interval.
func (r *regression) noise() float64 {
	if r.degreesOfFreedom == 0 {
		return uncheckedNoise
	}
	freedom := float64(r.degreesOfFreedom)
	deviation := r.rms * math.Sqrt(float64(r.points)/freedom)
	return max(minNoise, deviation*distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(0.95))
}

// fitCosts returns nil unless the rates can be told from a latency, which it
// keeps only if it is clearly above zero.
func fitCosts(observations []observation, rates ...term) *regression {
	r := regress(observations, append([]term{perRun}, rates...)...)
	if r == nil || !r.hasRates(rates) {
		return nil
	}
	// A small flow pays for a fragment too, so its time fixes the sum better than either part.
	if r.cost[perRun] > 0 && r.cost[perRun]+r.cost[perFragment] > r.margin[perRun] {
		return r
	}
	r = regress(observations, rates...)
	if r == nil || !r.hasRates(rates) {
		return nil
	}
	return r
}

const maxSplits = 256

// fitFragments fits a fragment cost too. A pattern is limited either by its bytes
// or, if its fragments are small, by posting them. This tries each fragment size
// as the boundary between the two.
func fitFragments(ctx context.Context, observations []observation, progress func(done, total int)) (best *regression, err error) {
	fragmentSize := func(o observation) float64 { return o.units[perByte] / o.units[perFragment] }
	sorted := slices.SortedStableFunc(slices.Values(observations), func(a, b observation) int {
		return cmp.Compare(fragmentSize(a), fragmentSize(b))
	})
	for split := 1; split < len(sorted); split += 1 + len(sorted)/maxSplits {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if progress != nil {
			progress(split, len(sorted))
		}
		assigned := slices.Clone(sorted)
		for i := range assigned {
			if i < split {
				assigned[i].units[perByte] = 0
			} else {
				assigned[i].units[perFragment] = 0
			}
		}
		// With no degrees of freedom, any times would fit.
		fitted := fitCosts(assigned, perByte, perFragment)
		if fitted == nil || fitted.degreesOfFreedom == 0 {
			continue
		}
		fitted.measureResiduals(sorted)
		if best == nil || fitted.rms < best.rms {
			best = fitted
		}
	}
	return best, nil
}
