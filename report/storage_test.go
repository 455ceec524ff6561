package report_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/reporttest"
)

func TestStorageRoundTrip(t *testing.T) {
	r := reporttest.WithStorage()
	r.Patterns[1].StorageWrite.Ranks = nil
	document := encode(t, r)
	if err := validate(t, compileSchema(t), document); err != nil {
		t.Error(err)
	}
	if r.Patterns[1].StorageWrite.Ranks != nil {
		t.Error("WriteJSON changed the report")
	}
	got, err := report.Read(strings.NewReader(document))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(report.Normalized(r), got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestReadRefusesImpossibleStorage(t *testing.T) {
	for want, damage := range map[string]func(*report.Storage, *report.KVBenchStorage){
		"n = 9 and 3 samples":     func(s *report.Storage, _ *report.KVBenchStorage) { s.LatencyMs.N = 9 },
		"impossible bandwidth":    func(s *report.Storage, _ *report.KVBenchStorage) { s.BandwidthGBps = new(-1.0) },
		"rank 4, in a world":      func(s *report.Storage, _ *report.KVBenchStorage) { s.Ranks[0].Rank = 4 },
		"rank 1 twice":            func(s *report.Storage, _ *report.KVBenchStorage) { s.Ranks[0].Rank = 1 },
		"fewer bytes":             func(s *report.Storage, _ *report.KVBenchStorage) { s.Bytes++ },
		"latency for rank 0":      func(s *report.Storage, _ *report.KVBenchStorage) { s.Ranks[0].LatencyMs = new(-1.0) },
		"impossible storage time": func(_ *report.Storage, k *report.KVBenchStorage) { k.ReadEnd = nil },
		"[0][0]":                  func(_ *report.Storage, k *report.KVBenchStorage) { k.WriteStart, k.WriteEnd = k.ReadStart, k.ReadEnd },
	} {
		r := reporttest.WithStorage()
		damage(r.Patterns[0].StorageRead, r.IterationsResults[0][0].KVBenchStorage)
		if _, err := report.Read(strings.NewReader(encode(t, r))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q in it", err, want)
		}
	}
}
