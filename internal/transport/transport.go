// Package transport is the contract between the engine and whatever moves
// the bytes. Package driver says how a transport is opened, and package
// transporttest checks one against the contract.
package transport

import (
	"fmt"
	"time"

	"github.com/ctperf/ctperf/internal/sys/memory"
)

// A Transport carries one rank's data and its notifications. Only Wake may be
// called from a goroutine other than the one that opened it. Post, Done,
// Notify, Receive, Progress and Wait fall inside timed windows, and do not
// allocate.
type Transport interface {
	Data
	Notifier
}

// An Agent is a rank's presence on one network.
type Agent interface {
	// Metadata is what a peer needs to connect to this rank.
	Metadata() []byte
	// Connect makes a peer reachable; a rank may be its own peer. Both ranks
	// connect, and neither waits for the other to call Progress.
	Connect(peer int, metadata []byte) error
	// Progress advances what this rank sends and what is sent to it, without
	// blocking. An error ends the run.
	Progress() error
	// Close abandons what is in flight and frees the buffers. It does not
	// wait for peers.
	Close() error
}

// Data moves bytes between the ranks' buffers.
type Data interface {
	Agent
	// Buffer returns the rank's memory of a kind, aligned to 256 bytes.
	Buffer(memory.Kind) memory.Buffer
	// Prepare does all the work for a batch that can be done before timing.
	Prepare(Op, []Transfer) (Batch, error)
	// Wait blocks until Progress, Done or the Transport's Receive may have
	// news, Wake is called or the timeout passes. It may return sooner, and
	// does so at once if any of these happened since the last Wait.
	Wait(timeout time.Duration)
	Wake()
}

// A Notifier carries notifications. They never queue behind data, and those
// to one peer arrive in order.
type Notifier interface {
	Agent
	Notify(peer int, notification Notification) error
	// Receive returns the next notification that has arrived, if any.
	Receive() (Notification, bool)
}

// A Batch is a prepared list of transfers, which can be posted many times.
// Several may be in flight, but for each peer and Op they time only as many
// transfers exactly as the transport's depth; more may be seen to finish together.
type Batch interface {
	// Post starts every transfer, in order from the one with that index, and
	// round to the one before it. It leaves the rest of a long list of
	// descriptors to Progress, so that other completions are seen in time.
	Post(first int) error
	// Posted returns the clock.Now at which Progress finished the posting, or
	// zero if Post left none. It is valid once Done.
	Posted() time.Duration
	// Done reports whether all bytes of the last Post are visible at their
	// destinations.
	Done() bool
	// Finished returns the clock.Now at which a transfer became visible. It
	// is valid once Done, and until then zero for one that is unfinished.
	Finished(transfer int) time.Duration
	// Path finds the way that a transfer takes. To see that, it may copy some
	// of the transfer's bytes again, so nothing may be in flight or unchecked,
	// and the peer must have been contacted and be making progress.
	Path(transfer int, await Await) (Path, error)
}

// An Op says which way a transfer's bytes go.
type Op uint8

// The operations. Ops is their number.
const (
	// Write moves bytes from the local buffer to the peer's.
	Write Op = iota
	// Read moves bytes from the peer's buffer to the local one.
	Read
	Ops
)

// A Transfer is one flow, as seen by the rank that initiates it.
type Transfer struct {
	Peer          int
	Local, Remote memory.Kind
	Descriptors   []Descriptor
}

// A Descriptor is one contiguous copy, by its offsets in the two buffers.
type Descriptor struct {
	Local, Remote, Length int64
}

// A Notification is a small message from one rank's engine to another's.
type Notification struct {
	From int32
	Kind uint32
	Unit int64
	Time time.Duration
}

// Bytes returns the sum of its descriptors' lengths.
func (t Transfer) Bytes() (bytes int64) {
	for _, d := range t.Descriptors {
		bytes += d.Length
	}
	return bytes
}

// Check returns an error unless the transfer has descriptors and each lies within
// the buffers.
func (t Transfer) Check(local, remote memory.Sizes) error {
	if t.Local >= memory.Kinds || t.Remote >= memory.Kinds || len(t.Descriptors) == 0 {
		return fmt.Errorf("a transfer with rank %d is empty or names an unknown kind of memory", t.Peer)
	}
	for _, p := range t.Descriptors {
		if p.Length == 0 || !memory.Holds(local[t.Local], p.Local, p.Length) || !memory.Holds(remote[t.Remote], p.Remote, p.Length) {
			return fmt.Errorf("a transfer with rank %d of %d bytes, at %s offset %d here and %s offset %d there, is outside the buffers",
				t.Peer, p.Length, t.Local, p.Local, t.Remote, p.Remote)
		}
	}
	return nil
}

// NotConnected is the error for a peer that Connect has not seen.
func NotConnected(peer int) error {
	return fmt.Errorf("rank %d is not connected", peer)
}

// A Metered batch has its library's own account of each transfer.
type Metered interface {
	// Telemetry appends the account of a transfer's last Post, if there is one.
	// It is valid once Done, and allocates only to grow the list.
	Telemetry(list []Telemetry, transfer int) []Telemetry
}

// Telemetry is what a library measured of one request.
type Telemetry struct {
	// Post and Transfer both count from the start of the post.
	Post, Transfer     time.Duration
	Bytes, Descriptors int64
}
