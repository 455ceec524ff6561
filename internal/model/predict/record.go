package predict

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/report"
)

// bottlenecks are those of one pattern under the whole workload.
type bottlenecks struct{ flows, read, write string }

func (b bottlenecks) fill(p *report.Pattern) {
	p.Bottleneck = b.flows
	if p.StorageRead != nil {
		p.StorageRead.Bottleneck = b.read
	}
	if p.StorageWrite != nil {
		p.StorageWrite.Bottleneck = b.write
	}
}

// An outcome is what held a pattern back in one iteration, and for how long.
type outcome struct {
	took time.Duration
	bottlenecks
}

func (s *simulation) runs() []summary.Run {
	runs := make([]summary.Run, s.plan.Workload.End)
	for i := range runs {
		runs[i] = s.units[i].run
	}
	return runs
}

func (s *simulation) outcomes() []outcome {
	found := make([]outcome, s.plan.Workload.End)
	for i := range found {
		u := &s.units[i]
		found[i] = outcome{u.lastByte() - u.run.Due, bottlenecks{s.bottleneck(u.lastFlow), s.bottleneck(u.lastJob[storage.Read]), s.bottleneck(u.lastJob[storage.Write])}}
	}
	return found
}

// lastByte goes by storage only where nothing is transferred.
func (u *unit) lastByte() time.Duration {
	return cmp.Or(u.lastFlow.at, max(u.lastJob[storage.Read].at, u.lastJob[storage.Write].at))
}

// medianBottlenecks returns those of the iteration in which a pattern took its median time.
func medianBottlenecks(iterations [][]outcome, pattern int) bottlenecks {
	own := make([]outcome, len(iterations))
	for n := range own {
		own[n] = iterations[n][pattern]
	}
	slices.SortStableFunc(own, func(a, b outcome) int { return cmp.Compare(a.took, b.took) })
	return own[len(own)/2].bottlenecks
}

// recordUnloaded records what runs with the background off: the isolated runs and, if
// there is a background, the workload without it.
func (m *model) recordUnloaded(ctx context.Context, recorder *summary.Recorder, single bool) error {
	if len(m.streams) > 0 {
		s := m.simulate(nil)
		if err := s.runTogether(ctx, 0, nil); err != nil {
			return err
		}
		recorder.AddWithoutBackground(s.runs())
	}
	return m.simulate(nil).recordIsolated(ctx, recorder, single)
}
