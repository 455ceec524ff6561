package coordinator

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/report"
)

// collect has the ranks check a round, and returns its runs.
func (c *Coordinator) collect(ctx context.Context, r round, start time.Duration) ([]summary.Run, error) {
	replies, err := c.inspect(ctx, c.foreground(), r.Units, c.wantsHeads(r.pass))
	if err != nil {
		return nil, err
	}
	return c.runsOf(r, start, replies)
}

func (c *Coordinator) wantsHeads(p pass) bool {
	return c.options.KeepHeads && p.phase == report.PhaseWorkload && (p.last || c.options.Duration > 0)
}

// runsOf returns a run for each unit of a round, or errSuspended if their times are
// of no use. The run of a pair that has failed is empty.
func (c *Coordinator) runsOf(r round, start time.Duration, replies map[int]*control.Outcome) ([]summary.Run, error) {
	units, p := r.Units, r.pass
	ranks := c.remaining(c.plan.Involved(units))
	suspended := clock.LastSuspension().Spoils(c.epoch+start, c.options.Duration > 0) ||
		slices.ContainsFunc(ranks, func(rank int) bool { return replies[rank].Suspended })
	if suspended && p.phase != report.PhaseWarmup {
		c.discard(r, replies)
		return nil, errSuspended
	}
	c.alignTimings(units, replies)
	runs := make([]summary.Run, units.End-units.First)
	_, surplus := p.order(c.workload)
	for _, rank := range ranks {
		if err := c.addTimings(runs, units, rank, replies[rank].Timings, surplus); err != nil {
			return nil, fmt.Errorf("%v: %w", c.members[rank], err)
		}
		if p.phase != report.PhaseWarmup {
			c.clocks.onTimed(c.members[rank], replies[rank].Uncertainty)
		}
	}
	c.recordInspections(units, p, replies)
	return runs, nil
}

// discard counts a round's wrong bytes all the same. The next attempt gives the heads.
func (c *Coordinator) discard(r round, replies map[int]*control.Outcome) {
	for _, reply := range replies {
		reply.Inspection.Heads = nil
	}
	c.recordInspections(r.Units, r.pass, replies)
}

func (c *Coordinator) stepsIn(units plan.Range, rank int) []plan.Step {
	first, end := c.plan.Ranks[rank].StepsIn(units)
	return c.plan.Ranks[rank].Steps[first:end]
}

func (c *Coordinator) addTimings(runs []summary.Run, units plan.Range, rank int, timings []control.Timing, surplus bool) error {
	for i, step := range c.stepsIn(units, rank) {
		run, timing := &runs[step.Unit-units.First], timings[i]
		if step.Leader == rank {
			run.Release, run.Due = timing.Release-c.epoch, timing.Due-c.epoch
		}
		if err := c.addJobs(run, rank, step, timing); err != nil {
			return err
		}
		run.Telemetry = append(run.Telemetry, timing.Telemetry...)
		for j, flow := range step.Flows {
			if timing.Done[j] < timing.PostBegin {
				return fmt.Errorf("its transfer with rank %d claims to have finished before it began", flow.Peer)
			}
			run.Flows = append(run.Flows, summary.FlowRun{
				Flow: flow.Index, PostBegin: timing.PostBegin - c.epoch, PostEnd: timing.PostEnd - c.epoch, Done: timing.Done[j] - c.epoch,
				Surplus: surplus && len(step.Flows) > 1,
			})
		}
	}
	return nil
}
