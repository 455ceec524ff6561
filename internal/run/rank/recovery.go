package rank

import (
	"errors"
	"fmt"
	"time"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/scheduler"
)

// survives notes a failure of the transport, and reports whether the rank is to
// go on after it. The worker then leaves the transport alone until it is closed.
func (w *worker) survives(err error) bool {
	if w.buffers == nil || !w.setUp.Recoverable || errors.Is(err, errShutdown) {
		return false
	}
	w.disarm()
	w.broken, w.serving, w.busyPolling = err, false, false
	return true
}

// reachesPeers reports whether a request can fail because of a peer or the path to it.
func reachesPeers(r *control.Request) bool {
	return r.Connect != nil || r.Contact || r.Calibrate || r.Go != nil || r.Trace
}

// answer is dispatch, except that a failure which the rank survives is a reply.
func (w *worker) answer(request *control.Request) (control.Reply, error) {
	if w.broken == nil || !reachesPeers(request) && request.Arm == nil && request.Collect == nil {
		reply, err := w.dispatch(request)
		if err == nil || !reachesPeers(request) || !w.survives(err) {
			return reply, err
		}
	}
	return control.Reply{Broken: w.broken.Error()}, nil
}

// deadline is when a rank that must outlive its peer stops waiting to hear from it.
// The peer's own timeout, which says more, comes first.
func (r *runner) deadline(round scheduler.Round) time.Duration {
	if !r.recoverable {
		return round.At + scheduler.Never
	}
	return round.At + r.timeout + control.BeatInterval
}

func (r *runner) unheard() error {
	return fmt.Errorf("it heard nothing from its peer within %v; check the path to it, or raise --timeout", r.timeout)
}
