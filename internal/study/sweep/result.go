package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/report"
)

// Kind tells a sweep's JSON from ctperf's others.
const Kind = "sweep"

const schemaVersion = 1

// A Result is what a sweep found, finished or not.
type Result struct {
	Kind          string `json:"kind"`
	SchemaVersion int    `json:"schema_version"`
	// Predicted is whether the figures come from a model of the Fabric.
	Predicted bool   `json:"predicted"`
	Fabric    string `json:"fabric,omitempty"`
	// CommandLine has its secrets masked.
	CommandLine []string `json:"command_line,omitempty"`
	// Rounds is how many times each point was to be run.
	Rounds int    `json:"rounds"`
	RankBy Figure `json:"rank_by"`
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
	// Standing is empty unless the point was ranked against another.
	Standing  Standing `json:"standing,omitempty"`
	WorldSize int      `json:"world_size"`
	// Bytes is what the flows of one iteration move.
	Bytes     int64  `json:"bytes"`
	Transport string `json:"transport,omitempty"`
	Verified  bool   `json:"verified"`
	// Summary pools the samples of all its runs. It is nil if none counts.
	Summary *report.Summary `json:"summary"`
	Classes []report.Class  `json:"classes,omitempty"`
	// BandwidthGBps is Bytes over the sum of the patterns' median latencies.
	BandwidthGBps *float64 `json:"bandwidth_GBps"`
	// RunsMs holds the result's RankBy figure of each run, by round.
	RunsMs []float64 `json:"runs_ms"`
	// Warnings holds the first of each code.
	Warnings []report.Warning `json:"warnings"`
}

// Label names the point to a user.
func (p Point) Label() string { return Case{Config{Path: p.Config}, p.Settings}.Label() }

// A Figure is a statistic of the end-to-end time.
type Figure string

// Figures begins with the default.
var Figures = []Figure{"p50", "mean", "p95", "p99"}

func (f Figure) of(s *report.Summary) float64 { return f.in(s.EndToEndMs) }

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
	var r Result
	err := json.Unmarshal(data, &r)
	if err == nil {
		err = r.check()
	}
	if err != nil {
		return nil, fmt.Errorf("the sweep is damaged: %w", err)
	}
	return &r, nil
}

func (r *Result) check() error {
	switch {
	case len(r.Points) == 0 || len(r.Points) > MostPoints:
		return fmt.Errorf("it has %d points", len(r.Points))
	case !slices.Contains(Figures, r.RankBy):
		return fmt.Errorf("rank_by is %q", r.RankBy)
	case r.Best != nil && (*r.Best < 0 || *r.Best >= len(r.Points)):
		return errors.New("best is no point")
	}
	for i, p := range r.Points {
		switch {
		case !slices.EqualFunc(p.Settings, r.Points[0].Settings, func(a, b Setting) bool { return a.Key == b.Key }):
			return fmt.Errorf("points[%d] has other keys than the first", i)
		case p.Summary == nil && (p.Standing != "" || p.Status == report.StatusOK), p.Summary != nil && (p.Summary.EndToEndMs == nil || len(p.RunsMs) == 0):
			return fmt.Errorf("points[%d] lacks its figures", i)
		case p.Summary != nil && min(slices.Min(p.RunsMs), r.RankBy.of(p.Summary)) < 0:
			return fmt.Errorf("points[%d] has a negative time", i)
		}
	}
	return nil
}
