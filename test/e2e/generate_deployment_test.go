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
	agent := "64, agent_bounce_buffer_enable: true, agent_bounce_params: {min_descriptor_count: '1', max_average_descriptor_size: "
	mtp := "    speculative_config: {decoding_type: MTP, max_draft_len: 3}\n    kv_cache_config"
	for name, c := range map[string]struct {
		edits []string
		flags string
		want  firstFlow
	}{
		"as it is":                         {nil, "", firstFlow{12, kimi, 256, 384 * mib}},
		"a page of one layer":              {nil, "--access-pattern layer --bounce-size none", firstFlow{12, kimi, 15_616, 0}},
		"other workers":                    {nil, "--prefill-workers 3 --decode-tp 2 --dtype-size 2 --page-size 64 --bounce-size 1G", firstFlow{14, 2 * kimi, 128, 1024 * mib}},
		"nodes":                            {[]string{"hardware:", "hardware:\n  gpus_per_node: 4"}, "--num-prefill-nodes 2", firstFlow{16, kimi, 256, 384 * mib}},
		"too short to bounce":              {nil, "--isl-mean 512", firstFlow{12, kimi / 16, 16, 0}},
		"a long fixed length":              {[]string{"8192", "131072"}, "--bounce-min-blocks 1", firstFlow{12, 16 * kimi, 4096, 384 * mib}},
		"too long to bounce":               {nil, "--isl-mean 16384", firstFlow{12, 2 * kimi, 512, 0}},
		"another buffer, the same rule":    {nil, "--isl-mean 512 --bounce-size 1G", firstFlow{12, kimi / 16, 16, 0}},
		"merged pages still bounce":        {nil, "--fragmentation 0", firstFlow{12, kimi, 1, 384 * mib}},
		"too large for the agent's buffer": {[]string{"384", agent + "16K}"}, "", firstFlow{12, kimi, 256, 0}},
		"the agent's buffer":               {[]string{"384", agent + "32MB}"}, "", firstFlow{12, kimi, 256, 64 * mib}},
		"the C++ transceiver":              {[]string{"NIXL", "UCX, max_tokens_in_buffer: 4096"}, "", firstFlow{12, kimi, 256, kimi / 2}},
		"one MTP layer":                    {[]string{"Kimi-K2.5", "DeepSeek-R1-0528", "    kv_cache_config", mtp}, "", firstFlow{12, 8192 * 62 * 576, 256, 384 * mib}},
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
	path := editedDeployment(t, "benchmark:", "benchmark:\n  concurrency_list: '64'", "dtype: fp8", "dtype: auto", "dp: true", "dp: true\n    max_seq_len: 4096")
	startGenerate(t, t.TempDir(), "--deployment "+path).exits(0, "are not used:\nctperf:   concurrency_list: ", "2 bytes an element are assumed",
		"model: kimi-k2.5, 16-bit cache, 70272 bytes a token", "prefill: 1 worker of TP 4 with attention DP, on ranks 0-3", "256 descriptors of 2.14 MiB",
		"add --flops-per-gpu 2.5e+14", "1000 of the requests are longer than the max_seq_len")
}

// These have the models and the layouts of TensorRT-LLM's own files.
func TestDeploymentFilesGenerateLintAndRun(t *testing.T) {
	for notice, edits := range map[string][]string{
		"kimi-k2.5, 8-bit":                      nil,
		"prefill: 1 worker of TP 1 × PP 8":      {"Kimi-K2.5-NVFP4", "DeepSeek-R1-0528-FP4-v2", "size: 4", "size: 1\n    pipeline_parallel_size: 8", "size: 8", "size: 2\n    pipeline_parallel_size: 1"},
		"deepseek-v4-pro, 8-bit":                {"Kimi-K2.5-NVFP4", "DeepSeek-V4-Pro", "block: 32", "block: 128"},
		"one layer, keys apart from values":     {"Kimi-K2.5-NVFP4", "GPT-OSS-120B-FP4", "dp: true", "dp: false"},
		"and 197.06 MiB of state a request":     {"Kimi-K2.5-NVFP4", "nemotron_3_ultra_fp4", "fp8", "fp8, mamba_ssm_cache_dtype: float16"},
		"so the model is the metadata's, kimi-": {"metadata:", "environment: {model_path: /no/such/checkpoint}\nmetadata:"},
	} {
		folder := t.TempDir()
		startGenerate(t, folder, "--num-user-requests 5 --deployment "+editedDeployment(t, edits...)).exits(0, notice)
		runScaledDown(t, filepath.Join(folder, "metadata.yaml"))
	}
}

func TestExpertsOfADeploymentFileStayInTheirWorker(t *testing.T) {
	const flags = "--num-user-requests 1 --expert-background --decode-workers 2 --deployment "
	for size, peers := range map[string]int{"": 7, "    moe_expert_parallel_size: 4\n": 3} {
		w := loadWorkload(t, generated(t, flags+editedDeployment(t, "*worker\n", "*worker\n"+size)))
		if got := len(w.Background[0].Matrix.Flows()); got != 16*peers {
			t.Errorf("with %q the all-to-all has %d flows, want %d", size, got, 16*peers)
		}
	}
	startGenerate(t, t.TempDir(), flags+editedDeployment(t, "*worker\n", "*worker\n    moe_expert_parallel_size: 1\n")).exits(2, "have no all-to-all")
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
