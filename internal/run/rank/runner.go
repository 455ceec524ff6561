package rank

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/bounce"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/storage/store"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/transport"
)

const (
	// wakeEarly is how long before a start a sleeping rank asks to be woken.
	wakeEarly = 400 * time.Microsecond
	// finalApproach is how long before a start a rank stops yielding its core.
	finalApproach = 10 * time.Microsecond
	// watchEvery bounds a wait for one flow, since only a whole batch is sure to end it.
	watchEvery = 200 * time.Microsecond
)

// A runner drives a rank's scheduler with a clock, a transport and a store. From
// the start of run to its end, nothing allocates and nothing goes to the
// coordinator. Instants are on the run's clock unless their name says local.
type runner struct {
	*session
	rank    int
	plan    *plan.Rank
	agent   *bounce.Transport
	timeout time.Duration
	// recoverable is whether the rank outlives a peer that falls silent.
	recoverable bool
	// spin is whether to poll instead of sleeping.
	spin  bool
	steps []step
	// gpuWarmUp is nil in a rank with no GPU.
	gpuWarmUp *gpuWarmUp
	warmedAt  time.Duration
	// store is nil in a rank with no storage work.
	store *store.Store
	job   job

	scheduler           *scheduler.Scheduler
	actions             scheduler.Queue
	scheduled, inFlight []*step
	order               scheduler.Order
	counts              *notificationCounts
	// margin is the longest of those that it has given its scheduler.
	margin time.Duration
	// estimate is the latest that it has read of the host's.
	estimate clock.Estimate
	// echo answers the last ping. It came at the local instant echoedAt, which is zero until then.
	echo     transport.Notification
	echoedAt time.Duration
}

type step struct {
	*plan.Step
	index int
	batch transport.Batch
	// warmUp is nil in a cold run, in a rank that sleeps, and on a slow route.
	warmUp *routeWarmUp
	jobs   [storage.Directions]storage.Span
	// awaited indexes the flows that a receiver's write waits for, and watched
	// those of them that are in flight.
	awaited, watched []int

	startAt                      time.Duration
	localPostBegin, localPostEnd time.Duration
	// One offset serves all of a step's instants, so that an update of the
	// estimate cannot stretch its latency.
	offset, uncertainty time.Duration
}

func newRunner(session *session, rank int, setUp *control.Open, agent *bounce.Transport) (*runner, error) {
	r := &runner{session: session, rank: rank, plan: &setUp.Plan, agent: agent, timeout: setUp.Timeout, recoverable: setUp.Recoverable}
	r.counts = newNotificationCounts(r.plan.Peers)
	r.scheduler, r.steps = scheduler.New(rank, r.plan, &r.actions), make([]step, len(r.plan.Steps))
	for i := range r.steps {
		s := &r.steps[i]
		s.Step, s.index = &r.plan.Steps[i], i
		if len(s.Flows) == 0 {
			continue
		}
		for j, flow := range s.Flows {
			if flow.Awaited {
				s.awaited = append(s.awaited, j)
			}
		}
		s.watched = make([]int, 0, len(s.awaited))
		var err error
		s.batch, err = agent.PrepareStep(s.Step)
		if err != nil {
			return nil, err
		}
	}
	// Each sender holds at most its patterns in flight open here.
	most := min((len(r.plan.Peers)+1)*max(r.plan.Depth.Patterns, 1), len(r.steps))
	r.scheduled, r.inFlight = make([]*step, 0, most), make([]*step, 0, most)
	return r, nil
}

// run does the rank's steps of some units.
func (r *runner) run(round scheduler.Round) error {
	if round.Units.First > round.Units.End {
		return fmt.Errorf("the coordinator started the units %v", round.Units)
	}
	r.order = round.Order
	deadline := r.deadline(round)
	r.scheduler.Start(round)
	if err := r.act(); err != nil {
		return err
	}
	for {
		if err := r.progress(); err != nil {
			return err
		}
		finished, err := r.reap()
		if err != nil {
			return err
		}
		local := clock.Now()
		offset, uncertainty := r.offsetAt(local)
		now := local + offset
		next, posted, err := r.postDue(now, offset, uncertainty)
		if err != nil {
			return err
		}
		next, advanced, err := r.advanceJob(now, offset, next)
		if err != nil {
			return err
		}
		// A batch may be done some time after the last of its flows.
		if r.scheduler.Done() && len(r.inFlight) == 0 {
			next = r.scheduler.FreeAt()
			if now >= next {
				return nil
			}
		}
		if now > deadline {
			return r.unheard()
		} else if !finished && !posted && !advanced {
			r.idle(min(next, deadline) - now)
		}
	}
}

// postDue posts the steps whose start has come, and returns the next start.
func (r *runner) postDue(now, offset, uncertainty time.Duration) (next time.Duration, posted bool, err error) {
	// News ends a wait, so with no start ahead only a timeout need be noticed.
	next = now + time.Hour
	if len(r.inFlight) > 0 {
		next = r.inFlight[0].localPostBegin + offset + r.timeout
	}
	waiting := r.scheduled[:0]
	for _, s := range r.scheduled {
		if s.startAt > now {
			waiting, next = append(waiting, s), min(next, s.startAt)
			continue
		}
		first := r.order.FirstFlow(s.Step)
		s.localPostBegin = clock.Now()
		err := s.batch.Post(first)
		s.localPostEnd = clock.Now()
		if err != nil {
			return 0, false, err
		}
		s.offset, s.uncertainty, s.watched = offset, uncertainty, append(s.watched, s.awaited...)
		r.inFlight, posted = append(r.inFlight, s), true
		r.busyUntil(now)
	}
	r.scheduled = waiting
	if len(waiting) > 0 {
		err = r.warmUp(slices.MinFunc(waiting, func(a, b *step) int { return cmp.Compare(a.startAt, b.startAt) }), now)
	}
	return next, posted, err
}

// reap completes the steps whose transfers have all finished.
func (r *runner) reap() (finished bool, err error) {
	for i := 0; i < len(r.inFlight); {
		s := r.inFlight[i]
		done := s.batch.Done()
		if err := r.reapAwaited(s); err != nil {
			return false, err
		}
		if !done {
			i++
			continue
		}
		r.inFlight, finished = slices.Delete(r.inFlight, i, i+1), true
		if err := r.complete(s); err != nil {
			return false, err
		}
	}
	if len(r.inFlight) > 0 {
		if oldest := r.inFlight[0]; clock.Left(oldest.localPostBegin, r.timeout) < 0 {
			return false, r.timedOut(oldest.batch, oldest.Op, oldest.Flows)
		}
	}
	return finished, nil
}

// reapAwaited reports each flow that a write waits for as soon as it is done,
// which may be long before the rest of its batch.
func (r *runner) reapAwaited(s *step) error {
	for i := len(s.watched) - 1; i >= 0; i-- {
		if flow := s.watched[i]; s.batch.Finished(flow) != 0 {
			last := len(s.watched) - 1
			s.watched[i], s.watched = s.watched[last], s.watched[:last]
			if err := r.flowDone(s, flow); err != nil {
				return err
			}
		}
	}
	return nil
}

// complete reports the other flows of a batch that is done.
func (r *runner) complete(s *step) error {
	for flow := range s.Flows {
		if !s.Flows[flow].Awaited {
			if err := r.flowDone(s, flow); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *runner) flowDone(s *step, flow int) error {
	at := s.batch.Finished(flow) + s.offset
	r.busyUntil(at)
	r.scheduler.FlowDone(s.index, flow, at)
	return r.act()
}

var opPhrases = [transport.Ops]string{transport.Write: "write to", transport.Read: "read from"}

func (r *runner) timedOut(batch transport.Batch, op transport.Op, flows []plan.Flow) error {
	late := 0
	for late < len(flows)-1 && batch.Finished(late) != 0 {
		late++
	}
	return fmt.Errorf("its %s rank %d, of %d bytes, did not finish within %v; check that rank and the path to it, or raise --timeout",
		opPhrases[op], flows[late].Peer, flows[late].Bytes, r.timeout)
}

// idle passes some of the time until the next start.
func (r *runner) idle(remaining time.Duration) {
	switch {
	case remaining < finalApproach, r.spin && len(r.inFlight) > 0, r.agent.Copying():
	case r.spin && !r.awaitsStorage(), remaining < wakeEarly:
		clock.Yield()
	case slices.ContainsFunc(r.inFlight, func(s *step) bool { return len(s.watched) > 0 && len(s.Flows) > 1 }):
		r.agent.Wait(min(remaining-wakeEarly, watchEvery))
	default:
		r.agent.Wait(remaining - wakeEarly)
	}
}

// busyUntil tells the coordinator, with the next heartbeat, that the run has
// not stalled before an instant.
func (r *runner) busyUntil(instant time.Duration) {
	for known := r.horizon.Load(); int64(instant) > known && !r.horizon.CompareAndSwap(known, int64(instant)); {
		known = r.horizon.Load()
	}
}

// timings returns the instants of the steps of some units, and the largest
// uncertainty of the clock among them.
func (r *runner) timings(units plan.Range) (timings []control.Timing, uncertainty time.Duration) {
	first, end := r.plan.StepsIn(units)
	timings = make([]control.Timing, 0, end-first)
	for _, s := range r.steps[first:end] {
		timing := control.Timing{Jobs: s.jobs}
		timing.Release, timing.Due = r.scheduler.Times(s.index)
		if s.batch != nil {
			timing.PostBegin, timing.PostEnd = s.localPostBegin+s.offset, max(s.localPostEnd, s.batch.Posted())+s.offset
			timing.Offset = s.offset
			for i := range s.Flows {
				timing.Done = append(timing.Done, s.batch.Finished(i)+s.offset)
				if metered, is := s.batch.(transport.Metered); is {
					timing.Telemetry = metered.Telemetry(timing.Telemetry, i)
				}
			}
		}
		timings, uncertainty = append(timings, timing), max(uncertainty, s.uncertainty)
	}
	return timings, uncertainty
}
