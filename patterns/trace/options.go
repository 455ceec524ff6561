package trace

import (
	"errors"
	"fmt"
	"time"

	"github.com/ctperf/ctperf/internal/input"
)

// Options say how to read a trace. The zero value reads all the requests of a
// known format. An option that would have no effect is an error, which names
// the option by its flag in ctperf generate.
type Options struct {
	// These name the columns, or JSON keys, of a table in no known format. A dot
	// leads into a nested object. With InputColumn, each row is a whole prompt.
	TimeColumn, InputColumn, OutputColumn, HashColumn string
	// TimeUnit is a second, millisecond, microsecond or nanosecond. It is needed
	// for times that are numbers, if TimeColumn or InputColumn is set.
	TimeUnit time.Duration
	// WholePrompts says that the later turns of a session already count its history.
	WholePrompts bool

	// Prefixes asks for Trace.Prefixes.
	Prefixes bool
	// HashTokens is the tokens that one hash stands for. 0 leaves it to the format.
	HashTokens int

	// Count takes the first requests, and 0 takes all.
	Count int
	// Repeat makes a trace that has fewer than Count requests start over.
	Repeat bool
}

func (o *Options) validate() error {
	switch {
	case o.TimeUnit != 0 && unitNames[o.TimeUnit] == "":
		return fmt.Errorf("--trace-time-unit must be s, ms, us or ns, not %v", o.TimeUnit)
	case o.HashTokens < 0 || o.HashTokens > maxTokens:
		return fmt.Errorf("--trace-hash-tokens must be from 1 to %d, not %d", maxTokens, o.HashTokens)
	case o.HashTokens > 0 && !o.Prefixes:
		return errors.New("--trace-hash-tokens has no effect without --decode-cache")
	case o.HashColumn != "" && !o.Prefixes:
		return errors.New("--trace-hash-column has no effect without --decode-cache")
	case o.Count < 0:
		return fmt.Errorf("--num-user-requests cannot be negative (%d)", o.Count)
	case o.Repeat && o.Count == 0:
		return errors.New("--repeat-trace needs --num-user-requests")
	case o.Repeat && o.Count > input.MaxPatterns:
		return fmt.Errorf("--repeat-trace makes at most %d requests, but --num-user-requests is %d", input.MaxPatterns, o.Count)
	}
	return nil
}

// columns returns the names that the user gave.
func (o *Options) columns() [roles]string {
	return [roles]string{timeRole: o.TimeColumn, inputRole: o.InputColumn, outputRole: o.OutputColumn, hashRole: o.HashColumn}
}

var columnFlags = [roles]string{
	timeRole: "--trace-time-column", inputRole: "--trace-input-column", outputRole: "--trace-output-column", hashRole: "--trace-hash-column",
}
