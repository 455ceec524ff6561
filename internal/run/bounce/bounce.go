// Package bounce sends a paged flow as few large transfers, over any transport:
// the sender gathers pages into a buffer, which goes as one descriptor, and the
// receiver scatters it. A flow larger than the buffer goes in chunks, one after
// another.
//
// The initiator drives each chunk. It sends the target a notification to pack or
// unpack its side, and the target answers when that is done.
package bounce

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/internal/transport"
)

// The kinds of this package's notifications lie above the engine's. A request carries
// the chunk and its bounce buffer in place of an instant.
const (
	kindRequest uint32 = 1<<16 + iota
	kindAnswer
)

// A Transport is a transport that can bounce.
type Transport struct {
	transport.Transport
	rank int
	// stages is how many bounce buffers each end of a flow can choose from.
	stages int

	gpu     cuda.Context
	packer  *Packer
	streams map[streamID]cuda.Stream

	flows       map[flowID]*flow
	targetPacks map[flowID]*targetPack
	// active holds the flows in flight, and packing those whose target-side work is under way.
	active  []*flow
	packing []*targetPack
	failure error
}

// A flowID names a flow at either of its ends.
type flowID struct {
	unit int64
	peer int
}

// A targetPack is the target of a peer's flow.
type targetPack struct {
	flowID
	*mover
}

// Wrap takes charge of a transport, with the plan's depth of flows. The GPU may be nil.
func Wrap(inner transport.Transport, rank, depth int, gpu cuda.Context) *Transport {
	return &Transport{
		Transport: inner, rank: rank, stages: max(depth, 1), gpu: gpu,
		streams: make(map[streamID]cuda.Stream), flows: make(map[flowID]*flow), targetPacks: make(map[flowID]*targetPack),
	}
}

// PrepareTargetPacks gets ready for what peers will ask of this rank.
func (t *Transport) PrepareTargetPacks(targetPacks []plan.TargetPack) error {
	for _, a := range targetPacks {
		m, err := t.newMover(streamID{peer: a.Initiator, side: a.Side, atTarget: true}, a.Kind, a.Segmentation, extents{a.Offset, a.Stage, a.StageStride, a.Bytes})
		if err != nil {
			return err
		}
		id := flowID{int64(a.Unit), a.Initiator}
		t.targetPacks[id] = &targetPack{id, m}
	}
	t.packing = make([]*targetPack, 0, len(targetPacks))
	return nil
}

// Progress also gathers and scatters.
func (t *Transport) Progress() error {
	if err := t.Transport.Progress(); err != nil || len(t.active)+len(t.packing) == 0 {
		return errors.Join(t.failure, err)
	}
	t.packing = slices.DeleteFunc(t.packing, func(a *targetPack) bool {
		done, err := a.advance()
		t.fail(err)
		if done {
			t.send(a.flowID, kindAnswer, 0, 0)
		}
		return done
	})
	t.active = slices.DeleteFunc(t.active, func(f *flow) bool {
		t.fail(f.advance())
		return f.finished != 0
	})
	return t.failure
}

func (t *Transport) fail(err error) {
	if t.failure == nil {
		t.failure = err
	}
}

func (t *Transport) send(id flowID, kind uint32, chunk int64, stage int) {
	t.fail(t.Notify(id.peer, transport.Notification{From: int32(t.rank), Kind: kind, Unit: id.unit, Time: time.Duration(chunk*int64(t.stages) + int64(stage))}))
}

// Receive deals with this package's notifications, and returns the others.
func (t *Transport) Receive() (transport.Notification, bool) {
	for {
		n, arrived := t.Transport.Receive()
		if !arrived || n.Kind < kindRequest {
			return n, arrived
		}
		id, chunk := flowID{n.Unit, int(n.From)}, int64(n.Time)/int64(t.stages)
		if a := t.targetPacks[id]; n.Kind == kindRequest && a != nil && n.Time >= 0 && chunk < a.chunks() {
			t.packing = append(t.packing, a)
			t.fail(a.start(chunk, int(int64(n.Time)%int64(t.stages))))
		} else if f := t.flows[id]; n.Kind == kindAnswer && f != nil && f.awaitsPeer() {
			t.fail(f.nextLeg())
		} else {
			t.fail(fmt.Errorf("rank %d sent a notification that fits no bounced flow of this rank", n.From))
		}
	}
}

// Copying reports whether this rank's thread has pages of host memory to move.
// It should then keep its core: on a busy host each yield costs a time slice.
func (t *Transport) Copying() bool { return t.moves(false) }

func (t *Transport) moves(onGPU bool) bool {
	return slices.ContainsFunc(t.packing, func(a *targetPack) bool { return (a.streams != nil) == onGPU }) ||
		slices.ContainsFunc(t.active, func(f *flow) bool { return f.movesPages() && (f.mover.streams != nil) == onGPU })
}

// Wait does not sleep while this rank has pages to move.
func (t *Transport) Wait(timeout time.Duration) {
	switch {
	case t.failure != nil || t.Copying():
	case t.moves(true):
		clock.Yield()
	default:
		t.Transport.Wait(timeout)
	}
}

// Close waits for the kernels, which use the transport's buffers, and closes that.
func (t *Transport) Close() (err error) {
	for _, stream := range t.streams {
		err = errors.Join(err, stream.Synchronize(), stream.Close())
	}
	if t.packer != nil {
		err = errors.Join(err, t.packer.Close())
	}
	return errors.Join(err, t.Transport.Close())
}
