package wording

import (
	"slices"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A Skew is a median start skew, as it may be shown.
type Skew struct {
	Ms float64
	// IsBound is set where the clocks could hide the skew. Ms is then the most
	// that it can be: the reported skew, plus the uncertainty.
	IsBound bool
}

func (s Skew) String() string {
	if s.IsBound {
		return "≤" + text.Milliseconds(s.Ms)
	}
	return text.Milliseconds(s.Ms)
}

// MedianSkew is nil if the skew was not measured.
func MedianSkew(r *report.Report, p *report.Pattern) *Skew {
	if p.StartSkewMs == nil {
		return nil
	}
	measured := p.StartSkewMs.P50
	if uncertainty := SkewUncertaintyMs(r, p); uncertainty != nil && *uncertainty > 0 && measured <= *uncertainty {
		return &Skew{Ms: measured + *uncertainty, IsBound: true}
	}
	return &Skew{Ms: measured}
}

// HasSkewBound reports whether any pattern's skew is only a bound.
func HasSkewBound(r *report.Report) bool {
	for i := range r.Patterns {
		if skew := MedianSkew(r, &r.Patterns[i]); skew != nil && skew.IsBound {
			return true
		}
	}
	return false
}

// SkewBoundNote explains a Skew that is a bound.
const SkewBoundNote = "A skew with ≤ is an upper bound: the ranks' clocks are too uncertain to measure it."

// FlooredSkew is the start skew with no sample below its uncertainty, for
// formats that hold only numbers.
func FlooredSkew(r *report.Report, p *report.Pattern) *report.Stat {
	uncertainty := SkewUncertaintyMs(r, p)
	if p.StartSkewMs == nil || uncertainty == nil || p.StartSkewMs.Min >= *uncertainty {
		return p.StartSkewMs
	}
	if s := *p.StartSkewMs; len(s.Samples) == 0 {
		for _, figure := range []*float64{&s.Min, &s.P50, &s.Mean, &s.P95, &s.P99, &s.Max} {
			*figure = max(*figure, *uncertainty)
		}
		return &s
	}
	samples := make([]float64, len(p.StartSkewMs.Samples))
	for i, sample := range p.StartSkewMs.Samples {
		samples[i] = max(sample, *uncertainty)
	}
	return report.NewStat(samples)
}

// SkewUncertaintyMs is nil if it is unknown. Where a pattern lacks the figure,
// as in a released report, it is that of the two least certain initiators' clocks.
func SkewUncertaintyMs(r *report.Report, p *report.Pattern) *float64 {
	if p.StartSkewUncertaintyMs != nil || p.StartSkewMs == nil {
		return p.StartSkewUncertaintyMs
	}
	ranks := initiators(p)
	if len(ranks) < 2 {
		return new(0.0)
	}
	var known []float64
	for _, rank := range ranks {
		if ms := clockUncertaintyMs(r, rank); ms != nil {
			known = append(known, *ms)
		}
	}
	if len(known) < len(ranks) {
		return nil
	}
	slices.Sort(known)
	return new(known[len(known)-1] + known[len(known)-2])
}

func initiators(p *report.Pattern) []int {
	ranks := make([]int, len(p.Flows))
	for i, f := range p.Flows {
		ranks[i] = f.Src
		if p.Op == "READ" {
			ranks[i] = f.Dst
		}
	}
	slices.Sort(ranks)
	return slices.Compact(ranks)
}

func clockUncertaintyMs(r *report.Report, rank int) *float64 {
	// A run lists its ranks in order, and leaves out those that never joined.
	at, found := slices.BinarySearchFunc(r.Ranks, rank, func(listed report.Rank, rank int) int { return listed.Rank - rank })
	if !found {
		return nil
	}
	return r.Ranks[at].ClockUncertaintyMs
}
