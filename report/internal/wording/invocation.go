package wording

import (
	"strconv"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// Scaling is text.Scaling for factors that may be unknown, which is not the same as 1.
func Scaling(scale, timeScale *float64) string {
	if scale == nil || timeScale == nil {
		return ", scale unknown"
	}
	return text.Scaling(*scale, *timeScale)
}

// InFlight names max_in_flight as the end of a list of facts. It is empty for the default.
func InFlight(r *report.Report) string {
	if n := r.Environment.MaxInFlight; n > 1 {
		return ", max_in_flight " + strconv.Itoa(n)
	}
	return ""
}

// Factor writes the value of --scale or --time-scale.
func Factor(factor *float64) string {
	return text.Optional(factor, func(f float64) string { return strconv.FormatFloat(f, 'g', -1, 64) }, "unknown")
}

// Command is a run's command line as a shell would take it, or empty.
func Command(r *report.Report) string { return text.ShellLine(r.Environment.CommandLine) }

// ScaleCaveat keeps a scaled run from passing for a real result. It is empty for another.
func ScaleCaveat(r *report.Report) string {
	scale, timeScale := r.Environment.Scale, r.Environment.TimeScale
	sizes, times := scale != nil && *scale != 1, timeScale != nil && *timeScale != 1
	var scaled string
	switch {
	case sizes && times:
		scaled = "Sizes were scaled by " + Factor(scale) + " and sleeps and arrivals by " + Factor(timeScale)
	case sizes:
		scaled = "Sizes were scaled by " + Factor(scale)
	case times:
		scaled = "Sleeps and arrivals were scaled by " + Factor(timeScale)
	default:
		return ""
	}
	return scaled + ", so these are not the workload's real times."
}
