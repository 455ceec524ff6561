package coordinator

import (
	"context"
	"iter"
	"time"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/report"
)

func (c *Coordinator) measure(ctx context.Context) error {
	if c.options.Prober != nil {
		return c.serveProber(ctx)
	} else if c.options.PairProber != nil {
		return c.servePairProber(ctx)
	}
	w := c.workload
	isolated, iters := c.plan.Isolated[len(c.plan.Isolated)-1].End-c.plan.Isolated[0].First, w.Iters
	if c.background != nil {
		iters *= 2
	}
	c.progress.total = (w.WarmupIters+iters)*len(w.Patterns) + w.IsolationIters*isolated
	if err := c.openBarrier(ctx); err != nil {
		return err
	}
	defer c.closeBarrier()
	if err := c.warmUp(ctx); err != nil {
		return err
	}
	if err := c.runPasses(ctx, c.schedulePasses()); err != nil {
		return err
	}
	// A run that stopped for its time may be anywhere in its cycle.
	if err := c.reportCounters(ctx, report.PhaseIsolated, report.PhaseWorkload); err != nil {
		return err
	}
	if err := c.completeBackground(ctx); err != nil {
		return err
	}
	c.debug("all phases are done")
	return c.tracePaths(ctx)
}

func (c *Coordinator) schedulePasses() iter.Seq[pass] {
	w := c.workload
	passes := timedPasses(w.Iters, w.IsolationIters, c.options.Cold)
	if duration := c.options.Duration; duration > 0 {
		c.timedFrom = clock.Now()
		c.recorder.BeginLongRun(duration, c.timedFrom-c.epoch)
		passes = repeatPasses(passes, w, func() bool { return clock.Now()-c.timedFrom >= duration })
	}
	if c.background != nil {
		passes = withAndWithoutBackground(passes)
	}
	return passes
}

func (c *Coordinator) warmUp(ctx context.Context) error {
	if c.workload.WarmupIters == 0 {
		return nil
	}
	if err := c.runPasses(ctx, warmUpPasses(c.workload.WarmupIters)); err != nil {
		return err
	}
	return c.tracePaths(ctx)
}

func (c *Coordinator) runPasses(ctx context.Context, passes iter.Seq[pass]) error {
	if c.barrier != nil {
		return (&looper{Coordinator: c, size: mostLoopRounds}).runPasses(ctx, passes)
	}
	for p := range passes {
		if _, err := c.runPass(ctx, p, nil); err != nil {
			return err
		}
	}
	return nil
}

// runPass leads a pass round by round, and returns the runs of its last.
func (c *Coordinator) runPass(ctx context.Context, p pass, pace *scheduler.Pace) (runs []summary.Run, err error) {
	if err := c.beginPass(ctx, p); err != nil {
		return nil, err
	}
	c.advance(p.phase, 0)
	for _, r := range c.roundsOf(p) {
		var start time.Duration
		r.Pace = pace
		start, runs, err = c.runRound(ctx, r)
		if err != nil {
			return nil, err
		}
		c.record(r, start, clock.Now()-c.epoch, runs)
	}
	return runs, c.endPass(ctx, p)
}

func (c *Coordinator) beginPass(ctx context.Context, p pass) error {
	if p.iteration == 0 {
		c.debug("%s: first iteration", p.phase)
	}
	c.passes++
	if c.options.Prober != nil {
		return nil
	}
	return c.countPhase(ctx, p.counted())
}

func (c *Coordinator) endPass(ctx context.Context, p pass) error {
	collectGarbage()
	if !p.last {
		return nil
	}
	return c.reportCounters(ctx, p.phase)
}

func (c *Coordinator) advance(phase report.Phase, runs int) {
	c.progress.done += runs
	if duration := c.options.Duration; duration > 0 {
		c.progress.done, c.progress.total = 0, int(duration.Milliseconds())
		if c.timedFrom != 0 {
			c.progress.done = int(min(clock.Now()-c.timedFrom, duration).Milliseconds())
		}
	}
	c.options.Observer.Progress(phase, c.progress.done, c.progress.total)
}

// roundsOf returns the whole list under the release rule, or each isolated unit with
// nothing else under way. Going down the list, and not repeating each in turn, touches
// memory in the order that the workload does, so that caches favour neither.
func (c *Coordinator) roundsOf(p pass) (rounds []round) {
	if p.phase != report.PhaseIsolated {
		return []round{c.newRound(p, scheduler.Round{Units: c.plan.Workload, WithSleeps: p.phase != report.PhaseWarmup})}
	}
	for _, units := range c.plan.Isolated {
		rounds = append(rounds, c.newRound(p, scheduler.Round{Units: units, Isolated: true}))
	}
	return rounds
}

func (c *Coordinator) record(r round, start, end time.Duration, runs []summary.Run) {
	defer c.advance(r.pass.phase, len(runs))
	if r.Isolated {
		c.recordIsolated(r.Units, end, runs)
		return
	}
	for i := range runs {
		runs[i].Arrival = start + r.Pace.Arrival(c.workload.Patterns[i].Start)
	}
	switch r.pass.phase {
	case report.PhaseWorkload:
		c.recorder.AddIteration(start, runs)
	case report.PhaseWithoutBackground:
		c.recorder.AddWithoutBackground(runs)
	}
}

func (c *Coordinator) recordIsolated(units plan.Range, end time.Duration, runs []summary.Run) {
	if c.options.Single {
		c.recorder.AddIsolated(0, runs)
	} else {
		for i := range runs {
			c.recorder.AddIsolated(c.plan.Units[units.First+i].Pattern, runs[i:i+1])
		}
	}
	if units == c.plan.Isolated[len(c.plan.Isolated)-1] {
		c.recorder.MarkIsolatedDone(end)
	}
}
