// Package cli is the ctperf command's flags, wiring and exit codes.
package cli

import (
	"errors"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/cli/doctor"
	"github.com/ctperf/ctperf/internal/launch/local"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/rank"
)

// Main runs the command, and returns its exit code. wrap is nil except in tests
// that break the transport.
func Main(args []string, stdout io.Writer, stderr *os.File, wrap rank.Wrapper) int {
	a := &app{args: args, stdout: stdout, console: newConsole(stderr), wrap: wrap}
	isChild, err := local.ServeIfChild(a.wrap)
	if !isChild {
		isChild, err = doctor.ServeIfChild()
	}
	if !isChild {
		root := a.rootCommand()
		root.SetArgs(args)
		if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
			completeValues(root)
		}
		// Cobra's error for an unknown command has no type.
		err = root.Execute()
		if err != nil && strings.HasPrefix(err.Error(), "unknown command") {
			err = withHelpHint(root, errors.New(strings.NewReplacer("\n\nDid you mean this?\n\t", "; try ", "\n\t", " or ", "\n", "").Replace(err.Error())))
		}
	} else if err != nil {
		err = &exitError{control.ExitRunFailed, err}
	}
	if err != nil && err.Error() != "" {
		a.console.fail(err)
	}
	return exitCode(err)
}

// Commands returns the command tree, for describing it.
func Commands() *cobra.Command {
	return (&app{stdout: io.Discard, console: newConsole(os.Stderr)}).rootCommand()
}

// An app is one invocation of the command.
type app struct {
	args    []string
	stdout  io.Writer
	console *console
	wrap    rank.Wrapper
	// hasPartialResult is set by keepPartialResult.
	hasPartialResult atomic.Bool
}

// An exitError ends the command with a code. Any other error is bad usage.
type exitError struct {
	code int
	// cause is nil if it has been reported already.
	cause error
}

func (e *exitError) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.code
	} else if err != nil {
		return control.ExitUsage
	}
	return control.ExitOK
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "ctperf",
		Short: "Run traffic matrices on GPU and RDMA transports, and report latency and congestion",
		Example: `  ctperf generate --shape ring --ranks 4 --size 1M --results-dir ring
  ctperf lint ring/metadata.yaml
  ctperf sequential ring/metadata.yaml --json-output-path result.json
  ctperf report result.json --output result.html`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.console.file)
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	root.SetFlagErrorFunc(withHelpHint)
	switchFlag(root.PersistentFlags(), &a.console.debugging, "debug", "say what the run is doing, step by step")
	root.AddCommand(
		a.sequentialCommand(), a.singleCommand(), a.offline(a.lintCommand()), a.offline(a.scheduleCommand()), a.offline(a.generateCommand()),
		a.scanCommand(), a.sweepCommand(), a.capacityCommand(),
		a.offline(a.compareCommand()), a.offline(a.reportCommand()), a.offline(a.fitCommand()), a.offline(a.predictCommand()),
		a.kvcacheCommand(), a.ioSizeCommand(), a.planCommand(), a.profileCommand(), a.doctorCommand())
	return a.withVersion(root)
}
