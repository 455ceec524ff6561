package predict

import (
	"sync"

	"github.com/ctperf/ctperf/internal/run/plan"
)

// A progress counts the flows and storage jobs that a prediction's simulations
// have finished. They run at the same time. A nil progress counts nothing.
type progress struct {
	report func(done, total int)
	// each is the work in one simulation of the whole workload.
	each int

	mutex       sync.Mutex
	done, total int
}

// newProgress expects the simulations that every prediction has: one isolated and
// one of the workload, and with a background one more.
func newProgress(m *model, report func(done, total int)) *progress {
	if report == nil {
		return nil
	}
	p := &progress{report: report}
	for rank := range m.plan.Ranks {
		for i := range m.plan.Ranks[rank].Steps {
			if st := &m.plan.Ranks[rank].Steps[i]; st.Unit < m.plan.Workload.End {
				p.each += len(st.Flows) + jobsOf(st)
			}
		}
	}
	p.expect(2 + min(len(m.streams), 1))
	return p
}

func (p *progress) expect(simulations int) {
	if p != nil {
		p.add(0, simulations*p.each)
	}
}

func (p *progress) add(done, expected int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done += done
	p.total += expected
	p.report(p.done, p.total)
}

// reportProgress passes on what the simulation has finished since the last call.
func (s *simulation) reportProgress() {
	if s.progress != nil && s.finished > 0 {
		s.progress.add(s.finished, 0)
		s.finished = 0
	}
}

func jobsOf(st *plan.Step) (count int) {
	if st.Storage == nil {
		return 0
	}
	for _, job := range st.Storage.Jobs {
		if job.Bytes > 0 {
			count++
		}
	}
	return count
}
