package report_test

import (
	"strings"
	"testing"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/reporttest"
)

func TestAScanIsReadBack(t *testing.T) {
	for verdict, r := range map[string]*report.Report{`"suspects": []`: reporttest.HealthyScan(4), `"verdict": "faulty"`: reporttest.FaultyScan(4)} {
		document := encode(t, r)
		read, err := report.Read(strings.NewReader(document))
		if err != nil || !strings.Contains(document, verdict) || encode(t, read) != document {
			t.Errorf("%s: %v", verdict, err)
		}
		if err := validate(t, compileSchema(t), document); err != nil {
			t.Error(err)
		}
	}
}

func TestADamagedScanIsRefused(t *testing.T) {
	for phrase, damage := range map[string]func(*report.Report){
		"verdict is healthy": func(r *report.Report) { r.Verdict = report.Healthy },
		"the status ok":      func(r *report.Report) { r.Status = report.StatusOK },
		`verdict is "fine"`:  func(r *report.Report) { r.Verdict = "fine" },
		"names rank 8":       func(r *report.Report) { r.Scan.Failures[0].Dst = 8 },
		"names rank 9":       func(r *report.Report) { r.Suspects[0].Dst = new(9) },
		"and no scan":        func(r *report.Report) { r.Scan = nil },
		"impossible size":    func(r *report.Report) { r.Scan.SizeBytes = 0 },
		"impossible figure":  func(r *report.Report) { *r.Scan.Scopes[0].Gbps = -1 },
	} {
		r := reporttest.FaultyScan(4)
		damage(r)
		if _, err := report.Read(strings.NewReader(encode(t, r))); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("want %q, got %v", phrase, err)
		}
	}
}
