package coordinator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/pacer"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// mostAttempts ends a job whose time slices are shorter than its iterations.
const mostAttempts = 5

var (
	errSuspended       = errors.New("the job was suspended")
	errAlwaysSuspended = fmt.Errorf("%w in each of %d attempts at one iteration; let it run for longer at a time, or shorten the workload", errSuspended, mostAttempts)
)

// These complete "rank 3 is still …", for each stage of a round.
const filling, running, checking = "filling buffers", "waiting for a peer", "checking buffers"

// A round is one run of some units, in a pass.
type round struct {
	scheduler.Round
	pass pass
}

func (c *Coordinator) newRound(p pass, r scheduler.Round) round {
	r.Order, _ = p.order(c.workload)
	return round{r, p}
}

// runRound runs some units once, or again if the job is suspended meanwhile.
func (c *Coordinator) runRound(ctx context.Context, r round) (start time.Duration, runs []summary.Run, err error) {
	for range mostAttempts {
		start, runs, err = c.attempt(ctx, r)
		if !errors.Is(err, errSuspended) {
			return start, runs, err
		}
		c.noteSuspension(r.pass, 1)
		if c.options.Cold && c.passes == 1 {
			c.warn("suspended", "the job was suspended in its first iteration, which then ran again, so no sample is cold; repeat the run")
		}
		// New payloads keep the last attempt's bytes from passing the check.
		c.passes++
	}
	return 0, nil, errAlwaysSuspended
}

func (c *Coordinator) noteSuspension(p pass, discarded int) {
	c.notice("the job was suspended, so %s iteration %d starts again", p.phase, p.iteration)
	c.redone += discarded
}

func (c *Coordinator) attempt(ctx context.Context, r round) (start time.Duration, runs []summary.Run, err error) {
	p, round := r.pass, r.Round
	if err := c.refreshClocks(ctx); err != nil {
		return 0, nil, err
	}
	err = c.armTraffic(ctx, c.foreground(), round.Units)
	underBackground := c.background != nil && p.phase == report.PhaseWorkload
	switch {
	case err == nil && underBackground:
		round.At, err = c.beginBackground(ctx)
	case c.background != nil && p.phase != report.PhaseWarmup && (!round.Isolated || round.Units == c.plan.Isolated[0]):
		// A transfer is slower after a pause, and the background's ramp is one.
		round.At = clock.Now() + pacer.LeastRamp
	}
	if err == nil {
		start, err = c.start(ctx, round)
	}
	var streams []streamReport
	if err == nil && underBackground {
		streams, err = c.endBackground(ctx, p)
	}
	if err == nil {
		runs, err = c.collect(ctx, r, start)
	}
	if err == nil {
		c.recordBackground(streams)
	}
	return start, runs, err
}

func (c *Coordinator) warnOfSuspensions() {
	if c.redone > 0 {
		c.warn("suspended", "the job was suspended, so ctperf discarded %s and ran the same work again; "+
			"no sample includes the stop, but the run's duration and RDMA counters include it", text.Count(c.redone, "iteration"))
	}
}

// dropSuspendedStartUp removes the start-up times if they may include a suspension.
func (c *Coordinator) dropSuspendedStartUp(began time.Duration) {
	if w := &c.result.Warmup; clock.LastSuspension().Resumed > began {
		w.RegisterMs, w.ConnectMs, w.FirstContacts = nil, nil, nil
		c.warn("suspended", "the job was suspended during its set-up, so the report has no start-up times")
	}
}

func (c *Coordinator) armTraffic(ctx context.Context, t traffic, units plan.Range) error {
	return c.broadcast(ctx, exchange{
		doing: filling, ranks: t.Involved(units), background: t.isBackground, allowance: c.bufferAllowance(),
		request: same(control.Request{Arm: &control.Arm{Units: units, Pass: c.passes}}),
	})
}

// start runs armed units to their end, and returns the instant that it set as
// their start: the round's, or as soon after as it can be.
func (c *Coordinator) start(ctx context.Context, round scheduler.Round) (time.Duration, error) {
	actors := c.plan.Actors(round.Units)
	round.At = max(round.At, clock.Now()+c.leadTime(actors))
	return round.At - c.epoch, c.broadcast(ctx, exchange{
		doing: running, ranks: actors,
		request: same(control.Request{Go: &round}),
	})
}

// leadTime lets a request reach some ranks in time for each to wake, and to wake its GPU.
func (c *Coordinator) leadTime(ranks []int) time.Duration {
	const wakeUp, perRank = time.Millisecond, 40 * time.Microsecond
	var farthest time.Duration
	for _, rank := range ranks {
		farthest = max(farthest, c.members[rank].roundTrip)
	}
	return wakeUp + time.Duration(len(ranks))*perRank + 2*farthest
}
