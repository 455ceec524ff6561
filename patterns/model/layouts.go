package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
)

// A layout is one way in which a config.json describes a cache.
type layout struct {
	// key shows the layout.
	key string
	// groups is nil if the layers differ at most in their window.
	groups func(config) []Group
	// reads has parts of the names of the keys that the layout accounts for.
	reads []string
	// checked has the model types whose sizes were compared with an engine's
	// source. docs/reference/models.md names the engine for each.
	checked []string
}

var (
	windowKeys = []string{"sliding_window", "layer_types"}
	mambaKeys  = []string{"mamba", "ssm_", "conv_", "hybrid_override_pattern", "layers_block_type", "attention_head_dim"}
	plainKeys  = []string{"sliding_window", "layer_types", "attn_type_list"}

	plainTypes = []string{"llama", "mistral", "mixtral", "phi3", "qwen2", "qwen2_moe", "qwen3", "qwen3_moe", "qwen3_vl", "qwen3_vl_moe",
		"glm4_moe", "mimo", "minimax_m2", "step3p5", "step3p7"}
)

// The first layout whose key is on applies, and the last has none.
var layouts = []layout{
	{"compress_ratios", compressedGroups, []string{"compress_ratios", "index_head_dim", "index_topk", "sliding_window"}, []string{"deepseek_v4", "deepseek_ref"}},
	{"mamba_num_heads", mambaGroups, mambaKeys, []string{"nemotron_h"}},
	{"linear_attn_config", kimiDeltaGroups, []string{"linear_attn_config"}, []string{"kimi_linear", "kimi_k3"}},
	{"linear_num_value_heads", gatedDeltaGroups, []string{"linear_num", "linear_key", "linear_conv", "mamba_ssm", "full_attention_interval", "layer_types"},
		[]string{"qwen3_next", "qwen3_5", "qwen3_5_moe"}},
	{"index_head_dim", indexedLatentGroups, []string{"index_head_dim", "index_topk", "layer_types"}, []string{"deepseek_v32", "glm_moe_dsa"}},
	{"sparse_attention_config", indexedAttentionGroups, nil, []string{"minimax_m3", "minimax_m3_vl"}},
	{"block_configs", blockGroups, []string{"block_configs"}, []string{"nemotron-nas"}},
	{"hybrid_layer_pattern", mimoGroups, append([]string{"hybrid_layer_pattern", "swa_", "attention_chunk_size"}, windowKeys...), []string{"mimo_v2_flash"}},
	{"global_head_dim", gemmaGroups, append([]string{"global_", "k_eq_v", "num_kv_shared_layers"}, windowKeys...), []string{"gemma4"}},
	{"num_attention_groups", stepGroups, append([]string{"num_attention_groups"}, windowKeys...), []string{"step3p5", "step3p7"}},
	{"attention_chunk_size", chunkedGroups, []string{"attention_chunk_size", "layer_types"}, []string{"llama4"}},
	{"kv_lora_rank", nil, windowKeys, []string{"deepseek_v2", "deepseek_v3", "kimi_k2", "kimi_k25"}},
	{"sliding_window", nil, plainKeys, append([]string{"gpt_oss", "gemma2", "gemma3"}, plainTypes...)},
	{"", nil, plainKeys, plainTypes},
}

func layoutOf(c config) layout {
	return layouts[slices.IndexFunc(layouts, func(l layout) bool {
		if l.key == "sparse_attention_config" {
			return c.hasSparseIndex()
		}
		return l.key == "" || c.IsOn(l.key)
	})]
}

func (l layout) isChecked(modelType string) bool {
	return slices.Contains(l.checked, strings.TrimSuffix(modelType, "_text"))
}

func uncheckedNote(modelType string, m Model) string {
	var assumed []string
	for _, g := range m.Cache() {
		assumed = append(assumed, g.describe(m.ElementSize))
	}
	subject := fmt.Sprintf("model_type %.64q with these keys was not checked against an engine", modelType)
	if modelType == "" {
		subject = "the config has no model_type"
	}
	return fmt.Sprintf("%s, so ctperf assumes that the cache is: %s. If it is not, %s", subject, strings.Join(assumed, "; "), groupsAdvice)
}

func (g Group) describe(elementSize int) string {
	what := fmt.Sprintf("%s in %s, %s of ", g.Name, text.Count(len(g.Layers), "layer"), text.Count(g.Heads, "head"))
	switch entry := g.EntryBytes(elementSize); {
	case entry == 0:
		return what + fmt.Sprintf("%d bytes a request", g.StateBytes)
	case g.Compression > 1:
		return what + fmt.Sprintf("%d bytes for every %d tokens", entry, g.Compression)
	case !g.KeepsAll():
		return what + fmt.Sprintf("%d bytes a token for at most %d tokens", entry, max(g.Window, g.Chunk))
	default:
		return what + fmt.Sprintf("%d bytes a token", entry)
	}
}
