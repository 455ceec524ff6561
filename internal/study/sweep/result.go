package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/input/saved"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/report"
)

// Kind tells a sweep's JSON from ctperf's others.
const Kind = saved.SweepName

const schemaVersion = 1

// A Result is what a sweep found, finished or not.
type Result struct {
	Kind          string `json:"kind"`
	SchemaVersion int    `json:"schema_version"`
	// Predicted is whether the figures come from a model of the Fabric.
	Predicted bool   `json:"predicted"`
	Fabric    string `json:"fabric,omitempty"`
	// CommandLine has its secrets masked.
	CommandLine []string  `json:"command_line,omitempty"`
	Started     time.Time `json:"started"`
	// Scale and TimeScale are the factors of --scale and --time-scale.
	Scale     float64 `json:"scale"`
	TimeScale float64 `json:"time_scale"`
	// Rounds is how many times each point was to be run.
	Rounds int `json:"rounds"`
	Measure
	// Best is the index of the point that is clearly ahead of all others, or nil.
	Best   *int    `json:"best"`
	Points []Point `json:"points"`
	// Error says why the sweep ended early.
	Error string `json:"error,omitempty"`
}

// A Point is one config with one combination of settings.
type Point struct {
	// Config is empty for the one flow of a sweep with no config.
	Config   string        `json:"config"`
	Settings Settings      `json:"settings"`
	Status   report.Status `json:"status"`
	Error    string        `json:"error,omitempty"`
	// Ranking is empty unless the point was ranked against another.
	Ranking   Ranking `json:"ranking,omitempty"`
	WorldSize int     `json:"world_size"`
	// Bytes is what the flows of one iteration move.
	Bytes     int64  `json:"bytes"`
	Transport string `json:"transport,omitempty"`
	// Memory is that of its first flow's sender.
	Memory   string `json:"mem_type,omitempty"`
	Verified bool   `json:"verified"`
	// Summary pools the samples of all its runs. It is nil if none counts.
	Summary *report.Summary `json:"summary"`
	Classes []report.Class  `json:"classes,omitempty"`
	// BandwidthGBps is Bytes over the sum of the patterns' median latencies.
	BandwidthGBps *float64 `json:"bandwidth_GBps"`
	// RunsMs holds the ranked figure of each run, by round.
	RunsMs []float64 `json:"runs_ms"`
	// Warnings holds the first of each code.
	Warnings []report.Warning `json:"warnings"`
}

// Label names the point to a user.
func (p Point) Label() string { return Case{Config{Path: p.Config}, p.Settings}.Label() }

// A Measure is what ranks the points.
type Measure struct {
	// Time is the key of a summary's figure.
	Time   string `json:"ranked_time"`
	RankBy Figure `json:"rank_by"`
}

const (
	endToEnd = "end_to_end_ms"
	latency  = "latency_ms"
)

// measureOf takes the latency where a lone transfer waits for nothing. Its end-to-end
// time would add only a sleep and ctperf's own lag, which can hide a short transfer.
func measureOf(cases []Case, figure Figure) Measure {
	waits := func(c Case) bool { return len(c.Workload.Patterns) > 1 || plan.UsesStorage(c.Workload) }
	if slices.ContainsFunc(cases, waits) {
		return Measure{endToEnd, figure}
	}
	return Measure{latency, figure}
}

// times is nil if the summary lacks them.
func (m Measure) times(s *report.Summary) *report.Distribution {
	switch {
	case s == nil:
		return nil
	case m.Time == latency:
		return s.LatencyMs
	}
	return s.EndToEndMs
}

func (m Measure) of(s *report.Summary) float64 { return m.RankBy.in(m.times(s)) }

func (m Measure) timeName() string {
	if m.Time == latency {
		return "latency"
	}
	return "end-to-end time"
}

// A Figure is a statistic of a time.
type Figure string

// Figures begins with the default.
var Figures = []Figure{"p50", "mean", "p95", "p99"}

func (f Figure) in(d *report.Distribution) float64 {
	return [...]float64{d.P50, d.Mean, d.P95, d.P99}[slices.Index(Figures, f)]
}

// Parse reads the JSON of a sweep, in UTF-8, and refuses what no sweep could have written.
func Parse(data []byte) (*Result, error) {
	var head struct {
		Kind          string
		SchemaVersion int `json:"schema_version"`
	}
	switch err := json.Unmarshal(data, &head); {
	case err != nil:
		return nil, fmt.Errorf("not the result of a sweep: %w", err)
	case head.Kind != Kind || head.SchemaVersion < 1:
		return nil, errors.New("not the result of a sweep")
	case head.SchemaVersion > schemaVersion:
		return nil, fmt.Errorf("the sweep has schema %d, and this ctperf reads up to %d; use a newer one", head.SchemaVersion, schemaVersion)
	}
	r := Result{Scale: 1, TimeScale: 1}
	err := json.Unmarshal(data, &r)
	if err == nil {
		err = r.check()
	}
	if err != nil {
		return nil, fmt.Errorf("the sweep is damaged: %w", err)
	}
	return &r, nil
}

var statuses = []report.Status{
	report.StatusOK, report.StatusVerifyFailed, report.StatusPathFailed, report.StatusBudgetFailed, report.StatusFailed, report.StatusInterrupted,
}

func (r *Result) check() error {
	switch {
	case len(r.Points) == 0 || len(r.Points) > MostPoints:
		return fmt.Errorf("it has %d points", len(r.Points))
	case !slices.Contains(Figures, r.RankBy) || r.Time != latency && r.Time != endToEnd:
		return fmt.Errorf("it is ranked by the %q of %q", r.RankBy, r.Time)
	case r.Best != nil && (*r.Best < 0 || *r.Best >= len(r.Points)):
		return errors.New("best is no point")
	}
	for i, p := range r.Points {
		switch {
		case !slices.EqualFunc(p.Settings, r.Points[0].Settings, func(a, b Setting) bool { return a.Key == b.Key }):
			return fmt.Errorf("points[%d] has other keys than the first", i)
		case !slices.Contains(statuses, p.Status) || !slices.Contains([]Ranking{"", Best, Tied, Behind}, p.Ranking):
			return fmt.Errorf("points[%d] has the status %q and the ranking %q", i, p.Status, p.Ranking)
		case p.Summary == nil && (p.Ranking != "" || p.Status == report.StatusOK), p.Summary != nil && (r.times(p.Summary) == nil || len(p.RunsMs) == 0),
			p.Status == report.StatusOK && len(p.RunsMs) != r.Rounds:
			return fmt.Errorf("points[%d] lacks its figures", i)
		case p.Summary != nil && min(slices.Min(p.RunsMs), r.of(p.Summary)) < 0:
			return fmt.Errorf("points[%d] has a negative time", i)
		}
	}
	return nil
}
