package compare_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/compare"
	"github.com/ctperf/ctperf/report/internal/reporttest"
)

func changedScan(r *report.Report, change func(*report.Report)) *report.Report {
	change(r)
	return r
}

func TestTwoScans(t *testing.T) {
	healthy, faulty := reporttest.HealthyScan, reporttest.FaultyScan
	slower := func(r *report.Report) { *r.Scan.Scopes[0].IsolatedGbps, *r.Scan.Scopes[0].SlowBelowGbps = 320, 200 }
	noisy := func(r *report.Report) {
		slower(r)
		r.Warnings = []report.Warning{{Code: "scan-noisy"}}
	}
	uplink := func(ranks ...int) *report.Report {
		return changedScan(faulty(4), func(r *report.Report) {
			r.Suspects[1].Kind, r.Suspects[1].Rank, r.Suspects[1].Ranks = "uplink", ranks[0], ranks
		})
	}
	for name, c := range map[string]struct {
		base, next *report.Report
		verdict    compare.Verdict
		suspects   int
		code       string
	}{
		"unchanged":       {healthy(4), healthy(4), compare.Pass, 0, ""},
		"new faults":      {healthy(4), faulty(4), compare.Regression, 2, "new-fault"},
		"old faults":      {faulty(4), faulty(4), compare.Pass, 0, "scan-fault"},
		"mended":          {changedScan(faulty(4), func(r *report.Report) { *r.Suspects[0].Dst = 1 }), healthy(4), compare.Pass, 0, "scan-fault-gone"},
		"not measured":    {faulty(4), healthy(4), compare.Pass, 0, "not-measured"},
		"worse":           {faulty(4), changedScan(faulty(4), func(r *report.Report) { *r.Suspects[1].Slowdown = 5 }), compare.Regression, 1, "new-fault"},
		"the other side":  {uplink(0, 1, 2, 3), uplink(4, 5, 6, 7), compare.Pass, 0, "scan-fault"},
		"evenly slower":   {healthy(4), changedScan(healthy(4), slower), compare.Regression, 0, ""},
		"within noise":    {healthy(4), changedScan(healthy(4), noisy), compare.Pass, 0, "noisy"},
		"below its floor": {healthy(4), changedScan(healthy(4), func(r *report.Report) { r.Scan.Scopes[0].Floor.Met = false }), compare.Regression, 0, "new-fault"},
		"cut short": {healthy(4), changedScan(healthy(4), func(r *report.Report) {
			r.Status, r.Error, r.Verdict = report.StatusFailed, "rank 2 was lost", ""
		}), compare.Regression, 0, "run-failed"},
	} {
		result := mustCompare(t, []compare.Run{{Name: "base", Report: c.base}}, compare.Run{Name: "new", Report: c.next})
		found := codes(slices.Concat(result.Problems, result.Warnings))
		if result.Verdict != c.verdict || len(result.Suspects) != c.suspects || (c.code == "") != (len(found) == 0) || c.code != "" && found[0] != c.code {
			t.Errorf("%s: %s, with %+v and %v", name, result.Verdict, result.Suspects, found)
		}
		if common := result.CommonSlowdown; (common != nil) != (name == "evenly slower") || common != nil && *common != 1.25 {
			t.Errorf("%s: the common slowdown is %v", name, common)
		}
	}
}

func TestScansThatCannotBeCompared(t *testing.T) {
	for phrase, base := range map[string]*report.Report{
		"only one is a scan": reporttest.Passed(),
		"as many ranks":      reporttest.HealthyScan(8),
		"--size 1048576":     changedScan(reporttest.HealthyScan(4), func(r *report.Report) { r.Scan.SizeBytes = 1 << 20 }),
		"--xfer-op":          changedScan(reporttest.HealthyScan(4), func(r *report.Report) { r.Patterns[0].Op = "READ" }),
		"that finished":      changedScan(reporttest.HealthyScan(4), func(r *report.Report) { r.Verdict = "" }),
	} {
		_, err := compare.Runs([]compare.Run{{Name: "base", Report: base}}, compare.Run{Name: "new", Report: reporttest.HealthyScan(4)}, compare.DefaultThreshold)
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("want %q, got %v", phrase, err)
		}
	}
}

func TestADoubledScanNeverPassesAsNoise(t *testing.T) {
	scanAt := func(gbps float64) compare.Run {
		return compare.Run{Report: changedScan(reporttest.HealthyScan(4), func(r *report.Report) {
			*r.Scan.Scopes[0].IsolatedGbps, *r.Scan.Scopes[0].SlowBelowGbps = gbps, gbps/4
			r.Warnings = []report.Warning{{Code: "scan-noisy"}}
		})}
	}
	if got := mustCompare(t, []compare.Run{scanAt(400)}, scanAt(150)); got.Verdict != compare.Inconclusive {
		t.Errorf("got:\n%s", written(t, got.WriteText))
	}
}

func TestAFarSlowerScanAmongUnsteadyOnesIsInconclusive(t *testing.T) {
	scanAt := func(gbps float64) compare.Run {
		return compare.Run{Report: changedScan(reporttest.HealthyScan(4), func(r *report.Report) {
			*r.Scan.Scopes[0].IsolatedGbps, *r.Scan.Scopes[0].SlowBelowGbps = gbps, 0.9*gbps
		})}
	}
	if got := mustCompare(t, []compare.Run{scanAt(400), scanAt(401), scanAt(200)}, scanAt(200)); got.Verdict != compare.Inconclusive {
		t.Errorf("got:\n%s", written(t, got.WriteText))
	}
}
