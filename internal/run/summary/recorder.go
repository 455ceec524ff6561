package summary

import (
	"time"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// A Recorder gathers a run's samples as they come, and can turn what it has
// into figures at any point. Only in a long run does it keep some of the Runs that
// it is given. It is not safe for concurrent use.
type Recorder struct {
	mode       report.Mode
	epoch      time.Time
	patterns   []patternRecord
	iterations []iteration
	workload   *patterns.Workload
	background []backgroundRecord
	// arena and isolatedArena are for the samples of the workload, and of isolated runs.
	arena, isolatedArena *arena
	// long is nil unless the run has a duration.
	long *longRun
	// skewUncertainty is by pattern, and nil unless the clocks are known.
	skewUncertainty []time.Duration
	// stores is whether any pattern reads or writes.
	stores bool
	// modelled is whether the runs come from a model.
	modelled bool
	// ofPairs is whether each flow stands alone, so that it is timed from its own post and nothing is pooled.
	ofPairs bool

	prepared, isolatedStart, isolatedDone *time.Duration
}

// An outcome is what one pattern did in one iteration.
type outcome struct {
	// ran is whether its transfers did.
	ran bool
	timing
	releaseLag, queue, endToEnd time.Duration
	overlapped                  int
	// meanSenderGBps is nil if a sender took no measurable time.
	meanSenderGBps *float64
	storage        [storage.Directions]storageOutcome
}

// NewRecorder returns a Recorder with no samples. The epoch is the wall time of
// instant 0.
func NewRecorder(w *patterns.Workload, mode report.Mode, epoch time.Time) *Recorder {
	r := &Recorder{
		mode: mode, epoch: epoch, workload: w, stores: plan.UsesStorage(w), arena: newArena(w.Iters), isolatedArena: newArena(w.IsolationIters),
		patterns: make([]patternRecord, len(w.Patterns)), background: make([]backgroundRecord, len(w.Background)),
	}
	for i := range w.Patterns {
		r.patterns[i] = newPatternRecord(&w.Patterns[i])
	}
	return r
}

// NewModelRecorder returns a Recorder for predicted runs. Its timeline starts at
// zero, and it has none of the figures and warnings about a real run's own costs.
func NewModelRecorder(w *patterns.Workload, mode report.Mode) *Recorder {
	r := NewRecorder(w, mode, time.Unix(0, 0))
	r.modelled = true
	for i := range r.patterns {
		for j := range r.patterns[i].flows {
			r.SetPath(i, j, report.TransportModel, "")
		}
	}
	for i := range r.background {
		r.AddBackgroundPath(i, report.TransportModel)
	}
	return r
}

// SetPath names the way that a flow's bytes take. The default is "unknown".
func (r *Recorder) SetPath(pattern, flow int, path, evidence string) {
	f := &r.patterns[pattern].flows[flow]
	f.path, f.pathEvidence = path, evidence
}

// SetSkewUncertainty says how far the initiators' clocks may have been apart.
// Once it is called, the default is 0.
func (r *Recorder) SetSkewUncertainty(pattern int, uncertainty time.Duration) {
	if r.skewUncertainty == nil {
		r.skewUncertainty = make([]time.Duration, len(r.patterns))
	}
	r.skewUncertainty[pattern] = uncertainty
}

// MarkPrepared records when every rank was ready to transfer.
func (r *Recorder) MarkPrepared(at time.Duration) { r.prepared = &at }

// MarkIsolatedDone records when a pass over all isolated runs ended.
func (r *Recorder) MarkIsolatedDone(at time.Duration) {
	r.isolatedDone = &at
	if r.long != nil {
		r.long.endIsolated(at)
	}
}

// AddIsolated adds one isolated sample: one Run of the whole pattern, or a Run
// for each sender's row. The sample is the slowest Run, and a flow's latency
// counts from the start of its own.
//
// A sample that lacks a flow is dropped, since it would read too fast.
func (r *Recorder) AddIsolated(pattern int, runs []Run) {
	if r.long != nil {
		r.long.addIsolated(r, pattern, runs)
		return
	}
	p := &r.patterns[pattern]
	for direction := range p.storage {
		p.storage[direction].addIsolated(runs)
	}
	if !p.coveredBy(runs...) {
		return
	}
	for _, run := range runs {
		if len(run.Flows) == 0 {
			continue
		}
		t := timeRun(run)
		if !r.modelled && (r.isolatedStart == nil || t.start < *r.isolatedStart) {
			r.isolatedStart = new(t.start)
		}
		for _, f := range run.Flows {
			if flow := &p.flows[f.Flow]; !f.Surplus {
				r.isolatedArena.add(&flow.isolatedMs, clock.Ms(f.Done-t.start))
			}
		}
	}
	t := timeRun(slowest(runs))
	r.isolatedArena.add(&p.isolatedMs, clock.Ms(t.latency()))
	r.isolatedArena.add(&p.isolatedSkewMs, clock.Ms(t.skew))
}

// AddIteration adds one workload iteration, with runs indexed by pattern.
//
// A Run that lacks a flow is left unmeasured, since it would read too fast.
func (r *Recorder) AddIteration(start time.Duration, runs []Run) {
	r.addSplits(workload, runs)
	if r.long != nil {
		r.long.addIteration(r, workload, start, runs)
		return
	}
	outcomes := make([]outcome, len(r.patterns))
	for i, run := range runs {
		p, o := &r.patterns[i], &outcomes[i]
		o.queue, o.endToEnd = run.Release-run.Arrival, lastByte(run)-run.Arrival
		for direction := range p.storage {
			o.storage[direction] = p.storage[direction].addLoaded(run)
		}
		if !p.coveredBy(run) {
			continue
		}
		t := timeRun(run)
		p.telemetry = append(p.telemetry, run.Telemetry...)
		o.ran, o.timing, o.releaseLag, o.meanSenderGBps = true, t, t.start-run.Due, p.meanSenderGBps(run)
		for _, f := range run.Flows {
			if flow := &p.flows[f.Flow]; !f.Surplus && !p.isOneFlow() {
				from := t.start
				if r.ofPairs {
					from = f.PostBegin
				}
				r.arena.add(&flow.latencyMs, clock.Ms(f.Done-from))
			}
		}
	}
	if r.stores {
		countMixedOverlaps(outcomes, runs)
	} else {
		countOverlaps(outcomes)
	}
	for i := range outcomes {
		r.patterns[i].addLoaded(&outcomes[i], r.arena, r.modelled)
	}
	r.iterations = append(r.iterations, newIteration(start, outcomes, r.stores))
}

// AddWithoutBackground adds an iteration of a workload whose background was off.
func (r *Recorder) AddWithoutBackground(runs []Run) {
	r.addSplits(withoutBackground, runs)
	if r.long != nil {
		r.long.addIteration(r, withoutBackground, 0, runs)
		return
	}
	for i, run := range runs {
		p := &r.patterns[i]
		if !p.worksIn(run) {
			continue
		}
		parts, samples := splitOf(p.pattern, run), &p.withoutBackgroundMs
		r.arena.add(&samples[queue], clock.Ms(parts.queue))
		r.arena.add(&samples[endToEnd], clock.Ms(parts.endToEnd()))
		if len(run.Flows) > 0 {
			r.arena.add(&samples[latency], clock.Ms(parts.transfer))
		}
	}
}

func (r *Recorder) addSplits(in phase, runs []Run) {
	for i, run := range runs {
		if p := &r.patterns[i]; p.worksIn(run) {
			p.splits[in].add(splitOf(p.pattern, run))
		}
	}
}

// Fill sets the report's patterns, pooled figures, background, baseline and KVBench parts from the samples
// so far, and appends the warnings that follow from them.
func (r *Recorder) Fill(out *report.Report, finished time.Duration) {
	timeline := r.FillFigures(out, finished)
	for n := range out.IterationsResults {
		out.IterationsResults[n], out.Metadata.Iterations[n] = timeline.Results(n), timeline.Times(n)
	}
}

// FillFigures is Fill that leaves each iteration's entries in the KVBench parts empty, and
// returns what makes them. The report's samples are the Recorder's own, and not copies.
func (r *Recorder) FillFigures(out *report.Report, finished time.Duration) report.Timeline {
	out.Baseline = report.BaselinePatternAlone
	if r.mode == report.Single {
		out.Baseline = report.BaselineSenderAlone
	}
	kept := r
	if r.long != nil {
		kept, out.Duration = r.replayed(), r.describeLongRun()
	}
	out.Patterns = make([]report.Pattern, len(r.patterns))
	var telemetry []transport.Telemetry
	for i := range kept.patterns {
		telemetry = append(telemetry, kept.patterns[i].telemetry...)
		out.Patterns[i] = kept.patterns[i].figures(r.modelled, len(r.background) > 0)
		if r.long != nil {
			r.long.widen(i, &out.Patterns[i])
		}
		if r.skewUncertainty != nil {
			boundSkew(&out.Patterns[i], clock.Ms(r.skewUncertainty[i]))
		}
	}
	if !r.ofPairs {
		r.fillPooled(out)
	}
	out.Replay = addRecorded(r.workload, out.Patterns)
	out.Background = nil
	for i := range r.background {
		out.Background = append(out.Background, r.background[i].figures(&r.workload.Background[i]))
	}
	out.NIXLMetrics = nixlMetrics(telemetry)
	out.IterationsResults = make([][]report.KVBenchResult, len(kept.iterations))
	out.Metadata = kept.kvbenchMetadata(finished)
	out.Warnings = append(out.Warnings, warnOfShortBackground(out.Background)...)
	if !r.modelled && !r.ofPairs {
		out.Warnings = append(out.Warnings, warnings(r.mode, out.Patterns)...)
	}
	return kept.timeline(out.Patterns)
}
