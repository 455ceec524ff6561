package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// pools has the whole workload, each class, and then the patterns of each
// receiver, sender and host. The new run's classes and hosts group every run's
// patterns, so that a change in them cannot move a figure.
func (p *pairing) pools() []pool {
	if p.hasKVBench() {
		return nil
	}
	pools, seen := []pool{{members: p.matches}}, make(map[string]bool)
	add := func(s subject, indexes []int) {
		members := make([]match, len(indexes))
		for n, i := range indexes {
			members[n] = p.matches[i]
		}
		pools, seen[fmt.Sprint(indexes)] = append(pools, pool{s, members}), true
	}
	byClass := make(map[string][]int)
	for i, m := range p.matches {
		byClass[m.next.Class] = append(byClass[m.next.Class], i)
	}
	for i, m := range p.matches {
		if class := m.next.Class; class != "" && byClass[class][0] == i {
			add(subject{class: class}, byClass[class])
		}
	}
	byEndpoint, withFlows := p.patternsByEndpoint()
	for _, e := range slices.SortedFunc(maps.Keys(byEndpoint), compareEndpoints) {
		// A second test of the same patterns would only take power from the first.
		if indexes := byEndpoint[e]; len(indexes) > 1 && len(indexes) < withFlows && !seen[fmt.Sprint(indexes)] {
			add(subject{endpoint: e}, indexes)
		}
	}
	return pools
}

// An endpoint is a Receiver or a Sender, which have a rank, or a Host.
type endpoint struct {
	kind SuspectKind
	rank int
	host string
}

func (e endpoint) String() string {
	switch e.kind {
	case Receiver:
		return fmt.Sprint("patterns into rank ", e.rank)
	case Sender:
		return fmt.Sprint("patterns out of rank ", e.rank)
	default:
		return fmt.Sprintf("patterns on host %q", e.host)
	}
}

func compareEndpoints(a, b endpoint) int {
	order := []SuspectKind{Receiver, Sender, Host}
	return cmp.Or(cmp.Compare(slices.Index(order, a.kind), slices.Index(order, b.kind)), cmp.Compare(a.rank, b.rank), cmp.Compare(a.host, b.host))
}

// patternsByEndpoint indexes the patterns that have a flow at each endpoint, and
// counts those that have any. Pools take whole patterns and not flows, because a
// flow may slow down only because its neighbour sped up.
func (p *pairing) patternsByEndpoint() (indexes map[endpoint][]int, withFlows int) {
	indexes, hosts := make(map[endpoint][]int), make(map[int]string)
	for _, r := range p.ranks() {
		hosts[r.Rank] = r.Host
	}
	for i, m := range p.matches {
		if len(m.next.Flows) > 0 {
			withFlows++
		}
		for _, flow := range m.next.Flows {
			for _, e := range []endpoint{
				{kind: Receiver, rank: flow.Dst}, {kind: Sender, rank: flow.Src}, {kind: Host, host: hosts[flow.Dst]}, {kind: Host, host: hosts[flow.Src]},
			} {
				if known := indexes[e]; e != (endpoint{kind: Host}) && (len(known) == 0 || known[len(known)-1] != i) {
					indexes[e] = append(known, i)
				}
			}
		}
	}
	return indexes, withFlows
}
