package table

import (
	"strings"
	"testing"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/reporttest"
)

func TestScanGolden(t *testing.T) {
	slow := reporttest.HealthyScan(4)
	slow.Status, slow.Verdict, *slow.Scan.Scopes[0].Floor = report.StatusFaulty, report.Faulty, report.Floor{Gbps: 600, Source: "--min-bandwidth"}
	for name, r := range map[string]*report.Report{"scan_healthy": reporttest.HealthyScan(4), "scan_faulty": reporttest.FaultyScan(4), "scan_slow": slow} {
		reporttest.CheckGolden(t, name+".txt", render(t, r))
	}
}

func TestAScansNamesStayText(t *testing.T) {
	got := render(t, reporttest.ScanNamed("a\x1b[2J\n$(b)"))
	if strings.Contains(got, "\x1b") || strings.Contains(got, "\n$") || !strings.Contains(got, `'--exclude=a\x1b[2J\n$(b)'`) {
		t.Errorf("got:\n%s", got)
	}
}
