package fair

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/model/fabric"
)

// referenceRates fills all links evenly, and freezes the flows of each that is full.
func referenceRates(capacities []float64, routes [][]fabric.Link) []float64 {
	rates, free := make([]float64, len(routes)), slices.Clone(capacities)
	for slices.Contains(rates, 0) {
		takers := make([]float64, len(free))
		for i, route := range routes {
			for _, l := range route {
				if rates[i] == 0 {
					takers[l]++
				}
			}
		}
		share, tightest := math.Inf(1), fabric.Link(0)
		for l, count := range takers {
			if count > 0 && free[l]/count < share {
				share, tightest = free[l]/count, fabric.Link(l)
			}
		}
		for i, route := range routes {
			if rates[i] == 0 && slices.Contains(route, tightest) {
				rates[i] = share
				for _, l := range route {
					free[l] -= share
				}
			}
		}
	}
	return rates
}

// An account follows one flow apart from the Sharing's own books.
type account struct {
	route              []fabric.Link
	bytes, moved, rate float64
}

// A trial is random flows on random links.
type trial struct {
	*testing.T
	seed       uint64
	random     *rand.Rand
	capacities []float64
	sharing    *Sharing[*account]
	open       []*account
	// pooled counts the rates that were checked in a pool.
	pooled int
}

func newTrial(t *testing.T, seed uint64) *trial {
	random := rand.New(rand.NewPCG(seed, 0))
	capacities := make([]float64, 1+random.IntN(24))
	for i := range capacities {
		// Round rates make ties, and the others span orders of magnitude.
		capacities[i] = float64(1 + random.IntN(3))
		if seed%2 == 0 {
			capacities[i] = math.Pow(10, 4*random.Float64()-2)
		}
	}
	sharing := New[*account](len(capacities), func(l fabric.Link) float64 { return capacities[l] * 1e9 })
	// So few flows would seldom be pooled or refilled, so most trials force one or both.
	if seed/2%2 == 1 {
		sharing.leastPooled = 1 + random.IntN(3)
	}
	if seed/4%2 == 1 {
		sharing.spareVisits = -random.IntN(100)
	}
	return &trial{T: t, seed: seed, random: random, capacities: capacities, sharing: sharing}
}

func (t *trial) startFlow() {
	a := &account{bytes: float64(1+t.random.IntN(8)) * 1e6}
	for _, l := range t.random.Perm(len(t.capacities))[:1+t.random.IntN(min(4, len(t.capacities)))] {
		a.route = append(a.route, fabric.Link(l))
	}
	t.open = append(t.open, a)
	t.sharing.Start(a, float64(a.bytes), a.route)
}

func (t *trial) checkRates() {
	for _, l := range t.sharing.links {
		for _, f := range l.flows {
			if !f.pooled {
				f.tag.rate = f.rate
			}
		}
		for i := 0; l.pool != nil && i < len(l.pool.members); i++ {
			if f := l.pool.members[i]; f != nil {
				f.tag.rate = l.pool.rate
				t.pooled++
			}
		}
	}
	var routes [][]fabric.Link
	loads := make([]float64, len(t.capacities))
	for _, a := range t.open {
		routes = append(routes, a.route)
		for _, id := range a.route {
			loads[id] += a.rate
		}
	}
	for id, load := range loads {
		if load > t.capacities[id]*(1+1e-9) {
			t.Fatalf("seed %d: link %d carries %v, over its %v", t.seed, id, load, t.capacities[id])
		}
	}
	for id, l := range t.sharing.links {
		if l.held > 0 && loads[id] < t.capacities[id]*(1-1e-6) {
			t.Fatalf("seed %d: link %d holds flows back, and carries only %v of its %v", t.seed, id, loads[id], t.capacities[id])
		}
	}
	for i, want := range referenceRates(t.capacities, routes) {
		if got := t.open[i].rate; math.Abs(got-want) > 1e-6*want {
			t.Fatalf("seed %d: the flow over %v has the rate %v, want %v", t.seed, routes[i], got, want)
		}
	}
}

func (t *trial) advance(to time.Duration) {
	for _, a := range t.open {
		a.moved += a.rate * float64(to-t.sharing.now)
	}
	t.sharing.Advance(to, func(a *account, bottleneck fabric.Link) {
		// An end is rounded up to the nanosecond.
		if excess := (a.moved - a.bytes) / a.rate; excess < -0.01 || excess > 1.01 || !slices.Contains(a.route, bottleneck) {
			t.Fatalf("seed %d: %+v ended, held by link %d", t.seed, *a, bottleneck)
		}
		t.open = slices.DeleteFunc(t.open, func(other *account) bool { return other == a })
	})
}

func TestRatesAreFairAndWithinCapacityAndConserveBytes(t *testing.T) {
	pooled, refills := 0, 0
	for seed := range uint64(600) {
		trial := newTrial(t, seed)
		for round := 0; round < 40 || len(trial.open) > 0; round++ {
			for count := trial.random.IntN(4); round < 40 && count > 0; count-- {
				trial.startFlow()
			}
			next, moving := trial.sharing.NextEnd()
			if moving != (len(trial.open) > 0) {
				t.Fatalf("seed %d: %d flows are open, and moving is %t", seed, len(trial.open), moving)
			}
			trial.checkRates()
			if round < 40 {
				next = min(next, trial.sharing.now+time.Duration(trial.random.IntN(3e6)))
			}
			trial.advance(next)
		}
		pooled, refills = pooled+trial.pooled, refills+int(trial.sharing.refills)
	}
	if pooled < 1000 || refills < 1000 {
		t.Errorf("the trials had only %d pooled rates and %d refills", pooled, refills)
	}
}

func TestAnEqualAllToAllEndsAtOnceAfterOneRefill(t *testing.T) {
	const ranks, bytes = 200, 1000
	s := New[int](2*ranks, func(fabric.Link) float64 { return 1e9 })
	for src := range fabric.Link(ranks) {
		for dst := range fabric.Link(ranks) {
			if src != dst {
				s.Start(0, bytes, []fabric.Link{src, ranks + dst})
			}
		}
	}
	ended := 0
	end, _ := s.NextEnd()
	s.Advance(end, func(int, fabric.Link) { ended++ })
	if end != (ranks-1)*bytes || ended != ranks*(ranks-1) || s.refills != 1 {
		t.Errorf("%d flows ended at %v, after %d refills", ended, end, s.refills)
	}
}
