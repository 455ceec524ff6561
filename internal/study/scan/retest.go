package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/run/summary"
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
	// mayWait is whether some of its pairs can be left to a later round.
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

// addControls adds some healthy pairs of a scope, from all over the cluster. Both their
// directions were healthy in discovery, if there are such pairs. It reports whether any was free.
func (s *Scan) addControls(n *selection, scope report.Scope, count int) (added bool) {
	var both, one []*flow
	for i := 0; i+1 < len(s.flows); i += 2 {
		there, back := s.flows[i], s.flows[i+1]
		if there.scope != scope || there.purpose != discovering {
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

// withControl adds one. If no healthy pair is free, it leaves one or two of many suspects to a later round.
func (s *Scan) withControl(n *selection, scope report.Scope) *selection {
	if s.addControls(n, scope, 1) || !n.mayWait {
		return n
	}
	fewer := newSelection()
	s.addControls(fewer, scope, 1)
	for _, pair := range n.pairs {
		if fewer.add(pair[0], pair[1]) && n.controls[pair] {
			back := summary.Pair{pair[1], pair[0]}
			fewer.controls[pair], fewer.controls[back] = true, n.controls[back]
		}
	}
	if fewer.mayWait = true; len(fewer.pairs) < 3 {
		return n
	}
	return fewer
}

// measureIsolated runs some pairs one after another. It adds controls, so that drift shows in them too.
func (s *Scan) measureIsolated(ctx context.Context, n *selection, why purpose) ([]*flow, error) {
	if len(n.pairs) == 0 {
		return nil, nil
	}
	for _, scope := range scopes {
		if why == retesting && slices.ContainsFunc(n.pairs, func(p summary.Pair) bool { return s.scopeOf(p[0], p[1]) == scope }) {
			n = s.withControl(n, scope)
		}
	}
	flows, err := s.measure(ctx, summary.PairRound{Name: fmt.Sprint("controls ", scopeWords(s.scopeOf(n.pairs[0][0], n.pairs[0][1]))), Pairs: n.pairs, Bytes: s.Size, Isolated: true}, why)
	for _, f := range flows {
		f.control = n.controls[summary.Pair{f.src, f.dst}]
	}
	s.calibrate()
	return flows, err
}

func (s *Scan) measureControls(ctx context.Context) error {
	for _, scope := range scopes {
		n := newSelection()
		s.addControls(n, scope, controlPairs)
		if _, err := s.measureIsolated(ctx, n, controlling); err != nil {
			return err
		}
	}
	return nil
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
		flows, err := s.measureIsolated(ctx, n, retesting)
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
