package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestGenerateWritesStorageInBothForms(t *testing.T) {
	const quarter = 1000 * 131_072 / 4
	for flags, want := range map[string]struct {
		read, write []int64
		sent        int64
	}{
		"--num-decode-nodes 1 --prefix-hit-rate 0.75":                      {[]int64{0, 3 * quarter, 0}, []int64{0, quarter, 0}, 4 * quarter},
		"--num-decode-nodes 1 --prefix-hit-rate 0.25 --read-only":          {[]int64{0, quarter, 0}, nil, 4 * quarter},
		"--num-decode-nodes 1 --prefix-hit-rate 0 --all-nodes-per-pattern": {nil, []int64{4 * quarter, 4 * quarter, 0}, 4 * quarter},
		"--num-decode-nodes 0 --storage-only":                              {[]int64{0, 4 * quarter}, nil, 0},
		"--storage-only --prefix-hit-rate 0.25 --all-nodes-per-pattern":    {[]int64{quarter, quarter}, []int64{3 * quarter, 3 * quarter}, 0},
	} {
		for _, count := range []string{"2", "1001"} {
			path := generated(t, "--model llama-3.1-8b --num-prefill-nodes 2 --ppn 1 --isl-mean 1000 --isl-scale 0 "+flags, "--num-user-requests", count)
			p := loadWorkload(t, path).Patterns[1]
			if !slices.Equal(p.StorageRead, want.read) || !slices.Equal(p.StorageWrite, want.write) || p.Matrix.Bytes() != want.sent {
				t.Errorf("%s, with %s requests: got %+v, want %+v", flags, count, p, want)
			}
			if inFile := strings.Contains(fileText(t, path), "patterns_file"); inFile != (count == "1001") {
				t.Errorf("%s, with %s requests: a patterns file is %v", flags, count, inFile)
			}
		}
	}
}

func TestStorageInALargeWorldNamesItsRanks(t *testing.T) {
	// With a size for every rank in each, these lists would be over the limit.
	path := generated(t, "--model llama-3.1-8b --num-prefill-nodes 65535 --num-decode-nodes 1 --ppn 1 --isl-mean 1 --isl-scale 0 --min-isl 1 "+
		"--prefix-hit-rate 0.5 --num-user-requests 1100")
	if lines := fileText(t, filepath.Join(filepath.Dir(path), "patterns.jsonl")); !strings.Contains(lines, `{"read":{"1099": 65536}, "write":{"1099": 65536}}`) {
		t.Errorf("the patterns end in %s", lines[len(lines)-300:])
	}
	ctperf(t, "lint", path).exits(0)
	ctperf(t, "schedule", path, "--format=json").exits(2)
}

func TestGenerateAddsStorageToATrace(t *testing.T) {
	trace := config(t, `{"timestamp": 0, "input_length": 3, "output_length": 9}
{"timestamp": 1000, "input_length": 6, "output_length": 2}
`)
	path := generated(t, twoRankDeployment+"--prefix-hit-rate 0.5", "--trace", trace)
	if p := loadWorkload(t, path).Patterns[1]; p.StorageRead[0] != 3*131_072 || p.StorageWrite[0] != 3*131_072 || p.Start.Seconds() != 1 {
		t.Errorf("got %+v", p)
	}
	ctperf(t, "lint", path).exits(0)
}

func TestGenerateRefusesUnusedStorageFlags(t *testing.T) {
	for flags, cause := range map[string]string{
		"--prefix-hit-rate 75":                          "from 0 to 1",
		"--num-decode-nodes 0 --prefix-hit-rate 0.5":    "needs --storage-only",
		"--read-only":                                   "needs --prefix-hit-rate",
		"--all-nodes-per-pattern":                       "needs --prefix-hit-rate or --storage-only",
		"--prefix-hit-rate 0 --read-only":               "no storage traffic",
		"--storage-only --read-only":                    "writes nothing",
		"--prefix-hit-rate 1 --flops-per-gpu 1e14":      "computes nothing",
		"--prefix-hit-rate 0.5 --all-nodes-per-pattern": "one prefill worker",
		"--storage-only --page-size 16":                 "--page-size does not apply",
		"--storage-only --decode-tp 1":                  "--decode-tp does not apply",
	} {
		parent := t.TempDir()
		startGenerate(t, filepath.Join(parent, "out"), twoRankDeployment+flags).exits(2, cause)
		expectFolder(t, parent)
	}
}
