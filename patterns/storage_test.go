package patterns_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/patterns"
)

func TestBothFormsOfStorageAreOneWorkload(t *testing.T) {
	inFolder(t, map[string]string{
		"list.yaml":    "traffic_pattern: {storage: {read: [0, 4K, 0, 2], write: [6, 0, 0, 0, 0]}}",
		"mapping.yaml": `traffic_pattern: {storage: {read: {3: 2, "1": 4K}, write: {0: 6, 4: 0}}}`,
		"file.yaml":    "traffic_pattern: {name: pattern_0, tp_file: p.tp}",
		"p.tp":         "[read]\n0 4K 0 2\n[write]\n6 0 0 0 0\n",
	})
	halved := func(w *patterns.Workload, _ []patterns.Finding, err error) *patterns.Workload {
		if err == nil {
			w, err = w.With(patterns.Overrides{Scale: new(0.5)})
		}
		if err == nil {
			err = w.Validate()
		}
		if err != nil {
			t.Fatal(err)
		}
		return w
	}
	for _, path := range []string{"list.yaml", "mapping.yaml", "file.yaml"} {
		dense, sparse := halved(patterns.Load(path)), halved(patterns.LoadSparse(path))
		d, s := dense.Patterns[0], sparse.Patterns[0]
		if diff := cmp.Diff([][]int64{{0, 2048, 0, 1, 0}, {3, 0, 0, 0, 0}, nil, nil}, [][]int64{d.StorageRead, d.StorageWrite, s.StorageRead, s.StorageWrite}); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
		reads, writes := patterns.StorageSizes{{Rank: 1, Bytes: 2048}, {Rank: 3, Bytes: 1}}, patterns.StorageSizes{{Rank: 0, Bytes: 3}}
		if diff := cmp.Diff([]patterns.StorageSizes{reads, writes, reads, writes}, []patterns.StorageSizes{d.Reads(), d.Writes(), s.SparseRead, s.SparseWrite}); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
		if dense.Digest() != sparse.Digest() {
			t.Errorf("%s: the digests differ", path)
		}
	}
}

func TestLoadSparseTakesWhatLoadCannotHold(t *testing.T) {
	inFolderWithConfig(t, "world_size: 1048576\ntraffic_patterns:\n- &p {storage: {read: {1048575: 1}}}\n"+strings.Repeat("- *p\n", 200))
	if _, _, err := patterns.Load("c.yaml"); err == nil || !strings.Contains(err.Error(), "LoadSparse") {
		t.Errorf("Load gave %v", err)
	}
	w, _, err := patterns.LoadSparse("c.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if reads := w.Patterns[200].Reads(); len(reads) != 1 || reads.Of(1048575) != 1 || reads.Of(0) != 0 {
		t.Errorf("got %v", reads)
	}
}

func TestBadStorageMappingsAreRefused(t *testing.T) {
	for sizes, want := range map[string]string{
		"{2: 1}": "world-size-mismatch", "{-1: 1}": "bad-value", "{first: 1}": "bad-value", "{0: 1X}": "bad-size",
		"{1: 1, 1: 2}": "duplicate-key", "{1: 1, +1: 2}": "duplicate-key", "1": "bad-value",
	} {
		inFolderWithConfig(t, "{world_size: 2, traffic_pattern: {storage: {read: "+sizes+"}}}")
		if _, found := patterns.InspectSparse("c.yaml"); len(found) != 1 || found[0].Code != want {
			t.Errorf("%s: got %v, want %s", sizes, found, want)
		}
	}
}

func TestValidateChecksSparseStorage(t *testing.T) {
	one := func(rank int, bytes int64) patterns.RankBytes { return patterns.RankBytes{Rank: rank, Bytes: bytes} }
	for want, c := range map[string]struct {
		dense  []int64
		sparse patterns.StorageSizes
	}{
		"both StorageWrite and SparseWrite": {[]int64{1, 0}, patterns.StorageSizes{one(0, 1)}},
		"rank 2, but WorldSize is 2":        {nil, patterns.StorageSizes{one(2, 1)}},
		"rank 0 after rank 1":               {nil, patterns.StorageSizes{one(1, 1), one(0, 1)}},
		"0 bytes for rank 1":                {nil, patterns.StorageSizes{one(1, 0)}},
	} {
		w := sample(t)
		w.Patterns[1].StorageWrite, w.Patterns[1].SparseWrite = c.dense, c.sparse
		if err := w.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}
