package rank

import (
	"slices"

	"github.com/ctperf/ctperf/internal/control"
	"github.com/ctperf/ctperf/internal/memory"
	"github.com/ctperf/ctperf/internal/plan"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/verify"
)

const (
	// edgeSize is how much of each end of a landing is spoilt before a run.
	// Stale bytes match a payload by chance; these never do.
	edgeSize       = 64
	headSize       = 32
	mostMismatches = 100
)

// buffers fills what a rank sends and checks what it receives.
type buffers struct {
	rank  int
	setUp *control.Open
	end   transport.Transport
	kinds [memory.Kinds]verify.Buffer
	gpu   *verify.GPU
	// filled is the pass whose payload the sources hold.
	filled uint64
}

func openBuffers(rank int, setUp *control.Open, end transport.Transport, device int) (*buffers, error) {
	b := &buffers{rank: rank, setUp: setUp, end: end}
	b.kinds[memory.Host] = verify.Host(end.Buffer(memory.Host).Bytes)
	if buffer := end.Buffer(memory.GPU); buffer.Size > 0 {
		var err error
		if b.gpu, err = verify.OpenGPU(device, buffer.Address, buffer.Size); err != nil {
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

// stretch returns what a landing must hold from one offset to another.
func (b *buffers) stretch(l plan.Landing, pass uint64, from, to int64) verify.Span {
	return verify.Span{
		Start: l.Offset + from, Length: to - from,
		Payload: verify.NewPayload(b.setUp.Run, pass, l.Src), Offset: l.Source + from,
	}
}

func spoilt(span verify.Span) verify.Span {
	span.Payload = span.Payload.Inverted()
	return span
}

// guard is the opposite of what a write past the end would bring.
func (b *buffers) guard(l plan.Landing, pass uint64) verify.Span {
	return spoilt(b.stretch(l, pass, l.Bytes, l.Bytes+plan.GuardSize))
}

func (b *buffers) arm(order control.Arm) error {
	var spans [memory.Kinds][]verify.Span
	// Unverified sources are filled once, since zeros can travel faster.
	if b.filled == 0 || b.setUp.Verify && b.filled != order.Pass {
		for kind, size := range b.setUp.Plan.Sources {
			if size > 0 {
				spans[kind] = []verify.Span{{Length: size, Payload: verify.NewPayload(b.setUp.Run, order.Pass, b.rank)}}
			}
		}
		b.filled = order.Pass
	}
	if b.setUp.Verify {
		for _, r := range plan.Remains(b.setUp.Plan.LandingsIn(order.Units)) {
			middle := min(r.From+edgeSize, r.Bytes)
			spans[r.Kind] = append(spans[r.Kind],
				spoilt(b.stretch(r.Landing, order.Pass, r.From, middle)),
				spoilt(b.stretch(r.Landing, order.Pass, max(middle, r.Bytes-edgeSize), r.Bytes)))
			if r.Guarded {
				spans[r.Kind] = append(spans[r.Kind], b.guard(r.Landing, order.Pass))
			}
		}
	}
	for kind, list := range spans {
		if len(list) > 0 {
			if err := b.kinds[kind].Fill(list); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *buffers) inspect(armed control.Arm, withHeads bool) (found control.Inspection, err error) {
	remnants := plan.Remains(b.setUp.Plan.LandingsIn(armed.Units))
	if withHeads {
		if found.Heads, err = b.heads(remnants); err != nil {
			return found, err
		}
	}
	if !b.setUp.Verify {
		return found, nil
	}
	var spans [memory.Kinds][]verify.Span
	// places holds, for each span, the mismatch that its first byte would be.
	var places [memory.Kinds][]control.Mismatch
	for _, r := range remnants {
		found.BytesChecked += r.Bytes - r.From
		spans[r.Kind] = append(spans[r.Kind], b.stretch(r.Landing, armed.Pass, r.From, r.Bytes))
		places[r.Kind] = append(places[r.Kind], control.Mismatch{Unit: r.Unit, Src: r.Src, Offset: r.From})
		if r.Guarded {
			spans[r.Kind] = append(spans[r.Kind], b.guard(r.Landing, armed.Pass))
			places[r.Kind] = append(places[r.Kind], control.Mismatch{Unit: r.Unit, Src: r.Src, Offset: r.Bytes, PastEnd: true})
		}
	}
	for kind, list := range spans {
		if len(list) == 0 {
			continue
		}
		faults, err := b.kinds[kind].Check(list)
		if err != nil {
			return found, err
		}
		found.MismatchCount += len(faults)
		for _, fault := range faults[:min(len(faults), mostMismatches)] {
			m := places[kind][fault.Span]
			m.Offset, m.Want, m.Got = m.Offset+fault.At, fault.Want, fault.Got
			found.Mismatches = append(found.Mismatches, m)
		}
	}
	return found, nil
}

func (b *buffers) heads(remnants []plan.Remnant) (heads []control.Head, err error) {
	for _, r := range slices.DeleteFunc(slices.Clone(remnants), func(r plan.Remnant) bool { return r.From > 0 }) {
		head := control.Head{Unit: r.Unit, Src: r.Src, Bytes: r.Bytes, Data: make([]byte, min(r.Bytes, headSize))}
		if err := b.end.Buffer(r.Kind).Peek(head.Data, r.Offset); err != nil {
			return nil, err
		}
		heads = append(heads, head)
	}
	return heads, nil
}
