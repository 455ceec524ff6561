package trace

import (
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/text"
)

// maxRepeatedBlocks keeps the prefixes of a repeated trace within 2 GiB.
const maxRepeatedBlocks = 1 << 27

// resize gives the trace the number of requests that was asked for.
func (r *rows) resize() error {
	count, has := r.options.Count, len(r.Requests)
	switch {
	case count == 0:
		return nil
	case count <= has:
		if r.options.Repeat {
			r.notes.say("the trace has %s, so it was not repeated", text.Count(has, "request"))
		}
		r.truncate(count)
		return nil
	case !r.options.Repeat:
		return fmt.Errorf("--num-user-requests is %d, but the trace has only %s; add --repeat-trace to repeat it", count, text.Count(has, "request"))
	}
	period, err := r.period(count)
	if err != nil {
		return err
	}
	if err := r.checkRepeatedBlocks(count); err != nil {
		return err
	}
	if period == 0 {
		r.notes.say("repeated the trace's %s to make %d; it has no rate, so all arrive at 0", text.Count(has, "request"), count)
	} else {
		r.notes.say("repeated the trace's %s every %v to make %d", text.Count(has, "request"), period, count)
	}
	r.repeat(count, period)
	return nil
}

// period is the trace's length and one mean gap more, so that repeats keep its rate.
func (t *Trace) period(count int) (time.Duration, error) {
	has := len(t.Requests)
	span := t.Requests[has-1].Arrival
	if span == 0 {
		return 0, nil
	}
	period := span + span/time.Duration(has-1)
	repeats, last := time.Duration((count-1)/has), t.Requests[(count-1)%has].Arrival
	if span > input.MaxTime || period > (input.MaxTime-last)/repeats {
		return 0, fmt.Errorf("at the trace's rate, %d requests take more than 365 days; lower --num-user-requests", count)
	}
	return period, nil
}

func (t *Trace) checkRepeatedBlocks(count int) error {
	var blocks int64
	for i, p := range t.Prefixes {
		copies := (count-1-i)/len(t.Prefixes) + 1
		blocks += int64(copies) * int64(len(p))
	}
	if blocks > maxRepeatedBlocks {
		return fmt.Errorf("%d requests have %d prefix hashes, and --repeat-trace makes at most %d; lower --num-user-requests", count, blocks, maxRepeatedBlocks)
	}
	return nil
}

func (t *Trace) repeat(count int, period time.Duration) {
	has := len(t.Requests)
	t.Requests = slices.Grow(t.Requests, count-has)
	for i := has; i < count; i++ {
		repeat, original := i/has, i%has
		request := t.Requests[original]
		request.Arrival += time.Duration(repeat) * period
		t.Requests = append(t.Requests, request)
		if t.Served != nil {
			t.Served = append(t.Served, t.Served[original])
		}
		if t.Prefixes != nil {
			t.Prefixes = append(t.Prefixes, t.Prefixes[original].rehashed(repeat))
		}
	}
}

// rehashed shares blocks within a repeat as the original does, and none with another repeat.
func (p Prefix) rehashed(repeat int) Prefix {
	fresh := slices.Clone(p)
	for i := range fresh {
		fresh[i].Hash = mix(fresh[i].Hash, uint64(repeat))
	}
	return fresh
}
