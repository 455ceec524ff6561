package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/report/compare"
)

func TestCompareSetsAsideABadNight(t *testing.T) {
	history, r := t.TempDir(), measure(t, "sequential", config(t, twoWays), "--mem-type=cpu")
	for night, ms := range []float64{1, 1.01, 0.99, 1.005, 0.995, 1.63} {
		saveReport(t, filepath.Join(history, fmt.Sprint(night+1, ".json")), withFixedSamples(r, ms, 10))
	}
	for ms, exit := range map[float64]int{1.62: 1, 1.002: 0} {
		next := saveReport(t, filepath.Join(t.TempDir(), "new.json"), withFixedSamples(r, ms, 10))
		got := ctperf(t, "compare", history, next, "--format=json").exits(exit).comparison()
		if !slices.Equal(got.OddBaselines, []string{filepath.Join(history, "6.json")}) {
			t.Errorf("at %v ms the odd baselines are %v", ms, got.OddBaselines)
		}
	}
}

func TestCompareAllowsChangesOnRequest(t *testing.T) {
	folder := t.TempDir()
	base := saveReport(t, filepath.Join(folder, "base.json"), withFixedSamples(measure(t, "sequential", config(t, twoWays), "--mem-type=cpu"), 1, 10))
	grown := measure(t, "sequential", config(t, strings.TrimSuffix(twoWays, "]")+", {name: extra, matrix: [[0, 2K], [0, 0]]}]"), "--mem-type=cpu")
	next := saveReport(t, filepath.Join(folder, "new.json"), withFixedSamples(grown, 1.01, 10))
	ctperf(t, "compare", base, next).exits(2, `"extra"`, "--allow-changes")
	got := ctperf(t, "compare", base, next, "--allow-changes", "--format=json").exits(0).comparison()
	if !slices.Equal(got.Changes, []compare.Change{{Kind: "added", Pattern: "extra", Message: `pattern "extra" is new`}}) {
		t.Errorf("the changes are %+v", got.Changes)
	}
	ctperf(t, "compare", base, saveReport(t, next, withFixedSamples(grown, 2, 10)), "--allow-changes").exits(1)
	ctperf(t, "compare", saveText(t, base, kvbenchResults(3, 65536e-9)), next, "--allow-changes").exits(2, "matches patterns by name")
}
