package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/patterns"
)

// studyFlags are those that sweep and capacity share: each measures or predicts many runs.
type studyFlags struct {
	*runFlags
	// format is that of shownPath or, without one, of stdout.
	format, shownPath string
	// measuring holds the flags that only a real run can honour.
	measuring []*pflag.Flag
	// jsonFile and shownFile are nil unless asked for.
	jsonFile, shownFile *outputFile
}

// define takes a function that defines the command's own counts of iterations.
func (f *studyFlags) define(flags *pflag.FlagSet, defineCounts func(*pflag.FlagSet)) {
	defineFabric(flags, &f.fabricFile, "predict from the links that this file describes, and run nothing")
	formatFlag(flags, &f.format, "text", "json", "csv", "html")
	flags.Var(parsed(&f.shownPath, "file", "", f.parseOutput), "output", "also write this file, in --format or as its extension says: .html, .csv, .json or .txt")

	run := pflag.NewFlagSet("run", pflag.ContinueOnError)
	run.SortFlags = false
	f.defineShape(run)
	f.defineTransport(run)
	defineCounts(run)
	run.Var(parsed(&f.overrides.WarmupIters, "count", "", parseCount), "warmup-iters", "untimed iterations first (default: the config's, else 3)")
	f.defineMemoryAndStorage(run)
	f.defineCommon(run)
	run.VisitAll(func(flag *pflag.Flag) {
		switch flag.Name {
		case "print-recv-buffers", "no-print-recv-buffers":
			// These are about a run's report, and there is none.
		case "json-output-path", "scale", "time-scale", "xfer-op", "max-in-flight", "background", "background-rate", "no-background":
			flags.AddFlag(flag)
		default:
			flags.AddFlag(flag)
			f.measuring = append(f.measuring, flag)
		}
	})
}

func (f *studyFlags) parseOutput(path string) (string, error) {
	if f.shownPath != "" {
		return "", errors.New("it takes one file; for more formats, add --json-output-path and give that file to ctperf report")
	}
	return parseNonEmpty(path)
}

// chooseOutputs settles what goes to which file, and what to stdout.
func (f *studyFlags) chooseOutputs(flags *pflag.FlagSet) (err error) {
	if f.shownPath == "-" {
		f.shownPath = ""
	}
	switch extension := strings.ToLower(filepath.Ext(f.shownPath)); {
	case f.shownPath == "" && f.output == "-" && (f.format == "csv" || f.format == "html"):
		return fmt.Errorf("--format %s and --json-output-path - both print; give one of them a file", f.format)
	case f.shownPath == "":
		f.output, err = jsonPath(flags, f.format, f.output)
	case filepath.Clean(f.shownPath) == filepath.Clean(f.output):
		return errors.New("--output and --json-output-path name the same file; drop one")
	case flags.Changed("format"), extension == "", extension == ".txt":
	case extension == ".htm":
		f.format = "html"
	case slices.Contains([]string{".html", ".csv", ".json"}, extension):
		f.format = extension[1:]
	default:
		return fmt.Errorf("the extension of %q names no format, so give --format", f.shownPath)
	}
	return err
}

// checkOutputs finds the files writable, and none of them an input.
func (f *studyFlags) checkOutputs(inputs []string) (err error) {
	inputs = append(inputs, f.fabricFile)
	if f.jsonFile, err = checkOutput(jsonOutputFlag, f.output, inputs); err == nil {
		f.shownFile, err = checkOutput("--output", f.shownPath, inputs)
	}
	return err
}

// A study is a result in each of its formats.
type study struct {
	json, csv, html func(io.Writer) error
	// text is nil if there is nothing to print.
	text func(io.Writer) error
}

func (s study) in(format string) func(io.Writer) error {
	switch format {
	case "json":
		return s.json
	case "csv":
		return s.csv
	case "html":
		return s.html
	}
	return s.text
}

func (a *app) publishStudy(f *studyFlags, s study) (err error) {
	a.console.clear()
	printed := s.in(f.format)
	if f.shownFile != nil {
		if printed != nil {
			err = a.printOrSave(f.shownFile, printed)
		}
		if printed = s.text; f.shownFile.isStdout() {
			printed = nil
		}
	}
	return errors.Join(a.printReport(f.jsonFile, s.json, printed), err)
}

// refuseMeasuring refuses, for a prediction, the flags that a real run needs.
func (a *app) refuseMeasuring(f *studyFlags) error {
	for _, flag := range f.measuring {
		switch {
		case !flag.Changed, flag.Name == "mem-type":
		case slices.Contains(iterationFlags, flag.Name), flag.Name == "rounds":
			a.noticeIgnoredByModel(flag.Name)
		default:
			return fmt.Errorf("--%s is for a real run, and --fabric predicts without one; drop either", flag.Name)
		}
	}
	return nil
}

// noticeUnusedMemory takes whether any workload has a bounce buffer, which is all that the model packs.
func (a *app) noticeUnusedMemory(f *studyFlags, bounces bool) {
	if f.overrides.Memory != patterns.Auto && !bounces {
		a.noticeIgnoredByModel("mem-type")
	}
}
