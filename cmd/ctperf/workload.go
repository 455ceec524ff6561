package main

import (
	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/plan"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

// workloadFlags change what a config says.
type workloadFlags struct {
	overrides patterns.Overrides
	budget    int64
}

func (f *workloadFlags) define(flags *pflag.FlagSet) {
	o := &f.overrides
	f.budget = plan.DefaultBudget
	flags.Var(parsed(&o.Iters, "count", "", parseCount), "iters", "timed iterations (default: the config's, else 10)")
	flags.Var(parsed(&o.IsolationIters, "count", "", parseCount), "isolation-iters", "timed runs of each pattern alone (default: the config's, else 10)")
	flags.Var(parsed(&o.WarmupIters, "count", "", parseCount), "warmup-iters", "untimed iterations first (default: the config's, else 3)")
	flags.Var(parsed(&o.Memory, "memory", "", patterns.ParseMemory), "mem-type", "cuda or cpu, at both ends of every pattern")
	flags.Var(parsed(&o.Op, "op", "", patterns.ParseOp), "xfer-op", "WRITE or READ, for every pattern")
	flags.Var(parsed(&o.Scale, "factor", "", parseFactor), "scale", "multiply every size; a flow keeps at least one byte")
	flags.Var(parsed(&o.TimeScale, "factor", "", parseFactor), "time-scale", "multiply every sleep and arrival; 0 drops them")
	flags.Var(parsed(&f.budget, "size", "2G", matrix.ParseSize), "buffer-budget", "landing space a rank may spend on keeping patterns apart")
}

// load reads a config, prints its warnings and applies the flags.
func (a *app) load(path string, f *workloadFlags) (*patterns.Workload, error) {
	workload, warnings, err := patterns.Load(path)
	for _, warning := range warnings {
		a.console.finding(warning)
	}
	if err != nil {
		return nil, err
	}
	return workload.With(f.overrides)
}
