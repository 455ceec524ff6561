package barrier

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/sys/memory"
)

func open(t *testing.T, parties, actors int) *Barrier {
	t.Helper()
	shared, err := memory.NewShared(Size(parties))
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { _ = shared.Close() })
	b, err := In(shared.Bytes, parties)
	if err != nil {
		t.Fatal(err)
	}
	b.Expect(parties, actors)
	return b
}

func TestNoRankFillsOrChecksWhileAnotherRuns(t *testing.T) {
	const parties, actors, rounds, declineEvery = 5, 3, 300, 7
	b := open(t, parties, actors)
	var outside, inside, ran atomic.Int64
	var never atomic.Bool
	visit := func(here, other *atomic.Int64) {
		here.Add(1)
		if other.Load() != 0 {
			t.Error("a rank was at its buffers within a timed window")
		}
		time.Sleep(time.Microsecond)
		here.Add(-1)
	}
	var ranks sync.WaitGroup
	for rank := range parties {
		ranks.Go(func() {
			for range rounds {
				visit(&outside, &inside)
				round := b.Next()
				if round%declineEvery == 0 && int(round)%parties == rank {
					b.Decline()
				} else {
					b.Arm(rank, time.Millisecond)
				}
				b.SleepUntilStarted(round, &never)
				if rank < actors && !b.Declined(round) {
					visit(&inside, &outside)
					ran.Add(1)
					b.Finish(rank)
				}
				b.SleepUntilEnded(round, &never)
			}
		})
	}
	ranks.Wait()
	if want := int64(actors * (rounds - rounds/declineEvery)); ran.Load() != want {
		t.Errorf("the actors ran %d times, want %d", ran.Load(), want)
	}
}

func TestAnInterruptEndsASleep(t *testing.T) {
	b := open(t, 2, 1)
	var stop atomic.Bool
	var sleepers sync.WaitGroup
	sleepers.Go(func() { b.SleepUntilStarted(1, &stop) })
	sleepers.Go(func() { b.SleepUntilEnded(1, &stop) })
	for b.forStart.sleepers.Load()+b.forEnd.sleepers.Load() < 2 {
		time.Sleep(time.Millisecond)
	}
	stop.Store(true)
	b.Interrupt()
	sleepers.Wait()
}

func TestAJournalTakesAnEntryWholeOrNotAtAll(t *testing.T) {
	var j Journal
	if !j.Append(make([]byte, journalSize-2)) || j.Append([]byte("abc")) || !j.Append([]byte("de")) || string(j.Bytes()[journalSize-2:]) != "de" {
		t.Errorf("it holds %d bytes", len(j.Bytes()))
	}
}
