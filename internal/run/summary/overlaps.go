package summary

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/storage"
)

// An activity is a pattern's transfers, reads or writes, whose overlaps are to be counted.
type activity struct {
	// spans are in order and apart, and none is empty.
	spans []storage.Span
	count *int
}

// A stretch is a time in which a pattern had work of any kind under way, with none just before or after.
type stretch struct {
	storage.Span
	// idleSince is the end of the pattern's stretch before.
	idleSince time.Duration
	// ofPattern is this stretch and the pattern's later ones.
	ofPattern []storage.Span
}

// countMixedOverlaps is countOverlaps where a pattern is several stretches of work.
// It goes through the activities by their start, and keeps a mark on each pattern's first
// stretch that has not ended by then. An activity meets the marked ones that begin before its end.
func countMixedOverlaps(outcomes []outcome, runs []Run) {
	activities, stretches := activitiesAndStretches(outcomes, runs)
	slices.SortFunc(activities, func(a, b activity) int { return cmp.Compare(a.spans[0].Begin, b.spans[0].Begin) })
	slices.SortFunc(stretches, func(a, b stretch) int { return cmp.Compare(a.Begin, b.Begin) })
	type change struct {
		at             time.Duration
		stretch, marks int32
	}
	changes := make([]change, 0, 2*len(stretches))
	for i, s := range stretches {
		changes = append(changes, change{s.idleSince, int32(i), 1}, change{s.End, int32(i), -1})
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	beginBefore := func(instant time.Duration) int {
		count, _ := slices.BinarySearchFunc(stretches, instant, func(s stretch, t time.Duration) int { return cmp.Compare(s.Begin, t) })
		return count
	}
	marks := make(prefixSums, len(stretches))
	for _, a := range activities {
		start := a.spans[0].Begin
		for ; len(changes) > 0 && changes[0].at <= start; changes = changes[1:] {
			marks.add(int(changes[0].stretch), changes[0].marks)
		}
		// One of them is its own pattern's.
		*a.count = marks.sum(beginBefore(a.spans[len(a.spans)-1].End)) - 1
		// A pattern that first comes in one of the activity's gaps may miss it altogether.
		for i := 1; i < len(a.spans); i++ {
			for _, s := range stretches[beginBefore(a.spans[i-1].End):beginBefore(a.spans[i].Begin)] {
				if s.idleSince <= start && !meet(s.ofPattern, a.spans[i:]) {
					*a.count--
				}
			}
		}
	}
}

func activitiesAndStretches(outcomes []outcome, runs []Run) (activities []activity, stretches []stretch) {
	var all []storage.Span
	add := func(spans []storage.Span, count *int) {
		for i := range spans {
			// Work that took no measurable time still has its instant.
			spans[i].End = max(spans[i].End, spans[i].Begin+1)
		}
		if len(spans) > 0 {
			activities, all = append(activities, activity{spans, count}), append(all, spans...)
		}
	}
	for i, run := range runs {
		o := &outcomes[i]
		all = nil
		if o.ran {
			add([]storage.Span{{Begin: o.start, End: o.end}}, &o.overlapped)
		}
		for direction, jobs := range run.Jobs {
			add(merged(jobs), &o.storage[direction].overlapped)
		}
		own, idleSince := joined(all), time.Duration(math.MinInt64)
		for j, span := range own {
			stretches, idleSince = append(stretches, stretch{span, idleSince, own[j:]}), span.End
		}
	}
	return activities, stretches
}

// meet reports whether two lists of spans, each in order, have an instant in common.
func meet(a, b []storage.Span) bool {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].End <= b[0].Begin:
			a = a[1:]
		case b[0].End <= a[0].Begin:
			b = b[1:]
		default:
			return true
		}
	}
	return false
}

// prefixSums is a Fenwick tree: both of its operations take logarithmic time.
type prefixSums []int32

func (p prefixSums) add(index int, amount int32) {
	for ; index < len(p); index |= index + 1 {
		p[index] += amount
	}
}

// sum adds up the amounts below an index.
func (p prefixSums) sum(end int) (total int) {
	for ; end > 0; end &= end - 1 {
		total += int(p[end-1])
	}
	return total
}
