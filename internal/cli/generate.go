package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ctperf/ctperf/internal/input/configwriter"
	"github.com/ctperf/ctperf/internal/input/filekind"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

func (a *app) generateCommand() *cobra.Command {
	var f generateFlags
	command := &cobra.Command{
		Use:   "generate",
		Short: "Write a workload from a model and a deployment, a trace, a transfer log or a shape",
		Long: `Write the KV-cache traffic from prefill to decode workers as a config,
metadata.yaml, in a folder that can be moved.

Flags describe the model and the workers, or --deployment reads them from a
TensorRT-LLM benchmark file. Requests are random, or come from --trace. The
prefill time is a rough estimate, unless the trace records it.

--transfer-log replays recorded transfers instead, and --shape writes one classic
pattern. Neither needs a model.`,
		Example: `  ctperf generate --model llama-3.1-70b --prefill-workers 2 --prefill-tp 4 \
    --decode-workers 1 --decode-tp 8 --num-user-requests 100 --rate 2 --results-dir llama
  ctperf generate --deployment deployment.yaml --rate 20 --results-dir kimi
  ctperf generate --shape incast --ranks 8 --size 64M --results-dir incast`,
		RunE: func(command *cobra.Command, args []string) error {
			if err := f.addFiles(command.Flags(), args); err != nil {
				return withHelpHint(command, err)
			}
			if err := f.check(); err != nil {
				return cmp.Or(f.wrongFile(), withHelpHint(command, err))
			}
			return a.generate(&f)
		},
	}
	f.define(command.Flags())
	return command
}

// wrongFile explains a failure better than a reader can, if a flag names a file that is meant for another.
func (f *generateFlags) wrongFile() error {
	err := cmp.Or(filekind.Deployment.Check(f.file.path), filekind.Model.Check(f.model), filekind.TransferLog.Check(f.log.paths...))
	// With its columns named, any table is a trace.
	if err == nil && f.trace.options.InputColumn == "" {
		return filekind.Trace.Check(f.trace.paths...)
	}
	return err
}

func (a *app) generate(f *generateFlags) error {
	if f.maxInFlight > 0 {
		if _, err := new(patterns.Workload).With(patterns.Overrides{MaxInFlight: &f.maxInFlight}); err != nil {
			return err
		}
	}
	a.console.begin("generating")
	list, background, err := a.generatePatterns(f)
	if err != nil {
		return cmp.Or(f.wrongFile(), err)
	}
	config := configwriter.Config{
		Command: f.commandLine(), Iters: f.iters, IsolationIters: f.isolationIters, Memory: f.memory, MaxInFlight: f.maxInFlight,
		Patterns: list, Background: background,
	}
	ranks := list[0].Matrix.Ranks()
	a.console.begin("writing")
	path, err := config.Write(cmp.Or(f.folder, fmt.Sprintf("matrices_%dranks", ranks)))
	if err != nil {
		return err
	}
	for _, b := range background {
		a.console.Notice(f.experts.notice(&b))
	}
	return a.print(func(w io.Writer) error {
		fmt.Fprintf(w, "%s: %s, %s, %s an iteration\n",
			text.Printable(path), text.Count(ranks, "rank"), text.Count(len(list), "pattern"), volume(totalBytes(list)))
		return nil
	})
}

func totalBytes(list []patterns.Pattern) (sent, read, written int64) {
	for _, p := range list {
		sent += p.Matrix.Bytes()
		read += p.Reads().Bytes()
		written += p.Writes().Bytes()
	}
	return sent, read, written
}

// volume says how much an iteration moves.
func volume(sent, read, written int64) string {
	if read+written == 0 {
		return matrix.FormatSize(sent)
	}
	return fmt.Sprintf("%s sent, %s read and %s written", matrix.FormatSize(sent), matrix.FormatSize(read), matrix.FormatSize(written))
}

func (a *app) generatePatterns(f *generateFlags) ([]patterns.Pattern, []patterns.Background, error) {
	if f.mode() == logMode {
		list, err := a.logPatterns(f)
		return list, nil, err
	}
	if f.mode() == shapeMode {
		list, err := shapePatterns(f)
		return list, nil, err
	}
	return a.servingPatterns(f)
}
