package export

import (
	"io"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/reporttest"
)

func TestAScanKeepsItsFindingsInEachFormat(t *testing.T) {
	for name, c := range map[string]struct {
		write func(io.Writer, *report.Report) error
		want  []string
	}{
		"csv": {CSV, []string{
			"round 1 bandwidth,0,1,node0.example.com,node1.example.com,67108864,false,5.36870912,100,rdma,\n",
			"round 1 latency,0,1,node0.example.com,node1.example.com,8,false,0.005,,rdma,\n",
			"round 3,0,3,node0.example.com,node3.example.com,,,,,,rank 0: timed out\n",
		}},
		"metrics": {Prometheus, []string{
			"ctperf_scan_healthy 0\n", `ctperf_run_status{status="faulty"} 1`, `mode="scan"`,
			`{kind="pair",symptom="unreachable",host="",ranks="0,3"} 1`, `{kind="receiver",symptom="low_bandwidth",host="node1.example.com",ranks="1"} 1`,
			`ctperf_scan_bandwidth_bytes_per_second{scope="between_hosts"} 50000000000` + "\n", `ctperf_scan_latency_seconds{scope="between_hosts"} 0.000005` + "\n",
		}},
		"trace": {Trace, []string{"ctperf scan: faulty", "suspect: receiver"}},
	} {
		var got strings.Builder
		if err := c.write(&got, reporttest.FaultyScan(4)); err != nil {
			t.Fatal(err)
		}
		for _, want := range c.want {
			if !strings.Contains(got.String(), want) {
				t.Errorf("the %s lacks %q:\n%.2500s", name, want, got.String())
			}
		}
	}
}
