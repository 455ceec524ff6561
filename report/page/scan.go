package page

import (
	"math"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

// scanFigures tell the scripts which flows of a scan measure what, and which pairs failed.
type scanFigures struct {
	Size     int64              `json:"size"`
	Failures [][2]int           `json:"failures"`
	Scopes   []report.ScanScope `json:"scopes"`
}

func newScanFigures(scan *report.Scan) *scanFigures {
	if scan == nil {
		return nil
	}
	f := &scanFigures{Size: scan.SizeBytes, Failures: [][2]int{}, Scopes: append([]report.ScanScope{}, scan.Scopes...)}
	for _, failure := range scan.Failures {
		f.Failures = append(f.Failures, [2]int{failure.Src, failure.Dst})
	}
	return f
}

// scanTable is nil for another run.
func scanTable(r *report.Report) *wording.Table {
	if r.Scan == nil {
		return nil
	}
	return new(wording.ScanTable(r))
}

// openWithScan puts a scan's answer before the run's own checks.
func (v *verdict) openWithScan(r *report.Report) {
	findings := wording.ScanFindings(r, math.MaxInt)
	if advice := wording.ExcludeAdvice(r); advice != "" {
		findings = append(findings, wording.Check{Tone: wording.Doubtful, Summary: advice})
	}
	v.Checks = append(findings, v.Checks...)
	if r.Verdict == report.Faulty {
		v.Tone, v.Headline = wording.Bad, wording.ScanHeadline(r)
	} else if r.Status == report.StatusOK {
		v.Headline = wording.ScanHeadline(r)
	}
}
