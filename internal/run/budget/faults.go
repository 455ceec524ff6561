package budget

import (
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/patterns"
)

// A Fault is a budget that no run of the workload could check.
type Fault struct {
	At      patterns.Position
	Message string
}

const noBaseline = "sets max_congestion, but with 0 isolated iterations there is no congestion figure; " +
	"raise isolation_iters or --isolation-iters, or remove the limit"

// Faults finds the budgets whose figures will not be measured. The workload may
// be a partial one from patterns.Inspect.
func Faults(w *patterns.Workload) []Fault {
	faults := pooledFaults(w, "summary_budget", "", w.SummaryBudget)
	for _, b := range w.ClassBudgets {
		faults = append(faults, pooledFaults(w, fmt.Sprintf("the budget of class %q", b.Class), b.Class, b.Budget)...)
	}
	switch {
	case w.Budget != patterns.Budget{} && !slices.ContainsFunc(w.Patterns, mayHaveTraffic):
		faults = append(faults, Fault{w.BudgetPosition(-1), "the workload has a budget, but no pattern has traffic to measure; add a flow, or remove the budget"})
	case w.Budget.MaxCongestion != 0 && w.IsolationIters == 0:
		faults = append(faults, Fault{w.BudgetPosition(-1), "the workload's budget " + noBaseline})
	}
	for i, p := range w.Patterns {
		switch {
		case p.Budget != patterns.Budget{} && !mayHaveTraffic(p):
			faults = append(faults, Fault{w.BudgetPosition(i), fmt.Sprintf("pattern %q has a budget, but no traffic to measure; give it a flow, or remove the budget", p.Name)})
		case p.Budget.MaxCongestion != 0 && w.IsolationIters == 0:
			faults = append(faults, Fault{w.BudgetPosition(i), fmt.Sprintf("the budget of pattern %q %s", p.Name, noBaseline)})
		}
	}
	return faults
}

// pooledFaults is for a class's budget or, with no class, the summary's.
func pooledFaults(w *patterns.Workload, name, class string, limits patterns.Budget) []Fault {
	if limits == (patterns.Budget{}) {
		return nil
	}
	some := func(has func(patterns.Pattern) bool) bool {
		return slices.ContainsFunc(w.Patterns, func(p patterns.Pattern) bool { return (class == "" || p.Class == class) && has(p) })
	}
	var cause string
	switch {
	case !some(func(patterns.Pattern) bool { return true }):
		// The loader has reported the unknown class.
		return nil
	case !some(mayHaveTraffic):
		cause = "has no pattern with traffic to measure; add a flow, or remove the budget"
	case limits.MaxP99LatencyMs+limits.MaxCongestion > 0 && !some(mayHaveFlows):
		cause = "limits the latency of transfers, and its patterns have only storage work; use max_p99_end_to_end_ms"
	case limits.MaxCongestion != 0 && w.IsolationIters == 0:
		cause = noBaseline
	default:
		return nil
	}
	return []Fault{{w.PooledBudgetPosition(class), name + " " + cause}}
}

func mayHaveTraffic(p patterns.Pattern) bool {
	return mayHaveFlows(p) || len(p.Reads())+len(p.Writes()) > 0
}

// mayHaveFlows includes a matrix that could not be read, which has no ranks.
func mayHaveFlows(p patterns.Pattern) bool { return len(p.Matrix.Flows()) > 0 || p.Matrix.Ranks() == 0 }
