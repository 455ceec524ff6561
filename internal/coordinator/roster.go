package coordinator

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ctperf/ctperf/internal/clock"
	"github.com/ctperf/ctperf/internal/control"
	"github.com/ctperf/ctperf/internal/cuda"
	"github.com/ctperf/ctperf/internal/handshake"
)

// A member is a rank that has joined.
type member struct {
	control.Hello
	conn *control.CoordinatorEnd
	// reached is the coordinator's address as the rank reached it.
	reached netip.Addr

	equipment control.Equipment
	gpu       *cuda.Device
	// These two are valid once synced.
	roundTrip, uncertainty time.Duration
	synced                 bool
}

func (m *member) String() string {
	return fmt.Sprintf("rank %d (host %q, pid %d)", m.Rank, m.Host.Name, m.Host.PID)
}

// An event is a member's arrival, its reply, or the error that ended it.
type event struct {
	member *member
	reply  *control.Reply
	err    error
}

// A roster holds the connections to the ranks. Each has a goroutine that turns
// what it reads into events for the one goroutine that leads the run.
type roster struct {
	terms   control.Terms
	timeout time.Duration
	gate    *handshake.Gate
	// members is indexed by rank, and nil where one has not joined.
	members []*member
	events  chan event
	// horizon is the latest of the ranks' horizons.
	horizon atomic.Int64

	// dismissal is set before over is closed.
	dismissal control.Dismiss
	over      chan struct{}
	// present counts the connections that have yet to close.
	present atomic.Int64
	// complete is whether every rank joined.
	complete atomic.Bool
}

func newRoster(terms control.Terms, timeout time.Duration) *roster {
	return &roster{
		terms: terms, timeout: timeout,
		members: make([]*member, terms.WorldSize),
		events:  make(chan event, terms.WorldSize),
		over:    make(chan struct{}),
	}
}

func (r *roster) open(listener net.Listener, key []byte) {
	r.gate = handshake.NewGate(listener, key, r.attend)
}

func (r *roster) post(e event) {
	select {
	case r.events <- e:
	case <-r.over:
	}
}

// attend reads one rank's connection until it closes.
func (r *roster) attend(conn net.Conn) {
	local, _ := netip.ParseAddrPort(conn.LocalAddr().String())
	m := &member{conn: control.NewConn[control.Reply, control.Order](conn), reached: local.Addr().Unmap()}
	answer := func(beat control.Beat) error {
		beat.Answered = clock.Now()
		for seen := r.horizon.Load(); int64(beat.Horizon) > seen && !r.horizon.CompareAndSwap(seen, int64(beat.Horizon)); {
			seen = r.horizon.Load()
		}
		return m.conn.SendBeat(beat)
	}
	first, err := m.conn.Receive(answer)
	if err != nil || first.Hello == nil {
		return
	}
	m.Hello = *first.Hello
	r.present.Add(1)
	defer r.present.Add(-1)
	gone := make(chan struct{})
	defer close(gone)
	go func() {
		select {
		case <-r.over:
			_ = m.conn.Send(control.Order{Dismiss: &r.dismissal})
		case <-gone:
		}
	}()
	r.post(event{member: m})
	for err == nil {
		var reply *control.Reply
		reply, err = m.conn.Receive(answer)
		r.post(event{m, reply, err})
	}
}

// Lost tells the coordinator that a rank's process has ended, for a launcher
// that knows it first or knows why. Any goroutine may call it.
func (r *roster) Lost(rank int, cause error) {
	r.post(event{err: &lostError{rank: rank, cause: cause, explained: true}})
}

// A lostError is a rank that is gone without a word.
type lostError struct {
	rank   int
	member *member
	cause  error
	// explained is whether the cause is more than a guess from the connection.
	explained bool
}

func (e *lostError) Error() string {
	if e.member == nil {
		return fmt.Sprintf("rank %d was lost before it joined: %v", e.rank, e.cause)
	}
	return fmt.Sprintf("%v was lost: %v", e.member, e.cause)
}

// next returns the next reply of a member, the next arrival with no reply, or
// the error that ends the run. At the deadline it returns errDeadline.
func (r *roster) next(ctx context.Context, deadline <-chan time.Time) (event, error) {
	for {
		select {
		case <-ctx.Done():
			return event{}, context.Cause(ctx)
		case <-deadline:
			return event{}, errDeadline
		case e := <-r.events:
			if lost, ok := errors.AsType[*lostError](e.err); ok {
				lost.member = r.members[lost.rank]
				return e, lost
			}
			switch arrival := e.reply == nil && e.err == nil; {
			case arrival && r.complete.Load():
				r.turnAway(e.member)
			case arrival:
				return e, nil
			case !r.admitted(e.member):
			case e.err != nil:
				return e, &lostError{rank: e.member.Rank, member: e.member, cause: e.err}
			case e.reply.Failure != "":
				return e, fmt.Errorf("%v failed: %s", e.member, e.reply.Failure)
			default:
				return e, nil
			}
		}
	}
}

var errDeadline = errors.New("deadline passed")

func (r *roster) admitted(m *member) bool {
	return m.Rank >= 0 && m.Rank < len(r.members) && r.members[m.Rank] == m
}

// turnAway refuses a rank that arrives when the run has all of its own.
func (r *roster) turnAway(m *member) {
	reason := fmt.Sprintf("%v is a duplicate: the run at this address already has all its ranks", m)
	go func() {
		_ = m.conn.Send(control.Order{Dismiss: &control.Dismiss{ExitCode: control.ExitUsage, Reason: reason}})
	}()
}

func (r *roster) join(ctx context.Context, timeout time.Duration) error {
	deadline := time.After(timeout)
	for range r.members {
		e, err := r.next(ctx, deadline)
		if errors.Is(err, errDeadline) {
			var missing []int
			for rank, m := range r.members {
				if m == nil {
					missing = append(missing, rank)
				}
			}
			return fmt.Errorf("%s did not join within %v; check that every rank starts and can reach the coordinator, or raise --join-timeout",
				listRanks(missing), timeout)
		}
		if err == nil {
			err = r.admit(e.member)
		}
		if err != nil {
			return err
		}
	}
	r.complete.Store(true)
	return nil
}

func (r *roster) admit(m *member) error {
	theirs, ours := m.Terms, r.terms
	switch {
	case theirs.Version != ours.Version:
		return usagef("%v runs ctperf %q and the coordinator %q; use one build on every host", m, theirs.Version, ours.Version)
	case theirs.WorldSize != ours.WorldSize || m.Rank < 0 || m.Rank >= ours.WorldSize:
		return usagef("%v has a different config or launcher: its world size is %d and the coordinator's %d", m, theirs.WorldSize, ours.WorldSize)
	case r.members[m.Rank] != nil:
		return usagef("rank %d is a duplicate: both %v and %v claim it", m.Rank, r.members[m.Rank], m)
	case theirs.Workload != "" && theirs.Workload != ours.Workload:
		return usagef("%v has a different config: its workload's digest is %.12q and the coordinator's %.12q; give every rank the same files and flags",
			m, theirs.Workload, ours.Workload)
	case theirs.Settings != "" && theirs.Settings != ours.Settings:
		return usagef("%v has a different config: it has %q and the coordinator %q; give every rank the same files and flags",
			m, theirs.Settings, ours.Settings)
	}
	r.members[m.Rank] = m
	return nil
}

// listRanks names a few ranks and counts the rest.
func listRanks[T any](ranks []T) string {
	const shown = 8
	var names []string
	for _, rank := range ranks[:min(len(ranks), shown)] {
		names = append(names, "rank "+strings.TrimPrefix(fmt.Sprint(rank), "rank "))
	}
	if len(ranks) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(ranks)-shown)
	}
	return strings.Join(names, ", ")
}

// Dismiss ends every rank with an exit code, and closes the listener.
func (r *roster) Dismiss(exitCode int) {
	r.dismissal = control.Dismiss{ExitCode: exitCode}
	close(r.over)
	if r.gate == nil {
		return
	}
	// Closing first could reset a connection before its rank has read the code.
	patience := 10 * time.Second
	if exitCode != 0 {
		patience = time.Second
	}
	for deadline := time.Now().Add(patience); r.present.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	_ = r.gate.Close()
}
