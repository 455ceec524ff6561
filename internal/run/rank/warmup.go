package rank

import (
	"errors"
	"time"

	"github.com/ctperf/ctperf/internal/run/bounce"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/transport"
)

const (
	// The warm-up begins early enough for a shared GPU to switch contexts, and
	// stops early enough to be over by the start.
	warmFrom, warmUntil = 400 * time.Microsecond, 25 * time.Microsecond
	warmEvery           = 60 * time.Microsecond
	warmSize            = 8
	// A slower route, such as one over TCP, takes its target's time, which may be timing a transfer.
	slowestWarmed = 40 * time.Microsecond
)

// A routeWarmUp is a tiny transfer between two ranks' scratch memory. Filling and
// checking buffers evicts the transport and the GPU driver from the CPU's caches,
// which makes the next post three times slower. Only a transfer to a peer brings them back.
type routeWarmUp struct {
	batch transport.Batch
	// takes is the time of a small transfer on the route.
	takes time.Duration
}

// prepareWarmUps gives each step one, on the route of one of its flows.
func (r *runner) prepareWarmUps(takes map[route]time.Duration) error {
	prepared := make(map[route]*routeWarmUp)
	for i := range r.steps {
		s := &r.steps[i]
		// A rank that sleeps is woken too late and too unevenly for this to help.
		if len(s.Flows) == 0 || !r.spin || len(r.plan.Streams) > 0 {
			continue
		}
		transfer := r.plan.ScratchTransfer(s.Step, warmSize)
		way := route{transfer.Peer, s.Op, s.Local, s.Remote}
		if prepared[way] == nil && takes[way] <= slowestWarmed {
			batch, err := r.agent.Prepare(s.Op, []transport.Transfer{transfer})
			if err != nil {
				return err
			}
			prepared[way] = &routeWarmUp{batch, takes[way]}
		}
		s.warmUp = prepared[way]
	}
	return nil
}

// warmUp is called again and again while the next start, a step's, draws near. It leaves
// a rank alone that has a transfer to time.
func (r *runner) warmUp(s *step, now time.Duration) error {
	left := s.startAt - now
	if len(r.inFlight) > 0 || left > warmFrom || left < warmUntil || now-r.warmedAt < warmEvery {
		return nil
	}
	r.warmedAt = now
	if r.gpuWarmUp != nil && (s.Local == memory.GPU || s.Remote == memory.GPU) {
		if err := errors.Join(r.gpuWarmUp.copy(), bounce.WarmUp(s.batch)); err != nil {
			return err
		}
	}
	if w := s.warmUp; w != nil && left > warmUntil+w.takes && w.batch.Done() {
		return w.batch.Post(0)
	}
	return nil
}
