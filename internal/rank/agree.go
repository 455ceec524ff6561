package rank

import (
	"fmt"
	"time"

	"github.com/ctperf/ctperf/internal/clock"
	"github.com/ctperf/ctperf/internal/plan"
	"github.com/ctperf/ctperf/internal/transport"
)

// How a unit's ranks agree on its start, with no coordinator:
//
//  1. Each owner, on finishing its part of its previous unit, tells the leader
//     when it will be free. That may lie ahead, past a sleep, so the talking
//     is done while the sleep runs.
//  2. The leader, having heard from all, tells the issuers when to start: at
//     the due time, or as soon as its notes can have reached them.
//  3. A READ's issuers tell each owner when its bytes have been read, since
//     the owner's part ends then.
//  4. When units run alone, each owner tells the leader that its part is over.
//     The leader then counts as one more owner of the next unit.
const (
	noteFree uint32 = iota
	noteStart
	noteRead
	noteOver
	notePing
	noteEcho
)

func (r *runner) tell(peer int, kind uint32, unit int, instant time.Duration) error {
	note := transport.Note{From: int32(r.rank), Kind: kind, Unit: int64(unit), Time: instant}
	if peer == r.rank {
		return r.hear(note)
	}
	return r.end.Notify(peer, note)
}

func (r *runner) hear(note transport.Note) error {
	switch note.Kind {
	case notePing:
		return r.end.Notify(int(note.From), transport.Note{From: int32(r.rank), Kind: noteEcho})
	case noteEcho:
		r.echoed = true
		return nil
	}
	if first, end := r.plan.StepsIn(plan.Range{First: int(note.Unit), End: int(note.Unit) + 1}); end > first {
		switch s := &r.steps[first]; {
		case note.Kind == noteFree && s.Owners > 0:
			return r.ownerFree(s, note.Time)
		case note.Kind == noteStart && s.batch != nil:
			s.startAt, r.scheduled = note.Time, append(r.scheduled, s)
			r.busyUntil(note.Time)
			return nil
		case note.Kind == noteRead && s.Readers > 0:
			return r.readerDone(s, note.Time)
		case note.Kind == noteOver && s.Owners > 0:
			return r.ownerOver(s, note.Time)
		}
	}
	return fmt.Errorf("rank %d sent a note that fits no step of this rank", note.From)
}

// paced returns a sleep or an arrival as it applies in this round.
func (r *runner) paced(d time.Duration) time.Duration {
	if r.round.Paced {
		return d
	}
	return 0
}

// becomeFree offers this rank, from an instant on, to its next unit's leader.
func (r *runner) becomeFree(instant time.Duration) error {
	r.freeAt = instant
	r.busyUntil(instant)
	for len(r.upcoming) > 0 {
		s := &r.upcoming[0]
		if r.upcoming = r.upcoming[1:]; s.Owner {
			return r.tell(s.Leader, noteFree, s.Unit, instant)
		}
	}
	return nil
}

func (r *runner) ownerFree(s *step, instant time.Duration) error {
	s.owners.add(instant)
	// Notes can come before the round does, but not the leader's own.
	awaited, pause := s.Owners, r.paced(s.SleepBefore)
	if r.round.Alone {
		if pause = s.Settle; s.Follows {
			awaited++
		}
	}
	if !r.running || !s.owners.full(awaited) {
		return nil
	}
	s.release = max(s.owners.last, r.round.At+r.paced(s.Start))
	s.due = s.release + pause
	now := clock.Now()
	offset, _ := r.estimator.Load().Offset(now)
	start := max(s.due, now+offset+s.lead)
	for _, issuer := range s.Issuers {
		if err := r.tell(issuer, noteStart, s.Unit, start); err != nil {
			return err
		}
	}
	return nil
}

// complete ends an issuer's part.
func (r *runner) complete(s *step) error {
	r.unfinished--
	var last time.Duration
	for i, flow := range s.Flows {
		done := s.batch.Finished(i) + s.offset
		if i == 0 || done > last {
			last = done
		}
		if s.Op == transport.Read {
			if err := r.tell(flow.Peer, noteRead, s.Unit, done); err != nil {
				return err
			}
		}
	}
	r.busyUntil(last)
	if s.Op == transport.Read {
		return nil
	}
	return r.ownerDone(s, last)
}

func (r *runner) readerDone(s *step, instant time.Duration) error {
	if s.readers.add(instant); !s.readers.full(s.Readers) {
		return nil
	}
	return r.ownerDone(s, s.readers.last)
}

func (r *runner) ownerDone(s *step, instant time.Duration) error {
	r.unfinished--
	if r.round.Alone {
		if err := r.tell(s.Leader, noteOver, s.Unit, instant); err != nil {
			return err
		}
	}
	return r.becomeFree(instant + r.paced(s.SleepAfter))
}

func (r *runner) ownerOver(s *step, instant time.Duration) error {
	if s.over.add(instant); !s.over.full(s.Owners) {
		return nil
	}
	if r.unfinished--; s.Next == nil {
		return nil
	}
	return r.tell(s.Next.Leader, noteFree, s.Next.Unit, s.over.last)
}

// A tally counts notes and keeps the latest of their instants.
type tally struct {
	count int
	last  time.Duration
}

func (t *tally) add(instant time.Duration) {
	if t.count++; t.count == 1 || instant > t.last {
		t.last = instant
	}
}

// full reports whether all notes are in, and if so starts the count afresh.
func (t *tally) full(awaited int) bool {
	if t.count < awaited {
		return false
	}
	t.count = 0
	return true
}
