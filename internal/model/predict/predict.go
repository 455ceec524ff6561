// Package predict simulates a workload on a fabric, flow by flow. It follows
// the plan and the release rule of a real run, and does no I/O.
package predict

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/internal/run/budget"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// Options says which run to predict.
type Options struct {
	// Single isolates each sender's row of the only pattern, and not each pattern.
	Single bool
	// Progress, if set, is told often how many flows and storage jobs are simulated,
	// of how many. The total grows if bursts call for more iterations. Calls come
	// from several goroutines, one at a time, and none after Run has returned.
	Progress func(done, total int)
}

// Run predicts one isolated run and one iteration, or several under a background
// that comes in bursts. Memory that is not yet chosen counts as host memory.
//
// A missed budget shows in the report's status, and is no error. If ctx ends the
// work, the error is its cause. The caller names the fabric's file in the report.
func Run(ctx context.Context, w *patterns.Workload, f *fabric.Fabric, o Options) (*report.Report, error) {
	packingWarnings := PackingWarnings(w, f)
	w = asModelled(w)
	if faults := budget.Faults(w); len(faults) > 0 {
		return nil, errors.New(faults[0].Message)
	}
	// Hashing a large workload takes a while, and can use another core.
	digest := make(chan string, 1)
	go func() { digest <- w.Digest() }()
	m, err := newModel(ctx, w, f, o.Single)
	if err != nil {
		return nil, err
	}
	m.progress = newProgress(m, o.Progress)
	r := blankReport(w, f, o)
	r.Warnings = append(r.Warnings, packingWarnings...)
	// The two phases are independent, so each can have a core.
	var starts []time.Duration
	var runs [][]summary.Run
	var outcomes [][]outcome
	var horizon time.Duration
	together := make(chan error, 1)
	go func() {
		together <- m.iterate(ctx, nil, func(it iteration) {
			starts, runs, outcomes, horizon = append(starts, it.start), append(runs, it.runs()), append(outcomes, it.outcomes()), it.horizon
		})
	}()
	recorder := summary.NewModelRecorder(w, r.Mode)
	unloadedErr := m.recordUnloaded(ctx, recorder, o.Single)
	if err := cmp.Or(<-together, unloadedErr); err != nil {
		return nil, err
	}
	for n, start := range starts {
		recorder.AddIteration(start, runs[n])
	}
	r.Warnings = append(r.Warnings, m.recordBackground(recorder)...)
	recorder.Fill(r, horizon)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	r.Environment.Iters, r.Environment.WorkloadDigest = len(starts), <-digest
	for i := range r.Patterns {
		medianBottlenecks(outcomes, i).fill(&r.Patterns[i])
		if lacksRate(&w.Patterns[i], f) {
			r.Patterns[i].Bottleneck += WithoutPacking
		}
	}
	r.Budgets = budget.Check(w, r)
	r.Status, _ = summary.Verdict(r)
	return r, nil
}

// asModelled returns a copy with its memory chosen, and the counts that the model runs.
func asModelled(w *patterns.Workload) *patterns.Workload {
	own := *w
	own.Iters, own.IsolationIters, own.WarmupIters, own.Patterns = 1, 1, 0, slices.Clone(w.Patterns)
	own.Background = slices.Clone(w.Background)
	for p := range own.All() {
		p.SrcMemory, p.DstMemory = cmp.Or(p.SrcMemory, patterns.Host), cmp.Or(p.DstMemory, patterns.Host)
	}
	return &own
}

func blankReport(w *patterns.Workload, f *fabric.Fabric, o Options) *report.Report {
	r := &report.Report{
		SchemaVersion: report.SchemaVersion, Mode: report.Sequential, Status: report.StatusOK, WorldSize: w.WorldSize,
		Transport: report.TransportModel, Fabric: &report.Fabric{Digest: f.Digest()},
		Warnings: []report.Warning{{
			Code: "prediction", Message: "these figures come from a model of the fabric, and nothing was measured; docs/reference/predict.md says what it leaves out",
		}},
	}
	summary.DescribeWorkload(&r.Environment, w)
	if o.Single {
		r.Mode = report.Single
	}
	return r
}
