package page

import (
	"cmp"
	"slices"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A flow's own rate misleads: on a healthy link it is low if the flow is small, is paged
// or shares a port. So the map's colour compares a flow with the others of its kind.

// A flowKind holds what changes a healthy link's rate. The path is no part
// of it, since a link that fell back to a slow path is not healthy.
type flowKind struct {
	scope                    scope
	op, srcMemory, dstMemory string
	blockSize, bounceSize    int64
	shards                   int
	isIsolated               bool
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
	path     string
	pair     [2]int
	slowdown **float64
}

// slowdowns gives, for each flow of each pattern, its isolated latency over that of a
// typical flow of its kind and load. A flow with no isolated run is compared with other
// such flows, by total latency. It is nil for a flow that was not timed, and for one
// whose kind no other pair of ranks has.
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
				kind := flowKind{scopeOf(f), p.Op, p.SrcMemory, p.DstMemory, p.BlockSize, p.BounceSize, p.Shards, f.IsolatedLatencyMs != nil}
				byKind[kind] = append(byKind[kind], timing{load, *ms, f.Path, [2]int{f.Src, f.Dst}, &all[i][j]})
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

// compareWithTypical holds each flow against the path that would have carried
// it soonest, so a slow path shows even if most flows took it.
func compareWithTypical(flows []timing) {
	if !slices.ContainsFunc(flows, func(f timing) bool { return f.pair != flows[0].pair }) {
		return
	}
	byPath := make(map[string][]timing)
	for _, f := range flows {
		byPath[f.path] = append(byPath[f.path], f)
	}
	var paths []typicalLink
	for _, onPath := range byPath {
		paths = append(paths, typicalOf(onPath))
	}
	for _, f := range flows {
		slowdown := 0.0
		for _, path := range paths {
			slowdown = max(slowdown, f.ms/path.time(f))
		}
		*f.slowdown = new(text.Round(slowdown, 4))
	}
}

// A typicalLink takes a fixed delay plus a time for each byte. The delay is only
// known to lie between 0 and longestDelay, so there is a slope for each end.
type typicalLink struct{ delay, slopeWithNoDelay, slopeWithDelay float64 }

func typicalOf(flows []timing) typicalLink {
	delay := longestDelay(flows)
	return typicalLink{delay, typicalSlope(flows, timing{}), typicalSlope(flows, timing{ms: delay})}
}

// time gives the flow the benefit of the doubt about the delay.
func (l typicalLink) time(f timing) float64 {
	a, b := f.load*l.slopeWithNoDelay, l.delay+f.load*l.slopeWithDelay
	return min(max(f.ms, min(a, b)), max(a, b))
}

// longestDelay is the part of the quickest flow's time that the rate of larger flows does not explain.
func longestDelay(flows []timing) float64 {
	quickest := slices.MinFunc(flows, func(a, b timing) int { return cmp.Compare(a.ms, b.ms) })
	larger := slices.DeleteFunc(slices.Clone(flows), func(f timing) bool { return f.load < 2*quickest.load })
	if len(larger) == 0 {
		return quickest.ms
	}
	return max(0, quickest.ms-quickest.load*typicalSlope(larger, quickest))
}

// typicalSlope gives the milliseconds for each byte beyond a point: those of the median
// flow or of the median byte, whichever are fewer. Small flows say little of a rate
// and can outnumber the others, while one large slow flow can hold most of the bytes.
func typicalSlope(flows []timing, from timing) float64 {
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
	return slope(flows[min(middle, (len(flows)-1)/2)])
}
