package export

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/report"
)

// spill has rank 1 write for 4 ms, and nothing else.
func spill() *report.Report {
	return &report.Report{
		Mode: report.Sequential, Status: report.StatusOK, WorldSize: 2,
		Storage: &report.StorageSetUp{Backend: "POSIX", PageCache: true},
		Patterns: []report.Pattern{{Name: "spill", StorageWrite: &report.Storage{
			Bytes: 8e6, LatencyMs: report.NewStat([]float64{4}), BandwidthGBps: new(2.0), Ranks: []report.StorageRank{{Rank: 1, Bytes: 8e6}},
		}}},
		IterationsResults: [][]report.KVBenchResult{{{KVBenchStorage: &report.KVBenchStorage{WriteStart: new(1.0), WriteEnd: new(1.004)}}}},
		Metadata:          report.KVBenchMetadata{Iterations: []report.KVBenchIteration{{Start: 1}}},
	}
}

func TestStorageInCSV(t *testing.T) {
	records, err := csv.NewReader(strings.NewReader(render(t, CSV, spill()))).ReadAll()
	must(t, err)
	for column, want := range map[string]string{
		"storage_read_bytes": "0", "storage_read_latency_p50_ms": "", "storage_write_bytes": "8000000",
		"storage_write_latency_p50_ms": "4", "storage_write_bandwidth_GBps": "2", "storage_page_cache": "true",
	} {
		if i := slices.Index(records[0], column); i < 0 || records[1][i] != want {
			t.Errorf("want %q in %s, got %q", want, column, records)
		}
	}
}

func TestStorageInPrometheus(t *testing.T) {
	got := render(t, Prometheus, spill())
	if !strings.Contains(got, `ctperf_storage_latency_seconds{pattern="spill",direction="write",quantile="0.5"} 0.004`) ||
		!strings.Contains(got, `page_cache="true"`) || strings.Contains(got, `direction="read"`) {
		t.Error(got)
	}
}

func TestStorageInTrace(t *testing.T) {
	got := render(t, Trace, spill())
	// The iteration, the run's slice and rank 1's.
	if strings.Count(got, `"ts":0,"dur":4000`) != 3 || strings.Count(got, `"spill: write"`) != 2 || !strings.Contains(got, "rank 1: whole reads and writes") {
		t.Error(got)
	}
}
