package scan

import (
	"fmt"
	"math"

	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// nominalShare is how much of a link's stated rate a healthy flow reaches, with room for headers and software.
const nominalShare = 0.75

// describeScopes gives the typical flow of each scope that has any.
func (s *Scan) describeScopes() (described []report.ScanScope) {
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
			if t.applies(f) && f.purpose == discovering && t.logRatio(f) <= t.together.slow {
				typical = append(typical, f)
			}
		}
		scope := report.ScanScope{Scope: t.scope, Pairs: len(pairs), Gbps: new(s.typicalGbps(typical)), LatencyMs: new(typicalMs(typical, smallOf))}
		if controls := s.controlsOf(t); len(controls) > 0 {
			alone := s.typicalGbps(controls)
			scope.IsolatedGbps, scope.SlowBelowGbps = &alone, new(alone/math.Exp(t.isolated.slow))
			scope.LatencyMs, scope.Floor = new(typicalMs(controls, smallOf)), s.floorOf(t.scope, controls, typical)
		}
		described = append(described, scope)
	}
	return described
}

// floorOf returns the highest of the floors that the user gave, or else the NICs'. It may be nil.
// If that is met, a fabric file may still promise more in a round than the typical flows had.
func (s *Scan) floorOf(scope report.Scope, controls, typical []*flow) (floor *report.Floor) {
	newFloor := func(gbps float64, source string, flows []*flow) *report.Floor {
		return &report.Floor{Gbps: gbps, Source: source, Met: s.typicalGbps(flows) >= gbps, InRound: !flows[0].isolated}
	}
	shareOf := func(flows []*flow, whose string, nominalGbps func(*flow) float64) *report.Floor {
		nominal := medianOf(flows, nominalGbps)
		// A small transfer spends much of its time on latency.
		ms := 8*float64(s.Size)/(nominal*1e6) + typicalMs(controls, smallOf)
		return newFloor(nominalShare*s.gbps(ms), fmt.Sprintf("%.0f%% of what %s %s Gbit/s allows", 100*nominalShare, whose, text.Number(nominal)), flows)
	}
	byFile := func(f *flow) float64 { return 8 * f.nominal * f.share / 1e9 }
	floor = newFloor(8*s.MinRate/1e9, "--min-bandwidth", controls)
	if s.Network != nil {
		if described := shareOf(controls, "the fabric file's", byFile); described.Gbps > floor.Gbps {
			floor = described
		}
		if together := shareOf(typical, "the fabric file's", byFile); floor.Met && !together.Met && scope == report.BetweenHosts {
			floor = together
		}
	} else if scope == report.BetweenHosts && s.MinRate == 0 {
		floor = shareOf(controls, "the NICs'", func(f *flow) float64 { return min(nicGbps(s.ranks[f.src]), nicGbps(s.ranks[f.dst])) })
	}
	if floor.Gbps == 0 {
		return nil
	}
	return floor
}

func scopeWords(scope report.Scope) string {
	if scope == report.WithinHost {
		return "within hosts"
	}
	return "between hosts"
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
		where := scopeWords(scope.Scope)
		if few := scope.Pairs == 1 || scope.Scope == report.BetweenHosts && len(s.onHost) == 2; few && scope.Floor == nil {
			warn("scan-no-peers", "all flows %s have the same ends, so none could show that those are slow; scan more ranks or hosts, or give --min-bandwidth", where)
		}
		if scope.IsolatedGbps == nil {
			warn("scan-no-controls", "no healthy pair %s could be measured alone, so no floor was checked there; mend what is named, and scan again", where)
			continue
		}
		if share := *scope.SlowBelowGbps / *scope.IsolatedGbps; share < wideLimit {
			warn("scan-noisy", "healthy flows %s vary so much that only one below %.0f%% of their rate is named; use a quiet cluster, a larger --size or more --iters",
				where, 100*share)
		}
		if *scope.IsolatedGbps > s.gbps(2**scope.LatencyMs) {
			warn("scan-small-size", "a transfer %s is mostly latency, so a slow link would hardly show; raise --size", where)
		}
		if scope.Scope == report.BetweenHosts && *scope.Gbps < nominalShare**scope.IsolatedGbps {
			warn("scan-shared-limit", "a typical flow between hosts has %s Gbit/s alone but %s in a round, so all of them share something: "+
				"a NIC, a host's cores or oversubscribed switches", text.Number(*scope.IsolatedGbps), text.Number(*scope.Gbps))
		}
	}
	if doubtful := s.doubtfulFlows(); len(doubtful) > 0 {
		warn("scan-unconfirmed", "%s that had been slow in a round could not be measured alone before the retests ran out, such as from rank %d to rank %d; "+
			"mend what is named, or stop other work, and scan again",
			text.Count(len(doubtful), "flow"), doubtful[0].src, doubtful[0].dst)
	}
	return warnings
}
