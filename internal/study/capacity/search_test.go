package capacity

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

const service = 10 * time.Millisecond

// evenly returns n patterns a second apart, the first at an hour.
func evenly(t *testing.T, n int, metadata string) *patterns.Workload {
	t.Helper()
	m, err := matrix.New(2, []matrix.Flow{{Src: 0, Dst: 1, Bytes: 1}})
	if err != nil {
		t.Fatal(err)
	}
	w := &patterns.Workload{WorldSize: 2}
	for i := range n {
		w.Patterns = append(w.Patterns, patterns.Pattern{Matrix: m, Start: time.Hour + time.Duration(i)*time.Second, Metadata: []byte(metadata)})
	}
	return w
}

// oneServer takes the patterns in turn, each for the same time.
func oneServer(w *patterns.Workload) summary.Probe {
	return func(_ context.Context, pace scheduler.Pace) ([]summary.Completions, error) {
		var iteration summary.Completions
		var free time.Duration
		for _, p := range w.Patterns {
			arrival := pace.Arrival(p.Start)
			free = max(free, arrival) + service
			iteration.Total, iteration.Queued = append(iteration.Total, free-arrival), append(iteration.Queued, free-arrival-service)
		}
		return []summary.Completions{iteration}, nil
	}
}

func searchOf(t *testing.T, w *patterns.Workload, objective Objective) Search {
	t.Helper()
	demand, err := NewDemand(w)
	if err != nil {
		t.Fatal(err)
	}
	return Search{Demand: demand, Objective: objective, Effort: Thorough}
}

func search(t *testing.T, w *patterns.Workload, objective Objective, probe summary.Probe) *Result {
	t.Helper()
	r, err := searchOf(t, w, objective).Run(t.Context(), probe)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// With gaps of g below the service time s, request i takes s + i(s - g).
func TestOneServerInClosedForm(t *testing.T) {
	for name, c := range map[string]struct {
		patterns  int
		metadata  string
		objective Objective
		rate      float64
		outcome   Outcome
		warnings  []string
	}{
		"long":         {1001, "", Objective{20 * time.Millisecond, 99}, 1 / (0.01 - 0.01/990), Found, nil},
		"short":        {11, "", Objective{60 * time.Millisecond, 100}, 200, Unsustainable, []string{"too-short"}},
		"median":       {21, "", Objective{60 * time.Millisecond, 50}, 200, Unsustainable, []string{"too-short"}},
		"few":          {99, "", Objective{11 * time.Millisecond, 99}, 100.1, Found, []string{"few-requests"}},
		"just enough":  {1000, "", Objective{11 * time.Millisecond, 99.9}, 100.01, Found, nil},
		"batches":      {1001, `{"requests":4}`, Objective{20 * time.Millisecond, 100}, 400.4, Found, []string{"batched"}},
		"odd metadata": {1001, `{"requests":"x"}`, Objective{20 * time.Millisecond, 100}, 100.1, Found, nil},
		"unsaturated":  {10, "", Objective{time.Second, 50}, 0, Unsaturated, []string{"too-short"}},
		"unmet":        {100, "", Objective{9 * time.Millisecond, 99}, 0, Unmet, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := evenly(t, c.patterns, c.metadata)
			r := search(t, w, c.objective, oneServer(w))
			var codes []string
			for _, warning := range r.Warnings {
				codes = append(codes, warning.Code)
			}
			if r.Outcome != c.outcome || !slices.Equal(codes, c.warnings) || (r.MaxRateRPS == nil) != (c.rate == 0) {
				t.Fatalf("got %+v", r)
			}
			if c.rate > 0 && (*r.MaxRateRPS > c.rate*1.0001 || *r.MaxRateRPS < c.rate/1.006) {
				t.Errorf("found %v requests/s, want just under %v", *r.MaxRateRPS, c.rate)
			}
			if c.outcome == Unmet && (*r.UnloadedLatencyMs != 10 || len(r.Curve) != 3) {
				t.Errorf("the unloaded latency is %v ms after %d probes, want 10 after 3", *r.UnloadedLatencyMs, len(r.Curve))
			}
		})
	}
}

func TestARateAboveAMissIsNeverGivenInSilence(t *testing.T) {
	w, found := evenly(t, 100, ""), 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := search(t, w, Objective{30 * time.Millisecond, 99}, func(ctx context.Context, pace scheduler.Pace) ([]summary.Completions, error) {
			iterations, err := oneServer(w)(ctx, pace)
			noise := math.Exp(1.2 * random.NormFloat64())
			for i, took := range iterations[0].Total {
				iterations[0].Total[i] = time.Duration(float64(took) * noise)
			}
			return iterations, err
		})
		if r.MaxRateRPS == nil {
			continue
		}
		found++
		uneven := slices.ContainsFunc(r.Curve, func(p Point) bool { return p.Meets != (p.rate() <= *r.MaxRateRPS) })
		if uneven != slices.ContainsFunc(r.Warnings, func(w report.Warning) bool { return w.Code == "uneven-curve" }) {
			t.Fatalf("seed %d gave %v and %v from %+v", seed, *r.MaxRateRPS, r.Warnings, r.Curve)
		}
	}
	if found < 200 {
		t.Errorf("only %d searches found a rate", found)
	}
}

func TestAStoppedSearchKeepsItsCurveAndGivesNoRate(t *testing.T) {
	w := evenly(t, 100, "")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := searchOf(t, w, Objective{30 * time.Millisecond, 99})
	s.Observe = func(p Point) {
		if p.Meets {
			cancel()
		}
	}
	if r, err := s.Run(ctx, oneServer(w)); !errors.Is(err, context.Canceled) || len(r.Curve) != 2 || r.MaxRateRPS != nil || r.Outcome != Incomplete {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestOnlyPatternsWithTrafficArrive(t *testing.T) {
	w := evenly(t, 2, "")
	w.Patterns[1].Matrix, _ = matrix.New(2, nil)
	if _, err := NewDemand(w); err == nil || !strings.Contains(err.Error(), "--rate") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAMarkedQueueInTheArrivalsIsRefused(t *testing.T) {
	w := evenly(t, 2, `{"isl":100}`)
	w.Patterns[0].SleepBefore, w.Patterns[1].Name = time.Second, "request_1"
	w.Patterns[1].Matrix, _ = matrix.New(2, []matrix.Flow{{Src: 1, Dst: 0, Bytes: 1}})
	if _, err := NewDemand(w); err != nil {
		t.Errorf("an arrival as another's compute ends: %v", err)
	}
	if _, err := NewDemand(evenly(t, 2, `{"start_includes_queue":true}`)); err == nil || !strings.Contains(err.Error(), "prefill worker") {
		t.Errorf("with the mark: %v", err)
	}
}

func TestThroughputEndsAtTheLastByte(t *testing.T) {
	w := evenly(t, 100, "")
	w.Patterns[99].SleepAfter = time.Minute
	if r := search(t, w, Objective{11 * time.Millisecond, 99}, oneServer(w)); *r.ThroughputRPS != 100 || r.Outcome != Found {
		t.Errorf("got %v requests/s, %s", *r.ThroughputRPS, r.Outcome)
	}
}

func TestPercentilesCountEachRequestOfABatch(t *testing.T) {
	batches := distribution{{time.Millisecond, 3}, {5 * time.Millisecond, 1}, {9 * time.Millisecond, 2}}
	for _, p := range []float64{1, 50, 70, 99, 100} {
		if got, want := batches.percentileMs(p), report.NewStat([]float64{1, 1, 1, 5, 9, 9}).Percentile(p); math.Abs(got-want) > 1e-9 {
			t.Errorf("p%v is %v, want %v", p, got, want)
		}
	}
}

// One server of 10 ms serves 100 requests a second.
func TestTheCurveRunsFromLightLoadToSaturation(t *testing.T) {
	w := evenly(t, 1000, "")
	for name, effort := range map[string]Effort{"measured": Frugal, "predicted": Thorough} {
		s := searchOf(t, w, Objective{30 * time.Millisecond, 99})
		s.Effort = effort
		r, err := s.Run(t.Context(), oneServer(w))
		if err != nil {
			t.Fatal(err)
		}
		lightest, heaviest := r.Curve[0], r.Curve[len(r.Curve)-2]
		if lightest.rate() > 25.01 || lightest.LatencyMs != 10 || heaviest.rate() < 140 || heaviest.LatencyMs < 1000 || math.Abs(*r.MaxRateRPS-100) > 2.5 {
			t.Errorf("%s: the curve goes from %v to %v requests/s, with the answer %v", name, lightest.rate(), heaviest.rate(), *r.MaxRateRPS)
		}
	}
}

func TestAWorkloadAtARateHasThatRate(t *testing.T) {
	w := evenly(t, 5, "")
	paced, err := searchOf(t, w, Objective{}).Demand.At(200)
	if err != nil || paced.Patterns[0].Start != 0 || paced.Patterns[4].Start != 20*time.Millisecond || w.Patterns[0].Start != time.Hour {
		t.Errorf("got %+v, %v", paced, err)
	}
	if _, err := searchOf(t, w, Objective{}).Demand.At(1e-9); err == nil {
		t.Error("arrivals that take a century were accepted")
	}
}

func TestOnlyASignalLeavesTheAnswerOfAnUnfinishedCurve(t *testing.T) {
	w := evenly(t, 1000, "")
	for _, signal := range []bool{true, false} {
		ctx, cancel := context.WithCancel(t.Context())
		s := searchOf(t, w, Objective{30 * time.Millisecond, 99})
		r, err := s.Run(ctx, func(ctx context.Context, pace scheduler.Pace) ([]summary.Completions, error) {
			// The search itself never goes below 50 requests/s.
			if pace.Stretch < 1.0/40 {
				return oneServer(w)(ctx, pace)
			} else if signal {
				cancel()
			}
			return nil, errors.New("it ended")
		})
		if cancel(); err == nil || (r.Outcome == Found) != signal {
			t.Errorf("with signal %t, the outcome is %s: %v", signal, r.Outcome, err)
		}
	}
}
