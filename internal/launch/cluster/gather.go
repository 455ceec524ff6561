package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/ctperf/ctperf/internal/launch"
	"github.com/ctperf/ctperf/internal/launch/rendezvous"
	"github.com/ctperf/ctperf/internal/sys/handshake"
)

// A contribution is what one rank brings to Gather.
type contribution[T any] struct {
	Rank, WorldSize int
	Value           T
}

// mostContribution is far above what a host says of itself.
const mostContribution = 16 << 20

// Gather brings a value from each rank to rank 0, and returns its answer in all
// ranks. Rank 0 answers at the timeout even if values are missing, which are then nil.
// It also learns of each process that does not fit the job, whose world size must be known.
// A run of the same job may follow. Errors are as those of Member.Run.
func Gather[T, A any](ctx context.Context, job *launch.Job, o Options, timeout time.Duration, own T, answer func(byRank []*T, refused []string) A) (answered A, err error) {
	point, key, _, err := o.rendezvousFor(job, "/gather")
	if err != nil {
		return answered, err
	}
	defer point.Close()
	if job.Rank != 0 {
		if answered, err = contribute[A](ctx, point, timeout, contribution[T]{job.Rank, job.WorldSize, own}); err != nil {
			err = RunError{err}
		}
		return answered, err
	}
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	socket, err := point.Listen(waiting)
	if err != nil {
		return answered, RunError{err}
	}
	arrivals, ready, replied := make(chan contribution[T]), make(chan struct{}), make(chan struct{})
	listener := handshake.NewListener(socket, key, func(conn net.Conn) {
		var c contribution[T]
		if conn.SetDeadline(time.Now().Add(timeout+refusalTimeout)) != nil || json.NewDecoder(io.LimitReader(conn, mostContribution)).Decode(&c) != nil {
			return
		}
		select {
		case arrivals <- c:
			<-ready
			// A rank that has gone fails the run that follows, if one does.
			_ = json.NewEncoder(conn).Encode(answered)
			replied <- struct{}{}
		case <-ready:
		}
	})
	defer listener.Close()
	byRank, refused, waiters := collect(waiting, job.WorldSize, &own, arrivals)
	// The run may listen at the same address.
	listener.StopListening()
	point.Close()
	answered = answer(byRank, refused)
	close(ready)
	for range waiters {
		<-replied
	}
	return answered, context.Cause(ctx)
}

// collect also counts the ranks that wait for an answer, among them any duplicates.
func collect[T any](ctx context.Context, worldSize int, own *T, arrivals <-chan contribution[T]) (byRank []*T, refused []string, waiters int) {
	byRank = make([]*T, worldSize)
	byRank[0] = own
	for missing := worldSize - 1; missing > 0 && ctx.Err() == nil; {
		select {
		case c := <-arrivals:
			waiters++
			switch {
			case c.WorldSize != worldSize || c.Rank < 0 || c.Rank >= worldSize:
				refused = append(refused, fmt.Sprintf("rank %d has the world size %d, and rank 0 has %d", c.Rank, c.WorldSize, worldSize))
			case byRank[c.Rank] != nil:
				refused = append(refused, fmt.Sprintf("two processes are rank %d", c.Rank))
			default:
				byRank[c.Rank] = &c.Value
				missing--
			}
		case <-ctx.Done():
		}
	}
	return byRank, refused, waiters
}

func contribute[A, T any](ctx context.Context, point rendezvous.Point, timeout time.Duration, c contribution[T]) (answered A, err error) {
	joining, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := point.Join(joining)
	if err != nil {
		return answered, fmt.Errorf("rank 0 was not to be found at %v within %v: %w", point, timeout, err)
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	err = errors.Join(conn.SetDeadline(time.Now().Add(timeout+refusalTimeout)), json.NewEncoder(conn).Encode(c))
	if err == nil {
		err = json.NewDecoder(conn).Decode(&answered)
	}
	if err != nil {
		return answered, fmt.Errorf("rank 0 did not answer: %w", err)
	}
	return answered, nil
}
