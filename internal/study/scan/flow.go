package scan

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A purpose is why a round is run.
type purpose int

const (
	sizing purpose = iota
	discovering
	// controlling measures healthy pairs alone.
	controlling
	// exploring may fail, and that is no fault.
	exploring
	retesting
)

// A flow is one direction of a pair in one round.
type flow struct {
	src, dst int
	scope    report.Scope
	purpose  purpose
	// round indexes the scan's. Flows with the same load were in flight together.
	round, load int
	isolated    bool
	// control is whether it was measured alone to show what a healthy flow does.
	control bool

	failure      string
	corrupt      bool
	large, small times
	path         string
	// nominal is the rate that the fabric file gives it alone, in bytes a second, or 1
	// with no file. It has that share of the rate in its round.
	nominal, share float64
	// By that file, it may be too slow to fill its sender's port, or its receiver's.
	belowOut, belowIn bool
}

func (f *flow) other(rank int) int { return f.src + f.dst - rank }

// times sum up the samples of a flow, in milliseconds.
type times struct {
	median, fastest float64
	// spread is the robust deviation of their logarithms.
	spread float64
}

func newTimes(samples []time.Duration) times {
	ms := make([]float64, len(samples))
	for i, sample := range samples {
		ms[i] = clock.Ms(max(sample, 1))
	}
	stat := report.NewStat(ms)
	return times{stat.P50, stat.Min, logSpread(ms)}
}

// lowMedian sides with the faster of two, which is the healthy one.
func lowMedian(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}

// logSpread is the median absolute deviation of the logarithms, scaled to a normal
// distribution's deviation. A few outliers cannot widen it.
func logSpread(values []float64) float64 {
	const toNormal = 1.4826
	middle, deviations := lowMedian(values), make([]float64, len(values))
	for i, value := range values {
		deviations[i] = math.Abs(math.Log(value / middle))
	}
	return toNormal * lowMedian(deviations)
}

// measure runs a round, unless it is empty, and returns its flows.
func (s *Scan) measure(ctx context.Context, round summary.PairRound, why purpose) ([]*flow, error) {
	if len(round.Pairs) == 0 {
		return nil, nil
	}
	phase := report.Phase("scanning")
	if why == retesting {
		s.retests++
		phase, round.Name = "retests", fmt.Sprint("retest ", s.retests)
	}
	s.Progress(phase, len(s.rounds), max(s.foreseen, len(s.rounds)+1))
	outcomes, err := s.probe(ctx, round)
	if err != nil {
		return nil, err
	}
	var flows []*flow
	for pair := range outcomes {
		outcome := &outcomes[pair]
		if outcome.Failure != "" && why == exploring {
			continue
		} else if outcome.Failure != "" {
			s.noteFailure(round.Name, round.Pairs[pair], outcome.Failure)
		}
		flows = append(flows, s.newFlow(round, pair, 0, outcome), s.newFlow(round, pair, 1, outcome))
	}
	for _, f := range flows {
		f.purpose = why
		s.byRank[f.src], s.byRank[f.dst] = append(s.byRank[f.src], f), append(s.byRank[f.dst], f)
	}
	s.setNominalRates(flows)
	s.rounds, s.flows = append(s.rounds, round), append(s.flows, flows...)
	return flows, nil
}

func (s *Scan) newFlow(round summary.PairRound, pair, step int, outcome *summary.PairOutcome) *flow {
	ends := round.Flow(pair, step)
	f := &flow{
		src: ends.Src, dst: ends.Dst, scope: s.scopeOf(ends.Src, ends.Dst), round: len(s.rounds), load: 2*len(s.rounds) + step, isolated: round.Isolated,
		failure: outcome.Failure, corrupt: outcome.Corrupt[step] || outcome.Corrupt[step+2], path: outcome.Paths[step],
	}
	if f.failure == "" {
		f.large, f.small = newTimes(outcome.Times(step)), newTimes(outcome.Times(step+2))
	}
	return f
}

func (s *Scan) noteFailure(round string, pair summary.Pair, failure string) {
	if len(s.failures) == 0 {
		s.Notice(fmt.Sprintf("ranks %d and %d did not reach each other, and the scan goes on: %s", pair[0], pair[1], text.Printable(failure)))
	}
	s.failures = append(s.failures, report.PairFailure{Round: round, Src: pair[0], Dst: pair[1], Error: failure})
}

// setNominalRates takes the flows of one round.
func (s *Scan) setNominalRates(flows []*flow) {
	type use struct {
		load int
		link fabric.Link
	}
	users, routes := make(map[use]int), make([][]fabric.Link, len(flows))
	for i := 0; i < len(flows) && s.Network != nil; i++ {
		routes[i] = s.Network.Route(nil, flows[i].src, flows[i].dst)
		for _, link := range routes[i] {
			users[use{flows[i].load, link}]++
		}
	}
	for i, f := range flows {
		f.nominal, f.share = 1, 1
		if s.Network == nil {
			continue
		}
		alone, together := math.Inf(1), math.Inf(1)
		for _, link := range routes[i] {
			alone, together = min(alone, s.Network.Rate(link)), min(together, s.Network.Rate(link)/float64(users[use{f.load, link}]))
		}
		f.nominal, f.belowOut, f.belowIn = alone, alone < s.Network.Rate(routes[i][0]), alone < s.Network.Rate(routes[i][len(routes[i])-1])
		if !f.isolated {
			f.share = together / alone
		}
	}
}

// gbps is the rate of a large transfer that takes some milliseconds.
func (s *Scan) gbps(ms float64) float64 { return 8 * float64(s.Size) / (ms * 1e6) }
