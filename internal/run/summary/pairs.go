package summary

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// SmallMessage is the size whose time stands for a pair's latency.
const SmallMessage = 8

// A Pair is two ranks that send to each other, the first one first.
type Pair [2]int

// A PairRound measures some pairs that have no rank in common. Each direction has
// a transfer of Bytes and a small message, and no two of these four overlap.
type PairRound struct {
	Name  string
	Pairs []Pair
	Bytes int64
	// Isolated is whether the pairs take turns. Otherwise they start together.
	Isolated bool
}

// PairSteps counts the transfers of a pair: the two large ones, then the two small.
const PairSteps = 4

// Flow returns one of a pair's transfers.
func (r PairRound) Flow(pair, step int) matrix.Flow {
	flow := matrix.Flow{Src: r.Pairs[pair][step%2], Dst: r.Pairs[pair][1-step%2], Bytes: r.Bytes}
	if step >= 2 {
		flow.Bytes = SmallMessage
	}
	return flow
}

// PatternName names the report's pattern that has a step of every pair.
func (r PairRound) PatternName(step int) string {
	return fmt.Sprint(r.Name, " ", [PairSteps]string{"bandwidth", "bandwidth back", "latency", "latency back"}[step])
}

// A PairOutcome is what one pair did in a round.
type PairOutcome struct {
	// Failure says why its transfers did not all finish. It then has no Runs.
	Failure string
	// Runs is by step, and then by iteration. Each has one flow.
	Runs    [PairSteps][]Run
	Corrupt [PairSteps]bool
	// Paths and PathEvidence are as in a report's flow.
	Paths, PathEvidence [PairSteps]string
}

// Times returns those of a step, each from its own post and so on one clock.
func (o *PairOutcome) Times(step int) (times []time.Duration) {
	for _, run := range o.Runs[step] {
		times = append(times, timeRun(run).latency())
	}
	return times
}

// A PairProbe runs a round, and returns an outcome for each of its pairs.
type PairProbe func(context.Context, PairRound) ([]PairOutcome, error)

// A PairLog holds finished rounds, to report them as one workload.
type PairLog struct{ patterns []pairPattern }

// A pairPattern is one step of a round's pairs that finished, in the matrix's order.
type pairPattern struct {
	name     string
	step     int
	isolated bool
	flows    []pairFlow
}

type pairFlow struct {
	matrix.Flow
	*PairOutcome
}

// Add takes a round and its outcomes.
func (l *PairLog) Add(round PairRound, outcomes []PairOutcome) {
	for step := range PairSteps {
		p := pairPattern{name: round.PatternName(step), step: step, isolated: round.Isolated}
		for i := range outcomes {
			if outcomes[i].Failure == "" {
				p.flows = append(p.flows, pairFlow{round.Flow(i, step), &outcomes[i]})
			}
		}
		slices.SortFunc(p.flows, func(a, b pairFlow) int { return a.Src - b.Src })
		if len(p.flows) > 0 {
			l.patterns = append(l.patterns, p)
		}
	}
}

// Workload returns what ran, with all but its patterns' names and matrices from a model.
func (l *PairLog) Workload(model *patterns.Workload) *patterns.Workload {
	w := *model
	w.Patterns, w.IsolationIters = make([]patterns.Pattern, len(l.patterns)), w.Iters
	for i, p := range l.patterns {
		flows := make([]matrix.Flow, len(p.flows))
		for j, f := range p.flows {
			flows[j] = f.Flow
		}
		w.Patterns[i] = model.Patterns[0]
		w.Patterns[i].Name = p.name
		// These flows have been in a matrix before.
		w.Patterns[i].Matrix, _ = matrix.New(w.WorldSize, flows)
	}
	return &w
}

// Recorder returns one with all the samples of the log's Workload. The epoch is as for NewRecorder.
func (l *PairLog) Recorder(w *patterns.Workload, epoch time.Time) *Recorder {
	r := NewRecorder(w, report.Sequential, epoch)
	r.ofPairs = true
	for iteration := range w.Iters {
		together, start := make([]Run, len(l.patterns)), time.Duration(0)
		for i, p := range l.patterns {
			runs := p.runs(iteration)
			if p.isolated {
				r.AddIsolated(i, runs)
				continue
			}
			together[i] = merge(runs)
			if start == 0 {
				start = together[i].Arrival
			}
		}
		if start != 0 {
			r.AddIteration(start, together)
		}
	}
	for i, p := range l.patterns {
		for j, f := range p.flows {
			r.SetPath(i, j, f.Paths[p.step], f.PathEvidence[p.step])
		}
	}
	return r
}

// runs has one for each flow.
func (p pairPattern) runs(iteration int) []Run {
	runs := make([]Run, len(p.flows))
	for j, f := range p.flows {
		runs[j] = f.Runs[p.step][iteration]
		runs[j].Flows = slices.Clone(runs[j].Flows)
		runs[j].Flows[0].Flow = j
	}
	return runs
}

// merge joins runs that were due at one instant.
func merge(runs []Run) Run {
	merged := Run{Arrival: runs[0].Release, Release: runs[0].Release, Due: runs[0].Due}
	for _, run := range runs {
		merged.Flows, merged.Telemetry = append(merged.Flows, run.Flows...), append(merged.Telemetry, run.Telemetry...)
	}
	return merged
}
