package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/ctperf/ctperf/internal/input"
)

// ErrKVBench is what Read returns for KVBench's results.json, which has
// iterations_results and no schema_version.
var ErrKVBench = errors.New("not a ctperf report: it has no schema_version, and looks like KVBench's results")

// Read parses a report that WriteJSON wrote, also after a Windows shell has
// saved it with a byte-order mark or as UTF-16. It ignores fields that it does
// not know, and refuses a truncated file, another program's, a newer schema,
// and contents that no run could produce.
//
// In the result every rank is below WorldSize, pattern names are unique, no
// latency is negative, and each iteration has an entry for each pattern.
func Read(r io.Reader) (*Report, error) {
	document, err := readDocument(r)
	if err != nil {
		return nil, err
	}
	// The version comes first: a newer schema need not fit our types.
	if err := checkVersion(document); err != nil {
		return nil, err
	}
	var report Report
	if err := json.Unmarshal(document, &report); err != nil {
		return nil, describeDecodeError(err)
	}
	if err := report.checkIdentity(); err != nil {
		return nil, err
	}
	if err := report.checkConsistency(); err != nil {
		return nil, fmt.Errorf("the report is damaged: %w", err)
	}
	return &report, nil
}

// readDocument uses a Decoder, which tells a truncated file from a malformed
// one, and gives up on a large foreign file at its first bad byte.
func readDocument(r io.Reader) (json.RawMessage, error) {
	decoder := json.NewDecoder(input.Decode(r))
	var document json.RawMessage
	if err := decoder.Decode(&document); err != nil {
		return nil, describeDecodeError(err)
	}
	end := decoder.InputOffset()
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("not a ctperf report: more text after top-level value, from byte %d", end)
	}
	return document, nil
}

func checkVersion(document json.RawMessage) error {
	var probe struct {
		SchemaVersion     *int            `json:"schema_version"`
		IterationsResults json.RawMessage `json:"iterations_results"`
		Kind              json.RawMessage `json:"kind"`
		Objective         json.RawMessage `json:"slo_ms"`
	}
	if err := json.Unmarshal(document, &probe); err != nil {
		return describeDecodeError(err)
	}
	switch version := probe.SchemaVersion; {
	case version == nil && probe.IterationsResults != nil:
		return ErrKVBench
	case string(probe.Kind) == `"sweep"`:
		return errors.New("this is the result of a sweep, which only ctperf report shows")
	case version == nil && probe.Objective != nil:
		return errors.New("this is the result of a capacity search, which only ctperf report shows")
	case version == nil:
		return errors.New("not a ctperf report: it has no schema_version")
	case *version < 1:
		return fmt.Errorf("not a ctperf report: its schema_version is %d", *version)
	case *version > SchemaVersion:
		return fmt.Errorf("the report has schema version %d, and this ctperf reads up to %d: use a newer ctperf",
			*version, SchemaVersion)
	}
	return nil
}

func describeDecodeError(err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("the report is empty")
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the report is truncated: its JSON ends early")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("not a ctperf report: bad JSON at byte %d: %w", syntax.Offset, err)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mistyped.Field == "" {
			return fmt.Errorf("not a ctperf report: it is a JSON %s, not an object", mistyped.Value)
		}
		return fmt.Errorf("not a ctperf report: %s cannot be a JSON %s", mistyped.Field, mistyped.Value)
	}
	return fmt.Errorf("reading the report: %w", err)
}

// checkIdentity refuses what would decode to zeros and pass for a result.
func (r *Report) checkIdentity() error {
	switch r.Mode {
	case Sequential, Single:
	default:
		return fmt.Errorf("not a ctperf report: its mode is %q", r.Mode)
	}
	switch r.Status {
	case StatusOK, StatusVerifyFailed, StatusPathFailed, StatusBudgetFailed, StatusFaulty, StatusFailed, StatusInterrupted:
	default:
		return fmt.Errorf("not a ctperf report: its status is %q", r.Status)
	}
	if r.Patterns == nil {
		return errors.New("not a ctperf report: it has no list of patterns")
	}
	return nil
}
