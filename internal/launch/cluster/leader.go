package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ctperf/ctperf/internal/launch"
	"github.com/ctperf/ctperf/internal/launch/local"
	"github.com/ctperf/ctperf/internal/launch/rendezvous"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/coordinator"
	"github.com/ctperf/ctperf/internal/sys/handshake"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// A Leader is rank 0's hold on the supervisors of a Series.
type Leader struct {
	// address is the rendezvous's, so that each run needs no other open port.
	address string
	key     []byte
	// followers is by rank, and nil where one has not joined.
	followers []*follower
	runs      int
	cancel    context.CancelCauseFunc
	// interrupted is set shortly before cancel is called.
	interrupted atomic.Bool
}

// A follower is rank 0's end of a supervisor's connection.
type follower struct {
	rank int
	conn *control.Conn[reply, request]
	// lost belongs to the latest run.
	lost    atomic.Pointer[func(int, error)]
	stopped chan struct{}
	// cause is set before gone is closed.
	cause error
	gone  chan struct{}
}

func (s Series) lead(ctx context.Context, point rendezvous.Point, own supervisor, lead Lead) control.Shutdown {
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	joining, cancel := context.WithTimeout(ctx, s.JoinTimeout)
	defer cancel()
	socket, err := point.Listen(joining)
	if err != nil {
		return lead(ctx, nil, RunError{err})
	}
	l := &Leader{address: socket.Addr().String(), key: own.key, followers: make([]*follower, s.Job.WorldSize), cancel: interrupt}
	arrivals := make(chan *follower)
	listener := handshake.NewListener(socket, own.key, func(conn net.Conn) { l.follow(joining, conn, arrivals) })
	served := make(chan struct{})
	go func() {
		defer close(served)
		// Its failure shows as a rank that is missing or lost. A signal must not end it before the report.
		if conn, err := launch.Dial(joining, ownAddress(socket), own.key, s.JoinTimeout); err == nil {
			_, _ = own.serve(context.WithoutCancel(ctx), conn)
		}
	}()
	l.admit(joining, arrivals)
	cancel()
	listener.StopListening()
	point.Close()
	shutdown := lead(ctx, l, absence(ctx, l.followers, s.JoinTimeout))
	l.shutDown(shutdown)
	listener.Close()
	<-served
	return shutdown
}

func (l *Leader) admit(ctx context.Context, arrivals <-chan *follower) {
	for missing := len(l.followers); missing > 0 && ctx.Err() == nil; {
		select {
		case f := <-arrivals:
			if f.rank < 0 || f.rank >= len(l.followers) || l.followers[f.rank] != nil {
				f.conn.Close()
				continue
			}
			l.followers[f.rank] = f
			missing--
		case <-ctx.Done():
		}
	}
}

// follow reads one supervisor's connection until it closes.
func (l *Leader) follow(joining context.Context, socket net.Conn, arrivals chan<- *follower) {
	f := &follower{conn: control.NewConn[reply, request](socket), stopped: make(chan struct{}, 1), gone: make(chan struct{})}
	r, err := f.conn.Receive(f.conn.SendBeat)
	if err != nil {
		return
	}
	f.rank = r.Rank
	select {
	case arrivals <- f:
	case <-joining.Done():
		return
	}
	for err == nil {
		switch r, err = f.conn.Receive(f.conn.SendBeat); {
		case err != nil:
		case r.Interrupted != "":
			l.interrupt(fmt.Errorf("rank %d was %s", f.rank, r.Interrupted))
		case r.Stopped:
			select {
			case f.stopped <- struct{}{}:
			default:
			}
		default:
			f.lose(errors.New(r.Lost))
		}
	}
	f.cause = fmt.Errorf("the process that the launcher started for it is gone: %w", err)
	close(f.gone)
	f.lose(f.cause)
}

// interrupt waits a moment for rank 0's own copy of the signal, which gives the exit code.
func (l *Leader) interrupt(cause error) {
	const spread = 100 * time.Millisecond
	l.interrupted.Store(true)
	time.AfterFunc(spread, func() { l.cancel(cause) })
}

// lose does not wait for a coordinator that is busy, or the beats would stop.
func (f *follower) lose(cause error) {
	if lost := f.lost.Load(); lost != nil {
		go (*lost)(f.rank, cause)
	}
}

// Run is local.Run on the first ranks of the job, with some changes to their variables.
// It takes the Lead's context.
func (l *Leader) Run(ctx context.Context, w *patterns.Workload, options coordinator.Options, variables []string) (*report.Report, error) {
	l.runs++
	needed := l.followers[:w.WorldSize]
	result, err := local.RunAt(ctx, l.address, runKey(l.key, l.runs), w, options, func(_ local.Bootstrap, lost func(int, error)) (func(time.Duration), error) {
		for _, f := range needed {
			f.lost.Store(&lost)
			select {
			case <-f.gone:
				f.lose(f.cause)
			default:
				f.send(request{Start: &startRequest{l.runs, w.WorldSize, variables}})
			}
		}
		return func(timeout time.Duration) { stop(needed, timeout) }, nil
	})
	// Slurm signals the ranks' own processes too, which is no fault of the run.
	if err != nil && l.interrupted.Load() {
		<-ctx.Done()
		err = context.Cause(ctx)
	}
	return result, err
}

// send leaves a failure to the reader, which then fails too.
func (f *follower) send(r request) {
	if f.conn.Send(r) != nil {
		f.conn.Close()
	}
}

// stop returns when the ranks have ended, so that the next run has their GPUs and cores to itself.
func stop(followers []*follower, timeout time.Duration) {
	for _, f := range followers {
		f.send(request{Stop: &timeout})
	}
	waiting, cancel := context.WithTimeout(context.Background(), timeout+cleanUpWait+local.KillWait+control.Silence)
	defer cancel()
	for _, f := range followers {
		select {
		case <-f.stopped:
		case <-f.gone:
		case <-waiting.Done():
			if len(f.stopped) == 0 {
				f.conn.Close()
			} else {
				<-f.stopped
			}
		}
	}
}

// shutDown waits for each to close, since closing first could reset a connection before the request is read.
func (l *Leader) shutDown(shutdown control.Shutdown) {
	joined := slices.DeleteFunc(slices.Clone(l.followers), func(f *follower) bool { return f == nil })
	for _, f := range joined {
		f.send(request{Shutdown: &shutdown})
	}
	waiting, cancel := context.WithTimeout(context.Background(), refusalTimeout)
	defer cancel()
	for _, f := range joined {
		select {
		case <-f.gone:
		case <-waiting.Done():
		}
	}
}
