package cli

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/patterns"
)

// logFlags name the transfer logs to replay.
type logFlags struct {
	paths []string
}

func (f *logFlags) define(flags *pflag.FlagSet) {
	flags.Var(&parsedValue{"file", "", func(text string) error {
		path, err := parseNonEmpty(text)
		f.paths = append(f.paths, path)
		return err
	}}, "transfer-log", "replay TensorRT-LLM's transfer logs, in place of a model; more files may follow")
}

// addLogs takes the arguments for more logs, which is what a shell makes of a glob.
func addLogs(flags *pflag.FlagSet, args []string) error {
	for _, path := range args {
		if err := flags.Set("transfer-log", path); err != nil {
			return err
		}
	}
	return nil
}

// logPatterns reads the logs, and sets f.maxInFlight to what they show.
func (a *app) logPatterns(*generateFlags) ([]patterns.Pattern, error) {
	return nil, errors.New("this build cannot read a transfer log")
}
