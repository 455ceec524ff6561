package compare_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/compare"
)

// A lab makes runs in which every rank sends to every other, with noise.
type lab struct {
	random                 *rand.Rand
	ranks, patterns, iters int
	// within is the noise of a sample, and between that of a whole run.
	within, between float64
	// outliers is the share of samples that take up to three times as long.
	outliers float64
}

func newLab() *lab {
	return &lab{random: rand.New(rand.NewPCG(7, 7)), ranks: 4, patterns: 3, iters: 10, within: 0.01}
}

// A slowness is the factor by which a flow of a pattern is slowed.
type slowness func(pattern, src, dst int) float64

func unchanged(int, int, int) float64 { return 1 }

func slowedIf(factor float64, slow func(pattern, src, dst int) bool) slowness {
	return func(pattern, src, dst int) float64 {
		if slow(pattern, src, dst) {
			return factor
		}
		return 1
	}
}

func everything(factor float64) slowness { return func(int, int, int) float64 { return factor } }

func (l *lab) noise(size float64) float64 { return math.Exp(size * l.random.NormFloat64()) }

func (l *lab) stat(ms float64) *report.Stat {
	samples := make([]float64, l.iters)
	for i := range samples {
		if samples[i] = ms * l.noise(l.within); l.random.Float64() < l.outliers {
			samples[i] *= 1 + 2*l.random.Float64()
		}
	}
	return report.NewStat(samples)
}

func (l *lab) run(slow slowness) compare.Run {
	r := &report.Report{
		SchemaVersion: report.SchemaVersion, Mode: report.Sequential, Status: report.StatusOK, WorldSize: l.ranks, Transport: "ucx",
		Verification: report.Verification{Enabled: true}, Environment: report.Environment{WorkloadDigest: "same", UCXVersion: "1.18"},
	}
	for rank := range l.ranks {
		r.Ranks = append(r.Ranks, report.Rank{Rank: rank, Host: fmt.Sprint("node", rank/2)})
	}
	mood := l.noise(l.between)
	for i := range l.patterns {
		p := report.Pattern{Name: fmt.Sprint("p", i), Op: "WRITE", SrcMemory: "cpu", DstMemory: "cpu", NumSenders: l.ranks}
		slowest, own := 0.0, mood*l.noise(l.between)
		for cell := range l.ranks * l.ranks {
			if src, dst := cell/l.ranks, cell%l.ranks; src != dst {
				ms := 10 * own * slow(i, src, dst)
				p.Flows = append(p.Flows, report.Flow{
					Src: src, Dst: dst, Bytes: 1000, Path: "rdma",
					LatencyMs: new(2 * ms * l.noise(l.within)), IsolatedLatencyMs: new(ms * l.noise(l.within)),
				})
				p.Bytes, slowest = p.Bytes+1000, max(slowest, ms)
			}
		}
		p.LatencyMs, p.IsolatedLatencyMs = l.stat(2*slowest), l.stat(slowest)
		r.Patterns = append(r.Patterns, p)
	}
	return compare.Run{Name: "run.json", Report: r}
}

func (l *lab) baselines(count int) (runs []compare.Run) {
	for range count {
		runs = append(runs, l.run(unchanged))
	}
	return runs
}

func judge(t *testing.T, baselines []compare.Run, next compare.Run) *compare.Result {
	t.Helper()
	result, err := compare.Runs(baselines, next, compare.DefaultThreshold)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func codes(notices []report.Warning) (codes []string) {
	for _, notice := range notices {
		codes = append(codes, notice.Code)
	}
	return codes
}
