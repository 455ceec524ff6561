package coordinator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/sys/clock"
)

// An exchange is one request for each of some ranks.
type exchange struct {
	// doing completes "rank 3 is still …".
	doing string
	ranks []int
	// background is whether it is for their workers of background traffic.
	background bool
	request    func(rank int) control.Request
	// allowance is how long the ranks may take with no sign of progress,
	// beyond the time of one transfer.
	allowance time.Duration
	// holdUp, if set, stands for doing and allowance in a request of several stages.
	holdUp func() holdUp
	// onReply may be nil.
	onReply func(m *member, reply *control.Reply) error
}

// A holdUp is what an exchange has been waiting for, since an instant.
type holdUp struct {
	doing     string
	ranks     []int
	since     time.Duration
	allowance time.Duration
}

func same(request control.Request) func(int) control.Request {
	return func(int) control.Request { return request }
}

// broadcast sends the requests and waits for every reply.
func (r *membership) broadcast(ctx context.Context, q exchange) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	waiting := make(map[int]bool, len(q.ranks))
	for _, rank := range r.remaining(q.ranks) {
		waiting[rank] = true
		request := q.request(rank)
		request.Background = q.background
		r.send(r.members[rank], request)
	}
	// A rank's own timeout, which can name a peer, fires well before this one.
	patience := r.timeout + 3*control.BeatInterval
	began, timer := clock.Now(), time.NewTimer(q.allowance+patience)
	defer timer.Stop()
	for len(waiting) > 0 {
		e, err := r.next(ctx, timer.C)
		if errors.Is(err, errDeadline) {
			h := holdUp{q.doing, slices.Sorted(maps.Keys(waiting)), began, q.allowance}
			if q.holdUp != nil {
				h = q.holdUp()
			}
			if left := clock.Left(max(began, h.since, time.Duration(r.horizon.Load())), h.allowance+patience); left > 0 {
				// The next stage may have no allowance.
				timer.Reset(min(left, q.allowance+patience))
				continue
			}
			return r.stalled(ctx, h.ranks, h.doing, h.allowance+patience)
		} else if err != nil {
			return err
		}
		if !waiting[e.member.Rank] {
			return fmt.Errorf("%v answered a request that it was not given", e.member)
		}
		delete(waiting, e.member.Rank)
		for _, stall := range e.reply.Stalls {
			r.onStall(e.member.Rank, stall)
		}
		if err := r.take(e, q); err != nil {
			return fmt.Errorf("%v: %w", e.member, err)
		}
	}
	return nil
}

func (r *membership) take(e event, q exchange) error {
	switch {
	case e.reply.Broken != "" && r.onBroken == nil:
		return errProtocol
	case e.reply.Broken != "":
		return r.onBroken(e.member, e.reply.Broken)
	case q.onReply != nil:
		return q.onReply(e.member, e.reply)
	}
	return nil
}

// send never blocks on a rank. The long requests, which a frozen rank's socket
// might not hold, go from goroutines of their own.
func (r *membership) send(m *member, request control.Request) {
	_, request.Clock = r.clocks.of(m)
	deliver := func() {
		// Of a broken connection, its reader gives the better account.
		if err := m.conn.Send(request); err != nil && !errors.Is(err, control.ErrClosed) {
			go r.post(event{member: m, err: err})
		}
	}
	if request.Open != nil || request.Connect != nil {
		go deliver()
	} else {
		deliver()
	}
}
