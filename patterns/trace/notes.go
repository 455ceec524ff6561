package trace

import (
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/text"
)

// A note tells the user what was done about some requests. Its %v takes their tally.
type note string

const (
	noteNoInput  note = "left out %v with 0 input tokens, as failed requests have"
	noteUnsorted note = "sorted the trace by time, as it has %v earlier than the row above"
	noteNoOutput note = "took 0 output tokens for %v with no count of them"

	noteHistory    note = "added the session's earlier turns to %v, as AIPerf does; if input_length already counts them, give --trace-whole-prompts"
	noteDelayed    note = "started %v at the previous turn's arrival plus any delay, since the trace does not say when a reply ended"
	noteEarlyTurn  note = "held back %v with a timestamp before that of the session's previous turn"
	noteStrayDelay note = "ignored the delay of %v with a timestamp, or with no earlier turn"

	noteNoHashes  note = "found no hashes for %v, whose own tokens count as new"
	noteHashCount note = "found one hash too few or too many in %v, and used those that fit"

	noteIncomplete note = "left out %v with no request_received_ms or no input length"
	noteFailed     note = "left out %v with 0 output tokens and no decode worker, as failed requests have"
	noteLocal      note = "left out %v with one worker for both prefill and decode, which moves no cache"
	noteAggregated note = "the trace has %v with one worker for both prefill and decode, and none with two; they are replayed as transfers"
	noteOtherModel note = "the trace has %v for another model than its first; all are sized alike"
)

// A tally counts the rows that one note is about.
type tally struct {
	count int
	first place
}

func (t *tally) add(at place) {
	t.count++
	if t.count == 1 {
		t.first = at
	}
}

func (t tally) String() string {
	return fmt.Sprintf("%s (first at %v)", text.Count(t.count, "request"), t.first)
}

// notes keeps one line for each thing to say, however many rows it is about.
type notes struct {
	whole   []string
	tallies []notedTally
}

type notedTally struct {
	note
	tally
}

func (n *notes) say(format string, args ...any) {
	n.whole = append(n.whole, fmt.Sprintf(format, args...))
}

func (n *notes) count(about note, at place) {
	i := slices.IndexFunc(n.tallies, func(t notedTally) bool { return t.note == about })
	if i < 0 {
		i = len(n.tallies)
		n.tallies = append(n.tallies, notedTally{note: about})
	}
	n.tallies[i].add(at)
}

func (n *notes) lines() (lines []string) {
	for _, t := range n.tallies {
		lines = append(lines, fmt.Sprintf(string(t.note), t.tally))
	}
	return append(lines, n.whole...)
}
