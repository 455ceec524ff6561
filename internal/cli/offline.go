package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/sys/atomicfile"
)

// offline runs a command through runOffline, and gives it that context.
func (a *app) offline(command *cobra.Command) *cobra.Command {
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		return a.runOffline(func(ctx context.Context) error {
			command.SetContext(ctx)
			return run(command, args)
		})
	}
	return command
}

// runOffline shows the progress of work that measures nothing, and ends it at the
// first signal. It leaves the work behind, so no parser, sort or blocked read has
// to heed the context: the process is about to exit.
func (a *app) runOffline(work func(context.Context) error) error {
	ctx, stop := watchStopSignals()
	defer stop()
	defer a.showActivity()()
	finished := make(chan error, 1)
	go func() { finished <- work(ctx) }()
	var err error
	select {
	case err = <-finished:
	case <-ctx.Done():
		if a.hasPartialResult.Load() {
			select {
			case err = <-finished:
			case <-time.After(repeatWindow):
			}
		}
	}
	if ctx.Err() == nil {
		return err
	}
	atomicfile.Abandon()
	if exitCode(err) > control.ExitSignal {
		return err
	}
	return runFailure(context.Cause(ctx))
}

// keepPartialResult gives offline work a moment, after a signal, to write what it has.
func (a *app) keepPartialResult() {
	surviveClosedPipes()
	a.hasPartialResult.Store(true)
}

// untilSignal returns at a signal even if the work does not, so that a partial
// result need not wait for it. The work must change nothing that the caller reads.
func untilSignal[T any](ctx context.Context, work func() (*T, error)) (*T, error) {
	var result *T
	finished := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		finished <- err
	}()
	select {
	case err := <-finished:
		return result, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
