package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/internal/model/predict"
	"github.com/ctperf/ctperf/internal/run/budget"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/table"
)

type predictFlags struct {
	workloadFlags
	options                predict.Options
	fabric, output, format string
}

// iterationFlags are accepted so that a run's command line can be reused.
var iterationFlags = []string{"iters", "warmup-iters", "isolation-iters"}

func (a *app) predictCommand() *cobra.Command {
	var f predictFlags
	command := &cobra.Command{
		Use:   "predict CONFIG --fabric FILE",
		Short: "Predict a workload's latencies and bottlenecks on a fabric, offline",
		Long: "Predict a workload's latencies and bottlenecks on a fabric, offline.\n\n" +
			"Nothing is measured: flows share the fabric's links max-min fairly, under the release\n" +
			"rule of a real run. The model is deterministic, so it runs one iteration, or several\n" +
			"under a background that comes in bursts.",
		Example: `  ctperf generate --shape incast --ranks 3 --size 1M --results-dir incast
  echo 'nic: 400Gbit' > fabric.yaml
  ctperf predict incast/metadata.yaml --fabric fabric.yaml`,
		Args: func(command *cobra.Command, args []string) error {
			return cmp.Or(needs(command, unless(len(args) > 0, "a config file"),
				unless(f.fabric != "", "--fabric FILE; the simplest holds the one line 'nic: 400Gbit'")), oneConfig(command, args))
		},
		RunE: func(command *cobra.Command, args []string) (err error) {
			if command.Flags().Changed("buffer-budget") {
				return errors.New("a prediction has no buffers; drop --buffer-budget")
			}
			f.output, err = jsonPath(command.Flags(), f.format, f.output)
			if err != nil {
				return err
			}
			for _, name := range iterationFlags {
				if command.Flags().Changed(name) {
					a.noticeIgnoredByModel(name)
				}
			}
			return a.predict(command.Context(), args[0], &f)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	defineFabric(flags, &f.fabric, "the file that describes the links")
	switchFlag(flags, &f.options.Single, "single", "predict 'ctperf single', and not 'ctperf sequential'")
	f.define(flags)
	for _, name := range iterationFlags {
		flags.Lookup(name).Hidden = true
	}
	flags.Lookup("buffer-budget").Hidden = true
	flags.Lookup("mem-type").Usage = "cuda or cpu: where bounce buffers are packed, and which runs the report compares with"
	flags.StringVar(&f.output, "json-output-path", "", "write the JSON report to this `file`; - prints it in place of the table")
	formatFlag(flags, &f.format, "text", "json")
	return command
}

// defineFabric refuses an empty name, or an unset variable in a script would
// drop the prediction unnoticed.
func defineFabric(flags *pflag.FlagSet, path *string, usage string) {
	flags.Var(parsed(path, "file", "", parseNonEmpty), "fabric", usage)
}

func (a *app) loadFabric(path string) (*fabric.Fabric, error) {
	model, err := fabric.Load(path)
	if err != nil {
		return nil, ifUnreadable(err, "give --fabric a file that describes the links; the simplest holds the one line 'nic: 400Gbit'")
	}
	for _, notice := range model.Notices {
		a.console.Notice(notice)
	}
	return model, nil
}

// jsonPath reconciles --format with --json-output-path. It is empty for no JSON.
func jsonPath(flags *pflag.FlagSet, format, path string) (string, error) {
	switch {
	case format == "json" && path != "" && path != "-":
		return "", errors.New("--format json prints the report, and --json-output-path writes it to a file; drop one")
	case format == "json":
		return "-", nil
	case flags.Changed("format") && path == "-":
		return "", errors.New("--format text prints the table, and --json-output-path - prints JSON in its place; drop one")
	}
	return path, nil
}

func (a *app) noticeIgnoredByModel(flag string) {
	a.console.Notice("--" + flag + " changes no predicted figure")
}

func (a *app) predict(ctx context.Context, config string, f *predictFlags) error {
	model, err := a.loadFabric(f.fabric)
	if err != nil {
		return err
	}
	// The config's counts do not apply, so lint must not judge its budgets by them.
	f.overrides.Iters, f.overrides.IsolationIters, f.overrides.WarmupIters = new(1), new(1), nil
	workload, err := a.load(config, &f.workloadFlags, f.options.Single)
	if err != nil {
		return err
	}
	output, err := checkOutput(jsonOutputFlag, f.output, slices.Concat(workload.Files, []string{f.fabric}))
	if err != nil {
		return err
	}
	surviveClosedPipes()
	a.noticeModelledMemory(workload, f)
	a.console.begin("predicting")
	f.options.Progress = a.console.advance
	result, err := predict.Run(ctx, workload, model, f.options)
	if err != nil {
		return err
	}
	result.Fabric.File = f.fabric
	a.recordInvocation(result, config)
	warnOfScaledBudgets(result, workload)
	for _, warning := range result.Warnings {
		a.console.Warning(warning)
	}
	return a.publish(result, nil, output, table.Write)
}

func warnOfScaledBudgets(prediction *report.Report, w *patterns.Workload) {
	if len(prediction.Budgets) > 0 && isRescaled(w) {
		prediction.Warnings = append(prediction.Warnings, budget.ScaledWarning)
	}
}

func (a *app) noticeModelledMemory(w *patterns.Workload, f *predictFlags) {
	unchosen := func(p *patterns.Pattern) bool { return p.SrcMemory == patterns.Auto || p.DstMemory == patterns.Auto }
	if f.overrides.Memory != patterns.Auto && !predict.AnyBounces(w) {
		a.console.Notice("--mem-type changes no predicted figure, only which runs the report compares with")
	} else if slices.ContainsFunc(slices.Collect(w.All()), unchosen) {
		a.console.Notice("no mem_type is given: the report says cpu; add --mem-type cuda to compare it with a run on GPUs")
	}
}
