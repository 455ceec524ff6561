package capacity

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A Summary is the answer for one or more configs.
type Summary struct {
	// Predicted is whether the figures come from a model of the Fabric.
	Predicted  bool    `json:"predicted"`
	Fabric     string  `json:"fabric,omitempty"`
	SLOMs      float64 `json:"slo_ms"`
	Percentile float64 `json:"percentile"`
	Scaling
	// Outcome, MaxRateRPS, ThroughputRPS and Curve repeat those of the first config.
	Outcome       Outcome  `json:"outcome"`
	MaxRateRPS    *float64 `json:"max_rate_rps"`
	ThroughputRPS *float64 `json:"throughput_rps"`
	Curve         []Point  `json:"curve"`
	// Warnings are the first config's, and then the ComparisonWarnings.
	Warnings           []report.Warning `json:"warnings"`
	ComparisonWarnings []report.Warning `json:"-"`
	Configs            []*Result        `json:"configs"`
	Error              string           `json:"error,omitempty"`
}

// Scaling is the factors by which every config's sizes and times were multiplied.
type Scaling struct {
	Scale     float64 `json:"scale"`
	TimeScale float64 `json:"time_scale"`
}

// Summarise compares each result with the first. The fabric is empty for
// results that were measured.
func Summarise(objective Objective, fabric string, scaling Scaling, results []*Result) *Summary {
	first, ofComparison := results[0], compare(results)
	return &Summary{
		Predicted: fabric != "", Fabric: fabric, SLOMs: clock.Ms(objective.Limit), Percentile: objective.Percentile, Scaling: scaling,
		Outcome: first.Outcome, MaxRateRPS: first.MaxRateRPS, ThroughputRPS: first.ThroughputRPS, Curve: first.Curve, Configs: results,
		Warnings: append(slices.Clone(first.Warnings), ofComparison...), ComparisonWarnings: ofComparison,
	}
}

// Err names each config for which no rate meets the objective.
func (s *Summary) Err() (err error) {
	for _, r := range s.Configs {
		if r.Outcome == Unmet {
			err = errors.Join(err, fmt.Errorf("%s: %s", text.Printable(r.Config), s.verdict(r)))
		}
	}
	return err
}

func (s *Summary) verdict(r *Result) string {
	objective := fmt.Sprintf("p%g within %s", s.Percentile, text.Milliseconds(s.SLOMs))
	highest := "highest rate"
	if s.Predicted {
		highest = "highest predicted rate"
	}
	switch r.Outcome {
	case Found:
		return fmt.Sprintf("%s with %s: %s requests/s", highest, objective, formatRate(*r.MaxRateRPS))
	case Unsustainable:
		return fmt.Sprintf("%s with %s: %s requests/s, but the workload is too short to show that it lasts; a lower bound on the throughput is %s requests/s",
			highest, objective, formatRate(*r.MaxRateRPS), formatRate(*r.ThroughputRPS))
	case Unsaturated:
		return fmt.Sprintf("no limit found for %s: the workload is too short to show saturation", objective)
	case Unmet:
		return fmt.Sprintf("no rate meets the objective of %s, down to %s requests/s; the unloaded p%g is %s",
			objective, formatRate(r.Curve[0].rate()), s.Percentile, text.Milliseconds(*r.UnloadedLatencyMs))
	}
	return "the search is incomplete, and gives no rate"
}

// WriteText prints each curve, and then the comparison.
func (s *Summary) WriteText(w io.Writer) error {
	var lines []string
	if s.Predicted {
		lines = append(lines, "PREDICTION from the fabric in "+text.Printable(s.Fabric)+"; nothing was measured", "")
	}
	for _, r := range s.Configs {
		lines = slices.Concat(lines, []string{s.heading(r)}, s.curveLines(r), []string{s.verdict(r)}, s.classLines(r), backgroundLines(r), notes(r.caveats), []string{""})
	}
	if len(s.Configs) > 1 {
		lines = slices.Concat(lines, s.comparisonGrid().Lines(), s.comparisonNotes(), []string{""})
	}
	_, err := io.WriteString(w, strings.Join(lines, "\n"))
	return err
}

func (s *Summary) heading(r *Result) string {
	heading := fmt.Sprintf("%s: %s on %s", text.Printable(r.Config), text.Count(r.Requests, "request"), text.Count(r.Ranks, "rank")) + text.Scaling(s.Scale, s.TimeScale)
	if r.MaxInFlight > 1 {
		heading += fmt.Sprintf(", up to %d in flight", r.MaxInFlight)
	}
	if len(r.Background) > 0 {
		heading += ", under background traffic"
	}
	if v := r.Verification; v != nil && r.Transport != "" {
		heading += ", over " + r.Transport
		if !v.Enabled {
			heading += ", not verified"
		}
	}
	return heading
}

func (s *Summary) curveLines(r *Result) []string {
	if len(r.Curve) == 0 {
		return nil
	}
	return s.curveGrid(r).Lines()
}

func (s *Summary) curveGrid(r *Result) text.Grid {
	grid := text.Grid{{"requests/s", "median", fmt.Sprintf("p%g", s.Percentile), "max", "objective"}}
	for _, p := range r.Curve {
		grid = append(grid, []string{
			text.Optional(p.RateRPS, formatRate, "all at once"), text.MillisecondsTo(p.MedianMs, digits), text.MillisecondsTo(p.LatencyMs, digits), text.MillisecondsTo(p.MaxMs, digits), p.judgement(),
		})
	}
	return grid
}

// classLines are for the rate that was found, at which a small class may well miss the objective.
func (s *Summary) classLines(r *Result) (lines []string) {
	for _, p := range r.Curve {
		if r.MaxRateRPS == nil || p.rate() != *r.MaxRateRPS {
			continue
		}
		for _, c := range p.Classes {
			line := fmt.Sprintf("class %q at that rate: p%g is %s", c.Name, s.Percentile, text.MillisecondsTo(c.LatencyMs, digits))
			if c.LatencyMs > s.SLOMs {
				line += ", which misses the objective"
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func backgroundLines(r *Result) (lines []string) {
	for _, b := range r.Background {
		if b.BandwidthGBps == nil {
			continue
		}
		achieved := text.Number(*b.BandwidthGBps)
		if b.RequestedGBps != nil {
			achieved += " of " + text.Number(*b.RequestedGBps)
		}
		lines = append(lines, fmt.Sprintf("background %q over all probes: %s GB/s", b.Name, achieved))
	}
	return lines
}

func (s *Summary) comparisonGrid() text.Grid {
	tenths := func(v float64) string { return strings.Replace(fmt.Sprintf("%.1f", v), "-0.0", "0.0", 1) }
	grid := text.Grid{{"config", "GPUs", "requests/s", "speed-up", "GPUs saved"}}
	for _, r := range s.Configs {
		rate := text.Optional(r.MaxRateRPS, formatRate, "-")
		if r.Outcome == Unsustainable {
			rate += " (too short)"
		}
		grid = append(grid, []string{
			text.Printable(r.Config), fmt.Sprint(r.Ranks), rate, text.Optional(r.Speedup, text.Ratio, "-"), text.Optional(r.GPUsSaved, tenths, "-"),
		})
	}
	return grid
}

func (s *Summary) comparisonNotes() (lines []string) {
	if slices.ContainsFunc(s.Configs, func(r *Result) bool { return r.GPUsSaved != nil }) {
		lines = append(lines, "GPUs saved are at the first config's load, if capacity grows in step with GPUs.")
	}
	return append(lines, notes(s.ComparisonWarnings)...)
}

func notes(warnings []report.Warning) (lines []string) {
	for _, warning := range warnings {
		lines = append(lines, "Note: "+warning.Message+".")
	}
	return lines
}

// digits tells apart a search's last probes, which the usual three do not.
const digits = 4

func formatRate(rps float64) string { return text.NumberTo(rps, digits) }

func (p Point) judgement() string {
	if p.Meets {
		return "met"
	}
	return "missed"
}

// Describe puts a point on one line.
func (o Objective) Describe(p Point) string {
	rate := text.Optional(p.RateRPS, func(v float64) string { return formatRate(v) + " requests/s" }, "all at once")
	return fmt.Sprintf("%s: p%g is %s, %s", rate, o.Percentile, text.MillisecondsTo(p.LatencyMs, digits), p.judgement())
}

// compare gives each result after the first its speed-up, if both rates are
// sustainable. A short workload overstates the rate and understates the throughput.
func compare(results []*Result) (warnings []report.Warning) {
	if len(results) < 2 {
		return nil
	}
	first := results[0]
	for _, r := range results {
		if r.Outcome == Unsustainable {
			warnings = append(warnings, report.Warning{Code: "not-compared", Message: fmt.Sprintf(
				"no speed-up or GPUs saved come from %s: it is too short to show which rate lasts; %s", text.Printable(r.Config), howToLengthen)})
		}
		if r.Requests != first.Requests || r.inputTokens != first.inputTokens {
			warnings = append(warnings, report.Warning{Code: "different-requests", Message: fmt.Sprintf(
				"%s, but %s, so their rates differ by more than the layout; generate both from the same requests and seed", first.describeRequests(), r.describeRequests())})
		}
		if r != first && first.Outcome == Found && r.Outcome == Found {
			speedup := *r.MaxRateRPS / *first.MaxRateRPS
			r.Speedup, r.GPUsSaved = &speedup, new(float64(first.Ranks)-float64(r.Ranks)/speedup)
		}
	}
	return warnings
}

func (r *Result) describeRequests() string {
	description := text.Printable(r.Config) + " has " + text.Count(r.Requests, "request")
	if r.inputTokens > 0 {
		description += fmt.Sprintf(" of %d input tokens in all", r.inputTokens)
	}
	return description
}
