// Package transferlog turns the logs of TensorRT-LLM's Python transceiver, one
// CSV file for each rank, into the patterns that replay them.
package transferlog

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns"
)

// A Span is a time on the logs' own clock. A zero end is open.
type Span struct{ From, To time.Time }

// holds reports whether a transfer was in flight at some time in the span.
func (s Span) holds(start, end time.Time) bool {
	return !end.Before(s.From) && (s.To.IsZero() || !start.After(s.To))
}

// A Replay is a workload's part that the logs give.
type Replay struct {
	Patterns []patterns.Pattern
	// MaxInFlight is the most transfers that a sender had unfinished.
	MaxInFlight int
	// Notes say which rank is which, and what was left out or assumed.
	Notes []string
}

// Load replays the KV transfers in a span of some logs, or of folders of them.
// The order of the paths does not matter.
func Load(paths []string, span Span) (Replay, error) {
	var logs []*rankLog
	for _, path := range paths {
		files, err := filesAt(path)
		if err != nil {
			return Replay{}, err
		}
		for _, file := range files {
			logs = append(logs, newRankLog(file))
		}
	}
	slices.SortStableFunc(logs, byName)
	for i, l := range logs {
		if i > 0 && byName(logs[i-1], l) == 0 {
			return Replay{}, fmt.Errorf("%q and %q are named as the log of one rank; give it once, or rename one if they are of two workers", logs[i-1].path, l.path)
		}
	}
	for _, l := range logs {
		if err := l.readFile(span); err != nil {
			return Replay{}, err
		}
	}
	return assemble(logs)
}

// filesAt returns a folder's CSV files, or else the path, whose reader says what is wrong with it.
func filesAt(path string) (files []string, err error) {
	if info, _ := os.Stat(path); info == nil || !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the folder %q: %w", path, input.WithoutPath(err))
	}
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && strings.EqualFold(filepath.Ext(name), ".csv") {
			files = append(files, filepath.Join(path, name))
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("the folder %q holds no .csv file; give the one that the ranks wrote their logs to", path)
	}
	return files, nil
}

func byName(a, b *rankLog) int {
	return cmp.Or(cmp.Compare(a.worker, b.worker), cmp.Compare(a.rank, b.rank))
}

// A rankLog is what one file holds.
type rankLog struct {
	path string
	// The rows do not say whose they are. Only the file's name does.
	worker string
	rank   int

	// transfers are the KV sends with bytes, within the span.
	transfers []transfer
	// received has the requests whose cache came to this rank.
	received []string
	// peers is one more than the highest peer of any KV send, and first and last
	// are the stamps at their ends. The span does not change these.
	peers       int
	first, last time.Time

	isSummary           bool
	aux, empty, outside int
	// stepBack is where the clock first went back, or 0.
	stepBack int
}

// A transfer is one row's KV send.
type transfer struct {
	request    string
	peer       int
	start, end time.Time
	// Its ranks and the sender's worker are set once all logs are read.
	patterns.Recorded
	worker string
}

var fileName = regexp.MustCompile(`^(.+)_(\d{1,7})(\.\w+)?$`)

func newRankLog(path string) *rankLog {
	l := &rankLog{path: path, worker: filepath.Base(path), rank: unnumbered}
	if parts := fileName.FindStringSubmatch(l.worker); parts != nil {
		l.worker = parts[1]
		l.rank, _ = strconv.Atoi(parts[2]) // it is a few digits
	}
	return l
}

// unnumbered is the rank of a file that was renamed. It counts as a worker of its own.
const unnumbered = -1

// place is the rank within its worker.
func (l *rankLog) place() int { return max(l.rank, 0) }

func (l *rankLog) readFile(span Span) error {
	file, err := os.Open(l.path)
	if err != nil {
		return fmt.Errorf("cannot read the transfer log %q: %w", l.path, input.WithoutPath(err))
	}
	return errors.Join(l.read(file, span), file.Close())
}

// assemble needs the logs in order of name.
func assemble(logs []*rankLog) (Replay, error) {
	world := newLayout(logs)
	transfers := world.place()
	switch {
	case world.size > input.MaxRanks:
		return Replay{}, fmt.Errorf("the logs have %d ranks, and a config can have %d", world.size, input.MaxRanks)
	case len(transfers) == 0:
		return Replay{}, explainEmpty(logs, world)
	}
	slices.SortStableFunc(transfers, func(a, b transfer) int { return a.start.Compare(b.start) })
	first, last := transfers[0].start, transfers[len(transfers)-1].start
	if len(transfers) > input.MaxPatterns || last.Sub(first) > input.MaxTime {
		return Replay{}, fmt.Errorf("%s from %s to %s are more than a config can hold; %s",
			text.Count(len(transfers), "transfer"), stampText(first), stampText(last), cutAdvice)
	}
	list, err := toPatterns(group(transfers), world.size)
	replay := Replay{Patterns: list, MaxInFlight: mostInFlight(transfers)}
	replay.Notes = slices.Concat([]string{spanNote(transfers)}, world.notes(), omissions(logs), assumptions(logs, replay.MaxInFlight))
	return replay, err
}
