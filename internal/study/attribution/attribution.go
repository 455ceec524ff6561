// Package attribution explains slow routes by the fewest causes. Both compare
// and scan name their suspects with it.
package attribution

import (
	"cmp"
	"math"
	"slices"

	"github.com/ctperf/ctperf/report"
)

// A Kind is a part of a cluster, as a suspect spells it.
type Kind string

// The kinds.
const (
	Receiver Kind = "receiver"
	Sender   Kind = "sender"
	Pair     Kind = "pair"
	Host     Kind = "host"
	Uplink   Kind = "uplink"
)

// A Route is what was measured from one rank to another.
type Route struct {
	Src, Dst int
	// LogRatio is the logarithm of its time over the time that was expected.
	LogRatio float64
	// Weight is low for a route that is noisy.
	Weight float64
	// Significant is whether its being slow is reason enough to look for a cause.
	Significant bool
	// FineIsolated is whether it was slow only beside other traffic. It then is no cause in itself.
	FineIsolated bool
	// Explained is whether a cause is known already. It still loads the links that it crosses.
	Explained bool
	// Load is the same for routes that were in flight together.
	Load int
}

// A Cause is a part of the cluster that may be slow.
type Cause struct {
	Kind Kind
	// Rank is the sender of a Pair, and the lowest of Ranks. Dst is set for a Pair.
	Rank, Dst int
	// Ranks are those of a Host, or those behind an Uplink.
	Ranks []int
}

// A Finding is a cause, with what it explains.
type Finding struct {
	Cause
	// Routes indexes those that it explains and no earlier finding does. It
	// covers Covered in all, and SlowRoutes of its own are slow.
	Routes              []int
	Covered, SlowRoutes int
	// Slowdown is their median ratio.
	Slowdown float64
	// Twin, if set, covers the same routes, so the measurements cannot tell the two apart.
	Twin *Cause
}

// A Problem is some routes to explain.
type Problem struct {
	Routes []Route
	// Hosts is by rank, and empty for a rank whose host is unknown.
	Hosts []string
	// Groups are the sets of ranks that may share an uplink, each in order.
	Groups [][]int
	// Slow is the LogRatio above which a route is slow.
	Slow float64
	// Corroborated is for measurements that were made to tell causes apart. A rank
	// then needs slow routes with two others, and a host needs them on most of its ranks.
	Corroborated bool
}

// A cause must have slowed this share of the routes that it covers.
const minSlowShare = 0.75

// A candidate is a cause, with the indexes of the routes that it covers.
type candidate struct {
	Cause
	routes []int
}

// A search is greedy: each step takes the cause that removes most of the squared change that is left.
type search struct {
	Problem
	explained []bool
	// common is the log ratio that all routes share.
	common float64
}

func newSearch(p Problem) *search {
	s := &search{Problem: p, explained: make([]bool, len(p.Routes))}
	for i, r := range p.Routes {
		s.explained[i] = r.Explained
	}
	return s
}

// Explain returns every cause that the routes call for, the most telling first.
func (p Problem) Explain() []Finding {
	s := newSearch(p)
	return s.take(s.candidates(), math.MaxInt, 0)
}

// ExplainChange is Explain for routes that may all have changed. It returns at most
// so many causes, and the ratio that is common to nearly all routes, or 0.
func (p Problem) ExplainChange(most int) (findings []Finding, common float64) {
	// A further cause must explain this share of what the first one does.
	const minGainShare = 0.05
	s := newSearch(p)
	candidates := s.candidates()
	if change := s.commonChange(candidates); change > s.Slow {
		common, s.common, s.Slow = math.Exp(change), change, change+s.Slow
	}
	findings = s.take(candidates, most, minGainShare)
	if i := slices.IndexFunc(candidates, s.coversAll); common != 0 && i >= 0 && slices.Contains(s.explained, false) {
		// One host has every route, so it is what they have in common.
		s.Slow -= s.common
		return append(findings, s.attribute(candidates[i], candidates)), 0
	}
	return findings, common
}

func (s *search) take(candidates []candidate, most int, minGainShare float64) (findings []Finding) {
	firstGain := 0.0
	for len(findings) < most {
		best, bestGain := candidate{}, 0.0
		for _, c := range candidates {
			// Of causes that fit equally well, the earlier one wins.
			if gain := s.gain(c); gain > bestGain*(1+1e-9) {
				best, bestGain = c, gain
			}
		}
		firstGain = cmp.Or(firstGain, bestGain)
		if bestGain <= firstGain*minGainShare {
			break
		}
		findings = append(findings, s.attribute(s.preferReceiver(best, candidates), candidates))
		if best.Kind == Uplink {
			// A rank is behind one uplink.
			candidates = slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return c.Kind == Uplink && overlap(c.Ranks, best.Ranks) })
		}
	}
	return findings
}

func (s *search) coversAll(c candidate) bool { return len(c.routes) == len(s.Routes) }

// commonChange is the median change if nearly all routes are slow and no one
// rank has them all. Blaming each host in turn would explain nothing.
func (s *search) commonChange(candidates []candidate) float64 {
	var changes []float64
	for _, r := range s.Routes {
		changes = append(changes, r.LogRatio)
	}
	if len(changes) == 0 || slices.ContainsFunc(candidates, func(c candidate) bool { return c.Kind != Host && s.coversAll(c) }) {
		return 0
	}
	// One slow host of two or three covers most routes, so the rest must be slow too.
	stat := report.NewStat(changes)
	if low := stat.Percentile(10); low > s.Slow && low > stat.P50/2 {
		return stat.P50
	}
	return 0
}

// preferReceiver blames a rank as a receiver, not as a sender, if that explains at
// least half as much. A slow port delays the acknowledgements of its sends too.
func (s *search) preferReceiver(best candidate, candidates []candidate) candidate {
	i := slices.IndexFunc(candidates, func(c candidate) bool { return c.Kind == Receiver && c.Rank == best.Rank })
	if best.Kind == Sender && i >= 0 && s.gain(candidates[i]) >= s.gain(best)/2 {
		return candidates[i]
	}
	return best
}

func (s *search) isSlow(route int) bool { return s.Routes[route].LogRatio > s.Slow }

// gain is the weighted squared change that a candidate would explain, or 0 if it
// does not fit.
func (s *search) gain(c candidate) float64 {
	var sum, weight, unexplained, slow float64
	significant, slowIsolated := false, false
	for _, i := range c.routes {
		if r := s.Routes[i]; !s.explained[i] {
			sum, weight, unexplained = sum+r.Weight*(r.LogRatio-s.common), weight+r.Weight, unexplained+1
			if s.isSlow(i) {
				slow, significant, slowIsolated = slow+1, significant || r.Significant, slowIsolated || !r.FineIsolated
			}
		}
	}
	switch {
	case !significant || sum <= 0 || slow < minSlowShare*unexplained:
	case slow < 2 && (!slowIsolated || s.Corroborated && c.Kind != Pair):
	case s.Corroborated && c.Kind == Host && !s.slowsMostRanks(c):
	default:
		return sum * sum / weight
	}
	return 0
}

func (s *search) slowsMostRanks(c candidate) bool {
	slowed := make(map[int]bool)
	for _, i := range c.routes {
		for _, rank := range []int{s.Routes[i].Src, s.Routes[i].Dst} {
			if !s.explained[i] && s.isSlow(i) && slices.Contains(c.Ranks, rank) {
				slowed[rank] = true
			}
		}
	}
	return float64(len(slowed)) >= minSlowShare*float64(len(c.Ranks))
}

func (s *search) attribute(c candidate, all []candidate) Finding {
	f := Finding{Cause: c.Cause, Covered: len(c.routes)}
	var changes []float64
	for _, i := range c.routes {
		if !s.explained[i] {
			f.Routes, changes, s.explained[i] = append(f.Routes, i), append(changes, s.Routes[i].LogRatio), true
			if s.isSlow(i) {
				f.SlowRoutes++
			}
		}
	}
	f.Slowdown = math.Exp(report.NewStat(changes).P50)
	same := func(other candidate) bool {
		return other.Kind != c.Kind && other.Kind != Host && other.Kind != Uplink && slices.Equal(other.routes, c.routes)
	}
	if i := slices.IndexFunc(all, same); i >= 0 {
		f.Twin = &all[i].Cause
	}
	return f
}

// candidates puts receivers first, since a port's queue is at its receiving end.
func (s *search) candidates() (candidates []candidate) {
	type key struct {
		kind      Kind
		rank, dst int
	}
	ranksOf := RanksByHost(s.Hosts)
	covered := make(map[key][]int)
	for i, r := range s.Routes {
		keys := []key{{Receiver, r.Dst, 0}, {Sender, r.Src, 0}, {Pair, r.Src, r.Dst}}
		for _, host := range slices.Compact([]string{s.Hosts[r.Src], s.Hosts[r.Dst]}) {
			// For a host with one rank, Sender and Receiver are more specific.
			if ranks := ranksOf[host]; host != "" && len(ranks) > 1 {
				keys = append(keys, key{Host, ranks[0], 0})
			}
		}
		for _, k := range keys {
			covered[k] = append(covered[k], i)
		}
	}
	for k, routes := range covered {
		c := candidate{Cause{Kind: k.kind, Rank: k.rank, Dst: k.dst}, routes}
		if k.kind == Host {
			c.Ranks = ranksOf[s.Hosts[k.rank]]
		}
		if slices.ContainsFunc(routes, s.isSlow) {
			candidates = append(candidates, c)
		}
	}
	order := []Kind{Receiver, Sender, Pair, Host}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind)), cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Dst, b.Dst))
	})
	return append(candidates, s.uplinks()...)
}

// RanksByHost takes each rank's host.
func RanksByHost(hosts []string) map[string][]int {
	ranks := make(map[string][]int)
	for rank, host := range hosts {
		ranks[host] = append(ranks[host], rank)
	}
	return ranks
}
