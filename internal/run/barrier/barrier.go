// Package barrier takes the ranks of one host from round to round through shared
// memory, which saves three trips to the coordinator. Each round has two barriers,
// one on either side of its timed window:
//
//	arm ─► all armed ─► run ─► all finished ─► check
//
// A rank announces its arrival, and waits in whatever way suits its transport.
package barrier

import (
	"errors"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/memory"
)

// A Barrier is one process's view of the shared memory.
type Barrier struct {
	*state
	ranks []rankState
}

type rankState struct {
	stage   atomic.Uint32
	journal Journal
}

// state has only aligned words, and zero is right for each. Rounds are numbered from 1.
type state struct {
	// parties counts all ranks, and actors those that post or notify.
	parties, actors uint32
	armed, finished atomic.Uint32
	// started and ended are the last rounds to have done so, at start and end.
	started, ended atomic.Uint64
	start, end     atomic.Int64
	// declined is the last round that a rank has called off.
	declined atomic.Uint64
	margin   atomic.Int64
	// Actors sleep on the one, and passive ranks on the other.
	forStart, forEnd futex
}

// A Stage is how far a rank is in a round.
type Stage uint32

// The stages, in order.
const (
	Arming Stage = iota
	Armed
	Finished
	Checking
	Replied
)

// Size returns the bytes that a world needs.
func Size(worldSize int) int64 {
	return int64(unsafe.Sizeof(state{})) + int64(worldSize)*int64(unsafe.Sizeof(rankState{}))
}

// In returns the barrier in some shared memory.
func In(shared []byte, worldSize int) (*Barrier, error) {
	if worldSize < 1 || int64(len(shared)) != Size(worldSize) {
		return nil, errors.New("the shared memory is not the size of a barrier")
	}
	ranks := (*rankState)(unsafe.Pointer(&shared[unsafe.Sizeof(state{})]))
	return &Barrier{(*state)(unsafe.Pointer(&shared[0])), unsafe.Slice(ranks, worldSize)}, nil
}

// Expect says how many ranks take part, before any does.
func (b *Barrier) Expect(parties, actors int) { b.parties, b.actors = uint32(parties), uint32(actors) }

// NeedMargin says how long a rank's notifications take to set a start.
func (b *Barrier) NeedMargin(margin time.Duration) {
	for known := b.margin.Load(); int64(margin) > known && !b.margin.CompareAndSwap(known, int64(margin)); {
		known = b.margin.Load()
	}
}

const (
	// leastLead has room for one warm-up transfer.
	leastLead = 30 * time.Microsecond
	// A longer pause between rounds cools the caches more, and so earns a longer lead.
	pausePerLead = 2
)

// MaySleep reports whether the pause is long enough for the longest lead, which leaves a sleeper time to wake.
func (b *Barrier) MaySleep(longestLead time.Duration) bool {
	return clock.Now()-b.End() >= pausePerLead*longestLead
}

// Next returns the number of the round to come. It holds until the caller has armed.
func (b *Barrier) Next() uint64 { return b.ended.Load() + 1 }

// Arm announces that a rank is ready. The last to do so sets the start. Ranks warm up until then.
func (b *Barrier) Arm(rank int, longestLead time.Duration) {
	b.Enter(rank, Armed)
	if !b.lastToArrive() {
		return
	}
	now := clock.Now()
	lead := 2*time.Duration(b.margin.Load()) + max(leastLead, (now-b.End())/pausePerLead)
	b.start.Store(int64(now + min(lead, longestLead)))
	b.started.Add(1)
	b.forStart.wake()
}

// Decline takes the place of Arm, and calls the round off for all.
func (b *Barrier) Decline() {
	b.declined.Store(b.Next())
	b.lastToArrive()
}

// lastToArrive reports whether the caller is to start the round. It lets one that was declined pass.
func (b *Barrier) lastToArrive() bool {
	if b.armed.Add(1) < b.parties {
		return false
	}
	b.armed.Store(0)
	if !b.Declined(b.Next()) {
		return true
	}
	b.ended.Add(1)
	b.started.Add(1)
	b.Interrupt()
	return false
}

// Declined reports whether a round that has started or ended did so only in name.
func (b *Barrier) Declined(round uint64) bool { return b.declined.Load() == round }

// Finish announces that an actor has done its part. The last to do so ends the round.
func (b *Barrier) Finish(rank int) {
	b.Enter(rank, Finished)
	if b.finished.Add(1) < b.actors {
		return
	}
	b.finished.Store(0)
	b.end.Store(int64(clock.Now()))
	b.ended.Add(1)
	b.forEnd.wake()
}

// Started reports whether all have armed for a round, and so its Start is set.
func (b *Barrier) Started(round uint64) bool { return b.started.Load() >= round }

// Ended reports whether all have finished a round, and so its End is set.
func (b *Barrier) Ended(round uint64) bool { return b.ended.Load() >= round }

// Start is that of the last round to have started, on the host's clock.
func (b *Barrier) Start() time.Duration { return time.Duration(b.start.Load()) }

// End is that of the last round to have ended.
func (b *Barrier) End() time.Duration { return time.Duration(b.end.Load()) }

// SleepUntilStarted returns early if stop is set and Interrupt is called.
func (b *Barrier) SleepUntilStarted(round uint64, stop *atomic.Bool) {
	b.forStart.sleepUntil(func() bool { return b.Started(round) || stop.Load() })
}

// SleepUntilEnded is the same for the end.
func (b *Barrier) SleepUntilEnded(round uint64, stop *atomic.Bool) {
	b.forEnd.sleepUntil(func() bool { return b.Ended(round) || stop.Load() })
}

// Interrupt has every sleeper look at its stop.
func (b *Barrier) Interrupt() {
	b.forStart.wake()
	b.forEnd.wake()
}

// Enter records a rank's stage.
func (b *Barrier) Enter(rank int, stage Stage) { b.ranks[rank].stage.Store(uint32(stage)) }

// StageOf lets the coordinator say whom a stalled run waits for.
func (b *Barrier) StageOf(rank int) Stage { return Stage(b.ranks[rank].stage.Load()) }

// Journal returns a rank's.
func (b *Barrier) Journal(rank int) *Journal { return &b.ranks[rank].journal }

// A futex costs its waker no system call while nobody sleeps.
type futex struct{ changes, sleepers atomic.Uint32 }

func (f *futex) wake() {
	f.changes.Add(1)
	if f.sleepers.Load() > 0 {
		memory.Wake(&f.changes)
	}
}

// sleepUntil has no deadline of its own: the coordinator keeps that, and ends the rank.
func (f *futex) sleepUntil(holds func() bool) {
	f.sleepers.Add(1)
	for seen := f.changes.Load(); !holds(); seen = f.changes.Load() {
		memory.SleepWhile(&f.changes, seen, time.Hour)
	}
	f.sleepers.Add(^uint32(0))
}
