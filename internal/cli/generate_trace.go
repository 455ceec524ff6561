package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/patterns/trace"
)

// traceFlags name a trace, and say how to read it.
type traceFlags struct {
	paths   []string
	options trace.Options
}

func (f *traceFlags) define(flags *pflag.FlagSet) {
	o := &f.options
	flags.Var(&parsedValue{"file", "", f.addPath}, "trace",
		"replay a Mooncake, AIPerf, Dynamo, Bailian, Azure, BurstGPT or Vidur trace; more files may follow")
	switchFlag(flags, &o.Repeat, "repeat-trace", "repeat a short trace up to --num-user-requests")
	switchFlag(flags, &o.WholePrompts, "trace-whole-prompts", "a session's later turns already count its history")
	column := func(target *string, name, usage string) {
		flags.Var(parsed(target, "name", "", parseNonEmpty), name, usage)
	}
	column(&o.InputColumn, "trace-input-column", "for any other CSV or JSON Lines table: the column of input tokens")
	column(&o.OutputColumn, "trace-output-column", "its column of output tokens")
	column(&o.TimeColumn, "trace-time-column", "its column of arrivals, as dates or numbers")
	flags.Var(parsed(&o.TimeUnit, "unit", "", parseTimeUnit), "trace-time-unit", "what those numbers count: s, ms, us or ns")
	column(&o.HashColumn, "trace-hash-column", "its column of prefix hashes, for --decode-cache")
	positiveFlag(flags, &o.HashTokens, "trace-hash-tokens", 0, "tokens a hash stands for (default: 512 for Mooncake and AIPerf, 16 for Bailian)")
}

// addPath takes a file, or else a pattern for the segments of a capture. The
// reader reports a path that is neither.
func (f *traceFlags) addPath(text string) error {
	path, err := parseNonEmpty(text)
	if err != nil {
		return err
	}
	paths := []string{path}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if matches, _ := filepath.Glob(path); len(matches) > 0 {
			paths = matches
		}
	}
	f.paths = append(f.paths, paths...)
	return nil
}

func parseTimeUnit(text string) (time.Duration, error) {
	unit, err := input.OneOf("s", "ms", "us", "ns")(text)
	if err != nil {
		return 0, err
	}
	return time.ParseDuration("1" + unit)
}

// traceRequests reads the trace, with its Prefixes if they are asked for.
func (a *app) traceRequests(f *generateFlags, withPrefixes bool) (trace.Trace, error) {
	options := f.trace.options
	options.Prefixes = withPrefixes
	if f.has("num-user-requests") {
		options.Count = f.prompts.Count
	}
	t, notes, err := trace.Read(f.trace.paths, options)
	for _, note := range notes {
		a.console.Notice(note)
	}
	return t, err
}
