package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctperf/ctperf/internal/model/fit"
	"github.com/ctperf/ctperf/internal/text"
)

func (a *app) fitCommand() *cobra.Command {
	var format, outputPath string
	command := &cobra.Command{
		Use:   "fit REPORT",
		Short: "Fit a fabric file to a measured run",
		Long: `Fit latency and bandwidth to the isolated latencies in the JSON report of a
sequential run, and write a fabric file for predict. REPORT may be - for stdin.

The run needs patterns of several sizes, from a few kilobytes to tens of
megabytes. The file's comments give the residuals, and what could not be fitted.
If no rate can be fitted, fit says why, writes nothing and exits 2.
JSON has no comments, so they go to stderr. Without --format, an --output that
ends in .json is JSON.`,
		Example: `  ctperf generate --model llama-3.1-8b --num-prefill-nodes 1 --num-decode-nodes 1 --ppn 1 \
    --num-user-requests 8 --isl-mean 50 --isl-scale 80 --min-isl 1 --results-dir sizes
  ctperf sequential sizes/metadata.yaml --json-output-path sizes.json
  ctperf fit sizes.json --output fabric.yaml`,
		Args: takes(1, "one report"),
		RunE: func(command *cobra.Command, args []string) error {
			if !command.Flags().Changed("format") && strings.EqualFold(filepath.Ext(outputPath), ".json") {
				format = "json"
			}
			return a.fitFabric(command.Context(), args[0], outputPath, format == "json")
		},
	}
	formatFlag(command.Flags(), &format, "yaml", "json")
	command.Flags().StringVar(&outputPath, "output", "", "write to this `file`, whole or not at all, in place of stdout")
	return command
}

func (a *app) fitFabric(ctx context.Context, reportPath, outputPath string, asJSON bool) error {
	measured, output, err := openSaved("report", reportPath, outputPath)
	if err != nil {
		return err
	}
	source := sourceName(reportPath)
	if measured.SamplesOmitted {
		return fmt.Errorf("%s was saved without its samples, which show how far a fit can be trusted; repeat the run without --no-save-samples", text.Printable(source))
	}
	a.console.begin("fitting")
	fitted, err := fit.Report(ctx, source, measured, a.console.advance)
	if err != nil {
		return fmt.Errorf("%s: %w", text.Printable(source), err)
	}
	if asJSON || !output.isStdout() {
		for _, note := range fitted.Notes {
			a.console.Notice(note)
		}
	}
	for _, warning := range fitted.Warnings {
		a.console.Warning(warning)
	}
	if asJSON {
		return a.printOrSave(output, func(w io.Writer) error { return writeJSON(w, fitted.File) })
	}
	return a.printOrSave(output, fitted.WriteYAML)
}
