package summary

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/storage"
)

func TestMixedOverlapsAreThoseOfComparingEveryPair(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		span := func() storage.Span {
			begin := time.Duration(random.IntN(60))
			return storage.Span{Begin: begin, End: begin + time.Duration(random.IntN(6))}
		}
		outcomes := make([]outcome, 1+random.IntN(12))
		runs := make([]Run, len(outcomes))
		// work has each pattern's reads, writes and transfers.
		work := make([][3][]storage.Span, len(outcomes))
		for i := range outcomes {
			for direction := range runs[i].Jobs {
				for rank := range random.IntN(4) {
					s := span()
					runs[i].Jobs[direction] = append(runs[i].Jobs[direction], JobRun{Rank: rank, Begin: s.Begin, End: s.End})
				}
				work[i][direction] = merged(runs[i].Jobs[direction])
			}
			if s := span(); random.IntN(4) > 0 {
				outcomes[i].ran, outcomes[i].start, outcomes[i].end, work[i][2] = true, s.Begin, s.End, []storage.Span{s}
			}
		}
		countMixedOverlaps(outcomes, runs)
		for i, o := range outcomes {
			for kind, got := range []int{o.storage[0].overlapped, o.storage[1].overlapped, o.overlapped} {
				if want := othersMeeting(work, i, kind); got != want {
					t.Fatalf("seed %d: figure %d of pattern %d overlaps %d patterns, want %d, in %v", seed, kind, i, got, want, work)
				}
			}
		}
	}
}

// othersMeeting counts the patterns with any work during one kind of pattern i's.
func othersMeeting(work [][3][]storage.Span, i, kind int) (count int) {
	meets := func(a storage.Span) bool {
		return slices.ContainsFunc(work[i][kind], func(b storage.Span) bool { return a.Begin == b.Begin || a.Begin < b.End && b.Begin < a.End })
	}
	for other := range work {
		if other != i && slices.ContainsFunc(slices.Concat(work[other][:]...), meets) {
			count++
		}
	}
	return count
}
