package fair

import "github.com/ctperf/ctperf/internal/model/fabric"

// A filling is a link during a refill.
type filling struct {
	// free is the capacity that is left for the flows with no rate yet, the takers.
	free   float64
	takers int
}

func (f filling) level() float64 { return f.free / float64(f.takers) }

// refill finds all rates afresh, at a cost that follows the flows under way. It raises
// them together, and the link that is full first holds its flows at that rate.
func (s *Sharing[T]) refill() {
	s.unsettled.Clear()
	s.ends.Clear()
	for id := range s.links {
		s.emptyPool(s.links[id].pool)
	}
	if len(s.fillings) < len(s.links) {
		s.fillings = make([]filling, len(s.links))
	}
	for id := range s.links {
		l := &s.links[id]
		l.share, l.load, s.fillings[id] = 0, 0, filling{l.capacity, len(l.flows)}
		if len(l.flows) > 0 {
			s.unsettled.Set(int32(id), l.evenShare())
		}
	}
	s.refills++
	// A link's level only rises, so its place in the queue is put right when its turn comes.
	for rate := 0.0; !s.unsettled.Empty(); {
		id, queued := s.unsettled.Least()
		own := s.fillings[id]
		if own.takers > 0 && own.level() > queued*rounding {
			s.unsettled.Set(id, own.level())
			continue
		}
		s.unsettled.Remove(id)
		if own.takers == 0 {
			continue
		}
		if own.level() > rate*rounding {
			rate = own.level()
		}
		for _, f := range s.links[id].flows {
			if f.refills != s.refills {
				s.freeze(f, fabric.Link(id), rate)
			}
		}
	}
}

// freeze gives a flow its rate. It keeps a holder that is as tight as the full link,
// or two such links would split its time between them, and neither be its bottleneck.
func (s *Sharing[T]) freeze(f *flow[T], full fabric.Link, rate float64) {
	if f.holder != full && s.fillings[f.holder].level() > rate*rounding {
		s.hold(f, full)
	}
	f.refills = s.refills
	if f.rate != rate {
		s.pace(f, rate)
	}
	for _, h := range f.hops {
		s.fillings[h.link].free -= rate
		s.fillings[h.link].takers--
		s.links[h.link].load += rate
	}
	s.links[f.holder].share = rate
	s.ends.Lower(int32(f.holder), f.end)
}
