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
const (
	noteFree uint32 = iota
	noteStart
	noteRead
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
	if s.owners++; s.owners == 1 || instant > s.lastFree {
		s.lastFree = instant
	}
	// The leader is an owner too, so a full tally means that r.round is known.
	if s.owners < s.Owners {
		return nil
	}
	s.owners = 0
	s.release = max(s.lastFree, r.round.At+r.paced(s.Start))
	s.due = s.release + r.paced(s.SleepBefore)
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
	if s.readers++; s.readers == 1 || instant > s.lastRead {
		s.lastRead = instant
	}
	if s.readers < s.Readers {
		return nil
	}
	s.readers = 0
	return r.ownerDone(s, s.lastRead)
}

func (r *runner) ownerDone(s *step, instant time.Duration) error {
	r.unfinished--
	return r.becomeFree(instant + r.paced(s.SleepAfter))
}
