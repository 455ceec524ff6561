package attribution

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// ExplainByUplinks is Explain with no other kind of cause.
func (p Problem) ExplainByUplinks() []Finding {
	s := newSearch(p)
	return s.take(s.uplinks(), math.MaxInt, 0)
}

// EveryUplink is nil unless three groups or more have every rank that has a slow route, and all
// their uplinks are slow. It then names them all, though fewer would cover the routes.
func (p Problem) EveryUplink() (findings []Finding) {
	s := newSearch(p)
	candidates, behind := s.uplinks(), make([]bool, len(p.Hosts))
	for _, c := range candidates {
		for _, rank := range c.Ranks {
			behind[rank] = true
		}
	}
	elsewhere := func(r Route) bool { return r.LogRatio > p.Slow && !r.Explained && (!behind[r.Src] || !behind[r.Dst]) }
	if len(candidates) < 3 || len(candidates) < len(p.Groups) || slices.ContainsFunc(p.Routes, elsewhere) {
		return nil
	}
	for _, c := range candidates {
		findings = append(findings, s.attribute(c, nil))
		for _, i := range c.routes {
			s.explained[i] = s.Routes[i].Explained
		}
	}
	return findings
}

// uplinks has a candidate for each group with slow routes across its border. The
// smaller comes first, since the two sides of one border have the same routes.
func (s *search) uplinks() (candidates []candidate) {
	touching := make([][]int, len(s.Hosts))
	for i, r := range s.Routes {
		touching[r.Src], touching[r.Dst] = append(touching[r.Src], i), append(touching[r.Dst], i)
	}
	for _, ranks := range s.Groups {
		out, in := make(map[int][]int), make(map[int][]int)
		for _, rank := range ranks {
			for _, i := range touching[rank] {
				r := s.Routes[i]
				_, fromInside := slices.BinarySearch(ranks, r.Src)
				_, toInside := slices.BinarySearch(ranks, r.Dst)
				if !toInside {
					out[r.Load] = append(out[r.Load], i)
				} else if !fromInside {
					in[r.Load] = append(in[r.Load], i)
				}
			}
		}
		routes := slices.Concat(s.saturated(out), s.saturated(in))
		if len(routes) > 0 {
			slices.Sort(routes)
			candidates = append(candidates, candidate{Cause{Kind: Uplink, Rank: ranks[0], Ranks: ranks}, routes})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Or(len(a.Ranks)-len(b.Ranks), a.Rank-b.Rank) })
	return candidates
}

// saturated takes the routes that cross a link in one direction, by load. An uplink
// may slow only many flows at once, so it returns those of the heaviest loads, down
// to the lightest at which they still fit.
func (s *search) saturated(byLoad map[int][]int) (best []int) {
	loads := slices.SortedFunc(maps.Values(byLoad), func(a, b []int) int { return cmp.Or(len(b)-len(a), a[0]-b[0]) })
	var routes []int
	bestGain := 0.0
	for i, load := range loads {
		routes = append(routes, load...)
		if i+1 < len(loads) && len(loads[i+1]) == len(load) {
			continue
		}
		if gain := s.gain(candidate{Cause{Kind: Uplink}, routes}); gain > bestGain && s.spansRanks(routes) {
			best, bestGain = routes, gain
		}
	}
	return best
}

// spansRanks reports whether the slow ones among some routes have several senders
// and several receivers. Otherwise one port explains them.
func (s *search) spansRanks(routes []int) bool {
	senders, receivers := make(map[int]bool), make(map[int]bool)
	for _, i := range routes {
		if !s.explained[i] && s.isSlow(i) {
			senders[s.Routes[i].Src], receivers[s.Routes[i].Dst] = true, true
		}
		if len(senders) > 1 && len(receivers) > 1 {
			return true
		}
	}
	return false
}

// overlap takes two lists that are in order.
func overlap(a, b []int) bool {
	return slices.ContainsFunc(a, func(rank int) bool { _, found := slices.BinarySearch(b, rank); return found })
}
