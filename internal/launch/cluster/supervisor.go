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

// A request goes from rank 0 to a supervisor. It has one field set.
type request struct {
	Start *startRequest
	// Stop is how long the rank has to end before it is killed.
	Stop     *time.Duration
	Shutdown *control.Shutdown
}

type startRequest struct {
	Run, WorldSize int
	// Variables are changes, as local.Processes takes them.
	Variables []string
}

// A reply goes the other way. The first has only the rank.
type reply struct {
	Rank int
	// Lost says how the rank's process ended, and Stopped follows a Stop.
	Lost    string
	Stopped bool
	// Interrupted says what signal the supervisor itself got.
	Interrupted string
}

// A supervisor starts and stops one rank, as rank 0 requests.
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
	conn := control.NewConn[request, reply](socket)
	defer conn.Close()
	serving, cancel := context.WithCancel(context.Background())
	defer cancel()
	stop := func(time.Duration) {}
	defer func() { stop(cleanUpWait) }()

	err := conn.Send(reply{Rank: s.rank})
	go beat(serving, conn)
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(shutdownWait, conn.Close)
		_ = conn.Send(reply{Interrupted: context.Cause(ctx).Error()}) // Receive fails too.
	})()
	for err == nil {
		var r *request
		switch r, err = conn.Receive(func(control.Beat) error { return nil }); {
		case err != nil:
		case r.Shutdown != nil:
			return *r.Shutdown, nil
		case r.Start != nil:
			bootstrap := local.Bootstrap{Address: socket.RemoteAddr().String(), Key: runKey(s.key, r.Start.Run), Rank: s.rank, WorldSize: r.Start.WorldSize, IP: s.ip}
			stop = local.StartProcess(bootstrap, s.stderr, r.Start.Variables, func(_ int, cause error) {
				_ = conn.Send(reply{Lost: cause.Error()}) // Receive fails too.
			})
		case r.Stop != nil:
			stop(max(*r.Stop, cleanUpWait))
			err = conn.Send(reply{Stopped: true})
		}
	}
	return control.Shutdown{}, RunError{cmp.Or(context.Cause(ctx), fmt.Errorf("rank %d has lost rank 0, the coordinator: %w", s.rank, err))}
}

func beat(ctx context.Context, conn *control.Conn[request, reply]) {
	for conn.SendBeat(control.Beat{}) == nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(control.BeatInterval):
		}
	}
}
