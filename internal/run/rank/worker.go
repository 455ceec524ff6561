package rank

import (
	"errors"
	"fmt"
	"time"

	"github.com/ctperf/ctperf/internal/run/bounce"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/sys/rdmastat"
	"github.com/ctperf/ctperf/internal/text/advice"
	"github.com/ctperf/ctperf/internal/transport/driver"
)

// A worker carries out requests on the one goroutine that touches its GPU context
// and its transport.
type worker struct {
	*session
	*inbox
	config     Config
	discovered bool

	gpu    cuda.Context
	device int
	// flagNames is set by the Discover request.
	flagNames advice.Names
	// binding is set from the Bind request until its audit.
	binding *control.Bind

	// These are set by the Open request.
	setUp   *control.Open
	driver  driver.Driver
	agent   *bounce.Transport
	buffers *buffers
	// files is nil in a rank with no storage work.
	files  *files
	stalls *clock.StallWatch
	// These are set by the Connect request. Only the background's worker has a repeater.
	runner   *runner
	repeater *repeater
	// party is set by the OpenBarrier request.
	party *party

	armed   *control.Arm
	armedAt time.Duration
	// busyPolling is whether to spin between requests. That serves peers at once,
	// and keeps the core as warm before an isolated run as through a sleep.
	busyPolling bool
	// serving is whether peers may need this rank to progress between requests.
	serving bool
	// broken is why its transport failed, if the rank survived that.
	broken error
}

func (w *worker) work() {
	defer w.release()
	for {
		request, err := w.nextRequest()
		var reply control.Reply
		if err == nil {
			reply, err = w.answer(request)
		}
		if err == nil {
			reply.Stalls = w.takeStalls()
			err = w.conn.Send(reply)
		}
		if err != nil {
			if !errors.Is(err, errShutdown) {
				_ = w.conn.Send(control.Reply{Failure: err.Error()})
			}
			// Releasing buffers now would make peers fail and share the blame.
			<-w.stop
			return
		}
	}
}

// nextRequest serves the rank's peers until a request comes.
func (w *worker) nextRequest() (*control.Request, error) {
	for w.repeater != nil && w.repeater.running && len(w.requests) == 0 {
		next, err := w.repeater.advance()
		if err != nil {
			return nil, err
		} else if len(w.requests) == 0 {
			w.repeater.rest(next)
		}
	}
	for w.serving && len(w.requests) == 0 {
		if err := w.runner.progress(); err != nil && w.survives(err) {
			break
		} else if err != nil {
			return nil, err
		}
		if w.busyPolling && !w.agent.Copying() {
			clock.Yield()
		} else if len(w.requests) == 0 {
			w.agent.Wait(time.Hour)
		}
	}
	select {
	case request := <-w.requests:
		return request, nil
	case <-w.stop:
		return nil, errShutdown
	}
}

func (w *worker) dispatch(request *control.Request) (reply control.Reply, err error) {
	connected := w.runner != nil
	if connected {
		w.runner.estimate = request.Clock
	}
	w.busyPolling = w.busyPolling && request.Go != nil
	switch {
	case request.Discover != nil:
		w.discovered = true
		reply.Capabilities, err = w.discover(request.Discover)
	case request.SyncClock != nil && (request.SyncClock.Peer == nil || connected):
		reply.Clock, err = w.syncClock(request.SyncClock)
		reply.RoundTrip = w.roundTrip()
	case request.ServeClock && connected:
		w.busyPolling = w.runner.spin
	case request.Place != nil:
		reply.Placed, err = w.place(request.Place)
	case request.OpenGPU != nil && w.gpu == nil:
		reply.FreeGPUMemory, reply.FabricHandles, err = w.openGPU(request.OpenGPU)
	case request.Open != nil && w.discovered && w.agent == nil:
		reply, err = w.answerOpen(request.Open)
	case request.DiscoverStorage != "":
		reply.Site, err = storage.Discover(request.DiscoverStorage, w.flagNames)
	case request.Connect != nil && w.buffers != nil && !connected:
		reply.Took, err = timed(func() error { return w.connect(request.Connect.Metadata) })
	case request.Contact && connected:
		if !w.setUp.Cold {
			reply.Contacts, err = w.runner.makeFirstContacts()
		}
	case request.Calibrate && connected:
		w.busyPolling = w.runner.spin
		err = w.runner.calibrate()
	// A background that is not verified stays armed.
	case request.Trace && connected && (w.armed == nil || w.repeater != nil && !w.setUp.Verify):
		reply.Paths, err = w.runner.tracePaths()
	case request.Repeat != nil && w.repeater != nil:
		reply.Streams, err = w.repeater.repeat(request.Repeat)
	case request.Arm != nil && connected && w.armed == nil:
		err = w.arm(request.Arm)
	case request.Go != nil && w.armed != nil && w.repeater == nil:
		err = w.runner.run(*request.Go)
	case request.Collect != nil && w.armed != nil:
		reply.Outcome, err = w.collect(request.Collect)
		reply.RoundTrip = w.roundTrip()
	case request.OpenBarrier != nil && connected && w.party == nil:
		if refusal := w.openBarrier(request.OpenBarrier); refusal != nil {
			reply.NoBarrier = refusal.Error()
		}
	case request.Loop != nil && w.party != nil && connected && w.armed == nil:
		reply.Loop, err = w.loop(request.Loop)
	case request.ReadCounters != nil && w.armed == nil:
		reply.Counters = rdmastat.Read(request.ReadCounters.Ports)
	case request.Close && w.agent != nil:
		err = w.closeTransport()
	default:
		err = errors.New("the coordinator sent a request out of turn")
	}
	if settingUp := request.Connect != nil || request.Contact; err != nil && settingUp && w.setUp != nil && len(w.setUp.NICs) > 0 {
		err = fmt.Errorf("%w; it was kept to the RDMA ports %v, and --nic-affinity none lifts that", err, w.setUp.NICs)
	}
	w.serving = w.runner != nil && w.broken == nil && w.servesAfter(request)
	return reply, err
}

func (w *worker) servesAfter(request *control.Request) bool {
	isNeeded := !w.driver.PassiveTarget || len(w.setUp.Plan.TargetPacks) > 0
	if w.repeater != nil {
		// A background that is off must not disturb the isolated runs.
		return isNeeded && (request.Connect != nil || request.Contact || request.Trace)
	}
	// Peers ping a rank from when it has made first contact until it is armed.
	return isNeeded || w.busyPolling || request.Contact || request.Calibrate || request.ServeClock
}

// takeStalls puts them on the run's clock.
func (w *worker) takeStalls() (stalls []clock.Stall) {
	if w.stalls != nil && w.runner != nil {
		stalls = w.stalls.Take()
	}
	for i := range stalls {
		offset, _ := w.runner.offsetAt(stalls[i].At)
		stalls[i].At += offset
	}
	return stalls
}

// answerOpen leaves the making of files out of the time that it reports.
func (w *worker) answerOpen(request *control.Open) (reply control.Reply, err error) {
	reply.Took, err = timed(func() error { return w.open(request) })
	if err != nil {
		return reply, err
	}
	reply.Metadata = w.agent.Metadata()
	if request.Storage != nil {
		w.files, err = w.openFiles(request)
		if err == nil {
			reply.Storage = w.files.Facts()
		}
	}
	return reply, err
}

func timed(work func() error) (time.Duration, error) {
	began := clock.Now()
	err := work()
	return clock.Now() - began, err
}

func (w *worker) arm(request *control.Arm) error {
	if request.Units.First > request.Units.End {
		return fmt.Errorf("the coordinator armed the units %v", request.Units)
	}
	if err := w.buffers.arm(*request); err != nil {
		return err
	}
	if w.files != nil {
		if err := w.files.arm(*request); err != nil {
			return err
		}
	}
	w.armed, w.armedAt = request, clock.Now()
	// A background stays armed over many iterations.
	if w.repeater != nil {
		w.repeater.reset()
		return nil
	}
	pauseCollector()
	w.busyPolling = w.runner.spin
	return nil
}

func (w *worker) collect(request *control.Collect) (outcome control.Outcome, err error) {
	armed := *w.armed
	w.disarm()
	if w.repeater == nil {
		outcome.Timings, outcome.Uncertainty = w.runner.timings(armed.Units)
	}
	outcome.Inspection, err = w.buffers.inspect(armed, request.Heads)
	if err == nil && w.files != nil {
		err = w.files.inspect(armed, &outcome.Inspection)
	}
	outcome.Suspended = clock.LastSuspension().Spoils(w.armedAt, w.stalls != nil)
	return outcome, err
}

func (w *worker) disarm() {
	if w.armed != nil && w.repeater == nil {
		resumeCollector()
	}
	w.repeater.setRunning(false)
	w.armed = nil
}

// closeTransport undoes the Open and Connect requests.
func (w *worker) closeTransport() (err error) {
	w.disarm()
	w.setWake(nil)
	if w.stalls != nil {
		w.stalls.Stop()
	}
	if w.runner != nil && w.runner.gpuWarmUp != nil {
		err = w.runner.gpuWarmUp.close()
	}
	if w.files != nil {
		err = errors.Join(err, w.files.close())
	}
	if w.buffers != nil {
		err = errors.Join(err, w.buffers.close())
	}
	if w.agent != nil {
		err = errors.Join(err, w.agent.Close())
	}
	w.stalls, w.runner, w.files, w.buffers, w.agent, w.broken = nil, nil, nil, nil, nil, nil
	return err
}

// release ignores errors: the run is over, and peers may be gone.
func (w *worker) release() {
	_ = w.closeTransport()
	if w.party != nil {
		_ = memory.Unmap(w.party.mapped)
	}
	if w.gpu != nil {
		_ = w.gpu.Close()
	}
}
