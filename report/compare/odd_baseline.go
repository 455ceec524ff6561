package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

const (
	// minUsualBaselines is the fewest that can show another to be odd.
	minUsualBaselines = 3
	// oddRate bounds how often each group of figures calls a usual baseline odd. It
	// is low because the baselines that are left then understate the noise.
	oddRate = 0.003
	// An odd baseline is this much slower or faster than the others, however steady
	// they are. Healthy flows that share a link end sooner if they happen to take turns.
	minSlowerRatio, minFasterRatio = 1.05, 1.15
	// minOddShare is the share of the patterns' figures in which it differs, unless a pool
	// shows it. Among many patterns, every run has a few that stray.
	minOddShare = 0.1
	// minSpread stands in for that of baselines that agree exactly.
	minSpread = 1e-3
)

func farEnough(ratio float64) bool { return ratio > minSlowerRatio || ratio < 1/minFasterRatio }

// An oddBaseline differs from the others by more than their noise explains.
type oddBaseline struct {
	index int
	// figure is where that is clearest. Its Base is the others', and its New is the odd one's.
	figure Check
}

func (o oddBaseline) warning(name string) report.Warning {
	return warning("odd-baseline", fmt.Sprintf("the baseline %q is unlike the others, and is set aside: for %s, its %s is %s against their %s",
		name, o.figure.subject(), o.figure.title(), text.Milliseconds(o.figure.New), text.Milliseconds(o.figure.Base)))
}

// oddBaselines finds a minority that the other baselines disown, in order of index.
// It tries the largest minority first, since two odd runs would hide each other.
func oddBaselines(pairs []samplePair, baselines int) []oddBaseline {
	most := min((baselines-1)/2, baselines-minUsualBaselines)
	if most < 1 {
		return nil
	}
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(pair samplePair) bool {
		return len(pair.baseMedians) < baselines || pair.spec.dependsOn != "" || pair.spec.tail
	})
	order := farthestFirst(pairs, baselines)
	for count := most; count > 0; count-- {
		// Bonferroni's correction covers both directions, and each choice of so many runs.
		rate := oddRate / 2 / combin.GeneralizedBinomial(float64(baselines), float64(count))
		if odd := disowned(pairs, order[:count], order[count:], rate); odd != nil {
			slices.SortFunc(odd, func(a, b oddBaseline) int { return cmp.Compare(a.index, b.index) })
			return odd
		}
	}
	return nil
}

// farthestFirst orders the baselines by their distance from the median, in units
// of the median absolute deviation, which a minority cannot widen.
func farthestFirst(pairs []samplePair, baselines int) []int {
	distances := func(medians []float64) []float64 {
		center, all := math.Log(median(medians)), logs(medians)
		for i := range all {
			all[i] = math.Abs(all[i] - center)
		}
		return all
	}
	units := spreads(pairs, func(medians []float64) float64 { return median(distances(medians)) })
	scores, order := make([]float64, baselines), make([]int, baselines)
	for i, pair := range pairs {
		center := median(pair.baseMedians)
		for run, distance := range distances(pair.baseMedians) {
			if farEnough(pair.baseMedians[run] / center) {
				scores[run] += math.Pow(distance/max(units[i].size, minSpread), 2)
			}
		}
	}
	for run := range order {
		order[run] = run
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return order
}

// disowned returns nil unless every candidate lies outside the noise of the usual baselines.
func disowned(pairs []samplePair, candidates, usual []int, rate float64) (odd []oddBaseline) {
	rest := slices.Clone(pairs)
	var tests [testGroups]int
	for i, pair := range pairs {
		rest[i].baseMedians = make([]float64, len(usual))
		for n, run := range usual {
			rest[i].baseMedians[n] = pair.baseMedians[run]
		}
		tests[pair.group()]++
	}
	usualSpreads := spreads(rest, logStdDev)
	for _, run := range candidates {
		var outside []Check
		for i, pair := range rest {
			pair.nextMedian = pairs[i].baseMedians[run]
			ratio := pair.nextMedian / median(pair.baseMedians)
			noise := pair.nextRun(usualSpreads[i])
			noise.Sigma = max(noise.Sigma, minSpread)
			distance := math.Abs(math.Log(ratio))
			unlikely := farEnough(ratio) && noise.Survival(distance) <= rate/float64(tests[pair.group()])
			// A few runs give a bound so wide that it would admit a pool that is plainly apart.
			apart := pair.isPool() && distance > max(math.Log(largePooledRatio), strayDeviations*noise.Sigma)
			if unlikely || apart {
				outside = append(outside, pair.check())
			}
		}
		inPool := slices.ContainsFunc(outside, func(c Check) bool { return c.subject().isPool() })
		if len(outside) == 0 || !inPool && float64(len(outside)) < minOddShare*float64(tests[stageTests]) {
			return nil
		}
		clearest := slices.MaxFunc(outside, func(a, b Check) int { return cmp.Compare(max(a.Ratio, 1/a.Ratio), max(b.Ratio, 1/b.Ratio)) })
		odd = append(odd, oddBaseline{run, clearest})
	}
	return odd
}

// setAsideOdd removes the odd baselines from the pairing, and notes them in the
// result. It returns the samples of what is left.
func (p *pairing) setAsideOdd(result *Result) []samplePair {
	pairs := p.samplePairs()
	// Predictions differ by their fabrics, which is not noise.
	if p.baselines[0].Report.IsPrediction() {
		return pairs
	}
	odd := oddBaselines(pairs, len(p.baselines))
	if odd == nil {
		return pairs
	}
	for _, o := range odd {
		name := p.baselines[o.index].Name
		result.OddBaselines, result.Warnings = append(result.OddBaselines, name), append(result.Warnings, o.warning(name))
	}
	result.Warnings = append(result.Warnings, levelChange(p.baselines, odd)...)
	p.baselines = slices.Clone(p.baselines)
	for _, o := range slices.Backward(odd) {
		p.baselines = slices.Delete(p.baselines, o.index, o.index+1)
		for i := range p.matches {
			p.matches[i].base = slices.Delete(p.matches[i].base, o.index, o.index+1)
		}
	}
	return p.samplePairs()
}
