package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/ctperf/ctperf/internal/model/predict"
	"github.com/ctperf/ctperf/internal/run/coordinator"
	"github.com/ctperf/ctperf/internal/study/sweep"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

func (a *app) prepareSweep(s *series, configs []string, f *sweepFlags) error {
	f.options.Observer, f.options.OneOfMany = &sweepObserver{console: a.console, said: make(map[string]bool)}, true
	var guess sweep.Guess
	cases, err := a.loadSweep(configs, f, func(c sweep.Case, w *patterns.Workload) error {
		guess.Add(w)
		return s.check(w, f.optionsOf(c, w), c.Variables())
	})
	s.conduct = func(ctx context.Context, run runner) error {
		a.console.Notice(fmt.Sprintf("%s in %s: %s", text.Count(len(cases), "point"), text.Count(f.rounds, "round"), guess.Describe(f.rounds)))
		began, rounds, runs := time.Now(), 0, 0
		roundDone := func(round int) {
			rounds, runs = round, 0
			if left := time.Since(began) / time.Duration(round) * time.Duration(f.rounds-round); left > 0 {
				a.console.Notice(fmt.Sprintf("round %d of %d is done; about %s to go", round, f.rounds, text.Duration(left)))
			}
		}
		return a.conductSweep(ctx, cases, f, roundDone, func(ctx context.Context, c sweep.Case, w *patterns.Workload) (*report.Report, error) {
			a.console.Debug("running " + c.Label())
			a.console.Progress("sweep", rounds*len(cases)+runs, f.rounds*len(cases))
			runs++
			return run(ctx, w, f.optionsOf(c, w), c.Variables())
		})
	}
	return err
}

func (f *sweepFlags) optionsOf(c sweep.Case, w *patterns.Workload) coordinator.Options {
	options := f.optionsFor(w, c.Path)
	options.Transport = cmp.Or(c.Transport(), options.Transport)
	// A sweep keeps no run's timeline.
	options.TakeTimeline = func(report.Timeline) {}
	options.GPUCopy = c.GPUCopy(options.GPUCopy)
	return options
}

// A sweepObserver gives each notice once. The result has the warnings, and the sweep shows its own progress.
type sweepObserver struct {
	*console
	said map[string]bool
}

func (o *sweepObserver) Notice(message string) {
	if !o.said[message] && !o.follower {
		o.console.Notice(message)
	}
	o.said[message] = true
}

func (*sweepObserver) Warning(report.Warning)          {}
func (*sweepObserver) Progress(report.Phase, int, int) {}

func (a *app) predictSweep(ctx context.Context, configs []string, f *sweepFlags) error {
	if err := a.refuseMeasuring(&f.studyFlags); err != nil {
		return err
	}
	// The model is deterministic, and the config's counts do not apply.
	f.rounds, f.overrides.Iters, f.overrides.IsolationIters, f.overrides.WarmupIters = 1, new(1), new(1), nil
	model, err := a.loadFabric(f.fabricFile)
	if err != nil {
		return err
	}
	bounces := false
	cases, err := a.loadSweep(configs, f, func(_ sweep.Case, w *patterns.Workload) error {
		bounces = bounces || predict.AnyBounces(w)
		return nil
	})
	if err != nil {
		return err
	}
	a.noticeUnusedMemory(&f.studyFlags, bounces)
	a.keepPartialResult()
	a.console.Notice("predicting " + text.Count(len(cases), "point"))
	a.console.begin("sweep")
	done := 0
	return a.conductSweep(ctx, cases, f, func(int) {}, func(ctx context.Context, _ sweep.Case, w *patterns.Workload) (*report.Report, error) {
		before := done
		done++
		options := predict.Options{Progress: func(part, whole int) { a.console.advance(before*whole+part, len(cases)*whole) }}
		result, err := untilSignal(ctx, func() (*report.Report, error) { return predict.Run(ctx, w, model, options) })
		if err == nil {
			warnOfScaledBudgets(result, w)
		}
		return result, err
	})
}
