package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/filekind"
	"github.com/ctperf/ctperf/internal/kvbench/sizing"
	"github.com/ctperf/ctperf/patterns/model"
)

// sizingFlags are what kvcache, io-size, plan and profile share.
type sizingFlags struct {
	model        string
	files, globs []string
	deployment   sizing.Deployment
	mtpLayers    int
	stateSize    int
	format       string
}

func (f *sizingFlags) define(command *cobra.Command) {
	f.defineInput(command)
	formatFlag(command.Flags(), &f.format, "text", "json", "csv")
}

func (f *sizingFlags) defineInput(command *cobra.Command) {
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			return withHelpHint(command, fmt.Errorf("%s takes only flags, and got %q (a pattern for --model-configs needs quotes)", command.Name(), args[0]))
		}
		return nil
	}
	flags, d := command.Flags(), &f.deployment
	flags.SortFlags = false
	flags.StringVar(&f.model, "model", "", "a preset's `name`, a model file or a Hugging Face config.json")
	flags.StringArrayVar(&f.files, "model-config", nil, "KVBench's model config, a `file` with strategy, runtime and system; flags beat it")
	flags.StringArrayVar(&f.globs, "model-configs", nil, "a `glob` of KVBench's model configs, in quotes")
	flags.Var(parsed(&d.TP, "count", "1", input.ParseCount), "tp", "tensor-parallel ranks")
	flags.Var(parsed(&d.PP, "count", "1", input.ParseCount), "pp", "pipeline stages")
	flags.Var(parsed(&d.ISL, "count", "", input.ParseCount), "isl", "a request's input tokens")
	flags.Var(parsed(&d.OSL, "count", "", input.ParseCount), "osl", "a request's output tokens; only a label in plan's CSV")
	flags.Var(parsed(&d.Requests, "count", "1", input.ParseCount), "num-requests", "how many requests")
	flags.Var(parsed(&d.PageSize, "count", "", input.ParseCount), "page-size", "tokens a page")
	flags.Var(parsed(&d.Access, "name", "", sizing.ParseAccess), "access-pattern", "block (an I/O has all of a rank's layers) or layer")
	flags.Var(parsed(&d.Precision, "name", "", sizing.ParsePrecision), "kvcache-quant-mode", "the cache's precision, such as fp8 or bf16")
	flags.Var(parsed(&d.Precision, "bytes", "", sizing.ParseElementSize), "dtype-size", "the cache's precision as 1 or 2 bytes")
	flags.Var(parsed(&f.stateSize, "bytes", "", input.ParseCount), "state-dtype-size", "the precision of linear and Mamba layers' matrices as 1, 2 or 4 bytes")
	flags.IntVar(&f.mtpLayers, "mtp-layers", 0, "the `count` of multi-token-prediction layers that are on; not the draft tokens")
	flags.Var(parsed(&d.Source, "name", "", sizing.ParseMedium), "source", "for plan and profile, where the cache is: file, memory or gpu")
	flags.Var(parsed(&d.Destination, "name", "", sizing.ParseMedium), "destination", "for plan and profile, where it goes: file, memory or gpu")
	command.MarkFlagsMutuallyExclusive("kvcache-quant-mode", "dtype-size")
}

// noticeUnusedFlags names the flags that KVBench's command lines carry and
// that do not bear on this command's result.
func (a *app) noticeUnusedFlags(command *cobra.Command, names ...string) {
	for _, name := range names {
		if command.Flags().Changed(name) {
			a.console.Notice(fmt.Sprintf("--%s does not change the sizes that %s prints", name, command.Name()))
		}
	}
}

// sizeEach sizes the model in each deployment, or in none if one is bad.
func (a *app) sizeEach(f *sizingFlags, sizer sizing.Sizer) ([]sizing.Sizes, error) {
	deployments, err := sizing.Deployments(f.files, f.globs, f.deployment)
	var m model.Model
	modelErr := errors.New("--model is required: a preset such as llama-3.1-70b, a model file or a config.json")
	if f.model != "" {
		// Files always have a precision, so any one tells whether the model's own is needed.
		precision := f.deployment.Precision
		if len(deployments) > 0 {
			precision = deployments[0].Precision
		}
		m, modelErr = model.LoadSized(f.model, precision.Bytes())
	}
	problems := []error{modelErr, ifUnreadable(err, "check the path, or give the deployment by flags such as --tp and --isl")}
	if err == nil {
		for _, d := range deployments {
			problems = append(problems, sizer.Lacks(d))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, cmp.Or(filekind.Model.Check(f.model), filekind.Sizing.Check(f.files...), err)
	}
	m, err = m.WithMTP(f.mtpLayers)
	if err != nil {
		return nil, fmt.Errorf("--mtp-layers: %w", err)
	}
	if f.stateSize > 0 {
		if m, err = m.WithStateSize(f.stateSize); err != nil {
			return nil, fmt.Errorf("--state-dtype-size: %w", err)
		}
	}
	notices := slices.Clone(m.Notes)
	all := make([]sizing.Sizes, len(deployments))
	for i, d := range deployments {
		all[i], err = sizer.Size(m, d)
		if err != nil {
			return nil, d.InFile(err)
		}
		notices = append(notices, all[i].Notices()...)
	}
	for i, notice := range notices {
		if slices.Index(notices, notice) == i {
			a.console.Notice(notice)
		}
	}
	return all, nil
}

func (a *app) printRecords(format string, records []sizing.Record, writeText func(io.Writer)) error {
	if format == "csv" {
		return a.print(func(w io.Writer) error { return sizing.WriteCSV(w, records) })
	}
	return printAs(a, format, records, writeText)
}
