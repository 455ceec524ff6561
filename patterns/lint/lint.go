// Package lint finds the mistakes in a workload without running it. It needs
// no GPU, no network and no cgo.
package lint

import (
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

// Options describes where and how the workload is to run. A zero size or
// count is not checked.
type Options struct {
	WorldSize int
	// GPUMemory and HostMemory are what one rank may use, in bytes.
	GPUMemory, HostMemory int64
	// BufferBudget is the run's --buffer-budget; nil means its default.
	BufferBudget *int64
	// Single is whether it runs as `ctperf single`, where one pattern whose
	// senders crowd each other is the point.
	Single bool
}

// A Summary sizes up a workload.
type Summary struct {
	Ranks, Patterns int
	// Bytes is what one iteration moves, without the background.
	Bytes int64
	// StorageRead and StorageWrite are what it reads and writes besides.
	StorageRead, StorageWrite int64
	// LargestBuffer is the most memory that one rank, LargestBufferRank, needs.
	// It includes the background's buffers.
	LargestBuffer     int64
	LargestBufferRank int
	// LeastRunTime is what the sleeps and arrivals of all iterations take.
	LeastRunTime time.Duration
}

// mostOfACode keeps one mistake in a thousand patterns from burying the rest.
const mostOfACode = 20

// A linter holds one workload's findings.
type linter struct {
	*patterns.Workload
	// background has the background's patterns, and knows where they are written.
	background *patterns.Workload
	options    Options
	summary    Summary
	findings   []patterns.Finding
	counts     map[string]int
	// loadOf is by rank, and all zero between uses.
	loadOf []load
}

// Check returns what is doubtful in a workload, or keeps it from running. The
// workload may be a partial one from patterns.Inspect.
func Check(w *patterns.Workload, options Options) (Summary, []patterns.Finding) {
	l := &linter{Workload: w, background: w.BackgroundOnly(), options: options, counts: make(map[string]int)}
	l.summary = Summary{Ranks: w.WorldSize, Patterns: len(w.Patterns)}
	var err error
	l.summary.Bytes, err = plan.TotalBytes(w)
	if err != nil {
		l.add(patterns.Error, "too-large", l.atTop(), "%v", err)
		return l.summary, l.findings
	}
	if _, err := plan.TotalBytes(l.background); err != nil {
		l.add(patterns.Error, "too-large", l.backgroundPattern(0).at, "in the background, %v", err)
		return l.summary, l.findings
	}
	for i := range w.Patterns {
		// These cannot overflow, since plan.TotalBytes has passed.
		l.summary.StorageRead += w.Patterns[i].Reads().Bytes()
		l.summary.StorageWrite += w.Patterns[i].Writes().Bytes()
		l.checkPattern(subject{Pattern: &w.Patterns[i], list: w, index: i})
	}
	for i := range w.Background {
		l.checkPattern(l.backgroundPattern(i))
	}
	for _, check := range workloadChecks {
		check(l)
	}
	for i, f := range slices.Backward(l.findings) {
		if more := l.counts[f.Code] - mostOfACode; more > 0 {
			l.findings[i].Message += fmt.Sprintf(" (and %d more like this)", more)
			delete(l.counts, f.Code)
		}
	}
	return l.summary, l.findings
}

// A locator finds a position only when a finding needs it, since that may mean
// reading a file again.
type locator func() patterns.Position

func (l *linter) atTop() locator {
	return func() patterns.Position { return l.Position(-1) }
}

// A subject is a pattern of the workload or of its background.
type subject struct {
	*patterns.Pattern
	list         *patterns.Workload
	index        int
	isBackground bool
}

func (l *linter) backgroundPattern(i int) subject {
	return subject{&l.background.Patterns[i], l.background, i, true}
}

// String names it in a message.
func (s subject) String() string {
	if s.isBackground {
		return fmt.Sprintf("background pattern %q", s.Name)
	}
	return fmt.Sprintf("pattern %q", s.Name)
}

func (s subject) at() patterns.Position { return s.list.Position(s.index) }

func (s subject) atFlow(f matrix.Flow) locator {
	return func() patterns.Position { return s.list.FlowPosition(s.index, f.Src, f.Dst) }
}

func (l *linter) add(severity patterns.Severity, code string, at locator, format string, args ...any) {
	l.counts[code]++
	if l.counts[code] <= mostOfACode {
		p := at()
		l.findings = append(l.findings, patterns.Finding{
			Severity: severity, Code: code, File: p.File, Line: p.Line, Column: p.Column, Message: fmt.Sprintf(format, args...),
		})
	}
}

func (l *linter) planOptions() plan.Options {
	options := plan.Options{Budget: plan.DefaultBudget}
	if l.options.BufferBudget != nil {
		options.Budget = *l.options.BufferBudget
	}
	return options
}

// unread reports whether a pattern's matrix could not be read, which has its
// own finding.
func unread(p patterns.Pattern) bool { return p.Matrix.Ranks() == 0 }
