package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/filekind"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

const savedResultAdvice = "a file that a run wrote with --json-output-path"

// openSaved reads a saved report, which the command calls by a noun, and checks
// the --output that is to be made from it. The path - is stdin.
func openSaved(noun, path, outputPath string) (*report.Report, *outputFile, error) {
	output, err := checkOutputOf(noun, outputPath, path)
	if err != nil {
		return nil, nil, err
	}
	result, err := readSaved(path, report.Read)
	if err != nil {
		return nil, nil, unreadableResult(path, err)
	}
	return result, output, nil
}

func checkOutputOf(noun, outputPath string, paths ...string) (*outputFile, error) {
	sources := slices.Clone(paths)
	if i := slices.Index(sources, "-"); i >= 0 {
		sources[i] = os.Stdin.Name()
	}
	output, err := checkOutput("--output", cmp.Or(outputPath, "-"), sources)
	if errors.Is(err, errOutputIsInput) {
		return nil, fmt.Errorf("%q is the %s itself; give --output another file", outputPath, noun)
	}
	return output, err
}

func unreadableResult(path string, err error) error {
	if wrong := filekind.Result.Check(path); wrong != nil {
		return fmt.Errorf("%w, or give %s", wrong, savedResultAdvice)
	}
	return fmt.Errorf("%s: %w; give %s", text.Printable(sourceName(path)), input.WithoutPath(err), savedResultAdvice)
}

func sourceName(path string) string {
	if path == "-" {
		return "stdin"
	}
	return path
}

func readSaved[T any](path string, read func(io.Reader) (*T, error)) (*T, error) {
	if path == "-" {
		return read(os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return read(file)
}

func (a *app) printOrSave(output *outputFile, write func(io.Writer) error) error {
	if output.isStdout() {
		return a.print(write)
	}
	a.console.begin("writing")
	if err := output.replace(write); err != nil {
		return &exitError{control.ExitRunFailed, fmt.Errorf("writing %q: %w", output.path, err)}
	}
	return nil
}
