package page

import (
	"cmp"
	"slices"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A flow's own rate misleads: on a healthy link it is low if the flow is small, is paged
// or shares a port. So the map's colour compares a flow with the others of its kind.

// A flowKind holds what changes a healthy link's rate.
type flowKind struct {
	scope                          scope
	path, op, srcMemory, dstMemory string
	blockSize, bounceSize          int64
	shards                         int
	isIsolated                     bool
}

type scope int

const (
	betweenHosts scope = iota
	withinHost
	withinRank
)

// A timing is a flow that took ms, in which its busier port had to move load bytes.
type timing struct {
	load, ms float64
	slowdown **float64
}

// slowdowns gives, for each flow of each pattern, its isolated latency over that of a
// typical flow of its kind and load. A flow with no isolated run is compared with other
// such flows, by total latency. It is nil for a flow that was not timed.
func slowdowns(r *report.Report) [][]*float64 {
	hostOf := make(map[int]string)
	for i := range r.Ranks {
		hostOf[r.Ranks[i].Rank] = r.Ranks[i].Host
	}
	scopeOf := func(f report.Flow) scope {
		switch {
		case f.Src == f.Dst:
			return withinRank
		case hostOf[f.Src] != "" && hostOf[f.Src] == hostOf[f.Dst]:
			return withinHost
		}
		return betweenHosts
	}
	all, byKind := make([][]*float64, len(r.Patterns)), make(map[flowKind][]timing)
	for i := range r.Patterns {
		p := &r.Patterns[i]
		all[i] = make([]*float64, len(p.Flows))
		for j, load := range loads(p.Flows, scopeOf, r.Baseline == report.BaselineSenderAlone) {
			f := p.Flows[j]
			if ms := cmp.Or(f.IsolatedLatencyMs, f.LatencyMs); load > 0 && ms != nil && *ms > 0 {
				kind := flowKind{scopeOf(f), f.Path, p.Op, p.SrcMemory, p.DstMemory, p.BlockSize, p.BounceSize, p.Shards, f.IsolatedLatencyMs != nil}
				byKind[kind] = append(byKind[kind], timing{load, *ms, &all[i][j]})
			}
		}
	}
	for _, flows := range byKind {
		compareWithTypical(flows)
	}
	return all
}

// loads gives the bytes that each flow's busier port moves before the flow is
// done, if the pattern's flows share their ports evenly.
func loads(flows []report.Flow, scopeOf func(report.Flow) scope, senderAlone bool) []float64 {
	type port struct {
		rank     int
		scope    scope
		receives bool
	}
	users := make(map[port][]int)
	for i, f := range flows {
		out, in := port{f.Src, scopeOf(f), false}, port{f.Dst, scopeOf(f), true}
		users[out] = append(users[out], i)
		if !senderAlone {
			users[in] = append(users[in], i)
		}
	}
	load := make([]float64, len(flows))
	for _, sharing := range users {
		slices.SortFunc(sharing, func(a, b int) int { return cmp.Compare(flows[a].Bytes, flows[b].Bytes) })
		done := 0.0
		for n, i := range sharing {
			bytes := float64(flows[i].Bytes)
			load[i] = max(load[i], done+bytes*float64(len(sharing)-n))
			done += bytes
		}
	}
	return load
}

// compareWithTypical takes a time to be a fixed delay plus load ÷ rate. The delay is
// only known to lie between 0 and longestDelay, so a flow gets the benefit of that doubt.
func compareWithTypical(flows []timing) {
	delay := longestDelay(flows)
	withNoDelay, withDelay := medianSlope(flows, timing{}), medianSlope(flows, timing{ms: delay})
	for _, f := range flows {
		a, b := f.load*withNoDelay, delay+f.load*withDelay
		typical := min(max(f.ms, min(a, b)), max(a, b))
		*f.slowdown = new(text.Round(f.ms/typical, 4))
	}
}

// longestDelay is the part of the quickest flow's time that the rate of larger flows does not explain.
func longestDelay(flows []timing) float64 {
	quickest := slices.MinFunc(flows, func(a, b timing) int { return cmp.Compare(a.ms, b.ms) })
	larger := slices.DeleteFunc(slices.Clone(flows), func(f timing) bool { return f.load < 2*quickest.load })
	if len(larger) == 0 {
		return quickest.ms
	}
	return max(0, quickest.ms-quickest.load*medianSlope(larger, quickest))
}

// medianSlope gives the milliseconds for each byte beyond a point. It weighs flows
// by their load, since small ones say little of a rate.
func medianSlope(flows []timing, from timing) float64 {
	slope := func(f timing) float64 { return (f.ms - from.ms) / (f.load - from.load) }
	slices.SortFunc(flows, func(a, b timing) int { return cmp.Compare(slope(a), slope(b)) })
	total := 0.0
	for _, f := range flows {
		total += f.load
	}
	middle, below := 0, flows[0].load
	for below < total/2 {
		middle++
		below += flows[middle].load
	}
	return slope(flows[middle])
}
