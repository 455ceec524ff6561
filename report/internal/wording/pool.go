package wording

import (
	"cmp"
	"fmt"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A pool is the whole workload, or one class.
type pool struct {
	*report.Summary
	title, class string
	patterns     int
	// overlapped is whether any of its patterns ran beside another.
	overlapped bool
}

// poolsOf needs a summary. A class that has all the patterns only lends the whole its name.
func poolsOf(r *report.Report) (whole pool, classes []pool) {
	whole = pool{Summary: r.Summary, title: fmt.Sprintf("All %d patterns", len(r.Patterns)), patterns: len(r.Patterns)}
	if len(r.Patterns) == 1 {
		whole.title = "Workload"
	}
	overlapped := make(map[string]bool)
	for i := range r.Patterns {
		if p := &r.Patterns[i]; overlaps(r, p) {
			whole.overlapped, overlapped[p.Class] = true, true
		}
	}
	for i := range r.Classes {
		c := &r.Classes[i]
		classes = append(classes, pool{&c.Summary, "Class", text.Printable(c.Name), c.NumPatterns, overlapped[c.Name]})
	}
	if len(classes) == 1 && classes[0].patterns == whole.patterns {
		whole.title, whole.class = whole.title+", class", classes[0].class
		return whole, nil
	}
	return whole, classes
}

func (p pool) isOnePlainTransfer() bool {
	return p.patterns == 1 && p.WithoutBackground == nil && hasNoWait(p.SplitMs)
}

// A side is a pool's figures under the background, or without it.
type side struct {
	*report.Pooled
	contended bool
}

func (p pool) usual() side { return side{&p.Pooled, p.overlapped || p.WithoutBackground != nil} }

func (p pool) without() side {
	return side{cmp.Or(p.WithoutBackground, &report.Pooled{}), p.overlapped}
}

// A reading is a figure at one percentile.
type reading struct {
	// value is nil if it was not measured.
	value *float64
	// rough marks a p99 of too few samples.
	rough bool
}

// A sampler says how far a report's percentiles can be trusted.
type sampler struct {
	// exact is for a prediction that has no chance in it.
	exact bool
}

func samplerOf(r *report.Report) sampler {
	return sampler{exact: r.IsPrediction() && len(r.IterationsResults) <= 1}
}

func (sampler) p50(d *report.Distribution) reading {
	if d == nil {
		return reading{}
	}
	return reading{value: &d.P50}
}

func (s sampler) p99(d *report.Distribution) reading {
	if d == nil {
		return reading{}
	}
	return reading{&d.P99, !s.exact && d.N < report.MinP99Samples}
}

const (
	roughMark = "*"
	roughNote = "A p99 with * rests on fewer than 100 samples, so it is about their maximum."
)

func (r reading) format(number func(float64) string) string {
	switch {
	case r.value == nil:
		return NotMeasured
	case r.rough:
		return number(*r.value) + roughMark
	}
	return number(*r.value)
}

func (r reading) time() string { return r.format(text.Milliseconds) }

func (r reading) over(base reading) reading {
	if r.value == nil || base.value == nil || *base.value <= 0 {
		return reading{}
	}
	return reading{new(*r.value / *base.value), r.rough || base.rough}
}

func (r reading) ratio() string { return r.format(text.Ratio) }

func (s side) medianCongestion() string { return Ratio(s.Congestion, s.contended) }

func (s sampler) tailCongestion(of side) string {
	tail := reading{of.Congestion.P99, s.p99(of.LatencyMs).rough || s.p99(of.IsolatedLatencyMs).rough}
	return tail.format(func(ratio float64) string { return Ratio(report.Congestion{P50: &ratio}, of.contended) })
}

func samples(d *report.Distribution) string {
	if d == nil {
		return NotMeasured
	}
	return fmt.Sprint(d.N)
}
