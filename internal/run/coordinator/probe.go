package coordinator

import (
	"context"
	"errors"

	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/report"
)

// A Prober takes the place of the timed phases. The ranks stay up while it
// runs the workload at one pace after another, Iters times each.
type Prober struct {
	// Fingerprint describes its settings, which all ranks must share.
	Fingerprint string
	Run         func(context.Context, summary.Probe) error
}

// errCheckFailed ends the probing. The report's status says which check it was.
var errCheckFailed = errors.New("a check failed")

func (c *Coordinator) serveProber(ctx context.Context) error {
	w := c.workload
	c.progress.total = w.WarmupIters * len(w.Patterns)
	if err := c.warmUp(ctx); err != nil {
		return err
	}
	if err := c.tracePaths(ctx); err != nil || c.checkFailed() {
		return err
	}
	iteration := 0
	err := c.options.Prober.Run(ctx, func(ctx context.Context, pace scheduler.Pace) (iterations []summary.Completions, err error) {
		c.progress.done, c.progress.total = 0, w.Iters*len(w.Patterns)
		for range w.Iters {
			runs, err := c.runPass(ctx, pass{phase: report.PhaseWorkload, iteration: iteration}, &pace)
			if err != nil {
				return nil, err
			} else if c.checkFailed() {
				return nil, errCheckFailed
			}
			iteration++
			iterations = append(iterations, summary.CompletionsOf(runs))
		}
		return iterations, nil
	})
	if errors.Is(err, errCheckFailed) {
		return nil
	} else if err != nil {
		return err
	}
	return c.completeBackground(ctx)
}

func (c *Coordinator) checkFailed() bool {
	_, failed := summary.Verdict(&c.result)
	return failed != nil
}
