package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// A PairProber takes the place of the workload, with rounds of pairs that it chooses
// as it goes. The workload only says how much each rank must have room for, and its
// first pattern gives the memory and the operation.
//
// Each round opens the transport anew, and a rank hears only from its partner. So a
// rank's memory follows neither the ranks nor the rounds, and a pair fails alone.
type PairProber struct {
	// Fingerprint describes its settings, which all ranks must share.
	Fingerprint string
	Run         func(ctx context.Context, ranks []report.Rank, probe summary.PairProbe) error
}

// A pairRun is the state of a run with a PairProber.
type pairRun struct {
	model *patterns.Workload
	// largest has each rank's largest buffers so far.
	largest *plan.Plan
	log     summary.PairLog
	traced  []tracedFlow
	// prepared is when the first round could begin.
	prepared time.Duration

	// These are of the round under way. Its workload has a pattern for each flow, step by step.
	round    summary.PairRound
	outcomes []summary.PairOutcome
	pairOf   map[int]int
}

func (c *Coordinator) servePairProber(ctx context.Context) error {
	c.shareCores()
	c.pairs = &pairRun{model: c.workload, largest: &plan.Plan{Ranks: make([]plan.Rank, len(c.members))}, prepared: clock.Now() - c.epoch}
	c.onBroken = c.dropPair
	ranks := make([]report.Rank, len(c.members))
	for rank, m := range c.members {
		ranks[rank] = c.describe(m)
	}
	if err := c.options.PairProber.Run(ctx, ranks, c.probePairs); err != nil {
		return err
	}
	c.judgePaths(c.pairs.traced)
	return c.reportCounters(ctx, report.PhaseIsolated, report.PhaseWorkload)
}

// dropPair leaves a rank and its partner out of the rest of the round.
func (c *Coordinator) dropPair(m *member, reason string) error {
	pair, paired := c.pairs.pairOf[m.Rank]
	if !paired {
		return errProtocol
	}
	outcome := &c.pairs.outcomes[pair]
	outcome.Failure = cmp.Or(outcome.Failure, fmt.Sprintf("rank %d: %s", m.Rank, reason))
	for _, rank := range c.pairs.round.Pairs[pair] {
		c.dropped[rank] = true
	}
	return nil
}

func (c *Coordinator) probePairs(ctx context.Context, round summary.PairRound) ([]summary.PairOutcome, error) {
	c.debug("%s: %d pairs", round.Name, len(round.Pairs))
	p, phase := c.pairs, report.PhaseWorkload
	if round.Isolated {
		phase = report.PhaseIsolated
	}
	stages := []func(context.Context) error{
		func(ctx context.Context) error { return c.countPhase(ctx, phase) },
		func(ctx context.Context) error { return c.connectTraffic(ctx, c.foreground()) },
		c.makeFirstContacts,
		func(ctx context.Context) error { return c.runPairs(ctx, phase) },
		c.tracePairs, c.closePairs,
	}
	if err := c.planPairs(round); err != nil {
		return nil, err
	}
	for _, stage := range stages {
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	for i := range p.outcomes {
		if p.outcomes[i].Failure != "" {
			p.outcomes[i].Runs = [summary.PairSteps][]summary.Run{}
		}
	}
	p.log.Add(round, p.outcomes)
	return p.outcomes, nil
}

func (c *Coordinator) planPairs(round summary.PairRound) (err error) {
	p, w := c.pairs, *c.pairs.model
	p.round, p.outcomes, p.pairOf = round, make([]summary.PairOutcome, len(round.Pairs)), make(map[int]int)
	for i, pair := range round.Pairs {
		p.pairOf[pair[0]], p.pairOf[pair[1]] = i, i
	}
	if len(round.Pairs) == 0 || len(p.pairOf) != 2*len(round.Pairs) {
		return fmt.Errorf("the pairs of %s are not disjoint", round.Name)
	}
	w.Patterns, w.IsolationIters = nil, w.Iters
	for step := range summary.PairSteps {
		for pair := range round.Pairs {
			pattern := p.model.Patterns[0]
			pattern.Name = round.PatternName(step)
			if pattern.Matrix, err = matrix.New(w.WorldSize, []matrix.Flow{round.Flow(pair, step)}); err != nil {
				return err
			}
			w.Patterns = append(w.Patterns, pattern)
		}
	}
	planned, err := plan.Compile(&w, c.options.Options)
	if err != nil {
		return err
	}
	c.workload, c.plan, c.dropped = &w, planned, make(map[int]bool)
	for rank := range p.pairOf {
		for kind, size := range planned.Ranks[rank].Buffers {
			largest := &p.largest.Ranks[rank].Buffers[kind]
			*largest = max(*largest, size)
		}
	}
	return nil
}

// runPairs goes through all steps in each iteration, so that drift favours no pair.
func (c *Coordinator) runPairs(ctx context.Context, phase report.Phase) error {
	w, atOnce := c.workload, len(c.pairs.round.Pairs)
	if c.pairs.round.Isolated {
		atOnce = 1
	}
	for iteration := -w.WarmupIters; iteration < w.Iters; iteration++ {
		p := pass{phase: phase, iteration: iteration}
		if iteration < 0 {
			p = pass{phase: report.PhaseWarmup, iteration: iteration + w.WarmupIters}
		}
		c.passes++
		for first := 0; first < len(w.Patterns); first += atOnce {
			_, runs, err := c.runRound(ctx, c.newRound(p, scheduler.Round{Units: plan.Range{First: first, End: first + atOnce}}))
			if err != nil {
				return err
			}
			for i := 0; i < len(runs) && iteration >= 0; i++ {
				outcome, step := c.pairs.outcomeOf(first + i)
				outcome.Runs[step] = append(outcome.Runs[step], runs[i])
			}
		}
	}
	return nil
}

func (p *pairRun) outcomeOf(unit int) (outcome *summary.PairOutcome, step int) {
	return &p.outcomes[unit%len(p.outcomes)], unit / len(p.outcomes)
}

func (c *Coordinator) tracePairs(ctx context.Context) error {
	flows, err := c.traceTraffic(ctx, c.foreground())
	for unit, flow := range flows {
		if outcome, step := c.pairs.outcomeOf(unit); outcome.Failure == "" {
			outcome.Paths[step], outcome.PathEvidence[step] = string(flow.Name), flow.Evidence
			c.pairs.traced = append(c.pairs.traced, flow)
		}
	}
	return err
}

func (c *Coordinator) closePairs(ctx context.Context) error {
	clear(c.dropped)
	return c.broadcast(ctx, exchange{
		doing: "freeing buffers", ranks: c.foreground().among(c.everyone()), allowance: c.bufferAllowance(),
		request: same(control.Request{Close: true}),
	})
}

// gatherPairs makes the finished rounds the workload that is reported.
func (c *Coordinator) gatherPairs() {
	p := cmp.Or(c.pairs, &pairRun{model: c.workload, largest: c.plan})
	c.workload, c.plan = p.log.Workload(p.model), p.largest
	c.digest, c.recorder = c.workload.Digest, p.log.Recorder(c.workload, time.Now().Add(c.epoch-clock.Now()))
	if c.pairs != nil {
		c.recorder.MarkPrepared(p.prepared)
	}
	// Every round had first transfers of its own.
	c.result.Warmup.FirstContacts = nil
}

// remaining returns those of some ranks whose pair has not failed.
func (r *membership) remaining(ranks []int) []int {
	if len(r.dropped) == 0 {
		return ranks
	}
	return slices.DeleteFunc(slices.Clone(ranks), func(rank int) bool { return r.dropped[rank] })
}
