// Package pacer decides when a stream of background traffic posts its next chunk,
// and measures what it achieves. It has no I/O and no clock.
package pacer

import (
	"cmp"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/plan"
)

const (
	// LeastRamp is the shortest Ramp.
	LeastRamp = 20 * time.Millisecond
	// A stream has reached its rate once a window of rampWindow is at most a tenth
	// faster than the last, or after longestRamp.
	rampWindow, longestRamp = 10 * time.Millisecond, 2 * time.Second
	// longestChunk is about how long a chunk may take, and so how long a stop may.
	longestChunk = 200 * time.Millisecond
	// LongestDebt is how far behind a stream may fall and still catch up.
	LongestDebt = 100 * time.Millisecond
	// longestPipeline is how much of its rate a paced stream may have in flight.
	longestPipeline = 20 * time.Millisecond
	// A paced stream whose chunks lie further apart than this is measured as bursts.
	longestEvenStep = 10 * time.Millisecond
	// never is later than any instant.
	never = time.Duration(1<<63 - 1)
)

// A Chunk is Count of the finest chunks of a repeat, from First on. Count is a
// power of plan.Radix that divides First.
type Chunk struct{ First, Count int }

type posted struct {
	Chunk
	at time.Duration
}

// A Pacer runs one stream, whose chunks arrive in order.
type Pacer struct {
	stream plan.Stream
	// before holds the bytes before each of the finest chunks, and then those of a repeat.
	before []int64

	// These last from one run to the next. The next chunk begins at position, and may have allowance bytes.
	position  int
	allowance int64
	// covered counts the finest chunks that have arrived since Reset.
	covered  int
	busy     progress
	inFlight []posted

	run
}

// A run lasts from Begin to the end of a stop.
type run struct {
	began time.Duration
	// keptUp is whether a paced stream had posted all that was due when it stopped.
	keptUp bool
	// due is when the next chunk is, and stopAt when the stream was told to stop.
	due, stopAt time.Duration
	// completing is whether it only finishes a whole repeat.
	completing bool
	// inBurst counts the finest chunks of the burst under way.
	inBurst int

	// last is the latest completion. The ramp's window, and the measurement, each start at an earlier one.
	last, window, from progress
	windowRate         float64
	levelled           bool
	measureFrom        time.Duration
	// These are the latest post, and the last before measureFrom, with the bytes posted before each.
	lastPost, fromPost progress
	// within is the chunks that ran wholly between measureFrom and stopAt.
	within progress
}

type progress struct {
	bytes int64
	time  time.Duration
}

func (p progress) plus(more progress) progress {
	return progress{p.bytes + more.bytes, p.time + more.time}
}

func (p progress) minus(earlier progress) progress {
	return progress{p.bytes - earlier.bytes, p.time - earlier.time}
}

// rate is in bytes a nanosecond.
func (p progress) rate() float64 { return float64(p.bytes) / float64(max(p.time, 1)) }

// New takes the bytes of each of a stream's finest chunks.
func New(stream plan.Stream, chunks []int64) *Pacer {
	p := &Pacer{stream: stream, before: make([]int64, len(chunks)+1), inFlight: make([]posted, 0, stream.Window)}
	for i, bytes := range chunks {
		p.before[i+1] = p.before[i] + bytes
	}
	return p
}

func (p *Pacer) bytes(chunk Chunk) int64 {
	return p.before[chunk.First+chunk.Count] - p.before[chunk.First]
}

func (p *Pacer) repeatBytes() int64 { return p.before[p.stream.Chunks] }

// atRate returns how long some bytes take at the stream's rate, which it must have.
func (p *Pacer) atRate(bytes int64) time.Duration {
	return time.Duration(min(float64(bytes)/p.stream.Rate*float64(time.Second), float64(never/4)))
}

// Ramp returns how long a stream runs at least before the workload starts. A burst
// may reach into the next period, so there must have been one.
func Ramp(s plan.Stream) time.Duration { return s.Start + LeastRamp }

// Begin starts a run at an instant.
func (p *Pacer) Begin(at time.Duration) {
	start := progress{time: at + p.stream.Start}
	p.run = run{began: at, due: start.time, stopAt: never, measureFrom: never, last: start, window: start, from: start}
}

// Complete starts a run, at full speed, that ends once the stream is Whole.
func (p *Pacer) Complete(now time.Duration) {
	p.Begin(now - p.stream.Start)
	p.completing = true
}

// Reset says that the receive regions have been cleared.
func (p *Pacer) Reset() { p.covered = 0 }

// Whole reports whether every byte of a repeat has arrived since Reset.
func (p *Pacer) Whole() bool { return p.covered >= p.stream.Chunks }

// Measure says when the workload starts. What the stream owes from its ramp is
// forgiven, so that it does not exceed its rate then.
func (p *Pacer) Measure(from, now time.Duration) {
	p.measureFrom = from
	if p.isEven() && p.stream.Rate > 0 {
		p.due = max(p.due, now-p.step())
	}
}

// Stop ends the run once nothing is in flight.
func (p *Pacer) Stop(now time.Duration) {
	p.stopAt, p.keptUp = now, p.stream.Rate > 0 && p.due+p.step() >= now
}

// Due returns when to post next. It is false while a chunk must arrive first, and
// once the run has no more to post.
func (p *Pacer) Due(now time.Duration) (at time.Duration, postable bool) {
	switch {
	case len(p.inFlight) > 0 && (p.completing || p.stopAt != never || !p.hasRoom()):
		return 0, false
	case p.completing:
		return now, !p.Whole()
	case p.stopAt == never:
		return p.due, true
	}
	// A workload that was shorter than one chunk would leave nothing measured.
	return p.due, p.isEven() && p.last == p.from
}

// hasRoom reports whether another chunk may join those in flight.
func (p *Pacer) hasRoom() bool {
	bytes, count := p.load()
	return len(p.inFlight) < p.stream.Window && count < p.stream.Chunks && bytes <= p.allowance && p.atRate(bytes) <= longestPipeline
}

// load returns the bytes in flight, and their finest chunks.
func (p *Pacer) load() (bytes int64, count int) {
	for _, f := range p.inFlight {
		bytes, count = bytes+p.bytes(f.Chunk), count+f.Count
	}
	return bytes, count
}

// Oldest returns the chunk that has been in flight for longest, if any is.
func (p *Pacer) Oldest() (chunk Chunk, postedAt time.Duration, inFlight bool) {
	if len(p.inFlight) == 0 {
		return Chunk{}, 0, false
	}
	return p.inFlight[0].Chunk, p.inFlight[0].at, true
}

// Post returns the chunk to post, which must be due: the largest that is all due
// and will not take too long.
func (p *Pacer) Post(now time.Duration) Chunk {
	p.due = max(p.due, now-max(LongestDebt, p.stream.Period))
	unfinished, taken := p.load()
	p.lastPost = progress{p.last.bytes + unfinished, now}
	if now <= p.measureFrom {
		p.fromPost = p.lastPost
	}
	chunk := Chunk{p.position, 1}
	for {
		larger := Chunk{p.position, chunk.Count * plan.Radix}
		if larger.First%larger.Count != 0 || p.inBurst+taken+larger.Count > p.stream.Chunks || p.bytes(larger) > p.allowance {
			break
		}
		if early := p.bytes(Chunk{larger.First, larger.Count - 1}); p.stream.Rate > 0 && !p.completing && p.due+p.atRate(early) > now {
			break
		}
		chunk = larger
	}
	if p.stream.Rate > 0 {
		p.due += p.atRate(p.bytes(chunk))
	}
	p.position, p.inFlight = (p.position+chunk.Count)%p.stream.Chunks, append(p.inFlight, posted{chunk, now})
	return chunk
}

// Done says when the oldest chunk had arrived.
func (p *Pacer) Done(at time.Duration) {
	chunk, before := p.inFlight[0], p.last
	p.inFlight, at = slices.Delete(p.inFlight, 0, 1), max(at, before.time)
	took := progress{p.bytes(chunk.Chunk), at - max(chunk.at, before.time)}
	p.busy = p.busy.plus(took)
	// An allowance from the mean is not fooled by a shaper's burst.
	p.allowance = int64(min(p.busy.rate()*float64(longestChunk), float64(p.repeatBytes())))
	p.covered, p.last = min(p.covered+chunk.Count, p.stream.Chunks), progress{before.bytes + took.bytes, at}
	if at <= p.measureFrom {
		p.from = p.last
	} else if before.time >= p.measureFrom && at <= p.stopAt {
		p.within = p.within.plus(p.last.minus(before))
	}
	if window := p.last.minus(p.window); window.time >= rampWindow {
		p.levelled = p.levelled || window.rate() <= 1.1*p.windowRate || at-p.began > longestRamp
		p.window, p.windowRate = p.last, window.rate()
	}
	p.levelled = p.levelled || p.stream.Rate > 0 && p.due >= at
	if p.stream.Period == 0 && p.stream.Pause == 0 {
		return
	}
	p.inBurst = (p.inBurst + chunk.Count) % p.stream.Chunks
	if p.inBurst == 0 && p.stream.Period > 0 {
		p.due += p.stream.Period
	} else if p.inBurst == 0 {
		p.due = at + p.stream.Pause
	}
}

// Ramped reports whether the stream has reached its rate, given that its Ramp has passed.
func (p *Pacer) Ramped() bool {
	switch {
	case p.stream.Period > 0:
		return true
	case p.stream.Pause > 0:
		return p.busy.bytes >= p.repeatBytes()
	}
	return p.levelled
}

// step is the time from one finest chunk of a paced stream to the next.
func (p *Pacer) step() time.Duration { return p.atRate(p.repeatBytes() / int64(p.stream.Chunks)) }

// isEven is whether the load is the same from one moment to the next.
func (p *Pacer) isEven() bool {
	return p.stream.Period == 0 && p.stream.Pause == 0 && (p.stream.Rate == 0 || p.step() <= longestEvenStep)
}

// Cycle returns how often the load of a Ramped stream repeats, or 0 if it never lets up.
func (p *Pacer) Cycle() time.Duration {
	switch {
	case p.stream.Rate > 0:
		return p.step()
	case p.stream.Pause > 0:
		return p.stream.Pause + time.Duration(float64(p.repeatBytes())/p.busy.rate())
	}
	return p.stream.Period
}

// Moved returns the bytes of the run.
func (p *Pacer) Moved() int64 { return p.last.bytes }

// Achieved returns some bytes of a run that is over, and the time that they took.
// An even stream is measured while the workload runs, from one post or
// completion to another. Bursts are measured over the run, each with the idle time after it.
func (p *Pacer) Achieved() (bytes int64, took time.Duration) {
	if p.isEven() {
		measured := p.last.minus(p.from)
		switch offered := p.lastPost.minus(p.fromPost); {
		case p.keptUp && offered.bytes > 0:
			// The workload's queue delays its arrivals, which is no loss of rate.
			measured = offered
		case !p.keptUp && p.within.bytes > 0:
			// It runs faster outside the workload, so chunks that reach there are a last resort.
			measured = p.within
		}
		return measured.bytes, measured.time
	}
	bytes, took = p.last.bytes, p.last.time-p.began-p.stream.Start
	switch repeats := float64(bytes) / float64(p.repeatBytes()); {
	case bytes == 0:
		return 0, 0
	case p.stream.Rate > 0:
		return bytes, max(took, p.atRate(bytes))
	case p.stream.Period > 0:
		return bytes, max(took, time.Duration(repeats*float64(p.stream.Period)))
	}
	share := float64(cmp.Or(p.inBurst, p.stream.Chunks)) / float64(p.stream.Chunks)
	return bytes, took + time.Duration(share*float64(p.stream.Pause))
}
