package trace

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/ctperf/ctperf/internal/text"
)

// A place is a line. It names its file only where a trace has several.
type place struct {
	file string
	line int
}

func (p place) String() string {
	if p.file == "" {
		return fmt.Sprintf("line %d", p.line)
	}
	return fmt.Sprintf("line %d of %s", p.line, p.file)
}

// A lineError is about a line of the file that is being read.
type lineError struct {
	line  int
	cause error
}

func (e *lineError) Error() string { return fmt.Sprintf("%d: %v", e.line, e.cause) }

func inFile(name string, err error) error {
	if _, ok := errors.AsType[*lineError](err); ok {
		return fmt.Errorf("%s:%w", name, err)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: cannot read the trace: %w", name, failed.Err)
	}
	return fmt.Errorf("%s: %w", name, err)
}

// quote shows the start of a user's text.
func quote(value string) string {
	const maxBytes = 80
	if len(value) > maxBytes {
		return text.Printable(strconv.Quote(value[:maxBytes])) + "..."
	}
	return text.Printable(strconv.Quote(value))
}

func badValue(field, value string, cause error) error {
	return fmt.Errorf("%s is %s: %w", text.Printable(field), quote(value), cause)
}
