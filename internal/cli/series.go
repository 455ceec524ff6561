package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/ctperf/ctperf/internal/launch/cluster"
	"github.com/ctperf/ctperf/internal/launch/local"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/coordinator"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// A runner runs a workload on fresh ranks, with some changes to their variables.
type runner func(ctx context.Context, w *patterns.Workload, options coordinator.Options, variables []string) (*report.Report, error)

// A series is the work of a command that makes many runs.
type series struct {
	// worldSize is the largest run's, and digest stands for all that was checked.
	worldSize int
	digest    string
	// conduct makes the runs, publishes what they found, and returns how the command ends.
	conduct func(context.Context, runner) error
}

// check makes the engine's own checks of one run, before any has begun.
func (s *series) check(w *patterns.Workload, options coordinator.Options, variables []string) error {
	s.worldSize = max(s.worldSize, w.WorldSize)
	c, err := coordinator.New(w, options)
	if err == nil {
		s.digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %v %q", s.digest, c.Fingerprint(), variables)))
	}
	return err
}

// runSeries is run for a series. Under a launcher, only rank 0 conducts it.
func (a *app) runSeries(f *studyFlags, prepare func(*series) error) error {
	job, err := f.cluster.Detect(a.console.Notice)
	if err != nil {
		return err
	}
	if job != nil && job.Rank != 0 {
		a.console.follower, f.output, f.shownPath = true, "", ""
	}
	var s series
	badInput := prepare(&s)
	if job == nil && badInput != nil {
		return badInput
	}
	ctx, stop := watchSignals()
	defer stop()
	if job == nil {
		return s.conduct(ctx, func(ctx context.Context, w *patterns.Workload, options coordinator.Options, variables []string) (*report.Report, error) {
			return local.Run(ctx, w, options, local.Processes(a.console.file, variables...))
		})
	}
	shutdown, err := cluster.Series{
		Job: job, Options: f.cluster, JoinTimeout: f.options.JoinTimeout, Stderr: a.console.file, WorldSize: s.worldSize, Digest: s.digest, BadInput: badInput,
	}.Run(ctx, func(ctx context.Context, leader *cluster.Leader, err error) control.Shutdown {
		if failed, ok := errors.AsType[cluster.RunError](err); ok {
			return a.shutdownFor(runFailure(failed.Cause))
		} else if err != nil {
			return a.shutdownFor(err)
		}
		if job.WorldSize > s.worldSize {
			a.console.Notice(fmt.Sprintf("the job has %d processes, and no config has more than %d ranks; the others stay idle", job.WorldSize, s.worldSize))
		}
		return a.shutdownFor(s.conduct(ctx, leader.Run))
	})
	return endAs(job, shutdown, err)
}
