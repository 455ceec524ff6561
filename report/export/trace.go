package export

import (
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

// Trace writes Chrome trace-event JSON, which Perfetto opens: a process for the
// run, and one for each rank.
//
// A report has instants for whole patterns only. So a slice on a rank is a
// pattern in which it took part, from the first post to the last completion of
// any rank. The flows' medians are in the arguments, and are never drawn.
func Trace(w io.Writer, r *report.Report) error {
	if r.SamplesOmitted {
		return errors.New("the report was saved without its samples, so it has no timeline to trace; repeat the run without --no-save-samples")
	}
	clock := newTraceClock(r)
	runs := patternRuns(r, clock)
	storage := storageRuns(r, clock)
	out := newTraceWriter(w, r.WorldSize+1)
	if r.IsPrediction() {
		out.namePrefix = "PREDICTED: "
	}

	out.process(fmt.Sprintf("ctperf %s: %s%s", modeOf(r), r.Status, wording.Scaling(r.Environment.Scale, r.Environment.TimeScale)))
	out.track("status and warnings", annotations(r))
	if pooled := pooledMarks(r); len(pooled) > 0 {
		out.track("summary", pooled)
	}
	out.track("phases", phases(r, clock, runs, storage))
	out.track("patterns", patternSlices(r, runs))
	if len(storage) > 0 {
		out.track("storage", storageSlices(storage))
	}
	if worst := worstMarks(r, clock); len(worst) > 0 {
		out.track("worst samples", worst)
	}

	hosts, stalls := wording.Hosts(r), stallsByRank(r, clock)
	parts, shares := partsByRank(r), storageSlicesByRank(storage)
	for rank := range r.WorldSize {
		name := fmt.Sprintf("rank %d", rank)
		if host := hosts[rank]; host != "" {
			out.process(name + " on " + host)
		} else {
			out.process(name)
		}
		out.track(name+": whole patterns", rankSlices(r, runs, parts[rank]))
		if len(shares[rank]) > 0 {
			out.track(name+": whole reads and writes", shares[rank])
		}
		if len(stalls[rank]) > 0 {
			out.track(name+": stalls", stalls[rank])
		}
	}
	if err := out.finish(); err != nil {
		return fmt.Errorf("writing the trace: %w", err)
	}
	return nil
}

// A traceClock counts from the report's earliest instant. Microseconds from
// 1970 would lose their fractions in a reader's float64.
type traceClock struct{ originUnix float64 }

func newTraceClock(r *report.Report) traceClock {
	origin := math.Inf(1)
	include := func(unix *float64) {
		if unix != nil {
			origin = min(origin, *unix)
		}
	}
	include(r.Metadata.Start)
	include(r.Metadata.IsolatedStart)
	for _, it := range r.Metadata.Iterations {
		include(&it.Start)
	}
	for _, results := range r.IterationsResults {
		for i := range results {
			include(results[i].Start)
			if storage := results[i].KVBenchStorage; storage != nil {
				include(storage.ReadStart)
				include(storage.WriteStart)
			}
		}
	}
	return traceClock{origin}
}

func (c traceClock) at(unix float64) time.Duration { return duration(unix - c.originUnix) }

func duration(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds * float64(time.Second)))
}

// A patternRun is one pattern in one iteration.
type patternRun struct {
	iteration  int
	start, end time.Duration
}

// patternRuns is indexed by pattern.
func patternRuns(r *report.Report, clock traceClock) [][]patternRun {
	runs := make([][]patternRun, len(r.Patterns))
	for iteration, results := range r.IterationsResults {
		for i, result := range results {
			if result.Start == nil || result.End == nil {
				continue
			}
			run := patternRun{iteration, clock.at(*result.Start), clock.at(*result.End)}
			// Unix seconds in a float64 step by 238 ns; the latency is exact.
			if result.LatencyMs != nil {
				run.end = run.start + duration(seconds(*result.LatencyMs))
			}
			runs[i] = append(runs[i], run)
		}
	}
	return runs
}

// annotations are instants at the start, so that the trace itself shows
// whether it can be trusted.
func annotations(r *report.Report) []slice {
	e := &r.Environment
	annotations := []slice{{name: "status: " + string(r.Status), category: "note", instant: true, args: eventArgs{
		Message: text.Printable(r.Error), Scale: e.Scale, TimeScale: e.TimeScale, MaxInFlight: e.MaxInFlight,
		Config: text.Printable(e.Config), CommandLine: text.Printable(wording.Command(r)),
	}}}
	for _, s := range r.Suspects {
		annotations = append(annotations, slice{name: "suspect: " + s.Kind, category: "note", instant: true, args: eventArgs{Message: text.Printable(s.Message)}})
	}
	for _, w := range r.Warnings {
		annotations = append(annotations, slice{name: "warning: " + w.Code, category: "note", instant: true, args: eventArgs{Message: text.Printable(w.Message)}})
	}
	return annotations
}

func phases(r *report.Report, clock traceClock, runs [][]patternRun, storage []storageRun) (drawn []slice) {
	add := func(name string, start, end time.Duration) {
		if end > start {
			drawn = append(drawn, slice{name: name, category: "phase", start: start, end: end})
		}
	}
	m := &r.Metadata
	if m.Start != nil && m.PrepareSec != nil {
		add("prepare", clock.at(*m.Start), clock.at(*m.Start+*m.PrepareSec))
	}
	if m.IsolatedStart != nil && m.IsolatedDone != nil {
		add("isolated runs", clock.at(*m.IsolatedStart), clock.at(*m.IsolatedDone))
	}
	lastCompletion := make(map[int]time.Duration)
	for _, ofPattern := range runs {
		for _, run := range ofPattern {
			lastCompletion[run.iteration] = max(lastCompletion[run.iteration], run.end)
		}
	}
	for _, run := range storage {
		lastCompletion[run.iteration] = max(lastCompletion[run.iteration], run.end)
	}
	name := "iteration"
	if wording.KeptOnlySome(r) {
		name = "kept iteration"
	}
	for n, it := range m.Iterations {
		add(fmt.Sprintf("%s %d", name, n), clock.at(it.Start), lastCompletion[n])
	}
	return drawn
}

func (run patternRun) slice(name, category string, args eventArgs) slice {
	args.Iteration = &run.iteration
	return slice{name: name, category: category, start: run.start, end: run.end, args: args}
}

func patternSlices(r *report.Report, runs [][]patternRun) (drawn []slice) {
	for i := range r.Patterns {
		p := &r.Patterns[i]
		args := eventArgs{
			Bytes: p.Bytes, Op: text.Printable(p.Op), Metadata: printableJSON(p.Metadata),
			MedianLatencyMs: wording.Median(p.LatencyMs), MedianIsolatedLatencyMs: wording.Median(p.IsolatedLatencyMs),
			Class: text.Printable(p.Class), MedianEndToEndMs: wording.Median(p.EndToEndMs), MedianQueueMs: wording.Median(p.QueueMs),
			MedianWithoutBackgroundMs: wording.MedianWithoutBackground(p),
			Bottleneck:                text.Printable(p.Bottleneck), PredictedLatencyMs: p.PredictedLatencyMs, Efficiency: p.Efficiency,
		}
		for _, run := range runs[i] {
			drawn = append(drawn, run.slice(p.Name, "pattern", args))
		}
	}
	return drawn
}

// A part is one rank's flows in one pattern.
type part struct {
	pattern             int
	sent, received      int64
	slowestFlowMedianMs *float64
}

func partsByRank(r *report.Report) map[int][]part {
	parts := make(map[int][]part)
	add := func(rank, pattern int, sent, received int64, medianMs *float64) {
		if own := parts[rank]; len(own) == 0 || own[len(own)-1].pattern != pattern {
			parts[rank] = append(own, part{pattern: pattern})
		}
		p := &parts[rank][len(parts[rank])-1]
		p.sent, p.received = p.sent+sent, p.received+received
		if medianMs != nil && (p.slowestFlowMedianMs == nil || *medianMs > *p.slowestFlowMedianMs) {
			p.slowestFlowMedianMs = medianMs
		}
	}
	for i := range r.Patterns {
		for _, f := range r.Patterns[i].Flows {
			add(f.Src, i, f.Bytes, 0, f.LatencyMs)
			add(f.Dst, i, 0, f.Bytes, f.LatencyMs)
		}
	}
	return parts
}

func (p part) category() string {
	switch {
	case p.received == 0:
		return "send"
	case p.sent == 0:
		return "receive"
	}
	return "send,receive"
}

func rankSlices(r *report.Report, runs [][]patternRun, parts []part) (drawn []slice) {
	for _, p := range parts {
		args := eventArgs{SentBytes: p.sent, ReceivedBytes: p.received, SlowestFlowMedianMs: p.slowestFlowMedianMs}
		for _, run := range runs[p.pattern] {
			drawn = append(drawn, run.slice(r.Patterns[p.pattern].Name, p.category(), args))
		}
	}
	return drawn
}
