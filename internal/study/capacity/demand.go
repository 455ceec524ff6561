// Package capacity finds the highest request rate that meets a latency
// objective. It is pure: a Probe does the running, or the predicting.
package capacity

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns"
)

// A Demand is the requests of a workload, and when they arrive.
type Demand struct {
	workload *patterns.Workload
	// batches holds the patterns that have traffic.
	batches []batch
	// classes holds the same batches by class, in order of first appearance.
	classes     []class
	requests    int
	inputTokens int64
	// first is the earliest arrival, and span the time from it to the latest.
	first, span time.Duration
	// rate is that of the workload as it is written, in requests a second.
	rate float64
}

type batch struct{ pattern, requests int }

type class struct {
	name    string
	batches []batch
}

// generated is what `ctperf generate` puts into a pattern's metadata.
type generated struct {
	InputTokens        int64 `json:"isl"`
	Requests           int32 `json:"requests"`
	StartIncludesQueue bool  `json:"start_includes_queue"`
}

func metadataOf(p *patterns.Pattern) (about generated) {
	// Metadata may be anything, and a field of another type stays zero.
	_ = json.Unmarshal(p.Metadata, &about)
	return about
}

// NewDemand fails for a workload whose arrivals cannot be scaled.
func NewDemand(w *patterns.Workload) (*Demand, error) {
	d := &Demand{workload: w, first: math.MaxInt64}
	var last time.Duration
	for i := range w.Patterns {
		if p := &w.Patterns[i]; p.Matrix.Bytes() > 0 || plan.HasStorage(p) {
			about := metadataOf(p)
			if about.StartIncludesQueue {
				return nil, errors.New("its start_sec values include time in a prefill worker's queue (start_includes_queue), so scaling them would overstate the rate; " +
					"generate the workload with both --decode-attention-dp and --prefill-attention-dp, or with neither")
			}
			d.batches = append(d.batches, batch{i, max(1, int(about.Requests))})
			d.inputTokens += about.InputTokens
			d.first, last = min(d.first, p.Start), max(last, p.Start)
		}
	}
	if last <= d.first {
		return nil, errors.New("the workload has no arrivals to scale, since no two patterns with traffic differ in start_sec; " +
			"set start_sec, or write the workload with `ctperf generate --rate` or --trace")
	}
	// The first arrival only starts the clock: n even arrivals have n-1 gaps.
	later := 0
	for _, b := range d.batches {
		d.requests += b.requests
		if w.Patterns[b.pattern].Start > d.first {
			later += b.requests
		}
	}
	d.classes = classesOf(w, d.batches)
	d.span = last - d.first
	d.rate = float64(later) / d.span.Seconds()
	return d, nil
}

func classesOf(w *patterns.Workload, batches []batch) (classes []class) {
	indexOf := make(map[string]int)
	for _, b := range batches {
		name := w.Patterns[b.pattern].Class
		if name == "" {
			continue
		}
		if _, known := indexOf[name]; !known {
			indexOf[name] = len(classes)
			classes = append(classes, class{name: name})
		}
		c := &classes[indexOf[name]]
		c.batches = append(c.batches, b)
	}
	return classes
}

// pace has the requests arrive at a rate, the first as the iteration starts.
func (d *Demand) pace(rate float64) scheduler.Pace {
	return scheduler.Pace{Origin: d.first, Stretch: d.rate / rate}
}

// slowest is the lowest rate at which the last request still arrives.
func (d *Demand) slowest() float64 {
	return d.rate * d.span.Seconds() / scheduler.LatestArrival.Seconds()
}

// At returns a copy of the workload whose requests arrive at a rate, as in a search.
func (d *Demand) At(rate float64) (*patterns.Workload, error) {
	if rate < d.slowest() {
		return nil, fmt.Errorf("at %g requests/s, an iteration would take more than %s; give a higher rate", rate, text.Duration(scheduler.LatestArrival))
	}
	w, pace := *d.workload, d.pace(rate)
	w.Patterns = slices.Clone(w.Patterns)
	for i := range w.Patterns {
		w.Patterns[i].Start = pace.Arrival(w.Patterns[i].Start)
	}
	return &w, nil
}

// throughput is the rate at which requests that all came at once were served.
// It is a lower bound, since workers idle while the slowest one finishes.
func (d *Demand) throughput(allAtOnce []summary.Completions) float64 {
	var busy time.Duration
	for _, iteration := range allAtOnce {
		end := time.Nanosecond
		for _, b := range d.batches {
			end = max(end, iteration.Total[b.pattern])
		}
		busy += end
	}
	return float64(d.requests*len(allAtOnce)) / busy.Seconds()
}

// A sample is a time that some requests took.
type sample struct {
	took     time.Duration
	requests int
}

// A distribution is samples in order of time.
type distribution []sample

func distributionOf(batches []batch, iterations []summary.Completions, took func(r summary.Completions, pattern int) time.Duration) distribution {
	samples := make(distribution, 0, len(iterations)*len(batches))
	for _, iteration := range iterations {
		for _, b := range batches {
			samples = append(samples, sample{took(iteration, b.pattern), b.requests})
		}
	}
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.took, b.took) })
	return samples
}

// percentileMs interpolates between requests, as a report's statistics do.
func (s distribution) percentileMs(p float64) float64 {
	requests := 0
	for _, each := range s {
		requests += each.requests
	}
	whole, fraction := math.Modf(p * float64(requests-1) / 100)
	below, above := s.nth(int(whole)), s.nth(int(whole)+1)
	return clock.Ms(below) + fraction*clock.Ms(above-below)
}

func (s distribution) nth(n int) time.Duration {
	for _, each := range s {
		n -= each.requests
		if n < 0 {
			return each.took
		}
	}
	return s[len(s)-1].took
}
