package compatibility

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/engine"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/compare"
	"github.com/ctperf/ctperf/report/export"
	"github.com/ctperf/ctperf/report/page"
	"github.com/ctperf/ctperf/report/table"
)

// eachFile runs a test on every release's files that match a pattern.
func eachFile(t *testing.T, pattern string, test func(t *testing.T, path string)) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", "*", pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no release has %s; error: %v", pattern, err)
	}
	for _, path := range paths {
		t.Run(path, func(t *testing.T) { test(t, path) })
	}
}

func beside(path, name string) string { return filepath.Join(filepath.Dir(path), name) }

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func loadRun(t *testing.T, path string) compare.Run {
	t.Helper()
	run, err := compare.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func TestConfigsMeanWhatTheyMeant(t *testing.T) {
	for config, result := range map[string]string{
		"config.yaml": "sequential.json", "single.yaml": "single.json", "requests.yaml": "requests-prediction.json",
	} {
		eachFile(t, config, func(t *testing.T, path string) {
			workload, warnings, err := patterns.Load(path)
			if err != nil || len(warnings) > 0 {
				t.Fatalf("got error %v, and warnings %v", err, warnings)
			}
			if got, want := workload.Digest(), loadRun(t, beside(path, result)).Report.Environment.WorkloadDigest; got != want {
				t.Errorf("the digest is %s and was %s, so old baselines no longer compare", got, want)
			}
			if _, err := engine.Compile(workload, engine.Options{}); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestFabricsMeanWhatTheyMeant(t *testing.T) {
	eachFile(t, "fabric.yaml", func(t *testing.T, path string) {
		predicted := ctperf(t, filepath.Dir(path), "predict", "config.yaml", "--fabric", "fabric.yaml", "--format", "json")
		var r report.Report
		if err := json.Unmarshal([]byte(predicted.stdout), &r); err != nil {
			t.Fatalf("%v\n%s", err, predicted.stderr)
		}
		if got, want := r.Fabric.Digest, loadRun(t, beside(path, "prediction.json")).Report.Fabric.Digest; got != want {
			t.Errorf("the digest is %s and was %s", got, want)
		}
	})
}

func TestReportsLoseNothing(t *testing.T) {
	eachFile(t, "*.json", func(t *testing.T, path string) {
		var rewritten bytes.Buffer
		if err := loadRun(t, path).Report.WriteJSON(&rewritten); err != nil {
			t.Fatal(err)
		}
		holdLeaves(t, readFile(t, path), rewritten.Bytes())
	})
}

func holdLeaves(t *testing.T, before, after []byte) {
	t.Helper()
	now := leaves(t, after)
	for at, want := range leaves(t, before) {
		if got, kept := now[at]; !kept {
			t.Errorf("%s is lost", at)
		} else if got != want {
			t.Errorf("%s is %v and was %v", at, got, want)
		}
	}
}

// leaves returns each scalar and each list's length by its path, so that a
// later version may add fields.
func leaves(t *testing.T, document []byte) map[string]any {
	t.Helper()
	var root any
	if err := json.Unmarshal(document, &root); err != nil {
		t.Fatal(err)
	}
	found := make(map[string]any)
	var visit func(at string, value any)
	visit = func(at string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, member := range value {
				visit(at+"."+key, member)
			}
		case []any:
			found["len("+at+")"] = len(value)
			for i, item := range value {
				visit(fmt.Sprintf("%s[%d]", at, i), item)
			}
		default:
			found[at] = value
		}
	}
	visit("", root)
	return found
}

func TestReportsRenderInEveryFormat(t *testing.T) {
	eachFile(t, "*.json", func(t *testing.T, path string) {
		r := loadRun(t, path).Report
		for format, write := range map[string]func(io.Writer, *report.Report) error{
			"table": table.Write, "html": page.Write, "csv": export.CSV, "trace": export.Trace, "prometheus": export.Prometheus,
		} {
			want := r.Patterns[0].Name
			if format == "html" { // The page packs its patterns.
				want = r.Environment.WorkloadDigest[:8]
			}
			var out strings.Builder
			if err := write(&out, r); err != nil || !strings.Contains(out.String(), want) {
				t.Errorf("%s does not show %q; error: %v", format, want, err)
			}
		}
	})
}

func TestReportsServeAsBaselines(t *testing.T) {
	for _, name := range []string{"sequential.json", "single.json", "prediction.json"} {
		eachFile(t, name, func(t *testing.T, path string) {
			result, err := compare.Runs([]compare.Run{loadRun(t, path)}, loadRun(t, path), compare.DefaultThreshold)
			if err != nil {
				t.Fatal(err)
			}
			if len(result.Checks) == 0 || result.Verdict == compare.Regression {
				t.Errorf("against itself it is a %s, by %d checks", result.Verdict, len(result.Checks))
			}
			for _, check := range result.Checks {
				if check.Ratio != 1 {
					t.Errorf("against itself it gives %+v", check)
				}
			}
		})
	}
}
