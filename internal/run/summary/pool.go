package summary

import (
	"cmp"
	"slices"

	"github.com/ctperf/ctperf/report"
)

// A phase is one of those that are timed.
type phase int

const (
	workload phase = iota
	withoutBackground
	isolated
	phases
)

var phaseNames = [phases]report.Phase{report.PhaseWorkload, report.PhaseWithoutBackground, report.PhaseIsolated}

// A figure is one that a long run keeps in a histogram. The first three are pooled.
type figure int

const (
	latency figure = iota
	queue
	endToEnd
	readLatency
	writeLatency
	figures
)

// statOf returns nil where the pattern has no such figure.
func statOf(p *report.Pattern, in phase, f figure) *report.Stat {
	read, write := cmp.Or(p.StorageRead, &report.Storage{}), cmp.Or(p.StorageWrite, &report.Storage{})
	switch without := p.WithoutBackground; {
	case in == workload:
		return [figures]*report.Stat{p.LatencyMs, p.QueueMs, p.EndToEndMs, read.LatencyMs, write.LatencyMs}[f]
	case in == isolated:
		return [figures]*report.Stat{latency: p.IsolatedLatencyMs, readLatency: read.IsolatedLatencyMs, writeLatency: write.IsolatedLatencyMs}[f]
	case without != nil:
		return [figures]*report.Stat{without.LatencyMs, without.QueueMs, without.EndToEndMs}[f]
	}
	return nil
}

// A pool is some patterns, by index, whose samples count together.
type pool struct {
	*Recorder
	reported []report.Pattern
	members  []int
	// scratch is reused for each figure, since it holds all of its samples.
	scratch *[]float64
}

// fillPooled needs the report's patterns.
func (r *Recorder) fillPooled(out *report.Report) {
	var all []int
	byClass := make(map[string][]int)
	for i := range out.Patterns {
		class := out.Patterns[i].Class
		all, byClass[class] = append(all, i), append(byClass[class], i)
	}
	scratch := new([]float64)
	whole := pool{r, out.Patterns, all, scratch}.summary()
	out.Summary, out.Classes = nil, nil
	if whole.EndToEndMs == nil && whole.IsolatedLatencyMs == nil {
		return
	}
	out.Summary = &whole
	for _, class := range r.workload.Classes() {
		out.Classes = append(out.Classes, report.Class{Name: class, NumPatterns: len(byClass[class]), Summary: pool{r, out.Patterns, byClass[class], scratch}.summary()})
	}
}

func (p pool) summary() report.Summary {
	s := report.Summary{Pooled: p.pooled(workload)}
	if len(p.workload.Background) > 0 {
		s.WithoutBackground = new(p.pooled(withoutBackground))
	}
	return s
}

func (p pool) pooled(in phase) report.Pooled {
	var sum splitSum
	for _, i := range p.members {
		sum.merge(p.patterns[i].splits[in])
	}
	out := report.Pooled{
		LatencyMs: p.distribution(in, latency), IsolatedLatencyMs: p.distribution(isolated, latency),
		QueueMs: p.distribution(in, queue), EndToEndMs: p.distribution(in, endToEnd), SplitMs: sum.means(),
	}
	out.Congestion = congestionOf(out.LatencyMs, out.IsolatedLatencyMs, p.iterationMedians(in), p.iterationMedians(isolated))
	return out
}

func (p pool) distribution(in phase, f figure) *report.Distribution {
	var lists [][]float64
	count := 0
	for _, i := range p.members {
		switch s := statOf(&p.reported[i], in, f); {
		case s == nil:
		case s.N > len(s.Samples):
			return p.long.merged(p.members, in, f).distribution()
		default:
			lists, count = append(lists, s.Samples), count+len(s.Samples)
		}
	}
	all := slices.Grow((*p.scratch)[:0], count)
	for _, samples := range lists {
		all = append(all, samples...)
	}
	*p.scratch = all
	return distributionOf(all)
}

// iterationMedians returns the median latency of each iteration. The interval
// rests on these, since the patterns of one iteration are not independent.
func (p pool) iterationMedians(in phase) (medians []float64) {
	var samples []float64
	for iteration := 0; ; iteration++ {
		samples = samples[:0]
		for _, i := range p.members {
			if s := statOf(&p.reported[i], in, latency); s != nil && iteration >= len(s.Samples) {
				return medians
			} else if s != nil {
				samples = append(samples, s.Samples[iteration])
			}
		}
		if len(samples) == 0 {
			return medians
		}
		medians = append(medians, *median(samples))
	}
}
