package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/text"
)

// formatFlag defines --format. The first format is the default.
func formatFlag(flags *pflag.FlagSet, target *string, formats ...string) {
	*target = formats[0]
	flags.Var(parsed(target, "name", formats[0], input.OneOf(formats...)), "format", "one of "+strings.Join(formats, ", "))
}

// print sends a result to stdout. The writer keeps its first error, so write
// need not check each call.
func (a *app) print(write func(io.Writer) error) error {
	a.console.begin("writing")
	buffered := bufio.NewWriter(a.stdout)
	if err := errors.Join(write(buffered), buffered.Flush()); err != nil {
		return &exitError{control.ExitRunFailed, fmt.Errorf("writing the result: %w", err)}
	}
	return nil
}

// printAs prints a document as JSON or, in any other format, as text.
func printAs[T any](a *app, format string, document T, writeText func(io.Writer)) error {
	return a.print(func(w io.Writer) error {
		if format == "json" {
			return writeJSON(w, document)
		}
		writeText(w)
		return nil
	})
}

// printReport writes JSON to the output, if there is one, and text to stdout,
// unless the JSON goes there or asText is nil.
func (a *app) printReport(output *outputFile, asJSON, asText func(io.Writer) error) (err error) {
	if output != nil && output.isStdout() {
		return a.print(asJSON)
	}
	// The file comes first, since a closed stdout may end the process.
	if output != nil {
		a.console.begin("writing")
		err = output.write(asJSON)
	}
	if asText != nil {
		err = errors.Join(err, a.print(asText))
	}
	if err != nil {
		return &exitError{control.ExitRunFailed, err}
	}
	return nil
}

func writeJSON[T any](w io.Writer, document T) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(document); err != nil {
		return err
	}
	_, err := io.WriteString(w, text.PrintableJSON(encoded.String()))
	return err
}
