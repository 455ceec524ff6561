package coordinator

import (
	"context"
	"iter"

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
	if err := c.warmUp(ctx); err != nil {
		return err
	}
	for p := range c.schedulePasses() {
		if err := c.runTimedPass(ctx, p); err != nil {
			return err
		}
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

func (c *Coordinator) runTimedPass(ctx context.Context, p pass) error {
	if err := c.countPhase(ctx, p.phase); err != nil {
		return err
	}
	if err := c.runPass(ctx, p); err != nil {
		return err
	}
	if p.phase == report.PhaseIsolated {
		c.recorder.MarkIsolatedDone(clock.Now() - c.epoch)
	}
	collectGarbage()
	if p.last {
		return c.reportCounters(ctx, p.phase)
	}
	return nil
}

func (c *Coordinator) warmUp(ctx context.Context) error {
	iters := c.workload.WarmupIters
	if iters == 0 {
		return nil
	}
	for iteration := range iters {
		if err := c.runPass(ctx, pass{phase: report.PhaseWarmup, iteration: iteration}); err != nil {
			return err
		}
	}
	return c.tracePaths(ctx)
}

func (c *Coordinator) runPass(ctx context.Context, p pass) error {
	if p.iteration == 0 {
		c.debug("%s: first iteration", p.phase)
	}
	c.advance(p.phase, 0)
	c.passes++
	if p.phase == report.PhaseIsolated {
		return c.runIsolated(ctx, p)
	}
	_, err := c.runList(ctx, p, nil)
	return err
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

// runList runs the whole list once, under the release rule.
func (c *Coordinator) runList(ctx context.Context, p pass, pace *scheduler.Pace) ([]summary.Run, error) {
	units := c.plan.Workload
	start, runs, err := c.runRound(ctx, p, scheduler.Round{Units: units, WithSleeps: p.phase != report.PhaseWarmup, Pace: pace})
	if err != nil {
		return nil, err
	}
	for i := range runs {
		runs[i].Arrival = start + pace.Arrival(c.workload.Patterns[i].Start)
	}
	switch p.phase {
	case report.PhaseWorkload:
		c.recorder.AddIteration(start, runs)
	case report.PhaseWithoutBackground:
		c.recorder.AddWithoutBackground(runs)
	}
	c.advance(p.phase, len(runs))
	return runs, nil
}

// runIsolated runs each isolated unit once, with nothing else under way. Going
// down the list, and not repeating each in turn, touches memory in the order
// that the workload does, so that caches favour neither.
func (c *Coordinator) runIsolated(ctx context.Context, p pass) error {
	for _, units := range c.plan.Isolated {
		_, runs, err := c.runRound(ctx, p, scheduler.Round{Units: units, Isolated: true})
		if err != nil {
			return err
		}
		c.advance(p.phase, len(runs))
		if c.options.Single {
			c.recorder.AddIsolated(0, runs)
			continue
		}
		for i := range runs {
			c.recorder.AddIsolated(c.plan.Units[units.First+i].Pattern, runs[i:i+1])
		}
	}
	return nil
}
