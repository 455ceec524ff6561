package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ctperf/ctperf/internal/input"
)

// A contextMode is AIPerf's word for what a session's later rows hold.
type contextMode string

const (
	// newTokens rows follow the earlier prompts and outputs. This is the default.
	newTokens contextMode = "deltas_without_responses"
	// newTokensAndReply rows follow the earlier prompts, and bring a reply of their own.
	newTokensAndReply contextMode = "deltas_with_responses"
	wholePrompts      contextMode = "message_array_with_responses"
)

var parseContextMode = input.OneOf(newTokens, newTokensAndReply, wholePrompts)

// A turn is a row as it is written, before its session's history is added.
type turn struct {
	Request
	timed  bool
	delay  time.Duration
	mode   contextMode // empty if the row does not say
	hashes hashes
}

// A session is what a later turn needs of the earlier ones.
type session struct {
	started bool
	mode    contextMode
	// last is the latest turn with its history, and index is where it is in the trace.
	last  Request
	index int
	// blocks are the latest turn's. Turns share the array, so memory follows the file's size.
	blocks Prefix
}

type sessions struct {
	byID map[string]*session
	// single stands for each row that has no session.
	single session
	// withHistory counts the later turns that got their history, and overridden
	// those that would have without Options.WholePrompts.
	withHistory, overridden int
}

// namesSession takes an empty id for none, as AIPerf does.
func namesSession(id cell) bool { return id.present() && id.text != `""` }

func (all *sessions) find(id cell) *session {
	if !namesSession(id) {
		all.single = session{}
		return &all.single
	}
	s := all.byID[id.text]
	if s == nil {
		if all.byID == nil {
			all.byID = make(map[string]*session)
		}
		s = new(session)
		all.byID[strings.Clone(id.text)] = s
	}
	return s
}

// addTurn adds a row to its session and to the trace.
func (r *rows) addTurn(s *session, t turn, at place) error {
	if err := r.settleMode(s, t.mode); err != nil {
		return err
	}
	if err := r.schedule(s, &t, at); err != nil {
		return err
	}
	history := 0
	if s.mode == wholePrompts || s.last.InputTokens == 0 {
		s.blocks = nil
	} else {
		history = r.closeTurn(s)
		r.sessions.withHistory++
		r.notes.count(noteHistory, at)
	}
	if t.InputTokens > maxTokens-history {
		return fmt.Errorf("with the session's earlier turns, the request has more than %d tokens", maxTokens)
	}
	s.blocks = t.hashes.extend(s.blocks, t.InputTokens)
	t.InputTokens += history
	s.started, s.last, s.index = true, t.Request, len(r.Requests)
	r.add(t.Request, slices.Clip(s.blocks), at)
	return nil
}

func (r *rows) settleMode(s *session, stated contextMode) error {
	mode := cmp.Or(stated, newTokens)
	if r.options.WholePrompts {
		if stated != "" && stated != wholePrompts {
			return fmt.Errorf("context_mode is %s, which contradicts --trace-whole-prompts", stated)
		}
		if s.started && stated == "" {
			r.sessions.overridden++
		}
		mode = wholePrompts
	}
	if s.started && mode != s.mode {
		return fmt.Errorf("context_mode is %s here, but %s in the session's previous turn; give all its turns the same", mode, s.mode)
	}
	s.mode = mode
	return nil
}

// schedule sets a later turn's arrival. AIPerf sends it once the reply before it
// has ended, which a trace does not record, so this is the earliest it can be.
func (r *rows) schedule(s *session, t *turn, at place) error {
	if t.delay > 0 && !s.started {
		r.notes.count(noteStrayDelay, at)
	}
	switch {
	case !s.started:
	case !t.timed && t.delay > math.MaxInt64-s.last.Arrival:
		return errors.New("the session's delays add up to over 292 years")
	case !t.timed:
		t.Arrival = s.last.Arrival + t.delay
		r.notes.count(noteDelayed, at)
	case t.Arrival < s.last.Arrival:
		t.Arrival = s.last.Arrival
		r.notes.count(noteEarlyTurn, at)
	}
	return nil
}

// closeTurn returns the tokens that the next turn starts with. Only now is it
// known that they will be reused, so it completes the last turn's blocks.
func (r *rows) closeTurn(s *session) (history int) {
	history = s.last.InputTokens
	if s.mode == newTokens {
		history += s.last.OutputTokens
	}
	if r.options.Prefixes {
		s.blocks = s.blocks.extendUnique(s.index, s.last.InputTokens).extendUnique(s.index, history)
		r.Prefixes[s.index] = slices.Clip(s.blocks)
	}
	return history
}
