// Package trace reads traces of inference requests: Mooncake's and AIPerf's
// JSON Lines, and Azure's and BurstGPT's CSV.
package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"time"

	"github.com/ctperf/ctperf/internal/text"
)

// Request is one row of a trace.
type Request struct {
	// Arrival counts from the first request, and never decreases.
	Arrival time.Duration
	// InputTokens is at least 1. OutputTokens is 0 if the trace does not say.
	InputTokens, OutputTokens int
	// Line is where the request stands in the file, from 1.
	Line int
}

// Trace is requests in order of arrival, with what else their file records.
// Served and Prefixes are nil, or have one element for each request.
type Trace struct {
	Requests []Request
	Served   []Served
	Prefixes []Prefix
}

// Served is what a production system did with a request.
type Served struct {
	Prefill, Decode Worker
	// PrefillTime is 0 if the trace does not say.
	PrefillTime time.Duration
}

// Worker is where a request lived at one end.
type Worker struct {
	// Index numbers that end's workers from 0, in the order of their ids. DPRank is the
	// data-parallel rank in the worker. Each is -1 if the trace does not say.
	Index, DPRank int
}

// Prefix identifies a request's tokens, so that a cache can tell which it holds.
// Its blocks follow each other from the first token. They may stop short of the
// prompt's end, or go on into the output.
type Prefix []Block

// Block is a run of tokens.
type Block struct {
	// Hash is equal in two requests only if all their tokens up to End are.
	Hash uint64
	// End counts the request's tokens up to the end of the block.
	End int
}

// Load returns the requests of a trace, at least one, in order of arrival. It
// tells the format from the content. The notes are for the user, and name all
// that was sorted, left out or assumed. The first broken row is an error of
// the form "file:line: cause".
func Load(path string) (requests []Request, notes []string, err error) {
	name := text.Printable(path)
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, inFile(name, err)
	}
	defer func() { _ = file.Close() }()
	requests, notes, err = read(file)
	if err != nil {
		return nil, nil, inFile(name, err)
	}
	for i, note := range notes {
		notes[i] = name + ": " + note
	}
	return requests, notes, nil
}

func read(source io.Reader) ([]Request, []string, error) {
	lines, err := newLines(source)
	if err != nil {
		return nil, nil, err
	}
	var found rows
	switch {
	case !lines.nextContent():
		err = lines.err()
	case bytes.HasPrefix(lines.content(), []byte("{")):
		err = readJSONLines(lines, &found)
	case bytes.HasPrefix(lines.content(), []byte("[")):
		err = &lineError{lines.Number, errors.New("this is a JSON array; write one request a line, as jq -c '.[]' does")}
	default:
		err = readCSV(lines, &found)
	}
	if err != nil {
		return nil, nil, err
	}
	return found.finish()
}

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
