package compare

import (
	"slices"

	"github.com/ctperf/ctperf/report"
)

// A time between these, in milliseconds, keeps the ratio of two times finite.
const shortestMs, longestMs = 1e-9, 1e15

func plausible(ms float64) bool { return ms >= shortestMs && ms <= longestMs }

func samplesOf(stat *report.Stat) []float64 {
	if stat == nil || !plausible(stat.P50) {
		return nil
	}
	return stat.Samples
}

// isIn reports whether a pattern has samples of the metric.
func (spec metricSpec) isIn(p *report.Pattern) bool {
	return len(samplesOf(spec.stat(p))) > 0 && (spec.divisor == nil || samplesOf(spec.divisor(p)) != nil)
}

// samples are in order of iteration.
func (spec metricSpec) samples(p *report.Pattern) []float64 {
	if !spec.isIn(p) {
		return nil
	} else if spec.divisor == nil {
		return spec.stat(p).Samples
	}
	ratios, isolated := slices.Clone(spec.stat(p).Samples), spec.divisor(p).P50
	for i := range ratios {
		ratios[i] /= isolated
	}
	return ratios
}

// median covers all iterations, of which a run with a duration keeps only some
// as samples. The pattern must have the metric.
func (spec metricSpec) median(p *report.Pattern) float64 {
	if spec.divisor == nil {
		return spec.stat(p).P50
	}
	return spec.stat(p).P50 / spec.divisor(p).P50
}

// A subject is a pattern, or with no pattern a pool: the patterns of a class or
// of an endpoint, or with neither the whole workload.
type subject struct {
	pattern, class string
	endpoint       endpoint
}

func (s subject) isPool() bool     { return s.pattern == "" }
func (s subject) isEndpoint() bool { return s.endpoint.kind != "" }

func (s subject) String() string {
	if s.isEndpoint() {
		return s.endpoint.String()
	}
	return report.BudgetCheck{Pattern: s.pattern, Class: s.class}.Subject()
}

func (c Check) subject() subject {
	s := subject{pattern: c.Pattern, class: c.Class}
	switch {
	case c.Receiver != nil:
		s.endpoint = endpoint{kind: Receiver, rank: *c.Receiver}
	case c.Sender != nil:
		s.endpoint = endpoint{kind: Sender, rank: *c.Sender}
	case c.Host != "":
		s.endpoint = endpoint{kind: Host, host: c.Host}
	}
	return s
}

// rankAs is nil unless the endpoint is of that kind.
func (e endpoint) rankAs(kind SuspectKind) *int {
	if e.kind != kind {
		return nil
	}
	return &e.rank
}

// A samplePair is the baselines' and the new run's samples of one metric of one subject.
type samplePair struct {
	subject
	spec metricSpec
	// base and baseMedians have an entry for each baseline that has the metric.
	base        [][]float64
	baseMedians []float64
	next        []float64
	nextMedian  float64
	// batch is how many iterations make one sample.
	batch int
	// These hold the intervals of a pattern's congestion.
	baseCongestion, nextCongestion report.Congestion
}

// samplePairs puts the pools first. It leaves out what either side did not measure.
func (p *pairing) samplePairs() (pairs []samplePair) {
	for _, pool := range p.pools() {
		for _, spec := range pool.specs() {
			if pair, measured := pool.samplePair(spec); measured {
				pairs = append(pairs, pair)
			}
		}
	}
	// Most patterns have the three figures of a transfer, and an end-to-end time.
	pairs = slices.Grow(pairs, len(p.matches)*(len(transferSpecs)+1))
	for _, match := range p.matches {
		for _, spec := range patternSpecs {
			if pair, measured := match.samplePair(spec); measured {
				pairs = append(pairs, pair)
			}
		}
	}
	return pairs
}

func (m match) samplePair(spec metricSpec) (pair samplePair, measured bool) {
	pair = samplePair{subject: subject{pattern: m.name}, spec: spec, next: spec.samples(m.next), batch: 1}
	if len(pair.next) == 0 {
		return pair, false
	}
	pair.nextMedian, pair.nextCongestion = spec.median(m.next), spec.congestionOf(m.next)
	if len(m.base) == 1 {
		pair.baseCongestion = spec.congestionOf(m.base[0])
	}
	for _, base := range m.base {
		if samples := spec.samples(base); len(samples) > 0 {
			pair.base, pair.baseMedians = append(pair.base, samples), append(pair.baseMedians, spec.median(base))
		}
	}
	return pair, len(pair.base) > 0
}

func median(values []float64) float64 { return report.NewStat(values).P50 }
