package model

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/internal/text"
)

// outline spells a model's groups, so that a test can state them in a line each.
func outline(m Model) string {
	var lines []string
	for _, g := range m.Cache() {
		line := fmt.Sprintf("%s [%s] %dx%d", g.Name, text.Ranges(g.Layers), g.Heads, g.EntryBytes(m.ElementSize))
		for i, n := range []int{int(g.StateBytes), g.Window, g.Chunk, g.Compression} {
			if n != 0 {
				line += fmt.Sprintf(" %s=%d", []string{"state", "window", "chunk", "compression"}[i], n)
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

const (
	gqa    = `"num_key_value_heads": 2, "head_dim": 64, `
	latent = `"kv_lora_rank": 512, "qk_rope_head_dim": 64, `
	oneMTP = `"num_nextn_predict_layers": 1, `

	deltaKeys = gqa + `"linear_num_key_heads": 2, "linear_num_value_heads": 4, "linear_key_head_dim": 32, "linear_value_head_dim": 16,
		"linear_conv_kernel_dim": 4, `
	mambaKeysJSON = `"num_key_value_heads": 2, "mamba_num_heads": 8, "mamba_head_dim": 16, "n_groups": 2, "ssm_state_size": 32, "conv_kernel": 4, `
	kdaKeys       = latent + `"linear_attn_config": {"num_heads": 4, "head_dim": 16, "short_conv_kernel_size": 4, `
	sparseKeys    = gqa + `"sparse_attention_config": {"use_sparse_attention": true, "sparse_index_dim": 32, "sparse_attention_freq": [0, 1, 1, 1], `
	v4Keys        = `"head_dim": 512, "index_head_dim": 128, "sliding_window": 128, `
	gemmaKeys     = gqa + `"global_head_dim": 128, "num_global_key_value_heads": 1, "sliding_window": 7,
		"layer_types": ["sliding_attention", "full_attention", "sliding_attention", "full_attention"], `
)

// Each model has 4 layers. Those with an MTP layer have it on.
var layoutCases = []struct{ modelType, keys, want string }{
	{"deepseek_v3", latent + oneMTP, "latent attention [0-3] 1x1152; MTP latent attention [4] 1x1152"},
	{"minimax_m2", gqa + `"attn_type_list": [1, 1.0, 1, 1], "num_nextn_predict_layers": 0.0, "num_mtp_modules": 3, `, "attention [0-3] 2x256; MTP attention [4] 2x256"},
	{"llama", gqa + `"sparse_attention_config": {"config_groups": {}}, `, "attention [0-3] 2x256"},
	{"deepseek_v32", latent + oneMTP + `"index_head_dim": 128, `,
		"latent attention [0-3] 1x1152; sparse index [0-3] 1x132; MTP latent attention [4] 1x1152; MTP sparse index [4] 1x132"},
	{"glm_moe_dsa", latent + `"index_head_dim": 128, "indexer_types": ["full", "shared", "full", "shared"], `,
		"latent attention [0-3] 1x1152; sparse index [0,2] 1x132"},
	{"glm_moe_dsa", latent + `"index_head_dim": 256, "index_topk_pattern": "FSSF", `, "latent attention [0-3] 1x1152; sparse index [0,3] 1x264"},
	{"glm_moe_dsa", latent + `"index_head_dim": 128, "index_topk_freq": 3, "index_skip_topk_offset": 1, `,
		"latent attention [0-3] 1x1152; sparse index [0,3] 1x132"},
	{"minimax_m3", oneMTP + sparseKeys + `"sparse_disable_index_value": [0, 1, 1, 1]}, `,
		"attention [0-3] 2x256; sparse index [1-3] 1x64; MTP attention [4] 2x256; MTP sparse index [4] 1x64"},
	{"deepseek_v4", v4Keys + oneMTP + `"compress_ratios": [0, 4, 128, 4, 0], `,
		"sliding latent [0-3] 1x1024 window=128; compressed by 4 [1,3] 1x1024 state=65536 compression=4; " +
			"compressed by 128 [2] 1x1024 state=524288 compression=128; sparse index [1,3] 1x68 state=16384 compression=4; " +
			"MTP sliding latent [4] 1x1024 window=128"},
	// A value head has 16 × 32 × 4 + 16 × 3 × 2 bytes, and a key head 2 × 32 × 3 × 2.
	{"qwen3_5_text", deltaKeys + `"mtp_num_hidden_layers": 1,
		"layer_types": ["linear_attention", "full_attention", "linear_attention", "linear_attention"], `,
		"attention [1] 2x256; linear state [0,2-3] 4x0 state=2144; linear shared state [0,2-3] 2x0 state=384; MTP attention [4] 2x256"},
	{"qwen3_next", deltaKeys + `"full_attention_interval": 4, "mamba_ssm_dtype": "bfloat16", `,
		"attention [3] 2x256; linear state [0-2] 4x0 state=1120; linear shared state [0-2] 2x0 state=384"},
	{"kimi_linear", kdaKeys + `"kda_layers": [1, 2, 3], "full_attn_layers": [4]}, `, "latent attention [3] 1x1152; linear state [0-2] 4x0 state=1312"},
	{"nemotron_h", mambaKeysJSON + oneMTP + `"attention_head_dim": 32, "hybrid_override_pattern": "M*-M", "mtp_hybrid_override_pattern": "*E", `,
		"attention [1] 2x128; Mamba state [0,3] 8x0 state=2144; Mamba shared state [0,3] 2x0 state=384; MTP attention [4] 2x128"},
	{"nemotron_h", mambaKeysJSON + `"head_dim": 64, "layers_block_type": ["mamba", "moe", "attention", "mlp"], "mamba_ssm_cache_dtype": "float16", `,
		"attention [2] 2x256; Mamba state [0] 8x0 state=1120; Mamba shared state [0] 2x0 state=384"},
	{"gemma4_text", gemmaKeys + `"attention_k_eq_v": true, `, "attention [1,3] 1x512; sliding attention [0,2] 2x256 window=7"},
	{"gemma4_text", gemmaKeys + `"num_kv_shared_layers": 2, `, "attention [1] 2x512; sliding attention [0] 2x256 window=7"},
	{"mimo_v2_flash", gqa + `"v_head_dim": 32, "hybrid_layer_pattern": [0, 1, 1, 0], "swa_num_key_value_heads": 4, "swa_head_dim": 48,
		"swa_v_head_dim": 16, "sliding_window": 7, "attention_chunk_size": 7, `, "attention [0,3] 2x192; sliding attention [1-2] 4x128 window=7"},
	{"llama4_text", gqa + `"attention_chunk_size": 8, "no_rope_layers": [], `, "attention [3] 2x256; chunked attention [0-2] 2x256 chunk=8"},
	{"llama4_text", gqa + `"attention_chunk_size": 8, "no_rope_layers": [0, 1, 0, 1], `, "attention [0,2] 2x256; chunked attention [1,3] 2x256 chunk=8"},
	{"step3p5", oneMTP + `"num_attention_groups": 2, "head_dim": 64, "sliding_window": 7,
		"attention_other_setting": {"attention_type": "sliding_attention", "num_attention_groups": 4, "head_dim": 32},
		"layer_types": ["full_attention", "sliding_attention", "sliding_attention", "full_attention", "sliding_attention"], `,
		"attention [0,3] 2x256; sliding attention [1-2] 4x128 window=7; MTP sliding attention [4] 4x128 window=7"},
	{"step3p7", gqa + oneMTP + `"sliding_window": 7,
		"layer_types": ["full_attention", "full_attention", "full_attention", "full_attention", "sliding_attention"], `,
		"attention [0-3] 2x256; MTP sliding attention [4] 2x256 window=7"},
	{"nemotron-nas", `"block_configs": [{"attention": {"n_heads_in_group": 4}}, {"attention": {"no_op": true}},
		{"attention": {"n_heads_in_group": 8}}, {"attention": {"n_heads_in_group": 4}}], `, "2-head attention [0,3] 2x256; 1-head attention [2] 1x256"},
}

func typed(modelType, keys string) string { return small(keys + `"model_type": "` + modelType + `"`) }

func TestEachLayoutGivesItsGroups(t *testing.T) {
	for _, c := range layoutCases {
		for modelType, notes := range map[string]int{c.modelType: 0, "toy": 1} {
			if modelType == "toy" && strings.Contains(c.keys, `"no_rope_layers": []`) {
				continue // only its family says which layers are chunked
			}
			m := mustLoad(t, write(t, "config.json", typed(modelType, c.keys)))
			on, err := m.WithMTP(min(1, m.MTPLayers))
			if got := outline(on); err != nil || got != c.want || len(m.Notes) != notes {
				t.Errorf("%s as %s:\ngot  %s (%v, %q)\nwant %s", c.modelType, modelType, got, err, m.Notes, c.want)
			}
		}
	}
}

func TestUncheckedConfigsSayWhatWasAssumed(t *testing.T) {
	nested := func(outer, inner string) string {
		return `{"model_type": "` + outer + `", "text_config": ` + typed(inner, gqa) + `}`
	}
	for content, want := range map[string]string{
		typed("toy", gqa):                                        `model_type "toy" with these keys was not checked against an engine, so ctperf assumes that the cache is: attention in 4 layers, 2 heads of 256 bytes a token.`,
		"{" + smallJSON + "}":                                    "no model_type",
		nested("wrapper", "llama"):                               `"wrapper"`,
		nested("qwen3_vl", "toy"):                                `"toy"`,
		typed("deepseek_v32", latent):                            `"deepseek_v32" with these keys`,
		typed("llama4_text", gqa):                                `"llama4_text" with these keys`,
		typed("gemma3_text", gqa):                                `"gemma3_text" with these keys`,
		typed("toy", gemmaKeys):                                  "sliding attention in 2 layers, 2 heads of 256 bytes a token for at most 7 tokens",
		typed("toy", deltaKeys+`"full_attention_interval": 2, `): "linear state in 2 layers, 4 heads of 2144 bytes a request",
	} {
		if notes := mustLoad(t, write(t, "config.json", content)).Notes; len(notes) != 1 || !strings.Contains(notes[0], want) {
			t.Errorf("%s: %q, want %q", content, notes, want)
		}
	}
}

func TestLayoutsThatCannotBeSizedPointToGroups(t *testing.T) {
	for keys, want := range map[string]string{
		gqa + `"attn_type_list": [0, 0, 0, 1], `:                                               `layer 0 is "0" in attn_type_list`,
		gqa + `"num_kv_shared_layers": 2, `:                                                    "share a cache",
		latent + `"index_head_dim": 128, "sliding_window": 7, `:                                "a sliding window as well as index_head_dim",
		latent + `"index_head_dim": 128, "indexer_types": ["full"], `:                          "lists 1 layers",
		sparseKeys + `"sparse_disable_index_value": [0, 0, 1, 1]}, `:                           "layer 1 keeps values",
		v4Keys + `"compress_ratios": [0, 2, 4, 4], `:                                           `layer 1 is "2"`,
		kdaKeys + `"kda_layers": [0, 1, 2], "full_attn_layers": [3]}, `:                        "layers 1 to 4",
		kdaKeys + `"kda_layers": [1, 2, 3], "full_attn_layers": [4]}, "index_head_dim": 128, `: `"index_head_dim" means`,
		deltaKeys: "layer_types is missing",
		mambaKeysJSON + `"head_dim": 64, "hybrid_override_pattern": "MXM*", `:                         `layer 1 is "X"`,
		mambaKeysJSON + `"head_dim": 64, "hybrid_override_pattern": "EE--", `:                         "no layer of this model keeps a cache",
		`"block_configs": [{"attention": {"n_heads_in_group": 4, "window_length": 9}}, {}, {}, {}], `: "a window of its own",
		`"quantization_config": {"kv_cache_scheme": "NVFP4"}, `:                                       `"NVFP4"`,
	} {
		_, err := Load(write(t, "config.json", typed("toy", keys)))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasSuffix(err.Error(), groupsAdvice) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}

func TestTheManualListsEveryCheckedTypeAndPreset(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reference/models.md")
	if err != nil {
		t.Fatal(err)
	}
	names := presetNames(presetFiles())
	for _, l := range layouts {
		names = append(names, l.checked...)
	}
	if missing := slices.DeleteFunc(names, func(name string) bool { return strings.Contains(string(manual), "`"+name+"`") }); len(missing) > 0 {
		t.Errorf("models.md lacks %v", missing)
	}
}
