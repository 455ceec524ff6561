package summary

import (
	"slices"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// A patternRecord holds a pattern's samples and those of its flows.
type patternRecord struct {
	// pattern is read only when figures are made, since its memory types may be
	// resolved after recording has begun.
	pattern                    *patterns.Pattern
	flows                      []flowRecord
	loaded                     loadedSamples
	isolatedMs, isolatedSkewMs []float64
	telemetry                  []transport.Telemetry
	storage                    [storage.Directions]storageRecord
	withoutBackgroundMs        [endToEnd + 1][]float64
	splits                     [isolated]splitSum
}

type flowRecord struct {
	matrix.Flow
	path, pathEvidence    string
	latencyMs, isolatedMs []float64
}

func newPatternRecord(p *patterns.Pattern) patternRecord {
	flows := p.Matrix.Flows()
	record := patternRecord{pattern: p, flows: make([]flowRecord, len(flows))}
	for i, f := range flows {
		record.flows[i] = flowRecord{Flow: f, path: "unknown"}
	}
	for direction := range storage.Directions {
		record.storage[direction] = newStorageRecord(p, direction)
	}
	return record
}

// coveredBy reports whether the pattern has traffic, and the runs hold each of
// its flows exactly once.
func (p *patternRecord) coveredBy(runs ...Run) bool {
	seen := make([]bool, len(p.flows))
	for _, run := range runs {
		for _, f := range run.Flows {
			if seen[f.Flow] {
				return false
			}
			seen[f.Flow] = true
		}
	}
	return len(seen) > 0 && !slices.Contains(seen, false)
}

// isOneFlow reports whether the pattern's total latencies are its flow's too.
func (p *patternRecord) isOneFlow() bool { return len(p.flows) == 1 }

// worksIn reports whether a run of the whole pattern has a last byte.
func (p *patternRecord) worksIn(run Run) bool {
	if len(p.flows) > 0 {
		return len(run.Flows) == len(p.flows)
	}
	return len(run.Jobs[storage.Read])+len(run.Jobs[storage.Write]) > 0
}

// meanSenderGBps is KVBench's mean_bw: each sender's bytes over the time from
// the first post of its row to the row's last completion, averaged. The run must
// cover the pattern.
func (p *patternRecord) meanSenderGBps(run Run) *float64 {
	// The matrix lists each sender's flows together, in order of rank.
	inOrder := make([]*FlowRun, len(p.flows))
	for i := range run.Flows {
		inOrder[run.Flows[i].Flow] = &run.Flows[i]
	}
	sum, senders := 0.0, 0
	for i := 0; i < len(inOrder); senders++ {
		sender, bytes, start, end := p.flows[i].Src, int64(0), inOrder[i].PostBegin, inOrder[i].Done
		for ; i < len(inOrder) && p.flows[i].Src == sender; i++ {
			bytes, start, end = bytes+p.flows[i].Bytes, min(start, inOrder[i].PostBegin), max(end, inOrder[i].Done)
		}
		rate := gbps(bytes, clock.Ms(end-start))
		if rate == nil {
			return nil
		}
		sum += *rate
	}
	return new(sum / float64(senders))
}

func (p *patternRecord) figures(modelled, hasBackground bool) report.Pattern {
	out, s := describe(p.pattern), &p.loaded
	out.LatencyMs, out.IsolatedLatencyMs, out.OverlappedPatterns = statOver(s.latencyMs), statOver(p.isolatedMs), statOver(s.overlapped)
	out.QueueMs, out.EndToEndMs = statOver(s.queueMs), statOver(s.endToEndMs)
	if !modelled {
		out.StartSkewMs, out.IsolatedStartSkewMs = statOver(s.skewMs), statOver(p.isolatedSkewMs)
		out.ReleaseLagMs, out.PostMs = statOver(s.releaseLagMs), statOver(s.postMs)
	}
	if samples := &p.withoutBackgroundMs; hasBackground {
		out.WithoutBackground = &report.WithoutBackground{
			LatencyMs: statOver(samples[latency]), QueueMs: statOver(samples[queue]), EndToEndMs: statOver(samples[endToEnd]),
		}
	}
	out.StorageRead, out.StorageWrite = p.storage[storage.Read].figures(p.pattern), p.storage[storage.Write].figures(p.pattern)

	out.NIXLMetrics = nixlMetrics(p.telemetry)
	deriveRatios(&out)
	out.Flows = make([]report.Flow, len(p.flows))
	for i, f := range p.flows {
		if p.isOneFlow() {
			f.latencyMs = s.latencyMs
		}
		out.Flows[i] = report.Flow{
			Src: f.Src, Dst: f.Dst, Bytes: f.Bytes, Path: f.path, PathEvidence: f.pathEvidence,
			LatencyMs: median(f.latencyMs), IsolatedLatencyMs: median(f.isolatedMs),
		}
	}
	return out
}

// deriveRatios sets the figures that follow from a pattern's latencies.
func deriveRatios(p *report.Pattern) {
	p.Congestion = congestion(p.LatencyMs, p.IsolatedLatencyMs)
	if p.LatencyMs != nil {
		p.BandwidthGBps = gbps(p.Bytes, p.LatencyMs.P50)
	}
	if without := p.WithoutBackground; without != nil {
		without.Congestion = congestion(without.LatencyMs, p.IsolatedLatencyMs)
	}
}

// describe returns the part of a report's pattern that needs no measuring.
func describe(p *patterns.Pattern) report.Pattern {
	segmentation := plan.SegmentationOf(p)
	var fragments, transfers int64
	for _, flow := range p.Matrix.Flows() {
		fragments, transfers = fragments+segmentation.Fragments(flow.Bytes), transfers+segmentation.Transfers(flow.Bytes)
	}
	return report.Pattern{
		Name:                 p.Name,
		Class:                p.Class,
		Metadata:             p.Metadata,
		Bytes:                p.Matrix.Bytes(),
		NumSenders:           len(p.Matrix.Senders()),
		Op:                   string(p.Op),
		SrcMemory:            string(p.SrcMemory),
		DstMemory:            string(p.DstMemory),
		Shards:               p.Shards,
		BlockSize:            p.BlockSize,
		BounceSize:           p.BounceSize,
		Fragments:            fragments,
		Transfers:            transfers,
		StartSec:             p.Start.Seconds(),
		SleepBeforeLaunchSec: p.SleepBefore.Seconds(),
		SleepAfterLaunchSec:  p.SleepAfter.Seconds(),
	}
}

func median(samples []float64) *float64 {
	switch len(samples) {
	case 0:
		return nil
	case 1:
		return new(samples[0])
	}
	return new(report.NewStat(samples).P50)
}

// ratio is nil unless both sides are positive: a time too short for the clock
// gives no figure, rather than zero or infinity.
func ratio(a, b float64) *float64 {
	if a <= 0 || b <= 0 {
		return nil
	}
	return new(a / b)
}

func gbps(bytes int64, milliseconds float64) *float64 {
	return ratio(float64(bytes), milliseconds*1e6)
}
