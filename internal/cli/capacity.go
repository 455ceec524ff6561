package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/study/capacity"
	"github.com/ctperf/ctperf/patterns"
)

type capacityFlags struct {
	studyFlags
	objective capacity.Objective
}

func (a *app) capacityCommand() *cobra.Command {
	f := &capacityFlags{studyFlags: studyFlags{runFlags: a.newRunFlags()}, objective: capacity.Objective{Percentile: 99}}
	command := &cobra.Command{
		Use:   "capacity CONFIG... --slo TIME",
		Short: "Find the highest request rate that meets a latency objective",
		Long: "Find the highest request rate at which the time from arrival to last byte meets an objective.\n" +
			"Arrivals (start_sec) are scaled; sleeps and the background are not.\n" +
			"Several configs are compared with the first.",
		Example: `  ctperf generate --model llama-3.1-70b --num-prefill-nodes 1 --num-decode-nodes 1 \
    --prefill-tp 4 --decode-tp 8 --rate 1 --results-dir llama
  echo 'nic: 400Gbit' > fabric.yaml
  ctperf capacity llama/metadata.yaml --slo 10s --fabric fabric.yaml           # predict
  srun -N 2 --ntasks-per-node 8 ctperf capacity llama/metadata.yaml --slo 10s  # measure`,
	}
	f.ignoredWarnings = []string{"no-overlap", "long-run"}
	f.defineAll(command.Flags())
	command.RunE = func(_ *cobra.Command, configs []string) error {
		if err := f.chooseOutputs(command.Flags()); err != nil {
			return err
		}
		if err := needs(command, unless(len(configs) > 0, "one or more config files"), unless(f.objective.Limit > 0, "an objective, such as --slo 500ms")); err != nil {
			return err
		}
		switch {
		case factor(f.overrides.TimeScale) == 0:
			return errors.New("--time-scale 0 drops the arrivals that capacity scales; give a factor above 0")
		case f.fabricFile != "":
			return a.runOffline(func(ctx context.Context) error { return a.predictCapacity(ctx, configs, f) })
		}
		return a.runSeries(&f.studyFlags, func(s *series) error { return a.prepareSearches(s, configs, f) })
	}
	return command
}

func (f *capacityFlags) defineAll(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.Var(parsed(&f.objective.Limit, "time", "", parseObjective), "slo", "the longest time from arrival to last byte, such as 500ms")
	flags.Var(parsed(&f.objective.Percentile, "number", "99", numberFrom(1, 100, "from 1 to 100, such as 99 or 99.9")), "percentile",
		"the percentile of requests that must meet it")
	f.define(flags, func(run *pflag.FlagSet) {
		run.Var(parsed(&f.overrides.Iters, "count", "1", parseCount), "iters", "runs of the workload at each rate, whose requests are pooled")
	})
}

// parseObjective wants a unit, since a bare 500 would as likely mean ms as s.
func parseObjective(text string) (time.Duration, error) {
	limit, err := time.ParseDuration(text)
	if err != nil || limit <= 0 {
		return 0, errors.New("not a time above zero with a unit, such as 500ms or 2s")
	}
	return limit, nil
}

// A capacityCase is one config, ready to be searched.
type capacityCase struct {
	config   string
	workload *patterns.Workload
	search   capacity.Search
	result   *capacity.Result
}

// loadCases reads every config first, so that a bad one wastes no search.
func (a *app) loadCases(configs []string, f *capacityFlags, effort capacity.Effort) (cases []*capacityCase, err error) {
	f.overrides.Iters = cmp.Or(f.overrides.Iters, new(1))
	var inputs []string
	for _, config := range configs {
		workload, err := a.loadWithoutBudgets(config, f)
		if err != nil {
			return nil, err
		}
		demand, err := capacity.NewDemand(workload)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", config, err)
		}
		search := capacity.Search{Demand: demand, Objective: f.objective, Effort: effort}
		cases = append(cases, &capacityCase{config, workload, search, search.Unstarted()})
		inputs = append(inputs, workload.Files...)
	}
	return cases, f.checkOutputs(inputs)
}

// loadWithoutBudgets drops the config's limits, which a search is bound to
// break on its way.
func (a *app) loadWithoutBudgets(config string, f *capacityFlags) (*patterns.Workload, error) {
	w, err := a.load(config, &f.workloadFlags, false)
	if err != nil {
		return nil, err
	}
	had := w.Budget != patterns.Budget{} || w.SummaryBudget != patterns.Budget{} || len(w.ClassBudgets) > 0
	w.Budget, w.SummaryBudget, w.ClassBudgets = patterns.Budget{}, patterns.Budget{}, nil
	for i := range w.Patterns {
		had = had || w.Patterns[i].Budget != patterns.Budget{}
		w.Patterns[i].Budget = patterns.Budget{}
	}
	if had {
		a.console.finding("ctperf: " + config + ": its budgets are not checked; capacity goes by --slo alone")
	}
	return w, nil
}

// publishCapacity prints all that was found, even if a failure cut it short.
func (a *app) publishCapacity(cases []*capacityCase, f *capacityFlags, failure error) error {
	var results []*capacity.Result
	for _, c := range cases {
		c.result.Config = c.config
		results = append(results, c.result)
	}
	scaling := capacity.Scaling{Scale: factor(f.overrides.Scale), TimeScale: factor(f.overrides.TimeScale)}
	summary := capacity.Summarise(f.objective, f.fabricFile, scaling, results)
	for _, warning := range summary.ComparisonWarnings {
		a.console.Warning(warning)
	}
	if unmet := summary.Err(); failure != nil {
		summary.Error = failure.Error()
	} else if unmet != nil {
		failure = &exitError{control.ExitCheckFailed, unmet}
	}
	shown := study{json: func(w io.Writer) error { return writeJSON(w, summary) }, csv: summary.WriteCSV, html: summary.Sheet().WriteHTML}
	if len(summary.Curve) > 0 {
		shown.text = summary.WriteText
	}
	return errors.Join(failure, a.publishStudy(&f.studyFlags, shown))
}

// printCaseWarnings gives the search's own warnings, naming the config among several.
func (a *app) printCaseWarnings(c *capacityCase, several bool) {
	for _, warning := range c.result.Warnings {
		if several {
			warning.Message = c.config + ": " + warning.Message
		}
		a.console.Warning(warning)
	}
}
