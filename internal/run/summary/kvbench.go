package summary

import (
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/report"
)

// An iteration is what KVBench's parts of the report need of one pass over the workload.
type iteration struct {
	start time.Duration
	// Both are indexed by pattern. storage is nil for a workload with none.
	transfers []transfer
	storage   [][storage.Directions]storageOutcome
}

// A transfer is a pattern's flows in one iteration.
type transfer struct {
	// start is after end if they did not run.
	start, end time.Duration
	// meanSenderGBps is 0 if a sender took no measurable time.
	meanSenderGBps float64
}

func (t transfer) ran() bool { return t.start <= t.end }

func newIteration(start time.Duration, outcomes []outcome, stores bool) iteration {
	it := iteration{start: start, transfers: make([]transfer, len(outcomes))}
	if stores {
		it.storage = make([][storage.Directions]storageOutcome, len(outcomes))
	}
	for i := range outcomes {
		o, t := &outcomes[i], &it.transfers[i]
		t.start, t.end = o.start, o.end
		if !o.ran {
			t.start = t.end + 1
		} else if o.meanSenderGBps != nil {
			t.meanSenderGBps = *o.meanSenderGBps
		}
		if stores {
			it.storage[i] = o.storage
		}
	}
	return it
}

// A timeline makes KVBench's parts of a report, an iteration at a time.
type timeline struct {
	*Recorder
	// unchanging is indexed by pattern.
	unchanging []report.KVBenchResult
}

func (r *Recorder) timeline(figures []report.Pattern) timeline {
	t := timeline{r, make([]report.KVBenchResult, len(figures))}
	for i := range figures {
		t.unchanging[i] = unchangingResult(&figures[i])
		if r.stores {
			t.unchanging[i].KVBenchStorage = kvbenchStorage(&figures[i])
		}
	}
	return t
}

func (t timeline) Results(n int) []report.KVBenchResult {
	it, results := &t.iterations[n], slices.Clone(t.unchanging)
	for i, flows := range it.transfers {
		result := &results[i]
		if flows.ran() {
			result.LatencyMs = new(clock.Ms(flows.end - flows.start))
			result.Start, result.End = new(t.unix(flows.start)), new(t.unix(flows.end))
		}
		if flows.meanSenderGBps > 0 {
			result.MeanBandwidthGBps = new(flows.meanSenderGBps)
		}
		if t.stores {
			result.KVBenchStorage = t.withStorageTimes(*result.KVBenchStorage, &it.storage[i])
		}
	}
	return results
}

func (t timeline) Times(n int) report.KVBenchIteration {
	it := &t.iterations[n]
	starts, ends := make([]*float64, len(it.transfers)), make([]*float64, len(it.transfers))
	for i, flows := range it.transfers {
		if flows.ran() {
			starts[i], ends[i] = new(t.unix(flows.start)), new(t.unix(flows.end))
		}
	}
	return report.KVBenchIteration{Start: t.unix(it.start), PatternStarts: starts, PatternEnds: ends}
}

// unchangingResult holds what KVBench repeats in every iteration.
func unchangingResult(p *report.Pattern) report.KVBenchResult {
	result := report.KVBenchResult{SizeGB: float64(p.Bytes) / 1e9, NumSenders: p.NumSenders}
	result.IsolatedP50Ms, result.IsolatedP90Ms, result.IsolatedP99Ms, result.IsolatedMinMs, result.IsolatedMaxMs = kvbenchSpread(p.IsolatedLatencyMs)
	result.IsolatedLatencyMs = result.IsolatedP50Ms
	return result
}

func kvbenchSpread(s *report.Stat) (p50, p90, p99, least, most *float64) {
	if s == nil {
		return nil, nil, nil, nil, nil
	}
	return new(s.P50), new(s.Percentile(90)), new(s.P99), new(s.Min), new(s.Max)
}

func (r *Recorder) kvbenchMetadata(finished time.Duration) report.KVBenchMetadata {
	metadata := report.KVBenchMetadata{
		Start:      new(r.unix(0)),
		Iterations: make([]report.KVBenchIteration, len(r.iterations)),
		Finished:   new(r.unix(finished)),
	}
	if r.prepared != nil {
		metadata.PrepareSec = new(r.prepared.Seconds())
	}
	if r.isolatedStart != nil {
		metadata.IsolatedStart = new(r.unix(*r.isolatedStart))
	}
	if r.isolatedDone != nil {
		metadata.IsolatedDone = new(r.unix(*r.isolatedDone))
	}
	for n, it := range r.iterations {
		metadata.Iterations[n].Start = r.unix(it.start)
	}
	return metadata
}

// unix converts an instant to Unix seconds.
func (r *Recorder) unix(instant time.Duration) float64 {
	t := r.epoch.Add(instant)
	return float64(t.Unix()) + float64(t.Nanosecond())/1e9
}
