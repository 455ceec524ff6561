// Package several opens saved results of any kind, and shows them side by side or as a trend.
package several

import (
	"errors"
	"io"

	"github.com/ctperf/ctperf/internal/input/saved"
	"github.com/ctperf/ctperf/internal/study/capacity"
	"github.com/ctperf/ctperf/internal/study/sheet"
	"github.com/ctperf/ctperf/internal/study/sweep"
	"github.com/ctperf/ctperf/report"
)

// A View writes one or more results in each format that they have.
type View struct {
	// Subject says what it shows, such as "a sweep".
	Subject         string
	Text, HTML, CSV func(io.Writer) error
}

func viewOf(subject string, s *sheet.Sheet, csv func(io.Writer) error) View {
	return View{subject, s.WriteText, s.WriteHTML, csv}
}

// A Result is one saved file.
type Result struct {
	// Run is nil unless it is the report of one run or prediction, which has views of its own.
	Run *report.Report
	// Alone shows a result of any other kind.
	Alone View

	entries []entry
}

// Read takes a report, a sweep, a capacity result or KVBench's results, however it was saved.
func Read(name string, source io.Reader) (*Result, error) {
	// Every kind goes through the reader of reports, so that all fail alike on a broken file.
	again := saved.NewSource(source)
	run, notARun := report.Read(again)
	var read func(name string, document []byte) (*Result, error)
	switch {
	case notARun == nil:
		return &Result{Run: run, entries: []entry{runEntry(name, run)}}, nil
	case errors.Is(notARun, report.ErrKVBench):
		read = readKVBench
	case errors.Is(notARun, saved.ErrSweep):
		read = readSweep
	case errors.Is(notARun, saved.ErrCapacity):
		read = readCapacity
	default:
		return nil, notARun
	}
	document, err := again.Document()
	if err != nil {
		return nil, err
	}
	return read(name, document)
}

func readSweep(name string, document []byte) (*Result, error) {
	swept, err := sweep.Parse(document)
	if err != nil {
		return nil, err
	}
	result := &Result{Alone: viewOf("a sweep", swept.Sheet(), swept.WriteCSV)}
	for _, point := range swept.Points {
		result.entries = append(result.entries, pointEntry(name, swept, point))
	}
	return result, nil
}

func readCapacity(name string, document []byte) (*Result, error) {
	searched, err := capacity.Parse(document)
	if err != nil {
		return nil, err
	}
	result := &Result{Alone: View{"a capacity result", searched.WriteText, searched.Sheet().WriteHTML, searched.WriteCSV}}
	for _, config := range searched.Configs {
		result.entries = append(result.entries, capacityEntry(name, searched, config))
	}
	return result, nil
}
