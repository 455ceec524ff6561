package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/ctperf/ctperf/internal/text"
)

const (
	shownBudgetMisses = 10
	budgetNameColumns = 48
)

// Missed returns the checks that were not met, worst first: those with no
// figure, and then by the factor between figure and limit.
func (checks BudgetChecks) Missed() BudgetChecks {
	missed := slices.DeleteFunc(slices.Clone(checks), func(c BudgetCheck) bool { return c.Met })
	slices.SortStableFunc(missed, func(a, b BudgetCheck) int { return cmp.Compare(b.missFactor(), a.missFactor()) })
	return missed
}

func (c BudgetCheck) missFactor() float64 {
	if c.Measured == nil {
		return math.Inf(1)
	}
	return max(*c.Measured/c.Limit, c.Limit / *c.Measured)
}

// Err describes the worst miss. It is nil if there is none.
func (checks BudgetChecks) Err() error {
	missed := checks.Missed()
	if len(missed) == 0 {
		return nil
	}
	return fmt.Errorf("%d of %s missed, worst in %v", len(missed), text.Count(len(checks), "budget limit"), missed[0])
}

// String describes the check on one printable line, in the config's units.
func (c BudgetCheck) String() string {
	figure, unit := "congestion", "x"
	switch c.Kind {
	case MaxP99LatencyMs:
		figure, unit = "p99 latency", " ms"
	case MinBandwidthGBps:
		figure, unit = "bandwidth", " GB/s"
	case MaxCongestion:
	}
	measured := "was not measured"
	if c.Measured != nil {
		measured = fmt.Sprintf("is %v%s", roundedBeside(*c.Measured, c.Limit), unit)
	}
	return text.Shorten(text.Printable(c.Pattern), budgetNameColumns) +
		text.Printable(fmt.Sprintf(": %s %s, and %s is %v", figure, measured, c.Kind, c.Limit))
}

// roundedBeside keeps three digits, or as many as leave v on its side of limit.
func roundedBeside(v, limit float64) float64 {
	for digits := 3; ; digits++ {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
		if cmp.Compare(rounded, limit) == cmp.Compare(v, limit) {
			return rounded
		}
	}
}

func (r *Report) budgetLines() []string {
	if len(r.Budgets) == 0 {
		return nil
	}
	missed, limits := r.Budgets.Missed(), text.Count(len(r.Budgets), "limit")
	lines := []string{"Budget passed: " + limits + " met."}
	if len(missed) > 0 {
		lines[0] = fmt.Sprintf("Budget FAILED: %d of %s missed.", len(missed), limits)
	}
	for _, c := range missed[:min(len(missed), shownBudgetMisses)] {
		lines = append(lines, "  "+c.String())
	}
	if more := len(missed) - shownBudgetMisses; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	if alone := r.uncontestedCongestionLimits(); alone > 0 {
		lines = append(lines, "max_congestion says little about "+text.Count(alone, "pattern")+" with nothing else in flight.")
	}
	return lines
}

func (r *Report) uncontestedCongestionLimits() (count int) {
	limited := make(map[string]bool)
	for _, c := range r.Budgets {
		if c.Kind == MaxCongestion && c.Measured != nil {
			limited[c.Pattern] = true
		}
	}
	for i := range r.Patterns {
		if p := &r.Patterns[i]; limited[p.Name] && !r.budgetedWorkContested(p) {
			count++
		}
	}
	return count
}

// budgetedWorkContested looks at storage only where there is no transfer, as budgets do.
func (r *Report) budgetedWorkContested(p *Pattern) bool {
	for _, work := range p.Storage() {
		if !p.hasTraffic() && r.contested(work.asRow(p.Name)) {
			return true
		}
	}
	return r.contested(p)
}
