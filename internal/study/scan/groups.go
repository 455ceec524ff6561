package scan

import (
	"context"
	"math"
	"slices"

	"github.com/ctperf/ctperf/internal/run/summary"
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
	slowByItself := make(map[int]bool)
	for _, set := range sets {
		smallest := slices.MinFunc(set, func(a, b part) int { return len(a.ranks) - len(b.ranks) })
		if _, known := slowByItself[len(smallest.ranks)]; len(set) > 1 && !known && len(slowByItself) < mostRetests {
			if slowByItself[len(smallest.ranks)], err = s.isSlowByItself(ctx, t, smallest); err != nil {
				return nil, err
			}
		}
		var joined []int
		for _, p := range set {
			if slowByItself[len(smallest.ranks)] {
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

// slowRuns returns the runs of neighbouring hosts that were all slow to send, or to receive, in one
// load. Where a few flows cross a border at full rate, they find it better than the groups do.
func (s *Scan) slowRuns(t *test, flows []*flow, groups [][]int, ports slowPorts) (runs [][]int) {
	slow := make(map[crossing]map[int]bool)
	for _, f := range flows {
		for rank, way := range map[int]crossing{f.src: {f.load, true}, f.dst: {f.load, false}} {
			if t.isSlow(f) && slow[way] == nil {
				slow[way] = make(map[int]bool)
			}
			if t.isSlow(f) {
				slow[way][rank] = true
			}
		}
	}
	groupOf := make(map[int][]int)
	for _, group := range groups {
		for _, rank := range group {
			groupOf[rank] = group
		}
	}
	// A rank with a slow port says nothing of its uplink.
	isNew := func(run []int) bool {
		tells := func(rank int) bool { return ports.out[rank]+ports.in[rank] == 0 }
		outside := func(rank int) bool { _, in := slices.BinarySearch(run, rank); return !in && tells(rank) }
		return slices.ContainsFunc(run, func(rank int) bool {
			return tells(rank) && (groupOf[rank] == nil || slices.ContainsFunc(groupOf[rank], outside))
		})
	}
	for _, ranks := range slow {
		runs = append(runs, slices.DeleteFunc(s.runsAmong(ranks), func(run []int) bool { return !isNew(run) })...)
	}
	slices.SortFunc(runs, slices.Compare)
	return slices.CompactFunc(runs, slices.Equal)
}

// runsAmong returns the runs of several neighbours on a rail. Those of the same hosts are one.
func (c *cluster) runsAmong(ranks map[int]bool) (runs [][]int) {
	byEnds := make(map[[2]string][]int)
	for _, rail := range c.onRail {
		for first, end := 0, 0; first < len(rail); first = end + 1 {
			for end = first; end < len(rail) && ranks[rail[end]]; {
				end++
			}
			if end-first > 1 {
				ends := [2]string{c.hosts[rail[first]], c.hosts[rail[end-1]]}
				byEnds[ends] = append(byEnds[ends], rail[first:end]...)
			}
		}
	}
	for _, run := range byEnds {
		runs = append(runs, slices.Sorted(slices.Values(run)))
	}
	return runs
}

// bisectionAtFault is nil unless every cut of the cluster is slow, and the causes are no equal
// groups that explain that. Leaves cannot be inferred well where all are oversubscribed.
func (s *Scan) bisectionAtFault(t *test, problem attribution.Problem, flows []*flow, causes []attribution.Finding) *uplink {
	const nearlyAll, minSlowShare = 0.9, 0.75
	slow, explained, equal := 0, 0, true
	for _, r := range problem.Routes {
		if r.LogRatio > problem.Slow && !r.Explained {
			slow++
		}
	}
	for _, cause := range causes {
		explained, equal = explained+cause.SlowRoutes, equal && len(cause.Ranks) == len(causes[0].Ranks)
	}
	if s.leaves() != nil || equal && float64(explained) >= nearlyAll*float64(slow) {
		return nil
	}
	var u *uplink
	for _, name := range []string{"bisection 3", "bisection 1"} {
		round := slices.IndexFunc(s.rounds, func(r summary.PairRound) bool { return r.Name == name })
		across := slices.DeleteFunc(slices.Clone(flows), func(f *flow) bool { return f.load != 2*round })
		slowed := slices.DeleteFunc(slices.Clone(across), func(f *flow) bool { return !t.isSlow(f) })
		if len(slowed) < 2 || float64(len(slowed)) < minSlowShare*float64(len(across)) {
			return nil
		}
		var senders []int
		for _, f := range across {
			senders = append(senders, f.src)
		}
		slices.Sort(senders)
		u = &uplink{finding: t.newFinding(attribution.Cause{Kind: attribution.Uplink, Rank: senders[0], Ranks: senders}, slowed), crossing: crossing{2 * round, true}}
		u.everywhere = true
	}
	return u
}
