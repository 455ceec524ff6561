package predict

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/internal/model/predict/fair"
	"github.com/ctperf/ctperf/internal/model/predict/queue"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/storage"
)

var errEndless = errors.New("the workload would take over 50 years on this fabric; check the units of its rates, or use --scale and --time-scale")

// A simulation runs the units of a plan on a network, in place of the ranks' transports and stores.
type simulation struct {
	plan    *plan.Plan
	network *fabric.Network
	sharing *fair.Sharing[transfer]
	units   []unit
	// steps has those of each unit together, in order of rank.
	steps []step
	// ranks is nil in the isolated runs, where no work waits for any other.
	ranks *scheduler.Group
	// postedUntil is, by rank, when it has paid for all its fragments so far.
	postedUntil []time.Duration
	// Units wait in launches for their transfers, and steps in jobs for their storage.
	launches, jobs queue.Queue[time.Duration]
	// bounced has a slot for each bounced flow under way. Between its legs, the slot is in waits.
	bounced    []bouncedFlow
	spareSlots []int32
	waits      queue.Queue[time.Duration]
	background load
	// underWay counts the workload's flows and jobs. The last one ended at quietSince.
	underWay   int
	quietSince time.Duration
	// limit is the instant at which the simulation is to pause.
	limit time.Duration
	// starting has the units that are launched at one instant.
	starting []int32
	// horizon is when the last round ended.
	horizon time.Duration
	route   []fabric.Link
	events  int
	// finished counts the flows and jobs that progress has not been told of.
	finished int
	progress *progress
}

type unit struct {
	steps    []step
	run      summary.Run
	lastFlow ending
	lastJob  [storage.Directions]ending
}

type step struct {
	*plan.Step
	// index counts within the simulation's steps, and ofRank within its rank's.
	index, rank, ofRank int32
	isBackground        bool
	// job is the direction of the storage work that is ahead or under way.
	job storage.Direction
}

// simulate only reads its arguments, so simulations can share them. The streams
// stay idle until they are started.
func simulate(p *plan.Plan, network *fabric.Network, streams []stream) *simulation {
	// A background has threads of its own, and so a second set of packers and of posting times.
	sets := 1 + min(len(streams), 1)
	rate := func(link fabric.Link) float64 { return network.Rate(link % fabric.Link(network.Links())) }
	s := &simulation{
		plan: p, network: network, sharing: fair.New[transfer](sets*network.Links(), rate), limit: fair.Never,
		units: make([]unit, len(p.Units)), postedUntil: make([]time.Duration, sets*len(p.Ranks)),
		background: load{streams: streams, bursts: make([]burst, len(streams)), due: queue.New[time.Duration](len(streams))},
	}
	s.indexSteps()
	s.launches, s.jobs = queue.New[time.Duration](len(s.units)), queue.New[time.Duration](len(s.steps))
	return s
}

func (s *simulation) indexSteps() {
	next, total := make([]int32, len(s.units)), 0
	for i := range s.units {
		next[i], total = int32(total), total+len(s.plan.Units[i].Actors)
	}
	s.steps = make([]step, total)
	for i := range s.units {
		s.units[i].steps = s.steps[next[i]:][:len(s.plan.Units[i].Actors)]
	}
	for rank := range s.plan.Ranks {
		for i := range s.plan.Ranks[rank].Steps {
			planned := &s.plan.Ranks[rank].Steps[i]
			index := next[planned.Unit]
			s.steps[index] = step{Step: planned, index: index, rank: int32(rank), ofRank: int32(i)}
			next[planned.Unit]++
		}
	}
}

func (s *simulation) stepOf(unit, rank int) *step {
	i, _ := slices.BinarySearch(s.plan.Units[unit].Actors, rank)
	return &s.units[unit].steps[i]
}

// runTogether runs the whole list under the release rule.
func (s *simulation) runTogether(ctx context.Context, start time.Duration, pace *scheduler.Pace) error {
	defer s.reportProgress()
	s.ranks = scheduler.NewGroup(s.plan.Ranks)
	for rank := range s.ranks.Ranks {
		s.ranks.Ranks[rank].Start(scheduler.Round{Units: s.plan.Workload, At: start, WithSleeps: true, Pace: pace})
		s.act(start)
	}
	if err := s.drain(ctx, s.hasWork); err != nil {
		return err
	}
	for rank := range s.ranks.Ranks {
		s.horizon = max(s.horizon, s.ranks.Ranks[rank].FreeAt())
	}
	if s.horizon >= fair.Never {
		return errEndless
	}
	for number := range s.plan.Workload.End {
		if u := &s.units[number]; len(u.steps) > 0 {
			leader := s.stepOf(number, s.plan.Units[number].Leader)
			u.run.Release, u.run.Due = s.ranks.Ranks[leader.rank].Times(int(leader.ofRank))
			u.run.Arrival = start + pace.Arrival(leader.Start)
		}
	}
	return nil
}

// act queues what the schedulers asked for on their last event. A unit's
// initiators all post at one instant, so they share a place in the queue.
func (s *simulation) act(now time.Duration) {
	for a := s.ranks.Next(now); a != nil; a = s.ranks.Next(now) {
		if a.Do == scheduler.Post {
			s.launches.Set(int32(a.Unit), a.At)
			continue
		}
		st := s.stepOf(a.Unit, a.Rank)
		st.job = a.Direction
		s.jobs.Set(st.index, a.At)
	}
}

func (s *simulation) hasWork() bool { return s.underWay > 0 || !s.launches.Empty() || !s.jobs.Empty() }

// runUntil lets the background run up to an instant.
func (s *simulation) runUntil(ctx context.Context, instant time.Duration) error {
	s.limit = instant
	defer func() { s.limit = fair.Never }()
	return s.drain(ctx, func() bool { return s.sharing.Now() < instant })
}

// drain goes from event to event for as long as a condition holds.
func (s *simulation) drain(ctx context.Context, more func() bool) error {
	const eventsBetweenChecks, finishedBetweenReports = 16, 256
	for ; ; s.events++ {
		if s.events%eventsBetweenChecks == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if s.finished >= finishedBetweenReports {
			s.reportProgress()
		}
		if !more() {
			return nil
		}
		now, _ := s.sharing.NextEnd()
		now = min(now, soonest(&s.launches), soonest(&s.jobs), soonest(&s.waits), soonest(&s.background.due), s.limit)
		if now >= fair.Never {
			return errEndless
		}
		s.sharing.Advance(now, func(t transfer, bottleneck fabric.Link) { s.crossed(t, bottleneck, now) })
		for soonest(&s.waits) == now {
			s.continueBounced(take(&s.waits), now)
		}
		for soonest(&s.background.due) == now {
			s.startBurst(take(&s.background.due), now)
		}
		s.launch(now)
		for soonest(&s.jobs) == now {
			if err := s.startJob(&s.steps[take(&s.jobs)], now); err != nil {
				return err
			}
		}
	}
}

// launch starts the units that are due. A sender with several in flight posts them in order.
func (s *simulation) launch(now time.Duration) {
	s.starting = s.starting[:0]
	for soonest(&s.launches) == now {
		s.starting = append(s.starting, take(&s.launches))
	}
	if s.plan.Ranks[0].Depth.Patterns > 1 {
		slices.Sort(s.starting)
	}
	for _, number := range s.starting {
		s.startFlows(&s.units[number], now)
	}
}

func soonest(q *queue.Queue[time.Duration]) time.Duration {
	if q.Empty() {
		return fair.Never
	}
	_, at := q.Least()
	return at
}

func take(q *queue.Queue[time.Duration]) int32 {
	item, _ := q.Least()
	q.Remove(item)
	return item
}

// after adds without overflow.
func after(instant, wait time.Duration) time.Duration {
	return min(instant+min(wait, fair.Never), fair.Never)
}
