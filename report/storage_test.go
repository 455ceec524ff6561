package report

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func measuredStorage(bytes int64, latencyMs, isolatedMs, overlap float64) *Storage {
	p := measuredPattern("", bytes, 2, latencyMs, isolatedMs, overlap)
	s := &Storage{
		Bytes: bytes, Memory: "cuda", LatencyMs: p.LatencyMs, IsolatedLatencyMs: p.IsolatedLatencyMs,
		OverlappedPatterns: p.OverlappedPatterns, Congestion: p.Congestion, BandwidthGBps: p.BandwidthGBps,
	}
	for _, f := range p.Flows {
		s.Ranks = append(s.Ranks, StorageRank{f.Src, f.Bytes, f.LatencyMs, f.IsolatedLatencyMs})
	}
	return s
}

// storageReport has a pattern that reads and sends, and one with storage alone.
func storageReport() *Report {
	r := passedReport()
	r.Patterns = []Pattern{r.Patterns[0], idlePattern("spill")}
	r.Patterns[0].StorageRead = measuredStorage(256<<20, 90, 45, 1)
	r.Patterns[1].StorageRead, r.Patterns[1].StorageWrite = measuredStorage(1<<30, 200, 160, 1), measuredStorage(64<<20, 31, 30, 0)
	r.Storage = &StorageSetUp{
		Backend: "POSIX", API: "io_uring", Path: "/mnt/kv", FileSystem: "ext4", DirectIO: true, WriteDone: "device",
		BlockSize: 1 << 20, Depth: 32, Handles: 1, Staged: true,
	}
	r.Environment.Iters = 1
	r.IterationsResults = [][]KVBenchResult{{
		{KVBenchStorage: &KVBenchStorage{ReadSizeGB: 0.27, ReadMaxMs: new(90.0), ReadStart: new(1.0), ReadEnd: new(1.09)}},
		{KVBenchStorage: &KVBenchStorage{}},
	}}
	return r
}

func TestStorageTables(t *testing.T) {
	checkGolden(t, "storage.txt", table(t, storageReport()))

	r := storageReport()
	r.Patterns = nil
	for _, p := range manyPatterns(1000, 3).Patterns {
		only := idlePattern(p.Name)
		only.StorageRead = measuredStorage(p.Bytes, p.LatencyMs.P50, p.IsolatedLatencyMs.P50, p.OverlappedPatterns.P50)
		r.Patterns = append(r.Patterns, only)
	}
	r.Storage = &StorageSetUp{
		Backend: "GDS", API: "cuFile", Library: "1.14", FileSystem: "tmpfs", PageCache: true, WriteDone: "page_cache",
		BlockSize: 1 << 20, Depth: 1, CompatibilityMode: true,
	}
	checkGolden(t, "storage_only_many.txt", table(t, r))
}

func TestStorageRoundTrip(t *testing.T) {
	r := storageReport()
	r.Patterns[1].StorageWrite.Ranks = nil
	document := encode(t, r)
	if err := validate(t, compileSchema(t), document); err != nil {
		t.Error(err)
	}
	if r.Patterns[1].StorageWrite.Ranks != nil {
		t.Error("WriteJSON changed the report")
	}
	got, err := Read(strings.NewReader(document))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(r.normalized(), got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestReadRefusesImpossibleStorage(t *testing.T) {
	for want, damage := range map[string]func(*Storage, *KVBenchStorage){
		"n = 9 and 3 samples":     func(s *Storage, _ *KVBenchStorage) { s.LatencyMs.N = 9 },
		"impossible bandwidth":    func(s *Storage, _ *KVBenchStorage) { s.BandwidthGBps = new(-1.0) },
		"rank 4, in a world":      func(s *Storage, _ *KVBenchStorage) { s.Ranks[0].Rank = 4 },
		"rank 1 twice":            func(s *Storage, _ *KVBenchStorage) { s.Ranks[0].Rank = 1 },
		"fewer bytes":             func(s *Storage, _ *KVBenchStorage) { s.Bytes++ },
		"latency for rank 0":      func(s *Storage, _ *KVBenchStorage) { s.Ranks[0].LatencyMs = new(-1.0) },
		"impossible storage time": func(_ *Storage, k *KVBenchStorage) { k.ReadEnd = nil },
		"[0][0]":                  func(_ *Storage, k *KVBenchStorage) { k.WriteStart, k.WriteEnd = k.ReadStart, k.ReadEnd },
	} {
		r := storageReport()
		damage(r.Patterns[0].StorageRead, r.IterationsResults[0][0].KVBenchStorage)
		if _, err := Read(strings.NewReader(encode(t, r))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q in it", err, want)
		}
	}
}
