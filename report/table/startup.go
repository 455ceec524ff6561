package table

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

const shownContacts = 3

// startUpLines show the one-time costs, which a deployment pays on its first
// requests.
func startUpLines(r *report.Report) (lines []string) {
	w := r.Warmup
	if w.RegisterMs != nil && w.ConnectMs != nil {
		lines = append(lines, fmt.Sprintf("Start-up: %s to register, %s to connect.", text.Milliseconds(*w.RegisterMs), text.Milliseconds(*w.ConnectMs)))
	}
	if w.Cold {
		return append(lines, "COLD run: no warm-up, and the workload ran first, so its first iteration holds every first contact.")
	}
	slowest := slices.SortedStableFunc(slices.Values(w.FirstContacts), func(a, b report.FirstContact) int { return cmp.Compare(b.LatencyMs, a.LatencyMs) })
	for i, c := range slowest[:min(len(slowest), shownContacts)] {
		if i == 0 {
			lines = append(lines, fmt.Sprintf("Slowest first contacts, of %d:", len(slowest)))
		}
		line := fmt.Sprintf("  %d to %d by %s: %s", c.Src, c.Dst, text.Printable(c.Op), text.Milliseconds(c.LatencyMs))
		if c.WarmLatencyMs != nil {
			line += ", against " + text.Milliseconds(*c.WarmLatencyMs) + " warm"
		}
		lines = append(lines, line)
	}
	return lines
}
