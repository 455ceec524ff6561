package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ctperf/ctperf/internal/control"
	"github.com/ctperf/ctperf/internal/coordinator"
	"github.com/ctperf/ctperf/internal/local"
	"github.com/ctperf/ctperf/internal/transport/drivers"
	"github.com/ctperf/ctperf/report"
)

// runFlags are those that sequential and single share.
type runFlags struct {
	workloadFlags
	options coordinator.Options
	verify  bool
	output  string
}

func (a *app) runCommand(single bool, command *cobra.Command) *cobra.Command {
	f := &runFlags{verify: true}
	f.options.Single, f.options.Observer = single, a.console
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.output, "json-output-path", "", "write the JSON report to this `file`; - prints it in place of the table")
	flags.StringVar(&f.options.Transport, "transport", drivers.Auto, "auto, ipc, ucx or tcp")
	f.define(flags)
	switchFlag(flags, &f.verify, "verify-buffers", "check every byte that arrives")
	switchFlag(flags, &f.options.KeepHeads, "print-recv-buffers", "show the first bytes of each flow of the last iteration")
	flags.Var(parsed(&f.options.Timeout, "time", "60s", parseTimeout), "timeout", "fail if one transfer takes longer")
	flags.Var(parsed(&f.options.JoinTimeout, "time", "5m", parseTimeout), "join-timeout", "fail if a rank takes longer to arrive")
	command.Args = oneConfig
	command.RunE = func(_ *cobra.Command, args []string) error { return a.run(args[0], f) }
	return command
}

func (a *app) run(config string, f *runFlags) error {
	workload, err := a.load(config, &f.workloadFlags)
	if err != nil {
		return err
	}
	f.options.Budget, f.options.NoVerify = f.budget, !f.verify
	c, err := coordinator.New(workload, f.options)
	if err != nil {
		return err
	}
	output, err := checkOutput(f.output, config)
	if err != nil {
		return err
	}
	ctx, stop := watchSignals()
	defer stop()
	result, err := local.Run(ctx, c, local.Processes(a.console.file))
	return a.publish(result, err, output)
}

// publish writes what a run measured, and returns how the command ends.
func (a *app) publish(result *report.Report, runErr error, output *outputFile) error {
	a.console.clear()
	exit := &exitError{control.ExitOK, runErr}
	if stopped, ok := errors.AsType[signalError](runErr); ok {
		exit.code = control.ExitSignal + int(stopped.signal)
	} else if _, ok := errors.AsType[coordinator.UsageError](runErr); ok {
		exit.code = control.ExitUsage
	} else if runErr != nil {
		exit.code = control.ExitRunFailed
	} else if v := result.Verification; v.MismatchCount > 0 {
		exit = &exitError{control.ExitCheckFailed, fmt.Errorf("verification failed, first at %v", v.Mismatches[0])}
	}
	if result != nil {
		if err := a.writeResult(result, output); err != nil {
			exit.cause = errors.Join(exit.cause, err)
			if exit.code == control.ExitOK {
				exit.code = control.ExitRunFailed
			}
		}
	}
	if exit.code == control.ExitOK {
		return nil
	}
	return exit
}

func (a *app) writeResult(result *report.Report, output *outputFile) (err error) {
	if output != nil && output.isStdout() {
		return result.WriteJSON(a.stdout)
	}
	if output != nil {
		err = output.write(result.WriteJSON)
	}
	measured := slices.ContainsFunc(result.Patterns, func(p report.Pattern) bool { return p.LatencyMs != nil || p.IsolatedLatencyMs != nil })
	if measured || result.Error == "" {
		err = errors.Join(err, result.WriteTable(a.stdout))
	}
	return err
}

// A signalError is the cause of a run that a signal stopped.
type signalError struct{ signal syscall.Signal }

func (e signalError) Error() string {
	return fmt.Sprintf("stopped by signal %d (%v)", int(e.signal), e.signal)
}

// watchSignals returns a context that the first signal cancels.
func watchSignals() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		// Under nohup, a hang-up stays ignored.
		if s != syscall.SIGHUP || !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	go func() {
		select {
		case s := <-signals:
			cancel(signalError{s.(syscall.Signal)})
		case <-ctx.Done():
		}
	}()
	return ctx, func() { signal.Stop(signals); cancel(nil) }
}
