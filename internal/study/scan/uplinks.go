package scan

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/study/attribution"
	"github.com/ctperf/ctperf/report"
)

// An uplink is a link that some ranks share, and that slows them when they use it together.
type uplink struct {
	finding
	// crossing has the flows that it slowed most.
	crossing
	// isolatedRatio is the log ratio of a flow that crosses it alone.
	isolatedRatio float64
}

func (u *uplink) holds(rank int) bool {
	_, inside := slices.BinarySearch(u.Ranks, rank)
	return inside
}

func (u *uplink) crosses(a, b int) bool { return u.holds(a) != u.holds(b) }

// carries reports whether a flow is one of those that it slowed most, in any round with their pairs.
func (u *uplink) carries(f *flow) bool {
	return u.test.applies(f) && u.crosses(f.src, f.dst) && u.holds(f.src) == u.outward && f.load%2 == u.load%2
}

// isUplinks reports whether a confirmed uplink explains a flow.
func (s *Scan) isUplinks(t *test, f *flow) bool {
	return slices.ContainsFunc(s.uplinks, func(u uplink) bool {
		limit := u.isolatedRatio + t.isolated.slow
		if !f.isolated {
			// Flows share a full link unevenly.
			limit = math.Log(2 * u.Slowdown)
		}
		return u.test == t && (u.crosses(f.src, f.dst) || u.everywhere) && t.excess(f) <= limit
	})
}

// slowsInIsolation reports whether a confirmed uplink between two ranks is slower than a port.
func (s *Scan) slowsInIsolation(a, b int) bool {
	return slices.ContainsFunc(s.uplinks, func(u uplink) bool { return u.isolatedRatio > u.test.isolated.slow && u.crosses(a, b) })
}

// retestUplinks looks for shared links among the slow flows that no port explains.
func (s *Scan) retestUplinks(ctx context.Context) (err error) {
	t := s.bandwidthTest(report.BetweenHosts)
	if t == nil {
		return nil
	}
	ports := portsOf(s.explain(t))
	flows := slices.DeleteFunc(slices.Clone(s.flows), func(f *flow) bool { return f.purpose != discovering || !t.applies(f) })
	distance := func(f *flow) int { return max(f.src-f.dst, f.dst-f.src) }
	slices.SortStableFunc(flows, func(a, b *flow) int { return distance(a) - distance(b) })
	problem := attribution.Problem{Hosts: s.hosts, Slow: t.together.slow}
	for _, f := range flows {
		problem.Routes = append(problem.Routes, attribution.Route{
			Src: f.src, Dst: f.dst, LogRatio: max(t.excess(f), 0), Weight: 1, Significant: true, Load: f.load, Explained: t.isPorts(f, ports),
		})
	}
	if problem.Groups, err = s.groupsUnderLoad(ctx, t, problem, flows); err != nil {
		return err
	}
	causes := problem.EveryUplink()
	if causes == nil && s.leaves() == nil {
		problem.Groups = append(problem.Groups, s.slowRuns(t, flows, problem.Groups, ports)...)
	}
	if causes == nil {
		causes = problem.ExplainByUplinks()
		if u := s.bisectionAtFault(t, problem, flows, causes); u != nil {
			return s.confirm(ctx, []uplink{*u}, ports)
		}
	}
	var suspects []uplink
	chosen := make(map[int]bool)
	for _, cause := range causes {
		u := uplink{finding: finding{Finding: cause, test: t}}
		for _, i := range cause.Routes {
			u.flows = append(u.flows, flows[i])
		}
		u.chooseLoad(chosen)
		suspects = append(suspects, u)
	}
	return s.confirm(ctx, suspects, ports)
}

// isPorts reports whether a slow port explains all of a flow's slowness.
func (t *test) isPorts(f *flow, ports slowPorts) bool {
	return ports.covers(f) && t.logRatio(f) <= math.Log(ports.slowdown(f))+t.together.slow
}

// chooseLoad finds the flows that it slowed most. It favours the rounds that are chosen
// already, so that one retest serves many uplinks.
func (u *uplink) chooseLoad(chosenRounds map[int]bool) {
	harm := make(map[int]float64)
	for _, f := range u.flows {
		key, favour := 2*f.load, 1.0
		if u.holds(f.src) {
			key++
		}
		if chosenRounds[f.round] {
			favour = 2
		}
		harm[key] += favour * u.test.excess(f)
	}
	worst := slices.MaxFunc(slices.Sorted(maps.Keys(harm)), func(a, b int) int { return cmp.Compare(harm[a], harm[b]) })
	u.load, u.outward = worst/2, worst%2 == 1
	chosenRounds[u.load/2] = true
}

// confirm measures again the pairs that cross each uplink, together and then a few
// alone. It keeps those that slow the flows together more than alone.
func (s *Scan) confirm(ctx context.Context, suspects []uplink, ports slowPorts) (err error) {
	together := make(map[int][]*flow)
	var slow []uplink
	alone := newSelection()
	for _, u := range suspects {
		round := u.load / 2
		if together[round] == nil && len(together) < mostRetests {
			together[round], err = s.measure(ctx, s.roundAcross(round, suspects), retesting)
			if err != nil {
				return err
			}
		}
		if u.weigh(s, together[round], ports) {
			slow = append(slow, u)
		}
	}
	// Each gets a pair before any gets its second.
	for _, u := range slices.Repeat(slow, 2) {
		u.addHealthiest(alone, ports)
	}
	flows, err := s.measureIsolated(ctx, alone, retesting)
	for _, u := range slow {
		fastest := math.Inf(1)
		for _, f := range flows {
			if u.test.applies(f) && u.crosses(f.src, f.dst) && u.holds(f.src) == u.outward {
				fastest = min(fastest, u.test.cost(f))
			}
		}
		if math.Log(medianOf(u.flows, u.test.cost)/fastest) > u.test.together.slow {
			u.isolatedRatio = math.Log(fastest / u.test.isolated.cost)
			s.uplinks = append(s.uplinks, u)
		}
	}
	return err
}

// roundAcross returns a round with only the pairs that cross the uplinks which it is to test.
func (s *Scan) roundAcross(round int, suspects []uplink) summary.PairRound {
	again := s.rounds[round]
	again.Pairs = slices.DeleteFunc(s.withoutUnreachable(again.Pairs), func(pair summary.Pair) bool {
		return !slices.ContainsFunc(suspects, func(u uplink) bool { return u.load/2 == round && u.crosses(pair[0], pair[1]) })
	})
	return again
}

// weigh takes its figures from the retest, and reports whether its flows were slow again.
func (u *uplink) weigh(s *Scan, retest []*flow, ports slowPorts) bool {
	t := u.test
	carried := slices.DeleteFunc(slices.Clone(retest), func(f *flow) bool { return !u.carries(f) })
	u.flows = slices.DeleteFunc(slices.Clone(carried), func(f *flow) bool { return t.isPorts(f, ports) })
	if len(u.flows) == 0 || medianOf(u.flows, t.excess) <= t.together.slow {
		return false
	}
	// The link is full until the last flow that it limits ends. A slower port's flow has then moved only a part.
	full := slices.MaxFunc(u.flows, func(a, b *flow) int { return cmp.Compare(a.large.median, b.large.median) }).large.median
	u.measuredGbps, u.expectedGbps = 0, 0
	for _, f := range carried {
		u.measuredGbps += s.gbps(max(full, f.large.median))
		u.expectedGbps += s.gbps(t.together.cost / f.nominal * max(1/t.shareOf(f), ports.slowdown(f)))
	}
	u.Slowdown = math.Exp(medianOf(u.flows, t.excess))
	return u.measuredGbps < u.expectedGbps
}

// addHealthiest selects one more of its pairs, with healthy ports if it has such.
func (u *uplink) addHealthiest(n *selection, ports slowPorts) {
	flows := slices.Clone(u.flows)
	slices.SortStableFunc(flows, func(a, b *flow) int { return cmp.Compare(ports.slowdown(a), ports.slowdown(b)) })
	_ = slices.ContainsFunc(flows, func(f *flow) bool { return n.add(f.src, f.dst) })
}
