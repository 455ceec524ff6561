package summary

import (
	"slices"
	"time"

	"github.com/ctperf/ctperf/report"
)

// A timing is a Run reduced to its extremes.
type timing struct {
	// start is the first post, and end the last completion.
	start, end time.Duration
	// skew is the spread of the initiators' first posts.
	skew time.Duration
	// post is the longest time that an initiator spent posting.
	post time.Duration
}

func (t timing) latency() time.Duration { return t.end - t.start }

// timeRun needs a run with at least one flow.
func timeRun(run Run) timing {
	first := run.Flows[0]
	t := timing{start: first.PostBegin, end: first.Done}
	lastPost := first.PostBegin
	for _, f := range run.Flows {
		t.start = min(t.start, f.PostBegin)
		t.end = max(t.end, f.Done)
		t.post = max(t.post, f.PostEnd-f.PostBegin)
		lastPost = max(lastPost, f.PostBegin)
	}
	t.skew = lastPost - t.start
	return t
}

// boundSkew raises each sample of a pattern's skews to their uncertainty. The
// offset that starts a post also stamps it, so a skew cannot show that offset's error.
func boundSkew(p *report.Pattern, uncertaintyMs float64) {
	for _, skew := range []*report.Stat{p.StartSkewMs, p.IsolatedStartSkewMs} {
		if skew == nil {
			continue
		}
		p.StartSkewUncertaintyMs = &uncertaintyMs
		if skew.Min < uncertaintyMs {
			raised := make([]float64, len(skew.Samples))
			for i, sample := range skew.Samples {
				raised[i] = max(sample, uncertaintyMs)
			}
			*skew = *statOver(raised)
		}
	}
}

// countOverlaps tells each outcome how many others were in flight during it.
// One that starts at the instant when another ends does not overlap it.
func countOverlaps(outcomes []outcome) {
	// An empty interval would count as ending before its own start.
	endOf := func(o *outcome) time.Duration { return max(o.end, o.start+1) }
	var starts, ends []time.Duration
	for i := range outcomes {
		if o := &outcomes[i]; o.ran {
			starts = append(starts, o.start)
			ends = append(ends, endOf(o))
		}
	}
	slices.Sort(starts)
	slices.Sort(ends)
	for i := range outcomes {
		if o := &outcomes[i]; o.ran {
			startedBeforeEnd, _ := slices.BinarySearch(starts, endOf(o))
			endedByStart, _ := slices.BinarySearch(ends, o.start+1)
			o.overlapped = startedBeforeEnd - endedByStart - 1
		}
	}
}

// slowest returns the run with the longest latency, or one with no flows if none has any.
func slowest(runs []Run) (found Run) {
	longest := time.Duration(-1)
	for _, run := range runs {
		if len(run.Flows) > 0 && timeRun(run).latency() > longest {
			found, longest = run, timeRun(run).latency()
		}
	}
	return found
}
