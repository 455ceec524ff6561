package fit

import (
	"strings"
	"testing"

	"github.com/ctperf/ctperf/report"
)

var usualSizes = []int64{4 << 10, 64 << 10, 512 << 10, 2 << 20, 8 << 20, 32 << 20}

// These medians, in milliseconds, have nothing to do with usualSizes.
var erratic = []float64{4, 1, 8, 2, 6, 1.5}

// sendErratic gives each pattern samples at some multiples of its median.
func (r *run) sendErratic(multiples ...float64) {
	for i, size := range usualSizes {
		var samples []float64
		for _, multiple := range multiples {
			samples = append(samples, multiple*erratic[i])
		}
		r.send(1, size, 1, 0).IsolatedLatencyMs = report.NewStat(samples)
	}
}

func (r *run) sendEach(dst int, sizes ...int64) {
	for _, size := range sizes {
		r.send(latency+float64(size)/nicRate, size, dst, 0)
	}
}

func TestARefusalGivesItsCauseAndOnlyItsRemedy(t *testing.T) {
	twoHosts := func(r *run) *run { r.Ranks = newRun(0, 0, "a", "a", "b", "b").Ranks; return r }
	for name, c := range map[string]struct {
		prepare       func(*run)
		cause, remedy string
	}{
		"prediction": {func(r *run) { r.sweep().Transport = report.TransportModel }, "not a measurement", "a real run"},
		"scan":       {func(r *run) { r.sweep().Scan = &report.Scan{} }, "it is a scan", "sizes.yaml"},
		"failed":     {func(r *run) { r.sweep().Status = report.StatusVerifyFailed }, "verify_failed", "ended well"},
		"single":     {func(r *run) { r.sweep().Baseline = report.BaselineSenderAlone }, "one pattern", sizesAdvice},

		"no traffic":    {func(*run) {}, "it has no flows", sizesAdvice},
		"to itself":     {func(r *run) { r.sendEach(0, usualSizes...) }, "from a rank to itself", "between ranks"},
		"within a host": {func(r *run) { twoHosts(r).sendEach(1, usualSizes...) }, "stays within a host", "between hosts"},
		"never alone":   {func(r *run) { r.send(1, 1<<20, 1, 0).IsolatedLatencyMs = nil }, "no isolated latency", "--isolation-iters above 0"},
		"bounced between hosts": {func(r *run) {
			twoHosts(r).sendEach(1, usualSizes...)
			r.send(1, 1<<20, 2, 0).BounceSize = 1 << 20
		}, "every pattern that uses a NIC has bounce_size", packingAdvice},
		"slowest within a host": {func(r *run) {
			flows := twoHosts(r).send(1, 1<<20, 1, 0, 2).Flows
			flows[0].IsolatedLatencyMs, flows[1].IsolatedLatencyMs = new(2.0), new(1.0)
		}, "not counting 1 pattern whose slowest flow uses no NIC", "patterns of their own"},

		"one size":    {func(r *run) { r.sendEach(1, 1<<26, 1<<26, 1<<26) }, "carries 64 MiB in 3 patterns", sizesAdvice},
		"close sizes": {func(r *run) { r.sendEach(1, 1<<26, 1<<26+1<<10, 1<<26+1<<18) }, "64 MiB to 64.25 MiB", sizesAdvice},
		"tiny sizes":  {func(r *run) { r.sendEach(1, 8, 16, 24, 32, 48, 64, 80, 96) }, "latency is most of", largerAdvice},
		"sizes within a host": {func(r *run) {
			twoHosts(r).sendEach(1, usualSizes...)
			r.sendEach(2, 1<<20)
		}, "1 MiB in 1 pattern (not counting 6 patterns whose slowest flow uses no NIC)", sizesAdvice},
		"too few": {func(r *run) {
			r.noise = 0
			r.send(1e-3, 4<<10, 1, 0)
			r.send(1.2e-3, 8<<10, 1, 0)
			r.send(3e-3, 32<<20, 1, 0)
		}, "so few figures", "other sizes"},

		"noise": {func(r *run) {
			r.sendErratic(0.5, 1, 2)
			r.Patterns[2].IsolatedLatencyMs = report.NewStat([]float64{1, 8, 40})
		}, "6 patterns, from 4 KiB to 32 MiB, do not rise clearly enough to give a rate: the run is noisy (p2 took from 1.00 ms to 40.0 ms alone)", noiseAdvice},
		"one sample":    {func(r *run) { r.sendErratic(1) }, "with 1 sample of a pattern that may be noise", noiseAdvice},
		"unequal links": {func(r *run) { r.sendErratic(0.99, 1, 1.01) }, "each repeats well", "memory and page size"},
		"a fixed delay": {func(r *run) {
			r.noise = 0
			for _, size := range usualSizes {
				r.send(4e-3, size, 1, 0)
			}
		}, "a fixed delay hides the bandwidth", "add larger patterns"},
	} {
		for seed := range uint64(5) {
			r := newRun(seed, 0.03)
			c.prepare(r)
			_, err := Report(t.Context(), "run.json", &r.Report, nil)
			if err == nil || !strings.Contains(err.Error(), c.cause) || !strings.Contains(err.Error(), c.remedy) ||
				c.remedy != sizesAdvice && c.remedy != largerAdvice && strings.Contains(err.Error(), "megabytes") {
				t.Errorf("%s: got %v, want %q and %q", name, err, c.cause, c.remedy)
			}
		}
	}
}

func TestWhatIsNotFittedHasItsCauseToo(t *testing.T) {
	storage := func(size int64, samples ...float64) *report.Storage {
		return &report.Storage{Bytes: size, Ranks: []report.StorageRank{{Bytes: size}}, IsolatedLatencyMs: report.NewStat(samples)}
	}
	for want, prepare := range map[string]func(*run){
		"host_bandwidth, since no pattern without bounce_size is limited by a flow within a host": func(r *run) { r.sweep() },
		"host_bandwidth, since within hosts one size":                                             func(r *run) { r.sweep().sendEach(1, 1<<20) },
		"the run is noisy": func(r *run) { r.sweep().sendErratic(0.5, 1, 2) },
		"storage, since for its reads one size": func(r *run) {
			r.sweep().Patterns[0].StorageRead = storage(1<<20, 1)
		},
		"storage, since for its writes the times of 6 patterns, from 4 KiB to 32 MiB, do not rise clearly enough to give a rate: the run is noisy": func(r *run) {
			r.sweep()
			for i, size := range usualSizes {
				r.Patterns[i].StorageRead = storage(size, 1+float64(size)/1e6)
				r.Patterns[i].StorageWrite = storage(size, erratic[i]/2, erratic[i], 2*erratic[i])
			}
		},
		"latency, which these figures cannot tell from 0. The run has the patterns for it": func(r *run) {
			for _, size := range usualSizes {
				r.send(float64(size)/nicRate, size, 2, 0)
			}
		},
		"latency, which these figures cannot tell from 0. Add patterns of a few kilobytes": func(r *run) {
			for _, size := range usualSizes[2:] {
				r.send(float64(size)/nicRate, size, 2, 0)
			}
		},
	} {
		r := newRun(1, 0, "a", "a", "b", "b")
		prepare(r)
		file, _ := r.fitted(t)
		expectPhrases(t, file, want)
	}
}

func TestANoisyLinkIsWhyPackingIsNotFitted(t *testing.T) {
	for noise, want := range map[float64]string{0.01: "too little to matter", 0.2: noiseAdvice} {
		r := newRun(1, noise).sweepIn("cpu", "cpu")
		r.bounce("cpu", "cpu", 64<<20, 8<<10, 1<<30, 0).IsolatedLatencyMs = report.NewStat([]float64{1e3 * float64(64<<20) / nicRate})
		file, _ := r.fitted(t)
		expectPhrases(t, file, "no bounced pattern is clearly slower than its link", want)
	}
}
