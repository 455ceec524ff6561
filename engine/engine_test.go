package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ctperf/ctperf/engine"
	"github.com/ctperf/ctperf/internal/testenv/allocs"
	"github.com/ctperf/ctperf/internal/transport/drivers"
	"github.com/ctperf/ctperf/internal/transport/transporttest"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

func loadExample() *patterns.Workload {
	workload, _, err := patterns.Load("../examples/prefill-decode.yaml")
	if err == nil {
		workload, err = workload.With(patterns.Overrides{Memory: patterns.Host, Scale: new(1.0 / 1024)})
	}
	if err != nil {
		log.Fatal(err)
	}
	return workload
}

func ExampleRun() {
	result, err := engine.Run(context.Background(), loadExample(), engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status, result.Transport, result.Patterns[0].LatencyMs.N)
	// Output: ok ipc 10
}

func ExampleCompile() {
	schedule, err := engine.Compile(loadExample(), engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for rank, share := range schedule.Ranks {
		for _, step := range share.Steps {
			for _, transfer := range step.Transfers {
				fmt.Printf("rank %d initiates %+v in pattern %d\n", rank, transfer.Flow, step.Pattern)
			}
		}
	}
	// Output:
	// rank 0 initiates {Src:0 Dst:2 Bytes:32768} in pattern 0
	// rank 0 initiates {Src:0 Dst:3 Bytes:32768} in pattern 0
	// rank 1 initiates {Src:1 Dst:2 Bytes:16384} in pattern 1
	// rank 3 initiates {Src:0 Dst:3 Bytes:8192} in pattern 2
	// rank 3 initiates {Src:1 Dst:3 Bytes:8192} in pattern 2
}

func TestBudgets(t *testing.T) {
	workload := loadExample()
	workload.Iters, workload.Budget = 1, patterns.Budget{MaxCongestion: 1e-12}
	result, err := engine.Run(t.Context(), workload, engine.Options{})
	if err != nil || result.Status != report.StatusBudgetFailed || len(result.Budgets.Missed()) != len(workload.Patterns) {
		t.Fatalf("got %+v, %v", result, err)
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	result, _ = engine.Run(cancelled, workload, engine.Options{})
	if result.Status != report.StatusInterrupted || result.Budgets != nil {
		t.Errorf("an unfinished run has status %s, and the checks %v", result.Status, result.Budgets)
	}

	workload.IsolationIters = 0
	result, err = engine.Run(t.Context(), workload, engine.Options{})
	if result != nil || err == nil {
		t.Errorf("a congestion budget with no baseline gave %+v, %v", result, err)
	}
}

// Without its pause, an isolated run is faster, and that would read as congestion.
func TestAnIsolatedRunKeepsThePauseBeforeIt(t *testing.T) {
	const pause, runs = 20 * time.Millisecond, 11
	w := loadExample()
	w.Patterns, w.Iters, w.IsolationIters = w.Patterns[:1], 1, runs
	w.Patterns[0].SleepBefore = pause
	result, err := engine.Run(t.Context(), w, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	// The phase counts from its first post, which follows the first pause.
	if took, least := *result.Metadata.IsolatedDone-*result.Metadata.IsolatedStart, ((runs - 1) * pause).Seconds(); took < least {
		t.Errorf("the isolated phase took %g s, and its pauses alone take %g s", took, least)
	}
}

func TestTimedWindowsAllocateNothing(t *testing.T) {
	for _, driver := range drivers.All {
		t.Run(driver.Name, func(t *testing.T) {
			transporttest.Need(t, driver)
			for _, loaded := range []bool{false, true} {
				if count, err := allocs.InTimedWindows(driver.Name, loaded); count != 0 || err != nil {
					t.Errorf("loaded %t: %d allocations; error: %v", loaded, count, err)
				}
			}
		})
	}
}

func TestACancelledRunReleasesEverything(t *testing.T) {
	held := func() (goroutines, files int) {
		open, _ := os.ReadDir("/proc/self/fd")
		return runtime.NumGoroutine(), len(open)
	}
	workload := loadExample()
	workload.Background = []patterns.Background{{Pattern: workload.Patterns[0]}}
	workload.Background[0].Name, workload.WarmupIters, workload.IsolationIters = "standing", 0, 0
	workload.Patterns[0].SleepBefore = time.Hour
	for i, transport := range []string{"tcp", "tcp", "ipc"} {
		goroutines, files := held()
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		result, err := engine.Run(ctx, workload, engine.Options{Transport: transport})
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || result.Status != report.StatusInterrupted {
			t.Fatalf("status %s, error %v", result.Status, err)
		}
		// The first run may also open the runtime's own poller.
		for deadline := time.Now().Add(30 * time.Second); i > 0; time.Sleep(time.Millisecond) {
			if g, f := held(); g <= goroutines && f <= files {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("%s: %d goroutines and %d files, after %d and %d", transport, g, f, goroutines, files)
			}
		}
	}
}

func TestTheReportRecordsTheScales(t *testing.T) {
	w, _, err := patterns.Load("../examples/incast.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		w, err = w.With(patterns.Overrides{Scale: new(0.125), TimeScale: new(0.5), Memory: patterns.Host, Iters: new(1)})
		if err != nil {
			t.Fatal(err)
		}
	}
	r, err := engine.Run(t.Context(), w, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if e := r.Environment; *e.Scale != 1.0/64 || *e.TimeScale != 0.25 || e.Config != "../examples/incast.yaml" {
		t.Errorf("the report has the scales %v and %v, and the config %q", *e.Scale, *e.TimeScale, e.Config)
	}
}

func TestACopierThatCannotApplyIsRefused(t *testing.T) {
	for want, options := range map[string]engine.Options{
		"use engine or kernel":    {GPUCopy: "dma"},
		"above zero":              {GPUCopy: "kernel", GPUCopySMs: -1},
		"the run has none":        {GPUCopySMs: 8},
		"no flow uses GPU memory": {GPUCopy: "kernel"},
	} {
		if _, err := engine.Run(t.Context(), loadExample(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want %q", options, err, want)
		}
	}
}
