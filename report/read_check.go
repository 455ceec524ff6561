package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/text"
)

const (
	// largestWorld is the most ranks that a workload can have.
	largestWorld = 1 << 20
	// largestSeconds bounds times and Unix instants, so that the sum of two
	// still fits a time.Duration.
	largestSeconds = 1 << 32
	largestMs      = largestSeconds * 1e3
	// A byte count over the clock's smallest step is below this.
	largestRatio = 1e19
)

// checkConsistency refuses contents that no run could produce, so that code
// that draws or compares a report can safely index by rank and by pattern.
func (r *Report) checkConsistency(withTimeline bool) error {
	entries := len(r.Patterns)
	if r.SamplesOmitted || !withTimeline {
		entries = 0
	}
	for _, check := range []func() error{
		r.checkPatterns, r.checkRanks, r.checkStorage,
		func() error { return cmp.Or(r.checkIterations(entries), r.checkTimeline(entries)) }, r.checkBudgetList, r.checkVerdict, r.checkScales,
		r.checkSummary, r.checkBackground, r.checkDuration, r.checkScan, r.checkReplay,
	} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// allWithin reports whether each figure that was measured is from 0 to highest.
func allWithin(highest float64, figures ...*float64) bool {
	return !slices.ContainsFunc(figures, func(f *float64) bool { return f != nil && (*f < 0 || *f > highest) })
}

// encloses reports whether an interval is absent, or whole and around its figure.
func encloses(low, high, figure *float64) bool {
	if low == nil || high == nil {
		return low == high
	}
	return figure != nil && *low <= *figure && *figure <= *high
}

func (r *Report) checkScales() error {
	scale, timeScale := r.Environment.Scale, r.Environment.TimeScale
	if scale != nil && *scale <= 0 || timeScale != nil && *timeScale < 0 {
		return errors.New("its scale or time_scale is impossible")
	}
	return nil
}

func (r *Report) checkPatterns() error {
	named := make(map[string]bool, len(r.Patterns))
	for i := range r.Patterns {
		p := &r.Patterns[i]
		if named[p.Name] {
			return fmt.Errorf("two patterns are named %q", p.Name)
		}
		named[p.Name] = true
		for _, check := range []func() error{func() error { return p.checkStats(r.samplesKept()) }, p.checkTotals, p.checkFlows} {
			if err := check(); err != nil {
				return fmt.Errorf("pattern %q has %w", p.Name, err)
			}
		}
	}
	return nil
}

// A share is how many of a Stat's N samples a report keeps.
type share int

const (
	keptAll share = iota
	keptSome
	keptNone
)

func (r *Report) samplesKept() share {
	if r.SamplesOmitted {
		return keptNone
	} else if r.Duration != nil {
		return keptSome
	}
	return keptAll
}

func (p *Pattern) checkStats(kept share) error {
	without := cmp.Or(p.WithoutBackground, &WithoutBackground{})
	for _, figure := range []struct {
		field  string
		stat   *Stat
		lowest float64
	}{
		{"latency_ms", p.LatencyMs, 0},
		{"isolated_latency_ms", p.IsolatedLatencyMs, 0},
		{"start_skew_ms", p.StartSkewMs, 0},
		{"isolated_start_skew_ms", p.IsolatedStartSkewMs, 0},
		{"post_ms", p.PostMs, 0},
		{"overlapped_patterns", p.OverlappedPatterns, 0},
		// These compare different ranks' clocks, and so can be below zero.
		{"release_lag_ms", p.ReleaseLagMs, -largestMs},
		{"queue_ms", p.QueueMs, -largestMs},
		{"end_to_end_ms", p.EndToEndMs, -largestMs},
		{"without_background.latency_ms", without.LatencyMs, 0},
		{"without_background.queue_ms", without.QueueMs, -largestMs},
		{"without_background.end_to_end_ms", without.EndToEndMs, -largestMs},
	} {
		if err := figure.stat.checkSamples(figure.lowest, kept); err != nil {
			return fmt.Errorf("%w in %s", err, figure.field)
		}
	}
	return without.Congestion.check()
}

func (s *Stat) checkSamples(lowest float64, kept share) error {
	if s == nil || kept == keptNone && len(s.Samples) == 0 {
		return s.Distribution().check(lowest)
	}
	partial := kept == keptSome && s.N > len(s.Samples)
	if len(s.Samples) == 0 || kept == keptNone || s.N != len(s.Samples) && !partial {
		return fmt.Errorf("n = %d and %d samples", s.N, len(s.Samples))
	}
	least, most := slices.Min(s.Samples), slices.Max(s.Samples)
	switch {
	case least < lowest:
		return fmt.Errorf("the impossible sample %g", least)
	case most > largestMs:
		return fmt.Errorf("the impossible sample %g", most)
	case s.Min > least || s.Max < most, !partial && (s.Min != least || s.Max != most):
		return errors.New("a min or max that is not that of the samples")
	}
	return s.Distribution().check(lowest)
}

func (d *Distribution) check(lowest float64) error {
	if d != nil && (d.N < 1 || !slices.IsSorted([]float64{lowest, d.Min, d.P50, d.P95, d.P99, d.Max, largestMs}) || d.Mean < d.Min || d.Mean > d.Max) {
		return errors.New("a mean or a percentile that the samples cannot give")
	}
	return nil
}

func (c Congestion) check() error {
	switch {
	case !allWithin(largestRatio, c.P50, c.P99):
		return errors.New("an impossible bandwidth or congestion")
	case !allWithin(largestRatio, c.Low, c.High) || !encloses(c.Low, c.High, c.P50):
		return errors.New("an interval that does not hold its congestion")
	}
	return nil
}

func (p *Pattern) checkTotals() error {
	switch {
	case p.Bytes < 0 || p.NumSenders < 0:
		return fmt.Errorf("%d bytes from %d senders", p.Bytes, p.NumSenders)
	case !allWithin(largestRatio, p.BandwidthGBps):
		return errors.New("an impossible bandwidth or congestion")
	case !allWithin(largestMs, p.StartSkewUncertaintyMs):
		return errors.New("an impossible start skew uncertainty")
	case !allWithin(largestMs, p.PredictedLatencyMs) || !allWithin(largestRatio, p.Efficiency):
		return errors.New("an impossible predicted latency or efficiency")
	}
	return p.Congestion.check()
}

func (p *Pattern) checkFlows() error {
	listed := make(map[[2]int]bool, len(p.Flows))
	left := p.Bytes
	for _, f := range p.Flows {
		pair := [2]int{f.Src, f.Dst}
		switch {
		case listed[pair]:
			return fmt.Errorf("two flows from rank %d to rank %d", f.Src, f.Dst)
		case f.Bytes <= 0:
			return fmt.Errorf("a flow of %d bytes from rank %d to rank %d", f.Bytes, f.Src, f.Dst)
		case f.Bytes > left:
			return fmt.Errorf("more bytes in its flows than its %d", p.Bytes)
		case !allWithin(largestMs, f.LatencyMs, f.IsolatedLatencyMs):
			return fmt.Errorf("an impossible latency from rank %d to rank %d", f.Src, f.Dst)
		}
		listed[pair], left = true, left-f.Bytes
	}
	if left > 0 && len(p.Flows) > 0 {
		return fmt.Errorf("fewer bytes in its flows than its %d", p.Bytes)
	}
	return nil
}

func (r *Report) checkRanks() error {
	if r.WorldSize < 1 || r.WorldSize > largestWorld {
		return fmt.Errorf("its world_size is %d, not from 1 to %d", r.WorldSize, largestWorld)
	}
	outside := func(rank int) bool { return rank < 0 || rank >= r.WorldSize }
	world := "a world of " + text.Count(r.WorldSize, "rank")
	for i := range r.Patterns {
		for _, f := range r.Patterns[i].Flows {
			if outside(f.Src) || outside(f.Dst) {
				return fmt.Errorf("pattern %q has a flow from rank %d to rank %d, in %s", r.Patterns[i].Name, f.Src, f.Dst, world)
			}
		}
	}
	listed := make(map[int]bool, len(r.Ranks))
	for i := range r.Ranks {
		rank := r.Ranks[i].Rank
		if outside(rank) {
			return fmt.Errorf("it lists rank %d, in %s", rank, world)
		} else if listed[rank] {
			return fmt.Errorf("it lists rank %d twice", rank)
		}
		listed[rank] = true
	}
	for _, m := range r.Verification.Mismatches {
		if outside(m.Src) || outside(m.Dst) {
			return fmt.Errorf("it has a mismatch from rank %d to rank %d, in %s", m.Src, m.Dst, world)
		}
	}
	for _, c := range r.Warmup.FirstContacts {
		if outside(c.Src) || outside(c.Dst) {
			return fmt.Errorf("it has a first transfer from rank %d to rank %d, in %s", c.Src, c.Dst, world)
		}
	}
	return nil
}

func (r *Report) checkIterations(entries int) error {
	for n, results := range r.IterationsResults {
		if len(results) != entries {
			return fmt.Errorf("iterations_results[%d] has %s for %s", n, text.Count(len(results), "result"), text.Count(entries, "pattern"))
		}
		for i, result := range results {
			switch {
			case (result.Start == nil) != (result.End == nil):
				return fmt.Errorf("iterations_results[%d][%d] has only one of min_start_ts and max_end_ts", n, i)
			case result.Start != nil && *result.End < *result.Start:
				return fmt.Errorf("iterations_results[%d][%d] ends before it starts", n, i)
			case !allWithin(largestSeconds, result.Start, result.End), !allWithin(largestMs, result.LatencyMs, result.IsolatedLatencyMs):
				return fmt.Errorf("iterations_results[%d][%d] has an impossible time", n, i)
			case !result.storageFits(&r.Patterns[i]):
				return fmt.Errorf("iterations_results[%d][%d] has an impossible storage time", n, i)
			}
		}
	}
	return nil
}

func (r *Report) checkTimeline(entries int) error {
	m := &r.Metadata
	if !allWithin(largestSeconds, m.Start, m.PrepareSec, m.IsolatedStart, m.IsolatedDone, m.Finished) {
		return errors.New("its metadata has an impossible time")
	}
	for n, it := range m.Iterations {
		if len(it.PatternStarts) != entries || len(it.PatternEnds) != entries {
			return fmt.Errorf("metadata.iters[%d] does not have a start and an end for each of %s", n, text.Count(entries, "pattern"))
		}
		if !allWithin(largestSeconds, slices.Concat(it.PatternStarts, it.PatternEnds, []*float64{&it.Start})...) {
			return fmt.Errorf("metadata.iters[%d] has an impossible time", n)
		}
	}
	return nil
}

func (r *Report) checkBudgetList() error {
	type subject struct{ pattern, class string }
	kindsOf := make(map[subject][]BudgetKind, len(r.Patterns))
	for i := range r.Patterns {
		kindsOf[subject{pattern: r.Patterns[i].Name}] = nil
	}
	for i := range r.Classes {
		kindsOf[subject{class: r.Classes[i].Name}] = nil
	}
	if r.Summary != nil {
		kindsOf[subject{}] = nil
	}
	for _, b := range r.Budgets {
		kinds, known := kindsOf[subject{b.Pattern, b.Class}]
		if !known {
			return fmt.Errorf("it has a budget for %q, and no such pattern or class", b.Subject())
		} else if slices.Contains(kinds, b.Kind) {
			return fmt.Errorf("%q has the budget %q twice", b.Subject(), b.Kind)
		}
		kindsOf[subject{b.Pattern, b.Class}] = append(kinds, b.Kind)
	}
	return nil
}

// checkVerdict refuses a status of ok beside a failed check.
func (r *Report) checkVerdict() error {
	v := r.Verification
	switch {
	case v.BytesMoved < 0 || v.BytesChecked < 0 || v.MismatchCount < 0:
		return errors.New("its verification has a negative count")
	case r.Status != StatusOK:
		return nil
	case v.MismatchCount > 0 || len(v.Mismatches) > 0:
		return errors.New("its status is ok, yet it has mismatches")
	case r.Error != "":
		return errors.New("its status is ok, yet it has an error")
	case r.PathCheck.Err() != nil:
		return errors.New("its status is ok, yet flows missed the required path")
	case slices.ContainsFunc(r.Budgets, func(b BudgetCheck) bool { return !b.Met }):
		return errors.New("its status is ok, yet a budget was missed")
	}
	return nil
}
