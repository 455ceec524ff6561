package cluster

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strconv"
	"time"

	"github.com/ctperf/ctperf/internal/launch/local"
	"github.com/ctperf/ctperf/internal/launch/rendezvous"
	"github.com/ctperf/ctperf/internal/run/control"
)

// An order goes from rank 0 to a supervisor. It has one field set.
type order struct {
	Start *startOrder
	// Stop is how long the rank has to end before it is killed.
	Stop     *time.Duration
	Shutdown *control.Shutdown
}

type startOrder struct {
	Run, WorldSize int
	// Variables are changes, as local.Processes takes them.
	Variables []string
}

// An answer goes the other way. The first has only the rank.
type answer struct {
	Rank int
	// Lost says how the rank's process ended, and Stopped follows a Stop.
	Lost    string
	Stopped bool
	// Interrupted says what signal the supervisor itself got.
	Interrupted string
}

// A supervisor starts and stops one rank, as rank 0 orders.
type supervisor struct {
	rank   int
	key    []byte
	ip     netip.Addr
	stderr io.Writer
}

// runKey keeps the rank of one run out of the next, at the same address.
func runKey(key []byte, run int) string {
	return hex.EncodeToString(rendezvous.Key(string(key), strconv.Itoa(run)))
}

// cleanUpWait lets a rank of a failed run remove its storage files, which rank 0 cannot reach.
const cleanUpWait = 2 * time.Second

// shutdownWait is how long an interrupted supervisor waits for rank 0 to end the job.
const shutdownWait = 15 * time.Second

// serve returns when rank 0 ends the job or is lost. If ctx ends, it tells rank 0 and
// waits, since a launcher may kill rank 0 and its result as soon as another process exits.
func (s supervisor) serve(ctx context.Context, socket net.Conn) (control.Shutdown, error) {
	conn := control.NewConn[order, answer](socket)
	defer conn.Close()
	serving, cancel := context.WithCancel(context.Background())
	defer cancel()
	stop := func(time.Duration) {}
	defer func() { stop(cleanUpWait) }()

	err := conn.Send(answer{Rank: s.rank})
	go beat(serving, conn)
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(shutdownWait, conn.Close)
		_ = conn.Send(answer{Interrupted: context.Cause(ctx).Error()}) // Receive fails too.
	})()
	for err == nil {
		var o *order
		switch o, err = conn.Receive(func(control.Beat) error { return nil }); {
		case err != nil:
		case o.Shutdown != nil:
			return *o.Shutdown, nil
		case o.Start != nil:
			bootstrap := local.Bootstrap{Address: socket.RemoteAddr().String(), Key: runKey(s.key, o.Start.Run), Rank: s.rank, WorldSize: o.Start.WorldSize, IP: s.ip}
			stop = local.Process(s.stderr, o.Start.Variables...)(bootstrap, func(_ int, cause error) {
				_ = conn.Send(answer{Lost: cause.Error()}) // Receive fails too.
			})
		case o.Stop != nil:
			stop(max(*o.Stop, cleanUpWait))
			err = conn.Send(answer{Stopped: true})
		}
	}
	return control.Shutdown{}, RunError{cmp.Or(context.Cause(ctx), fmt.Errorf("rank %d has lost rank 0, the coordinator: %w", s.rank, err))}
}

func beat(ctx context.Context, conn *control.Conn[order, answer]) {
	for conn.SendBeat(control.Beat{}) == nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(control.BeatInterval):
		}
	}
}
