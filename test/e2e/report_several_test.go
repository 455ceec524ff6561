package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const twoRequests = `
iters: 2
isolation_iters: 1
warmup_iters: 0
traffic_patterns:
- {name: a, mem_type: cpu, matrix: [[0, 4K], [0, 0]]}
- {name: b, mem_type: cpu, matrix: [[0, 0], [4K, 0]], start_sec: 0.001}
`

func (p *process) reportShows(phrases ...string) {
	p.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(p.stdout.String(), phrase) {
			p.t.Errorf("want %q in\n%.3000s", phrase, p.stdout.String())
		}
	}
}

func TestReportCommandShowsAFolderAsATrendOrSideBySide(t *testing.T) {
	folder, workload := t.TempDir(), config(t, twoRequests)
	night := func(n int) string { return filepath.Join(folder, fmt.Sprint(n, ".json")) }
	for _, n := range []int{3, 2, 1} {
		ctperf(t, "sequential", workload, "--json-output-path", night(n)).exits(0)
	}
	saveText(t, night(4), fileText(t, night(1))[:100])
	must(t, syscall.Mkfifo(night(5), 0o600))
	saveText(t, filepath.Join(folder, "notes.txt"), "not a result")

	ctperf(t, "report", folder).exits(0, "4.json: the report is truncated", "5.json: it is not a plain file").reportShows("Trend of 3 runs", "too few", "Left out")
	if rows := strings.Split(ctperf(t, "report", folder, "--format", "csv").exits(0).stdout.String(), "\n"); len(rows) != 5 || !strings.HasPrefix(rows[1], "3.json,") {
		t.Errorf("want three rows from the earliest run on, got %q", rows)
	}
	page := filepath.Join(folder, "trend.html")
	ctperf(t, "report", folder, "--output", page).exits(0)
	if !strings.Contains(fileText(t, page), "<title>ctperf: Trend of 3 runs") {
		t.Error("the page is not the trend's")
	}
	ctperf(t, "report", night(1), night(2)).exits(0).reportShows("2 results side by side", "No winner")
	reportFromStdin(t, night(1), night(2)).exits(0).reportShows("\nstdin ")

	ctperf(t, "report", night(1), night(4)).exits(2, "4.json: the report is truncated")
	ctperf(t, "report", folder, "--format", "trace").exits(2, "trace format needs", "show a trend as text, html or csv")
	ctperf(t, "report", night(1), night(2), "--format", "prometheus").exits(2, "prometheus format needs")
	ctperf(t, "report", folder, "--format", "csv", "--output", night(2)).exits(2, "is the result itself")

	ctperf(t, "sequential", workload, "--scale", "2", "--json-output-path", night(6)).exits(0)
	ctperf(t, "report", folder).exits(0, "make no trend: the workload of 6.json is not that of 1.json").reportShows("4 results side by side", "The workloads differ")

	for _, n := range []int{1, 2, 3, 6} {
		must(t, os.Remove(night(n)))
	}
	ctperf(t, "report", folder).exits(2, "no file there is a result")
}

func TestReportCommandOpensKVBenchsResults(t *testing.T) {
	results := saveText(t, filepath.Join(t.TempDir(), "results.json"), `{"iterations_results": [[{"size": 0.001, "latency": 4, "num_senders": 1}]]}`)
	reportFromStdin(t, results).exits(0).reportShows("median total latency of 4.00 ms")
	ctperf(t, "report", results, savedResult(t)).exits(0).reportShows("2 results side by side", "NIXL (KVBench)")
	ctperf(t, "report", results, "--format", "trace").exits(2, "show KVBench's results as text")
}
