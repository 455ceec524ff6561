package scan

import (
	"context"
	"math"
	"slices"

	"github.com/ctperf/ctperf/internal/study/attribution"
)

// A crossing is the flows that leave a group, or enter it, in one load.
type crossing struct {
	load    int
	outward bool
}

// A part is some ranks that are slow to the others, and may have a link to themselves or share one.
type part struct {
	ranks []int
	flows map[crossing][]*flow
}

// groupsUnderLoad returns the sets of ranks that may share a slow link. The ranks of
// one leaf may never have been paired with each other, so it joins the parts that
// are slowed alike, unless one of them is as slow with the others idle.
func (s *Scan) groupsUnderLoad(ctx context.Context, t *test, problem attribution.Problem, flows []*flow) (groups [][]int, err error) {
	if leaves := s.leaves(); leaves != nil {
		for _, ranks := range s.onHost {
			// The ranks of a host may share a link too.
			if len(ranks) > 1 && !slices.ContainsFunc(leaves, func(leaf []int) bool { return slices.Equal(leaf, ranks) }) {
				leaves = append(leaves, ranks)
			}
		}
		return leaves, nil
	}
	var sets [][]part
	for _, p := range partsOf(problem, flows) {
		if i := slices.IndexFunc(sets, func(set []part) bool { return t.mayShare(set, p) }); i >= 0 {
			sets[i] = append(sets[i], p)
		} else {
			sets = append(sets, []part{p})
		}
	}
	// What holds for one part is taken to hold for all of its size.
	standsAlone := make(map[int]bool)
	for _, set := range sets {
		smallest := slices.MinFunc(set, func(a, b part) int { return len(a.ranks) - len(b.ranks) })
		if _, known := standsAlone[len(smallest.ranks)]; len(set) > 1 && !known && len(standsAlone) < mostRetests {
			if standsAlone[len(smallest.ranks)], err = s.isSlowByItself(ctx, t, smallest); err != nil {
				return nil, err
			}
		}
		var joined []int
		for _, p := range set {
			if standsAlone[len(smallest.ranks)] {
				groups = append(groups, p.ranks)
			} else {
				joined = append(joined, p.ranks...)
			}
		}
		if len(joined) > 1 {
			groups = append(groups, slices.Sorted(slices.Values(joined)))
		}
	}
	return groups, nil
}

// leaves is nil unless a fabric file has several.
func (s *Scan) leaves() [][]int {
	if s.Network == nil || len(s.Network.Leaves()) < 2 {
		return nil
	}
	return s.Network.Leaves()
}

// partsOf takes the flow of each of a problem's routes.
func partsOf(problem attribution.Problem, flows []*flow) (parts []part) {
	partOf := make(map[int]int)
	for i, ranks := range problem.InferParts() {
		parts = append(parts, part{ranks, make(map[crossing][]*flow)})
		for _, rank := range ranks {
			partOf[rank] = i + 1
		}
	}
	for i, f := range flows {
		from, to := partOf[f.src], partOf[f.dst]
		if from == to || problem.Routes[i].Explained {
			continue
		}
		for at, way := range map[int]crossing{from: {f.load, true}, to: {f.load, false}} {
			if at > 0 {
				parts[at-1].flows[way] = append(parts[at-1].flows[way], f)
			}
		}
	}
	return parts
}

// mayShare reports whether a part is slowed as a set of others is, whenever they
// cross together, and has no slow flow with them.
func (t *test) mayShare(set []part, p part) (alike bool) {
	for _, other := range set {
		for way, flows := range p.flows {
			if slices.ContainsFunc(flows, func(f *flow) bool {
				return t.isSlow(f) && (slices.Contains(other.ranks, f.src) || slices.Contains(other.ranks, f.dst))
			}) {
				return false
			} else if others := other.flows[way]; others != nil {
				own := medianOf(flows, t.excess)
				if math.Abs(own-medianOf(others, t.excess)) > 2*t.together.slow {
					return false
				}
				alike = alike || own > t.together.slow
			}
		}
	}
	return alike
}

// isSlowByItself runs again the flows of a part that were slowest, with no others.
func (s *Scan) isSlowByItself(ctx context.Context, t *test, p part) (bool, error) {
	u := uplink{finding: finding{test: t}}
	u.Ranks = p.ranks
	for _, flows := range p.flows {
		u.flows = append(u.flows, flows...)
	}
	u.chooseLoad(make(map[int]bool))
	retest, err := s.measure(ctx, s.roundAcross(u.load/2, []uplink{u}), retesting)
	retest = slices.DeleteFunc(slices.Clone(retest), func(f *flow) bool { return !u.carries(f) })
	return len(retest) > 0 && medianOf(retest, t.logRatio) > medianOf(p.flows[u.crossing], t.logRatio)-t.together.slow, err
}
