package predict_test

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/model/predict"
	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

func background(list ...string) string {
	return "background:\n- {" + strings.Join(list, "}\n- {") + "}"
}

func predicted(t *testing.T, links, top string, list ...string) *report.Report {
	t.Helper()
	w, f := loadWith(t, links, top, list...)
	r, err := predict.Run(t.Context(), w, f, predict.Options{})
	must(t, err)
	return r
}

func expectNear(t *testing.T, figure string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 1e-4*want {
		t.Errorf("%s is %v, want %v", figure, got, want)
	}
}

func warns(warnings []report.Warning, code string) bool {
	return slices.ContainsFunc(warnings, func(w report.Warning) bool { return w.Code == code })
}

// The workload is 12 MB from rank 0 to rank 1.
func TestSteadyBackground(t *testing.T) {
	const bounced = ", block_size: 10KB, bounce_size: 1MB, mem_type: cpu"
	for _, c := range []struct {
		name, links string
		list        []string
		// gbps is what the first background pattern achieves.
		congestion, gbps float64
		short            bool
	}{
		{"the same port", plain, []string{flows("2>1:1MB")}, 2, 0.5, false},
		{"the same port by READ", plain, []string{flows("2>1:1MB") + ", xfer_op: READ"}, 2, 0.5, false},
		{"another port", plain, []string{flows("2>3:1MB")}, 1, 1, false},
		{"the workload's sender", plain, []string{flows("0>3:1MB")}, 2, 0.5, false},
		{"the same pair, in a billion repeats", plain, []string{flows("0>1:1")}, 2, 0.5, false},
		{"a quarter of the port", plain, []string{flows("2>1:1MB") + ", rate: 250MB/s"}, 4.0 / 3, 0.25, false},
		{"over its share", plain, []string{flows("2>1:1MB") + ", rate: 800MB/s"}, 2, 0.5, true},
		{"a rate is for a whole row", plain, []string{flows("2>1:1MB", "2>3:1MB") + ", rate: 500MB/s"}, 4.0 / 3, 0.5, false},
		{"and for one that is read", plain, []string{flows("2>1:1MB", "2>3:1MB") + ", rate: 500MB/s, xfer_op: READ"}, 4.0 / 3, 0.5, false},
		{"a small flow waits for the largest", plain, []string{flows("2>1:1MB", "2>3:3MB")}, 4.0 / 3, 1, false},
		{"but not when it is read", plain, []string{flows("2>1:1MB", "2>3:3MB") + ", xfer_op: READ"}, 2, 1, false},
		{"a row waits for its busiest port", plain, []string{flows("2>1:1MB", "2>3:1MB"), flows("1>3:1MB"), flows("1>3:1MB"), flows("1>3:1MB")}, 4.0 / 3, 0.5, false},
		{"the workload slows a whole row", plain, []string{flows("2>1:3MB", "2>3:1MB")}, 2, 2.0 / 3, false},
		{"latency in every repeat", plain + "latency: 3ms", []string{flows("2>1:1MB")}, 19.0 / 15, 0.25, false},
		{"fragments", plain + "fragment_cost: 1ms", []string{flows("2>1:1MB") + ", shards: 4"}, 4.0 / 3, 0.25, false},
		{"streams share their posting", plain + "fragment_cost: 1ms", slices.Repeat([]string{flows("2>1:1MB") + ", shards: 4"}, 2), 4.0 / 3, 0.125, false},
		{"packing", plain + "packing: {cpu: 500MB/s}", []string{flows("2>1:1MB") + bounced}, 1.25, 0.2, false},
		{"a period that is too short", plain, []string{flows("2>1:1MB") + ", period_sec: 0.0005"}, 2, 0.5, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := predicted(t, c.links, background(c.list...), flows("0>1:12MB"))
			p := r.Patterns[0]
			expectNear(t, "congestion", *p.Congestion.P50, c.congestion)
			expectNear(t, "congestion without the background", *p.WithoutBackground.Congestion.P50, 1)
			expectNear(t, "pooled congestion", *r.Summary.Congestion.P50, c.congestion)
			expectNear(t, "the background's GB/s", *r.Background[0].BandwidthGBps, c.gbps)
			if warns(r.Warnings, "background-short") != c.short || p.LatencyMs.N != 1 {
				t.Errorf("%d iterations, and the warnings %v", p.LatencyMs.N, r.Warnings)
			}
		})
	}
}

func TestBackgroundIsMeasuredOverTheWholeIteration(t *testing.T) {
	r := predicted(t, plain, background(flows("2>1:1MB")), flows("0>1:10MB")+", start_sec: 0.01, sleep_after_launch_sec: 0.01")
	expectNear(t, "GB/s", *r.Background[0].BandwidthGBps, 0.75)
}

// A burst takes the port for 100 ms in every 400, and a transfer of 1 ms meets it a quarter of the time.
func TestBurstsAreMetAtEvenPhases(t *testing.T) {
	for _, pacing := range []string{"period_sec: 0.4", "sleep_after_launch_sec: 0.3", "rate: 250MB/s, block_size: 1MB, bounce_size: 100MB"} {
		// Skipping the idle hour must keep the phases.
		for _, arrival := range []string{"0", "3600"} {
			r := predicted(t, plain, background(flows("2>1:100MB")+", "+pacing), flows("0>1:1MB")+", start_sec: "+arrival)
			latency := r.Patterns[0].LatencyMs
			met := len(slices.DeleteFunc(slices.Clone(latency.Samples), func(ms float64) bool { return ms < 1.5 }))
			if latency.N != 21 || r.Environment.Iters != 21 || met < 5 || met > 6 || math.Abs(*r.Background[0].BandwidthGBps-0.25) > 1e-3 {
				t.Errorf("%s, at %s s: %d of %d iterations met a burst, of %v GB/s", pacing, arrival, met, latency.N, *r.Background[0].BandwidthGBps)
			}
			expectMs(t, pacing, []float64{latency.P50, latency.Max, r.Patterns[0].WithoutBackground.LatencyMs.Max}, 1, 2, 1)
			var saved bytes.Buffer
			must(t, r.WriteJSON(&saved))
			_, err := report.Read(&saved)
			must(t, err)
		}
	}
}

// In 400 ms the workload meets 100 bursts of 1 MB, whatever their phase.
func TestALongTransferMeetsBurstsAtTheirMeanRate(t *testing.T) {
	r := predicted(t, plain, background(flows("2>1:1MB")+", period_sec: 0.004"), flows("0>1:300MB"))
	if latency := r.Patterns[0].LatencyMs; latency.Min < 399 || latency.Max > 401 || warns(r.Warnings, predict.BurstsAveraged) {
		t.Errorf("%+v, with the warnings %v", latency, r.Warnings)
	}
}

func TestOnlyTooManyBurstsAreAveraged(t *testing.T) {
	r := predicted(t, plain, background("name: fine, period_sec: 0.000004, "+flows("2>1:1KB"), "name: coarse, period_sec: 1, "+flows("2>3:1MB")), flows("0>1:3GB"))
	expectNear(t, "congestion", *r.Patterns[0].Congestion.P50, 4.0/3)
	if i := slices.IndexFunc(r.Warnings, func(w report.Warning) bool { return w.Code == predict.BurstsAveraged }); i < 0 ||
		!strings.Contains(r.Warnings[i].Message, `pattern "fine"`) || r.Environment.Iters != 21 {
		t.Errorf("%d iterations, and the warnings %v", r.Environment.Iters, r.Warnings)
	}
}

func TestBackgroundIsResolvedInACopy(t *testing.T) {
	w, f := loadWith(t, plain, background(flows("2>1:1MB")+", block_size: 10KB, bounce_size: 1MB"), flows("0>1:1MB"))
	r, err := predict.Run(t.Context(), w, f, predict.Options{})
	must(t, err)
	if w.Background[0].SrcMemory != patterns.Auto || r.Background[0].SrcMemory != "cpu" || !warns(r.Warnings, predict.PackingNotCounted) {
		t.Errorf("the config has %q and the report %q, with the warnings %v", w.Background[0].SrcMemory, r.Background[0].SrcMemory, r.Warnings)
	}
}

func TestPooledBudgetsAreThoseUnderTheBackground(t *testing.T) {
	const budgets = "\nsummary_budget: {max_p99_end_to_end_ms: 25}\nclass_budgets: {kv: {max_congestion: 1.5}}"
	r := predicted(t, plain, background(flows("2>1:1MB"))+budgets, flows("0>1:10MB")+", class: kv", flows("3>0:10MB"))
	if r.Status != report.StatusBudgetFailed || len(r.Budgets) != 2 || !r.Budgets[0].Met || r.Budgets[1].Met {
		t.Fatalf("%s, from %+v", r.Status, r.Budgets)
	}
	expectNear(t, "the class's congestion", *r.Budgets[1].Measured, 2)
}

func TestProbesRunUnderTheBackground(t *testing.T) {
	w, f := loadWith(t, plain, background(flows("2>1:1MB")+", rate: 250MB/s", flows("2>3:1MB")+", period_sec: 0.01"),
		flows("0>1:3MB")+", start_sec: 5", flows("0>1:3MB")+", start_sec: 6")
	prober, err := predict.NewProber(t.Context(), w, f)
	must(t, err)
	for stretch, want := range map[float64][]float64{0: {4, 8}, 0.001: {4, 7}, 1e6: {4, 4}} {
		iterations, err := prober.Probe(t.Context(), scheduler.Pace{Origin: 5 * time.Second, Stretch: stretch})
		must(t, err)
		for _, it := range iterations {
			expectMs(t, "completions", []float64{it.Total[0].Seconds() * 1000, it.Total[1].Seconds() * 1000}, want...)
		}
	}
	achieved, warnings := prober.Background()
	expectNear(t, "the paced GB/s", *achieved[0].BandwidthGBps, 0.25)
	expectNear(t, "the bursts' GB/s", *achieved[1].BandwidthGBps, 0.1)
	if len(warnings) > 0 {
		t.Errorf("it warns %v", warnings)
	}
}
