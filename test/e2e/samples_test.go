package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/report"
)

func tinyPatterns(t *testing.T, count int) string {
	return config(t, "traffic_patterns:\n"+strings.Repeat("- {matrix: [[0, 1K], [0, 0]], mem_type: cpu}\n", count))
}

func TestSamplesThatCannotFitAreRefused(t *testing.T) {
	// No host has the 8 TB that these flows' samples take.
	workload := config(t, "traffic_pattern: {mem_type: cpu, matrix: ["+strings.Repeat("["+strings.Repeat("1, ", 32)+"], ", 32)+"]}")
	for _, command := range []string{"sequential", "single"} {
		for _, flag := range []string{"--iters", "--isolation-iters"} {
			folder := t.TempDir()
			ctperf(t, command, workload, flag, "1000000000", "--json-output-path", filepath.Join(folder, "out.json")).
				exits(2, "the samples will not fit", "1000000000", "lower --iters and --isolation-iters")
			expectFolder(t, folder)
		}
	}
	ctperf(t, "sweep", workload, "--vary=scale=1,2", "--iters=1000000000").exits(3, "2 of 2 points did not pass", "the samples will not fit")
}

func TestALargeReportIsAnnouncedBeforeTheRun(t *testing.T) {
	notices := func(flags ...string) string {
		args := append([]string{"sequential", tinyPatterns(t, 100), "--iters=10000", "--debug"}, flags...)
		run := ctperf(t, args...)
		run.reaches("warmup: first iteration")
		before := run.stderr.String()
		must(t, run.command.Process.Signal(syscall.SIGTERM))
		run.exits(128 + int(syscall.SIGTERM))
		return before
	}
	output := "--json-output-path=" + filepath.Join(t.TempDir(), "out.json")
	if said := notices(output); !regexp.MustCompile(`report will be about 4\d\d MiB; --no-save-samples`).MatchString(said) {
		t.Errorf("a million samples were announced with:\n%s", said)
	}
	for _, said := range []string{notices(), notices(output, "--no-save-samples")} {
		if strings.Contains(said, "report will be") {
			t.Errorf("a run with no large report said:\n%s", said)
		}
	}
}

func TestAReportWithoutSamples(t *testing.T) {
	const iters = 200
	workload, folder := tinyPatterns(t, 3), t.TempDir()
	save := func(name string, flags ...string) (string, int64) {
		path := filepath.Join(folder, name)
		ctperf(t, append([]string{"sequential", workload, "--iters", strconv.Itoa(iters), "--json-output-path", path}, flags...)...).exits(0)
		info, err := os.Stat(path)
		must(t, err)
		return path, info.Size()
	}
	full, fullSize := save("full.json")
	bare, bareSize := save("bare.json", "--no-save-samples")
	r := readReport(t, bare)
	expectComplete(t, r)
	if stat := r.Patterns[2].LatencyMs; !r.SamplesOmitted || len(stat.Samples) > 0 || len(r.IterationsResults) != iters || bareSize*5 > fullSize {
		t.Errorf("the report has %d bytes of %d, and %+v", bareSize, fullSize, stat)
	}
	kept := readReport(t, full)
	if kept.SamplesOmitted || !slices.ContainsFunc(kept.IterationsResults[iters-1], func(r report.KVBenchResult) bool { return r.LatencyMs != nil }) {
		t.Error("the default report lacks its samples")
	}
	// The samples add nothing to these.
	kept.SamplesOmitted = true
	var stripped strings.Builder
	must(t, kept.WriteJSON(&stripped))
	saveText(t, bare, stripped.String())
	for _, format := range []string{"text", "csv", "prometheus"} {
		shown := func(path string) string {
			return ctperf(t, "report", path, "--format", format).exits(0).stdout.String()
		}
		if diff := cmp.Diff(shown(full), shown(bare)); diff != "" {
			t.Errorf("%s (-full +bare):\n%s", format, diff)
		}
	}
	ctperf(t, "report", bare, "--format=html").exits(0)
	ctperf(t, "report", bare, full).exits(0)
	for _, args := range [][]string{{"compare", full, bare}, {"compare", bare, full}, {"fit", bare}, {"report", bare, "--format=trace"}} {
		ctperf(t, args...).exits(2, "without --no-save-samples")
	}
	ctperf(t, "sequential", workload, "--no-save-samples").exits(2, "give --json-output-path too")
}
