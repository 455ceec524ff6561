package sweep

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ctperf/ctperf/report"
)

// A Ranking is a point's place among those with the same load.
type Ranking string

// The rankings. A load has one Best, or several that are Tied.
const (
	Best   Ranking = "best"
	Tied   Ranking = "tied"
	Behind Ranking = "behind"
)

const (
	// FewestRounds is how many it takes to rank measured points.
	FewestRounds = 3
	// leastLead keeps a steady but trifling difference from naming a winner.
	leastLead = 1.02
	// significance is two-sided. The leader must beat every other point, so among equal
	// points it wins no more often than this, however many there are. The loads share it.
	significance = 0.01
)

// loads returns the points' indexes, grouped by load, in order of first appearance.
func (r *Result) loads() [][]int {
	return r.groupBy(func(p Point) string { return p.load().String() })
}

func (p Point) load() Settings { return p.Settings.where(func(k key) bool { return k.load }) }

func (r *Result) groupBy(name func(Point) string) (groups [][]int) {
	indexOf := make(map[string]int)
	for i, p := range r.Points {
		named := name(p)
		group, known := indexOf[named]
		if !known {
			group, indexOf[named] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[group] = append(groups[group], i)
	}
	return groups
}

func (r *Result) figure(point int) float64 { return r.of(r.Points[point].Summary) }

// byFigure returns those of some points that passed, the fastest first.
func (r *Result) byFigure(points []int) []int {
	passed := slices.DeleteFunc(slices.Clone(points), func(i int) bool { return r.Points[i].Status != report.StatusOK })
	slices.SortStableFunc(passed, func(a, b int) int { return cmp.Compare(r.figure(a), r.figure(b)) })
	return passed
}

func (r *Result) hasTooFewRounds() bool { return !r.Predicted && r.Rounds < FewestRounds }

func (r *Result) rank() {
	if r.hasTooFewRounds() {
		return
	}
	loads := r.loads()
	for _, points := range loads {
		ordered := r.byFigure(points)
		if len(ordered) < 2 {
			continue
		}
		leader := &r.Points[ordered[0]]
		leader.Ranking = Best
		for _, i := range ordered[1:] {
			p := &r.Points[i]
			p.Ranking = Behind
			if !r.isBehind(i, ordered[0], significance/float64(len(loads))) {
				p.Ranking, leader.Ranking = Tied, Tied
			}
		}
		if len(loads) == 1 && leader.Ranking == Best {
			r.Best = &ordered[0]
		}
	}
}

func (r *Result) isBehind(point, leader int, significance float64) bool {
	return r.figure(point) > leastLead*r.figure(leader) && (r.Predicted || clearlySlower(r.Points[point].RunsMs, r.Points[leader].RunsMs, significance))
}

// clearlySlower makes two t tests on the logarithms, each at half the significance. The one
// that pairs the runs of each round cancels drift; the other has twice the degrees of freedom.
func clearlySlower(runs, leader []float64, significance float64) bool {
	var own, others, ratios []float64
	for round := range runs {
		own, others = append(own, math.Log(runs[round])), append(others, math.Log(leader[round]))
		ratios = append(ratios, own[round]-others[round])
	}
	n := float64(len(runs))
	exceeds := func(variance, freedom float64) bool {
		return stat.Mean(ratios, nil) > distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(1-significance/4)*math.Sqrt(variance/n)
	}
	return exceeds(stat.Variance(ratios, nil), n-1) || exceeds(stat.Variance(own, nil)+stat.Variance(others, nil), 2*n-2)
}

// alwaysAhead returns the value of an axis that wins at every combination of all else, if one does.
// It must win every time, so the tests need not share the significance.
func (r *Result) alwaysAhead(axis int) (winner Setting, found bool) {
	for _, c := range r.curves(axis) {
		ordered := r.byFigure(c.points)
		if len(ordered) < max(2, len(r.values(axis))) || found && r.Points[ordered[0]].Settings[axis] != winner ||
			slices.ContainsFunc(ordered[1:], func(i int) bool { return !r.isBehind(i, ordered[0], significance) }) {
			return winner, false
		}
		winner, found = r.Points[ordered[0]].Settings[axis], true
	}
	return winner, found
}
