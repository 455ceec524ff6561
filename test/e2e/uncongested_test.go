package e2e

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/sys/host"
	"github.com/ctperf/ctperf/internal/testenv"
	"github.com/ctperf/ctperf/internal/transport/drivers"
	"github.com/ctperf/ctperf/report"
)

var quietHost = flag.Bool("quiet-host", false, "also run the tests that need the host to themselves")

func needQuietHost(t *testing.T) {
	if !*quietHost {
		t.Skip("times microseconds; run it alone with -quiet-host")
	}
}

func expectUncongested(t *testing.T, r *report.Report) {
	t.Helper()
	for _, p := range r.Patterns {
		t.Logf("%s: congestion %.3f", p.Name, *p.Congestion.P50)
		if math.Abs(*p.Congestion.P50-1) > 0.1 {
			t.Errorf("%s took %.1f ms, and isolated %.1f ms", p.Name, p.LatencyMs.Samples, p.IsolatedLatencyMs.Samples)
		}
	}
}

// twoWayWorkload has a long flow one way between two hosts, and a shorter one back
// meanwhile. Each is contiguous, paged or bounced.
func twoWayWorkload(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	layout := func() string {
		return []string{"", "block_size: 64K, ", "block_size: 64K, bounce_size: 8M, "}[random.IntN(3)]
	}
	from := random.IntN(2)
	long := fmt.Sprintf("{src: %d, dst: %d, size: %dK}", from, 1-from, 6144+64*random.IntN(8))
	back := fmt.Sprintf("{src: %d, dst: %d, size: %dK}", 1-from, from, 4096+64*random.IntN(8))
	list := fmt.Sprintf("{name: long, %sflows: [%s]}, {name: back, start_sec: %.3f, %sflows: [%s]}", layout(), long, 0.25*random.Float64(), layout(), back)
	if seed%4 == 0 {
		list = fmt.Sprintf("{name: both, %sflows: [%s, %s]}", layout(), long, back)
	}
	return "{world_size: 2, warmup_iters: 0, iters: 3, isolation_iters: 3, traffic_patterns: [" + list + "]}"
}

func TestOppositeFlowsDoNotCongest(t *testing.T) {
	if testing.Short() {
		t.Skip("takes half a minute")
	}
	// An acknowledgement waits behind a window of data, which is a sixtieth of the shorter flow.
	const workloads, rate, window = 20, 60 * mbit, 64 << 10
	testenv.Program(t, "taskset")
	cpus := host.Describe().CPUs
	onNetworkTransports(t, func(t *testing.T, transport string) {
		if d, _ := drivers.Named(transport); d.FlowsMayWait {
			t.Skip("its library queues opposite flows on one connection")
		}
		for _, op := range []string{"WRITE", "READ"} {
			tests := make(map[string]func(*testing.T))
			for seed := range workloads {
				tests[fmt.Sprint(op, "/", seed)] = func(t *testing.T) {
					c := newCluster(t, 2, ipv4)
					c.SmallWindows()
					for rank, port := range c.Ports {
						port.ShapeWithBurst(rate, window)
						// Ranks that share a core sleep while they wait, so many can run at once.
						c.wrappers[rank] = []string{"taskset", "--cpu-list", fmt.Sprint(cpus[seed%len(cpus)])}
					}
					r := c.measure("sequential", config(t, twoWayWorkload(uint64(seed))), "--mem-type=cpu", "--transport", transport, "--xfer-op", op)
					expectUncongested(t, r)
					expectFlowsAtRate(t, r, rate)
				}
			}
			concurrently(t, tests)
		}
	})
}

// expectFlowsAtRate catches a flow that waits for its opposite in both phases alike.
func expectFlowsAtRate(t *testing.T, r *report.Report, rate linkRate) {
	t.Helper()
	for _, p := range r.Patterns {
		for _, f := range p.Flows {
			if alone := 1000 * float64(f.Bytes) / float64(rate); *f.IsolatedLatencyMs > 1.5*alone {
				t.Errorf("in %s, the flow from %d took %.1f ms in isolation, and its port needs %.1f", p.Name, f.Src, *f.IsolatedLatencyMs, alone)
			}
		}
	}
}

func TestDriftIsNotCongestion(t *testing.T) {
	if testing.Short() {
		t.Skip("takes ten seconds")
	}
	const (
		inTurn   = "{world_size: 3, warmup_iters: 0, traffic_patterns: [{flows: [{src: 0, dst: 1, size: 2M}]}, {flows: [{src: 0, dst: 2, size: 2M}]}]}"
		runBytes = 20 * 2 << 20
	)
	tests := make(map[string]func(*testing.T))
	for _, transport := range networkTransports {
		for _, op := range []string{"WRITE", "READ"} {
			tests[transport+"/"+op] = func(t *testing.T) {
				needTransport(t, transport)
				c := newCluster(t, 3, ipv4)
				c.Shape(portRate)
				ranks := c.startAll("sequential", config(t, inTurn), "--mem-type=cpu", "--iters=10", "--isolation-iters=10", "--transport", transport, "--xfer-op", op)
				c.slowDown(ranks[0], func() float64 { return float64(c.Ports[1].Delivered()) / runBytes })
				jobEnds(ranks, 0)
				r := ranks[0].report()
				expectUncongested(t, r)
				if samples := r.Patterns[0].IsolatedLatencyMs.Samples; samples[len(samples)-1] < 1.6*samples[0] {
					t.Errorf("the rate did not fall: the isolated runs took %.1f ms", samples)
				}
			}
		}
	}
	concurrently(t, tests)
}

// slowDown takes every port from portRate to half of it, as a run's share done goes from 0 to 1.
func (c *cluster) slowDown(run *process, done func() float64) {
	// Each change of rate grants a burst, which shortens the flow in flight.
	const burst = 32 << 10
	for {
		for _, port := range c.Ports {
			port.ShapeWithBurst(linkRate(float64(portRate)*(1-min(done(), 1)/2)), burst)
		}
		select {
		case <-run.done:
			return
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func TestTheFirstPatternReadsAsTheNext(t *testing.T) {
	needQuietHost(t)
	testenv.NeedGPU(t)
	const tiny = "{mem_type: cuda, flows: [{src: 0, dst: 1, size: 8}]%s}"
	path := config(t, fmt.Sprintf("{world_size: 2, iters: 60, traffic_patterns: ["+tiny+", "+tiny+", "+tiny+"]}", "", "", ", sleep_before_launch_sec: 0.002"))
	for _, transport := range []string{"ipc", "ucx", "nixl"} {
		for _, op := range []string{"WRITE", "READ"} {
			needTransport(t, transport)
			// An emulated READ can be too slow to be warmed up.
			direct := []string{"UCX_CUDA_IPC_ENABLE_GET_ZCOPY=on"}
			p := start(t, direct, "sequential", path, "--transport", transport, "--xfer-op", op, "--json-output-path=-").exits(0).report().Patterns
			first, next, paused := 1000*p[0].LatencyMs.P50, 1000*p[1].LatencyMs.P50, 1000*p[2].LatencyMs.P50
			t.Logf("%s %s: %.1f µs first, %.1f µs next, %.1f µs after a sleep", transport, op, first, next, paused)
			if max(first, paused) > 1.25*next {
				t.Fail()
			}
		}
	}
}

func TestFlowsOfAnUncongestedOutcast(t *testing.T) {
	needQuietHost(t)
	// A flow's time depends on its place in the order, so each place gets four samples.
	const receivers, iters = 16, 64
	var flows []string
	for dst := range receivers {
		flows = append(flows, fmt.Sprintf("{src: 0, dst: %d, size: 1M}", dst+1))
	}
	outcast := config(t, fmt.Sprintf("{world_size: %d, iters: %d, isolation_iters: %[2]d, traffic_patterns: [{mem_type: cpu, flows: [%s]}]}",
		receivers+1, iters, strings.Join(flows, ", ")))
	onEachTransport(t, func(t *testing.T, transport string) {
		for _, op := range []string{"WRITE", "READ"} {
			low, high := math.Inf(1), 0.0
			for _, f := range measure(t, "sequential", outcast, "--transport", transport, "--xfer-op", op).Patterns[0].Flows {
				ratio := *f.LatencyMs / *f.IsolatedLatencyMs
				low, high = min(low, ratio), max(high, ratio)
			}
			t.Logf("%s: the flows' ratios are from %.2f to %.2f", op, low, high)
			if low < 0.8 || high > 1.25 {
				t.Fail()
			}
		}
	})
}
