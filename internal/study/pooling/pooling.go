// Package pooling makes up for the summary that the first release and KVBench did not write.
package pooling

import "github.com/ctperf/ctperf/report"

// Samples pools the times of all patterns. It leaves out a time of which some
// pattern lacks samples, since the rest would pass for the whole.
func Samples(patterns []report.Pattern) report.Pooled {
	pool := func(figure func(*report.Pattern) *report.Stat) *report.Distribution {
		var all []float64
		for i := range patterns {
			if s := figure(&patterns[i]); s != nil {
				if len(s.Samples) != s.N {
					return nil
				}
				all = append(all, s.Samples...)
			}
		}
		return report.NewStat(all).Distribution()
	}
	return report.Pooled{
		LatencyMs:         pool(func(p *report.Pattern) *report.Stat { return p.LatencyMs }),
		IsolatedLatencyMs: pool(func(p *report.Pattern) *report.Stat { return p.IsolatedLatencyMs }),
		QueueMs:           pool(func(p *report.Pattern) *report.Stat { return p.QueueMs }),
	}
}
