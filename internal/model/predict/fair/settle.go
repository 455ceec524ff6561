package fair

import (
	"math"
	"time"

	"github.com/ctperf/ctperf/internal/model/fabric"
)

// Rates are max-min fair exactly when no link is over its capacity, and each
// flow has a holder: a full link on which no flow is faster. Each link restores
// that for itself, and unsettles only those for which it thereby breaks it. So
// the work follows the rates that change, and not the flows under way.

// rounding is the ratio within which two rates count as equal.
const rounding = 1 + 1e-10

func (l *link[T]) evenShare() float64 { return l.capacity / float64(len(l.flows)+l.pool.size()) }

func (s *Sharing[T]) unsettle(id fabric.Link) {
	if !s.unsettled.Has(int32(id)) {
		l := &s.links[id]
		s.unsettled.Set(int32(id), max(l.share, l.evenShare()))
	}
}

// settle goes from the least share up, since a share depends only on lesser ones.
//
// Where most links depend on each other, as in an all-to-all, they can take many turns
// each. So once settling has cost as much as a refill, a refill ends it.
func (s *Sharing[T]) settle() {
	for visits := s.hops + len(s.links) + s.spareVisits; !s.unsettled.Empty(); {
		id, _ := s.unsettled.Least()
		visits -= len(s.links[id].flows)
		if visits < 0 {
			s.refill()
			return
		}
		s.unsettled.Remove(id)
		s.settleLink(fabric.Link(id))
	}
}

func (s *Sharing[T]) settleLink(id fabric.Link) {
	l := &s.links[id]
	for _, f := range l.flows {
		if f.pooled {
			s.leavePool(f)
		}
	}
	share, full := l.fairShare(id)
	if !full {
		l.share = 0
		s.ends.Remove(int32(id))
		return
	}
	if share > l.share*rounding || l.share > share*rounding {
		l.share = share
	}
	s.setPoolRate(l.pool, l.share)
	load := 0.0
	for _, f := range l.flows {
		if f.holder != id && f.rate > share*rounding {
			s.unsettle(f.holder)
			s.hold(f, id)
		}
		if f.holder == id && f.rate != l.share {
			s.setRate(f, l.share)
		}
		load += f.rate
	}
	l.load = load
	if l.held >= s.leastPooled {
		s.fillPool(id)
	}
	if l.held > 0 {
		s.ends.Set(int32(id), s.firstEnd(id))
	} else {
		s.ends.Remove(int32(id))
	}
}

// firstEnd is that of the flows that a link holds.
func (s *Sharing[T]) firstEnd(id fabric.Link) time.Duration {
	l, first := &s.links[id], Never
	if l.pool.size() > 0 {
		first = l.pool.endOf(l.pool.first(), s.now)
	}
	for _, f := range l.flows {
		if f.holder == id {
			first = min(first, f.end)
		}
	}
	return first
}

// fairShare returns the rate that fills the link, when the flows that others
// hold take no more than they have. It is false if they all fit, and are all.
func (l *link[T]) fairShare(id fabric.Link) (share float64, full bool) {
	var others, fastest float64
	for _, f := range l.flows {
		if f.holder != id {
			others += f.rate
			if f.rate > fastest {
				fastest = f.rate
			}
		}
	}
	if l.held == 0 {
		l.load = others
		if others <= l.capacity*rounding {
			return 0, false
		}
	} else {
		share = (l.capacity - others) / float64(l.held)
		if fastest <= share*rounding {
			return share, true
		}
	}
	for share = max(share, l.evenShare()); ; {
		free, takers := l.capacity, l.pool.size()
		for _, f := range l.flows {
			if f.holder != id && f.rate < share {
				free -= f.rate
			} else {
				takers++
			}
		}
		if takers == 0 || free/float64(takers) <= share {
			return share, true
		}
		share = free / float64(takers)
	}
}

// setRate unsettles the other links for which the change matters.
func (s *Sharing[T]) setRate(f *flow[T], rate float64) {
	change := rate - f.rate
	s.pace(f, rate)
	for _, h := range f.hops {
		if h.link == f.holder {
			continue
		}
		l := &s.links[h.link]
		l.load += change
		if l.held > 0 || l.load > l.capacity*rounding {
			s.unsettle(h.link)
		}
	}
}

// pace has a flow go at a rate from now on, and leaves its links to the caller.
func (s *Sharing[T]) pace(f *flow[T], rate float64) {
	if f.steady != 0 {
		// What it has moved so far is counted at the old rate.
		s.Repeats(f.steady)
	}
	f.left -= f.rate * float64(s.now-f.since)
	f.rate, f.since, f.end = rate, s.now, endOf(f.left, rate, s.now)
}

// endOf rounds up to the nanosecond, but not for an error of rounding.
func endOf(bytes, rate float64, from time.Duration) time.Duration {
	const slack = 1e-3
	if bytes >= rate*float64(Never-from) {
		return Never
	}
	return from + max(1, time.Duration(math.Ceil(bytes/rate-slack)))
}
