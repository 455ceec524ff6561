package summary

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/report"
)

// counting returns the samples first, first+1 and so on, in falling order.
func counting(first float64, n int) []float64 {
	samples := make([]float64, n)
	for i := range samples {
		samples[n-1-i] = first + float64(i)
	}
	return samples
}

func TestIntervalOfKnownSamples(t *testing.T) {
	steady := func(n int, value float64, more ...float64) []float64 {
		return append(slices.Repeat([]float64{value}, n), more...)
	}
	for name, c := range map[string]struct{ total, isolated, want []float64 }{
		"6 keep their extremes":      {counting(21, 6), counting(11, 6), []float64{21.0 / 16, 26.0 / 11}},
		"10 trim one at each end":    {counting(21, 10), counting(11, 10), []float64{22.0 / 19, 29.0 / 12}},
		"100 take the 40th, 61st":    {counting(101, 100), counting(11, 8), []float64{140.0 / 18, 161.0 / 11}},
		"ties take their neighbours": {steady(80, 4, 1, 3, 6, 900), steady(10, 2), []float64{1.5, 3}},
		"5 in the workload":          {counting(21, 5), counting(11, 100), nil},
		"5 in isolation":             {counting(21, 100), counting(11, 5), nil},
		"no spread at all":           {steady(10, 4), steady(10, 2), nil},
		"isolated runs of no time":   {counting(21, 6), counting(0, 6), nil},
		"loaded runs of no time":     {counting(0, 6), counting(11, 6), nil},
	} {
		got := congestion(stat(c.total...), stat(c.isolated...))
		var bounds []float64
		if got.Low != nil || got.High != nil {
			bounds = []float64{*got.Low, *got.High}
		}
		check(t, name, bounds, c.want)
	}
}

func TestTransfersAndStorageGetIntervals(t *testing.T) {
	p := pattern(t, "p", cell(0, 1, mb))
	p.StorageRead, p.StorageWrite = []int64{mb, 0, 0, 0}, []int64{0, mb, 0, 0}
	taking := func(transfer, read, write time.Duration) Run {
		run := punctual(flown(0, 0, transfer*milli))
		run.Jobs[storage.Read] = []JobRun{{Rank: 0, End: read * milli}}
		run.Jobs[storage.Write] = []JobRun{{Rank: 1, End: write * milli}}
		return run
	}
	r := recorder(report.Sequential, p)
	for i := range time.Duration(report.MinIntervalSamples) {
		r.AddIsolated(0, []Run{taking(5+i, 5+i, 5+i)})
		r.AddIteration(0, []Run{taking(20, 30, 40)})
	}
	got := filled(r).Patterns[0]
	for i, c := range []report.Congestion{got.Congestion, got.StorageRead.Congestion, got.StorageWrite.Congestion} {
		total := float64(20 + 10*i)
		check(t, "interval", []*float64{c.Low, c.High}, []*float64{new(total / 10), new(total / 5)})
	}
}

// A distribution gives the latency at a quantile.
type distribution func(quantile float64) float64

func logNormal(sigma float64) distribution { return distuv.LogNormal{Sigma: sigma}.Quantile }

func skewed(q float64) float64 { return 1 - math.Log(1-q) }

// bimodal takes twice as long in a share of its runs.
func bimodal(slowShare float64) distribution {
	return func(q float64) float64 {
		if q > 1-slowShare {
			return 2 + q/10
		}
		return 1 + q/10
	}
}

const simulatedRuns = 2000

// simulate returns the share of simulated runs for whose congestion a claim holds.
func simulate(total, isolated distribution, iters, isolationIters int, holds func(report.Congestion) bool) float64 {
	random := rand.New(rand.NewPCG(14, 14))
	draw := func(d distribution, n int) *report.Stat {
		samples := make([]float64, n)
		for i := range samples {
			samples[i] = d(random.Float64())
		}
		return report.NewStat(samples)
	}
	count := 0
	for range simulatedRuns {
		if holds(congestion(draw(total, iters), draw(isolated, isolationIters))) {
			count++
		}
	}
	return float64(count) / simulatedRuns
}

func TestIntervalCoversTheTrueRatio(t *testing.T) {
	for name, c := range map[string]struct{ total, isolated distribution }{
		"alike":            {logNormal(0.1), logNormal(0.1)},
		"noisy workload":   {logNormal(0.5), logNormal(0.001)},
		"noisy isolation":  {logNormal(0.001), logNormal(0.5)},
		"skewed":           {skewed, logNormal(0.02)},
		"bimodal":          {bimodal(0.4), logNormal(0.01)},
		"opposite bimodal": {bimodal(0.45), bimodal(0.55)},
	} {
		truth := c.total(0.5) / c.isolated(0.5)
		for _, counts := range [][2]int{{6, 6}, {10, 10}, {10, 30}, {40, 7}} {
			run := fmt.Sprint(name, counts)
			covered := simulate(c.total, c.isolated, counts[0], counts[1], func(got report.Congestion) bool {
				if *got.Low >= *got.P50 || *got.P50 >= *got.High {
					t.Fatalf("%s: %v is not inside %v to %v", run, *got.P50, *got.Low, *got.High)
				}
				return *got.Low <= truth && truth <= *got.High
			})
			t.Logf("%s: %.1f%% covered", run, 100*covered)
			if covered < 0.95 {
				t.Errorf("%s: only %.1f%% of the intervals cover the ratio", run, 100*covered)
			}
		}
	}
}

// A wide enough interval covers anything, so it must also show a real slowdown.
func TestIntervalTellsASlowdownFromNoise(t *testing.T) {
	for sigma, least := range map[float64]float64{0.05: 0.99, 0.1: 0.78} {
		slowed := func(q float64) float64 { return 1.3 * logNormal(sigma)(q) }
		told := simulate(slowed, logNormal(sigma), 10, 10, func(got report.Congestion) bool { return !got.MayBeNoise() })
		t.Logf("noise of %v: %.1f%% told", sigma, 100*told)
		if told < least {
			t.Errorf("with noise of %v, only %.1f%% of the runs tell 1.3 from 1", sigma, 100*told)
		}
	}
}
