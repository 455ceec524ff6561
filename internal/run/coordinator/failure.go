package coordinator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/text"
)

func (r *membership) stalled(ctx context.Context, waiting []int, doing string, limit time.Duration) error {
	var late []*member
	for _, rank := range waiting {
		late = append(late, r.members[rank])
	}
	stall := fmt.Sprintf("the run has stalled for %v, with %s still %s", text.Duration(limit), listRanks(late), doing)
	from, to, err := r.findLostNotification(ctx)
	if err != nil {
		return err
	}
	if from != nil {
		return fmt.Errorf("%s: a notification from %v has not reached %v; check the path between them and whether the second is stuck, or raise --timeout", stall, from, to)
	}
	return fmt.Errorf("%s; check the paths between them, or raise --timeout", stall)
}

// findLostNotification returns the first pair of ranks whose counts of
// notifications differ, or nil. The run cannot go on after it.
func (r *membership) findLostNotification(ctx context.Context) (from, to *member, err error) {
	counts := make([][]control.NotificationCount, len(r.members))
	for _, m := range r.members {
		r.send(m, control.Request{CountNotifications: true})
	}
	for deadline, answers := time.After(control.BeatInterval), 0; answers < len(r.members); {
		e, err := r.next(ctx, deadline)
		if errors.Is(err, errDeadline) {
			break
		} else if err != nil {
			return nil, nil, err
		}
		if e.reply.Notifications != nil {
			counts[e.member.Rank] = *e.reply.Notifications
			answers++
		}
	}
	for receiver, peers := range counts {
		for _, got := range peers {
			if got.Peer < 0 || got.Peer >= len(counts) {
				continue
			}
			if slices.ContainsFunc(counts[got.Peer], func(c control.NotificationCount) bool { return c.Peer == receiver && c.Sent > got.Received }) {
				return r.members[got.Peer], r.members[receiver], nil
			}
		}
	}
	return nil, nil, nil
}

// causeWait is how long the news of a death may trail that of its effects.
const causeWait = 200 * time.Millisecond

// firstCause returns the first cause of a failure. A rank's death breaks its peers'
// transfers, and a signal to the whole job kills ranks; either effect can be
// heard of first.
func (r *membership) firstCause(ctx context.Context, first error) error {
	if _, usage := errors.AsType[UsageError](first); usage {
		return first
	}
	lost, _ := errors.AsType[*lostError](first)
	for deadline := time.After(causeWait); lost == nil || !lost.explained; {
		_, err := r.next(ctx, deadline)
		if other, ok := errors.AsType[*lostError](err); ok && (lost == nil || other.rank == lost.rank) {
			lost = other
		} else if errors.Is(err, errDeadline) {
			break
		} else if ctx.Err() != nil {
			// Launchers answer a rank's death by signalling the rest.
			if lost == nil {
				return context.Cause(ctx)
			}
			break
		}
	}
	if stop := clock.LastSuspension(); stop.Length > control.Silence/2 && clock.Now()-stop.Resumed < control.Silence/2 {
		return r.afterSuspension(first, lost, stop.Length)
	}
	if lost == nil {
		return first
	}
	if errors.Is(lost.cause, control.ErrSilent) {
		return r.withOthersSilent(lost)
	}
	return lost
}

// afterSuspension explains a failure that this process meets as it resumes. If it
// stood still alone, every rank has given up on it, and so seems lost.
func (r *membership) afterSuspension(first error, lost *lostError, length time.Duration) error {
	about := length.Round(time.Second)
	who, own := "the coordinator", int64(0)
	if r.hostsRankZero() {
		who, own = r.members[0].String(), 1
	}
	if lost == nil {
		return fmt.Errorf("%w; the job had just been suspended for about %v, which may be the cause", first, about)
	}
	// A connection counts as present until its last event is taken.
	for deadline := time.After(causeWait); ; {
		if _, err := r.next(context.Background(), deadline); errors.Is(err, errDeadline) {
			break
		}
	}
	if r.present.Load() > own || length < control.Silence {
		return fmt.Errorf("%w; this was found when the job resumed, after about %v", lost, about)
	}
	return fmt.Errorf("%s was lost: it was frozen for about %v, and the other ranks have gone, starting with %v; "+
		"they give up after %v, so suspend all of a job's processes together (SIGTSTP does that for a local run)", who, about, lost.member, control.Silence)
}

// hostsRankZero reports whether rank 0 runs in this process, as under a launcher.
func (r *membership) hostsRankZero() bool {
	own := r.members[0]
	return own != nil && own.Host.PID == os.Getpid()
}

// withOthersSilent adds the ranks that have fallen silent along with one,
// since a host or a switch takes many at once.
func (r *membership) withOthersSilent(lost *lostError) error {
	var silent []*member
	remoteAlive := false
	for _, m := range r.members {
		switch {
		case m == nil || m == lost.member:
		case m.quiet():
			silent = append(silent, m)
		case m.Rank != 0 && !m.reached.IsLoopback():
			remoteAlive = true
		}
	}
	// One host that falls silent is no sign that the fault is at this end.
	oneHost := !slices.ContainsFunc(silent, func(m *member) bool { return m.Host.Name != lost.member.Host.Name })
	switch {
	case len(silent) == 0:
		return lost
	case remoteAlive || oneHost || lost.member.reached.IsLoopback():
		return fmt.Errorf("%w; silent too: %s", lost, listRanks(silent))
	}
	return fmt.Errorf("%w; so is every other rank on another host, so the one cut off is probably %v", lost, r.members[0])
}
