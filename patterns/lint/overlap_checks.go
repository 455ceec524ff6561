package lint

import (
	"slices"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/patterns"
)

// earlyLeavers returns the ranks that a max_in_flight above 1 lets move on while
// a pattern's flows are in flight: its senders that do not write to storage.
func earlyLeavers(p *patterns.Pattern) []int {
	writes := p.Writes()
	return slices.DeleteFunc(p.Matrix.Senders(), func(rank int) bool { return writes.Of(rank) > 0 })
}

// checkOverlap goes by the release rule. A pattern waits only for its own owners,
// so it can overlap the one before unless it has all of that one's and they are held.
func checkOverlap(l *linter) {
	// A replay is run for its latencies, and must keep the overlap that it had.
	if len(l.Background) > 0 || l.isReplay() {
		return
	}
	var previous []int
	count, leftEarly := 0, false
	for i := range l.Patterns {
		p := &l.Patterns[i]
		if unread(*p) {
			return
		}
		owners := plan.Owners(p)
		if len(owners) == 0 {
			continue
		}
		if leftEarly {
			return
		}
		for _, rank := range previous {
			if _, shared := slices.BinarySearch(owners, rank); !shared {
				return
			}
		}
		previous, count, leftEarly = owners, count+1, l.InFlight() > 1 && len(earlyLeavers(p)) > 0
	}
	if count < 2 {
		return
	}
	advice := "give some of them other ranks, or add a background"
	if l.InFlight() == 1 && slices.ContainsFunc(l.Patterns, func(p patterns.Pattern) bool { return len(earlyLeavers(&p)) > 0 }) {
		advice = "give some of them other ranks, raise max_in_flight, or add a background"
	}
	l.add(patterns.Warning, "no-overlap", l.atTop(),
		"each of the %d patterns waits for every owner (sender, or rank with storage work) of the one before, so none can overlap and congestion can only read 1; %s", count, advice)
}

// checkInFlight looks for a rank that may leave one pattern early, and owns a later one.
func checkInFlight(l *linter) {
	if l.InFlight() == 1 || slices.ContainsFunc(l.Patterns, unread) {
		return
	}
	sent, leftEarly := make([]bool, l.WorldSize), make([]bool, l.WorldSize)
	cause := "no sender has a further pattern to move on to"
	for i := range l.Patterns {
		p := &l.Patterns[i]
		for _, rank := range plan.Owners(p) {
			if leftEarly[rank] {
				return
			} else if sent[rank] {
				cause = "each sender with a further pattern first writes to storage, which holds it to the end"
			}
		}
		for _, rank := range p.Matrix.Senders() {
			sent[rank] = true
		}
		for _, rank := range earlyLeavers(p) {
			leftEarly[rank] = true
		}
	}
	l.add(patterns.Warning, "unused-max-in-flight", l.atTop(), "max_in_flight is %d, but it has no effect, since %s; remove it", l.InFlight(), cause)
}

func (l *linter) isReplay() bool {
	return slices.ContainsFunc(l.Patterns, func(p patterns.Pattern) bool { return p.Recorded != nil })
}
