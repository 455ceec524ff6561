package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/patterns/shape"
)

func TestShapesTakeTheRanksThatTheManualSays(t *testing.T) {
	manual := fileText(t, "../../docs/reference/traces.md")
	for _, name := range shape.Names() {
		row := regexp.MustCompile("`" + name + "`[^|\n]*\\| ([\\d,]+) \\|\n").FindStringSubmatch(manual)
		if row == nil {
			t.Fatalf("the manual gives no limit for %s", name)
		}
		most, err := strconv.Atoi(strings.ReplaceAll(row[1], ",", ""))
		must(t, err)
		parent := t.TempDir()
		generate := func(ranks int) *process {
			return startGenerate(t, filepath.Join(parent, "out"), fmt.Sprintf("--shape %s --size 100 --ranks %d", name, ranks))
		}
		for _, ranks := range []int{1, most + 1, 1 << 40} {
			generate(ranks).exits(2, fmt.Sprintf("from 2 to %d,", most))
		}
		expectFolder(t, parent)
		// One shape stands for each row. At its limit, all-to-all is in the benchmark.
		if name == "incast" || name == "ring" || name == "expert" {
			generate(most).exits(0)
		}
		if name == "incast" || name == "expert" {
			if got := loadWorkload(t, filepath.Join(parent, "out", "metadata.yaml")).WorldSize; got != most {
				t.Errorf("%s is read back with %d ranks, want %d", name, got, most)
			}
		}
	}
}
