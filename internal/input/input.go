// Package input holds what the readers of users' files share: text decoding,
// lines, positions, limits, simple values and spelling suggestions.
package input

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ctperf/ctperf/internal/text"
)

// What a workload's files can hold, and so what a generator may write.
const (
	MaxRanks    = 1 << 20
	MaxPatterns = 2_000_000
	MaxFlows    = 1 << 24
	// MaxStorageSizes counts the sizes that are held. A list that is not sparse has
	// one for each rank, though it may be a few bytes of text.
	MaxStorageSizes = 1 << 27
	// MaxTime bounds each start time and sleep.
	MaxTime = 365 * 24 * time.Hour
)

// Decode returns r as UTF-8 with no byte-order mark. Text without a mark is
// taken to be UTF-8 already.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(r, BufferBytes), unicode.BOMOverride(transform.Nop))
}

// A Position is a line and a column of a file. Both count from 1.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string {
	return fmt.Sprintf("%s:%d:%d", text.Printable(p.File), p.Line, p.Column)
}

// Errorf returns an error of the form "file:line:column: message".
func (p Position) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", p, text.Printable(fmt.Sprintf(format, args...)))
}

// WithoutPath returns the bare cause of a file error, for a message that names
// the file itself.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
