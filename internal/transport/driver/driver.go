// Package driver is all that the engine knows of a transport before it is
// open: its abilities, as data, and how to open it.
package driver

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/report"
)

// A Driver names a transport, states its abilities and opens it.
type Driver struct {
	Name string
	// GPU is whether it carries GPU memory.
	GPU bool
	// CopyKernel is whether it heeds Config.GPUCopy.
	CopyKernel bool
	// CrossHost is whether it reaches other hosts.
	CrossHost bool
	// Polled is whether work advances only within Progress, so that a rank
	// with a core to itself does better to spin than to Wait.
	Polled bool
	// PassiveTarget is whether a transfer costs its target no CPU time.
	PassiveTarget bool
	// FlowsMayWait is whether its library may hold the thread for all of a post,
	// and may queue the flows between two ranks behind each other.
	FlowsMayWait bool
	// OnRequest keeps it from being chosen automatically, or missed where it is absent.
	OnRequest bool
	// ForBackend is nil unless it heeds Options. It returns the driver with one back end's abilities.
	ForBackend func(d Driver, backend string) Driver
	// RDMA is nil unless it sends through RDMA ports, and heeds Config.NICs.
	RDMA *RDMA
	// Library is nil unless it loads one.
	Library *Library
	// Open allocates, faults in and registers the rank's buffers.
	Open func(Config) (transport.Transport, error)
	// OpenNotifier, if set, opens it for notifications alone. These arrive with
	// no call of Progress, and wake is called after each, from any goroutine.
	OpenNotifier func(config Config, wake func()) (transport.Notifier, error)
}

// A Library is one that a transport loads at run time.
type Library struct {
	Load func(Options) (Loaded, error)
	// Record puts what was loaded into a report.
	Record func(*report.Environment, Loaded)
	// Steers, if set, picks out the environment variables that only this library reads.
	Steers func(variable string) bool
}

// Options choose and set up one of a library's back ends.
type Options struct {
	// Backend is empty for the default.
	Backend string `json:",omitempty"`
	// Params are in order of name.
	Params []report.Variable `json:",omitempty"`
	// ProgressThread has the library poll from a thread of its own, which takes a core.
	ProgressThread bool `json:",omitempty"`
}

// Given reports whether any option departs from its default.
func (o Options) Given() bool { return o.Backend != "" || len(o.Params) > 0 || o.ProgressThread }

// Loaded describes a library, and the back end that was chosen.
type Loaded struct {
	Path, Version string `json:",omitempty"`
	// Backend is nil in a library that has none.
	Backend *report.NIXL `json:",omitempty"`
	// Lacks says, for each kind of memory that it cannot carry, what can.
	Lacks [memory.Kinds]string `json:",omitzero"`
	// Threads is how many the library adds to each rank.
	Threads int       `json:",omitempty"`
	Rails   RailLimit `json:",omitzero"`
	// Settings are those in force that come from a file, and not the environment.
	Settings []report.Variable `json:",omitempty"`
	Warnings []report.Warning  `json:",omitempty"`
}

// RDMA says how a transport chooses among RDMA ports.
type RDMA struct {
	// Settings reads the user's own choice from a rank's environment.
	Settings func(getenv func(string) string) PortSettings
	// TCPRemedy says what to do about a flow that took TCP although both its
	// ranks have an active port.
	TCPRemedy string
	// QueueBytes is about what an open transport pins for each port, beyond its buffers.
	QueueBytes int64
}

// A RailLimit is how many RDMA ports one transfer can use. The zero value sets none.
type RailLimit struct {
	Most int `json:"most"`
	// Variable is the setting that raises it. If there is none, Needs says what would.
	Variable string `json:"variable,omitempty"`
	Needs    string `json:"needs,omitempty"`
}

// Exceeded reports whether a transfer would leave some of that many ports idle.
func (l RailLimit) Exceeded(ports int) bool { return l.Most > 0 && ports > l.Most }

// Remedy says how to use that many.
func (l RailLimit) Remedy(ports int) string {
	if l.Variable == "" {
		return "using more needs " + l.Needs
	}
	return fmt.Sprintf("set %s=%d to use them all", l.Variable, ports)
}

// PortSettings are the user's limits on a transport's RDMA ports. The zero
// value sets none.
type PortSettings struct {
	// DisabledBy is the setting, as NAME=VALUE, that turns RDMA off, if any does.
	DisabledBy string
	// ListedBy is the setting that lists ports, if any does. Listed then reports
	// whether it leaves a port, such as "mlx5_0:1".
	ListedBy string
	Listed   func(port string) bool
}

// Allows reports whether the transport may send through a port.
func (s PortSettings) Allows(port string) bool {
	return s.DisabledBy == "" && (s.Listed == nil || s.Listed(port))
}

// Config is what one rank's transport is opened with.
type Config struct {
	Options
	Rank int
	// Peers is the number of ranks that it will connect to.
	Peers int
	// Depth is how many transfers with one peer, by one operation, can be in flight
	// and each be timed exactly. All ranks have the same. Zero means 1.
	Depth int
	// Pipeline is how many transfers may follow each other on one connection, each
	// sent without waiting for the last to arrive. Zero means 1.
	Pipeline int
	// Sizes gives the rank's buffer of each kind. Either may be zero.
	Sizes memory.Sizes
	// GPU is current on the calling goroutine. It is nil unless a transfer of
	// this rank has GPU memory at one end or both.
	GPU cuda.Context
	// Device is the GPU's index among those that CUDA can see.
	Device  int
	GPUCopy GPUCopy
	// PacksForPeers is whether other ranks' bounced flows need this rank's thread,
	// so that no copy of its own may hold that for long.
	PacksForPeers bool
	// Overlaps is whether its own WRITEs of several patterns can be in flight together.
	Overlaps bool
	// OnlyWrites is whether nothing can need the rank while its own WRITEs are in flight.
	OnlyWrites bool
	// IP is where peers reach this rank. If it is a loopback address, so is
	// every address that the transport listens on.
	IP netip.Addr
	// NICs are the RDMA ports to keep to, as "device:port". Empty means any.
	NICs []string
	// Key is a secret that all ranks of the run share.
	Key []byte
	// Timeout limits each wait within Connect, Prepare and Notify.
	Timeout time.Duration
}

// Connections returns how many a transport needs for each peer and operation.
func (c Config) Connections() int { return max(c.Depth, 1) }

// InFlight returns how many transfers it can have with one peer, by one operation.
func (c Config) InFlight() int { return c.Connections() * max(c.Pipeline, 1) }
