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
	// load and outward say which flows it slowed most.
	load    int
	outward bool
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
		return u.test == t && u.crosses(f.src, f.dst) && t.excess(f) <= limit
	})
}

// slowsEvenAlone reports whether a confirmed uplink between two ranks is slower than a port.
func (s *Scan) slowsEvenAlone(a, b int) bool {
	return slices.ContainsFunc(s.uplinks, func(u uplink) bool { return u.isolatedRatio > u.test.isolated.slow && u.crosses(a, b) })
}

// retestUplinks looks for shared links among the slow flows that no port explains.
// It tries the leaves, then each host, and last the ranks that are left as one group,
// since the ranks of a leaf may never have been paired with each other.
func (s *Scan) retestUplinks(ctx context.Context) error {
	i := slices.IndexFunc(s.tests, func(t *test) bool { return t.symptom == report.LowBandwidth && t.scope == report.BetweenHosts })
	if i < 0 {
		return nil
	}
	t := s.tests[i]
	ports := s.portsOf(s.explain(t))
	if _, err := s.confirm(ctx, s.findUplinks(t, ports, s.groupsOf), ports); err != nil {
		return err
	}
	hosts := s.findUplinks(t, ports, s.sharedHosts)
	// Hosts that were loaded together could not be told from a leaf.
	for i, confirmed := 0, true; i < min(len(hosts), mostRetests) && confirmed; i++ {
		var err error
		if confirmed, err = s.confirm(ctx, hosts[i:i+1], ports); err != nil {
			return err
		}
	}
	_, err := s.confirm(ctx, s.findUplinks(t, ports, mostlySlow), ports)
	return err
}

func (s *Scan) sharedHosts(attribution.Problem) (groups [][]int) {
	for _, ranks := range s.onHost {
		if len(ranks) > 1 {
			groups = append(groups, ranks)
		}
	}
	return groups
}

// mostlySlow returns, as one group, the ranks that are slow with most of their partners.
func mostlySlow(p attribution.Problem) [][]int {
	lead := make([]int, len(p.Hosts))
	for _, r := range p.Routes {
		vote := -1
		if r.Explained {
			vote = 0
		} else if r.LogRatio > p.Slow {
			vote = 1
		}
		lead[r.Src], lead[r.Dst] = lead[r.Src]+vote, lead[r.Dst]+vote
	}
	var ranks []int
	for rank := range lead {
		if lead[rank] > 0 {
			ranks = append(ranks, rank)
		}
	}
	if len(ranks) < 2 || 2*len(ranks) > len(lead) {
		return nil
	}
	return [][]int{ranks}
}

// isPorts reports whether a slow port explains all of a flow's slowness.
func (t *test) isPorts(f *flow, ports slowPorts) bool {
	return ports.covers(f) && t.logRatio(f) <= math.Log(ports.slowdown(f))+t.together.slow
}

func (s *Scan) findUplinks(t *test, ports slowPorts, groups func(attribution.Problem) [][]int) (found []uplink) {
	flows := slices.DeleteFunc(slices.Clone(s.flows), func(f *flow) bool { return f.purpose != surveying || !t.applies(f) })
	distance := func(f *flow) int { return max(f.src-f.dst, f.dst-f.src) }
	slices.SortStableFunc(flows, func(a, b *flow) int { return distance(a) - distance(b) })
	problem := attribution.Problem{Hosts: s.hosts, Slow: t.together.slow}
	for _, f := range flows {
		problem.Routes = append(problem.Routes, attribution.Route{
			Src: f.src, Dst: f.dst, LogRatio: max(t.excess(f), 0), Weight: 1, Significant: true, Load: f.load,
			Explained: t.isPorts(f, ports) || t.isSlow(f) && s.isUplinks(t, f),
		})
	}
	problem.Groups = groups(problem)
	chosen := make(map[int]bool)
	for _, cause := range problem.ExplainByUplinks() {
		u := uplink{finding: finding{Finding: cause, test: t}}
		for _, i := range cause.Routes {
			u.flows = append(u.flows, flows[i])
		}
		u.chooseLoad(chosen)
		found = append(found, u)
	}
	return found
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
func (s *Scan) confirm(ctx context.Context, suspects []uplink, ports slowPorts) (confirmed bool, err error) {
	together := make(map[int][]*flow)
	var slow []uplink
	alone := newSelection()
	for _, u := range suspects {
		round := u.load / 2
		if together[round] == nil && len(together) < mostRetests {
			together[round], err = s.measure(ctx, s.crossing(round, suspects), retesting)
			if err != nil {
				return false, err
			}
		}
		if u.weigh(s, together[round], ports) {
			slow = append(slow, u)
			u.addHealthiest(alone, ports)
		}
	}
	if len(slow) == 0 {
		return false, nil
	}
	flows, err := s.measureAlone(ctx, alone, retesting)
	for _, u := range slow {
		fastest := math.Inf(1)
		for _, f := range flows {
			if u.test.applies(f) && u.crosses(f.src, f.dst) && u.holds(f.src) == u.outward {
				fastest = min(fastest, u.test.cost(f))
			}
		}
		if math.Log(medianOf(u.flows, u.test.cost)/fastest) > u.test.together.slow {
			u.isolatedRatio = math.Log(fastest / u.test.isolated.cost)
			s.uplinks, confirmed = append(s.uplinks, u), true
		}
	}
	return confirmed, err
}

// crossing returns a round with only the pairs that cross the uplinks which it is to test.
func (s *Scan) crossing(round int, suspects []uplink) summary.PairRound {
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
		u.expectedGbps += s.gbps(t.together.cost / f.nominal * max(1/f.share, ports.slowdown(f)))
	}
	u.Slowdown = math.Exp(medianOf(u.flows, t.excess))
	return true
}

// addHealthiest selects two of its pairs, with healthy ports if it has such.
func (u *uplink) addHealthiest(n *selection, ports slowPorts) {
	flows := slices.Clone(u.flows)
	slices.SortStableFunc(flows, func(a, b *flow) int { return cmp.Compare(ports.slowdown(a), ports.slowdown(b)) })
	for _, f := range flows[:min(len(flows), 2)] {
		n.add(f.src, f.dst)
	}
}
