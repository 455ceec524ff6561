package wording

import (
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// GPUCopy names a run's copy kernel and its limit. It is empty for a run without one.
func GPUCopy(e report.Environment) string {
	if e.GPUCopySMs > 0 {
		return text.Printable(e.GPUCopy) + " on " + text.Count(e.GPUCopySMs, "SM")
	}
	return text.Printable(e.GPUCopy)
}
