package scan

import (
	"math"
	"slices"

	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/study/attribution"
)

// A finding is a cause of one symptom.
type finding struct {
	attribution.Finding
	test *test
	// flows has a measurement for each of the routes that it explains.
	flows []*flow
	// bothWays is set for a pair whose two directions are bad.
	bothWays bool
	// measuredGbps and expectedGbps are set if it shows only under load. They are sums over its flows.
	measuredGbps, expectedGbps float64
}

// explain attributes what a test has found in the flows that ran alone. Flows from the
// rounds count only in a route's favour, except that lost or wrong bytes always count.
func (s *Scan) explain(t *test) (findings []finding) {
	var flows []*flow
	var routes []attribution.Route
	index := make(map[summary.Pair]int)
	for _, f := range s.flows {
		if !t.applies(f) {
			continue
		}
		ratio := t.logRatioTo(t.isolated, f)
		if f.isolated {
			ratio = t.logRatio(f)
		}
		if t.isTimed() && (!f.isolated && ratio > t.isolated.slow/2 || ratio > t.isolated.slow && s.isUplinks(t, f)) {
			continue
		}
		route := attribution.Route{Src: f.src, Dst: f.dst, LogRatio: ratio, Weight: 1, Significant: true}
		i, seen := index[summary.Pair{f.src, f.dst}]
		switch {
		case !seen:
			index[summary.Pair{f.src, f.dst}], flows, routes = len(flows), append(flows, f), append(routes, route)
		// A route is slow if it always was, and broken if it ever was.
		case t.isTimed() == (ratio < routes[i].LogRatio):
			flows[i], routes[i] = f, route
		}
	}
	if !slices.ContainsFunc(routes, func(r attribution.Route) bool { return r.LogRatio > t.isolated.slow }) {
		return nil
	}
	problem := attribution.Problem{Routes: routes, Hosts: s.hosts, Slow: t.isolated.slow, Corroborated: true}
	if problem.Groups = s.leaves(); problem.Groups == nil {
		problem.Groups = problem.InferGroups()
	}
	for _, found := range problem.Explain() {
		f := finding{Finding: found, test: t}
		for _, i := range found.Routes {
			if routes[i].LogRatio > problem.Slow {
				f.flows = append(f.flows, flows[i])
			}
		}
		if found.Kind != attribution.Pair || !t.isTimed() || len(s.isolatedLike(f.flows[0])) >= confirmations {
			findings = append(findings, f)
		}
	}
	return findings
}

// joinHosts makes one finding of those that name every rank of a host. A host with
// one rank must be bad in both directions, or its port is the better answer.
func (s *Scan) joinHosts(findings []finding) (joined []finding) {
	isPort := func(f finding) bool { return f.Kind == attribution.Sender || f.Kind == attribution.Receiver }
	ports, at := portsOf(findings), make(map[string]int)
	for _, f := range findings {
		host := s.hosts[f.Rank]
		ranks := s.onHost[host]
		isHealthy := func(rank int) bool {
			out, in := ports.out[rank] > 0, ports.in[rank] > 0
			return !out && !in || len(ranks) == 1 && out != in
		}
		if f.Kind != attribution.Host && (!isPort(f) || slices.ContainsFunc(ranks, isHealthy)) {
			joined = append(joined, f)
		} else if i, seen := at[host]; seen {
			joined[i].absorb(f)
		} else {
			f.Cause = attribution.Cause{Kind: attribution.Host, Rank: ranks[0], Ranks: ranks}
			at[host], joined = len(joined), append(joined, f)
		}
	}
	return joined
}

// joinPairs makes one finding of a pair's two directions.
func joinPairs(findings []finding) (joined []finding) {
	at := make(map[summary.Pair]int)
	for _, f := range findings {
		if i, seen := at[summary.Pair{f.Dst, f.Rank}]; seen && f.Kind == attribution.Pair {
			joined[i].absorb(f)
			joined[i].bothWays = true
			continue
		} else if f.Kind == attribution.Pair {
			at[summary.Pair{f.Rank, f.Dst}] = len(joined)
		}
		joined = append(joined, f)
	}
	return joined
}

func (f *finding) absorb(other finding) {
	f.Routes, f.flows, f.SlowRoutes = slices.Concat(f.Routes, other.Routes), slices.Concat(f.flows, other.flows), f.SlowRoutes+other.SlowRoutes
	f.Slowdown = math.Exp(medianOf(f.flows, f.test.logRatio))
}

func medianOf(flows []*flow, figure func(*flow) float64) float64 {
	values := make([]float64, len(flows))
	for i, f := range flows {
		values[i] = figure(f)
	}
	return lowMedian(values)
}
