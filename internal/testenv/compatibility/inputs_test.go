package compatibility

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const pair = "traffic_patterns:\n- {matrix: [[0, 4K], [0, 0]], mem_type: cpu"

// inputs are the files that invocations need beyond the releases' own.
var inputs = map[string]string{
	"pair.yaml":        pair + "}",
	"over-budget.yaml": pair + ", budget: {max_p99_latency_ms: 0.000001}}",
	"asleep.yaml":      pair + ", sleep_before_launch_sec: 600, storage: {read: [4K]}}",
	"paged.yaml":       "traffic_patterns:\n- {matrix: [[0, 1M], [0, 0]], mem_type: cpu, block_size: 16}",
	"mistakes.yaml": `iter: 3
iters: many
world_size: 2
world_size: 2
traffic_patterns:
- {matrix_file: absent.txt}
- {matrix: [[0, 1], [0, 0]], matrix_file: matrix.txt}
- {flows: [{src: 0, dst: 1, size: 1}, {src: 0, dst: 1, size: 1}]}
- {name: empty}`,
	"syntax.yaml":  "traffic_patterns: [",
	"syntax.jsonl": `{"name": `,
	"lines.yaml":   "patterns_file: syntax.jsonl",
	"section.tp":   "[rmda]\n0 1\n0 0",
	"section.yaml": "traffic_patterns: [{tp_file: section.tp}]",
	"fast.yaml":    "nic: 400Gbit\nstorage: {per_rank: 10GB/s}",
	"slow.yaml":    "nic: 1Gbit\nlatency: 1ms\nstorage: {per_rank: 1GB/s}",

	"trace.jsonl": `{"timestamp": 0, "input_length": 1024, "hash_ids": [1, 2]}` + "\n" + `{"timestamp": 900, "input_length": 1536, "hash_ids": [1, 2, 3]}`,
	"table.csv":   "at,prompt\n1,4096\n2,512",

	"empty.txt":      "",
	"ragged.txt":     "0 1 1\n0 0\n0 0 0",
	"oblong.txt":     "0 1 1\n0 0 1",
	"bad-size.txt":   "0 big\n0 0",
	"fraction.txt":   "0 1.5\n0 0",
	"empty-cell.txt": "0,1,1\n1,,1\n1,1,0",
	"zero.txt":       "0 0\n0 0",
	"self.txt":       "1M 0\n0 0",
	"incast.txt":     strings.Repeat("0 ", 16) + "0\n" + strings.Repeat("1M"+strings.Repeat(" 0", 16)+"\n", 16),
}

// newFolder makes a folder to run the program in.
func newFolder(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS(filepath.Join("testdata", "first-release"))))
	must(t, os.CopyFS(filepath.Join(folder, "second"), os.DirFS(filepath.Join("testdata", "second-release"))))
	for name, content := range inputs {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content+"\n"), 0o644))
	}
	return folder
}
