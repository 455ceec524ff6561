package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/matrix"
)

func withHelpHint(command *cobra.Command, err error) error {
	return fmt.Errorf("%w; see '%s --help'", err, command.CommandPath())
}

// ifUnreadable adds advice to an error that says only that a path cannot be read.
func ifUnreadable(err error, advice string) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EISDIR) {
		return fmt.Errorf("%w; %s", err, advice)
	}
	return err
}

// takes checks the number of arguments; what says it in words.
func takes(count int, what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) != count {
			return withHelpHint(command, fmt.Errorf("%s takes %s, and got %d", command.Name(), what, len(args)))
		}
		return nil
	}
}

// needs asks in one message for all that a command lacks. An empty item is not lacking.
func needs(command *cobra.Command, items ...string) error {
	lacking := slices.DeleteFunc(items, func(item string) bool { return item == "" })
	if len(lacking) == 0 {
		return nil
	}
	return withHelpHint(command, fmt.Errorf("%s needs %s", command.Name(), strings.Join(lacking, " and ")))
}

// unless is an item of needs.
func unless(given bool, item string) string {
	if given {
		return ""
	}
	return item
}

var oneConfig = takes(1, "one config file")

// A parsedValue is a flag that hands its text to a function.
type parsedValue struct {
	kind, text string
	set        func(string) error
}

func (v *parsedValue) String() string        { return v.text }
func (v *parsedValue) Type() string          { return v.kind }
func (v *parsedValue) Set(text string) error { return v.set(text) }

// parsed makes a flag's value. It leaves target alone unless the flag is
// given; shown is the default that help displays.
func parsed[T any](target *T, kind, shown string, parse func(string) (T, error)) pflag.Value {
	return &parsedValue{kind, shown, func(text string) (err error) {
		*target, err = parse(text)
		return err
	}}
}

// switchFlag defines --name and --no-name. The last one given counts.
func switchFlag(flags *pflag.FlagSet, target *bool, name, usage string) {
	flags.BoolVar(target, name, *target, usage)
	off := flags.VarPF(parsed(target, "bool", "false", func(text string) (bool, error) {
		on, err := strconv.ParseBool(text)
		return !on, err
	}), "no-"+name, "", "turn --"+name+" off")
	off.NoOptDefVal, off.Hidden = "true", !*target
}

func parseCount(text string) (*int, error) {
	count, err := strconv.Atoi(text)
	if err != nil {
		return nil, errors.New("not a whole number")
	}
	return &count, nil
}

func parsePositive(text string) (int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return 0, errors.New("not a whole number above zero")
	}
	return count, nil
}

func parsePositiveSize(text string) (int64, error) {
	size, err := matrix.ParseSize(text)
	if err == nil && size == 0 {
		err = errors.New("not a size above zero")
	}
	return size, err
}

// numberFrom parses a number from least to most; what says so in words.
func numberFrom(least, most float64, what string) func(string) (float64, error) {
	return func(text string) (float64, error) {
		if number, err := strconv.ParseFloat(text, 64); err == nil && number >= least && number <= most {
			return number, nil
		}
		return 0, errors.New("not a number " + what)
	}
}

func parseFactor(text string) (*float64, error) {
	factor, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, errors.New("not a number")
	}
	return &factor, nil
}

// either parses one of two names, in any letter case. The second means true.
func either(off, on string) func(string) (bool, error) {
	return func(text string) (bool, error) {
		name, err := input.OneOf(off, on)(text)
		return name == on, err
	}
}

// parseTimeout takes a duration, or a bare number of seconds.
func parseTimeout(text string) (time.Duration, error) {
	const longest = 365 * 24 * time.Hour
	timeout, err := time.ParseDuration(text)
	if _, notBare := strconv.ParseFloat(text, 64); err != nil && notBare == nil {
		timeout, err = time.ParseDuration(text + "s")
	}
	if err != nil || timeout <= 0 || timeout > longest {
		return 0, errors.New("not a time above zero and within a year, such as 30s or 5m")
	}
	return timeout, nil
}
