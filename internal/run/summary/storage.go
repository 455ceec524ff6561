package summary

import (
	"cmp"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// A storageRecord holds the samples of a pattern's reads, or of its writes.
type storageRecord struct {
	direction  storage.Direction
	ranks      []rankRecord
	isolatedMs []float64
	// These are under the workload.
	slowestMs, busyMs, overlapped []float64
}

type rankRecord struct {
	rank                  int
	bytes                 int64
	latencyMs, isolatedMs []float64
}

// A storageOutcome is what they did in one iteration.
type storageOutcome struct {
	ran bool
	// busy is how long, between start and end, any rank was at work.
	start, end, slowest, busy time.Duration
	overlapped                int
}

func newStorageRecord(p *patterns.Pattern, direction storage.Direction) storageRecord {
	record := storageRecord{direction: direction}
	sizes, _ := plan.StorageOf(p, direction)
	record.ranks = slices.Grow(record.ranks, len(sizes))
	for _, r := range sizes {
		record.ranks = append(record.ranks, rankRecord{rank: r.Rank, bytes: r.Bytes})
	}
	return record
}

// add keeps each rank's time in one of its lists. A sample that lacks a rank is
// dropped, since it would read too fast.
func (s *storageRecord) add(list func(*rankRecord) *[]float64, runs ...Run) (o storageOutcome) {
	var jobs []JobRun
	for _, run := range runs {
		jobs = append(jobs, run.Jobs[s.direction]...)
	}
	slices.SortFunc(jobs, func(a, b JobRun) int { return a.Rank - b.Rank })
	if len(jobs) == 0 || !slices.EqualFunc(jobs, s.ranks, func(j JobRun, r rankRecord) bool { return j.Rank == r.rank }) {
		return o
	}
	o = storageOutcome{ran: true, start: jobs[0].Begin, end: jobs[0].End}
	for _, span := range merged(jobs) {
		o.busy += span.End - span.Begin
	}
	for i, job := range jobs {
		o.start, o.end, o.slowest = min(o.start, job.Begin), max(o.end, job.End), max(o.slowest, job.End-job.Begin)
		samples := list(&s.ranks[i])
		*samples = append(*samples, clock.Ms(job.End-job.Begin))
	}
	return o
}

// merged returns the stretches in which some job was under way.
func merged(jobs []JobRun) []storage.Span {
	spans := make([]storage.Span, len(jobs))
	for i, job := range jobs {
		spans[i] = storage.Span{Begin: job.Begin, End: job.End}
	}
	return joined(spans)
}

// joined sorts spans, and makes one of those that touch. It works in place.
func joined(spans []storage.Span) []storage.Span {
	slices.SortFunc(spans, func(a, b storage.Span) int { return cmp.Compare(a.Begin, b.Begin) })
	kept := spans[:0]
	for _, span := range spans {
		if last := len(kept) - 1; last >= 0 && span.Begin <= kept[last].End {
			kept[last].End = max(kept[last].End, span.End)
		} else {
			kept = append(kept, span)
		}
	}
	return kept
}

func (s *storageRecord) addLoaded(run Run) storageOutcome {
	return s.add(func(r *rankRecord) *[]float64 { return &r.latencyMs }, run)
}

func (s *storageRecord) addIsolated(runs []Run) {
	if o := s.add(func(r *rankRecord) *[]float64 { return &r.isolatedMs }, runs...); o.ran {
		s.isolatedMs = append(s.isolatedMs, clock.Ms(o.slowest))
	}
}

func (s *storageRecord) keep(o storageOutcome, arena *arena) {
	arena.add(&s.slowestMs, clock.Ms(o.slowest))
	arena.add(&s.busyMs, clock.Ms(o.busy))
	arena.add(&s.overlapped, float64(o.overlapped))
}

func (s *storageRecord) figures(p *patterns.Pattern) *report.Storage {
	if len(s.ranks) == 0 {
		return nil
	}
	_, memory := plan.StorageOf(p, s.direction)
	out := &report.Storage{
		Memory: string(memory), LatencyMs: statOver(s.slowestMs), IsolatedLatencyMs: statOver(s.isolatedMs),
		OverlappedPatterns: statOver(s.overlapped),
	}
	for _, r := range s.ranks {
		out.Bytes += r.bytes
		out.Ranks = append(out.Ranks, report.StorageRank{Rank: r.rank, Bytes: r.bytes, LatencyMs: median(r.latencyMs), IsolatedLatencyMs: median(r.isolatedMs)})
	}
	out.Congestion = congestion(out.LatencyMs, out.IsolatedLatencyMs)
	if out.LatencyMs != nil {
		out.BandwidthGBps = gbps(out.Bytes, *median(s.busyMs))
	}
	return out
}

// kvbenchStorage holds what KVBench repeats in every iteration.
func kvbenchStorage(p *report.Pattern) *report.KVBenchStorage {
	k := &report.KVBenchStorage{}
	if read := p.StorageRead; read != nil {
		k.ReadSizeGB = float64(read.Bytes) / 1e9
		k.IsolatedReadP50Ms, k.IsolatedReadP90Ms, k.IsolatedReadP99Ms, k.IsolatedReadMinMs, k.IsolatedReadMaxMs = kvbenchSpread(read.IsolatedLatencyMs)
	}
	if write := p.StorageWrite; write != nil {
		k.WriteSizeGB = float64(write.Bytes) / 1e9
		k.IsolatedWriteP50Ms, k.IsolatedWriteP90Ms, k.IsolatedWriteP99Ms, k.IsolatedWriteMinMs, k.IsolatedWriteMaxMs = kvbenchSpread(write.IsolatedLatencyMs)
	}
	return k
}

func (r *Recorder) withStorageTimes(k report.KVBenchStorage, work *[storage.Directions]storageOutcome) *report.KVBenchStorage {
	if read := work[storage.Read]; read.ran {
		k.ReadMaxMs, k.ReadStart, k.ReadEnd = new(clock.Ms(read.slowest)), new(r.unix(read.start)), new(r.unix(read.end))
	}
	if write := work[storage.Write]; write.ran {
		k.WriteMaxMs, k.WriteStart, k.WriteEnd = new(clock.Ms(write.slowest)), new(r.unix(write.start)), new(r.unix(write.end))
	}
	return &k
}
