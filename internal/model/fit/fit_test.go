package fit

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/report"
)

const (
	nicRate      = 50e9
	latency      = 20e-6
	fragmentCost = 2e-6
)

var sizes = []int64{4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20, 4 << 20, 16 << 20, 64 << 20, 256 << 20, 1 << 30}

// A run makes up a measured report of four ranks.
type run struct {
	report.Report
	random       *rand.Rand
	noise        float64
	fragmentCost float64
}

func newRun(seed uint64, noise float64, hosts ...string) *run {
	r := &run{Report: report.Report{Status: report.StatusOK, Transport: "ucx", WorldSize: 4}, random: rand.New(rand.NewPCG(seed, 1)), noise: noise}
	for rank, host := range hosts {
		r.Ranks = append(r.Ranks, report.Rank{Rank: rank, Host: host})
	}
	return r
}

func (r *run) timed(seconds float64) *report.Stat {
	return report.NewStat([]float64{1e3 * seconds * (1 + r.noise*r.random.NormFloat64())})
}

func (r *run) send(seconds float64, size int64, dst int, sources ...int) *report.Pattern {
	p := report.Pattern{Name: fmt.Sprint("p", len(r.Patterns)), Op: "WRITE", IsolatedLatencyMs: r.timed(seconds), Fragments: int64(len(sources))}
	for _, src := range sources {
		p.Flows = append(p.Flows, report.Flow{Src: src, Dst: dst, Bytes: size})
	}
	r.Patterns = append(r.Patterns, p)
	return &r.Patterns[len(r.Patterns)-1]
}

// sweep sends each size alone, and from two ranks into one.
func (r *run) sweep() *run {
	for _, size := range sizes {
		r.send(latency+max(float64(size)/nicRate, r.fragmentCost), size, 2, 0)
		r.send(latency+max(2*float64(size)/nicRate, r.fragmentCost), size, 2, 0, 1)
	}
	return r
}

func (r *run) sendPages(size, page int64) {
	p := r.send(latency+max(float64(size)/nicRate, float64(size/page)*r.fragmentCost), size, 2, 0)
	p.BlockSize, p.Fragments = page, size/page
}

// fitted returns the file, and what it loads as.
func (r *run) fitted(t *testing.T) (string, *fabric.Network) {
	t.Helper()
	result, err := Report(t.Context(), "run.json", &r.Report, nil)
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := result.WriteYAML(&file); err != nil {
		t.Fatal(err)
	}
	written := file.String()
	f, err := fabric.Parse("fitted.yaml", &file)
	if err != nil {
		t.Fatal(err)
	}
	network, err := f.Network(r.WorldSize)
	if err != nil {
		t.Fatal(err)
	}
	return written, network
}

func expectNear(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 0.07*want {
		t.Errorf("%s is %g, want %g", what, got, want)
	}
}

func expectPhrases(t *testing.T, file string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(file, phrase) {
			t.Errorf("no %q in\n%s", phrase, file)
		}
	}
}

func TestRecoversKnownCostsFromNoisyTimes(t *testing.T) {
	for seed := range uint64(40) {
		r := newRun(seed, 0.03)
		r.fragmentCost = fragmentCost * float64(seed%2)
		r.sweep()
		for _, page := range []int64{4 << 10, 8 << 10, 16 << 10, 32 << 10, 1 << 20} {
			r.sendPages(64<<20, page)
		}
		file, n := r.fitted(t)
		expectNear(t, "nic", n.Rate(0), nicRate)
		expectNear(t, "latency", n.Latency(0, 2).Seconds(), latency)
		expectNear(t, "fragment cost", n.FragmentCost().Seconds(), r.fragmentCost)
		if strings.Contains(file, "Warning") {
			t.Errorf("a good fit warns:\n%s", file)
		}
	}
}

// These are the medians of runs over ipc, whose rate varies with the caches.
func TestFindsTheFragmentCostOfOnePatternAmongScatteredOnes(t *testing.T) {
	shapes := []struct{ size, page int64 }{{64 << 20, 8 << 10}, {64 << 20, 256 << 10}, {4 << 10, 0}, {1 << 20, 0}, {16 << 20, 0}, {64 << 20, 0}}
	for _, ms := range [][]float64{
		{14.2173, 8.2057, 0.00311, 0.1332, 1.6992, 5.7807},
		{9.6205, 3.9642, 0.00298, 0.1091, 0.9518, 3.6809},
		{9.6690, 4.2785, 0.00266, 0.1286, 1.1730, 4.2212},
	} {
		r := newRun(1, 0)
		for i, shape := range shapes {
			p := r.send(ms[i]/1e3, shape.size, 1, 0)
			p.BlockSize = shape.page
			p.Fragments = fragmentsOf(p, p.Flows[0])
		}
		_, n := r.fitted(t)
		expectNear(t, "8,192 pages", 8192*n.FragmentCost().Seconds(), ms[0]/1e3)
		expectNear(t, "4K", (n.Latency(0, 1) + n.FragmentCost()).Seconds(), ms[2]/1e3)
	}
}

func TestFitsWithinHostsApart(t *testing.T) {
	for hosts, isFitted := range map[string]bool{"a a b b": true, "a a b c": false} {
		r := newRun(1, 0.02, strings.Fields(hosts)...).sweep()
		for _, size := range sizes {
			r.send(5e-6+float64(size)/400e9, size, 1, 0)
		}
		file, n := r.fitted(t)
		expectNear(t, "nic", n.Rate(n.Route(nil, 0, 2)[0]), nicRate)
		if !isFitted {
			expectPhrases(t, file, "Not fitted: host_bandwidth, since the ranks do not fill")
			continue
		}
		expectNear(t, "host bandwidth", n.Rate(n.Route(nil, 0, 1)[0]), 400e9)
		expectNear(t, "host latency", n.Latency(0, 1).Seconds(), 5e-6)
	}
}

func TestTellsSharedStorageFromEachRanksOwn(t *testing.T) {
	for link, isShared := range map[string]bool{"storage read": true, "rank 0 storage read": false} {
		r := newRun(1, 0.02).sweep()
		for i, size := range sizes {
			job := func(rate float64) *report.Storage {
				s, busiest := &report.Storage{}, size
				for rank := range 1 + i%4 {
					s.Ranks, s.Bytes = append(s.Ranks, report.StorageRank{Rank: rank, Bytes: size}), s.Bytes+size
				}
				if isShared {
					busiest = s.Bytes
				}
				s.IsolatedLatencyMs = r.timed(100e-6 + float64(busiest)/rate)
				return s
			}
			r.Patterns[i].StorageRead, r.Patterns[i].StorageWrite = job(6e9), job(2e9)
		}
		file, n := r.fitted(t)
		reads, _ := n.StorageRoute(nil, 0, false)
		writes, _ := n.StorageRoute(nil, 0, true)
		if len(reads) != 1 || len(writes) != 1 || n.Name(reads[0]) != link {
			t.Fatalf("want only %s in\n%s", link, file)
		}
		expectNear(t, "read", n.Rate(reads[0]), 6e9)
		expectNear(t, "write", n.Rate(writes[0]), 2e9)
		expectNear(t, "latency", n.StorageLatency().Seconds(), 100e-6)
	}
}

func TestLeavesOutALatencyBelowZero(t *testing.T) {
	r := newRun(1, 0)
	for _, size := range sizes[6:] {
		r.send(float64(size)/nicRate-latency, size, 1, 0)
	}
	file, n := r.fitted(t)
	expectPhrases(t, file, "Not fitted: latency")
	expectNear(t, "latency", n.Latency(0, 1).Seconds(), 0)
}

func TestWarnsOfLargeResidualsAndKeepsNamesInComments(t *testing.T) {
	r := newRun(1, 0).sweep()
	r.send(3*float64(1<<30)/nicRate, 1<<30, 3, 0).Name = "slow\nnic: 1Gbit\x1b"
	file, _ := r.fitted(t)
	expectPhrases(t, file, "Warning fit-residuals", `slow\nnic: 1Gbit\x1b`)
}

// The report is that of a long run under a background, whose few samples are not typical.
func TestOnlyIsolatedMediansAreFitted(t *testing.T) {
	r := newRun(1, 0).sweep()
	r.Background = []report.Background{{Name: "experts"}}
	for i := range r.Patterns {
		p := &r.Patterns[i]
		p.LatencyMs = report.NewStat([]float64{3 * p.IsolatedLatencyMs.P50})
		p.IsolatedLatencyMs.N, p.IsolatedLatencyMs.Samples = 1000, p.LatencyMs.Samples
	}
	file, n := r.fitted(t)
	expectNear(t, "nic", n.Rate(0), nicRate)
	expectNear(t, "latency", n.Latency(0, 2).Seconds(), latency)
	expectPhrases(t, file, "background traffic was off")
}
