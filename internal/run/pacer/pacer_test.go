package pacer

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/run/plan"
)

const (
	milli = time.Millisecond
	// A repeat has 64 chunks of 10 kB.
	chunkBytes, chunkCount = 10_000, 64
)

// A link carries one stream's chunks, each in its latency and its time at the rate.
type link struct {
	*Pacer
	// rate is in bytes a second.
	rate               float64
	latency, now, free time.Duration
	posts, arrivals    []time.Duration
	arrived            [chunkCount]int
}

func newLink(s plan.Stream, rate float64) *link {
	s.Chunks, s.Window = chunkCount, max(s.Window, 1)
	l := &link{Pacer: New(s, slices.Repeat([]int64{chunkBytes}, chunkCount)), rate: rate}
	l.Begin(0)
	return l
}

// runUntil handles the posts and arrivals up to an instant.
func (l *link) runUntil(end time.Duration) {
	for {
		due, postable := l.Due(l.now)
		due = max(due, l.now)
		switch arrives := len(l.arrivals) > 0 && (!postable || l.arrivals[0] <= due); {
		case arrives && l.arrivals[0] <= end:
			chunk, _, _ := l.Oldest()
			for i := range chunk.Count {
				l.arrived[chunk.First+i]++
			}
			l.now, l.arrivals = l.arrivals[0], l.arrivals[1:]
			l.Done(l.now)
		case !arrives && postable && due <= end:
			l.now = due
			l.free = max(l.free, l.now) + time.Duration(float64(l.Post(l.now).Count*chunkBytes)/l.rate*1e9)
			l.posts, l.arrivals = append(l.posts, l.now), append(l.arrivals, l.free+l.latency)
		default:
			return
		}
	}
}

// achieved measures from one instant to a stop at another, in bytes a second.
func (l *link) achieved(from, to time.Duration) float64 {
	l.Measure(from, l.now)
	l.runUntil(to)
	l.now = to
	l.Stop(to)
	l.runUntil(never)
	bytes, took := l.Achieved()
	return float64(bytes) / took.Seconds()
}

func TestAStreamAchievesItsRateOrItsLinks(t *testing.T) {
	const linkRate = 100e6
	for name, test := range map[string]struct {
		stream  plan.Stream
		latency time.Duration
		want    float64
	}{
		"unlimited":                  {plan.Stream{}, 0, linkRate},
		"paced":                      {plan.Stream{Rate: 10e6}, 0, 10e6},
		"paced behind a long queue":  {plan.Stream{Rate: 10e6}, 5 * milli, 10e6},
		"pipelined above the link":   {plan.Stream{Rate: 1e9, Window: 8}, milli, linkRate},
		"paced above the link":       {plan.Stream{Rate: 1e9}, 0, linkRate},
		"paced in rare chunks":       {plan.Stream{Rate: 1e5}, 0, 1e5},
		"bursts":                     {plan.Stream{Period: 64 * milli, Start: 5 * milli}, 0, 10e6},
		"bursts that overrun":        {plan.Stream{Period: milli}, 0, linkRate},
		"sleeps as long as a repeat": {plan.Stream{Pause: 6400 * time.Microsecond}, 0, linkRate / 2},
	} {
		l := newLink(test.stream, linkRate)
		l.latency = test.latency
		l.runUntil(50 * milli)
		if !l.Ramped() {
			t.Errorf("%s has not reached its rate", name)
		}
		if got := l.achieved(60*milli, 1060*milli); math.Abs(got/test.want-1) > 0.01 {
			t.Errorf("%s achieved %g bytes a second, want %g", name, got, test.want)
		}
		if most, least := slices.Max(l.arrived[:]), slices.Min(l.arrived[:]); most-least > 1 {
			t.Errorf("%s sent some chunks %d times, and others %d", name, most, least)
		}
	}
}

func TestOnlyTheWorkloadsTimeIsMeasured(t *testing.T) {
	l := newLink(plan.Stream{}, 100e6)
	l.runUntil(500 * milli)
	// The workload starts during a chunk, and halves the rate of those after it.
	from := l.now + milli
	l.rate /= 2
	if got := l.achieved(from, from+100*milli); math.Abs(got/50e6-1) > 1e-6 {
		t.Errorf("it achieved %g bytes a second", got)
	}
}

func TestAPacedStreamKeepsUpBehindAQueueOrSaysThatItDidNot(t *testing.T) {
	for want, slow := range map[float64]func(*link){
		10e6: func(l *link) { l.latency = 2 * milli },
		4e6:  func(l *link) { l.rate = 4e6 },
	} {
		l := newLink(plan.Stream{Rate: 10e6, Window: 8}, 100e6)
		l.runUntil(50 * milli)
		slow(l)
		if got := l.achieved(51*milli, 111*milli); math.Abs(got/want-1) > 0.04 {
			t.Errorf("it achieved %g bytes a second, want %g", got, want)
		}
	}
}

func TestAPacedStreamIsEvenAndBurstsAreNot(t *testing.T) {
	paced := newLink(plan.Stream{Rate: 10e6}, 1e12)
	paced.runUntil(3 * milli)
	if want := []time.Duration{0, milli, 2 * milli, 3 * milli}; !slices.Equal(paced.posts, want) || paced.Cycle() != milli {
		t.Errorf("it posted at %v, in a cycle of %v", paced.posts, paced.Cycle())
	}
	bursts := newLink(plan.Stream{Period: 50 * milli, Start: 7 * milli}, 1e12)
	bursts.runUntil(110 * milli)
	if got := bursts.posts[len(bursts.posts)-2:]; !slices.Equal(got, []time.Duration{57 * milli, 107 * milli}) || bursts.Moved() != 3*chunkCount*chunkBytes {
		t.Errorf("it moved %d bytes, last at %v", bursts.Moved(), got)
	}
}

func TestAStreamThatIsSpeedingUpHasNotRamped(t *testing.T) {
	l := newLink(plan.Stream{}, 1e6)
	for range 5 {
		l.runUntil(l.now)
		l.rate *= 1.5
		l.runUntil(l.arrivals[0])
		if l.Ramped() {
			t.Fatalf("it counts as ramped at %v", l.now)
		}
	}
	l.runUntil(l.now + 500*milli)
	if !l.Ramped() {
		t.Error("it never ramped")
	}
}

func TestASlowStreamStopsPromptlyAndCompletesLater(t *testing.T) {
	// A repeat takes 6.4 s.
	l := newLink(plan.Stream{}, 1e5)
	l.achieved(0, time.Second)
	if l.now > time.Second+longestChunk || l.Whole() {
		t.Errorf("it stopped at %v, and is whole: %t", l.now, l.Whole())
	}
	l.Complete(l.now)
	l.runUntil(never)
	if !l.Whole() || slices.Min(l.arrived[:]) != 1 {
		t.Errorf("the chunks arrived %v times", l.arrived)
	}
	l.Reset()
	if l.Whole() {
		t.Error("it is whole with nothing sent")
	}
}

func TestIterationsSpreadOverACycle(t *testing.T) {
	const cycle, earliest = 100 * milli, 1234 * milli
	var fifths [5]int
	for n := range 10 {
		at := AtPhase(earliest, cycle, n)
		if at < earliest || at >= earliest+cycle {
			t.Errorf("iteration %d starts at %v", n, at)
		}
		fifths[at%cycle/(cycle/5)]++
	}
	if slices.Min(fifths[:]) < 1 || slices.Max(fifths[:]) > 3 || AtPhase(earliest, 0, 3) != earliest {
		t.Errorf("the fifths of the cycle have %v iterations", fifths)
	}
}
