package attribution

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// Hosts returns each rank's host, of the ranks that a report lists.
func Hosts(worldSize int, ranks []report.Rank) []string {
	hosts := make([]string, worldSize)
	for _, r := range ranks {
		if r.Rank >= 0 && r.Rank < worldSize {
			hosts[r.Rank] = r.Host
		}
	}
	return hosts
}

// HostsOf returns the known hosts of some ranks, each once.
func HostsOf(ranks []int, hosts []string) (names []string) {
	seen := map[string]bool{"": true}
	for _, rank := range ranks {
		if name := hosts[rank]; !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}

// Members returns the ranks that are, or are behind, a cause.
func (c Cause) Members() []int {
	switch c.Kind {
	case Host, Uplink:
		return c.Ranks
	case Pair:
		return []int{c.Rank, c.Dst}
	default:
		return []int{c.Rank}
	}
}

// RankOn names a rank and its host, if that is known.
func RankOn(rank int, hosts []string) string {
	if hosts[rank] == "" {
		return fmt.Sprint("rank ", rank)
	}
	return fmt.Sprintf("rank %d on %q", rank, hosts[rank])
}

// Traffic completes "everything …", as in `into rank 3 on "node1"`.
func (c Cause) Traffic(hosts []string) string {
	rank := func(rank int) string { return RankOn(rank, hosts) }
	switch c.Kind {
	case Receiver:
		return "into " + rank(c.Rank)
	case Sender:
		return "out of " + rank(c.Rank)
	case Pair:
		return fmt.Sprintf("from %s to %s", rank(c.Rank), rank(c.Dst))
	case Host:
		return fmt.Sprintf("to or from host %q", hosts[c.Rank])
	}
	uplink := "over the uplink of ranks " + RankList(c.Ranks)
	switch names := HostsOf(c.Ranks, hosts); len(names) {
	case 0:
		return uplink
	case 1:
		return fmt.Sprintf("%s on %q", uplink, names[0])
	default:
		return fmt.Sprintf("%s (%s, from %q to %q)", uplink, text.Count(len(names), "host"), names[0], names[len(names)-1])
	}
}

// RankList writes ranks that are in order as "0-3,8", and leaves out the middle of a long list.
func RankList(ranks []int) string {
	const mostSpans = 6
	spans := text.Spans(ranks)
	if len(spans) > mostSpans {
		spans = slices.Concat(spans[:mostSpans-2], []string{"…"}, spans[len(spans)-1:])
	}
	return strings.Join(spans, ",")
}

// Locate names a cause's ranks, hosts and devices.
func (c Cause) Locate(hosts []string, ranks []report.Rank) report.SuspectDetails {
	details := report.SuspectDetails{Ranks: c.Ranks}
	if c.Kind == Uplink || c.Kind == Pair {
		details.Hosts = HostsOf(c.Members(), hosts)
	}
	var gpus, nics []string
	add := func(list *[]string, name string) {
		if !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
	for _, r := range ranks {
		if c.Kind == Uplink || r.Rank != c.Rank && !slices.Contains(c.Ranks, r.Rank) {
			continue
		}
		if r.GPU != nil {
			add(&gpus, r.GPU.UUID)
		}
		for _, nic := range r.NICs {
			add(&nics, nic.Name)
		}
	}
	details.GPU, details.NIC = strings.Join(gpus, ","), strings.Join(nics, ",")
	return details
}
