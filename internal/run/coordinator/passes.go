package coordinator

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// mostSlots bounds how often a long run changes phase, since each change waits
// for the RDMA counters.
const mostSlots = 100

// A pass is one iteration of one phase. Sources are filled once a pass.
type pass struct {
	phase     report.Phase
	iteration int
	// last marks the last pass of a timed phase.
	last bool
}

// counted returns the phase that its RDMA traffic counts towards, if any.
func (p pass) counted() report.Phase {
	if p.phase == report.PhaseWarmup {
		return ""
	}
	return p.phase
}

func warmUpPasses(iters int) iter.Seq[pass] {
	return func(yield func(pass) bool) {
		for iteration := range iters {
			if !yield(pass{phase: report.PhaseWarmup, iteration: iteration}) {
				return
			}
		}
	}
}

// order gives both phases the same orders: one for each iteration of the shorter.
// If the longer cannot give all the same number of passes, some are surplus.
func (p pass) order(w *patterns.Workload) (order scheduler.Order, surplus bool) {
	orders, passes := min(w.Iters, cmp.Or(w.IsolationIters, w.Iters)), w.Iters
	if p.phase == report.PhaseIsolated {
		passes = w.IsolationIters
	}
	iteration := p.iteration % passes
	index := iteration * orders / passes
	first := (index*passes + orders - 1) / orders
	return scheduler.Order{Index: index, Of: orders}, iteration-first >= passes/orders
}

// timedPasses spreads each timed phase evenly over the run, so that drift
// affects both alike. Where both are due, the one that ran last goes on. That
// gives isolated, workload, workload, isolated, in which neither is always the
// later. A cold run has all of its workload first.
func timedPasses(iters, isolationIters int, cold bool) iter.Seq[pass] {
	type phase struct {
		name        report.Phase
		done, iters int
	}
	slot := func(p phase) int {
		switch {
		case p.done == p.iters:
			return mostSlots
		case cold:
			return 0
		case p.name == report.PhaseIsolated && p.iters > 1 && (p.done == 0 || p.done == p.iters-1):
			// Isolated passes open and close the run, so one that is cut short has a baseline.
			return min(p.done, 1) * (mostSlots - 1)
		}
		return (2*p.done + 1) * mostSlots / (2 * p.iters)
	}
	return func(yield func(pass) bool) {
		current, other := phase{name: report.PhaseIsolated, iters: isolationIters}, phase{name: report.PhaseWorkload, iters: iters}
		if cold {
			current, other = other, current
		}
		for range iters + isolationIters {
			if slot(other) < slot(current) {
				current, other = other, current
			}
			if !yield(pass{current.name, current.done, current.done == current.iters-1}) {
				return
			}
			current.done++
		}
	}
}

// repeatPasses runs a workload's passes again and again until the time is up, and
// each of its phases has had one.
func repeatPasses(cycle iter.Seq[pass], w *patterns.Workload, timeIsUp func() bool) iter.Seq[pass] {
	return func(yield func(pass) bool) {
		done := map[report.Phase]int{}
		next := func(p pass) bool {
			p.iteration = done[p.phase]
			done[p.phase]++
			return yield(p)
		}
		for len(done) == 0 || !timeIsUp() {
			for p := range cycle {
				if !next(p) {
					return
				} else if timeIsUp() {
					break
				}
			}
		}
		if done[report.PhaseWorkload] == 0 && !next(pass{phase: report.PhaseWorkload}) {
			return
		}
		if done[report.PhaseIsolated] == 0 && w.IsolationIters > 0 {
			next(pass{phase: report.PhaseIsolated})
		}
	}
}

// withAndWithoutBackground pairs each workload pass with one that has the
// background off. They take turns at going first.
func withAndWithoutBackground(passes iter.Seq[pass]) iter.Seq[pass] {
	return func(yield func(pass) bool) {
		for p := range passes {
			pair := []pass{p}
			if p.phase == report.PhaseWorkload {
				pair = slices.Insert(pair, 1-p.iteration%2, pass{phase: report.PhaseWithoutBackground, iteration: p.iteration})
			}
			for _, p := range pair {
				if !yield(p) {
					return
				}
			}
		}
	}
}
