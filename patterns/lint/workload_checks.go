package lint

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ctperf/ctperf/internal/run/budget"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns"
)

const longRun = 30 * time.Minute

var workloadChecks = []func(*linter){checkWorldSize, checkBudgets, checkBuffers, checkRunTime, checkUnusedRanks, checkOverlap, checkInFlight}

func checkWorldSize(l *linter) {
	if want := l.options.WorldSize; want != 0 && l.WorldSize != 0 && l.WorldSize != want {
		l.add(patterns.Error, "wrong-world-size", l.atTop(),
			"the workload has %d ranks, and --world-size is %d; start %[1]d ranks, or resize the matrices", l.WorldSize, want)
	}
}

func checkBudgets(l *linter) {
	for _, fault := range budget.Faults(l.Workload) {
		l.add(patterns.Error, "unmeasured-budget", func() patterns.Position { return fault.At }, "%s", fault.Message)
	}
}

func checkRunTime(l *linter) {
	estimate := scheduler.NewEstimate(l.Workload)
	l.summary.LeastRunTime = estimate.Total
	pauses := estimate.IsolatedPauses(l.Workload, false)
	if estimate.Total <= longRun && estimate.Total+pauses > longRun {
		l.add(patterns.Warning, "long-run", l.atTop(),
			"the run takes at least %v, of which %v is pauses before isolated runs; lower --isolation-iters or --time-scale",
			text.Duration(estimate.Total+pauses), text.Duration(pauses))
	}
	if estimate.Total > longRun {
		iterations := fmt.Sprintf("%d iterations", l.Iters)
		if len(l.Background) > 0 {
			iterations += " with the background and as many without"
		}
		l.add(patterns.Warning, "long-run", l.atTop(),
			"the sleeps and arrivals alone take %v over %s; check that they are in seconds, or lower --iters or --time-scale",
			text.Duration(l.summary.LeastRunTime), iterations)
	}
}

func checkUnusedRanks(l *linter) {
	// A replay keeps its idle ranks, so that the others stay on their hosts.
	if l.isReplay() || slices.ContainsFunc(l.Patterns, unread) || slices.ContainsFunc(l.background.Patterns, unread) {
		return
	}
	used := make([]bool, l.WorldSize)
	for p := range l.All() {
		for _, f := range p.Matrix.Flows() {
			used[f.Dst] = true
		}
		for _, rank := range plan.Owners(p) {
			used[rank] = true
		}
	}
	// With no traffic at all, all-zero has said it.
	if count, list := listUnused(used); count > 0 && count < l.WorldSize {
		l.add(patterns.Warning, "unused-ranks", l.atTop(),
			"%d of %d ranks never send, receive or use storage (%s), yet each takes a process; give them traffic or shrink the matrices", count, l.WorldSize, list)
	}
}

// listUnused names the first few runs of ranks that are not used.
func listUnused(used []bool) (count int, list string) {
	const mostRuns = 8
	var unused []int
	for rank := range used {
		if !used[rank] {
			unused = append(unused, rank)
		}
	}
	runs := text.Spans(unused)
	if len(runs) > mostRuns {
		runs = append(runs[:mostRuns], "...")
	}
	return len(unused), strings.Join(runs, ", ")
}
