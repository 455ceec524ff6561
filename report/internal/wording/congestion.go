package wording

import (
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// Contested reports whether the median run of some work had company that the
// baseline had not. Without it, a ratio above 1 is noise.
func Contested(r *report.Report, ranks int, overlap *report.Stat) bool {
	if r.Baseline == report.BaselineSenderAlone {
		return ranks > 1
	}
	return overlap != nil && overlap.P50 > 0
}

// BudgetCaveats warns of congestion limits that nothing put to the test.
func BudgetCaveats(r *report.Report) []string {
	alone := uncontestedCongestionLimits(r)
	if alone == 0 {
		return nil
	}
	return []string{"max_congestion says little about " + text.Count(alone, "pattern") + " with nothing else in flight."}
}

func uncontestedCongestionLimits(r *report.Report) (count int) {
	limited := make(map[string]bool)
	for _, c := range r.Budgets {
		if c.Kind == report.MaxCongestion && c.Measured != nil {
			limited[c.Pattern] = true
		}
	}
	for i := range r.Patterns {
		if p := &r.Patterns[i]; limited[p.Name] && !budgetedWorkContested(r, p) {
			count++
		}
	}
	return count
}

// budgetedWorkContested looks at storage only where there is no transfer, as budgets do.
func budgetedWorkContested(r *report.Report, p *report.Pattern) bool {
	for _, work := range p.Storage() {
		if p.Bytes == 0 && Contested(r, len(work.Ranks), work.OverlappedPatterns) {
			return true
		}
	}
	return Contested(r, p.NumSenders, p.OverlappedPatterns)
}
