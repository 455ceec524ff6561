package fair

import (
	"math"
	"time"

	"github.com/ctperf/ctperf/internal/model/fabric"
)

// A Steady names flows that repeat some bytes together, and never end.
type Steady int32

type steady[T any] struct {
	flows []*flow[T]
	// bytes holds what each flow moves in one repeat.
	bytes []float64
	// repeats counts those up to the instant since.
	repeats float64
	since   time.Duration
}

// NewSteady returns a Steady that has no flows yet.
func (s *Sharing[T]) NewSteady() Steady {
	s.steady = append(s.steady, steady[T]{since: s.now})
	return Steady(len(s.steady))
}

// AddSteady adds a flow to a Steady that was made at this instant. The flow takes its
// fair share of its route, but at most one repeat of its bytes in each cycle.
func (s *Sharing[T]) AddSteady(id Steady, bytes, cycleSec float64, route []fabric.Link) {
	// A link of its own is its limit.
	own := fabric.Link(s.ends.Grow())
	s.unsettled.Grow()
	s.links = append(s.links, link[T]{capacity: bytes / cycleSec / float64(time.Second)})
	var none T
	f := s.start(none, math.Inf(1), append(route, own))
	f.steady = id
	group := &s.steady[id-1]
	group.flows, group.bytes = append(group.flows, f), append(group.bytes, bytes)
}

// Repeats returns how many a Steady has made so far. At each instant it goes at
// the pace of its slowest flow.
func (s *Sharing[T]) Repeats(id Steady) float64 {
	group := &s.steady[id-1]
	if group.since < s.now {
		pace := math.Inf(1)
		for i, f := range group.flows {
			pace = min(pace, f.rate/group.bytes[i])
		}
		group.repeats += pace * float64(s.now-group.since)
		group.since = s.now
	}
	return group.repeats
}
