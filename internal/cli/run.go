package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/ctperf/ctperf/internal/launch"
	"github.com/ctperf/ctperf/internal/launch/cluster"
	"github.com/ctperf/ctperf/internal/launch/local"
	"github.com/ctperf/ctperf/internal/model/efficiency"
	"github.com/ctperf/ctperf/internal/model/predict"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/coordinator"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// A task is a run that is ready for the engine.
type task struct {
	workload *patterns.Workload
	options  coordinator.Options
	// publish writes what was measured, and returns how the command ends.
	publish func(*report.Report, error) error
}

func (t task) conclude(result *report.Report, err error) error {
	if result == nil {
		return err
	}
	return t.publish(result, err)
}

// run runs as a rank of a launcher's job or, with none, starts the ranks.
// Signals are caught only after prepare, so that one ends a long prediction.
func (a *app) run(job *launch.Job, f *runFlags, prepare func() (task, error)) error {
	if job != nil {
		return a.runInCluster(job, f, prepare)
	}
	t, err := prepare()
	if err != nil {
		return err
	}
	ctx, stop := watchSignals()
	defer stop()
	return t.conclude(local.Run(ctx, t.workload, t.options, local.Processes(a.console.file)))
}

func (a *app) runInCluster(job *launch.Job, f *runFlags, prepare func() (task, error)) error {
	member, err := cluster.NewMember(job, f.cluster, f.options.JoinTimeout, a.wrap)
	if err != nil {
		return err
	}
	a.console.Debug(fmt.Sprintf("rank %d by %s, rendezvous at %v", job.Rank, job.Launcher, member.Rendezvous))
	if job.Rank != 0 {
		// Rank 0 alone reports.
		a.console.follower, f.output, f.fabricFile = true, "", ""
	}
	t, badInput := prepare()
	ctx, stop := watchSignals()
	defer stop()
	shutdown, err := member.Run(ctx, t.workload, t.options, badInput, func(result *report.Report, runErr error) control.Shutdown {
		return a.shutdownFor(t.conclude(result, runErr))
	})
	return endAs(job, shutdown, err)
}

// shutdownFor prints rank 0's error, if any, and returns how all ranks are to end.
func (a *app) shutdownFor(err error) control.Shutdown {
	if err == nil {
		return control.Shutdown{}
	}
	a.console.fail(err)
	return control.Shutdown{ExitCode: exitCode(err), Reason: firstLine(err)}
}

// endAs ends a launcher's process as rank 0 has said, or with an error of its own.
func endAs(job *launch.Job, shutdown control.Shutdown, err error) error {
	if failed, ok := errors.AsType[cluster.RunError](err); ok {
		return runFailure(failed.Cause)
	} else if err != nil {
		return err
	} else if job.Rank != 0 && shutdown.ExitCode != control.ExitOK {
		err = fmt.Errorf("rank %d ends, as rank 0 reports: %s", job.Rank, shutdown.Reason)
	}
	return &exitError{shutdown.ExitCode, err}
}

// reportTask is a run that ends in a report. With an error too it has the
// workload, whose size a cluster's rank 0 needs to shut the others down.
func (a *app) reportTask(w *patterns.Workload, config string, f *runFlags) (task, error) {
	t := task{workload: w, options: f.optionsFor(w, config)}
	if warmUp := f.overrides.WarmupIters; f.options.Cold && warmUp != nil && *warmUp > 0 {
		return t, errors.New("--cold has no warm-up; drop it or --warmup-iters")
	}
	if f.options.Duration > 0 && f.overrides.Iters != nil {
		return t, errors.New("--duration and --iters both say how long to run; give one")
	}
	output, err := checkOutput(jsonOutputFlag, f.output, slices.Concat(w.Files, []string{f.fabricFile}))
	var prediction *report.Report
	if err == nil && f.fabricFile != "" {
		prediction, err = a.predictTask(t, f.fabricFile)
	}
	var timeline report.Timeline
	t.options.TakeTimeline = func(taken report.Timeline) { timeline = taken }
	t.options.TakeFootprint = func(size summary.Footprint) { a.expectSamples(size, f) }
	t.publish = func(result *report.Report, runErr error) error {
		result.SamplesOmitted = !f.saveSamples
		a.recordInvocation(result, config)
		if prediction != nil {
			for _, warning := range efficiency.Annotate(result, prediction) {
				a.console.Warning(warning)
			}
		}
		return a.publishWith(timeline, result, runErr, output, f.writeText)
	}
	return t, err
}

// check makes the engine's own checks early, before other work that takes long.
func (t task) check() error {
	_, err := coordinator.New(t.workload, t.options)
	return err
}

func (a *app) predictTask(t task, fabricFile string) (*report.Report, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	model, err := a.loadFabric(fabricFile)
	if err != nil {
		return nil, err
	}
	prediction, err := predict.Run(context.Background(), t.workload, model, predict.Options{Single: t.options.Single})
	if err != nil {
		return nil, fmt.Errorf("predicting the run: %w", err)
	}
	prediction.Fabric.File = fabricFile
	return prediction, nil
}

// runFailure gives the error that ended a run its exit code.
func runFailure(err error) error {
	if stopped, ok := errors.AsType[signalError](err); ok {
		return &exitError{control.ExitSignal + int(stopped.signal), err}
	} else if _, ok := errors.AsType[coordinator.UsageError](err); ok {
		return &exitError{control.ExitUsage, err}
	}
	return &exitError{control.ExitRunFailed, err}
}

// runOutcome returns nil for a run that finished and passed its checks.
func runOutcome(result *report.Report, runErr error) error {
	if runErr != nil {
		return runFailure(runErr)
	}
	if _, failed := summary.Verdict(result); failed != nil {
		return &exitError{control.ExitCheckFailed, failed}
	}
	return nil
}

// publish writes what a run measured, and returns how the command ends.
func (a *app) publish(result *report.Report, runErr error, output *outputFile, writeText func(io.Writer, *report.Report) error) error {
	return a.publishWith(nil, result, runErr, output, writeText)
}

// publishWith is publish for a report that may lack its timeline.
func (a *app) publishWith(timeline report.Timeline, result *report.Report, runErr error, output *outputFile, writeText func(io.Writer, *report.Report) error) error {
	a.console.clear()
	asJSON := func(w io.Writer) error { return result.StreamJSON(w, timeline) }
	var asTable func(io.Writer) error
	measured := slices.ContainsFunc(result.Patterns, func(p report.Pattern) bool { return p.LatencyMs != nil || p.IsolatedLatencyMs != nil })
	if measured || result.Error == "" {
		asTable = func(w io.Writer) error { return writeText(w, result) }
	}
	// The first of the joined errors gives the exit code.
	return errors.Join(runOutcome(result, runErr), a.printReport(output, asJSON, asTable))
}
