package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func (a *app) sequentialCommand() *cobra.Command {
	return a.runCommand(false, &cobra.Command{
		Use:        "sequential CONFIG",
		SuggestFor: []string{"run"},
		Aliases:    []string{"sequential-ct-perftest"},
		Short:      "Run each pattern in isolation, then the whole list, and compare the two",
		Long: `Run each pattern in isolation (isolated latency), then the whole list (total latency).
A sender takes its patterns in order, and patterns with different senders
overlap. Congestion is total latency divided by isolated latency.
CONFIG may also be a bare matrix file, which is one pattern.`,
		Example: `  ctperf generate --shape ring --ranks 4 --size 1M --results-dir ring
  ctperf sequential ring/metadata.yaml --json-output-path result.json
  ctperf sequential ring/metadata.yaml --scale 0.001 --time-scale 0   # a quick run`,
	})
}

func (a *app) singleCommand() *cobra.Command {
	return a.runCommand(true, &cobra.Command{
		Use:     "single CONFIG",
		Aliases: []string{"ct-perftest"},
		Short:   "Run one pattern, and compare it with each of its senders in isolation",
		Long: `Run a config's only pattern. Its isolated latency is that of the slowest sender
running its row in isolation, so congestion shows how the senders slow each other.
CONFIG may also be a bare matrix file.`,
		Example: `  ctperf generate --shape incast --ranks 3 --size 1M --results-dir incast
  ctperf single incast/metadata.yaml --iters 100 --xfer-op READ`,
	})
}

func (a *app) runCommand(single bool, command *cobra.Command) *cobra.Command {
	f := a.newRunFlags()
	f.options.Single = single
	flags := command.Flags()
	flags.SortFlags = false
	f.defineTransport(flags)
	f.define(flags)
	flags.Var(parsed(&f.options.Duration, "time", "", parseTimeout), "duration", "repeat the workload for this long, such as 30m, and list its worst samples")
	switchFlag(flags, &f.options.Cold, "cold", "skip the warm-up, and run the workload before the isolated phase")
	f.defineMemoryAndStorage(flags)
	defineFabric(flags, &f.fabricFile, "show each pattern's efficiency against a prediction on this fabric")
	f.defineCommon(flags)
	switchFlag(flags, &f.saveSamples, "save-samples", "put each iteration's samples in the JSON report, which compare needs")
	f.canOmitSamples = true
	command.Args = oneConfig
	command.RunE = func(_ *cobra.Command, args []string) error {
		job, err := f.cluster.Detect(a.console.Notice)
		if err != nil {
			return err
		}
		if !f.saveSamples && f.output == "" {
			return errors.New("--no-save-samples is about the JSON report; give --json-output-path too, or drop it")
		}
		if f.options.Duration > 0 {
			// That warning goes by the iterations.
			f.ignoredWarnings = append(f.ignoredWarnings, "long-run")
		}
		return a.run(job, f, func() (task, error) {
			workload, err := a.load(args[0], &f.workloadFlags, single)
			if err != nil {
				return task{}, err
			}
			return a.reportTask(workload, args[0], f)
		})
	}
	return command
}
