package model

import (
	"slices"
	"strings"
)

// A config.json has many keys that say nothing of the cache, so unknown keys
// must pass. These parts of a key's name show that it does bear on the cache.
var cacheMarks = []struct {
	what  string
	marks []string
}{
	{"state-space, linear or convolution layers", []string{"mamba", "ssm_", "state_size", "conv_", "linear_attn", "linear_key",
		"linear_num", "hybrid", "attn_layer", "attn_type_list", "attention_interval", "block_type", "mixer_types", "lru_width"}},
	{"chunked or local attention", []string{"attention_chunk", "attention_layers", "attention_window", "local_attention", "sliding_windows", "interleaved_sliding"}},
	{"a sparse or compressed cache", []string{"index_head_dim", "index_topk", "index_kpool", "indexer_head_dim", "compress_rat"}},
	{"layers that share a cache", []string{"kv_shared", "cla_share", "use_cla", "kv_reuse", "kv_source"}},
	{"layers that differ in their heads", []string{"block_configs", "per_layer_config", "swa_", "global_head_dim", "global_key_value", "heads_per_layer", "k_eq_v"}},
	{"cross-attention", []string{"cross_attention", "is_encoder_decoder"}},
	{"heads counted under another name than num_key_value_heads and head_dim", []string{"multi_query", "num_kv_heads", "n_kv_heads", "n_head_kv",
		"query_groups", "attention_groups", "kv_channels", "attention_head_dim"}},
}

func containsAny(name string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}

// refuseWhatIsNot refuses a config that has more to its cache than the layout reads.
func (c config) refuseWhatIsNot(l layout) {
	for _, f := range c.Fields() {
		for _, kind := range cacheMarks {
			if containsAny(f.Name, kind.marks) && !containsAny(f.Name, l.reads) && c.IsOn(f.Name) {
				c.Failf(f.Name, "cannot size this cache: %.64q means %s, in a form that ctperf does not know", f.Name, kind.what)
				return
			}
		}
	}
	switch {
	case c.hasSparseIndex() && l.key != "sparse_attention_config":
		c.Failf("sparse_attention_config", "cannot size this cache: it has a sparse index as well as %s", l.key)
	case !slices.Contains(l.reads, "sliding_window") && windowOf(c.Map) > 0:
		c.Failf("sliding_window", "cannot size this cache: it has a sliding window as well as %s", l.key)
	case !slices.Contains(l.reads, "layer_types") && c.Has("layer_types"):
		c.perLayer("layer_types", fullType)
	}
}
