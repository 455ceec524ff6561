package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/study/several"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/export"
	"github.com/ctperf/ctperf/report/page"
	"github.com/ctperf/ctperf/report/table"
)

// A reportFormat is a way to show a saved result.
type reportFormat struct {
	name string
	// extensions select it when --output is given without --format.
	extensions []string
	write      func(io.Writer, *report.Report) error
}

// writerOf refuses the formats that only one run has the detail for.
func (f reportFormat) writerOf(view several.View) (func(io.Writer) error, error) {
	write := map[string]func(io.Writer) error{"text": view.Text, "html": view.HTML, "csv": view.CSV}[f.name]
	if write == nil {
		return nil, fmt.Errorf("the %s format needs the patterns and flows of one ctperf run; show %s as text, html or csv", f.name, view.Subject)
	}
	return write, nil
}

// reportFormats begins with the default.
var reportFormats = []reportFormat{
	{"text", []string{".txt", ""}, writeWarningsAndTable},
	{"html", []string{".html", ".htm"}, page.Write},
	{"csv", []string{".csv"}, export.CSV},
	{"trace", []string{".trace", ".json"}, export.Trace},
	{"prometheus", []string{".prom"}, export.Prometheus},
}

func (a *app) reportCommand() *cobra.Command {
	var formatName, outputPath string
	command := &cobra.Command{
		Use:   "report RESULT...",
		Short: "Show saved results as a table, a web page, CSV, a trace or metrics",
		Long: `Show the JSON report that a run wrote with --json-output-path. RESULT may be -
for stdin. It exits 0 however that run ended. The results of sweep, capacity and
KVBench open too.

Several results go side by side. A folder of runs of one workload gives a trend
over time, with the run at which it changed. Both come as text, html or csv.

Without --format, the extension of --output chooses: .txt, .html, .csv, .prom,
and .trace or .json for a trace that opens in Perfetto.`,
		Example: `  ctperf generate --shape ring --ranks 4 --size 1M --results-dir ring
  ctperf sequential ring/metadata.yaml --json-output-path result.json
  ctperf report result.json --output result.html
  ctperf sequential ring/metadata.yaml --scale 2 --json-output-path double.json
  ctperf report result.json double.json
  ctperf sequential ring/metadata.yaml --json-output-path - | ctperf report - --format csv`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return withHelpHint(command, errors.New("report takes one result or more, or a folder of them, and got 0"))
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			matches := func(f reportFormat) bool { return f.name == formatName }
			if !command.Flags().Changed("format") {
				matches = func(f reportFormat) bool {
					return slices.Contains(f.extensions, strings.ToLower(filepath.Ext(outputPath)))
				}
			}
			chosen := slices.IndexFunc(reportFormats, matches)
			if chosen < 0 {
				return withHelpHint(command, fmt.Errorf("the extension of %q names no format, so give --format", outputPath))
			}
			return a.showResults(args, reportFormats[chosen], outputPath)
		},
	}
	var names []string
	for _, f := range reportFormats {
		names = append(names, f.name)
	}
	formatFlag(command.Flags(), &formatName, names...)
	command.Flags().StringVar(&outputPath, "output", "", "write to this `file`, whole or not at all, in place of stdout")
	return command
}

func (a *app) showResults(args []string, format reportFormat, outputPath string) error {
	files, err := listResults(args)
	if err != nil {
		return err
	}
	var paths []string
	for _, file := range files {
		paths = append(paths, file.path)
	}
	output, err := checkOutputOf("result", outputPath, paths...)
	if err != nil {
		return err
	}
	write, err := a.openResults(files, format, len(args) == 1)
	if err != nil {
		return err
	}
	return a.printOrSave(output, write)
}

// openResults tries for a trend if one argument gave several results, which makes it a folder.
func (a *app) openResults(files []resultFile, format reportFormat, oneArgument bool) (func(io.Writer) error, error) {
	var set several.Set
	var last *several.Result
	count := 0
	say := func(sentence string) {
		a.console.Notice(text.Printable(sentence))
		set.Note(sentence)
	}
	for i, file := range files {
		if len(files) > 1 {
			a.console.advance(i, len(files))
		}
		switch result, err := file.read(); {
		case err == nil:
			set.Add(result)
			last, count = result, count+1
		case file.inFolder:
			say(fmt.Sprintf("Left out %s: %v.", file.path, input.WithoutPath(err)))
		default:
			return nil, unreadableResult(file.path, err)
		}
	}
	switch {
	case count == 0:
		return nil, fmt.Errorf("no file there is a result; give %s", savedResultAdvice)
	case count == 1 && last.Run == nil:
		return format.writerOf(last.Alone)
	case count == 1 && format.name == "trace" && last.Run.SamplesOmitted:
		// The refusal is the input's fault, and not a failure to write.
		return nil, format.write(io.Discard, last.Run)
	case count == 1:
		if last.Run.Status != report.StatusOK {
			a.console.Notice("this run's status is " + string(last.Run.Status))
		}
		return func(w io.Writer) error { return format.write(w, last.Run) }, nil
	case oneArgument:
		trend, err := set.Trend()
		if err == nil {
			return format.writerOf(trend)
		}
		say(fmt.Sprintf("The results go side by side, and make no trend: %v.", err))
	}
	return format.writerOf(set.SideBySide())
}

// writeWarningsAndTable leaves the verdict last, as a run does.
func writeWarningsAndTable(w io.Writer, result *report.Report) error {
	for _, warning := range result.Warnings {
		fmt.Fprintln(w, text.Printable("Warning "+warning.Code+": "+warning.Message))
	}
	if len(result.Warnings) > 0 {
		fmt.Fprintln(w)
	}
	return table.Write(w, result)
}
