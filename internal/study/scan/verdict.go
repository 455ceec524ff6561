package scan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/study/attribution"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// Conclude adds the scan to the report of its rounds, and returns the warnings that it
// has added. A scan that was cut short gets no verdict.
func (s *Scan) Conclude(r *report.Report) (warnings []report.Warning) {
	r.Scan = &report.Scan{
		SizeBytes: s.Size, SmallBytes: summary.SmallMessage, AllPairs: s.AllPairs,
		Rounds: len(s.rounds), Retests: s.retests, Scopes: s.describeScopes(), Failures: s.failures,
	}
	if !s.finished || r.Error != "" {
		return nil
	}
	r.Suspects, r.Verdict = s.suspects(r), report.Healthy
	r.Scan.BadHosts = s.badHosts(r.Suspects)
	if len(r.Suspects) > 0 || slices.ContainsFunc(r.Scan.Scopes, report.ScanScope.IsEvenlySlow) {
		r.Verdict = report.Faulty
	}
	r.Status, _ = summary.Verdict(r)
	warnings = s.warnings(r.Scan.Scopes)
	r.Warnings = append(r.Warnings, warnings...)
	return warnings
}

// suspects names each cause once, by its gravest symptom.
func (s *Scan) suspects(r *report.Report) (suspects []report.Suspect) {
	var named []finding
	for _, t := range s.tests {
		findings := joinPairs(s.joinHosts(s.explain(t)))
		for _, u := range s.uplinks {
			if u.test == t {
				findings = append(findings, s.asHostIfOne(u.finding))
			}
		}
		for _, f := range findings {
			if i := slices.IndexFunc(named, f.isPartOf); i >= 0 {
				suspects[i].Evidence = append(suspects[i].Evidence, s.describe(f))
			} else {
				named, suspects = append(named, f), append(suspects, s.newSuspect(f, r))
			}
		}
	}
	slices.SortStableFunc(suspects, mostLikelyFirst)
	return suspects
}

func (s *Scan) asHostIfOne(f finding) finding {
	if slices.Equal(f.Ranks, s.onHost[s.hosts[f.Rank]]) {
		f.Kind = attribution.Host
	}
	return f
}

// isPartOf reports whether another finding names the same cause, or one that takes it in.
func (f finding) isPartOf(other finding) bool {
	if f.Kind == attribution.Pair && other.Kind != attribution.Pair {
		return f.test.symptom == other.test.symptom && portsOf([]finding{other}).covers(f.flows[0])
	}
	if other.Kind == attribution.Host && f.Kind != attribution.Uplink {
		return slices.Contains(other.Ranks, f.Rank)
	}
	return f.Kind == other.Kind && slices.Equal(slices.Sorted(slices.Values(f.Members())), slices.Sorted(slices.Values(other.Members())))
}

// mostLikelyFirst puts lost and wrong bytes first, since they are certain. A slow pair
// rests on fewer flows than a slow port does.
func mostLikelyFirst(a, b report.Suspect) int {
	doubt := func(s report.Suspect) int {
		rank := 2 * slices.Index(symptoms, s.Symptom)
		if s.Kind == string(attribution.Pair) {
			rank++
		}
		return rank
	}
	slowdown := func(s report.Suspect) float64 { return *cmp.Or(s.Slowdown, new(0.0)) }
	return cmp.Or(doubt(a)-doubt(b), cmp.Compare(slowdown(b), slowdown(a)))
}

func (s *Scan) newSuspect(f finding, r *report.Report) report.Suspect {
	suspect := report.Suspect{
		Kind: string(f.Kind), Rank: f.Rank, Host: s.hosts[f.Rank], Routes: len(f.Routes), SlowRoutes: f.SlowRoutes,
		Message: s.describe(f), SuspectDetails: f.Locate(s.hosts, s.ranks),
	}
	suspect.Symptom, suspect.Scope, suspect.Evidence = f.test.symptom, f.test.scope, s.evidence(f, r)
	if f.Kind == attribution.Pair {
		suspect.Src, suspect.Dst = new(f.Rank), new(f.Dst)
	}
	if f.test.isTimed() {
		suspect.Slowdown = new(f.Slowdown)
	}
	if measured, expected, known := s.rates(f); known {
		suspect.MeasuredGbps, suspect.ExpectedGbps = &measured, &expected
	}
	return suspect
}

// rates are unknown for ranks that reached nobody.
func (s *Scan) rates(f finding) (measured, expected float64, known bool) {
	t := s.bandwidthTest(f.test.scope)
	if f.measuredGbps > 0 || t == nil {
		return f.measuredGbps, f.expectedGbps, t != nil
	}
	flows := slices.DeleteFunc(slices.Clone(f.flows), func(f *flow) bool { return !t.applies(f) })
	if len(flows) == 0 {
		return 0, 0, false
	}
	return s.typicalGbps(flows), s.gbps(medianOf(flows, func(f *flow) float64 { return t.levelFor(f).cost / f.nominal })), true
}

// describe says in one sentence what is wrong.
func (s *Scan) describe(f finding) string {
	traffic := "everything " + f.Traffic(s.hosts)
	inward := func(flow *flow) bool { return slices.Contains(f.Ranks, flow.dst) }
	switch {
	case f.among:
		traffic = "everything between hosts among ranks " + attribution.RankList(f.Ranks)
	case f.everywhere:
		traffic = "everything between ranks " + attribution.RankList(f.Ranks) + " and the other half"
	case f.bothWays:
		traffic = fmt.Sprintf("everything between %s and %s", attribution.RankOn(f.Rank, s.hosts), attribution.RankOn(f.Dst, s.hosts))
	case f.Kind != attribution.Host || f.measuredGbps > 0:
	case f.test.scope == report.WithinHost:
		traffic = fmt.Sprintf("everything within host %q", s.hosts[f.Rank])
	case !slices.ContainsFunc(f.flows, inward):
		traffic = fmt.Sprintf("everything out of host %q", s.hosts[f.Rank])
	case !slices.ContainsFunc(f.flows, func(flow *flow) bool { return !inward(flow) }):
		traffic = fmt.Sprintf("everything into host %q", s.hosts[f.Rank])
	}
	if f.test.scope == report.WithinHost && f.Kind != attribution.Host && f.Kind != attribution.Pair && len(s.onHost) > 1 {
		traffic += " within its host"
	}
	measured, expected, _ := s.rates(f)
	switch {
	case f.test.symptom == report.Unreachable:
		return traffic + " fails to arrive" + s.howOften(f)
	case f.test.symptom == report.Corrupt:
		return traffic + " arrives with wrong bytes" + s.howOften(f)
	case f.test.symptom == report.HighLatency:
		ms := typicalMs(f.flows, smallOf)
		return fmt.Sprintf("%s has a latency of %s, and should have %s", traffic, text.Milliseconds(ms), text.Milliseconds(ms/math.Exp(medianOf(f.flows, f.test.logRatio))))
	case f.measuredGbps > 0:
		return fmt.Sprintf("%s totals %s Gbit/s when loaded, and should reach %s", traffic, text.Number(measured), text.Number(expected))
	}
	return fmt.Sprintf("%s runs at %s Gbit/s, and should reach %s", traffic, text.Number(measured), text.Number(expected))
}

// howOften is empty for a cause that failed every time.
func (s *Scan) howOften(f finding) string {
	bad, all := 0, 0
	ports := portsOf([]finding{f})
	for _, flow := range s.flows {
		if f.test.applies(flow) && (ports.covers(flow) || f.Kind == attribution.Pair && flow.src == f.Rank && flow.dst == f.Dst) {
			all++
			if f.test.isSlow(flow) {
				bad++
			}
		}
	}
	if bad == all {
		return ""
	}
	return fmt.Sprintf(", in %d of %d tries", bad, all)
}

// badHosts leaves out pairs and uplinks, which are no one host's fault. If all of
// several hosts are bad, the fault is one that they share.
func (s *Scan) badHosts(suspects []report.Suspect) []string {
	var ranks []int
	for _, suspect := range suspects {
		if kind := attribution.Kind(suspect.Kind); kind != attribution.Pair && kind != attribution.Uplink {
			ranks = append(ranks, suspect.Rank)
		}
	}
	slices.Sort(ranks)
	hosts := attribution.HostsOf(ranks, s.hosts)
	if len(hosts) > 1 && len(hosts) == len(s.onHost) {
		return nil
	}
	return hosts
}
