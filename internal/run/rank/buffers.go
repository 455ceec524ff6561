package rank

import (
	"errors"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/verify"
)

const (
	// edgeSize is how much of each end of a receive region is overwritten with wrong bytes before a run.
	// Stale bytes match a payload by chance; these never do.
	edgeSize       = 64
	headSize       = 32
	mostMismatches = 100
)

// buffers fills what a rank sends and checks what it receives.
type buffers struct {
	rank  int
	setUp *control.Open
	agent transport.Transport
	kinds [memory.Kinds]verify.Buffer
	gpu   *verify.GPU
	// filled is the pass whose payload the sources hold.
	filled uint64
	// live is what can be checked of the units that were armed last.
	live      []plan.LiveRegion
	liveUnits plan.Range
	// These keep their room from round to round, since no garbage is collected within a loop.
	spans [memory.Kinds][]verify.Span
	// positions holds, for each queued span, the mismatch that its first byte would be.
	positions [memory.Kinds][]control.Mismatch
}

func openBuffers(rank int, setUp *control.Open, agent transport.Transport, device int) (*buffers, error) {
	b := &buffers{rank: rank, setUp: setUp, agent: agent}
	b.kinds[memory.Host] = verify.Host(agent.Buffer(memory.Host).Bytes)
	if buffer := agent.Buffer(memory.GPU); buffer.Size > 0 {
		var err error
		b.gpu, err = verify.OpenGPU(device, buffer.Address, buffer.Size)
		if err != nil {
			return nil, err
		}
		b.kinds[memory.GPU] = b.gpu
	}
	return b, nil
}

func (b *buffers) close() error {
	if b.gpu == nil {
		return nil
	}
	return b.gpu.Close()
}

// spanBatch bounds the spans held at a time; a workload has millions of pages.
const spanBatch = 1 << 14

// spanOf returns what part of a fragment must hold, by offsets within it.
func spanOf(payload verify.Payload, region plan.ReceiveRegion, f plan.Fragment, from, to int64) verify.Span {
	return verify.Span{Start: region.Offset + f.Dst + from, Length: to - from, Payload: payload, Offset: region.Source + f.Src + from}
}

// A spanQueue gathers spans by kind of memory, and hands them on in batches.
type spanQueue struct {
	spans *[memory.Kinds][]verify.Span
	use   func(memory.Kind, []verify.Span) error
	err   error
}

func (q *spanQueue) add(kind memory.Kind, span verify.Span) {
	q.spans[kind] = append(q.spans[kind], span)
	if len(q.spans[kind]) == spanBatch {
		_ = q.flush()
	}
}

// flush returns the first error of any batch.
func (q *spanQueue) flush() error {
	for kind := range memory.Kinds {
		if q.err == nil && len(q.spans[kind]) > 0 {
			q.err = q.use(kind, q.spans[kind])
		}
		q.spans[kind] = q.spans[kind][:0]
	}
	return q.err
}

func (b *buffers) checkable(units plan.Range) []plan.LiveRegion {
	if units != b.liveUnits {
		b.live, b.liveUnits = b.setUp.Plan.Checkable(units), units
	}
	return b.live
}

func (b *buffers) arm(request control.Arm) error {
	queue := spanQueue{spans: &b.spans, use: func(kind memory.Kind, spans []verify.Span) error { return b.kinds[kind].Fill(spans) }}
	// Unverified sources are filled once, since zeros can travel faster.
	if b.filled == 0 || b.setUp.Verify && b.filled != request.Pass {
		for kind := range memory.Kinds {
			if size := b.setUp.Plan.Sources[kind]; size > 0 {
				queue.add(kind, verify.Span{Length: size, Payload: verify.NewPayload(b.setUp.Run, request.Pass, b.rank)})
			}
		}
		b.filled = request.Pass
	}
	if !b.setUp.Verify {
		return queue.flush()
	}
	for _, r := range b.checkable(request.Units) {
		// So a guard is the opposite of what a write past the end would bring.
		opposite := verify.NewPayload(b.setUp.Run, request.Pass, r.Src).Inverted()
		for f := range r.Fragments() {
			middle, end := min(edgeSize, f.Length), f.Length
			if r.Guarded {
				end += plan.GuardSize
			}
			queue.add(r.Kind, spanOf(opposite, r.ReceiveRegion, f, 0, middle))
			queue.add(r.Kind, spanOf(opposite, r.ReceiveRegion, f, max(middle, f.Length-edgeSize), end))
		}
	}
	return queue.flush()
}

func (b *buffers) inspect(armed control.Arm, withHeads bool) (found control.Inspection, err error) {
	live := b.checkable(armed.Units)
	if withHeads {
		found.Heads, err = b.heads(live)
		if err != nil {
			return found, err
		}
	}
	if !b.setUp.Verify {
		return found, nil
	}
	positions, listed := &b.positions, make(map[control.Mismatch]bool)
	queue := spanQueue{spans: &b.spans, use: func(kind memory.Kind, spans []verify.Span) error {
		faults, err := b.kinds[kind].Check(spans)
		for _, fault := range faults {
			m := positions[kind][fault.Span]
			// A flow's first wrong page stands for the rest.
			if flow := (control.Mismatch{Unit: m.Unit, Src: m.Src, PastEnd: m.PastEnd}); !listed[flow] {
				listed[flow] = true
				m.Offset, m.Want, m.Got = m.Offset+fault.At, fault.Want, fault.Got
				found.Mismatches = append(found.Mismatches, m)
			}
		}
		positions[kind] = positions[kind][:0]
		return err
	}}
	for _, r := range live {
		payload := verify.NewPayload(b.setUp.Run, armed.Pass, r.Src)
		for f := range r.Fragments() {
			found.BytesChecked += f.Length
			positions[r.Kind] = append(positions[r.Kind], control.Mismatch{Unit: r.Unit, Src: r.Src, Offset: f.At})
			queue.add(r.Kind, spanOf(payload, r.ReceiveRegion, f, 0, f.Length))
			if r.Guarded {
				positions[r.Kind] = append(positions[r.Kind], control.Mismatch{Unit: r.Unit, Src: r.Src, Offset: f.At + f.Length, PastEnd: true})
				queue.add(r.Kind, spanOf(payload.Inverted(), r.ReceiveRegion, f, f.Length, f.Length+plan.GuardSize))
			}
		}
	}
	err = queue.flush()
	found.MismatchCount, found.Mismatches = len(found.Mismatches), found.Mismatches[:min(len(found.Mismatches), mostMismatches)]
	return found, err
}

func (b *buffers) heads(live []plan.LiveRegion) (heads []control.Head, err error) {
	for _, r := range live {
		for f := range r.Fragments() {
			if f.At == 0 {
				head := control.Head{Unit: r.Unit, Src: r.Src, Bytes: r.Bytes, Data: make([]byte, min(f.Length, headSize))}
				err, heads = errors.Join(err, b.agent.Buffer(r.Kind).Peek(head.Data, r.Offset+f.Dst)), append(heads, head)
			}
			break
		}
	}
	return heads, err
}
