package summary

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/report"
)

// A room starts lists of samples at their final size, side by side in blocks. Lists
// that grew by doubling would take up to twice the memory.
type room struct {
	each int
	// free is the rest of the latest block, which had room for so many lists.
	free  []float64
	lists int
}

func roomFor(iterations int) *room { return &room{each: min(iterations, 4096)} }

func (r *room) add(samples *[]float64, sample float64) {
	const mostLists = 256
	if *samples == nil {
		if len(r.free) < r.each {
			r.lists = min(max(2*r.lists, 1), mostLists)
			r.free = make([]float64, r.lists*r.each)
		}
		*samples, r.free = r.free[:0:r.each], r.free[r.each:]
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

func (p *patternRecord) addLoaded(o *outcome, room *room, modelled bool) {
	s, worked := &p.loaded, o.ran
	for direction, work := range o.storage {
		if work.ran {
			p.storage[direction].keep(work, room)
			worked = true
		}
	}
	// A pattern with only storage work queues too.
	if worked {
		room.add(&s.queueMs, clock.Ms(o.queue))
		room.add(&s.endToEndMs, clock.Ms(o.endToEnd))
	}
	if o.ran {
		room.add(&s.latencyMs, clock.Ms(o.latency()))
		room.add(&s.overlapped, float64(o.overlapped))
	}
	if o.ran && !modelled {
		room.add(&s.skewMs, clock.Ms(o.skew))
		room.add(&s.releaseLagMs, clock.Ms(o.releaseLag))
		room.add(&s.postMs, clock.Ms(o.post))
	}
}
