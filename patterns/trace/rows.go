package trace

import (
	"cmp"
	"errors"
	"fmt"
	"sort"
	"strings"
)

// rows gathers the requests of a trace's files, whatever their format. Until
// finish, arrivals stay on the trace's own clock.
type rows struct {
	Trace
	options Options
	notes   notes

	// file is the one being read, if there are several.
	file    string
	format  format
	dates   dateClock
	doubted bool

	sessions sessions
	capture  capture

	timed, untimed, unhashed tally
	hashed                   bool
}

func (r *rows) at(line int) place { return place{r.file, line} }

// setFormat refuses a mixture, whose times would not be on one clock.
func (r *rows) setFormat(f format) error {
	if r.format == (format{}) || r.format == f {
		r.format = f
		return nil
	}
	return fmt.Errorf("this is in %s's format, but the rows before it are in %s's; a trace has one format", f.name, r.format.name)
}

// doubtUnit tells of a trace that has half of Bailian's keys, and so may count in its unit.
func (r *rows) doubtUnit(h heading) {
	if !r.doubted && r.format.name == mooncake.name && r.options.TimeUnit == 0 && r.format.unit != 0 && h.has("chat_id") && h.has(r.format.columns[timeRole]) {
		r.doubted = true
		r.notes.say("took the timestamps for Mooncake's milliseconds, as there is a chat_id but no parent_chat_id; for Bailian's seconds, give --trace-time-unit s")
	}
}

// checkTimed refuses timestamps on some rows only. A session's later turns need none.
func (r *rows) checkTimed(timed, laterTurn bool, at place) error {
	if timed {
		r.timed.add(at)
	} else if !laterTurn {
		r.untimed.add(at)
	}
	switch {
	case r.timed.count == 0 || r.untimed.count == 0:
		return nil
	case r.untimed.first.file != r.file:
		return &lineError{at.line, fmt.Errorf("this request has a timestamp, but the one at %v has none; give every request one, or none", r.untimed.first)}
	}
	return &lineError{r.untimed.first.line, fmt.Errorf("this request has no timestamp, but the one at %v has; give every request one, or none", r.timed.first)}
}

func (r *rows) add(request Request, prefix Prefix, at place) {
	if request.InputTokens == 0 {
		r.notes.count(noteNoInput, at)
		return
	}
	r.Requests = append(r.Requests, request)
	if r.options.Prefixes {
		r.Prefixes = append(r.Prefixes, prefix)
	}
}

// finish makes the trace that the options ask for.
func (r *rows) finish() error {
	r.finishCapture()
	if err := cmp.Or(r.checkRequests(), r.checkOptions()); err != nil {
		return err
	}
	if r.untimed.count > 0 && len(r.sessions.byID) > 0 {
		r.notes.say("the trace has no timestamps, so every session starts at 0")
	} else if r.untimed.count > 0 {
		r.notes.say("the trace has no timestamps, so every request arrives at 0")
	}
	if r.unhashed.count > 0 {
		r.notes.say(string(noteNoHashes), r.unhashed)
	}
	sort.Stable((*byArrival)(&r.Trace))
	first := r.Requests[0].Arrival
	for i := range r.Requests {
		r.Requests[i].Arrival -= first
	}
	return r.resize()
}

func (r *rows) checkRequests() error {
	switch lines := r.notes.lines(); {
	case len(r.Requests) > 0:
		return nil
	case r.timed.count+r.untimed.count > 0:
		return errors.New("every request in the trace has 0 input tokens")
	case r.format == dynamo:
		return fmt.Errorf("the trace has no requests: %s", strings.Join(lines, "; "))
	}
	return errors.New("the trace has no requests")
}

// checkOptions refuses those that this trace gives nothing to work on.
func (r *rows) checkOptions() error {
	switch o := &r.options; {
	case o.Prefixes && !r.hashed && r.sessions.withHistory == 0:
		return errors.New("--decode-cache needs prefix hashes or sessions of several turns, and the trace has neither; " +
			"if a column holds hashes, name it with --trace-hash-column")
	case o.HashTokens > 0 && !r.hashed:
		return errors.New("--trace-hash-tokens has no effect, as the trace has no hashes")
	case o.TimeUnit != 0 && r.timed.count == 0:
		return errors.New("--trace-time-unit has no effect, as the trace has no timestamps; name their column with --trace-time-column")
	case o.WholePrompts && r.sessions.overridden == 0:
		return errors.New("--trace-whole-prompts has no effect, as every row of the trace is read as a whole prompt already")
	}
	return nil
}

// byArrival sorts a trace's lists together and in place.
type byArrival Trace

func (t *byArrival) Len() int           { return len(t.Requests) }
func (t *byArrival) Less(i, j int) bool { return t.Requests[i].Arrival < t.Requests[j].Arrival }

func (t *byArrival) Swap(i, j int) {
	t.Requests[i], t.Requests[j] = t.Requests[j], t.Requests[i]
	if t.Served != nil {
		t.Served[i], t.Served[j] = t.Served[j], t.Served[i]
	}
	if t.Prefixes != nil {
		t.Prefixes[i], t.Prefixes[j] = t.Prefixes[j], t.Prefixes[i]
	}
}

// truncate keeps the first requests.
func (t *Trace) truncate(count int) {
	t.Requests = t.Requests[:count]
	if t.Served != nil {
		t.Served = t.Served[:count]
	}
	if t.Prefixes != nil {
		t.Prefixes = t.Prefixes[:count]
	}
}
