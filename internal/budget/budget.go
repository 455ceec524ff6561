// Package budget holds a report's figures against a workload's limits. It does
// no I/O, so the figures may be measured or predicted.
package budget

import (
	"crypto/sha256"
	"fmt"

	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// Check returns a check for each limit of each pattern. The figures are those
// of the workload's patterns, in order.
func Check(w *patterns.Workload, figures []report.Pattern) report.BudgetChecks {
	var checks report.BudgetChecks
	for i := range w.Patterns {
		limits, p := w.BudgetOf(i), &figures[i]
		var p99 *float64
		if p.LatencyMs != nil {
			p99 = &p.LatencyMs.P99
		}
		for _, c := range []report.BudgetCheck{
			{Kind: report.MaxP99LatencyMs, Limit: limits.MaxP99LatencyMs, Measured: p99},
			{Kind: report.MinBandwidthGBps, Limit: limits.MinBandwidthGBps, Measured: p.BandwidthGBps},
			{Kind: report.MaxCongestion, Limit: limits.MaxCongestion, Measured: p.Congestion.P50},
		} {
			if c.Limit != 0 {
				c.Pattern, c.Met = p.Name, isMet(c)
				checks = append(checks, c)
			}
		}
	}
	return checks
}

func isMet(c report.BudgetCheck) bool {
	switch {
	case c.Measured == nil:
		return false
	case c.Kind == report.MinBandwidthGBps:
		return *c.Measured >= c.Limit
	}
	return *c.Measured <= c.Limit
}

// Digest is a short text that is equal for workloads with the same limits.
func Digest(w *patterns.Workload) string {
	hash, limited := sha256.New(), false
	for i := range w.Patterns {
		if limits := w.BudgetOf(i); limits != (patterns.Budget{}) {
			fmt.Fprintln(hash, i, limits)
			limited = true
		}
	}
	if !limited {
		return "none"
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}
