package rank

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/pacer"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/transport"
)

// A repeater drives the streams of a rank's background, on a thread and a transport
// that the workload does not use. While they run, it allocates nothing. Its
// instants are local.
type repeater struct {
	*runner
	streams []stream
	// running is whether the rank's streams, or its peers', may be moving bytes.
	running bool
}

type stream struct {
	*pacer.Pacer
	op transport.Op
	// chunks is by their Count, and then in order.
	chunks map[int][]prepared
	// posts rotates the flow that goes first.
	posts int
}

type prepared struct {
	transport.Batch
	peers []int
}

func newRepeater(r *runner) (*repeater, error) {
	b := &repeater{runner: r, streams: make([]stream, len(r.plan.Streams))}
	for i, planned := range r.plan.Streams {
		if err := b.prepare(&b.streams[i], planned); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *repeater) prepare(s *stream, planned plan.Stream) error {
	step := &b.plan.Steps[planned.Step]
	*s = stream{op: step.Op, chunks: make(map[int][]prepared), posts: step.Stagger}
	own := *step
	own.Flows = planned.FlowsOf(step)
	batch, err := b.agent.PrepareStep(&own)
	if err != nil {
		return err
	}
	whole, sizes := prepared{Batch: batch}, []int64{planned.Bytes(step)}
	for _, flow := range own.Flows {
		whole.peers = append(whole.peers, flow.Peer)
	}
	s.chunks[planned.Chunks] = []prepared{whole}
	for chunks := plan.Radix; chunks <= planned.Chunks; chunks *= plan.Radix {
		sizes = make([]int64, chunks)
		for i, transfers := range planned.Cut(step, chunks) {
			var chunk prepared
			chunk.Batch, err = b.agent.Prepare(step.Op, transfers)
			if err != nil {
				return err
			}
			for _, transfer := range transfers {
				chunk.peers, sizes[i] = append(chunk.peers, transfer.Peer), sizes[i]+transfer.Bytes()
			}
			s.chunks[planned.Chunks/chunks] = append(s.chunks[planned.Chunks/chunks], chunk)
		}
	}
	s.Pacer = pacer.New(planned, sizes)
	return nil
}

// repeat carries out a request, and returns the streams' states.
func (b *repeater) repeat(request *control.Repeat) (states []control.StreamState, err error) {
	now := clock.Now()
	offset, _ := b.offsetAt(now)
	at := request.At - offset
	each := func(do func(s *stream)) {
		for i := range b.streams {
			do(&b.streams[i])
		}
	}
	switch {
	case request.Do == control.Begin && !b.running:
		b.setRunning(true)
		each(func(s *stream) { s.Begin(at) })
		ramp := pacer.LeastRamp
		for _, s := range b.plan.Streams {
			ramp = max(ramp, pacer.Ramp(s))
		}
		err = b.runUntil(at+ramp, func(s stream) bool { return s.Ramped() })
	case request.Do == control.Complete && !b.running:
		b.setRunning(true)
		each(func(s *stream) { s.Complete(now) })
		err = b.runUntil(now, stream.isOver)
	case request.Do == control.Measure && b.running:
		each(func(s *stream) { s.Measure(at, now) })
		return nil, nil
	case request.Do == control.Stop && b.running:
		each(func(s *stream) { s.Stop(now) })
		err = b.runUntil(now, stream.isOver)
	case request.Do == control.Rest:
		b.setRunning(false)
		return nil, nil
	default:
		return nil, errors.New("the coordinator steered the background out of turn")
	}
	each(func(s *stream) {
		state := control.StreamState{Moved: s.Moved(), Whole: s.Whole()}
		switch request.Do {
		case control.Begin:
			state.Cycle = s.Cycle()
		case control.Stop:
			state.Bytes, state.Time = s.Achieved()
		}
		states = append(states, state)
	})
	return states, err
}

// setRunning may be called on a nil repeater, to stop it.
func (b *repeater) setRunning(running bool) {
	switch {
	case b == nil || b.running == running:
		return
	case running:
		pauseCollector()
	default:
		resumeCollector()
	}
	b.running = running
}

func (b *repeater) reset() {
	for i := range b.streams {
		b.streams[i].Reset()
	}
}

func (s stream) isOver() bool {
	_, postable := s.Due(clock.Now())
	_, _, inFlight := s.Oldest()
	return !inFlight && !postable
}

// runUntil runs the streams up to an instant, and on until a condition holds for
// each. Only here does it count as the rank's progress: a background that goes on
// must not hide a workload that has stalled.
func (b *repeater) runUntil(least time.Duration, holds func(stream) bool) error {
	for {
		next, err := b.advance()
		now := clock.Now()
		if err != nil || now >= least && !slices.ContainsFunc(b.streams, func(s stream) bool { return !holds(s) }) {
			return err
		}
		if now < least {
			next = min(next, least)
		}
		// Each chunk has a timeout of its own, so the wait for one is no stall.
		b.busyUntil(b.now())
		b.rest(min(next, now+control.BeatInterval))
	}
}

// advance reaps and posts what it can, and returns when to look again.
func (b *repeater) advance() (next time.Duration, err error) {
	if err := b.progress(); err != nil {
		return 0, err
	}
	next = clock.Now() + time.Hour
	for i := range b.streams {
		due, err := b.advanceStream(&b.streams[i])
		if err != nil {
			return 0, err
		}
		next = min(next, due)
	}
	return next, nil
}

func (b *repeater) advanceStream(s *stream) (next time.Duration, err error) {
	oldest, postedAt, inFlight := s.Oldest()
	for ; inFlight && s.prepared(oldest).Done(); oldest, postedAt, inFlight = s.Oldest() {
		finished := postedAt
		for i := range s.prepared(oldest).peers {
			finished = max(finished, s.prepared(oldest).Finished(i))
		}
		s.Done(finished)
	}
	now := clock.Now()
	next = now + time.Hour
	if inFlight {
		if clock.Left(postedAt, b.timeout) < 0 {
			return 0, b.timedOut(s.op, s.prepared(oldest))
		}
		next = max(postedAt+b.timeout, now+time.Millisecond)
	}
	if due, postable := s.Due(now); !postable {
		return next, nil
	} else if due > now {
		return min(next, due), nil
	}
	chunk := s.prepared(s.Post(now))
	s.posts++
	// A post may be over at once, and then nothing would end a wait.
	return now, chunk.Post(s.posts % len(chunk.peers))
}

func (s *stream) prepared(chunk pacer.Chunk) *prepared {
	return &s.chunks[chunk.Count][chunk.First/chunk.Count]
}

func (b *repeater) timedOut(op transport.Op, chunk *prepared) error {
	late := 0
	for late < len(chunk.peers)-1 && chunk.Finished(late) != 0 {
		late++
	}
	return fmt.Errorf("its background %s rank %d did not finish within %v; check that rank and the path to it, or raise --timeout",
		opPhrases[op], chunk.peers[late], b.timeout)
}

// rest passes some of the time until an instant.
func (b *repeater) rest(until time.Duration) {
	switch remaining := until - clock.Now(); {
	case remaining <= 0, b.agent.Copying():
	case b.spin:
		clock.Yield()
	default:
		b.agent.Wait(remaining)
	}
}
