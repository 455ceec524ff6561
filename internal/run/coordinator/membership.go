package coordinator

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/placement"
	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/internal/sys/handshake"
)

// A member is a rank that has joined.
type member struct {
	control.Hello
	conn *control.CoordinatorConn
	// reached is the coordinator's address as the rank reached it.
	reached netip.Addr
	// lastBeat is the clock.Now of its latest heartbeat.
	lastBeat atomic.Int64

	capabilities control.Capabilities
	gpu          *cuda.Device
	allocator    string
	found        control.Placed
	// binding is nil for a rank that had no need of one.
	binding *placement.Binding
	// offRail lists, in order, the peers that it notifies over TCP.
	offRail []int
	// spins is whether it has a core to itself.
	spins bool
	// roundTrip is the quickest over its control connection.
	roundTrip time.Duration
	// These two belong to the clockTable.
	clock     *hostClock
	conflicts int
	// site and storage are set for a rank that reads or writes.
	site    storage.Site
	storage storage.Facts
}

func (m *member) String() string {
	return fmt.Sprintf("rank %d (host %q, pid %d)", m.Rank, m.Host.Name, m.Host.PID)
}

// quiet reports whether it has missed several heartbeats.
func (m *member) quiet() bool {
	return clock.Left(time.Duration(m.lastBeat.Load()), control.Silence/2) < 0
}

// An event is a member's arrival, its reply, or the error that ended it.
type event struct {
	member *member
	reply  *control.Reply
	err    error
}

// A membership holds the connections to the ranks. Each has a goroutine that turns
// what it reads into events for the one goroutine that leads the run.
type membership struct {
	// onStall hears of each time that a rank stood still.
	onStall func(rank int, stall clock.Stall)
	// onBroken hears of a transport's failure that its rank has survived. Until they
	// are cleared, the ranks in dropped get no requests.
	onBroken    func(m *member, reason string) error
	dropped     map[int]bool
	fingerprint control.Fingerprint
	// digest stands for the fingerprint's Workload, which is hashed on first use:
	// before the run, only ranks that read the config themselves need it.
	digest   func() string
	timeout  time.Duration
	listener *handshake.Listener
	// members is indexed by rank, and nil where one has not joined.
	members []*member
	events  chan event
	// horizon is the latest of the ranks' horizons.
	horizon atomic.Int64
	clocks  clockTable

	// shutdown is set before over is closed.
	shutdown control.Shutdown
	over     chan struct{}
	// arrived counts the ranks that have said hello, and present those of them
	// whose connections are open.
	arrived, present atomic.Int64
	// seen holds the numbers of those ranks, so that a duplicate counts once.
	seen sync.Map
	// complete is whether every rank joined.
	complete atomic.Bool
}

func newMembership(fingerprint control.Fingerprint, timeout time.Duration) *membership {
	return &membership{
		fingerprint: fingerprint, timeout: timeout,
		members: make([]*member, fingerprint.WorldSize),
		events:  make(chan event, fingerprint.WorldSize),
		over:    make(chan struct{}),
	}
}

func (r *membership) post(e event) {
	select {
	case r.events <- e:
	case <-r.over:
	}
}

// serveRank reads one rank's connection until it closes.
func (r *membership) serveRank(conn net.Conn) {
	local, _ := netip.ParseAddrPort(conn.LocalAddr().String())
	m := &member{conn: control.NewConn[control.Reply, control.Request](conn), reached: local.Addr().Unmap()}
	answer := func(beat control.Beat) error {
		beat.Answered = clock.Now()
		m.lastBeat.Store(int64(beat.Answered))
		for seen := r.horizon.Load(); int64(beat.Horizon) > seen && !r.horizon.CompareAndSwap(seen, int64(beat.Horizon)); {
			seen = r.horizon.Load()
		}
		beat.Clock = r.clocks.onBeat(m, beat.Clock, beat.Asked)
		return m.conn.SendBeat(beat)
	}
	first, err := m.conn.Receive(answer)
	if err != nil || first.Hello == nil {
		return
	}
	m.Hello = *first.Hello
	m.lastBeat.Store(int64(clock.Now()))
	r.present.Add(1)
	defer r.present.Add(-1)
	if _, again := r.seen.LoadOrStore(m.Rank, true); !again {
		r.arrived.Add(1)
	}
	// Nobody reads events while the report is written.
	late := r.complete.Load()
	gone := make(chan struct{})
	defer close(gone)
	go func() {
		if late {
			r.rejectDuplicate(m)
			return
		}
		select {
		case <-r.over:
			_ = m.conn.Send(control.Request{Shutdown: &r.shutdown})
		case <-gone:
		}
	}()
	if !late {
		r.post(event{member: m})
	}
	for err == nil {
		var reply *control.Reply
		reply, err = m.conn.Receive(answer)
		r.post(event{m, reply, err})
	}
}

// Lost tells the coordinator that a rank's process has ended, for a launcher
// that knows it first or knows why. Any goroutine may call it.
func (r *membership) Lost(rank int, cause error) {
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

// A rankFailure is a rank's own word that it cannot go on.
type rankFailure struct {
	member *member
	reason string
}

func (e *rankFailure) Error() string { return fmt.Sprintf("%v failed: %s", e.member, e.reason) }

// next returns the next reply of a member, the next arrival with no reply, or
// the error that ends the run. At the deadline it returns errDeadline.
func (r *membership) next(ctx context.Context, deadline <-chan time.Time) (event, error) {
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
				r.rejectDuplicate(e.member)
			case arrival:
				return e, nil
			case !r.admitted(e.member):
			case e.err != nil:
				return e, &lostError{rank: e.member.Rank, member: e.member, cause: e.err}
			case e.reply.Failure != "":
				return e, &rankFailure{e.member, e.reply.Failure}
			default:
				return e, nil
			}
		}
	}
}

var errDeadline = errors.New("deadline passed")

func (r *membership) admitted(m *member) bool {
	return m.Rank >= 0 && m.Rank < len(r.members) && r.members[m.Rank] == m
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
