package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/study/pooling"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A Conclusion says what a run found, for a reader who will look no further.
type Conclusion struct {
	Sentences []string
	// Pooled is what they rest on, if the run's Overview lacks that table.
	Pooled Overview
}

// Conclude is empty for a scan, and for a run that timed nothing.
func Conclude(r *report.Report) (c Conclusion) {
	pooled := *r
	if r.Summary == nil {
		pooled.Summary = poolSamples(r.Patterns)
	}
	if r.Scan != nil || cmp.Or(pooled.Summary.EndToEndMs, pooled.Summary.LatencyMs) == nil {
		return c
	}
	s := samplerOf(r)
	whole, _ := poolsOf(&pooled)
	c.Sentences = slices.DeleteFunc(slices.Concat([]string{ScaleCaveat(r)}, ReplayAnswer(r), []string{
		s.timeAnswer(whole), s.backgroundAnswer(whole), strings.TrimSpace(lagCaveat(r, whole)), splitAnswer(whole.SplitMs), s.congestionAnswer(r, whole),
	}), func(sentence string) bool { return sentence == "" })
	if whole.EndToEndMs == nil || whole.isOnePlainTransfer() {
		c.Pooled.add(s.poolTable(whole), whole)
	}
	return c
}

// poolSamples stands in for the summary that a report of the first release lacks.
func poolSamples(patterns []report.Pattern) *report.Summary {
	p := pooling.Samples(patterns)
	var s sampler
	p.Congestion.P50 = s.p50(p.LatencyMs).over(s.p50(p.IsolatedLatencyMs)).value
	p.Congestion.P99 = s.p99(p.LatencyMs).over(s.p99(p.IsolatedLatencyMs)).value
	return &report.Summary{Pooled: p}
}

func (s sampler) timeAnswer(p pool) string {
	state := func(figure string, d *report.Distribution) string {
		return fmt.Sprintf("%s is %s at p50 and %s at p99.", figure, s.p50(d).time(), s.p99(d).time())
	}
	if p.EndToEndMs != nil {
		return state("End-to-end time, from a pattern's arrival to its last byte,", p.EndToEndMs)
	}
	answer := state("Total latency, from a pattern's first post to its last byte,", p.LatencyMs)
	if queued(p.QueueMs) {
		answer += state(" Before that, its wait for a busy rank", p.QueueMs)
	}
	return answer
}

// splitAnswer names the largest part of the mean. Release lag has lagCaveat.
func splitAnswer(ms *report.Split) string {
	if ms == nil || hasNoWait(ms) {
		return ""
	}
	type part struct {
		name string
		ms   float64
	}
	parts := []part{{"the transfer", ms.Transfer}, {"queue time, the wait for a busy rank", ms.Queue}, {"storage", ms.Storage}, {"compute", ms.Compute}}
	largest := highestFirst(parts, func(p part) float64 { return p.ms })[0]
	if largest.ms < ms.ReleaseLag {
		return ""
	}
	return fmt.Sprintf("The largest part of the mean, %.0f%%, is %s.", 100*largest.ms/Total(*ms), largest.name)
}

func (s sampler) congestionAnswer(r *report.Report, p pool) string {
	c := p.Congestion
	if c.P50 == nil {
		return ""
	}
	if !p.usual().contended {
		if r.Baseline == report.BaselineSenderAlone || p.patterns == 1 {
			return ""
		}
		return "In the median iteration no transfer overlapped another pattern, so the figures say nothing of congestion."
	}
	answer := fmt.Sprintf("The median transfer takes %s in the workload and %s alone: a congestion of %s",
		s.p50(p.LatencyMs).time(), s.p50(p.IsolatedLatencyMs).time(), text.Ratio(*c.P50))
	if c.MayBeNoise() {
		answer += ", which may be noise"
	}
	if c.P99 != nil {
		answer += ". At p99 it is " + s.tailCongestion(p.usual())
	}
	return answer + "."
}
