package wording

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/study/attribution"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/report"
)

// ScanFacts say what a scan covered.
func ScanFacts(r *report.Report) []string {
	return []string{matrix.FormatSize(r.Scan.SizeBytes) + " a transfer", text.Count(r.Scan.Rounds, "round")}
}

// ScanHeadline is a scan's answer.
func ScanHeadline(r *report.Report) string {
	switch {
	case r.Verdict == report.Healthy:
		return "Healthy: no port, host, uplink or measured pair is slower than its peers"
	case r.Verdict == "":
		return "No verdict: the scan did not finish"
	case len(r.Suspects) == 0:
		return "Faulty: the cluster is evenly slow"
	case slices.ContainsFunc(r.Scan.Scopes, report.ScanScope.IsEvenlySlow):
		return "Faulty: the cluster is evenly slow, and has " + text.Count(len(r.Suspects), "suspect") + " besides"
	case len(r.Suspects) == 1:
		return "Faulty: 1 suspect"
	}
	return fmt.Sprintf("Faulty: %d suspects, the most likely first", len(r.Suspects))
}

// ScanFindings has a check for each of at most so many suspects, and for each floor.
func ScanFindings(r *report.Report, most int) (checks []Check) {
	for _, s := range r.Suspects[:min(len(r.Suspects), most)] {
		check := Check{Tone: Bad, Summary: text.Printable(s.Kind + ": " + s.Message + ".")}
		var devices []string
		if s.GPU != "" {
			devices = append(devices, "GPU: "+s.GPU)
		}
		if s.NIC != "" {
			devices = append(devices, "NIC: "+s.NIC)
		}
		for _, line := range append([]string{strings.Join(devices, "; ")}, s.Evidence...) {
			if line != "" {
				check.Failures = append(check.Failures, text.Printable(line))
			}
		}
		checks = append(checks, check)
	}
	if more := len(r.Suspects) - most; more > 0 {
		checks = append(checks, Check{Tone: Bad, Summary: fmt.Sprintf("and %d more, which the JSON report and the page list.", more)})
	}
	for _, scope := range r.Scan.Scopes {
		if scope.Floor != nil {
			checks = append(checks, FloorCheck(scope))
		}
	}
	return checks
}

// FloorCheck needs a scope that has a floor.
func FloorCheck(scope report.ScanScope) Check {
	tone, relation, gbps, when := Good, "above", scope.IsolatedGbps, "alone"
	if scope.IsEvenlySlow() {
		tone, relation = Bad, "below"
	}
	if scope.Floor.InRound {
		gbps, when = scope.Gbps, "in a round"
	}
	return Check{Tone: tone, Summary: text.Printable(fmt.Sprintf("A typical flow %s runs at %s Gbit/s %s, %s the floor of %s (%s).",
		ScopeWords(scope.Scope), text.Optional(gbps, text.Number, NotMeasured), when, relation, text.Number(scope.Floor.Gbps), scope.Floor.Source))}
}

// ScopeWords completes "a flow …".
func ScopeWords(scope report.Scope) string {
	if scope == report.WithinHost {
		return "within a host"
	}
	return strings.ReplaceAll(string(scope), "_", " ")
}

// ExcludeAdvice gives the bad hosts as Slurm names them, without their domain. It is empty for none.
func ExcludeAdvice(r *report.Report) string {
	if len(r.Scan.BadHosts) == 0 {
		return ""
	}
	names := make([]string, len(r.Scan.BadHosts))
	for i, host := range r.Scan.BadHosts {
		names[i], _, _ = strings.Cut(host, ".")
	}
	return "To keep Slurm off the bad hosts: " + text.Printable(text.ShellWord("--exclude="+strings.Join(names, ",")))
}

// ScanTable gives the typical flow of each scope.
func ScanTable(r *report.Report) Table {
	t := Table{Title: "Typical flow", Columns: []string{"Pairs", "In a round", "Isolated", "Slow below", "Latency"}}
	t.Note = "In a round, all pairs send at once. Isolated is one pair alone, which counts as slow below the next figure."
	possible := map[report.Scope]int{report.BetweenHosts: r.WorldSize * (r.WorldSize - 1) / 2}
	for _, ranks := range attribution.RanksByHost(attribution.Hosts(r.WorldSize, r.Ranks)) {
		within := len(ranks) * (len(ranks) - 1) / 2
		possible[report.WithinHost] += within
		possible[report.BetweenHosts] -= within
	}
	rate := func(gbps *float64) string {
		return text.Optional(gbps, func(gbps float64) string { return text.Number(gbps) + " Gbit/s" }, NotMeasured)
	}
	for _, s := range r.Scan.Scopes {
		t.Rows = append(t.Rows, []string{
			text.Printable(ScopeWords(s.Scope)), fmt.Sprint(s.Pairs, " of ", possible[s.Scope]), rate(s.Gbps), rate(s.IsolatedGbps), rate(s.SlowBelowGbps),
			text.Optional(s.LatencyMs, text.Milliseconds, NotMeasured),
		})
	}
	return t
}
