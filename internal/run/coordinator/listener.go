package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/sys/handshake"
)

// A Listener is how ranks come to a coordinator, which takes over the listener.
type Listener struct {
	Listener net.Listener
	Key      []byte
	// AllJoined, if set, is called once every rank has joined.
	AllJoined func()
}

func (r *membership) open(listener Listener) {
	r.listener = handshake.NewListener(listener.Listener, listener.Key, r.serveRank)
}

// rejectDuplicate refuses a rank that arrives when the run has all of its own.
func (r *membership) rejectDuplicate(m *member) {
	reason := fmt.Sprintf("%v is a duplicate: the run at this address already has all its ranks", m)
	go func() {
		_ = m.conn.Send(control.Request{Shutdown: &control.Shutdown{ExitCode: control.ExitUsage, Reason: reason}})
	}()
}

func (r *membership) join(ctx context.Context, timeout time.Duration) error {
	deadline := time.After(timeout)
	for range r.members {
		e, err := r.next(ctx, deadline)
		if errors.Is(err, errDeadline) {
			return cmp.Or(control.Missing(r.members, timeout, int(r.listener.Refused())), err)
		}
		if err == nil {
			err = r.admit(ctx, e.member)
		}
		if err != nil {
			return err
		}
	}
	r.complete.Store(true)
	return nil
}

func (r *membership) admit(ctx context.Context, m *member) error {
	theirs, ours := m.Fingerprint, r.fingerprint
	switch {
	case theirs.Version != ours.Version:
		return r.blame(ctx, m, versions)
	case m.Unable != "":
		return usagef("%v cannot run: %s", m, m.Unable)
	case theirs.WorldSize != ours.WorldSize:
		return r.blame(ctx, m, worldSizes)
	case m.Rank < 0 || m.Rank >= ours.WorldSize:
		return usagef("%v has a different config or launcher: the world size is %d", m, ours.WorldSize)
	case r.members[m.Rank] != nil:
		return usagef("rank %d is a duplicate: both %v and %v claim it", m.Rank, r.members[m.Rank], m)
	case theirs.Workload != "" && theirs.Workload != r.digest():
		return r.blame(ctx, m, workloads)
	case theirs.Settings != "" && theirs.Settings != ours.Settings:
		return r.blame(ctx, m, settings)
	}
	r.members[m.Rank] = m
	return nil
}

// Shutdown ends every rank, and closes the listener.
func (r *membership) Shutdown(shutdown control.Shutdown) { r.shutDown(shutdown, len(r.members)) }

func (r *membership) shutDown(shutdown control.Shutdown, expected int) {
	// A rank's next run may connect as soon as it is shut down from this one.
	if r.complete.Load() {
		r.listener.StopListening()
	}
	r.shutdown = shutdown
	close(r.over)
	// Ranks that are yet to come should hear of the failure too. Closing on one
	// that is here could reset its connection before it has read the shutdown.
	limit := time.Second
	if shutdown.ExitCode == control.ExitOK || shutdown.ExitCode == control.ExitUsage {
		limit = 5 * time.Second
	}
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if r.arrived.Load() >= int64(expected) && r.present.Load() == 0 {
			break
		}
	}
	r.listener.Close()
}

// Refuse stands in for a coordinator that cannot run. For a little while it
// shuts down ranks as they come, until it has seen so many.
func Refuse(listener Listener, ranks int, shutdown control.Shutdown) {
	r := newMembership(control.Fingerprint{}, 0)
	r.open(listener)
	r.shutDown(shutdown, ranks)
}
