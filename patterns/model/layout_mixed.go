package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// gemmaGroups reads Gemma 4. Engines keep both keys and values even where one
// projection makes both.
func gemmaGroups(c config) []Group {
	types := c.perLayer("layer_types", fullType, slidingType)
	// The last layers can read an earlier layer's cache, and keep none.
	types = types[:max(0, min(len(types), c.layers)-optionalCount(c.Map, "num_kv_shared_layers", c.layers))]
	headsKey := "num_key_value_heads"
	if c.IsOn("attention_k_eq_v") && c.Has("num_global_key_value_heads") {
		headsKey = "num_global_key_value_heads"
	}
	c.Require("sliding_window")
	return []Group{
		c.attentionWith(headsKey, "global_head_dim").in(types.layers(fullType)),
		c.attention().sliding(c.Count("sliding_window")).in(types.layers(slidingType)),
	}
}

// mimoGroups reads MiMo-V2, whose values are narrower than its keys.
func mimoGroups(c config) []Group {
	slides := c.perLayer("hybrid_layer_pattern", "0", "1")
	dim := requiredCount(c.Map, "swa_head_dim", maxDim)
	sliding := Group{Name: attentionName, Layers: slides.layers("1"), Heads: requiredCount(c.Map, "swa_num_key_value_heads", maxHeads),
		KeyDim: dim, ValueDim: cmp.Or(c.Count("swa_v_head_dim"), dim)}
	if !c.Has("sliding_window_size") {
		c.Require("sliding_window")
	}
	return []Group{c.attention().in(slides.layers("0")), sliding.sliding(cmp.Or(c.Count("sliding_window_size"), c.Count("sliding_window")))}
}

// stepGroups reads Step-3.5's own keys, which can give one type of layer other heads.
func stepGroups(c config) []Group {
	types := c.perLayer("layer_types", fullType, slidingType)
	other := c.Map.Map("attention_other_setting")
	ofType := func(layerType string) Group {
		from := c
		if other.Text("attention_type") == layerType {
			from.Map, from.nested = other, true
		}
		from.Require("head_dim")
		return from.attentionWith("num_attention_groups", "head_dim").in(types.layers(layerType))
	}
	c.Require("sliding_window")
	return []Group{ofType(fullType), ofType(slidingType).sliding(c.Count("sliding_window"))}
}

// chunkedGroups reads Llama 4, where the layers with rotary positions attend within a chunk.
func chunkedGroups(c config) []Group {
	const chunkedType = "chunked_attention"
	var chunked []int
	switch {
	case c.IsOn("layer_types"):
		chunked = c.perLayer("layer_types", fullType, chunkedType).layers(chunkedType)
	case c.IsOn("no_rope_layers"):
		chunked = c.perLayer("no_rope_layers", "0", "1").layers("1") // despite its name, 1 means rotary
	case strings.HasPrefix(c.family, "llama4"):
		period := cmp.Or(c.Count("no_rope_layer_interval"), 4)
		chunked = layersWhere(c.layers, func(layer int) bool { return (layer+1)%period != 0 })
	default:
		c.Failf("attention_chunk_size", "cannot size this cache: nothing says which layers are chunked; add layer_types")
	}
	full := c.attention().in(layersWhere(c.layers, func(layer int) bool { return !slices.Contains(chunked, layer) }))
	local := full.in(chunked)
	local.Name, local.Chunk = "chunked "+local.Name, c.Count("attention_chunk_size")
	return []Group{full, local}
}

// blockGroups reads a pruned Llama, where a layer has its own KV heads or no attention.
func blockGroups(c config) (groups []Group) {
	blocks := c.Items("block_configs")
	if len(blocks) != c.layers {
		c.Failf("block_configs", "block_configs lists %d layers, and the model has %d", len(blocks), c.layers)
		return nil
	}
	usual := c.attention()
	for layer, block := range blocks {
		attention := c.MapOf(block, "a block").Map("attention")
		if attention.IsOn("no_op") || attention.IsOn("replace_with_linear") {
			continue
		}
		if attention.IsOn("window_length") {
			attention.Failf("window_length", "cannot size this cache: layer %d has a window of its own", layer)
		}
		sharing := requiredCount(attention, "n_heads_in_group", maxHeads)
		if sharing == 0 {
			return nil
		}
		if c.heads%sharing != 0 {
			attention.Failf("n_heads_in_group", "%d query heads do not make whole groups of %d", c.heads, sharing)
		}
		usual.Heads = c.heads / sharing
		i := slices.IndexFunc(groups, func(g Group) bool { return g.Heads == usual.Heads })
		if i < 0 {
			i, groups = len(groups), append(groups, usual)
		}
		groups[i].Layers = append(groups[i].Layers, layer)
	}
	if len(groups) > 1 {
		for i, g := range groups {
			groups[i].Name = fmt.Sprintf("%d-head %s", g.Heads, g.Name)
		}
	}
	return groups
}
