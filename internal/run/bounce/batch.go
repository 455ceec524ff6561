package bounce

import (
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/transport"
)

// A batch is a step's flows, of which some are bounced.
type batch struct {
	members []member
	// direct holds the other flows, and is nil if there are none.
	direct transport.Batch
}

// A member is a bounced flow, or else an index into the direct batch.
type member struct {
	bounced *flow
	direct  int
}

// PrepareStep prepares the flows that a rank initiates in a step. If none is
// bounced, the batch is the transport's own.
func (t *Transport) PrepareStep(step *plan.Step) (transport.Batch, error) {
	b := &batch{members: make([]member, len(step.Flows))}
	var direct []transport.Transfer
	var err error
	for i, planned := range step.Flows {
		if !step.Bounced(planned.Bytes) {
			b.members[i].direct, direct = len(direct), append(direct, step.Transfer(planned))
			continue
		}
		b.members[i].bounced, err = t.prepareFlow(step, planned)
		if err != nil {
			return nil, err
		}
	}
	if len(direct) > 0 {
		b.direct, err = t.Prepare(step.Op, direct)
	}
	if len(direct) == len(step.Flows) {
		return b.direct, err
	}
	return b, err
}

func (b *batch) Post(first int) error {
	firstDirect := -1
	for i := range b.members {
		m := b.members[(first+i)%len(b.members)]
		if m.bounced != nil {
			if err := m.bounced.post(); err != nil {
				return err
			}
		} else if firstDirect < 0 {
			firstDirect = m.direct
		}
	}
	if b.direct == nil {
		return nil
	}
	return b.direct.Post(firstDirect)
}

// WarmUp launches an empty kernel if a batch from PrepareStep packs GPU memory.
// The first launch after a pause is slow, and a copy does not warm it.
func WarmUp(prepared transport.Batch) error {
	b, bounces := prepared.(*batch)
	if !bounces {
		return nil
	}
	m := b.members[slices.IndexFunc(b.members, func(m member) bool { return m.bounced != nil })].bounced.mover
	if m.streams == nil {
		return nil
	}
	if idle, err := m.streams[0].Idle(); !idle {
		return err
	}
	return m.packer.Launch(m.streams[0], emptyMove)
}

// Posted leaves out the later legs of bounced flows, as Post does.
func (b *batch) Posted() time.Duration {
	if b.direct == nil {
		return 0
	}
	return b.direct.Posted()
}

func (b *batch) Done() bool {
	for _, m := range b.members {
		if m.bounced != nil && m.bounced.inFlight {
			return false
		}
	}
	return b.direct == nil || b.direct.Done()
}

func (b *batch) Finished(i int) time.Duration {
	if f := b.members[i].bounced; f != nil {
		return f.finished
	}
	return b.direct.Finished(b.members[i].direct)
}

// Path is that of a bounced flow's longest chunk.
func (b *batch) Path(i int, await transport.Await) (transport.Path, error) {
	if f := b.members[i].bounced; f != nil {
		return slices.Concat(f.full, f.last)[0].Path(0, await)
	}
	return b.direct.Path(b.members[i].direct, await)
}

// Telemetry has an entry for each chunk of a bounced flow.
func (b *batch) Telemetry(list []transport.Telemetry, i int) []transport.Telemetry {
	if f := b.members[i].bounced; f != nil {
		return append(list, f.telemetry...)
	}
	if metered, is := b.direct.(transport.Metered); is {
		return metered.Telemetry(list, b.members[i].direct)
	}
	return list
}
