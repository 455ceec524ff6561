package scan

import (
	"cmp"
	"context"
	"slices"

	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/study/attribution"
	"github.com/ctperf/ctperf/report"
)

const (
	// controlPairs is how many healthy pairs of each scope are measured alone.
	controlPairs = 4
	// confirmations is how often a suspect must be slow alone.
	confirmations = 2
	// mostRetests bounds the rounds of each kind of retest, and mostPairs the suspect pairs in one.
	mostRetests, mostPairs = 4, 64
)

// A selection gathers the disjoint pairs of a round.
type selection struct {
	pairs []summary.Pair
	busy  map[int]bool
	// controls holds the routes that are known to be healthy.
	controls map[summary.Pair]bool
	// mayWait is whether its last pairs can be left to a later round.
	mayWait bool
}

func newSelection() *selection {
	return &selection{busy: make(map[int]bool), controls: make(map[summary.Pair]bool)}
}

// add reports whether both ranks were free.
func (n *selection) add(a, b int) bool {
	if n.busy[a] || n.busy[b] {
		return false
	}
	n.pairs, n.busy[a], n.busy[b] = append(n.pairs, summary.Pair{a, b}), true, true
	return true
}

// makeRoom drops the last pair, if it may wait and others remain.
func (n *selection) makeRoom(scope report.Scope, c *cluster) bool {
	last := len(n.pairs) - 1
	if pair := n.pairs[last]; n.mayWait && last >= 2 && !n.controls[pair] && c.scopeOf(pair[0], pair[1]) == scope {
		n.pairs, n.busy[pair[0]], n.busy[pair[1]] = n.pairs[:last], false, false
		return true
	}
	return false
}

// addControls adds some healthy pairs of a scope, from all over the cluster. Both their
// directions were healthy in the survey, if there are such pairs. It reports whether any was free.
func (s *Scan) addControls(n *selection, scope report.Scope, count int) (added bool) {
	var both, one []*flow
	for i := 0; i+1 < len(s.flows); i += 2 {
		there, back := s.flows[i], s.flows[i+1]
		if there.scope != scope || there.purpose != surveying {
			continue
		}
		if healthy := slices.DeleteFunc([]*flow{there, back}, func(f *flow) bool { return !s.isHealthy(f) }); len(healthy) == 2 {
			both = append(both, there)
		} else {
			one = append(one, healthy...)
		}
	}
	pool := both
	if len(both) == 0 {
		pool = one
	}
	// A large prime stride visits all of the pool, and each round starts elsewhere.
	const stride = 1_000_003
	for i := 0; i < len(pool) && count > 0; i++ {
		if f := pool[(len(s.rounds)+i*stride)%len(pool)]; n.add(f.src, f.dst) {
			n.controls[summary.Pair{f.src, f.dst}], n.controls[summary.Pair{f.dst, f.src}] = true, len(both) > 0
			count, added = count-1, true
		}
	}
	return added
}

// measureAlone runs some pairs one after another. It adds controls, so that drift shows in them too.
func (s *Scan) measureAlone(ctx context.Context, n *selection, why purpose) ([]*flow, error) {
	for _, scope := range []report.Scope{report.BetweenHosts, report.WithinHost} {
		if why == controlling {
			s.addControls(n, scope, controlPairs)
		} else if slices.ContainsFunc(n.pairs, func(p summary.Pair) bool { return s.scopeOf(p[0], p[1]) == scope }) {
			for tries := 0; !s.addControls(n, scope, 1) && tries < 2 && n.makeRoom(scope, &s.cluster); {
				tries++
			}
		}
	}
	flows, err := s.measure(ctx, summary.PairRound{Name: "controls", Pairs: n.pairs, Bytes: s.Size, Isolated: true}, why)
	for _, f := range flows {
		f.control = n.controls[summary.Pair{f.src, f.dst}]
	}
	s.calibrate()
	return flows, err
}

func (s *Scan) measureControls(ctx context.Context) error {
	_, err := s.measureAlone(ctx, newSelection(), controlling)
	return err
}

// isSuspect reports whether a rank lacks a healthy flow of a scope, in either direction.
func (s *Scan) isSuspect(rank int, scope report.Scope) bool {
	lacks := func(t *test, sends bool) bool {
		return !slices.ContainsFunc(s.byRank[rank], func(f *flow) bool { return (f.src == rank) == sends && t.clears(f) })
	}
	return s.hasPeers(rank, scope) && slices.ContainsFunc(s.tests, func(t *test) bool { return t.scope == scope && (lacks(t, true) || lacks(t, false)) })
}

// retestPorts measures each suspect rank alone against known good partners.
func (s *Scan) retestPorts(ctx context.Context) error {
	for range mostRetests {
		n := newSelection()
		n.mayWait = true
		for _, scope := range []report.Scope{report.BetweenHosts, report.WithinHost} {
			suspect := make([]bool, len(s.ranks))
			for rank := range suspect {
				suspect[rank] = s.isSuspect(rank, scope)
			}
			for rank := range suspect {
				if suspect[rank] {
					_ = slices.ContainsFunc(s.partnersFor(rank, scope, suspect), func(partner int) bool { return n.add(rank, partner) })
				}
			}
		}
		if len(n.pairs) == 0 {
			break
		}
		if _, err := s.measureAlone(ctx, n, retesting); err != nil {
			return err
		}
	}
	return nil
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
	retested, reached := make(map[int]bool), false
	for _, f := range flows {
		if partner := f.other(rank); f.isolated && !s.slowsEvenAlone(rank, partner) {
			retested[partner] = true
		} else if f.purpose != sizing || f.failure != "" {
			met = append(met, partner)
		}
		reached = reached || f.failure == ""
	}
	// Each further try of a rank that reaches nobody costs a timeout.
	if len(retested) >= confirmations || !reached && len(retested) > 0 && len(flows) > 4 {
		return nil
	}
	unfit := func(partner int) bool {
		return partner == rank || retested[partner] || s.scopeOf(rank, partner) != scope || s.slowsEvenAlone(rank, partner)
	}
	for _, others := range s.reachOf(rank, scope) {
		good := slices.DeleteFunc(slices.Concat(met, others), func(partner int) bool { return suspect[partner] || unfit(partner) })
		if len(good) > 0 {
			return good
		}
	}
	if !reached {
		return nil
	}
	return slices.DeleteFunc(met, unfit)
}

// reachOf lists the ranks that one could be paired with, from the most fitting.
func (s *Scan) reachOf(rank int, scope report.Scope) [][]int {
	if scope == report.WithinHost {
		return [][]int{s.onHost[s.hosts[rank]]}
	} else if s.railsApart {
		return [][]int{s.onRail[s.rails[rank]]}
	}
	return slices.Concat([][]int{s.onRail[s.rails[rank]]}, s.onRail)
}

// retestPairs measures alone the slow pairs that nothing else explains.
func (s *Scan) retestPairs(ctx context.Context) error {
	for range mostRetests {
		n := newSelection()
		n.mayWait = true
		for _, f := range s.doubtfulFlows() {
			if len(n.pairs) < mostPairs {
				n.add(f.src, f.dst)
			}
		}
		if len(n.pairs) == 0 {
			break
		}
		flows, err := s.measureAlone(ctx, n, retesting)
		if err != nil {
			return err
		}
		// If the worst of many were all healthy, the rest are noise too.
		if len(n.pairs) >= mostPairs && !slices.ContainsFunc(flows, func(f *flow) bool { return !s.isHealthy(f) }) {
			break
		}
	}
	return nil
}

// doubtfulFlows returns the bad flows that no port, host or uplink explains and that
// have not been measured alone often enough, the worst first.
func (s *Scan) doubtfulFlows() (flows []*flow) {
	severity := make(map[*flow]float64)
	for _, t := range s.tests {
		ports := portsOf(s.explain(t))
		for _, f := range s.flows {
			if !t.isSlow(f) || ports.covers(f) || s.isUplinks(t, f) {
				continue
			}
			alone := s.isolatedLike(f)
			if enough := len(alone) >= confirmations || !t.isTimed() && len(alone) > 0; !enough && !slices.ContainsFunc(alone, t.clears) {
				flows = append(flows, f)
				// A pair that is slow alone goes first, to be confirmed.
				severity[f] = max(severity[f], t.excess(f)/t.levelFor(f).slow+1e3*float64(len(alone)))
			}
		}
	}
	slices.SortStableFunc(flows, func(a, b *flow) int { return cmp.Compare(severity[b], severity[a]) })
	return flows
}

// isolatedLike returns the measurements alone of a flow's route.
func (s *Scan) isolatedLike(f *flow) []*flow {
	return slices.DeleteFunc(slices.Clone(s.byRank[f.src]), func(other *flow) bool { return !other.isolated || other.src != f.src || other.dst != f.dst })
}

// slowPorts holds the slowdown of the ranks that are to blame, as senders and as receivers.
type slowPorts struct{ out, in map[int]float64 }

func portsOf(findings []finding) slowPorts {
	ports := slowPorts{make(map[int]float64), make(map[int]float64)}
	for _, found := range findings {
		for _, rank := range found.Members() {
			if found.Kind == attribution.Sender || found.Kind == attribution.Host {
				ports.out[rank] = found.Slowdown
			}
			if found.Kind == attribution.Receiver || found.Kind == attribution.Host {
				ports.in[rank] = found.Slowdown
			}
		}
	}
	return ports
}

// slowdown is 0 for a flow whose ports are healthy.
func (p slowPorts) slowdown(f *flow) float64 { return max(p.out[f.src], p.in[f.dst]) }

func (p slowPorts) covers(f *flow) bool { return p.slowdown(f) > 0 }
