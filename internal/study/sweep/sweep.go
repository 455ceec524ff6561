package sweep

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// A Runner runs a case's workload once. With an error, its report may be nil.
type Runner func(context.Context, Case, *patterns.Workload) (*report.Report, error)

// A Sweep runs every case once in each round.
type Sweep struct {
	Cases  []Case
	Rounds int
	RankBy Figure
	// Fabric is the file of the model, if the Runner predicts.
	Fabric string
	// Shuffler orders each round afresh, so that neither drift nor the run before favours a point.
	Shuffler *rand.Rand
	// Failed hears of a point that is run no more, and RoundDone of the end of a round, from 1.
	Failed    func(Point)
	RoundDone func(round int)
}

// A tally is a point, and the samples of its runs.
type tally struct {
	Point
	runs  summary.Runs
	ended bool
}

// Run goes on past a point that fails. If ctx ends, the result has what there is.
func (s Sweep) Run(ctx context.Context, run Runner) *Result {
	result := &Result{
		Kind: Kind, SchemaVersion: schemaVersion, Predicted: s.Fabric != "", Fabric: s.Fabric, Rounds: s.Rounds, Measure: measureOf(s.Cases, s.RankBy),
		Started: time.Now().UTC().Truncate(time.Second),
	}
	result.Scale, result.TimeScale = s.Cases[0].Workload.Scales()
	tallies := make([]tally, len(s.Cases))
	for i, c := range s.Cases {
		tallies[i].Point = Point{
			Config: c.Path, Settings: c.Settings, Status: report.StatusOK, WorldSize: c.Workload.WorldSize, RunsMs: []float64{}, Warnings: []report.Warning{},
		}
	}
	goesOn := func() bool {
		return ctx.Err() == nil && slices.ContainsFunc(tallies, func(t tally) bool { return !t.ended })
	}
	for round := 1; round <= s.Rounds && goesOn(); round++ {
		for _, i := range s.Shuffler.Perm(len(tallies)) {
			if t := &tallies[i]; !t.ended && ctx.Err() == nil {
				s.measure(ctx, run, result.Measure, s.Cases[i], t)
			}
		}
		if goesOn() {
			s.RoundDone(round)
		}
	}
	for i := range tallies {
		t := &tallies[i]
		t.Summary, t.Classes, t.BandwidthGBps = t.runs.Summary(), t.runs.Classes(), t.runs.BandwidthGBps()
		if t.Status == report.StatusOK && len(t.RunsMs) < s.Rounds {
			t.Status = report.StatusInterrupted
		}
		result.Points = append(result.Points, t.Point)
	}
	if err := context.Cause(ctx); err != nil {
		result.Error = err.Error()
	} else {
		result.rank()
	}
	return result
}

func (s Sweep) measure(ctx context.Context, run Runner, m Measure, c Case, t *tally) {
	w, err := c.Apply()
	var r *report.Report
	if err == nil {
		t.Bytes = 0
		for i := range w.Patterns {
			t.Bytes += w.Patterns[i].Matrix.Bytes()
		}
		r, err = run(ctx, c, w)
	}
	if err != nil && ctx.Err() != nil {
		return
	}
	status := report.StatusFailed
	if r != nil {
		t.describe(r)
	}
	if err == nil {
		status, err = summary.Verdict(r)
	}
	// A missed budget leaves the figures true, and the user wants to see by how much.
	counts := status == report.StatusOK || status == report.StatusBudgetFailed
	if counts && m.times(r.Summary) == nil {
		counts, status, err = false, report.StatusFailed, errors.New("the workload has no traffic to time")
	}
	if err != nil {
		t.Status, t.ended = status, !counts
		t.Error, _, _ = strings.Cut(err.Error(), "\n")
	}
	if counts {
		t.runs.Add(r)
		t.RunsMs = append(t.RunsMs, m.of(r.Summary))
		return
	}
	if status != report.StatusFailed {
		// Figures of a setting that can deliver wrong bytes, or take the wrong path, mislead.
		t.runs, t.RunsMs = summary.Runs{}, []float64{}
	}
	s.Failed(t.Point)
}

func (t *tally) describe(r *report.Report) {
	t.Transport, t.Verified = cmp.Or(r.Transport, t.Transport), r.Verification.Enabled
	if i := slices.IndexFunc(r.Patterns, func(p report.Pattern) bool { return p.Bytes > 0 }); i >= 0 {
		t.Memory = r.Patterns[i].SrcMemory
	}
	for _, warning := range r.Warnings {
		if !slices.ContainsFunc(t.Warnings, func(w report.Warning) bool { return w.Code == warning.Code }) {
			t.Warnings = append(t.Warnings, warning)
		}
	}
}
