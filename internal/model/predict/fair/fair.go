// Package fair moves flows over links that they share max-min fairly.
package fair

import (
	"math"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/internal/model/predict/queue"
)

// Never is later than any instant that is simulated, and small enough to add.
const Never = 50 * 365 * 24 * time.Hour

// A Sharing is the flows under way at one instant. Each has a T of its caller's.
type Sharing[T any] struct {
	now   time.Duration
	links []link[T]
	// unsettled has the links whose share may be wrong, by their share.
	unsettled queue.Queue[float64]
	// ends has the links that hold flows, by when the first of these ends.
	ends         queue.Queue[time.Duration]
	spare, ended []*flow[T]
	steady       []steady[T]
	// hops counts those of all flows under way.
	hops int
	// fillings is by link, and room that each of the refills uses again.
	fillings []filling
	refills  uint32
	limits
}

// The limits say when the ways of settling that suit many flows take over.
type limits struct {
	// leastPooled is the flows that a link must hold to pool some.
	leastPooled int
	// spareVisits are those to flows that settling may take, beyond what a refill would.
	spareVisits int
}

type link[T any] struct {
	// capacity and load are in bytes a nanosecond, like every rate here.
	capacity, load float64
	// share is the rate of the flows that it holds, of which there are held.
	share float64
	held  int
	// Neither flows nor load has those in its own pool, which may be nil.
	flows []*flow[T]
	pool  *pool[T]
}

type flow[T any] struct {
	rate float64
	// holder is its bottleneck, and has been from heldSince.
	holder fabric.Link
	// steady is 0 for a flow that ends.
	steady Steady
	// refills is the Sharing's count when one last gave it a rate.
	refills uint32
	// A pooled flow has a place in its holder's pool, which keeps its rate and its end.
	place  int32
	pooled bool
	// left is the bytes that it had to go at the instant since.
	left                  float64
	since, end, heldSince time.Duration
	hops                  []hop
	tag                   T
}

type hop struct {
	link fabric.Link
	// slot is the flow's index among those of the link.
	slot    int32
	heldFor time.Duration
}

// New returns idle links at instant zero. Their rates are in bytes a second.
func New[T any](links int, rate func(fabric.Link) float64) *Sharing[T] {
	s := &Sharing[T]{links: make([]link[T], links), unsettled: queue.New[float64](links), ends: queue.New[time.Duration](links)}
	s.limits = limits{leastPooled: 64, spareVisits: 1 << 12}
	for i := range s.links {
		s.links[i].capacity = rate(fabric.Link(i)) / float64(time.Second)
	}
	return s
}

// Now returns the instant of the last Advance.
func (s *Sharing[T]) Now() time.Duration { return s.now }

// Start adds a flow now. Its route has at least one link, and none twice.
func (s *Sharing[T]) Start(tag T, bytes float64, route []fabric.Link) { s.start(tag, bytes, route) }

func (s *Sharing[T]) start(tag T, bytes float64, route []fabric.Link) *flow[T] {
	if len(s.spare) == 0 {
		s.spare = append(s.spare, new(flow[T]))
	}
	f := s.spare[len(s.spare)-1]
	s.spare = s.spare[:len(s.spare)-1]
	*f = flow[T]{left: bytes, since: s.now, heldSince: s.now, hops: slices.Grow(f.hops[:0], len(route)), tag: tag}
	// Any holder would settle to the same rates; the likeliest does so soonest.
	narrowest := math.Inf(1)
	for i, id := range route {
		l := &s.links[id]
		f.hops, l.flows = append(f.hops, hop{link: id, slot: int32(len(l.flows))}), append(l.flows, f)
		if even := l.evenShare(); i == 0 || even < narrowest {
			narrowest, f.holder = even, id
		}
	}
	s.links[f.holder].held++
	s.hops += len(route)
	s.unsettle(f.holder)
	return f
}

// NextEnd returns when a flow next ends, unless another starts. It is false if
// there are none.
func (s *Sharing[T]) NextEnd() (time.Duration, bool) {
	s.settle()
	if s.ends.Empty() {
		return Never, false
	}
	_, at := s.ends.Least()
	return at, true
}

// Advance moves to an instant no later than NextEnd. It reports each flow that
// ends then, with the link that held it for longest.
func (s *Sharing[T]) Advance(to time.Duration, ended func(tag T, bottleneck fabric.Link)) {
	s.settle()
	s.now, s.ended = to, s.ended[:0]
	for !s.ends.Empty() {
		id, at := s.ends.Least()
		if at > to {
			break
		}
		s.ends.Remove(id)
		for p := s.links[id].pool; p.size() > 0 && p.endOf(p.first(), to) == to; {
			s.leavePool(p.first())
		}
		for _, f := range s.links[id].flows {
			if f.holder == fabric.Link(id) && f.end <= to {
				s.ended = append(s.ended, f)
			}
		}
	}
	for _, f := range s.ended {
		s.remove(f)
		longest := slices.MaxFunc(f.hops, func(a, b hop) int { return int(a.heldFor - b.heldFor) })
		ended(f.tag, longest.link)
	}
	s.spare = append(s.spare, s.ended...)
}

func (s *Sharing[T]) remove(f *flow[T]) {
	s.letGo(f)
	s.hops -= len(f.hops)
	for _, h := range f.hops {
		s.detach(f, h)
		if s.links[h.link].held > 0 {
			s.unsettle(h.link)
		}
	}
}

// detach takes a flow out of those of one of its links.
func (s *Sharing[T]) detach(f *flow[T], h hop) {
	l := &s.links[h.link]
	last := l.flows[len(l.flows)-1]
	l.flows[h.slot], last.hopAt(h.link).slot = last, h.slot
	l.flows, l.load = l.flows[:len(l.flows)-1], l.load-f.rate
	if len(l.flows) == 0 {
		l.load = 0
	}
}

// hold gives a flow another holder.
func (s *Sharing[T]) hold(f *flow[T], id fabric.Link) {
	s.letGo(f)
	f.holder = id
	s.links[id].held++
}

// letGo ends the time for which a flow's holder has held it.
func (s *Sharing[T]) letGo(f *flow[T]) {
	s.links[f.holder].held--
	f.hopAt(f.holder).heldFor += s.now - f.heldSince
	f.heldSince = s.now
}

func (f *flow[T]) hopAt(id fabric.Link) *hop {
	i := 0
	for f.hops[i].link != id {
		i++
	}
	return &f.hops[i]
}
