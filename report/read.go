package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// ErrKVBench is what Read returns for KVBench's results.json, which has
// iterations_results and no schema_version.
var ErrKVBench = errors.New("not a ctperf report: it has no schema_version, and looks like KVBench's results")

// Read parses a report that WriteJSON wrote. It ignores fields that it does not
// know, and refuses a truncated file, another program's, and a newer schema.
func Read(r io.Reader) (*Report, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, fmt.Errorf("reading the report: %w", err)
	}
	// The version comes first: a newer schema need not fit our types.
	if err := checkVersion(data); err != nil {
		return nil, err
	}
	var report Report
	if err := json.Unmarshal(data, &report); err != nil {
		return nil, describeDecodeError(err)
	}
	if err := report.checkContents(); err != nil {
		return nil, err
	}
	return &report, nil
}

func checkVersion(data []byte) error {
	var probe struct {
		SchemaVersion     *int            `json:"schema_version"`
		IterationsResults json.RawMessage `json:"iterations_results"`
	}
	// Unlike Unmarshal, a Decoder tells a truncated file from a malformed one.
	if err := json.NewDecoder(bytes.NewReader(data)).Decode(&probe); err != nil {
		return describeDecodeError(err)
	}
	switch version := probe.SchemaVersion; {
	case version == nil && probe.IterationsResults != nil:
		return ErrKVBench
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
	return fmt.Errorf("not a ctperf report: %w", err)
}

// checkContents refuses what would decode to zeros and pass for a result.
func (r *Report) checkContents() error {
	switch r.Mode {
	case Sequential, Single:
	default:
		return fmt.Errorf("not a ctperf report: its mode is %q", r.Mode)
	}
	switch r.Status {
	case StatusOK, StatusVerifyFailed, StatusPathFailed, StatusFailed, StatusInterrupted:
	default:
		return fmt.Errorf("not a ctperf report: its status is %q", r.Status)
	}
	if r.Patterns == nil {
		return errors.New("not a ctperf report: it has no list of patterns")
	}
	for i := range r.Patterns {
		p := &r.Patterns[i]
		for _, s := range []*Stat{
			p.LatencyMs, p.IsolatedLatencyMs, p.StartSkewMs, p.IsolatedStartSkewMs,
			p.ReleaseLagMs, p.PostMs, p.QueueMs, p.OverlappedPatterns,
		} {
			if s != nil && (s.N == 0 || s.N != len(s.Samples)) {
				return fmt.Errorf("the report is damaged: a figure of pattern %q has n = %d and %d samples",
					p.Name, s.N, len(s.Samples))
			}
		}
	}
	return nil
}
