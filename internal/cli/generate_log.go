package cli

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/input/transferlog"
	"github.com/ctperf/ctperf/patterns"
)

// logFlags name the transfer logs to replay.
type logFlags struct {
	paths []string
	span  transferlog.Span
}

func (f *logFlags) define(flags *pflag.FlagSet) {
	flags.Var(&parsedValue{"file", "", func(text string) error {
		path, err := parseNonEmpty(text)
		f.paths = append(f.paths, path)
		return err
	}}, "transfer-log", "replay TensorRT-LLM's transfer logs, or a folder of them, in place of a model; more files may follow")
	flags.Var(parsed(&f.span.From, "time", "", transferlog.ParseTime), "log-from", "leave out transfers that ended before this time of the log, such as '2026-01-05 10:00:00'")
	flags.Var(parsed(&f.span.To, "time", "", transferlog.ParseTime), "log-to", "leave out transfers that began after this time of the log")
}

// logPatterns reads the logs, and sets f.maxInFlight to what they show.
func (a *app) logPatterns(f *generateFlags) ([]patterns.Pattern, error) {
	if span := f.log.span; !span.To.IsZero() && span.To.Before(span.From) {
		return nil, errors.New("--log-to is before --log-from")
	}
	replay, err := transferlog.Load(f.log.paths, f.log.span)
	if err != nil {
		return nil, err
	}
	for _, note := range replay.Notes {
		a.console.Notice(note)
	}
	if replay.MaxInFlight > 1 {
		f.maxInFlight = replay.MaxInFlight
	}
	return replay.Patterns, nil
}
