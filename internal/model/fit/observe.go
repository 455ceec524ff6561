package fit

import (
	"github.com/ctperf/ctperf/report"
)

// A layout says which ranks share a host, so that their flows bypass the NICs.
type layout struct {
	// hostOf is nil if the report has one host, in which case each rank counts as a host.
	hostOf map[int]string
	// ranksPerHost is 0 unless the ranks fill several hosts evenly and in order.
	ranksPerHost int
}

func layoutOf(r *report.Report) layout {
	hostOf, hosts := make(map[int]string), make(map[string]bool)
	for i := range r.Ranks {
		hostOf[r.Ranks[i].Rank], hosts[r.Ranks[i].Host] = r.Ranks[i].Host, true
	}
	if len(hosts) < 2 || len(hostOf) != r.WorldSize {
		return layout{}
	}
	size := 1
	for hostOf[size] == hostOf[0] {
		size++
	}
	isEven := len(hosts) == (r.WorldSize+size-1)/size
	for rank, host := range hostOf {
		isEven = isEven && host == hostOf[rank-rank%size]
	}
	if !isEven {
		size = 0
	}
	return layout{hostOf, size}
}

func (l layout) isIntraHost(f report.Flow) bool {
	return f.Src == f.Dst || l.hostOf != nil && l.hostOf[f.Src] == l.hostOf[f.Dst]
}

// isIntraHostBound reports whether a pattern's slowest flow is within a host.
func (l layout) isIntraHostBound(p *report.Pattern) bool {
	crosses, intraHostMs, interHostMs := false, 0.0, 0.0
	for _, f := range p.Flows {
		slowest := &intraHostMs
		if !l.isIntraHost(f) {
			crosses, slowest = true, &interHostMs
		}
		if f.IsolatedLatencyMs != nil {
			*slowest = max(*slowest, *f.IsolatedLatencyMs)
		}
	}
	return !crosses || intraHostMs > interHostMs
}

// transfers are the observations of a report's flows, by what limited them.
type transfers struct {
	interHost, intraHost []observation
	// bounced are kept apart, so that their packing does not count against the links.
	bounced      []*report.Pattern
	hasFragments bool
	// kinds holds each operation with its pair of memory types.
	kinds map[[3]string]bool
}

func (t transfers) hasMemory(src, dst string) bool {
	return t.kinds[[3]string{"WRITE", src, dst}] || t.kinds[[3]string{"READ", src, dst}]
}

// shortestMs is a tick of the clock. Anything less was not measured.
const shortestMs = 1e-6

func isMeasured(s *report.Stat) bool { return s != nil && s.P50 >= shortestMs }

func observeTransfers(r *report.Report, l layout) transfers {
	all := transfers{kinds: make(map[[3]string]bool)}
	for i := range r.Patterns {
		p := &r.Patterns[i]
		switch {
		case len(p.Flows) == 0 || !isMeasured(p.IsolatedLatencyMs):
			continue
		case mayBeBounced(p):
			all.bounced = append(all.bounced, p)
			continue
		case l.isIntraHostBound(p):
			all.intraHost = append(all.intraHost, observe(p, l.isIntraHost))
		default:
			all.interHost = append(all.interHost, observe(p, func(f report.Flow) bool { return !l.isIntraHost(f) }))
			all.hasFragments = all.hasFragments || p.Fragments > int64(len(p.Flows))
		}
		all.kinds[[3]string{p.Op, p.SrcMemory, p.DstMemory}] = true
	}
	return all
}

// observe takes the bytes of the busiest link, and the fragments of the busiest initiator.
func observe(p *report.Pattern, counts func(report.Flow) bool) observation {
	o := observation{pattern: p.Name, seconds: p.IsolatedLatencyMs.P50 / 1e3, timed: p.IsolatedLatencyMs, units: byTerm{perRun: 1}}
	sent, received, posted := make(map[int]float64), make(map[int]float64), make(map[int]float64)
	for _, f := range p.Flows {
		initiator := f.Src
		if p.Op == "READ" {
			initiator = f.Dst
		}
		posted[initiator] += float64(fragmentsOf(p, f))
		o.units[perFragment] = max(o.units[perFragment], posted[initiator])
		if counts(f) {
			sent[f.Src] += float64(f.Bytes)
			received[f.Dst] += float64(f.Bytes)
			o.units[perByte] = max(o.units[perByte], sent[f.Src], received[f.Dst])
		}
	}
	return o
}

func fragmentsOf(p *report.Pattern, f report.Flow) int64 {
	if p.BlockSize > 0 {
		return (f.Bytes-1)/p.BlockSize + 1
	}
	return min(f.Bytes, int64(max(1, p.Shards)))
}

// observeStorage takes the bytes of the busiest rank, or of all if they share a limit.
func observeStorage(r *report.Report, isShared bool) (observations []observation) {
	for i := range r.Patterns {
		for direction, s := range r.Patterns[i].Storage() {
			if !isMeasured(s.IsolatedLatencyMs) {
				continue
			}
			o := observation{pattern: r.Patterns[i].Name, seconds: s.IsolatedLatencyMs.P50 / 1e3, timed: s.IsolatedLatencyMs, units: byTerm{perRun: 1}}
			bytes := &o.units[perByte]
			if direction == "write" {
				bytes = &o.units[perWrittenByte]
			}
			for _, rank := range s.Ranks {
				*bytes = max(*bytes, float64(rank.Bytes))
			}
			if isShared {
				*bytes = float64(s.Bytes)
			}
			observations = append(observations, o)
		}
	}
	return observations
}
