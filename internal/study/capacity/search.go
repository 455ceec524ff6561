package capacity

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// An Objective limits a percentile of the time from arrival to last byte.
type Objective struct {
	Limit      time.Duration
	Percentile float64
}

// An Effort says how hard a search tries.
type Effort struct {
	// precision is the relative gap left between a rate that meets the
	// objective and one that misses it.
	precision float64
	// lighterLoads are the fractions of the throughput to try if firstLoad misses.
	lighterLoads []float64
	// curveLoads are the fractions of the throughput that the curve should have a point near.
	curveLoads []float64
}

var (
	// Frugal is for real runs, where half the rate takes twice the time.
	Frugal = Effort{0.025, []float64{1.0 / 4, 1.0 / 16, 1.0 / 64}, []float64{0.25, 0.5, 0.75, 1, 1.5}}
	// Thorough is for a model, where idle time costs nothing.
	Thorough = Effort{0.005, []float64{1.0 / 4, 1.0 / 16, 1.0 / 256, 1.0 / (1 << 20)}, []float64{0.05, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1, 1.25, 1.5}}
)

// FrugalCost is about how many times as long as its first probe the rest of a
// Frugal search takes, if the answer is above half the throughput.
const FrugalCost = 16

const firstLoad = 0.5

var heavierLoads = []float64{1, 2, 4, 16, 256}

// A Search finds the capacity for one workload.
type Search struct {
	Demand    *Demand
	Objective Objective
	Effort    Effort
	// Caveats are warnings about the probes' figures. The result shows them with its answer.
	Caveats []report.Warning
	// Observe, if set, is called with each point as it is measured.
	Observe func(Point)
}

// searchState is a bisection between the rates met and missed. Each of its probes lies
// between them, so even with noise it has seen no rate below met miss.
type searchState struct {
	Search
	probe       summary.Probe
	result      *Result
	met, missed float64
}

// Run returns the curve so far along with any error.
func (s Search) Run(ctx context.Context, probe summary.Probe) (*Result, error) {
	p := &searchState{Search: s, probe: probe, result: s.Unstarted(), missed: math.Inf(1)}
	err := p.bracket(ctx)
	for err == nil && p.met > 0 && !math.IsInf(p.missed, 1) && p.missed > p.met*(1+s.Effort.precision) {
		_, err = p.probeAt(ctx, math.Sqrt(p.met*p.missed))
	}
	answered := err == nil
	if answered && p.met > 0 {
		err = p.fillCurve(ctx)
	}
	slices.SortFunc(p.result.Curve, func(a, b Point) int { return cmp.Compare(a.rate(), b.rate()) })
	// A signal leaves the answer true. Wrong bytes, even in a later probe, do not.
	if err == nil || answered && ctx.Err() != nil {
		p.conclude()
	}
	return p.result, err
}

// fillCurve probes from light load to saturation, where the search has not. The answer stands.
func (p *searchState) fillCurve(ctx context.Context) error {
	const near = 1.08
	met, missed := p.met, p.missed
	defer func() { p.met, p.missed = met, missed }()
	for _, load := range p.Effort.curveLoads {
		rate := load * *p.result.ThroughputRPS
		if rate < p.Demand.slowest() || slices.ContainsFunc(p.result.Curve, func(q Point) bool { return q.rate() < near*rate && rate < near*q.rate() }) {
			continue
		}
		if _, err := p.probeAt(ctx, rate); err != nil {
			return err
		}
	}
	if i := slices.IndexFunc(p.result.Curve, func(q Point) bool { return q.Meets && q.rate() > met || !q.Meets && q.rate() < met }); i >= 0 {
		odd := p.result.Curve[i]
		p.result.warn("uneven-curve", "the probe at %s requests/s %s the objective, unlike the search's probes beyond it, so the answer is uncertain; "+
			"use more requests or --iters, or an objective further from the unloaded latency", formatRate(odd.rate()), odd.judgement())
	}
	return nil
}

// bracket looks for a rate that meets the objective and one that misses it.
func (p *searchState) bracket(ctx context.Context) error {
	iterations, err := p.probeAt(ctx, math.Inf(1))
	if err != nil {
		return err
	}
	throughput := p.Demand.throughput(iterations)
	p.result.ThroughputRPS = &throughput
	if p.met > 0 {
		return nil
	}
	iterations, err = p.probeAt(ctx, firstLoad*throughput)
	if err != nil {
		return err
	}
	if p.met == 0 {
		return p.descend(ctx, throughput, iterations)
	}
	for _, load := range heavierLoads {
		_, err := p.probeAt(ctx, load*throughput)
		if err != nil || !math.IsInf(p.missed, 1) {
			return err
		}
	}
	return nil
}

func (p *searchState) descend(ctx context.Context, throughput float64, iterations []summary.Completions) (err error) {
	const noBetter = 0.97
	unqueued := p.unqueuedMs(iterations)
	for _, load := range p.Effort.lighterLoads {
		rate := max(load*throughput, p.Demand.slowest())
		if rate >= p.missed {
			break
		}
		iterations, err = p.probeAt(ctx, rate)
		if err != nil || p.met > 0 {
			return err
		}
		before := unqueued
		unqueued = p.unqueuedMs(iterations)
		// Stop if the objective is missed even without queueing, and a lighter load
		// no longer helps: lower rates would only make the runs longer.
		if iterations[0].Queued != nil && unqueued > clock.Ms(p.Objective.Limit) && unqueued > noBetter*before {
			break
		}
	}
	p.result.UnloadedLatencyMs = &unqueued
	return nil
}

func (p *searchState) unqueuedMs(iterations []summary.Completions) float64 {
	return distributionOf(p.Demand.batches, iterations, func(r summary.Completions, pattern int) time.Duration {
		if r.Queued == nil {
			return r.Total[pattern]
		}
		return r.Total[pattern] - r.Queued[pattern]
	}).percentileMs(p.Objective.Percentile)
}

// probeAt probes one rate, and narrows the bracket by it.
func (p *searchState) probeAt(ctx context.Context, rate float64) ([]summary.Completions, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	iterations, err := p.probe(ctx, p.Demand.pace(rate))
	if err != nil {
		return nil, err
	}
	total := func(r summary.Completions, pattern int) time.Duration { return r.Total[pattern] }
	times := distributionOf(p.Demand.batches, iterations, total)
	if times[0].took < 0 {
		return nil, fmt.Errorf("a request seems to have ended %s before it arrived; check the hosts' clocks", text.Duration(-times[0].took))
	}
	point := Point{LatencyMs: times.percentileMs(p.Objective.Percentile), MedianMs: times.percentileMs(50), MaxMs: times.percentileMs(100)}
	if !math.IsInf(rate, 1) {
		point.RateRPS = &rate
	}
	for _, c := range p.Demand.classes {
		point.Classes = append(point.Classes, ClassLatency{c.name, distributionOf(c.batches, iterations, total).percentileMs(p.Objective.Percentile)})
	}
	point.Meets = point.LatencyMs <= clock.Ms(p.Objective.Limit)
	if point.Meets {
		p.met = rate
	} else {
		p.missed = rate
	}
	p.result.Curve = append(p.result.Curve, point)
	if p.Observe != nil {
		p.Observe(point)
	}
	return iterations, nil
}
