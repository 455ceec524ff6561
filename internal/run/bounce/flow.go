package bounce

import (
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/internal/transport/driver"
)

// A leg is a part of a chunk that the initiator waits for.
type leg int

const (
	movingHere leg = iota
	sending
	movingThere
	// movingAndSending is movingHere and sending on one stream of the GPU.
	movingAndSending
)

// Either way a chunk is gather, send and scatter; the operation decides which
// end is the initiator's.
var legs = [transport.Ops][]leg{
	transport.Write: {movingHere, sending, movingThere},
	transport.Read:  {movingThere, sending, movingHere},
}

// streamedLegs are for a transport that copies on a stream of the initiator's GPU.
var streamedLegs = [transport.Ops][]leg{
	transport.Write: {movingAndSending, movingThere},
	transport.Read:  {movingThere, movingAndSending},
}

// A flow is a bounced flow at its initiator.
type flow struct {
	flowID
	agent *Transport
	op    transport.Op
	legs  []leg
	mover *mover
	// full sends the bounce buffer in each chunk but the last. Both have a batch
	// for each bounce buffer.
	full, last []transport.Batch

	inFlight bool
	// stage is the bounce buffer that it holds meanwhile.
	stage int
	// legsDone counts over all chunks.
	legsDone int64
	finished time.Duration
	// telemetry has room for each chunk's, if the transport has any.
	telemetry []transport.Telemetry
}

func (t *Transport) prepareFlow(step *plan.Step, planned plan.Flow) (f *flow, err error) {
	f = &flow{flowID: flowID{int64(step.Unit), planned.Peer}, agent: t, op: step.Op, legs: legs[step.Op]}
	here := plan.Side(step.Op == transport.Read)
	f.mover, err = t.newMover(streamID{peer: planned.Peer, side: here}, step.Local, step.Segmentation, extents{planned.Local, planned.LocalStage, planned.StageStride, planned.Bytes})
	if err != nil {
		return nil, err
	}
	prepare := func(length int64) (batches []transport.Batch, err error) {
		batches = make([]transport.Batch, t.stages)
		for i := 0; i < t.stages && err == nil; i++ {
			shift := int64(i) * planned.StageStride
			descriptor := transport.Descriptor{Local: planned.LocalStage + shift, Remote: planned.RemoteStage + shift, Length: length}
			batches[i], err = t.Prepare(step.Op, []transport.Transfer{{Peer: planned.Peer, Local: step.Local, Remote: step.Remote, Descriptors: []transport.Descriptor{descriptor}}})
		}
		return batches, err
	}
	chunkBytes, fullChunks := step.ChunkBytes(planned.Bytes), f.mover.chunks()-1
	f.last, err = prepare(planned.Bytes - fullChunks*chunkBytes)
	if err == nil && fullChunks > 0 {
		f.full, err = prepare(chunkBytes)
	}
	if _, metered := f.last[0].(transport.Metered); metered {
		f.telemetry = make([]transport.Telemetry, 0, f.mover.chunks())
	}
	if _, streamed := f.last[0].(driver.Streamed); streamed && step.Local == memory.GPU {
		f.legs = streamedLegs[step.Op]
	}
	t.flows[f.flowID] = f
	t.active = slices.Grow(t.active, len(t.flows))
	return f, err
}

func (f *flow) chunk() int64 { return f.legsDone / int64(len(f.legs)) }
func (f *flow) leg() leg     { return f.legs[f.legsDone%int64(len(f.legs))] }

func (f *flow) movesPages() bool { return f.inFlight && f.leg() == movingHere }
func (f *flow) awaitsPeer() bool { return f.inFlight && f.leg() == movingThere }

func (f *flow) batch() transport.Batch {
	if f.chunk() < f.mover.chunks()-1 {
		return f.full[f.stage]
	}
	return f.last[f.stage]
}

func (f *flow) post() error {
	// A flow that ended on its peer's answer is listed until the next Progress.
	if !slices.Contains(f.agent.active, f) {
		f.agent.active = append(f.agent.active, f)
	}
	f.stage = 0
	for f.stage < f.agent.stages-1 && slices.ContainsFunc(f.agent.active, f.sharesStage) {
		f.stage++
	}
	f.inFlight, f.legsDone, f.finished, f.telemetry = true, 0, 0, f.telemetry[:0]
	return f.startLeg()
}

func (f *flow) sharesStage(other *flow) bool {
	return other.inFlight && other.peer == f.peer && other.op == f.op && other.stage == f.stage
}

func (f *flow) startLeg() error {
	switch f.leg() {
	case movingHere:
		return f.mover.start(f.chunk(), f.stage)
	case sending:
		return f.batch().Post(0)
	case movingAndSending:
		return f.moveAndSend()
	}
	f.agent.send(f.flowID, kindRequest, f.chunk(), f.stage)
	return nil
}

func (f *flow) moveAndSend() error {
	batch, stream := f.batch().(driver.Streamed), f.mover.streams[f.stage]
	if f.op == transport.Write {
		if err := f.mover.start(f.chunk(), f.stage); err != nil {
			return err
		}
		return batch.PostOn(stream)
	}
	if err := batch.PostOn(stream); err != nil {
		return err
	}
	return f.mover.start(f.chunk(), f.stage)
}

func (f *flow) advance() (err error) {
	done := f.inFlight && (f.leg() == sending || f.leg() == movingAndSending) && f.batch().Done()
	if done && cap(f.telemetry) > 0 {
		// The next chunk's post would overwrite it.
		f.telemetry = f.batch().(transport.Metered).Telemetry(f.telemetry, 0)
	}
	if f.movesPages() {
		done, err = f.mover.advance()
	}
	if !done || err != nil {
		return err
	}
	return f.nextLeg()
}

func (f *flow) nextLeg() error {
	f.legsDone++
	if f.chunk() < f.mover.chunks() {
		return f.startLeg()
	}
	f.inFlight, f.finished = false, clock.Now()
	return nil
}
