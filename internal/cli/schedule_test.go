package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/matrix"
)

func TestScheduleWritesEachPatternsFlowsAsEncodingJSONWould(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.yaml")
	err := os.WriteFile(path, []byte(`
traffic_patterns:
- {name: '"flows": [', matrix: [[0, 1], [2, 0]]}
- {storage: {read: [1, 0]}}
background:
- {matrix: [[0, 0], [3, 0]]}`), 0o600)
	var out, compact, indented bytes.Buffer
	if err != nil || Main([]string{"schedule", path, "--format=json", "--rank=0"}, &out, os.Stderr, nil) != 0 {
		t.Fatal("it failed:", err)
	}
	if json.Compact(&compact, out.Bytes()) != nil || json.Indent(&indented, compact.Bytes(), "", "  ") != nil || indented.String()+"\n" != out.String() {
		t.Fatalf("it is not indented JSON:\n%s", &out)
	}
	type list []struct{ Flows []matrix.Flow }
	var got struct{ Patterns, Background list }
	if err := json.Unmarshal(out.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	want := list{{[]matrix.Flow{{Dst: 1, Bytes: 1}, {Src: 1, Bytes: 2}}}, {[]matrix.Flow{}}, {[]matrix.Flow{{Src: 1, Bytes: 3}}}}
	if diff := cmp.Diff(want, append(got.Patterns, got.Background...)); diff != "" {
		t.Error(diff)
	}
}
