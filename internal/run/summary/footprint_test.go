package summary

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestTheFootprintIsNearTheRealSizes(t *testing.T) {
	for _, flows := range [][]matrix.Flow{{cell(0, 1, mb)}, {cell(0, 1, mb), cell(0, 2, mb), cell(1, 2, mb), cell(2, 3, mb)}} {
		w := &patterns.Workload{WorldSize: 4, Iters: 200, IsolationIters: 10}
		for i := range 300 {
			w.Patterns = append(w.Patterns, pattern(t, fmt.Sprint("p", i), flows...))
		}
		random := rand.New(rand.NewPCG(1, 2))
		run := func(i int) Run {
			at, timed := time.Duration(i)*milli, make([]FlowRun, len(flows))
			for f := range timed {
				timed[f] = flown(f, at, at+milli/10+time.Duration(random.IntN(100_000)))
			}
			return punctual(timed...)
		}
		r := NewRecorder(w, report.Sequential, time.Unix(1_800_000_000, 123_456_789))
		expected, before := r.Footprint(), liveBytes()
		for n := range w.Iters {
			runs := make([]Run, len(w.Patterns))
			for i := range runs {
				if runs[i] = run(i); n < w.IsolationIters {
					r.AddIsolated(i, []Run{run(i)})
				}
			}
			r.AddIteration(0, runs)
		}
		near := func(what string, got, want float64) {
			if want < 0.8*got || want > 1.5*got {
				t.Errorf("%d flows: %s took %.0f bytes, and %.0f were expected", len(flows), what, got, want)
			}
		}
		near("the samples", liveBytes()-before, expected.Samples)
		out := filled(r)
		near("the samples and the timeline", liveBytes()-before, expected.Samples+expected.Timeline)
		for omitted, want := range map[bool]float64{false: expected.JSON, true: expected.BareJSON} {
			var document bytes.Buffer
			out.SamplesOmitted = omitted
			if err := out.WriteJSON(&document); err != nil {
				t.Fatal(err)
			}
			near(fmt.Sprint("the report with samples_omitted ", omitted), float64(document.Len()), want)
		}
		runtime.KeepAlive(r)
	}
}
