// Package ipc carries host and GPU memory within one host. The initiator maps
// the peer's buffer, by memfd or CUDA IPC, and copies once.
package ipc

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/internal/transport/driver"
)

// Driver is the ipc transport.
var Driver = driver.Driver{Name: "ipc", GPU: true, CopyKernel: true, Polled: true, PassiveTarget: true, Open: open}

type metadata struct {
	Mailbox memory.SharedRef
	Host    memory.SharedRef
	Sizes   memory.Sizes
	// A process cannot open its own handle, so the address comes too.
	GPUHandle  cuda.Handle
	GPUAddress uint64
}

type agent struct {
	gpu cuda.Context
	// kernel is nil if the copy engines move GPU memory.
	kernel                *copyKernel
	rank, depth, inFlight int
	metadata              metadata
	own                   *peer
	peers                 map[int]*peer
	// undo holds what Close must release, in the order of acquisition.
	undo []func() error

	unsent  []unsentNotification
	posting []*batch
	copying []*transfer
	onGPU   []*transfer
}

type unsentNotification struct {
	to           *mailbox
	notification transport.Notification
}

func open(config driver.Config) (transport.Transport, error) {
	a := &agent{gpu: config.GPU, rank: config.Rank, depth: config.Connections(), inFlight: config.InFlight(), own: new(peer), peers: make(map[int]*peer)}
	if err := a.allocate(config); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func (a *agent) allocate(config driver.Config) error {
	a.metadata.Sizes = config.Sizes
	shared, err := memory.NewShared(mailboxSize(config.Peers * a.depth))
	if err != nil {
		return err
	}
	a.undo = append(a.undo, shared.Close)
	a.metadata.Mailbox = shared.Ref
	a.own.mailbox, err = openMailbox(shared.Bytes)
	if err != nil {
		return err
	}
	if size := config.Sizes[memory.Host]; size > 0 {
		host, err := memory.NewShared(size)
		if err != nil {
			return err
		}
		a.undo = append(a.undo, host.Close)
		a.metadata.Host, a.own.buffers[memory.Host] = host.Ref, memory.OnHost(host.Bytes)
	}
	if size := config.Sizes[memory.GPU]; size > 0 {
		buffer, err := memory.AllocGPU(a.gpu, size)
		if err != nil {
			return err
		}
		a.undo = append(a.undo, func() error { return a.gpu.Free(buffer.Address) })
		a.metadata.GPUAddress, a.own.buffers[memory.GPU] = buffer.Address, buffer
		a.metadata.GPUHandle, err = a.gpu.Export(buffer.Address)
		if err != nil {
			return err
		}
	}
	if a.gpu != nil && config.GPUCopy.By == driver.ByKernel {
		a.kernel, err = loadCopyKernel(a.gpu, config.GPUCopy.SMs)
		if err != nil {
			return err
		}
		a.undo = append(a.undo, a.kernel.close)
	}
	a.own.metadata = a.metadata
	return nil
}

func (a *agent) Buffer(kind memory.Kind) memory.Buffer { return a.own.buffers[kind] }

func (a *agent) Metadata() []byte {
	encoded, _ := json.Marshal(a.metadata)
	return encoded
}

func (a *agent) Connect(rank int, encoded []byte) error {
	if rank == a.rank {
		a.peers[rank] = a.own
		return nil
	}
	p := new(peer)
	if err := json.Unmarshal(encoded, &p.metadata); err != nil || p.metadata.Host.Size != p.metadata.Sizes[memory.Host] {
		return fmt.Errorf("rank %d sent no ipc address", rank)
	}
	mapped, err := a.mapShared(p.metadata.Mailbox)
	if err == nil {
		p.mailbox, err = openMailbox(mapped)
	}
	// A large mailbox has many writers, each of which touches little of it.
	if err == nil && len(mapped) <= smallMailbox {
		err = memory.Prefault(mapped)
	}
	if err != nil {
		return fmt.Errorf("connecting to rank %d: %w", rank, err)
	}
	a.peers[rank] = p
	return nil
}

func (a *agent) Notify(rank int, notification transport.Notification) error {
	p := a.peers[rank]
	if p == nil {
		return transport.NotConnected(rank)
	}
	if len(a.unsent) > 0 || !p.mailbox.put(notification) {
		a.unsent = append(a.unsent, unsentNotification{p.mailbox, notification})
	}
	return nil
}

func (a *agent) Receive() (transport.Notification, bool) { return a.own.mailbox.take() }

func (a *agent) Progress() error {
	for len(a.unsent) > 0 && a.unsent[0].to.put(a.unsent[0].notification) {
		a.unsent = a.unsent[1:]
	}
	if len(a.posting) > 0 {
		if err := a.postMore(); err != nil {
			return err
		}
	}
	if len(a.copying) > 0 {
		a.copyChunk()
	}
	return a.pollGPU()
}

func (a *agent) Wait(timeout time.Duration) {
	switch {
	case len(a.copying) > 0 || len(a.posting) > 0:
	case len(a.onGPU) > 0 || len(a.unsent) > 0:
		// Neither rings the mailbox when it can go on.
		clock.Yield()
	default:
		a.own.mailbox.wait(timeout)
	}
}

func (a *agent) Wake() { a.own.mailbox.wake() }

func (a *agent) Close() error {
	var errs []error
	for _, release := range slices.Backward(a.undo) {
		errs = append(errs, release())
	}
	return errors.Join(errs...)
}

// A peer is a rank's memory as this process sees it. Buffers are mapped when
// a transfer first needs them.
type peer struct {
	metadata metadata
	mailbox  *mailbox
	buffers  [memory.Kinds]memory.Buffer
	pinned   bool
	streams  [transport.Ops][]*stream
}

func (a *agent) mapShared(ref memory.SharedRef) ([]byte, error) {
	mapped, err := memory.OpenShared(ref)
	if err == nil {
		a.undo = append(a.undo, func() error { return memory.Unmap(mapped) })
	}
	return mapped, err
}

// reach maps a peer's buffer. With forGPU, the GPU can copy to and from it.
func (a *agent) reach(p *peer, kind memory.Kind, forGPU bool) (memory.Buffer, error) {
	buffer := &p.buffers[kind]
	switch {
	case buffer.Size > 0:
	case kind == memory.Host:
		mapped, err := a.mapShared(p.metadata.Host)
		if err != nil {
			return *buffer, err
		}
		*buffer = memory.OnHost(mapped)
	case p.metadata.Mailbox.PID == os.Getpid():
		*buffer = memory.Buffer{Address: p.metadata.GPUAddress, Size: p.metadata.Sizes[kind]}
	default:
		address, err := a.gpu.Import(p.metadata.GPUHandle)
		if err != nil {
			return *buffer, fmt.Errorf("%w; both GPUs must have peer access, and each rank must see both, so %s", err, cuda.ShareGPUs)
		}
		a.undo = append(a.undo, func() error { return a.gpu.Unimport(address) })
		*buffer = memory.Buffer{Address: address, Size: p.metadata.Sizes[kind]}
	}
	if forGPU && kind == memory.Host && !p.pinned {
		if err := a.gpu.Pin(buffer.Bytes); err != nil {
			return *buffer, err
		}
		p.pinned = true
		a.undo = append(a.undo, func() error { return a.gpu.Unpin(buffer.Bytes) })
	}
	reached, err := *buffer, error(nil)
	if forGPU && kind == memory.Host && a.kernel != nil {
		reached.Address, err = a.gpu.PinnedAddress(buffer.Bytes)
	}
	return reached, err
}

// A stream counts the transfers that are on it.
type stream struct {
	cuda.Stream
	transfers int
}

// streams gives each flow that can be in flight a stream, so that its completion can
// be told from another's by a query alone, with no event to record.
func (a *agent) streams(p *peer, op transport.Op) ([]*stream, error) {
	for len(p.streams[op]) < a.depth {
		created, err := a.gpu.NewStream()
		if err != nil {
			return nil, err
		}
		p.streams[op] = append(p.streams[op], &stream{Stream: created})
		a.undo = append(a.undo, created.Close, created.Synchronize)
	}
	return p.streams[op], nil
}
