package summary

import (
	"cmp"

	"github.com/ctperf/ctperf/report"
)

// Runs pools the samples of several runs of one workload, as a report's summary
// pools those of one. It needs reports that kept all their samples.
type Runs struct {
	whole   runPool
	classes []classPool
	// latencies is by pattern.
	latencies [][]float64
	bytes     int64
}

type classPool struct {
	name     string
	patterns int
	runPool
}

// A runPool holds the samples of some patterns.
type runPool struct {
	samples [phases][endToEnd + 1][]float64
	// medians holds each run's median latency. The interval rests on these,
	// since the samples of one run are not independent.
	medians    [phases][]float64
	splits     [phases]splitSum
	background bool
}

// Add takes a run that has a summary.
func (r *Runs) Add(run *report.Report) {
	r.whole.add(run.Summary, run.Patterns)
	if r.latencies == nil {
		r.latencies, r.classes = make([][]float64, len(run.Patterns)), make([]classPool, len(run.Classes))
	}
	byClass := make(map[string][]report.Pattern)
	r.bytes = 0
	for i, p := range run.Patterns {
		byClass[p.Class] = append(byClass[p.Class], p)
		if p.LatencyMs != nil {
			r.latencies[i], r.bytes = append(r.latencies[i], p.LatencyMs.Samples...), r.bytes+p.Bytes
		}
	}
	for i, class := range run.Classes {
		r.classes[i].name, r.classes[i].patterns = class.Name, class.NumPatterns
		r.classes[i].add(&class.Summary, byClass[class.Name])
	}
}

func (p *runPool) add(s *report.Summary, members []report.Pattern) {
	p.background = s.WithoutBackground != nil
	for in := range phases {
		before := len(p.samples[in][latency])
		for f := range endToEnd + 1 {
			for i := range members {
				p.samples[in][f] = append(p.samples[in][f], cmp.Or(statOf(&members[i], in, f), &report.Stat{}).Samples...)
			}
		}
		if own := p.samples[in][latency][before:]; len(own) > 0 {
			p.medians[in] = append(p.medians[in], *median(own))
		}
	}
	for in, pooled := range [...]*report.Pooled{workload: &s.Pooled, withoutBackground: s.WithoutBackground} {
		if pooled != nil && pooled.SplitMs != nil && pooled.EndToEndMs != nil {
			mean, n := pooled.SplitMs, float64(pooled.EndToEndMs.N)
			p.splits[in].merge(splitSum{report.Split{
				Queue: n * mean.Queue, Storage: n * mean.Storage, Compute: n * mean.Compute, ReleaseLag: n * mean.ReleaseLag, Transfer: n * mean.Transfer,
			}, pooled.EndToEndMs.N})
		}
	}
}

// Summary is nil until a run has been added.
func (r *Runs) Summary() *report.Summary {
	if r.latencies == nil {
		return nil
	}
	return new(r.whole.summary())
}

// Classes are in order of first use.
func (r *Runs) Classes() (classes []report.Class) {
	for _, c := range r.classes {
		classes = append(classes, report.Class{Name: c.name, NumPatterns: c.patterns, Summary: c.summary()})
	}
	return classes
}

// BandwidthGBps divides the bytes of all patterns by the sum of their median latencies.
func (r *Runs) BandwidthGBps() *float64 {
	var ms float64
	for _, samples := range r.latencies {
		if len(samples) > 0 {
			ms += *median(samples)
		}
	}
	return gbps(r.bytes, ms)
}

func (p *runPool) summary() report.Summary {
	s := report.Summary{Pooled: p.pooled(workload)}
	if p.background {
		s.WithoutBackground = new(p.pooled(withoutBackground))
	}
	return s
}

func (p *runPool) pooled(in phase) report.Pooled {
	distribution := func(in phase, f figure) *report.Distribution { return report.NewStat(p.samples[in][f]).Distribution() }
	out := report.Pooled{
		LatencyMs: distribution(in, latency), IsolatedLatencyMs: distribution(isolated, latency),
		QueueMs: distribution(in, queue), EndToEndMs: distribution(in, endToEnd), SplitMs: p.splits[in].means(),
	}
	out.Congestion = congestionOf(out.LatencyMs, out.IsolatedLatencyMs, p.medians[in], p.medians[isolated])
	return out
}
