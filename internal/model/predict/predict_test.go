package predict_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/internal/model/predict"
	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// On these links a megabyte takes a millisecond.
const (
	plain       = "nic: 1GB/s\n"
	withStorage = plain + "storage: {per_rank: 1GB/s}\n"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, links string, list ...string) (*patterns.Workload, *fabric.Fabric) {
	t.Helper()
	return loadWith(t, links, "", list...)
}

// loadWith takes more of the config's top level.
func loadWith(t *testing.T, links, top string, list ...string) (*patterns.Workload, *fabric.Fabric) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	must(t, os.WriteFile(path, []byte(top+"\nworld_size: 4\ntraffic_patterns:\n- {"+strings.Join(list, "}\n- {")+"}\n"), 0o600))
	w, _, err := patterns.Load(path)
	must(t, err)
	f, err := fabric.Parse("fabric.yaml", strings.NewReader(links))
	must(t, err)
	return w, f
}

// completions probes with the arrivals as they are written.
func completions(t *testing.T, w *patterns.Workload, f *fabric.Fabric) ([]time.Duration, error) {
	t.Helper()
	prober, err := predict.NewProber(t.Context(), w, f)
	must(t, err)
	iterations, err := prober.Probe(t.Context(), scheduler.Pace{Stretch: 1})
	if err != nil {
		return nil, err
	}
	return iterations[0].Total, nil
}

// flows takes such as "0>1:5MB".
func flows(cells ...string) string {
	spell := strings.NewReplacer(">", ", dst: ", ":", ", size: ")
	return "flows: [{src: " + strings.ReplaceAll(spell.Replace(strings.Join(cells, "|")), "|", "}, {src: ") + "}]"
}

func expectMs(t *testing.T, figure string, got []float64, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-5 }) {
		t.Errorf("%s: %v ms, want %v", figure, got, want)
	}
}

func TestClosedForms(t *testing.T) {
	for _, c := range []struct {
		name, links, pattern, bottleneck string
		flowMs                           []float64
	}{
		{"one flow", plain + "latency: 1ms", flows("0>1:10MB"), "rank 0 out", []float64{11}},
		{"both directions", plain, flows("0>1:10MB", "1>0:5MB"), "rank 0 out", []float64{10, 5}},
		{"three into one", plain, flows("0>3:10MB", "1>3:10MB", "2>3:10MB"), "rank 3 in", []float64{30, 30, 30}},
		{"three read by one", plain, flows("0>3:10MB", "1>3:10MB", "2>3:10MB") + ", xfer_op: READ", "rank 3 in", []float64{30, 30, 30}},
		{"different ends", plain, flows("0>3:1MB", "1>3:2MB", "2>3:4MB"), "rank 3 in", []float64{3, 5, 7}},
		{"oversubscribed leaf", plain + "ranks_per_leaf: 2\noversubscription: 4", flows("0>2:10MB", "1>0:10MB", "1>3:10MB"), "leaf 0 up", []float64{40, 40.0 / 3, 40}},
		{"a slow rank leaves its share", plain + "overrides: [{ranks: 0, nic: 250MB/s}]", flows("0>3:10MB", "1>3:3MB"), "rank 0 out", []float64{40, 4}},
		{"latency", plain + "latency: 5ms", flows("0>1:1MB"), predict.ByLatency, []float64{6}},
		{"fragments hidden by the wire", plain + "fragment_cost: 1ms", flows("0>1:10MB") + ", shards: 4", "rank 0 out", []float64{10}},
		{"fragments in turn", plain + "fragment_cost: 1ms", flows("0>1:1MB", "0>2:1MB") + ", block_size: 100KB", predict.ByFragmentCost, []float64{10, 20}},
		{"fragments of readers", plain + "fragment_cost: 1ms", flows("0>1:1MB", "0>2:1MB") + ", block_size: 100KB, xfer_op: READ", predict.ByFragmentCost, []float64{10, 10}},
		{"bounced pages", plain + "fragment_cost: 1ms", flows("0>1:1MB") + ", block_size: 10KB, bounce_size: 500KB", predict.ByFragmentCost + predict.WithoutPacking, []float64{2}},
	} {
		t.Run(c.name, func(t *testing.T) { expectFlows(t, c.links, c.pattern, c.bottleneck, c.flowMs) })
	}
}

func expectFlows(t *testing.T, links, pattern, bottleneck string, flowMs []float64) {
	t.Helper()
	w, f := load(t, links, pattern)
	r, err := predict.Run(t.Context(), w, f, predict.Options{})
	must(t, err)
	p := r.Patterns[0]
	var got []float64
	for _, flow := range p.Flows {
		got = append(got, *flow.LatencyMs)
	}
	expectMs(t, p.Op+" flows", got, flowMs...)
	expectMs(t, p.Op+" pattern, and alone", []float64{p.LatencyMs.P50, p.IsolatedLatencyMs.P50}, slices.Max(flowMs), slices.Max(flowMs))
	if p.Bottleneck != bottleneck {
		t.Errorf("the bottleneck of the %s is %q, want %q", p.Op, p.Bottleneck, bottleneck)
	}
}

func TestOrder(t *testing.T) {
	const sleeps = ", sleep_before_launch_sec: 0.002, sleep_after_launch_sec: 0.003"
	const readAndWrite = ", storage: {read: [4MB, 7MB], write: [0, 20MB]}"
	for _, c := range []struct {
		name, links string
		list        []string
		// doneMs counts from each pattern's arrival.
		doneMs []float64
	}{
		{"an owner takes turns", plain, []string{flows("0>1:10MB") + sleeps, flows("0>2:10MB") + sleeps}, []float64{12, 27}},
		{"other owners overlap", plain, []string{flows("0>2:10MB"), flows("1>2:10MB") + ", start_sec: 0.005"}, []float64{15, 15}},
		{"arrivals queue", plain, []string{flows("0>1:10MB"), flows("0>1:1MB") + ", start_sec: 0.004", flows("0>1:1MB") + ", start_sec: 1"}, []float64{10, 7, 1}},
		{"an owner waits only for its own flows", plain, []string{flows("0>2:1MB", "1>3:10MB"), flows("0>2:1MB"), flows("0>2:1MB", "1>3:1MB")}, []float64{10, 2, 11}},
		{"a read holds its sender", plain, []string{flows("0>1:10MB") + ", xfer_op: READ", flows("0>2:1MB"), flows("1>3:1MB")}, []float64{10, 11, 1}},
		{"read, sleep, transfer, compute, write", withStorage, []string{flows("0>1:10MB") + sleeps + readAndWrite, flows("0>2:1MB"), flows("1>3:1MB")}, []float64{19, 23, 43}},
		{"the same by READ", withStorage, []string{flows("0>1:10MB") + sleeps + readAndWrite + ", xfer_op: READ", flows("0>2:1MB"), flows("1>3:1MB")}, []float64{19, 23, 43}},
		{"a bystander's read is no gate", withStorage, []string{flows("0>1:1MB") + ", storage: {read: [0, 0, 9MB]}", flows("2>3:1MB")}, []float64{1, 10}},
		{"only storage", plain + "storage: {total: 1GB/s, latency: 1ms}", []string{"storage: {read: [2MB, 2MB], write: [3MB]}" + sleeps}, []float64{14}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w, f := load(t, c.links, c.list...)
			times, err := completions(t, w, f)
			must(t, err)
			r, err := predict.Run(t.Context(), w, f, predict.Options{})
			must(t, err)
			var got, reported []float64
			for i, result := range r.IterationsResults[0] {
				end := result.End
				if end == nil {
					end = result.WriteEnd
				}
				got, reported = append(got, times[i].Seconds()*1000), append(reported, (*end-r.Patterns[i].StartSec)*1000)
			}
			expectMs(t, "completions", got, c.doneMs...)
			expectMs(t, "report", reported, c.doneMs...)
		})
	}
}

func TestBaselines(t *testing.T) {
	w, f := load(t, plain+"storage: {total: 1GB/s}", flows("0>3:10MB", "1>3:10MB", "2>3:10MB")+", storage: {read: [2MB, 2MB]}")
	for single, want := range map[bool][]float64{false: {30, 30, 4, 4}, true: {30, 10, 4, 2}} {
		r, err := predict.Run(t.Context(), w, f, predict.Options{Single: single})
		must(t, err)
		p, read := r.Patterns[0], r.Patterns[0].StorageRead
		expectMs(t, string(r.Mode), []float64{p.LatencyMs.P50, p.IsolatedLatencyMs.P50, read.LatencyMs.P50, read.IsolatedLatencyMs.P50}, want...)
		if read.Bottleneck != "storage read" || (r.Mode == report.Single) != single {
			t.Errorf("single %t: mode %s, and reads held by %q", single, r.Mode, read.Bottleneck)
		}
	}
}

func TestPatternWithNoTraffic(t *testing.T) {
	w, f := load(t, plain, flows("0>1:0")+", sleep_before_launch_sec: 1", flows("0>1:1MB"))
	times, err := completions(t, w, f)
	must(t, err)
	if times[0] >= 0 || times[1] != time.Millisecond {
		t.Errorf("completions are %v", times)
	}
}

func TestEndsEarly(t *testing.T) {
	w, f := load(t, "nic: 1Mbit", flows("0>1:1000T"))
	if _, err := completions(t, w, f); err == nil || !strings.Contains(err.Error(), "50 years") {
		t.Errorf("an endless workload gave %v", err)
	}
	stopped := errors.New("stopped")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(stopped)
	if _, err := predict.Run(ctx, w, f, predict.Options{}); !errors.Is(err, stopped) {
		t.Errorf("a cancelled prediction gave %v", err)
	}
}

func TestProgressCountsEveryFlowAndJob(t *testing.T) {
	w, f := load(t, withStorage, flows("0>1:1MB", "0>2:1MB", "1>2:1MB")+", storage: {read: [1MB, 0, 0]}")
	for _, single := range []bool{false, true} {
		var done, total int
		progress := func(d, all int) { done, total = d, all }
		if _, err := predict.Run(t.Context(), w, f, predict.Options{Single: single, Progress: progress}); err != nil || done != 8 || total != 8 {
			t.Errorf("single %t: ended at %d of %d, with %v; want four alone and four in the workload", single, done, total, err)
		}
	}
}
