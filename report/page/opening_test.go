package page

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/reporttest"
)

func TestThePageNamesItsWorkload(t *testing.T) {
	for config, want := range map[string]string{
		"/jobs/kimi-3p1d.yaml":      "kimi-3p1d.yaml",
		"/jobs/llama/metadata.yaml": "llama/metadata.yaml",
		"metadata.yaml":             "metadata.yaml",
		"<b>\x1b.yaml":              `&lt;b&gt;\x1b.yaml`,
		"":                          "Patterns long, short, late and 1 more",
	} {
		r := smallRun()
		r.Environment.Config, r.Metadata.Start = config, new(epoch)
		page := render(t, r)
		for _, place := range []string{"<title>" + want + ":", "<h1>" + want + " <span>", "4 ranks on 1 host, scale unknown, 2027-01-15 08:00:00 UTC"} {
			if !strings.Contains(page, place) {
				t.Errorf("the page of %q lacks %q", config, place)
			}
		}
	}
}

func TestThePageOpensWithAConclusionAndPooledLatencies(t *testing.T) {
	const endToEnd, total = "End-to-end time, from a pattern's arrival to its last byte, is ", "Total latency, from a pattern's first post to its last byte, is "
	queued := func() *report.Report {
		return reporttest.Pooling(reporttest.Waited("a", "", 30, 10, 10), reporttest.Waited("b", "", 30, 10, 10))
	}
	firstRelease := queued()
	firstRelease.Summary = nil
	const noOverlap = "In the median iteration no transfer overlapped another pattern, so the figures say nothing of congestion."
	for name, test := range map[string]struct {
		run      *report.Report
		want     []string
		firstRow []string
	}{
		"one transfer": {
			reporttest.Pooling(reporttest.Waited("a", "", 0, 2, 2)),
			[]string{endToEnd + "2.00 ms at p50 and 2.00 ms* at p99."},
			[]string{"End-to-end time", "3", "2.00 ms", "2.00 ms*"},
		},
		"a queue": {
			queued(),
			[]string{endToEnd + "40.0 ms at p50 and 40.0 ms* at p99.", "The largest part of the mean, 75%, is queue time, the wait for a busy rank.", noOverlap},
			[]string{"End-to-end time", "6", "40.0 ms", "40.0 ms*"},
		},
		"a queue in the first release": {
			firstRelease,
			[]string{total + "10.0 ms at p50 and 10.0 ms* at p99. Before that, its wait for a busy rank is 30.0 ms at p50 and 30.0 ms* at p99.", noOverlap},
			[]string{"Queue time", "6", "30.0 ms", "30.0 ms*"},
		},
		// The nine samples have medians of 3 and 1.1 ms. Their p99 is 92% of the way from 8 to 8.8, and from 4 to 4.4.
		"congestion in the first release": {
			smallRun(),
			[]string{total + "3.00 ms at p50 and 8.74 ms* at p99.", "The median transfer takes 3.00 ms in the workload and 1.10 ms alone: a congestion of 2.73x. At p99 it is 2.00x*."},
			[]string{"Total latency", "9", "3.00 ms", "8.74 ms*"},
		},
		"nothing measured": {run: unmeasuredRun()},
		"a scan":           {run: reporttest.HealthyScan(2)},
	} {
		o := newOverview(test.run)
		var firstRow []string
		if len(o.Tables) > 0 {
			firstRow = o.Tables[0].Rows[0]
		}
		if diff := cmp.Diff([][]string{test.want, test.firstRow}, [][]string{o.Conclusion, firstRow}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
