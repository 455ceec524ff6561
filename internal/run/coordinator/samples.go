package coordinator

import (
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"

	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/report"
)

// CheckSamples refuses a run whose samples would not fit in this process. Only the
// process that will call Run should ask. Its error is a UsageError.
func (c *Coordinator) CheckSamples() error {
	if c.options.PairProber != nil {
		return nil
	}
	f, w := c.recorder.Footprint(), c.workload
	need := c.sampleBytes(f)
	for _, limit := range c.host.FreeMemory {
		if need <= float64(limit.Amount) {
			continue
		}
		what, remedy := fmt.Sprintf("%s and %d in isolation", text.Count(w.Iters, "iteration"), w.IsolationIters), "lower --iters and --isolation-iters"
		if c.options.Duration > 0 {
			what, remedy = "--duration", "use --iters in its place, or fewer patterns"
		} else if c.options.Prober == nil && !c.options.OneOfMany && f.Histograms <= float64(limit.Amount) {
			remedy += ", or use --duration, whose memory does not grow"
		}
		return usagef("the samples will not fit: on host %q, %s with %s need about %s of memory, and %s is %s; %s", c.host.Name,
			text.Count(len(w.Patterns), "pattern"), what, RoughSize(need), RoughSize(float64(limit.Amount)), limit.Source, remedy)
	}
	if c.options.TakeFootprint != nil {
		c.options.TakeFootprint(f)
	}
	return nil
}

// RoughSize writes a number of bytes to the nearest MiB.
func RoughSize(bytes float64) string {
	return matrix.FormatSize(int64(min(math.Round(bytes/(1<<20)), 1<<42)) << 20)
}

func (c *Coordinator) sampleBytes(f summary.Footprint) float64 {
	if c.options.Duration > 0 {
		return f.Histograms
	}
	need := f.Samples
	if c.options.TakeTimeline == nil {
		need += f.Timeline
	}
	// Only a transport with back ends has telemetry.
	if c.driver.ForBackend != nil {
		need += f.Telemetry
	}
	// The collector needs room too.
	return need * 1.25
}

// collectGarbage is for the gaps between passes. With a large heap, a collection that
// began by itself could run on into a timed window, and take a rank's core.
func collectGarbage() {
	const largeHeap = 32 << 20
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	if live, held := heap[0].Value.Uint64(), heap[1].Value.Uint64(); live > largeHeap && held > live+live/8 {
		runtime.GC()
	}
}

func (c *Coordinator) fillReport(r *report.Report) {
	if finished := clock.Now() - c.epoch; c.options.TakeTimeline == nil {
		c.recorder.Fill(r, finished)
	} else {
		c.options.TakeTimeline(c.recorder.FillFigures(r, finished))
	}
}
