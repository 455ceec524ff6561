package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/ctperf/ctperf/internal/input/saved"
	"github.com/ctperf/ctperf/internal/kvbench/results"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/compare"
)

// exitInconclusive is for a comparison that cannot decide.
const exitInconclusive = 4

func (a *app) compareCommand() *cobra.Command {
	var format string
	var allowChanges bool
	threshold := compare.DefaultThreshold
	command := &cobra.Command{
		Use:   "compare BASE NEW",
		Short: "Gate on a regression, and name the ranks to blame",
		Long: "Judge the patterns of the report NEW, alone and pooled by class, rank and host, against BASE: a report,\n" +
			"or a folder of several, which also shows how much runs vary. Either may be KVBench's results.json.\n\n" +
			"It exits 0 on a pass, 1 on a regression, 2 if the runs cannot be compared, and 4 if it cannot\n" +
			"decide, as with too few samples or a background that ran at another rate.",
		Example: `  ctperf generate --shape ring --ranks 4 --size 1M --results-dir ring
  ctperf sequential ring/metadata.yaml --json-output-path base.json
  ctperf sequential ring/metadata.yaml --json-output-path result.json
  ctperf compare base.json result.json --threshold 10%`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) != 2 {
				return withHelpHint(command, fmt.Errorf("compare takes BASE and NEW, and got %d arguments; put several baselines in a folder", len(args)))
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			result, err := a.compareFiles(args[0], args[1], threshold, allowChanges)
			if err != nil {
				return err
			}
			return a.printComparison(result, format)
		},
	}
	formatFlag(command.Flags(), &format, "text", "json", "markdown", "junit", "html")
	command.Flags().Var(parsed(&threshold, "percent", "5%", parsePercent), "threshold", "the slowdown that is let pass")
	command.Flags().BoolVar(&allowChanges, "allow-changes", false, "judge the patterns that both sides have, and skip baselines of another workload")
	return command
}

func (a *app) compareFiles(basePath, newPath string, threshold float64, allowChanges bool) (*compare.Result, error) {
	keepHeapTight(20)
	paths, err := saved.Files(basePath)
	runs, errs := loadRuns(append(paths, newPath))
	if err := cmp.Or(err, cmp.Or(errs[:len(paths)]...)); err != nil {
		return nil, fmt.Errorf("%w; BASE is %s, or a folder of them", err, savedResultAdvice)
	} else if err := errs[len(paths)]; err != nil {
		return nil, fmt.Errorf("%w; NEW is %s", err, savedResultAdvice)
	}
	baselines, next := runs[:len(paths)], runs[len(paths)]
	a.console.begin("comparing")
	if allowChanges {
		return compare.RunsAllowingChanges(baselines, next, threshold)
	}
	return compare.Runs(baselines, next, threshold)
}

// loadRuns reads a file on each core.
func loadRuns(paths []string) ([]compare.Run, []error) {
	runs, errs := make([]compare.Run, len(paths)), make([]error, len(paths))
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	var readers sync.WaitGroup
	for i, path := range paths {
		cores <- struct{}{}
		readers.Go(func() {
			runs[i].Name = path
			runs[i].Report, errs[i] = results.Load(path, report.ReadFigures)
			<-cores
		})
	}
	readers.Wait()
	return runs, errs
}

func (a *app) printComparison(result *compare.Result, format string) error {
	writers := map[string]func(io.Writer) error{
		"text": result.WriteText, "markdown": result.WriteMarkdown, "junit": result.WriteJUnit, "html": result.WriteHTML,
		"json": func(w io.Writer) error { return writeJSON(w, result) },
	}
	if err := a.print(writers[format]); err != nil {
		return err
	}
	switch result.Verdict {
	case compare.Regression:
		return &exitError{code: control.ExitCheckFailed}
	case compare.Inconclusive:
		return &exitError{code: exitInconclusive}
	default:
		return nil
	}
}

// parsePercent returns a fraction. A bare 0.5 could be either, so it is refused.
func parsePercent(text string) (float64, error) {
	number, marked := strings.CutSuffix(text, "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch {
	case err != nil || !(percent >= 0) || math.IsInf(percent, 0):
		return 0, errors.New("not a percentage of zero or more, such as 5%")
	case !marked && percent > 0 && percent < 1:
		return 0, fmt.Errorf("ambiguous; write %.6g%% or %.6g%%", percent*100, percent)
	}
	return percent / 100, nil
}
