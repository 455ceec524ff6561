package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/study/attribution"
	"github.com/ctperf/ctperf/report"
)

// isCleared reports whether a rank has a flow, out or in, that shows its port to be healthy.
func (s *Scan) isCleared(t *test, rank int, sends bool) bool {
	return slices.ContainsFunc(s.byRank[rank], func(f *flow) bool { return (f.src == rank) == sends && t.clears(f) && t.fills(f, sends) })
}

// suspectRanks says of each rank whether it lacks a healthy flow of a scope, in either direction.
func (s *Scan) suspectRanks(scope report.Scope) []bool {
	suspect := make([]bool, len(s.ranks))
	for rank := range suspect {
		suspect[rank] = s.hasPeers(rank, scope) && slices.ContainsFunc(s.tests, func(t *test) bool {
			return t.scope == scope && (!s.isCleared(t, rank, true) || !s.isCleared(t, rank, false))
		})
	}
	return suspect
}

// retestPorts measures each suspect rank alone against known good partners.
func (s *Scan) retestPorts(ctx context.Context) error {
	// Many suspects may have to share a few good partners.
	for range 2 * mostRetests {
		if err := s.tryAcrossRails(ctx); err != nil {
			return err
		}
		n := newSelection()
		n.mayWait = true
		for _, scope := range scopes {
			s.selectSuspects(n, scope)
		}
		if len(n.pairs) == 0 {
			break
		}
		if _, err := s.measureIsolated(ctx, n, retesting); err != nil {
			return err
		}
	}
	return nil
}

// selectSuspects gives the good partners first to the ranks that have been slow alone already.
func (s *Scan) selectSuspects(n *selection, scope report.Scope) {
	suspect := s.suspectRanks(scope)
	for _, again := range []bool{true, false} {
		for rank := range suspect {
			wasIsolated := func(f *flow) bool { return f.isolated && f.scope == scope }
			if suspect[rank] && !n.busy[rank] && slices.ContainsFunc(s.byRank[rank], wasIsolated) == again {
				_ = slices.ContainsFunc(s.partnersFor(rank, scope, suspect), func(partner int) bool { return n.add(rank, partner) })
			}
		}
	}
}

// partnersFor returns whom to measure a suspect against next, or nobody if it has
// been measured enough. Those that it was fastest with come first, so that no slow
// uplink lies between them.
func (s *Scan) partnersFor(rank int, scope report.Scope, suspect []bool) []int {
	flows := slices.DeleteFunc(slices.Clone(s.byRank[rank]), func(f *flow) bool { return f.scope != scope })
	slices.SortStableFunc(flows, func(a, b *flow) int {
		return cmp.Or(cmp.Compare(len(a.failure), len(b.failure)), cmp.Compare(a.purpose, b.purpose), cmp.Compare(a.large.median, b.large.median))
	})
	var met []int
	retested, withGood, reached := make(map[int]bool), make(map[int]bool), len(flows) == 0
	for _, f := range flows {
		if partner := f.other(rank); f.isolated && !s.slowsInIsolation(rank, partner) {
			retested[partner] = true
			if !suspect[partner] {
				withGood[partner] = true
			}
		} else if f.purpose != sizing || f.failure != "" {
			met = append(met, partner)
		}
		reached = reached || f.failure == ""
	}
	// Each further try of a rank that reaches nobody costs a timeout.
	if len(withGood) >= confirmations || !reached && len(withGood) > 0 && len(flows) > 4 {
		return nil
	}
	unfit := func(partner int) bool {
		return partner == rank || retested[partner] || s.scopeOf(rank, partner) != scope || s.slowsInIsolation(rank, partner)
	}
	good := slices.DeleteFunc(slices.Concat(met, s.reachOf(rank, scope)), func(partner int) bool { return suspect[partner] || unfit(partner) })
	// Two suspects can clear each other, and may have nobody else.
	if reached && (len(retested) == 0 || len(good) == 0 && len(retested) < confirmations) {
		return append(good, slices.DeleteFunc(met, unfit)...)
	}
	return good
}

// reachOf lists the ranks that one can be paired with. It leaves its rail only for want of partners there.
func (s *Scan) reachOf(rank int, scope report.Scope) []int {
	rail := s.onRail[s.rails[rank]]
	switch {
	case scope == report.WithinHost:
		return s.onHost[s.hosts[rank]]
	case len(rail) == 1, len(rail) <= confirmations && s.railsMeet != nil && *s.railsMeet:
		return slices.Concat(s.onRail...)
	}
	return rail
}

// tryAcrossRails learns whether rails reach each other, once a suspect needs that. Two good
// ranks try it, so that a dead port cannot pass for a rail-only fabric.
func (s *Scan) tryAcrossRails(ctx context.Context) error {
	if s.railsMeet != nil || len(s.onRail) < 2 {
		return nil
	}
	var good []int
	needed := false
	for rank, suspect := range s.suspectRanks(report.BetweenHosts) {
		if needed = needed || suspect && len(s.onRail[s.rails[rank]]) == confirmations; !suspect {
			good = append(good, rank)
		}
	}
	i := slices.IndexFunc(good, func(rank int) bool { return s.hosts[rank] != s.hosts[good[0]] && s.rails[rank] != s.rails[good[0]] })
	if !needed || i < 0 {
		return nil
	}
	flows, err := s.measure(ctx, summary.PairRound{Name: "across rails", Pairs: []summary.Pair{{good[0], good[i]}}, Bytes: s.Size, Isolated: true}, exploring)
	if s.railsMeet = new(len(flows) > 0); err == nil && !*s.railsMeet {
		s.Notice(fmt.Sprintf("ranks %d and %d are on different rails and did not reach each other, so retests keep to one rail", good[0], good[i]))
	}
	return err
}

// slowPorts holds the slowdown of the ranks that are to blame, as senders and as receivers.
type slowPorts struct{ out, in map[int]float64 }

func portsOf(findings []finding) slowPorts {
	ports := slowPorts{make(map[int]float64), make(map[int]float64)}
	for _, found := range findings {
		whole := found.Kind == attribution.Host || found.among
		for _, rank := range found.Members() {
			if found.Kind == attribution.Sender || whole {
				ports.out[rank] = found.Slowdown
			}
			if found.Kind == attribution.Receiver || whole {
				ports.in[rank] = found.Slowdown
			}
		}
	}
	return ports
}

// slowdown is 0 for a flow whose ports are healthy.
func (p slowPorts) slowdown(f *flow) float64 { return max(p.out[f.src], p.in[f.dst]) }

func (p slowPorts) covers(f *flow) bool { return p.slowdown(f) > 0 }
