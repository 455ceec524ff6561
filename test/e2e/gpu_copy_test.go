package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/internal/testenv"
)

func TestGPUCopyIsRefusedWhereItCannotApply(t *testing.T) {
	path := config(t, pairConfig)
	for flags, want := range map[string]string{
		"--gpu-copy=dma":                                    "not one of engine, kernel",
		"--gpu-copy=kernel --gpu-copy-sms=0":                "above zero",
		"--gpu-copy-sms=8 --mem-type=cuda":                  "add --gpu-copy kernel",
		"--gpu-copy=kernel --mem-type=cpu":                  "no flow uses GPU memory",
		"--gpu-copy=engine --mem-type=cpu --transport=tcp":  "no effect on the transport tcp",
		"--gpu-copy=kernel --mem-type=cuda --transport=ucx": "no effect on the transport ucx",
	} {
		ctperf(t, append([]string{"single", path}, strings.Fields(flags)...)...).exits(2, want)
	}
	// Only discovery shows that this one is in host memory.
	open := config(t, "traffic_pattern: {matrix: [[0, 1K], [0, 0]]}")
	start(t, []string{"CUDA_VISIBLE_DEVICES="}, "single", open, "--gpu-copy=kernel").exits(2, "no flow uses GPU memory")
	ctperf(t, "sweep", path, "--vary=gpu_copy=engine,kernel", "--mem-type=cpu").exits(2, "no flow uses GPU memory")
}

func TestAKernelCopiesEveryKindOfFlow(t *testing.T) {
	testenv.NeedGPU(t)
	paged := config(t, fmt.Sprintf(pagedConfig, "mem_type: cuda"))
	mixed := config(t, fmt.Sprintf(pagedConfig, "src_mem_type: cpu, dst_mem_type: cuda"))
	for name, args := range map[string][]string{
		"large and sharded": {config(t, gpuConfig), "--buffer-budget=10G"},
		"written pages":     {paged, "--gpu-copy-sms=3"},
		"read pages":        {paged, "--xfer-op=READ", "--gpu-alloc=vmm"},
		"from the host":     {mixed, "--xfer-op=READ"},
		"under load":        {loadConfig(t, everyLoad), "--mem-type=cuda"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, oneGPU, append([]string{"sequential", "--gpu-copy=kernel", "--json-output-path=-"}, args...)...).exits(0).report()
			expectComplete(t, r)
			for _, p := range r.Patterns {
				if evidence := p.Flows[0].PathEvidence; r.Environment.GPUCopy != "kernel" || !strings.Contains(evidence, "copy kernel") {
					t.Errorf("%s went by %q, with the evidence %q", p.Name, r.Environment.GPUCopy, evidence)
				}
			}
		})
	}
}

func TestAScanTakesTheCopyKernel(t *testing.T) {
	testenv.NeedGPU(t)
	r := start(t, oneGPU, "scan", "--ranks=2", "--size=1M", "--mem-type=cuda", "--gpu-copy=kernel", "--json-output-path=-").exits(0).report()
	if evidence := r.Patterns[0].Flows[0].PathEvidence; !strings.Contains(evidence, "copy kernel") {
		t.Errorf("its first flow has the evidence %q", evidence)
	}
}

func TestTheLimitOnSMsHoldsAndIsReported(t *testing.T) {
	testenv.NeedGPU(t)
	path, folder := config(t, "traffic_pattern: {matrix: [[0, 256M], [0, 0]], mem_type: cuda, block_size: 64K}"), t.TempDir()
	all, one := filepath.Join(folder, "all.json"), filepath.Join(folder, "one.json")
	start(t, oneGPU, "single", path, "--gpu-copy=kernel", "--json-output-path", all).exits(0)
	start(t, oneGPU, "single", path, "--gpu-copy=kernel", "--gpu-copy-sms=1", "--json-output-path", one).exits(0)
	// One SM cannot come near the speed of the GPU's memory.
	for _, c := range []struct {
		run  *process
		want string
	}{
		{ctperf(t, "compare", all, one).exits(1), "kernel on 1 SM"},
		{ctperf(t, "report", all, one).exits(0), "SM limit"},
	} {
		if got := c.run.stdout.String(); !strings.Contains(got, c.want) {
			t.Errorf("no %q in:\n%s", c.want, got)
		}
	}
}
