package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/report"
)

const sweepHeader = "world_size: 3\ntraffic_patterns:"

const sweepPatterns = `
- {mem_type: cpu, flows: [{src: 0, dst: 1, size: 4K}]}
- {mem_type: cpu, flows: [{src: 0, dst: 1, size: 64K}]}
- {mem_type: cpu, flows: [{src: 0, dst: 1, size: 256K}]}
- {mem_type: cpu, flows: [{src: 0, dst: 1, size: 1M}]}
- {mem_type: cpu, flows: [{src: 0, dst: 1, size: 2M}]}
- {mem_type: cpu, flows: [{src: 0, dst: 1, size: 4M}]}
- {mem_type: cpu, flows: [{src: 0, dst: 1, size: 8M}]}
`

func TestFitRecoversTheFabricOfAPrediction(t *testing.T) {
	folder := t.TempDir()
	known, predicted, relabelled := filepath.Join(folder, "known.yaml"), filepath.Join(folder, "model.json"), filepath.Join(folder, "run.json")
	must(t, os.WriteFile(known, []byte("{nic: 100Gbit, latency: 12us, fragment_cost: 1.5us, storage: {per_rank: {read: 6GB, write: 2GB}, latency: 80us}}"), 0o600))
	ctperf(t, "predict", config(t, sweepHeader+sweepPatterns+`
- {mem_type: cpu, flows: [{src: 0, dst: 2, size: 8M}, {src: 1, dst: 2, size: 4M}]}
- {mem_type: cpu, flows: [{src: 0, dst: 2, size: 8M}, {src: 1, dst: 2, size: 8M}], block_size: 4K, xfer_op: READ}
- {mem_type: cpu, flows: [{src: 0, dst: 1, size: 1M}], shards: 512}
- {mem_type: cpu, storage: {read: [64K], write: [64K]}}
- {mem_type: cpu, storage: {read: [64M, 8M], write: [32M, 32M]}}
`), "--fabric", known, "--json-output-path", predicted).exits(0)
	ctperf(t, "fit", predicted).exits(2, "not a measurement")

	copied := readReport(t, predicted)
	copied.Transport, copied.Fabric = "tcp", nil
	var document strings.Builder
	must(t, copied.WriteJSON(&document))
	must(t, os.WriteFile(relabelled, []byte(document.String()), 0o600))
	ctperf(t, "fit", relabelled, "--output", relabelled).exits(2, "the report itself")

	want, err := fabric.Load(known)
	must(t, err)
	for name, start := range map[string]string{"fitted.yaml": "# Fitted by", "fitted.json": "{"} {
		path := filepath.Join(folder, name)
		ctperf(t, "fit", relabelled, "--output", path).exits(0, "Residuals: 0.0% rms")
		got, err := fabric.Load(path)
		must(t, err)
		if file := fileText(t, path); got.Digest() != want.Digest() || !strings.HasPrefix(file, start) {
			t.Errorf("%s is\n%s", name, file)
		}
	}
}

func TestFitReadsARealRun(t *testing.T) {
	result := filepath.Join(t.TempDir(), "result.json")
	// With few figures, a busy host could leave the rate too uncertain to give.
	sweep := config(t, sweepHeader+strings.Repeat(sweepPatterns, 5))
	ctperf(t, "sequential", sweep, "--transport", "ipc", "--iters", "1", "--json-output-path", result).exits(0)
	file := ctperf(t, "fit", result).exits(0).stdout.String()
	_, err := fabric.Parse("stdout", strings.NewReader(file))
	must(t, err)
	if !strings.Contains(file, "All ranks were on one host") {
		t.Errorf("it does not say what nic stands for:\n%s", file)
	}
}

func TestFitSaysThatANoisyRunIsNoisy(t *testing.T) {
	folder := t.TempDir()
	known, result, output := filepath.Join(folder, "known.yaml"), filepath.Join(folder, "run.json"), filepath.Join(folder, "fabric.yaml")
	must(t, os.WriteFile(known, []byte("nic: 100Gbit"), 0o600))
	ctperf(t, "predict", config(t, sweepHeader+sweepPatterns), "--fabric", known, "--json-output-path", result).exits(0)
	noisy := readReport(t, result)
	noisy.Transport, noisy.Fabric = "tcp", nil
	for i, ms := range []float64{4, 1, 8, 2, 6, 1, 3} {
		noisy.Patterns[i].IsolatedLatencyMs = report.NewStat([]float64{ms / 4, ms, 3 * ms})
	}
	var document strings.Builder
	must(t, noisy.WriteJSON(&document))
	must(t, os.WriteFile(result, []byte(document.String()), 0o600))

	stderr := ctperf(t, "fit", result, "--output", output).exits(2, "from 4 KiB to 8 MiB", "the run is noisy", "--isolation-iters").stderr.String()
	if !isNoise([]string{"fit"}, 2, stderr) {
		t.Errorf("the manual's tests would not take this for noise: %s", stderr)
	}
	if _, err := os.Stat(output); err == nil {
		t.Error("it wrote a fabric")
	}
}
