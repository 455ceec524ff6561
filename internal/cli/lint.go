package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ctperf/ctperf/internal/cli/sarif"
	"github.com/ctperf/ctperf/internal/model/bottleneck"
	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/patterns/lint"
)

type lintFlags struct {
	workloadFlags
	options    lint.Options
	strict     bool
	format     string
	fabricFile string
	// model is nil without --fabric.
	model *fabric.Fabric
	// loadedBackground is nil without --background, or if that has errors.
	loadedBackground *patterns.Workload
}

// lintResult is the JSON document.
type lintResult struct {
	Findings []patterns.Finding `json:"findings"`
	// Summaries leaves out a file that could not be read whole.
	Summaries []lintSummary `json:"summaries"`
}

func (a *app) lintCommand() *cobra.Command {
	var f lintFlags
	command := &cobra.Command{
		Use:   "lint FILE...",
		Short: "Check configs or matrix files, offline",
		Long: `Report every problem in configs or bare matrix files, and size up each workload.
Errors exit 1. It needs no GPU and no network.`,
		Example: `  ctperf generate --shape ring --ranks 4 --size 1M --results-dir ring
  ctperf lint ring/metadata.yaml --world-size 4 --gpu-memory 80G
  ctperf lint matrices/*.txt --strict --format sarif > lint.sarif`,
		RunE: func(command *cobra.Command, files []string) error {
			if len(files) == 0 {
				return withHelpHint(command, errors.New("lint takes one or more files, and got none"))
			}
			return a.lint(command.Context(), files, &f)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	formatFlag(flags, &f.format, "text", "json", "sarif")
	switchFlag(flags, &f.strict, "strict", "exit 1 on warnings too")
	flags.Var(parsed(&f.options.WorldSize, "count", "", parsePositive), "world-size", "the number of ranks that will run it")
	flags.Var(parsed(&f.options.GPUMemory, "size", "", parsePositiveSize), "gpu-memory", "the GPU memory that one rank may use")
	flags.Var(parsed(&f.options.HostMemory, "size", "", parsePositiveSize), "host-memory", "the host memory that one rank may use")
	defineFabric(flags, &f.fabricFile, "predict an iteration on this fabric, and name its bottlenecks")
	f.define(flags)
	return command
}

func isError(f patterns.Finding) bool { return f.Severity == patterns.Error }

func isWarning(f patterns.Finding) bool { return f.Severity == patterns.Warning }

func isTooLarge(f patterns.Finding) bool { return f.Code == "too-large" }

func (a *app) lint(ctx context.Context, files []string, f *lintFlags) (err error) {
	if err := f.checkBackground(); err != nil {
		return err
	}
	// With no patterns, only the flags themselves can be wrong.
	if _, err := withUnreadBackground(patterns.Workload{}).With(f.overrides); err != nil {
		return err
	}
	if f.fabricFile != "" {
		f.model, err = a.loadFabric(f.fabricFile)
		if err != nil {
			return err
		}
	}
	f.options.BufferBudget = &f.budget
	result := lintResult{Findings: []patterns.Finding{}, Summaries: []lintSummary{}}
	if f.background != "" {
		f.loadedBackground = result.take(patterns.LoadBackground(f.background))
	}
	for i, file := range files {
		a.console.begin("checking")
		if len(files) > 1 {
			a.console.advance(i, len(files))
		}
		result.add(file, f, func(w *patterns.Workload) (*bottleneck.Summary, error) {
			a.console.begin("predicting")
			return bottleneck.Analyse(ctx, w, f.model, f.fabricFile, a.console.advance)
		})
	}
	// A prediction that was cut short is no finding.
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// Several configs can name one matrix file.
	seen := make(map[patterns.Finding]bool)
	result.Findings = slices.DeleteFunc(result.Findings, func(f patterns.Finding) bool {
		again := seen[f]
		seen[f] = true
		return again
	})
	if f.format == "sarif" {
		err = a.print(func(w io.Writer) error { return writeJSON(w, sarif.NewLog(result.Findings)) })
	} else {
		err = printAs(a, f.format, result, result.writeText)
	}
	if err == nil && (slices.ContainsFunc(result.Findings, isError) || f.strict && slices.ContainsFunc(result.Findings, isWarning)) {
		return &exitError{code: control.ExitCheckFailed}
	}
	return err
}

// take adds the findings of a step of loading, and returns its workload.
func (r *lintResult) take(w *patterns.Workload, warnings []patterns.Finding, err error) *patterns.Workload {
	if refused, ok := errors.AsType[*patterns.LoadError](err); ok {
		r.Findings = append(r.Findings, refused.Findings...)
	}
	r.Findings = append(r.Findings, warnings...)
	return w
}

// withUnreadBackground stands for a workload whose background could not be read,
// so that no check takes it to have none.
func withUnreadBackground(w patterns.Workload) *patterns.Workload {
	w.Background = make([]patterns.Background, 1)
	return &w
}

// applyBackground gives a workload that of --background, and reports whether it could.
func (r *lintResult) applyBackground(w *patterns.Workload, f *lintFlags) (*patterns.Workload, bool) {
	if f.background == "" {
		return w, true
	}
	if f.loadedBackground != nil && w.WorldSize > 0 {
		if loaded := r.take(w.WithBackground(f.loadedBackground)); loaded != nil {
			return loaded, true
		}
	}
	return withUnreadBackground(*w), false
}

// An analyser predicts a workload on --fabric.
type analyser func(*patterns.Workload) (*bottleneck.Summary, error)

func (r *lintResult) add(file string, f *lintFlags, analyse analyser) {
	workload, found := patterns.InspectSparse(file)
	r.Findings = append(r.Findings, found...)
	if workload == nil {
		return
	}
	workload, whole := r.applyBackground(workload, f)
	overrides := f.overrides
	if overrides.BackgroundRate != nil && len(workload.Background) == 0 {
		r.addAboutFile(file, patterns.Error, "no-background", "--background-rate has no background to pace; add one to the config, or give --background")
		overrides.BackgroundRate, whole = nil, false
	}
	workload, err := workload.With(overrides)
	if err != nil {
		r.addAboutFile(file, patterns.Error, "too-large", err.Error())
		return
	}
	s, checked := lint.Check(workload, f.options)
	r.Findings = append(r.Findings, checked...)
	if !whole || slices.ContainsFunc(found, isError) || slices.ContainsFunc(checked, isTooLarge) {
		return
	}
	summary := newLintSummary(file, workload, s)
	if f.model != nil && !slices.ContainsFunc(checked, isError) {
		summary.Prediction = r.addPrediction(file, workload, f, analyse)
	}
	r.Summaries = append(r.Summaries, summary)
}

// severityNote fails nothing, since every workload has a bottleneck.
const severityNote patterns.Severity = "note"

func (r *lintResult) addPrediction(file string, workload *patterns.Workload, f *lintFlags, analyse analyser) *bottleneck.Summary {
	predicted, err := analyse(workload)
	if err != nil {
		r.addAboutFile(file, patterns.Error, "fabric-mismatch", "it cannot be predicted on "+f.fabricFile+": "+firstLine(err))
		return nil
	}
	for _, b := range predicted.Bottlenecks {
		r.addAboutFile(file, severityNote, "bottleneck", b.Describe(predicted.IterationSec))
	}
	for _, o := range predicted.Overloads {
		at := workload.BackgroundOnly().Position(o.Index)
		r.Findings = append(r.Findings, patterns.Finding{
			Severity: patterns.Warning, Code: "background-overload", File: at.File, Line: at.Line, Column: at.Column, Message: o.String(),
		})
	}
	for _, warning := range predicted.Warnings {
		r.addAboutFile(file, patterns.Warning, warning.Code, warning.Message)
	}
	if err := predicted.Budgets.Err(); err != nil {
		r.addAboutFile(file, patterns.Warning, "predicted-budget", "as predicted on "+f.fabricFile+", "+err.Error())
	}
	return predicted
}

func (r *lintResult) addAboutFile(file string, severity patterns.Severity, code, message string) {
	r.Findings = append(r.Findings, patterns.Finding{Severity: severity, Code: code, File: file, Line: 1, Column: 1, Message: message})
}

func (r lintResult) writeText(w io.Writer) {
	counts := make(map[patterns.Severity]int)
	for _, f := range r.Findings {
		fmt.Fprintln(w, text.Printable(f.String()))
		counts[f.Severity]++
	}
	for _, s := range r.Summaries {
		s.writeText(w)
	}
	fmt.Fprintf(w, "%s, %s\n", text.Count(counts[patterns.Error], "error"), text.Count(counts[patterns.Warning], "warning"))
}
