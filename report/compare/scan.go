package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

func (run Run) isScan() bool { return run.Report.Scan != nil }

// scans judges a scan against others. Their retests differ, so it goes by their
// typical flows and by the suspects that each has confirmed.
func scans(baselines []Run, next Run, threshold float64) (*Result, error) {
	for _, base := range baselines {
		if err := checkScans(base, next); err != nil {
			return nil, err
		}
	}
	p := &pairing{baselines: baselines, next: next}
	result := &Result{New: next.Name, Threshold: threshold, Suspects: []Suspect{}, Problems: []report.Warning{}, Warnings: []report.Warning{}}
	result.Scale, result.TimeScale = next.Report.Environment.Scale, next.Report.Environment.TimeScale
	for _, base := range baselines {
		result.Baselines = append(result.Baselines, base.Name)
	}
	result.Differences, result.Checks = append(p.differences(), p.scanDifferences()...), p.scopeChecks(threshold)
	if next.Report.Error != "" || next.Report.Status == report.StatusPathFailed {
		result.Problems = p.problems()
	} else if p.droppedVerification() {
		result.Problems = append(result.Problems, unverified)
	}
	if next.Report.Verdict != "" {
		p.addFaults(result)
	}
	result.conclude()
	if regressed := result.checksWith(Regression); len(regressed) > 0 {
		result.CommonSlowdown = new(slices.MinFunc(regressed, worstFirst).Ratio)
	}
	return result, nil
}

func checkScans(base, next Run) error {
	before, after := base.Report, next.Report
	op := func(r *report.Report) string { return r.Patterns[0].Op }
	switch {
	case !base.isScan() || !next.isScan():
		return fmt.Errorf("of %q and %q only one is a scan; compare a scan with scans", base.Name, next.Name)
	case before.Verdict == "":
		return fmt.Errorf("the baseline %q ended with the status %s; use a scan that finished", base.Name, before.Status)
	case before.WorldSize != after.WorldSize:
		return fmt.Errorf("%q and %q scanned %s against %d; compare scans of as many ranks", base.Name, next.Name, text.Count(before.WorldSize, "rank"), after.WorldSize)
	case len(before.Patterns) > 0 && len(after.Patterns) > 0 && op(before) != op(after):
		return fmt.Errorf("%q and %q scanned by %s against %s; give both the same --xfer-op", base.Name, next.Name, op(before), op(after))
	// A scan that chooses its size may take the next one up or down, where either fills the link.
	case after.Verdict != "" && (before.Scan.SizeBytes/2 > after.Scan.SizeBytes || after.Scan.SizeBytes/2 > before.Scan.SizeBytes):
		return fmt.Errorf("%q and %q scanned with %s against %s; scan again with --size %d",
			base.Name, next.Name, matrix.FormatSize(before.Scan.SizeBytes), matrix.FormatSize(after.Scan.SizeBytes), before.Scan.SizeBytes)
	}
	return nil
}

func (p *pairing) scanDifferences() []Difference {
	var s differenceList
	before, after := p.baselines[0].Report, p.next.Report
	s.compare("workload", "--size", wholeRun, matrix.FormatSize(before.Scan.SizeBytes), matrix.FormatSize(after.Scan.SizeBytes))
	s.compare("workload", "--all-pairs", wholeRun, fmt.Sprint(before.Scan.AllPairs), fmt.Sprint(after.Scan.AllPairs))
	s.compare("fabric", "--fabric", wholeRun, fabricOf(before), fabricOf(after))
	if len(before.Patterns) > 0 && len(after.Patterns) > 0 {
		s.compare("memory", "memory", wholeRun, memoryOf(&before.Patterns[0]), memoryOf(&after.Patterns[0]))
	}
	return s.found
}

// fabricOf only says whether there is one. Two that differ are listed as for any run.
func fabricOf(r *report.Report) string {
	if r.Fabric == nil {
		return ""
	}
	return "given"
}

// scopeChecks compares the time of the new scan's transfer at each scan's typical rate.
func (p *pairing) scopeChecks(threshold float64) []Check {
	var pairs []samplePair
	var spreads []float64
	for _, scope := range p.next.Report.Scan.Scopes {
		for _, metric := range []Metric{Latency, IsolatedLatency} {
			// In a round, the pairs of a host share its cores and its memory, and so vary.
			if pair, spread := p.scopePair(scope, metric); len(pair.base) > 0 && (metric != Latency || scope.Scope == report.BetweenHosts) {
				pairs, spreads = append(pairs, pair), append(spreads, spread)
			}
		}
	}
	checks := runExactChecks(pairs, threshold)
	for i, limit := range noiseLimits(pairs, logStdDev, func(samplePair) float64 { return errorRates[stageTests] / float64(len(pairs)) }) {
		check := &checks[i]
		if noise := max(*cmp.Or(limit, new(1.0)), spreads[i]); check.Verdict == Regression && check.Ratio <= noise {
			check.Verdict, check.NoiseLimit, check.Reason = Pass, &noise, "within the noise of the scans, up to "+text.Ratio(noise)
			if check.Ratio > min(max(largeRatio, spreads[i]), hugeRatio) {
				check.Verdict, check.Reason = Inconclusive, reasonUnsteady
			}
		}
	}
	return checks
}

// scopePair also returns the ratio by which healthy flows may vary, in a round or in a noisy scan.
func (p *pairing) scopePair(scope report.ScanScope, metric Metric) (pair samplePair, spread float64) {
	pair = samplePair{subject: subject{pattern: "a typical " + matrix.FormatSize(p.next.Report.Scan.SizeBytes) + " " + wording.ScopeWords(scope.Scope)}, spec: specOf(metric)}
	ms := func(run Run) float64 {
		i := slices.IndexFunc(run.Report.Scan.Scopes, func(s report.ScanScope) bool { return s.Scope == scope.Scope })
		if i < 0 {
			return 0
		}
		own := run.Report.Scan.Scopes[i]
		if own.IsolatedGbps == nil || own.SlowBelowGbps == nil || own.Gbps == nil {
			return 0
		}
		if metric == Latency || slices.ContainsFunc(run.Report.Warnings, func(w report.Warning) bool { return w.Code == "scan-noisy" }) {
			spread = max(spread, *own.IsolatedGbps / *own.SlowBelowGbps)
		}
		gbps := *own.IsolatedGbps
		if metric == Latency {
			gbps = *own.Gbps
		}
		return 8 * float64(p.next.Report.Scan.SizeBytes) / (gbps * 1e6)
	}
	pair.nextMedian = ms(p.next)
	pair.next = []float64{pair.nextMedian}
	for _, base := range p.baselines {
		if before := ms(base); plausible(before) && plausible(pair.nextMedian) {
			pair.base, pair.baseMedians = append(pair.base, []float64{before}), append(pair.baseMedians, before)
		}
	}
	return pair, spread
}

// addFaults makes suspects of the new scan's that no baseline has, or that have grown worse.
func (p *pairing) addFaults(result *Result) {
	next := p.next.Report
	for _, s := range next.Suspects {
		known := 1.0
		unchanged := false
		for _, base := range p.baselines {
			if i := slices.IndexFunc(base.Report.Suspects, sameFault(s, next.WorldSize)); i >= 0 {
				known, unchanged = max(known, *cmp.Or(base.Report.Suspects[i].Slowdown, &known)), true
			}
		}
		if s.Slowdown != nil {
			unchanged = *s.Slowdown <= known*(1+result.Threshold)
		}
		if unchanged {
			result.Warnings = append(result.Warnings, warning("scan-fault", "this fault has not grown by more than the threshold: "+s.Message))
			continue
		}
		result.Suspects = append(result.Suspects, Suspect{
			SuspectKind(s.Kind), s.Rank, s.Src, s.Dst, s.Host, *cmp.Or(s.Slowdown, new(0.0)), s.Routes, s.SlowRoutes, s.Message, new(s.SuspectDetails),
		})
	}
	for _, scope := range next.Scan.Scopes {
		wasSlow := func(base Run) bool {
			return slices.ContainsFunc(base.Report.Scan.Scopes, func(s report.ScanScope) bool { return s.Scope == scope.Scope && s.IsEvenlySlow() })
		}
		if !scope.IsEvenlySlow() {
			continue
		} else if missed := strings.TrimSuffix(wording.FloorCheck(scope).Summary, "."); slices.ContainsFunc(p.baselines, wasSlow) {
			result.Warnings = append(result.Warnings, warning("scan-fault", missed))
		} else {
			result.Problems = append(result.Problems, warning("new-fault", missed))
		}
	}
	if count := len(result.Suspects); count > 0 {
		result.Problems = append(result.Problems, warning("new-fault", "the new scan has "+text.Count(count, "new or worse suspect")))
	}
	for _, s := range p.baselines[len(p.baselines)-1].Report.Suspects {
		switch {
		case slices.ContainsFunc(next.Suspects, sameFault(s, next.WorldSize)):
		case s.Dst != nil && !hasRoute(next, s.Rank, *s.Dst):
			result.Warnings = append(result.Warnings, warning("not-measured", "the new scan did not measure this pair, so use --all-pairs; in the baseline, "+s.Message))
		default:
			result.Warnings = append(result.Warnings, warning("scan-fault-gone", "the new scan no longer names this: "+s.Message))
		}
	}
}

func hasRoute(r *report.Report, src, dst int) bool {
	return slices.ContainsFunc(r.Patterns, func(p report.Pattern) bool {
		return slices.ContainsFunc(p.Flows, func(f report.Flow) bool { return f.Src == src && f.Dst == dst })
	})
}

// sameFault takes the two sides of one border as one uplink.
func sameFault(a report.Suspect, worldSize int) func(report.Suspect) bool {
	ends := func(s report.Suspect) [2]int {
		dst := *cmp.Or(s.Dst, &s.Rank)
		return [2]int{min(s.Rank, dst), max(s.Rank, dst)}
	}
	return func(b report.Suspect) bool {
		if a.Kind != b.Kind || a.Symptom != b.Symptom || a.Scope != b.Scope || a.Kind != string(Uplink) && a.Rank == b.Rank && a.Host != b.Host {
			return false
		}
		opposite := len(a.Ranks)+len(b.Ranks) == worldSize && !slices.ContainsFunc(a.Ranks, func(rank int) bool { return slices.Contains(b.Ranks, rank) })
		return a.Kind == string(Uplink) && opposite || ends(a) == ends(b) && slices.Equal(a.Ranks, b.Ranks)
	}
}
