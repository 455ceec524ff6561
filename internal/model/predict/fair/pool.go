package fair

import (
	"time"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/internal/model/predict/queue"
)

// headroom is how far a pool's rate may rise before its flows are visited again.
const headroom = 1.25

// A pool has flows that one link holds, and whose other links have room to spare.
// Their rate can then change with no visit to any of them: they are not among
// the holder's flows, and their other links count them at a reserved rate.
//
// That keeps the cost of an event small where thousands share one link, such as storage.
type pool[T any] struct {
	rate, reserved float64
	// served is the bytes that a flow got from the pool's start up to the instant since.
	served float64
	since  time.Duration
	// members is by place. Those in use are in order, by what served will be at their end.
	members []*flow[T]
	order   queue.Queue[float64]
	vacant  []int32
}

func (p *pool[T]) size() int {
	if p == nil {
		return 0
	}
	return len(p.members) - len(p.vacant)
}

func (p *pool[T]) servedAt(now time.Duration) float64 { return p.served + p.rate*float64(now-p.since) }

// first returns the flow that ends first. The pool must not be empty.
func (p *pool[T]) first() *flow[T] {
	place, _ := p.order.Least()
	return p.members[place]
}

// endOf goes by a pooled flow's left, which is what served will be at its end.
func (p *pool[T]) endOf(f *flow[T], now time.Duration) time.Duration {
	return max(now, endOf(f.left-p.served, p.rate, p.since))
}

// setPoolRate empties the pool if the rate is far from the one reserved.
func (s *Sharing[T]) setPoolRate(p *pool[T], rate float64) {
	switch {
	case p.size() == 0 || rate == p.rate:
	case rate > p.reserved || rate*headroom*headroom < p.reserved:
		s.emptyPool(p)
	default:
		p.served, p.since, p.rate = p.servedAt(s.now), s.now, rate
	}
}

func (s *Sharing[T]) emptyPool(p *pool[T]) {
	for i := 0; p.size() > 0; i++ {
		if f := p.members[i]; f != nil {
			s.leavePool(f)
		}
	}
}

// fillPool takes in those flows of a settled link that it can.
func (s *Sharing[T]) fillPool(id fabric.Link) {
	l := &s.links[id]
	if l.pool == nil {
		l.pool = new(pool[T])
	}
	p := l.pool
	if p.size() == 0 {
		p.rate, p.reserved, p.served, p.since = l.share, l.share*headroom, 0, s.now
	}
	for i := len(l.flows) - 1; i >= 0; i-- {
		if f := l.flows[i]; f.holder == id && f.steady == 0 && s.hasRoom(f, p.reserved) {
			s.joinPool(f, p)
		}
	}
}

// hasRoom leaves a margin, or the next change on a link would undo all its reservations.
func (s *Sharing[T]) hasRoom(f *flow[T], rate float64) bool {
	for _, h := range f.hops {
		if l := &s.links[h.link]; h.link != f.holder && (l.held > 0 || (l.load+rate-f.rate)*headroom > l.capacity) {
			return false
		}
	}
	return true
}

func (s *Sharing[T]) joinPool(f *flow[T], p *pool[T]) {
	if len(p.vacant) == 0 {
		p.vacant, p.members = append(p.vacant, p.order.Grow()), append(p.members, nil)
	}
	f.pooled, f.place = true, p.vacant[len(p.vacant)-1]
	p.members[f.place], p.vacant = f, p.vacant[:len(p.vacant)-1]
	f.left += p.servedAt(s.now) - f.rate*float64(s.now-f.since)
	p.order.Set(f.place, f.left)
	s.detach(f, *f.hopAt(f.holder))
	s.countAs(f, p.reserved)
}

// leavePool keeps the flow's end as it is, and so its holder stays settled.
func (s *Sharing[T]) leavePool(f *flow[T]) {
	holder := &s.links[f.holder]
	p := holder.pool
	p.order.Remove(f.place)
	p.members[f.place], p.vacant = nil, append(p.vacant, f.place)
	f.pooled, f.end, f.left, f.since = false, p.endOf(f, s.now), f.left-p.servedAt(s.now), s.now
	s.countAs(f, p.rate)
	f.hopAt(f.holder).slot = int32(len(holder.flows))
	holder.flows, holder.load = append(holder.flows, f), holder.load+f.rate
}

// countAs changes the rate at which the links other than its holder count a flow.
func (s *Sharing[T]) countAs(f *flow[T], rate float64) {
	for _, h := range f.hops {
		if h.link != f.holder {
			s.links[h.link].load += rate - f.rate
		}
	}
	f.rate = rate
}
