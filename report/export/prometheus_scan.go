package export

import (
	"maps"
	"slices"

	"github.com/ctperf/ctperf/report"
)

func (e exposition) scan(r *report.Report) {
	if r.Verdict == "" {
		return
	}
	e.gauge("scan_healthy", "1 if the scan found no fault, and 0 if it found one.").set(oneIf(r.Verdict == report.Healthy))
	byHost := make(map[string]int)
	for _, s := range r.Suspects {
		byHost[s.Host]++
	}
	suspects := e.gauge("scan_suspects", "The suspects, by the host of their lowest rank or their sender.")
	for _, host := range slices.Sorted(maps.Keys(byHost)) {
		suspects.set(float64(byHost[host]), label{"host", host})
	}
}
