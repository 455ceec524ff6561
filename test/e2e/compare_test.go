package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/compare"
)

const twoWays = "traffic_patterns: [{name: out, matrix: [[0, 64K], [0, 0]]}, {name: back, matrix: [[0, 0], [1K, 0]]}]"

func saveReport(t *testing.T, path string, r *report.Report) string {
	t.Helper()
	var document strings.Builder
	must(t, r.WriteJSON(&document))
	return saveText(t, path, document.String())
}

func (p *process) comparison() (result compare.Result) {
	p.t.Helper()
	must(p.t, json.Unmarshal([]byte(p.stdout.String()), &result))
	return result
}

// withFixedSamples gives a real report samples that do not depend on the machine.
func withFixedSamples(r *report.Report, ms float64, count int) *report.Report {
	samples := make([]float64, count)
	for i := range samples {
		samples[i] = ms * (1 + float64(i)/1000)
	}
	for i := range r.Patterns {
		p := &r.Patterns[i]
		p.LatencyMs, p.IsolatedLatencyMs, p.EndToEndMs = report.NewStat(samples), report.NewStat(samples), report.NewStat(samples)
	}
	return r
}

func TestCompareExitCodes(t *testing.T) {
	folder, r := t.TempDir(), measure(t, "sequential", config(t, twoWays), "--mem-type=cpu")
	save := func(name string, ms float64, count int) string {
		return saveReport(t, filepath.Join(folder, name), withFixedSamples(r, ms, count))
	}
	base, slow, few := save("base.json", 1, 10), save("slow.json", 1.2, 10), save("few.txt", 1, 2)
	for format, phrase := range map[string]string{"text": "REGRESSION", "json": `"regression"`, "markdown": "| out |", "junit": "<failure", "html": "<h2>REGRESSION"} {
		if got := ctperf(t, "compare", base, slow, "--format", format).exits(1).stdout.String(); !strings.Contains(got, phrase) {
			t.Errorf("%s lacks %q:\n%s", format, phrase, got)
		}
	}
	ctperf(t, "compare", slow, base).exits(0)
	ctperf(t, "compare", base, slow, "--threshold=25%").exits(0)
	ctperf(t, "compare", base, slow, "--threshold=15").exits(1)
	ctperf(t, "compare", base, slow, "--threshold=0.25").exits(2, "write 25% or 0.25%")
	if got := ctperf(t, "compare", base, few).exits(4).stdout.String(); !strings.Contains(got, "--iters 6 --isolation-iters 6") {
		t.Errorf("it does not say how many samples would do:\n%s", got)
	}
	if got := ctperf(t, "compare", folder, slow, "--format=json").exits(1).comparison(); len(got.Baselines) != 1 {
		t.Errorf("the new run counted among %v", got.Baselines)
	}

	other := saveReport(t, filepath.Join(t.TempDir(), "other.json"), measure(t, "sequential", config(t, twoWays), "--mem-type=cpu", "--scale=2"))
	ctperf(t, "compare", base, other).exits(2, "different workloads", "bytes 65536 against 131072")
	ctperf(t, "compare", t.TempDir(), base).exits(2, "holds no .json file")
	ctperf(t, "compare", base, "gone.json").exits(2, "gone.json")
	ctperf(t, "compare", base).exits(2, "BASE and NEW")
	saveText(t, filepath.Join(folder, "cut.json"), `{"schema_version": 1, "mo`)
	ctperf(t, "compare", folder, slow).exits(2, "cut.json", "truncated")
}

func TestCompareTakesChosenMemoryForStatedMemory(t *testing.T) {
	folder, workload := t.TempDir(), config(t, twoWays)
	chosen := withFixedSamples(measure(t, "sequential", workload), 1, 10)
	stated := withFixedSamples(measure(t, "sequential", workload, "--mem-type", chosen.Patterns[0].SrcMemory), 1, 10)
	ctperf(t, "compare", saveReport(t, filepath.Join(folder, "a.json"), chosen), saveReport(t, filepath.Join(folder, "b.json"), stated)).exits(0)
}

func kvbenchResults(ms, firstSizeGB float64) string {
	var iterations []string
	for i := range 10 {
		const result = `{"size": %v, "latency": %v, "isolated_latency": 0.5, "num_senders": 1, "mean_bw": 1, "min_start_ts": 1, "max_end_ts": 2}`
		iterations = append(iterations, fmt.Sprintf("["+result+", "+result+"]", firstSizeGB, ms+float64(i)/1000, 1024e-9, ms))
	}
	return `{"iterations_results": [` + strings.Join(iterations, ", ") + `], "metadata": {"ts": 1}}`
}

func TestCompareWithKVBenchOnEitherSide(t *testing.T) {
	folder := t.TempDir()
	ours := saveReport(t, filepath.Join(folder, "ours.json"), withFixedSamples(measure(t, "sequential", config(t, twoWays), "--mem-type=cpu"), 1, 10))
	theirs := saveText(t, filepath.Join(folder, "results.json"), kvbenchResults(3, 65536e-9))
	ctperf(t, "compare", theirs, ours).exits(0)
	ctperf(t, "compare", theirs, theirs).exits(0)
	got := ctperf(t, "compare", ours, theirs, "--format=json").exits(1).comparison()
	if len(got.Checks) != 2 || got.Checks[1].Pattern != "back" || got.Differences[0].Kind != "transport" || got.Warnings[0].Code != "unverified" {
		t.Errorf("got %+v", got)
	}
	ctperf(t, "compare", folder, saveText(t, filepath.Join(t.TempDir(), "new.json"), kvbenchResults(2, 65536e-9))).exits(2, "only one is KVBench's")
	ctperf(t, "compare", saveText(t, theirs, kvbenchResults(3, 1)), ours).exits(2, "different workloads", "pattern 0")
	ctperf(t, "compare", saveText(t, theirs, kvbenchResults(-3, 1)), ours).exits(2, "results.json", "clocks")
	ctperf(t, "compare", saveText(t, theirs, `{"iterations_results": []}`), ours).exits(2, "no iteration")
}
