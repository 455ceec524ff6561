package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

const kimiDeployment = "../../examples/trtllm/kimi-k2.5.yaml"

// editedDeployment is the example, with each old text replaced by the new one that follows it.
func editedDeployment(t *testing.T, oldAndNew ...string) string {
	path := filepath.Join(t.TempDir(), "deployment.yaml")
	must(t, os.WriteFile(path, []byte(strings.NewReplacer(oldAndNew...).Replace(fileText(t, kimiDeployment))), 0o600))
	return path
}

// A firstFlow is what a workload's first request sends first, and how.
type firstFlow struct {
	ranks                            int
	bytes, descriptors, bounceBuffer int64
}

func firstFlowOf(w *patterns.Workload) firstFlow {
	p := &w.Patterns[0]
	cut, bytes := plan.SegmentationOf(p), p.Matrix.Flows()[0].Bytes
	if !cut.Bounced(bytes) {
		cut.Bounce = 0
	}
	return firstFlow{w.WorldSize, bytes, cut.Fragments(bytes), cut.Bounce}
}

func TestGenerateFollowsADeploymentFileAndItsOverrides(t *testing.T) {
	const kimi, mib = 8192 * 61 * 576, 1 << 20
	mtp := "    speculative_config: {decoding_type: MTP, max_draft_len: 3}\n    kv_cache_config"
	for name, c := range map[string]struct {
		edits []string
		flags string
		want  firstFlow
	}{
		"as it is":            {nil, "", firstFlow{12, kimi, 256, 384 * mib}},
		"a page of one layer": {nil, "--access-pattern layer --bounce-size none", firstFlow{12, kimi, 15_616, 0}},
		"other workers":       {nil, "--prefill-workers 3 --decode-tp 2 --dtype-size 2 --page-size 64", firstFlow{14, 2 * kimi, 128, 384 * mib}},
		"nodes":               {[]string{"hardware:", "hardware:\n  gpus_per_node: 4"}, "--num-prefill-nodes 2", firstFlow{16, kimi, 256, 384 * mib}},
		"too short to bounce": {nil, "--isl-mean 512", firstFlow{12, kimi / 16, 16, 0}},
		"a long fixed length": {[]string{"8192", "131072"}, "", firstFlow{12, 16 * kimi, 4096, 384 * mib}},
		"the C++ transceiver": {[]string{"NIXL", "UCX, max_tokens_in_buffer: 4096"}, "", firstFlow{12, kimi, 256, kimi / 2}},
		"one MTP layer":       {[]string{"Kimi-K2.5", "DeepSeek-R1-0528", "    kv_cache_config", mtp}, "", firstFlow{12, 8192 * 62 * 576, 256, 384 * mib}},
		"unequal heads": {
			nil, "--model qwen3-8b --no-prefill-attention-dp --no-decode-attention-dp", firstFlow{12, 8192 * 36 * 256, 256 * 36 * 2, 384 * mib},
		},
	} {
		w := loadWorkload(t, generated(t, "--num-user-requests 2 "+c.flags, "--deployment", editedDeployment(t, c.edits...)))
		if got := firstFlowOf(w); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestGenerateSaysWhatItTookFromADeploymentFile(t *testing.T) {
	path := editedDeployment(t, "benchmark:", "benchmark:\n  concurrency_list: '64'", "dtype: fp8", "dtype: auto")
	startGenerate(t, t.TempDir(), "--deployment "+path).exits(0, "are not used:\nctperf:   concurrency_list: ", "2 bytes an element are assumed",
		"model: kimi-k2.5, 16-bit cache, 70272 bytes a token", "prefill: 1 worker of TP 4 with attention DP, on ranks 0-3", "256 descriptors of 2.14 MiB")
}

func TestGenerateRefusesAnImpossibleDeploymentFile(t *testing.T) {
	for cause, edits := range map[string][]string{
		`the model "Kimi-K2.5-Lite" is no preset`:    {"NVFP4", "Lite"},
		`deployment.yaml:19:27: tensor_parallel_siz`: {"size: 8", "size: -8"},
		"deployment.yaml: prefill TP 3 does not":     {"size: 4", "size: 3", "dp: true", "dp: false"},
		`a cache whose dtype is "nvfp4"`:             {"fp8", "nvfp4"},
		"needs --decode-workers":                     {"  num_gen_servers: 1\n", ""},
		"has no benchmark.input_length":              {"input_length", "output_length"},
	} {
		parent := t.TempDir()
		startGenerate(t, filepath.Join(parent, "out"), "--deployment "+editedDeployment(t, edits...)).exits(2, cause)
		expectFolder(t, parent)
	}
}

func TestGenerateCountsWorkersAndKeepsAFixedLength(t *testing.T) {
	const workers = "--model llama-3.1-8b --prefill-workers 1 --decode-workers 1 --decode-tp 4 --num-user-requests 1 --isl-scale 0 "
	for flags, tokens := range map[string]int64{"--isl-mean 131072": 131_072, "--isl-mean 128": 128, "--isl-mean 131072 --max-isl 2000": 2000} {
		w := loadWorkload(t, generated(t, workers+flags))
		if first := (matrix.Flow{Src: 0, Dst: 1, Bytes: tokens * 131_072 / 4}); w.WorldSize != 5 || w.Patterns[0].Matrix.Flows()[0] != first {
			t.Errorf("%s: %d ranks and the flows %v, want 5 and %v first", flags, w.WorldSize, w.Patterns[0].Matrix.Flows(), first)
		}
	}
}

func TestGenerateSplitsAndMergesDescriptors(t *testing.T) {
	const logged = "--model qwen3-8b --prefill-workers 1 --prefill-tp 8 --decode-workers 1 --decode-tp 8 --num-user-requests 1 --isl-mean 32784 --isl-scale 0 "
	for fragmentation, descriptors := range map[string]int64{"0": 72, "1": 147_528} {
		got := firstFlowOf(loadWorkload(t, generated(t, logged+"--page-size 16 --split-kv --fragmentation "+fragmentation)))
		if want := (firstFlow{16, 604_274_688, descriptors, 0}); got != want {
			t.Errorf("fragmentation %s: got %+v, want %+v", fragmentation, got, want)
		}
	}
}
