package scan

import (
	"math"
	"slices"

	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/study/attribution"
	"github.com/ctperf/ctperf/report"
)

// A finding is a cause of one symptom.
type finding struct {
	attribution.Finding
	test *test
	// flows has a measurement for each of the routes that it explains.
	flows []*flow
	// bothWays is set for a pair whose two directions are bad.
	bothWays bool
	// among is set for ranks that are all bad with each other, and had no good partner to try.
	among bool
	// everywhere is set for an uplink that stands for many. Its ranks are the lower half.
	everywhere bool
	// measuredGbps and expectedGbps are set if it shows only under load. They are sums over its flows.
	measuredGbps, expectedGbps float64
}

// routesOf returns what a test has found in the flows that ran alone, with a flow for each route. Flows
// from the rounds count only in a route's favour, except that lost or wrong bytes always count.
func (s *Scan) routesOf(t *test) (routes []attribution.Route, flows []*flow) {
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
		if !f.isolated && (!t.fills(f, true) || !t.fills(f, false)) {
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
	return routes, flows
}

// explain attributes a test's routes.
func (s *Scan) explain(t *test) (findings []finding) {
	if !slices.ContainsFunc(s.flows, func(f *flow) bool { return t.isSlow(f) && (f.isolated || !t.isTimed()) }) {
		return nil
	}
	routes, flows := s.routesOf(t)
	var unassigned []*flow
	for i, r := range routes {
		if r.LogRatio <= t.isolated.slow {
			continue
		}
		// Between two suspects, a route cannot say which is to blame.
		if t.scope == report.BetweenHosts && !s.isCleared(t, r.Src, true) && !s.isCleared(t, r.Dst, false) {
			routes[i].Explained, unassigned = true, append(unassigned, flows[i])
		}
	}
	problem := attribution.Problem{Routes: routes, Hosts: s.hosts, Slow: t.isolated.slow, Corroborated: true}
	if problem.Groups = s.leaves(); problem.Groups == nil {
		problem.Groups = problem.InferGroups()
	}
	var pairs []*flow
	for _, f := range t.findings(problem, flows) {
		if f.Kind == attribution.Pair {
			pairs = append(pairs, f.flows...)
		} else {
			findings = append(findings, f)
		}
	}
	groups, rest := s.groupByRail(t, slices.DeleteFunc(unassigned, portsOf(findings).covers))
	return slices.Concat(findings, groups, s.explainPairs(t, append(pairs, rest...)))
}

// findings takes the flow of each of a problem's routes.
func (t *test) findings(problem attribution.Problem, flows []*flow) (findings []finding) {
	for _, found := range problem.Explain() {
		f := finding{Finding: found, test: t}
		for _, i := range found.Routes {
			if problem.Routes[i].LogRatio > problem.Slow {
				f.flows = append(f.flows, flows[i])
			}
		}
		findings = append(findings, f)
	}
	return findings
}

// explainPairs takes the bad routes that are left. Lost or wrong bytes may come and go,
// so two such routes name the rank that they share, whatever its others did.
func (s *Scan) explainPairs(t *test, flows []*flow) (findings []finding) {
	if t.isTimed() {
		for _, f := range flows {
			if len(s.isolatedLike(f)) >= confirmations {
				findings = append(findings, t.newFinding(attribution.Cause{Kind: attribution.Pair, Rank: f.src, Dst: f.dst}, []*flow{f}))
			}
		}
		return findings
	}
	problem := attribution.Problem{Hosts: s.hosts, Slow: t.isolated.slow, Corroborated: true}
	for _, f := range flows {
		problem.Routes = append(problem.Routes, attribution.Route{Src: f.src, Dst: f.dst, LogRatio: 1, Weight: 1, Significant: true})
	}
	return t.findings(problem, flows)
}

func (t *test) newFinding(cause attribution.Cause, flows []*flow) finding {
	found := attribution.Finding{Cause: cause, Routes: make([]int, len(flows)), SlowRoutes: len(flows), Slowdown: math.Exp(medianOf(flows, t.logRatio))}
	return finding{Finding: found, test: t, flows: flows}
}

// groupByRail makes one finding of a rail, or of all rails, on which several pairs are
// bad and no good partner tells their ends apart. It returns the other flows.
func (s *Scan) groupByRail(t *test, flows []*flow) (groups []finding, rest []*flow) {
	byRail := make([][]*flow, len(s.onRail))
	for _, f := range flows {
		byRail[s.rails[f.src]] = append(byRail[s.rails[f.src]], f)
	}
	if !slices.ContainsFunc(byRail, func(flows []*flow) bool { return len(flows) == 0 }) {
		byRail = [][]*flow{flows}
	}
	for _, flows := range byRail {
		var ranks []int
		for _, f := range flows {
			ranks = append(ranks, f.src, f.dst)
		}
		if ranks = slices.Compact(slices.Sorted(slices.Values(ranks))); len(ranks) <= 2 {
			rest = append(rest, flows...)
			continue
		}
		group := t.newFinding(attribution.Cause{Kind: attribution.Uplink, Rank: ranks[0], Ranks: ranks}, flows)
		group.among = true
		groups = append(groups, group)
	}
	return groups, rest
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
