package predict

import (
	"context"

	"github.com/ctperf/ctperf/internal/model/predict/fair"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/storage"
)

func (s *simulation) recordIsolated(ctx context.Context, recorder *summary.Recorder, single bool) error {
	var rows []summary.Run
	for _, units := range s.plan.Isolated {
		for number := units.First; number < units.End; number++ {
			run, err := s.runIsolated(ctx, number)
			switch {
			case err != nil:
				return err
			case single:
				rows = append(rows, run)
			default:
				recorder.AddIsolated(s.plan.Units[number].Pattern, []summary.Run{run})
			}
		}
	}
	s.reportProgress()
	if single {
		recorder.AddIsolated(0, rows)
	}
	return nil
}

// runIsolated runs a unit's reads, its flows and its writes, each once all else has ended.
func (s *simulation) runIsolated(ctx context.Context, number int) (run summary.Run, err error) {
	u := &s.units[number]
	if err := s.runJobs(ctx, u, storage.Read); err != nil {
		return run, err
	}
	u.run.Release, u.run.Due = s.horizon, s.horizon
	s.launches.Set(int32(number), s.horizon)
	if err := s.drain(ctx, s.hasWork); err != nil {
		return run, err
	}
	if err := s.runJobs(ctx, u, storage.Write); err != nil {
		return run, err
	}
	if s.horizon >= fair.Never {
		return run, errEndless
	}
	run, u.run = u.run, summary.Run{}
	return run, nil
}

func (s *simulation) runJobs(ctx context.Context, u *unit, direction storage.Direction) error {
	for i := range u.steps {
		if st := &u.steps[i]; st.Storage != nil && st.Storage.Jobs[direction].Bytes > 0 {
			st.job = direction
			s.jobs.Set(st.index, s.horizon)
		}
	}
	return s.drain(ctx, s.hasWork)
}
