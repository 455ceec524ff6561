package summary

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/report"
)

// An arena starts lists of samples at their final size, side by side in blocks. Lists
// that grew by doubling would take up to twice the memory.
type arena struct {
	each int
	// free is the rest of the latest block, which had room for so many lists.
	free  []float64
	lists int
}

func newArena(iterations int) *arena { return &arena{each: min(iterations, 4096)} }

func (a *arena) add(samples *[]float64, sample float64) {
	const mostLists = 256
	if *samples == nil {
		if len(a.free) < a.each {
			a.lists = min(max(2*a.lists, 1), mostLists)
			a.free = make([]float64, a.lists*a.each)
		}
		*samples, a.free = a.free[:0:a.each], a.free[a.each:]
	}
	*samples = append(*samples, sample)
}

// statOver is report.NewStat that shares the samples, since they are most of a run's memory.
func statOver(samples []float64) *report.Stat {
	s := report.NewStat(samples)
	if s != nil {
		s.Samples = slices.Clip(samples)
	}
	return s
}

// distributionOf is the Distribution of report.NewStat, with no copy. It sorts the samples.
func distributionOf(samples []float64) *report.Distribution {
	if len(samples) == 0 {
		return nil
	}
	mean := floats.Sum(samples) / float64(len(samples))
	slices.Sort(samples)
	sorted, least, most := report.Stat{Samples: samples}, samples[0], samples[len(samples)-1]
	return &report.Distribution{
		N: len(samples), Min: least, P50: sorted.Percentile(50), Mean: min(max(mean, least), most), P95: sorted.Percentile(95), P99: sorted.Percentile(99), Max: most,
	}
}

// loadedSamples are a pattern's samples under the workload, as the report has them.
type loadedSamples struct {
	latencyMs, skewMs, releaseLagMs, postMs, queueMs, endToEndMs, overlapped []float64
}

func (p *patternRecord) addLoaded(o *outcome, arena *arena, modelled bool) {
	s, worked := &p.loaded, o.ran
	for direction, work := range o.storage {
		if work.ran {
			p.storage[direction].keep(work, arena)
			worked = true
		}
	}
	// A pattern with only storage work queues too.
	if worked {
		arena.add(&s.queueMs, clock.Ms(o.queue))
		arena.add(&s.endToEndMs, clock.Ms(o.endToEnd))
	}
	if o.ran {
		arena.add(&s.latencyMs, clock.Ms(o.latency()))
		arena.add(&s.overlapped, float64(o.overlapped))
	}
	if o.ran && !modelled {
		arena.add(&s.skewMs, clock.Ms(o.skew))
		arena.add(&s.releaseLagMs, clock.Ms(o.releaseLag))
		arena.add(&s.postMs, clock.Ms(o.post))
	}
}
