package model

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

const (
	indexName = "sparse index"

	float16Bytes = 2
	float32Bytes = 4
)

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// indexedLatentGroups reads DeepSeek's sparse attention, which GLM-5 has too.
func indexedLatentGroups(c config) []Group {
	if !c.Has("kv_lora_rank") {
		c.Failf("index_head_dim", "cannot size this cache: index_head_dim means a sparse index, which ctperf knows only beside kv_lora_rank")
		return nil
	}
	if c.Has("layer_types") {
		c.perLayer("layer_types", fullType, "deepseek_sparse_attention")
	}
	// An index key is 8-bit whatever the cache is, with a 32-bit scale for each 128 values.
	dim := countUpTo(c.Map, "index_head_dim", maxDim)
	return []Group{
		c.attention().in(c.withMTP(firstLayers(c.layers))),
		{Name: indexName, Layers: c.withMTP(indexLayers(c)), Heads: 1, FixedBytes: dim + ceilDiv(dim, 128)*float32Bytes},
	}
}

// indexLayers leaves out the layers that reuse an earlier layer's choice of tokens.
func indexLayers(c config) []int {
	if c.Has("indexer_types") {
		return c.perLayer("indexer_types", "full", "shared").layers("full")
	}
	if c.Has("index_topk_pattern") {
		letters := kinds(strings.Split(strings.Join(wordsOf(c.Map, "index_topk_pattern"), ""), ""))
		return letters.checked(c.Map, "index_topk_pattern", c.layers, c.mtpLayers, "F", "S").layers("F")
	}
	period, offset := cmp.Or(optionalCount(c.Map, "index_topk_freq", maxLayers), 1), 2
	if c.Has("index_skip_topk_offset") {
		offset = optionalCount(c.Map, "index_skip_topk_offset", maxLayers)
	}
	return layersWhere(c.layers, func(layer int) bool { return layer == 0 || max(0, layer+1-offset)%period == 0 })
}

// hasSparseIndex tells MiniMax's settings from the others that go by that key, which keep nothing.
func (c config) hasSparseIndex() bool {
	sparse := c.Map.Map("sparse_attention_config")
	if sparse.Has("use_sparse_attention") {
		return yamldoc.Parsed(sparse, "use_sparse_attention", input.ParseBool)
	}
	return sparse.Has("sparse_index_dim")
}

// indexedAttentionGroups reads MiniMax-M3. All its index heads share one key.
func indexedAttentionGroups(c config) []Group {
	sparse := c.Map.Map("sparse_attention_config")
	indexed := perLayer(sparse, "sparse_attention_freq", c.layers, c.mtpLayers, "0", "1").layers("1")
	keyOnly := perLayer(sparse, "sparse_disable_index_value", c.layers, c.mtpLayers, "0", "1")
	for _, layer := range indexed {
		if layer < len(keyOnly) && keyOnly[layer] == "0" {
			sparse.Failf("sparse_disable_index_value", "cannot size this cache: the index of layer %d keeps values as well as keys", layer)
			break
		}
	}
	return []Group{
		c.attention().in(c.withMTP(firstLayers(c.layers))),
		{Name: indexName, Layers: c.withMTP(indexed), Heads: 1, FixedBytes: requiredCount(sparse, "sparse_index_dim", maxDim) * float16Bytes},
	}
}

// compressedGroups reads DeepSeek-V4. Every layer has a window of whole entries,
// and most have compressed entries for the entire request as well.
func compressedGroups(c config) []Group {
	if c.Has("num_key_value_heads") && c.Count("num_key_value_heads") != 1 {
		c.Failf("num_key_value_heads", "cannot size this cache: ctperf knows compress_ratios only with one KV head")
	}
	ratios := c.perLayer("compress_ratios", "0", "1", "4", "128")
	dim, indexDim := requiredCount(c.Map, "head_dim", maxDim), requiredCount(c.Map, "index_head_dim", maxDim)
	c.Require("sliding_window")
	compressed := func(ratio int) Group {
		return Group{Name: fmt.Sprintf("compressed by %d", ratio), Layers: ratios.layers(fmt.Sprint(ratio)), Heads: 1,
			KeyDim: dim, Compression: ratio, StateBytes: compressorBytes(ratio, dim)}
	}
	return []Group{
		{Name: "sliding latent", Layers: firstLayers(len(ratios)), Heads: 1, KeyDim: dim, Window: c.Count("sliding_window")},
		compressed(4),
		compressed(128),
		// An index key is 4-bit, with an 8-bit scale for each 32 values.
		{Name: indexName, Layers: ratios.layers("4"), Heads: 1,
			FixedBytes: ceilDiv(indexDim, 2) + ceilDiv(indexDim, 32), Compression: 4, StateBytes: compressorBytes(4, indexDim)},
	}
}

// compressorBytes is the values and scores of the tokens that the next entry is made from.
func compressorBytes(ratio, dim int) int64 {
	if ratio == 4 {
		// These entries overlap, which doubles both the tokens and their width.
		ratio, dim = 2*ratio, 2*dim
	}
	return int64(ratio) * int64(dim) * 2 * float32Bytes
}
