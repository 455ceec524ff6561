package scan

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// nominalShare is how much of a link's stated rate a healthy flow reaches, with room for headers and software.
const nominalShare = 0.75

// describeScopes gives the typical flow of each scope that has any.
func (s *Scan) describeScopes() (scopes []report.ScanScope) {
	for _, t := range s.tests {
		if t.symptom != report.LowBandwidth {
			continue
		}
		pairs := make(map[summary.Pair]bool)
		var typical []*flow
		for _, f := range s.flows {
			if t.applies(f) {
				pairs[summary.Pair{min(f.src, f.dst), max(f.src, f.dst)}] = true
			}
			if t.applies(f) && f.purpose == surveying && t.logRatio(f) <= t.together.slow {
				typical = append(typical, f)
			}
		}
		scope := report.ScanScope{Scope: t.scope, Pairs: len(pairs), Gbps: new(s.typicalGbps(typical)), LatencyMs: new(typicalMs(typical, smallOf))}
		if controls := s.controlsOf(t); len(controls) > 0 {
			alone := s.typicalGbps(controls)
			scope.IsolatedGbps, scope.SlowBelowGbps = &alone, new(alone/math.Exp(t.isolated.slow))
			scope.LatencyMs, scope.Floor = new(typicalMs(controls, smallOf)), s.floorOf(t.scope, controls)
		}
		scopes = append(scopes, scope)
	}
	return scopes
}

// floorOf returns the highest of the floors that the user gave, or else the NICs'. It may be nil.
func (s *Scan) floorOf(scope report.Scope, controls []*flow) (floor *report.Floor) {
	raise := func(gbps float64, source string) {
		if gbps > 0 && (floor == nil || gbps > floor.Gbps) {
			floor = &report.Floor{Gbps: gbps, Source: source, Met: s.typicalGbps(controls) >= gbps}
		}
	}
	raiseToShare := func(nominalGbps float64, whose string) {
		// A small transfer spends much of its time on latency.
		ms := 8*float64(s.Size)/(nominalGbps*1e6) + typicalMs(controls, smallOf)
		raise(nominalShare*s.gbps(ms), fmt.Sprintf("%.0f%% of what %s %s Gbit/s allows", 100*nominalShare, whose, text.Number(nominalGbps)))
	}
	raise(8*s.MinRate/1e9, "--min-bandwidth")
	if s.Network != nil {
		raiseToShare(8*medianOf(controls, func(f *flow) float64 { return f.nominal })/1e9, "the fabric file's")
	} else if scope == report.BetweenHosts && s.MinRate == 0 {
		raiseToShare(medianOf(controls, func(f *flow) float64 { return min(nicGbps(s.ranks[f.src]), nicGbps(s.ranks[f.dst])) }), "the NICs'")
	}
	return floor
}

// nicGbps is the rate of all a rank's ports, or 0 if one is unknown.
func nicGbps(rank report.Rank) (total float64) {
	for _, nic := range rank.NICs {
		if nic.RateGbps == nil {
			return 0
		}
		total += *nic.RateGbps
	}
	return total
}

// warnings say what the scan could not judge.
func (s *Scan) warnings(scopes []report.ScanScope) (warnings []report.Warning) {
	warn := func(code, format string, args ...any) {
		warnings = append(warnings, report.Warning{Code: code, Message: fmt.Sprintf(format, args...)})
	}
	for _, scope := range scopes {
		const wideLimit = 0.85
		where := strings.ReplaceAll(string(scope.Scope), "_", " ")
		if few := scope.Pairs == 1 || scope.Scope == report.BetweenHosts && len(s.onHost) == 2; few && scope.Floor == nil {
			warn("scan-no-peers", "all flows %s have the same ends, so none could show that those are slow; scan more hosts, or give --min-bandwidth", where)
		}
		if scope.IsolatedGbps == nil {
			continue
		}
		if share := *scope.SlowBelowGbps / *scope.IsolatedGbps; share < wideLimit {
			warn("scan-noisy", "healthy flows %s vary so much that only one below %.0f%% of their rate is named; use a quiet cluster, a larger --size or more --iters",
				where, 100*share)
		}
		if scope.Scope == report.BetweenHosts && *scope.Gbps < nominalShare**scope.IsolatedGbps {
			warn("scan-shared-limit", "a typical flow between hosts has %s Gbit/s alone but %s in a round, so all of them share something: "+
				"a NIC, a host's cores or oversubscribed switches", text.Number(*scope.IsolatedGbps), text.Number(*scope.Gbps))
		}
	}
	if doubtful := s.doubtfulFlows(); len(doubtful) > 0 {
		warn("scan-unconfirmed", "the retests ran out with %s left that had been slow, such as from rank %d to rank %d; mend what is named, and scan again",
			text.Count(len(doubtful), "flow"), doubtful[0].src, doubtful[0].dst)
	}
	unmeasured := func(flows []*flow) bool {
		return len(s.onHost) > 1 && !slices.ContainsFunc(flows, func(f *flow) bool { return f.scope == report.BetweenHosts })
	}
	if rank := slices.IndexFunc(s.byRank, unmeasured); rank >= 0 {
		warn("scan-unmeasured", "rank %d has no partner on its rail, so it was not measured between hosts; start as many ranks on each host", rank)
	}
	return warnings
}
