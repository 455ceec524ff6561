package compatibility

import (
	"encoding/csv"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// opened has the command that reads each file in a release's folder "saved".
// What it printed in that release lies beside the file, with ".shown" added, less any messages.
var opened = map[string]string{
	"bare.json":     "report --format csv",
	"capacity.json": "report --format csv",
	"scan.json":     "report --format csv",
	"sweep.json":    "report --format csv",
	"host.json":     "doctor --ranks 2 --format json --from",
	"model.yaml":    "kvcache --groups --tp 4 --isl 1000 --mtp-layers 1 --state-dtype-size 2 --format json --model",
}

func TestSavedFilesShowWhatTheyShowed(t *testing.T) {
	t.Parallel()
	for name, command := range opened {
		eachFile(t, filepath.Join("saved", name), func(t *testing.T, path string) {
			answer := ctperf(t, filepath.Dir(path), append(strings.Fields(command), name)...)
			if answer.code != 0 {
				t.Fatalf("exit code %d: %s", answer.code, answer.stderr)
			}
			if shown := readFile(t, path+".shown"); strings.HasSuffix(command, "csv") {
				holdColumns(t, string(shown), answer.stdout)
			} else {
				holdLeaves(t, shown, []byte(answer.stdout))
			}
		})
	}
}

// holdColumns lets a later version add columns at the end.
func holdColumns(t *testing.T, before, after string) {
	rows := func(text string) [][]string {
		all, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		must(t, err)
		return all
	}
	if !slices.EqualFunc(rows(before), rows(after), func(was, is []string) bool { return len(is) >= len(was) && slices.Equal(was, is[:len(was)]) }) {
		t.Errorf("the table is\n%s\nand was\n%s", after, before)
	}
}
