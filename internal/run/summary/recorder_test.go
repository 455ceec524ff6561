package summary

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

func TestFiguresOfAPattern(t *testing.T) {
	p := pattern(t, "incast", cell(0, 2, 10*mb), cell(1, 2, 20*mb))
	p.Op, p.DstMemory, p.Shards, p.Metadata = patterns.Read, patterns.GPU, 2, json.RawMessage(`{"isl":8}`)
	p.Start, p.SleepBefore, p.SleepAfter = 250*milli, 100*milli, 2*time.Second
	r := recorder(report.Sequential, p)
	r.SetPath(0, 1, "rdma", "zero-copy rc_verbs/rxe0:1")
	r.AddIsolated(0, []Run{punctual(flown(0, 0, 2*milli), flown(1, 0, 4*milli))})
	r.AddIsolated(0, []Run{punctual(flown(0, 10*milli, 13*milli), flown(1, 11*milli, 16*milli))})
	r.AddIteration(0, []Run{{Arrival: 250 * milli, Release: 250 * milli, Due: 350 * milli, Flows: []FlowRun{
		{Flow: 1, PostBegin: 352 * milli, PostEnd: 355 * milli, Done: 361 * milli},
		{Flow: 0, PostBegin: 351 * milli, PostEnd: 352 * milli, Done: 357 * milli},
	}}})
	r.AddIteration(3000*milli, []Run{{Arrival: 3250 * milli, Release: 3300 * milli, Due: 3400 * milli, Flows: []FlowRun{
		{Flow: 0, PostBegin: 3404 * milli, PostEnd: 3406 * milli, Done: 3420 * milli},
		{Flow: 1, PostBegin: 3400 * milli, PostEnd: 3401 * milli, Done: 3412 * milli},
	}}})

	out := filled(r)
	check(t, "baseline", out.Baseline, report.BaselinePatternAlone)
	check(t, "pattern", out.Patterns[0], report.Pattern{
		Name: "incast", Metadata: json.RawMessage(`{"isl":8}`), Bytes: 30 * mb, NumSenders: 2,
		Op: "READ", SrcMemory: "cpu", DstMemory: "cuda", Shards: 2, Fragments: 4, Transfers: 4,
		StartSec: 0.25, SleepBeforeLaunchSec: 0.1, SleepAfterLaunchSec: 2,
		LatencyMs: stat(10, 20), IsolatedLatencyMs: stat(4, 6),
		StartSkewMs: stat(1, 4), IsolatedStartSkewMs: stat(0, 1),
		ReleaseLagMs: stat(1, 0), PostMs: stat(3, 2), QueueMs: stat(0, 50), EndToEndMs: stat(111, 170), OverlappedPatterns: stat(0, 0),
		Congestion:    report.Congestion{P50: new(15.0 / 5), P99: new(19.9 / 5.98)},
		BandwidthGBps: new(2.0),
		Flows: []report.Flow{
			{Src: 0, Dst: 2, Bytes: 10 * mb, LatencyMs: new(13.0), IsolatedLatencyMs: new(2.5), Path: "unknown"},
			{Src: 1, Dst: 2, Bytes: 20 * mb, LatencyMs: new(11.0), IsolatedLatencyMs: new(5.0), Path: "rdma", PathEvidence: "zero-copy rc_verbs/rxe0:1"},
		},
	})
	checkSchema(t, out)
}

func TestSingleTakesTheSlowestRow(t *testing.T) {
	r := recorder(report.Single, pattern(t, "incast", cell(0, 3, mb), cell(1, 2, mb), cell(1, 3, mb), cell(2, 3, mb)))
	r.AddIsolated(0, []Run{
		punctual(flown(0, 0, 8*milli)),
		punctual(flown(1, 100*milli, 105*milli), flown(2, 101*milli, 110*milli)),
		{},
		punctual(flown(3, 200*milli, 209*milli)),
	})
	r.AddIteration(0, []Run{punctual(flown(0, 0, 30*milli), flown(1, 0, milli), flown(2, 0, milli), flown(3, 0, milli))})

	out := filled(r)
	p := out.Patterns[0]
	check(t, "baseline", out.Baseline, report.BaselineSenderAlone)
	check(t, "isolated latency", p.IsolatedLatencyMs, stat(10))
	check(t, "isolated skew", p.IsolatedStartSkewMs, stat(1))
	check(t, "congestion", p.Congestion.P50, new(3.0))
	for i, want := range []float64{8, 5, 10, 9} {
		check(t, "flow's isolated latency", p.Flows[i].IsolatedLatencyMs, &want)
	}
}

func TestWhatWasNotMeasuredIsNil(t *testing.T) {
	both := punctual(flown(0, 0, milli), flown(1, 0, milli))
	instant := punctual(flown(0, 0, 0), flown(1, 0, 0))
	lacking, doubled := punctual(flown(0, 0, milli)), punctual(flown(0, 0, milli), flown(0, 0, milli))
	type present struct{ Latency, Isolated, Congestion, Bandwidth, FlowLatency bool }
	for name, c := range map[string]struct {
		isolated, workload []Run
		want               present
	}{
		"no samples":     {},
		"isolated only":  {isolated: []Run{both}, want: present{Isolated: true}},
		"workload only":  {workload: []Run{both}, want: present{Latency: true, Bandwidth: true, FlowLatency: true}},
		"no time at all": {[]Run{instant}, []Run{instant}, present{Latency: true, Isolated: true, FlowLatency: true}},
		"a flow missing": {isolated: []Run{lacking}, workload: []Run{lacking}},
		"a flow twice":   {isolated: []Run{doubled}, workload: []Run{doubled}},
	} {
		t.Run(name, func(t *testing.T) {
			r := recorder(report.Sequential, pattern(t, "p", cell(0, 1, mb), cell(2, 1, mb)))
			if c.isolated != nil {
				r.AddIsolated(0, c.isolated)
			}
			if c.workload != nil {
				r.AddIteration(0, c.workload)
			}
			out := filled(r)
			p := out.Patterns[0]
			check(t, "figures", present{
				p.LatencyMs != nil, p.IsolatedLatencyMs != nil, p.Congestion != report.Congestion{},
				p.BandwidthGBps != nil, p.Flows[0].LatencyMs != nil,
			}, c.want)
			check(t, "warnings", out.Warnings, nil)
			checkSchema(t, out)
		})
	}
}

func TestAPatternWithNoTrafficHasNoFigures(t *testing.T) {
	r := recorder(report.Sequential, pattern(t, "idle"))
	r.AddIsolated(0, []Run{{}})
	r.AddIteration(0, []Run{{Release: milli}})
	out := filled(r)
	check(t, "pattern", out.Patterns[0], report.Pattern{
		Name: "idle", Op: "WRITE", SrcMemory: "cpu", DstMemory: "cpu", Shards: 1, Flows: []report.Flow{},
	})
	checkSchema(t, out)
}

func TestRunsCanBeReusedAndRecordingGoesOnAfterFill(t *testing.T) {
	r := recorder(report.Sequential, pattern(t, "p", cell(0, 1, mb)))
	runs := []Run{punctual(flown(0, 0, milli))}
	r.AddIsolated(0, runs)
	r.AddIteration(0, runs)
	runs[0].Flows[0].Done = 5 * milli
	early := filled(r)
	r.AddIsolated(0, runs)
	r.AddIteration(0, runs)
	late := filled(r)
	check(t, "early latency", early.Patterns[0].LatencyMs, stat(1))
	check(t, "late latency", late.Patterns[0].LatencyMs, stat(1, 5))
	check(t, "late isolated latency", late.Patterns[0].IsolatedLatencyMs, stat(1, 5))
}

func checkSchema(t *testing.T, out *report.Report) {
	t.Helper()
	var document bytes.Buffer
	if err := out.WriteJSON(&document); err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(&document)
	if err != nil {
		t.Fatal(err)
	}
	schema, err := jsonschema.NewCompiler().Compile("../../../report/schema.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := schema.Validate(value); err != nil {
		t.Error(err)
	}
}

func TestASurplusSampleCountsForThePatternAlone(t *testing.T) {
	r := recorder(report.Sequential, pattern(t, "p", cell(0, 1, 1000), cell(0, 2, 1000)))
	surplus := punctual(flown(0, 0, 3*milli), flown(1, 0, milli))
	surplus.Flows[0].Surplus, surplus.Flows[1].Surplus = true, true
	for _, run := range []Run{punctual(flown(0, 0, milli), flown(1, 0, milli)), surplus} {
		r.AddIsolated(0, []Run{run})
		r.AddIteration(0, []Run{run})
	}
	p := filled(r).Patterns[0]
	check(t, "the pattern's and the flow's medians", []float64{p.LatencyMs.P50, p.IsolatedLatencyMs.P50, *p.Flows[0].LatencyMs, *p.Flows[0].IsolatedLatencyMs}, []float64{2, 2, 1, 1})
}
