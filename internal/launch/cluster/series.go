package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ctperf/ctperf/internal/launch"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/version"
)

// A Series is a job of many runs, which may differ in world size and in variables.
// Each process that the launcher started supervises a fresh rank for each run, since
// a library reads its variables once, and since a run may leave its rank frozen.
type Series struct {
	Job         *launch.Job
	Options     Options
	JoinTimeout time.Duration
	// Stderr takes what the ranks print.
	Stderr io.Writer
	// WorldSize is that of the largest run, and Digest stands for all that is to be run.
	WorldSize int
	Digest    string
	// BadInput is the error, if any, from reading the configs and the flags.
	BadInput error
}

// A Lead gets a Leader for the runs, or why there can be none, and says how all processes
// are to end. Its context also ends if another process gets a signal.
type Lead func(context.Context, *Leader, error) control.Shutdown

// Run calls lead in rank 0. It returns what lead returns in all processes. Its errors are as those of Member.Run.
func (s Series) Run(ctx context.Context, lead Lead) (control.Shutdown, error) {
	job := *s.Job
	job.WorldSize, s.Job = cmp.Or(job.WorldSize, s.WorldSize, job.Rank+1), &job
	if s.BadInput == nil && job.WorldSize < s.WorldSize {
		s.BadInput = job.Explain(fmt.Errorf("a config has %d ranks, but the world size by %s is %d; start one process for each rank of the largest", s.WorldSize, job.Launcher, job.WorldSize))
	}
	if refusal, err := s.agree(ctx, lead); err != nil || refusal.ExitCode != control.ExitOK {
		return refusal, err
	}
	point, key, ip, err := s.Options.rendezvousFor(&job, "/series")
	if err != nil {
		return control.Shutdown{}, err
	}
	defer point.Close()
	own := supervisor{job.Rank, key, ip, s.Stderr}
	if job.Rank == 0 {
		return s.lead(ctx, point, own, lead), nil
	}
	joining, cancel := context.WithTimeout(ctx, s.JoinTimeout)
	defer cancel()
	conn, err := point.Join(joining)
	if point.Close(); err != nil {
		return control.Shutdown{}, RunError{cmp.Or(context.Cause(ctx), fmt.Errorf("rank %d cannot join rank 0 at %v: %w", job.Rank, point, err))}
	}
	return own.serve(ctx, conn)
}

// A reading is what one process has made of its configs and flags.
type reading struct{ Version, Digest, Unable string }

// agree returns a zero Shutdown if all processes are there, and have read the same.
func (s Series) agree(ctx context.Context, lead Lead) (control.Shutdown, error) {
	own, timeout := reading{Version: version.String(), Digest: s.Digest}, s.JoinTimeout
	if s.BadInput != nil {
		own.Unable, _, _ = strings.Cut(s.BadInput.Error(), "\n")
		timeout = min(timeout, refusalTimeout)
	}
	refusal, err := Gather(ctx, s.Job, s.Options, timeout, own, func(byRank []*reading, refused []string) control.Shutdown {
		if err := cmp.Or(s.BadInput, disagreement(byRank, refused), absence(ctx, byRank, timeout)); err != nil {
			return lead(ctx, nil, err)
		}
		return control.Shutdown{}
	})
	switch {
	case refusal.ExitCode != control.ExitOK:
		return refusal, nil
	case err != nil && ctx.Err() != nil:
		return refusal, RunError{context.Cause(ctx)}
	case err != nil:
		return refusal, cmp.Or(s.BadInput, err)
	}
	return refusal, nil
}

func disagreement(byRank []*reading, refused []string) error {
	if len(refused) > 0 {
		return errors.New(refused[0])
	}
	for rank, r := range byRank {
		switch {
		case r == nil:
		case r.Version != byRank[0].Version:
			return fmt.Errorf("rank %d has ctperf %s, and rank 0 has %s; use one version", rank, r.Version, byRank[0].Version)
		case r.Unable != "":
			return fmt.Errorf("rank %d cannot run: %s", rank, r.Unable)
		case r.Digest != byRank[0].Digest:
			return fmt.Errorf("rank %d has a different config or different flags than rank 0; give all ranks the same", rank)
		}
	}
	return nil
}

// absence is a RunError that names the ranks that have not come, or nil.
func absence[T any](ctx context.Context, byRank []*T, timeout time.Duration) error {
	if err := control.Missing(byRank, timeout, 0); err != nil {
		return RunError{cmp.Or(context.Cause(ctx), err)}
	}
	return nil
}
