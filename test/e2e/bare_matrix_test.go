package e2e

import (
	"path/filepath"
	"testing"
)

func TestEveryCommandTakesABareMatrix(t *testing.T) {
	path := saveText(t, filepath.Join(t.TempDir(), "incast.csv"), "from,a,b,c\r\na,0,0,4K\r\nb,0,0,8K\r\nc,0,0,0\r\n")
	for _, command := range []string{"sequential", "single"} {
		r := measure(t, command, path, "--iters=2", "--isolation-iters=2")
		expectComplete(t, r)
		if p := r.Patterns[0]; r.WorldSize != 3 || p.Name != "incast" || p.Bytes != 12<<10 {
			t.Errorf("%s ran %+v", command, p)
		}
	}
	fabric := config(t, "nic: 1Gbit")
	for _, args := range [][]string{{"schedule"}, {"predict", "--fabric", fabric}, {"sweep", "--fabric", fabric, "--vary=scale=1,2"}, {"schedule", "--background", path}} {
		ctperf(t, append(args, path)...).exits(0)
	}
	ctperf(t, "sequential", path, "--json-output-path", path).exits(2)
}

func TestASavedResultIsNoWorkload(t *testing.T) {
	fabric, saved := config(t, "nic: 1Gbit"), filepath.Join(t.TempDir(), "result.json")
	for _, args := range [][]string{{"predict", config(t, docConfig)}, {"sweep", "--vary=size=1K,2K"}} {
		ctperf(t, append(args, "--fabric", fabric, "--json-output-path", saved)...).exits(0)
		ctperf(t, "sequential", saved).exits(2, "wrong-file: this is the result of a run")
	}
}

func TestWhatACommandLacksIsReportedTogether(t *testing.T) {
	ctperf(t, "predict").exits(2, "predict needs a config file and --fabric FILE")
	ctperf(t, "capacity").exits(2, "capacity needs one or more config files and an objective, such as --slo")
}
