// Package cluster runs this process as one rank of a job that a cluster
// launcher started. Rank 0 also holds the coordinator.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/ctperf/ctperf/internal/launch"
	"github.com/ctperf/ctperf/internal/launch/rendezvous"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/coordinator"
	"github.com/ctperf/ctperf/internal/run/rank"
	"github.com/ctperf/ctperf/internal/version"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// A Member is this process's part in a job.
type Member struct {
	job         *launch.Job
	rank        rank.Config
	Rendezvous  rendezvous.Point
	joinTimeout time.Duration
	// unable is why it cannot run, if it cannot.
	unable error
}

// NewMember fails only if it cannot tell where the rendezvous is. A rank with
// any other fault still joins, to end the job at once.
func NewMember(job *launch.Job, o Options, joinTimeout time.Duration, wrap rank.Wrapper) (m *Member, err error) {
	rank.ClaimThreads()
	if job.Rank != 0 {
		rank.KeepHeapSmall()
	}
	m = &Member{job: job, joinTimeout: joinTimeout, rank: rank.Config{
		Rank: job.Rank, Key: keyOf(job), Wrap: wrap,
		Fingerprint: control.Fingerprint{Version: version.String(), WorldSize: job.WorldSize},
	}}
	if o.Interface != "" {
		m.rank.IP, m.unable = rendezvous.InterfaceIP(o.Interface)
	}
	m.Rendezvous, err = o.point(job, m.rank.Key, m.rank.IP)
	return m, err
}

// A Conclusion deals with the result in rank 0, and says how all ranks are to
// end. The report is nil if rank 0 could not run.
type Conclusion func(*report.Report, error) control.Shutdown

// A RunError is a failure to reach rank 0, or the loss of it. Run's other errors
// are faults in what was asked for.
type RunError struct{ Cause error }

func (e RunError) Error() string { return e.Cause.Error() }

// Run is local.Run for one rank of a job, and returns how rank 0 ended the job.
// badInput is the error, if any, from reading the config and the flags; w may
// then be nil.
//
// Rank 0 concludes before it shuts the others down, since a launcher kills the
// rest when one exits with an error.
func (m *Member) Run(ctx context.Context, w *patterns.Workload, options coordinator.Options, badInput error, conclude Conclusion) (control.Shutdown, error) {
	defer m.Rendezvous.Close()
	if w != nil {
		m.rank.Fingerprint.WorldSize = cmp.Or(m.job.WorldSize, w.WorldSize)
	}
	var c *coordinator.Coordinator
	if badInput == nil {
		c, badInput = m.newCoordinator(w, options)
	}
	m.unable = errors.Join(badInput, m.unable)
	if m.unable == nil {
		m.rank.Fingerprint = c.Fingerprint()
	}
	switch {
	case m.job.Rank != 0:
		return m.follow(ctx)
	case m.unable != nil:
		return m.refuse(ctx, conclude(nil, m.unable)), nil
	}
	return m.lead(ctx, c, conclude)
}

func (m *Member) newCoordinator(w *patterns.Workload, options coordinator.Options) (*coordinator.Coordinator, error) {
	c, err := coordinator.New(w, options)
	switch job := m.job; {
	case err != nil:
		return nil, err
	case job.WorldSize != 0 && job.WorldSize != w.WorldSize:
		return nil, job.Explain(fmt.Errorf("the config has %d ranks, but the world size by %s is %d; start one process a rank", w.WorldSize, job.Launcher, job.WorldSize))
	case job.Rank >= w.WorldSize:
		return nil, fmt.Errorf("the config has %d ranks, but this is rank %d by %s; start one process a rank", w.WorldSize, job.Rank, job.Launcher)
	case job.Rank == 0:
		return c, c.CheckSamples()
	}
	return c, nil
}

// refusalTimeout is how long a rank that cannot run tries to tell the others,
// so that they need not wait for it.
const refusalTimeout = 5 * time.Second

// lead runs the coordinator and rank 0. If another rank 0 leads already, the
// report is left to that one: lead returns an error, and does not conclude.
func (m *Member) lead(ctx context.Context, c *coordinator.Coordinator, conclude Conclusion) (control.Shutdown, error) {
	listener, err := m.listen(ctx, m.joinTimeout)
	if duplicate, ok := errors.AsType[rendezvous.DuplicateError](err); ok {
		if duplicate.SameJob {
			// The other would wait for the rank that this one should have been.
			m.unable = duplicate
			_, _ = m.follow(ctx)
		}
		return control.Shutdown{}, duplicate
	} else if err != nil {
		return conclude(c.Abandon(ctx, err)), nil
	}
	served := make(chan struct{})
	own, stop := context.WithCancel(context.Background())
	go func() {
		defer close(served)
		conn, err := launch.Dial(own, ownAddress(listener), m.rank.Key, m.joinTimeout)
		if err == nil {
			_, err = rank.Serve(own, conn, m.rank)
		}
		if err != nil {
			c.Lost(0, err)
		}
	}()
	shutdown := conclude(c.Run(ctx, coordinator.Listener{Listener: listener, Key: m.rank.Key, AllJoined: m.Rendezvous.Close}))
	c.Shutdown(shutdown)
	stop()
	<-served
	c.CleanUp()
	return shutdown, nil
}

func (m *Member) listen(ctx context.Context, timeout time.Duration) (net.Listener, error) {
	listening, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	listener, err := m.Rendezvous.Listen(listening)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return listener, err
}

func ownAddress(listener net.Listener) string {
	address := listener.Addr().(*net.TCPAddr).AddrPort()
	if address.Addr().Unmap().IsUnspecified() {
		address = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), address.Port())
	}
	return address.String()
}

// refuse is lead for a rank 0 that cannot run: it shuts down the other ranks as
// they come.
func (m *Member) refuse(ctx context.Context, shutdown control.Shutdown) control.Shutdown {
	// If neither the launcher nor a config gives the world size, more may always come.
	others := cmp.Or(m.rank.Fingerprint.WorldSize, math.MaxInt) - 1
	if listener, err := m.listen(ctx, min(m.joinTimeout, refusalTimeout)); err == nil {
		coordinator.Refuse(coordinator.Listener{Listener: listener, Key: m.rank.Key}, others, shutdown)
	}
	return shutdown
}

// follow runs a rank other than 0.
func (m *Member) follow(ctx context.Context) (shutdown control.Shutdown, err error) {
	timeout := m.joinTimeout
	if m.unable != nil {
		m.rank.Unable, _, _ = strings.Cut(m.unable.Error(), "\n")
		timeout = min(timeout, refusalTimeout)
	}
	conn, err := m.join(ctx, timeout)
	if err == nil {
		shutdown, err = rank.Serve(ctx, conn, m.rank)
	}
	if err != nil {
		return shutdown, cmp.Or[error](m.unable, RunError{err})
	}
	return shutdown, nil
}

func (m *Member) join(ctx context.Context, timeout time.Duration) (net.Conn, error) {
	joining, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := m.Rendezvous.Join(joining)
	m.Rendezvous.Close()
	switch {
	case ctx.Err() != nil && err != nil:
		return nil, context.Cause(ctx)
	case err != nil && errors.Is(joining.Err(), context.DeadlineExceeded):
		return nil, m.job.Explain(fmt.Errorf("rank 0, the coordinator, was not to be found at %v within %v: %w; check that it starts there, or raise --join-timeout",
			m.Rendezvous, timeout, err))
	case err != nil:
		return nil, fmt.Errorf("rank %d cannot join rank 0, the coordinator, at %v: %w", m.rank.Rank, m.Rendezvous, err)
	}
	return conn, nil
}
