package several

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/report"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var firstNight = time.Date(2027, time.March, 1, 2, 0, 0, 0, time.UTC)

// run is as the first release wrote it. Its pooled median is ms, its maximum three times that, and its isolated median ms/2.
func run(night int, ms float64) *report.Report {
	pattern := func(name string, samples ...float64) report.Pattern {
		return report.Pattern{Name: name, Bytes: 1024, NumSenders: 1, Op: "WRITE", LatencyMs: report.NewStat(samples), IsolatedLatencyMs: report.NewStat([]float64{ms / 2})}
	}
	return &report.Report{
		SchemaVersion: 1, Mode: report.Sequential, Status: report.StatusOK, WorldSize: 2, Transport: "tcp",
		Patterns:     []report.Pattern{pattern("a", ms/2, ms/2, ms), pattern("b", 2*ms, 3*ms), {Name: "idle", Op: "WRITE"}},
		Verification: report.Verification{Enabled: true}, Environment: report.Environment{WorkloadDigest: "0123456789", UCXVersion: "1.19"},
		Metadata: report.KVBenchMetadata{Start: new(float64(firstNight.AddDate(0, 0, night).Unix()))},
	}
}

// withSummary gives a run an end-to-end time.
func withSummary(r *report.Report, endToEndMs float64) *report.Report {
	r.Summary = &report.Summary{Pooled: pooled(r)}
	r.Summary.EndToEndMs = report.NewStat([]float64{endToEndMs}).Distribution()
	return r
}

func changed(r *report.Report, change func(*report.Report)) *report.Report {
	change(r)
	return r
}

func predicted(r *report.Report) { r.Transport = report.TransportModel }
func failed(r *report.Report)    { r.Status, r.Error = report.StatusFailed, "rank 1 was lost" }

func (s *Set) addRun(name string, r *report.Report) *Set {
	s.Add(&Result{entries: []entry{runEntry(name, r)}})
	return s
}

func (s *Set) addJSON(t *testing.T, name, document string) *Set {
	t.Helper()
	result, err := Read(name, strings.NewReader(document))
	must(t, err)
	s.Add(result)
	return s
}

// history has a run for each night, and adds the latest first.
func history(ms ...float64) (s *Set, runs []*report.Report) {
	s = &Set{}
	for night, each := range ms {
		runs = append(runs, run(night, each))
	}
	return s.addNights(runs), runs
}

func (s *Set) addNights(runs []*report.Report) *Set {
	for night, r := range slices.Backward(runs) {
		s.addRun(fmt.Sprintf("nightly/n%d.json", night), r)
	}
	return s
}

// level10 is so many nights within 1% of a factor of 10 ms.
func level10(nights int, factor float64) (ms []float64) {
	for night := range nights {
		ms = append(ms, factor*[]float64{10, 10.1, 9.9}[night%3])
	}
	return ms
}

const kvbenchJSON = `{"metadata": {"ts": 1798189098.5}, "iterations_results": [
 [{"size": 0.001048576, "latency": 4, "isolated_latency": 1.5, "num_senders": 2, "mean_bw": 77}, {"size": 0, "latency": null, "isolated_latency": 0, "num_senders": 0}],
 [{"size": 0.001048576, "latency": 8, "isolated_latency": 1.5, "num_senders": 2, "mean_bw": 77}, {"size": 0, "latency": null, "isolated_latency": 0, "num_senders": 0}]]}`

const sweepJSON = `{"kind": "sweep", "schema_version": 1, "rounds": 1, "ranked_time": "end_to_end_ms", "rank_by": "p50", "points": [
 {"config": "c.yaml", "settings": {"scale": 2}, "status": "ok", "world_size": 4, "bytes": 4096, "transport": "ucx", "verified": true, "runs_ms": [30],
  "summary": {"end_to_end_ms": {"n": 100, "min": 1, "p50": 30, "mean": 30, "p95": 50, "p99": 60, "max": 70}}},
 {"config": "c.yaml", "settings": {"scale": 4}, "status": "failed", "error": "out of memory", "world_size": 4}]}`

func capacityJSON(sloMs, rate float64) string {
	return fmt.Sprintf(`{"slo_ms": %g, "percentile": 99, "configs": [{"config": "3p1d.yaml", "ranks": 4, "requests": 200, "outcome": "found",
 "max_rate_rps": %g, "throughput_rps": 500, "curve": [{"rate_rps": %[2]g, "latency_ms": 9, "median_ms": 5, "max_ms": 10, "meets": true}]}]}`, sloMs, rate)
}

func runJSON(t *testing.T) string {
	document, err := json.Marshal(changed(run(0, 10), func(r *report.Report) { r.Patterns = []report.Pattern{} }))
	must(t, err)
	return string(document)
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out bytes.Buffer
	must(t, write(&out))
	return out.String()
}

// says ignores how the columns are padded.
func says(t *testing.T, view View, phrases ...string) {
	t.Helper()
	got := written(t, view.Text)
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(got), " "), phrase) {
			t.Errorf("want %q in\n%s", phrase, got)
		}
	}
}

func hasColumn(t *testing.T, view View, title string, want ...string) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(written(t, view.CSV))).ReadAll()
	must(t, err)
	var got []string
	for _, record := range records[1:] {
		got = append(got, record[slices.Index(records[0], title)])
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", title, diff)
	}
}
