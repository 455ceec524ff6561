package cli

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/patterns/lint"
)

// workloadFlags change what a config says.
type workloadFlags struct {
	overrides patterns.Overrides
	budget    int64
	// background names the config whose patterns become the background.
	background string
	// ignoredWarnings holds the codes that do not bear on the command.
	ignoredWarnings []string
}

func (f *workloadFlags) define(flags *pflag.FlagSet) {
	o := &f.overrides
	flags.Var(parsed(&o.Iters, "count", "", parseCount), "iters", "timed iterations (default: the config's, else 10)")
	flags.Var(parsed(&o.IsolationIters, "count", "", parseCount), "isolation-iters", "timed runs of each pattern in isolation (default: the config's, else 10)")
	flags.Var(parsed(&o.WarmupIters, "count", "", parseCount), "warmup-iters", "untimed iterations first (default: the config's, else 3)")
	f.defineShape(flags)
}

// defineShape defines the flags that change a single iteration.
func (f *workloadFlags) defineShape(flags *pflag.FlagSet) {
	o := &f.overrides
	f.budget = plan.DefaultBudget
	flags.Var(parsed(&o.Memory, "memory", "", patterns.ParseMemory), "mem-type", "cuda or cpu, at both ends of every pattern")
	flags.Var(parsed(&o.Op, "op", "", patterns.ParseOp), "xfer-op", "WRITE or READ, for every pattern")
	flags.Var(parsed(&o.Scale, "factor", "", parseFactor), "scale", "multiply every size; a flow keeps at least one byte")
	flags.Var(parsed(&o.TimeScale, "factor", "", parseFactor), "time-scale", "multiply every sleep and arrival; 0 drops them")
	flags.Var(parsed(&o.MaxInFlight, "count", "", parseCount), "max-in-flight", "how many of its patterns a sender may have unfinished (default: the config's, else 1)")
	flags.Var(parsed(&f.background, "config", "", f.parseBackground), "background", "repeat the patterns of this config while the workload runs, in place of its own background")
	flags.BoolVar(&o.NoBackground, "no-background", false, "leave the background out")
	flags.Var(parsed(&o.BackgroundRate, "rate", "", parseRate), "background-rate", "pace each sender of each background pattern at this rate, such as 100Gbit")
	flags.Var(parsed(&f.budget, "size", "2G", matrix.ParseSize), "buffer-budget", "receive space a rank may spend on keeping patterns apart")
}

func factor(given *float64) float64 { return *cmp.Or(given, new(1.0)) }

func isRescaled(w *patterns.Workload) bool {
	size, times := w.Scales()
	return size != 1 || times != 1
}

func (f *workloadFlags) parseBackground(path string) (string, error) {
	if f.background != "" {
		return "", errors.New("it takes one config; list all the patterns in that")
	}
	return path, nil
}

func (f *workloadFlags) checkBackground() error {
	if f.overrides.NoBackground && (f.background != "" || f.overrides.BackgroundRate != nil) {
		return errors.New("--no-background leaves nothing for --background or --background-rate to do; drop one")
	}
	return nil
}

func parseRate(typed string) (*float64, error) {
	rate, err := input.ParseRate(typed)
	return &rate, err
}

func addBackground(w *patterns.Workload, warnings []patterns.Finding, path string) (*patterns.Workload, []patterns.Finding, error) {
	background, loading, err := patterns.LoadBackground(path)
	if err != nil {
		return nil, append(warnings, loading...), err
	}
	w, adding, err := w.WithBackground(background)
	return w, slices.Concat(warnings, loading, adding), err
}

// load reads a config, applies the flags and runs lint's checks. It prints the
// first warning of each kind.
func (a *app) load(path string, f *workloadFlags, single bool) (*patterns.Workload, error) {
	return a.loadFrom(func() (*patterns.Workload, []patterns.Finding, error) { return patterns.LoadSparse(path) }, f, single)
}

// loadFrom is load for a workload that need not be in a file.
func (a *app) loadFrom(read func() (*patterns.Workload, []patterns.Finding, error), f *workloadFlags, single bool) (*patterns.Workload, error) {
	if err := f.checkBackground(); err != nil {
		return nil, err
	}
	a.console.begin("loading")
	workload, warnings, err := read()
	if err == nil && f.background != "" {
		workload, warnings, err = addBackground(workload, warnings, f.background)
	}
	if err == nil {
		workload, err = workload.With(f.overrides)
	}
	if err == nil {
		a.console.begin("checking")
		_, found := lint.Check(workload, lint.Options{BufferBudget: &f.budget, Single: single})
		faults := slices.DeleteFunc(slices.Clone(found), func(f patterns.Finding) bool { return !isError(f) })
		if len(faults) > 0 {
			err = &patterns.LoadError{Findings: faults}
		}
		warnings = append(warnings, slices.DeleteFunc(found, isError)...)
	}
	warnings = slices.DeleteFunc(warnings, func(w patterns.Finding) bool { return slices.Contains(f.ignoredWarnings, w.Code) })
	shown := make(map[string]bool)
	for _, warning := range warnings {
		if !shown[warning.Code] {
			a.console.finding(warning.String())
		}
		shown[warning.Code] = true
	}
	if len(warnings) > len(shown) {
		a.console.finding("ctperf: `ctperf lint` shows more warnings like these")
	}
	return workload, err
}
