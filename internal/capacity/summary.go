package capacity

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
)

// A Summary is the answer for one or more configs.
type Summary struct {
	// Predicted is whether the figures come from a model of the Fabric.
	Predicted  bool    `json:"predicted"`
	Fabric     string  `json:"fabric,omitempty"`
	SLOMs      float64 `json:"slo_ms"`
	Percentile float64 `json:"percentile"`
	// MaxRateRPS and Curve repeat those of the first config.
	MaxRateRPS *float64  `json:"max_rate_rps"`
	Curve      []Point   `json:"curve"`
	Configs    []*Result `json:"configs"`
	Error      string    `json:"error,omitempty"`
}

// Summarise compares each result with the first. The fabric is empty for
// results that were measured.
func Summarise(objective Objective, fabric string, results []*Result) *Summary {
	first := results[0]
	for _, r := range results[1:] {
		if base, own := first.lastingRate(), r.lastingRate(); base != nil && own != nil {
			speedup := *own / *base
			r.Speedup, r.GPUsSaved = &speedup, new(float64(first.Ranks)-float64(r.Ranks)/speedup)
		}
	}
	return &Summary{
		Predicted: fabric != "", Fabric: fabric, SLOMs: milliseconds(objective.Limit), Percentile: objective.Percentile,
		MaxRateRPS: first.MaxRateRPS, Curve: first.Curve, Configs: results,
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
		return fmt.Sprintf("%s with %s: %s requests/s", highest, objective, text.Number(*r.MaxRateRPS))
	case Unsustainable:
		return fmt.Sprintf("%s with %s: %s requests/s, but the workload is too short, and only about %s can be sustained",
			highest, objective, text.Number(*r.MaxRateRPS), text.Number(*r.ThroughputRPS))
	case Unsaturated:
		return fmt.Sprintf("no limit found for %s: the workload is too short to show saturation", objective)
	case Unmet:
		return fmt.Sprintf("no rate meets the objective of %s, down to %s requests/s; the unloaded p%g is %s",
			objective, text.Number(r.Curve[0].rate()), s.Percentile, text.Milliseconds(*r.UnloadedLatencyMs))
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
		heading := fmt.Sprintf("%s: %s on %s", text.Printable(r.Config), text.Count(r.Requests, "request"), text.Count(r.Ranks, "rank"))
		if v := r.Verification; v != nil && r.Transport != "" {
			if heading += ", over " + r.Transport; !v.Enabled {
				heading += ", not verified"
			}
		}
		lines = slices.Concat(lines, []string{heading}, s.curveLines(r), []string{s.verdict(r), ""})
	}
	if len(s.Configs) > 1 {
		lines = slices.Concat(lines, s.comparisonLines(), []string{"GPUs saved are at the first config's load, if capacity grows in step with GPUs.", ""})
	}
	_, err := io.WriteString(w, strings.Join(lines, "\n"))
	return err
}

func (s *Summary) curveLines(r *Result) []string {
	if len(r.Curve) == 0 {
		return nil
	}
	grid := text.Grid{{"requests/s", "median", fmt.Sprintf("p%g", s.Percentile), "max", "objective"}}
	for _, p := range r.Curve {
		grid = append(grid, []string{
			figure(p.RateRPS, text.Number, "all at once"), text.Milliseconds(p.MedianMs), text.Milliseconds(p.LatencyMs), text.Milliseconds(p.MaxMs), p.judgement(),
		})
	}
	return grid.Lines()
}

func (s *Summary) comparisonLines() []string {
	tenths := func(v float64) string { return strings.Replace(fmt.Sprintf("%.1f", v), "-0.0", "0.0", 1) }
	grid := text.Grid{{"config", "GPUs", "requests/s", "speed-up", "GPUs saved"}}
	for _, r := range s.Configs {
		grid = append(grid, []string{
			text.Printable(r.Config), fmt.Sprint(r.Ranks), figure(r.lastingRate(), text.Number, "-"), figure(r.Speedup, text.Ratio, "-"), figure(r.GPUsSaved, tenths, "-"),
		})
	}
	return grid.Lines()
}

func figure(value *float64, format func(float64) string, absent string) string {
	if value == nil {
		return absent
	}
	return format(*value)
}

func (p Point) judgement() string {
	if p.Meets {
		return "met"
	}
	return "missed"
}

// Describe puts a point on one line.
func (o Objective) Describe(p Point) string {
	rate := figure(p.RateRPS, func(v float64) string { return text.Number(v) + " requests/s" }, "all at once")
	return fmt.Sprintf("%s: p%g is %s, %s", rate, o.Percentile, text.Milliseconds(p.LatencyMs), p.judgement())
}
