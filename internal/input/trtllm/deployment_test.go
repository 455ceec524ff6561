package trtllm

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ctperf/ctperf/internal/input/yamldoc"
	"github.com/ctperf/ctperf/internal/testenv/corpus"
)

const sample = `metadata: {model_name: r1_fp4, model_dir_name: DeepSeek-R1-0528-FP4-v2}
benchmark: {mode: e2e, concurrency_list: '64', benchmark_ratio: 0.0, input_length: 131072, dataset_file: <dataset_file>}
hardware: {gpus_per_node: 4, num_ctx_servers: 3, num_gen_servers: 1}
environment:
  model_path: <model_path>
  worker_env_var: TLLM_LOG_LEVEL=INFO UCX_TLS=rc "TRTLLM_KV_TRANSFER_NUM_THREADS=4"
worker_config:
  ctx:
    max_batch_size: 1
    pipeline_parallel_size: 8
    kv_cache_config: {dtype: FP8, enable_block_reuse: false}
    cache_transceiver_config: &transceiver
      backend: NIXL
      kv_cache_bounce_size_mb: 384
      kv_transfer_timeout_ms: 1000
      a_new_setting: true
    speculative_config: {decoding_type: MTP, num_nextn_predict_layers: 3}
  gen:
    tensor_parallel_size: 16
    moe_expert_parallel_size: 16
    enable_attention_dp: true
    kv_cache_config: {dtype: fp8, tokens_per_block: 64}
    cache_transceiver_config: *transceiver
    speculative_config: {decoding_type: MTP, max_draft_len: 2}
`

func parse(text []byte) (Deployment, error) {
	file, err := yamldoc.ReadMap("d.yaml", bytes.NewReader(text), fileFormat)
	if err != nil {
		return Deployment{}, err
	}
	d := read(file)
	return d, file.Err()
}

func changed(oldAndNew ...string) []byte {
	return []byte(strings.NewReplacer(oldAndNew...).Replace(sample))
}

func TestReadsADeploymentHoweverItIsSaved(t *testing.T) {
	want := Deployment{
		Prefill: Workers{Count: 3, TP: 1, PP: 8, CP: 1}, Decode: Workers{Count: 1, TP: 16, PP: 1, CP: 1, AttentionDP: true},
		GPUsPerNode: 4, InputTokens: 131_072, DecodeEP: 16, ModelNames: []string{"DeepSeek-R1-0528-FP4-v2", "r1_fp4"},
		Cache: Cache{Type: "fp8", StateType: "auto", PageTokens: 64, DraftTokens: 2}, Transfer: Transfer{BounceSize: 384 << 20},
	}
	for _, keys := range []string{"concurrency_list", "a_new_setting", "backend", "TRTLLM_KV_TRANSFER_NUM_THREADS UCX_TLS", "gpus_per_node"} {
		want.Unused = append(want.Unused, Unused{Keys: strings.Fields(keys)})
	}
	for _, text := range [][]byte{changed(), append([]byte("\ufeff"), changed("\n", "\r\n\r\n")...)} {
		got, err := parse(text)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Unused{}, "Instead")); err != nil || diff != "" {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	}
}

func TestTransceivers(t *testing.T) {
	for settings, want := range map[string]Transfer{
		"backend: UCX, max_tokens_in_buffer: 100":                      {Packed: true, BufferTokens: 100},
		"backend: NIXL, transceiver_runtime: CPP":                      {Packed: true},
		"backend: DEFAULT, kv_cache_bounce_size_mb: 0":                 {},
		"kv_cache_bounce_size_mb: 2, agent_bounce_buffer_enable: true": {BounceSize: 2 << 20, MinDescriptors: 1024, MaxMeanBytes: 16 << 10},
		`kv_cache_bounce_size_mb: 2, agent_bounce_buffer_enable: true, agent_bounce_params: {min_descriptor_count: "1", max_average_descriptor_size: 1M}`: {
			BounceSize: 2 << 20, MinDescriptors: 1, MaxMeanBytes: 1 << 20,
		},
	} {
		got, err := parse([]byte("worker_config: {ctx: &w {cache_transceiver_config: {" + settings + "}}, gen: *w}"))
		if err != nil || got.Transfer != want {
			t.Errorf("%s: got %+v and %v, want %+v", settings, got.Transfer, err, want)
		}
	}
}

func TestPresetNamesDropOnlyWhatLeavesTheCacheAlone(t *testing.T) {
	for name, want := range map[string]string{
		"DeepSeek-R1-0528-FP4-v2": "DeepSeek-R1", "DeepSeek-V3.2-FP4-v2": "DeepSeek-V3.2", "Kimi-K2-Thinking-NVFP4": "Kimi-K2",
		"Qwen3-235B-A22B-Instruct-2507": "Qwen3-235B", "DeepSeek-V3-Lite-FP8": "DeepSeek-V3-Lite", "GLM-5.3": "GLM-5.3",
	} {
		names := PresetNames(name)
		if got := names[len(names)-1]; got != want {
			t.Errorf("%s becomes %s, want %s", name, got, want)
		}
	}
}

func TestRefusalsNameThePlace(t *testing.T) {
	for cause, text := range map[string][]byte{
		"d.yaml:1:1: this is no TensorRT-LLM":           []byte("traffic_patterns: []"),
		"d.yaml:2:13: in the mode gen_only_no_context":  changed("e2e", "gen_only_no_context"),
		`d.yaml:3:47: num_ctx_servers is "0"`:           changed("num_ctx_servers: 3", "num_ctx_servers: 0"),
		`d.yaml:19:27: tensor_parallel_size is "many"`:  changed("tensor_parallel_size: 16", "tensor_parallel_size: many"),
		`d.yaml:22:23: dtype is "fp8" at gen and "bf16`: changed("FP8", "bf16"),
		"one end has the C++ transceiver":               changed("config: *transceiver", "config: {transceiver_runtime: CPP}"),
		"gen is missing":                                changed("  gen:", "  generation:"),
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func FuzzRead(f *testing.F) {
	corpus.Seed(f, []byte(sample))
	f.Fuzz(func(t *testing.T, text []byte) {
		d, err := parse(text)
		if err == nil && (min(d.Prefill.TP, d.Prefill.PP, d.Decode.TP, d.Decode.CP) < 1 || d.Transfer.BounceSize < 0) {
			t.Errorf("accepted %+v", d)
		}
	})
}
