package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/saved"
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
// latency is negative, and each iteration has an entry for each pattern unless
// SamplesOmitted is set.
func Read(r io.Reader) (*Report, error) { return read(r, true) }

// ReadFigures is Read without the timeline, which is most of a large report. It
// leaves each entry of IterationsResults and Metadata.Iterations empty, and
// checks only that they are JSON.
func ReadFigures(r io.Reader) (*Report, error) { return read(r, false) }

func read(r io.Reader, withTimeline bool) (*Report, error) {
	d := newDocumentReader(input.Decode(r), withTimeline)
	rest, err := d.read()
	if err != nil {
		return nil, err
	}
	// The version comes first: a newer schema need not fit our types.
	if err := checkVersion(rest); err != nil {
		return nil, err
	}
	var report Report
	if err := cmp.Or(json.Unmarshal(rest, &report), d.mistyped); err != nil {
		return nil, describeDecodeError(err)
	}
	d.fill(&report)
	if err := report.checkIdentity(); err != nil {
		return nil, err
	}
	if err := report.checkConsistency(withTimeline); err != nil {
		return nil, fmt.Errorf("the report is damaged: %w", err)
	}
	return &report, nil
}

func checkVersion(document []byte) error {
	var signs saved.Signs
	if err := json.Unmarshal(document, &signs); err != nil {
		return describeDecodeError(err)
	}
	switch kind, version := signs.Kind(), signs.SchemaVersion; {
	case kind == saved.KVBench:
		return ErrKVBench
	case kind == saved.Sweep:
		return saved.ErrSweep
	case kind == saved.Capacity:
		return saved.ErrCapacity
	case kind == saved.Unknown:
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
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("not a ctperf report: bad JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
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
