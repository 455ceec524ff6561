// Package local runs a workload's ranks on this host, as processes or as
// goroutines. Either way they join the coordinator over a socket.
package local

import (
	"context"
	"crypto/rand"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/ctperf/ctperf/internal/launch"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/coordinator"
	"github.com/ctperf/ctperf/internal/run/rank"
	"github.com/ctperf/ctperf/internal/version"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// A Starter starts every rank with its own copy of the bootstrap info, and calls
// lost for one that ends. Its stop waits for them all to end, up to a timeout.
// After an error it has started none.
type Starter func(bootstrap Bootstrap, lost func(rank int, cause error)) (stop func(timeout time.Duration), err error)

// A Bootstrap is all that a rank started by its coordinator needs to join.
type Bootstrap struct {
	Address         string
	Key             string
	Rank, WorldSize int
	// IP, if set, is where peers reach the rank.
	IP netip.Addr
}

// Run checks a workload, and runs it on ranks that it starts and ends. It is the
// one entry for the command and for engine.Run, which differ only in their
// Starter. The report is nil if the workload or the options are refused.
func Run(ctx context.Context, w *patterns.Workload, options coordinator.Options, start Starter) (*report.Report, error) {
	return RunAt(ctx, "127.0.0.1:0", rand.Text(), w, options, start)
}

// RunAt is Run with the coordinator at an address, for a Starter that reaches other hosts.
func RunAt(ctx context.Context, address, key string, w *patterns.Workload, options coordinator.Options, start Starter) (*report.Report, error) {
	c, err := coordinator.New(w, options)
	if err == nil {
		err = c.CheckSamples()
	}
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return c.Abandon(ctx, err)
	}
	// A failed run's shutdown goes on for a while, and the next run may need the address.
	defer func() { _ = listener.Close() }()
	stop, err := start(Bootstrap{Address: listener.Addr().String(), Key: key, WorldSize: w.WorldSize}, c.Lost)
	if err != nil {
		return c.Abandon(ctx, err)
	}
	result, err := c.Run(ctx, coordinator.Listener{Listener: listener, Key: []byte(key)})
	if err != nil {
		// Nobody reads these ranks' exit codes, and one may be frozen.
		go c.Shutdown(control.Shutdown{ExitCode: control.ExitRunFailed})
		stop(0)
	} else {
		c.Shutdown(control.Shutdown{})
		stop(10 * time.Second)
	}
	c.CleanUp()
	return result, err
}

// Goroutines runs the ranks in this process.
func Goroutines(wrap rank.Wrapper) Starter {
	return func(bootstrap Bootstrap, lost func(int, error)) (func(time.Duration), error) {
		if err := checkRoom(bootstrap.WorldSize, files()); err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(context.Background())
		var running sync.WaitGroup
		for bootstrap.Rank = 0; bootstrap.Rank < bootstrap.WorldSize; bootstrap.Rank++ {
			own := bootstrap
			running.Go(func() {
				if err := serve(ctx, own, wrap); err != nil {
					lost(own.Rank, err)
				}
			})
		}
		// Serve bounds its own wait once it is shut down or cancelled.
		return func(time.Duration) { cancel(); running.Wait() }, nil
	}
}

func serve(ctx context.Context, bootstrap Bootstrap, wrap rank.Wrapper) error {
	conn, err := launch.Dial(ctx, bootstrap.Address, []byte(bootstrap.Key), time.Minute)
	if err != nil {
		return err
	}
	fingerprint := control.Fingerprint{Version: version.String(), WorldSize: bootstrap.WorldSize}
	_, err = rank.Serve(ctx, conn, rank.Config{Rank: bootstrap.Rank, Fingerprint: fingerprint, Key: []byte(bootstrap.Key), IP: bootstrap.IP, Wrap: wrap})
	return err
}
