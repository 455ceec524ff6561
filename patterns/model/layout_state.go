package model

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

const maxKernel = 1 << 8

// A recurrence is the shape of a Mamba-2 or delta-rule layer. Each value head has
// a matrix, and a short convolution remembers its last inputs: the values, and the
// queries and keys (Mamba's C and B), which several value heads can share.
type recurrence struct {
	name                 string
	valueHeads, valueDim int
	keyHeads, keyDim     int
	kernel               int
	matrixElementSize    int
}

// groups gives the keys a group of their own if TP splits them differently.
func (r recurrence) groups(layers []int) []Group {
	channelBytes := int64(r.kernel-1) * float16Bytes
	matrix := stateMatrix{r.valueDim * r.keyDim, r.matrixElementSize}
	values := Group{Name: r.name + " state", Layers: layers, Heads: r.valueHeads,
		StateBytes: matrix.bytes() + int64(r.valueDim)*channelBytes, matrix: matrix}
	keys := Group{Name: r.name + " shared state", Layers: layers, Heads: r.keyHeads, StateBytes: 2 * int64(r.keyDim) * channelBytes}
	if keys.Heads == values.Heads || keys.StateBytes == 0 {
		values.StateBytes += keys.StateBytes
		return []Group{values}
	}
	return []Group{values, keys}
}

func (c config) matrixElementSize() int {
	for _, key := range []string{"mamba_ssm_cache_dtype", "mamba_ssm_dtype"} {
		switch yamldoc.Parsed(c.Map, key, input.OneOf("auto", "float32", "float16", "bfloat16")) {
		case "float32":
			return float32Bytes
		case "float16", "bfloat16":
			return float16Bytes
		}
	}
	return float32Bytes
}

// gatedDeltaGroups reads Qwen3-Next and Qwen3.5.
func gatedDeltaGroups(c config) []Group {
	const linearType = "linear_attention"
	var full, linear []int
	if c.Has("layer_types") || !c.Has("full_attention_interval") {
		types := c.perLayer("layer_types", fullType, linearType)
		full, linear = types.layers(fullType), types.layers(linearType)
	} else if period := c.Count("full_attention_interval"); period > 0 {
		full = layersWhere(c.layers, func(layer int) bool { return (layer+1)%period == 0 })
		linear = layersWhere(c.layers, func(layer int) bool { return (layer+1)%period != 0 })
	}
	r := recurrence{
		name:       "linear",
		valueHeads: requiredCount(c.Map, "linear_num_value_heads", maxHeads), valueDim: requiredCount(c.Map, "linear_value_head_dim", maxDim),
		keyHeads: requiredCount(c.Map, "linear_num_key_heads", maxHeads), keyDim: requiredCount(c.Map, "linear_key_head_dim", maxDim),
		kernel: requiredCount(c.Map, "linear_conv_kernel_dim", maxKernel), matrixElementSize: c.matrixElementSize(),
	}
	return append([]Group{c.attention().in(c.withMTP(full))}, r.groups(linear)...)
}

// kimiDeltaGroups reads Kimi Linear and Kimi-K3, whose lists count layers from 1.
func kimiDeltaGroups(c config) []Group {
	settings := c.Map.Map("linear_attn_config")
	settings.Require("full_attn_layers", "kda_layers")
	listedIn := func(key string) []int {
		numbers := wordsOf(settings, key)
		return layersWhere(c.layers, func(layer int) bool { return slices.Contains(numbers, strconv.Itoa(layer+1)) })
	}
	full, linear := listedIn("full_attn_layers"), listedIn("kda_layers")
	if !slices.Equal(slices.Sorted(slices.Values(slices.Concat(full, linear))), firstLayers(c.layers)) {
		settings.Failf("kda_layers", "each of the layers 1 to %d must be in either kda_layers or full_attn_layers", c.layers)
	}
	heads, dim := requiredCount(settings, "num_heads", maxHeads), requiredCount(settings, "head_dim", maxDim)
	r := recurrence{name: "linear", valueHeads: heads, valueDim: dim, keyHeads: heads, keyDim: dim,
		kernel: requiredCount(settings, "short_conv_kernel_size", maxKernel), matrixElementSize: float32Bytes}
	return append([]Group{c.attention().in(c.withMTP(full))}, r.groups(linear)...)
}

// The kinds of a Nemotron-H layer, as letters and as words.
var (
	mambaBlocks     = []string{"M", "mamba", "linear_attention"}
	attentionBlocks = []string{"*", "attention", fullType}
	expertBlocks    = []string{"E", "moe"}
	mlpBlocks       = []string{"-", "mlp"}
)

// blocksOf reads Nemotron-H's layers from whichever key has them.
func blocksOf(c config, prefix string) (blocks kinds, key string) {
	key = prefix + "layers_block_type"
	if c.Has(key) {
		return wordsOf(c.Map, key), key
	}
	key = prefix + "hybrid_override_pattern"
	return strings.Split(strings.Join(wordsOf(c.Map, key), ""), ""), key
}

// mambaGroups reads Nemotron-H, where a layer is only one of Mamba, attention, experts or an MLP.
func mambaGroups(c config) []Group {
	blocks, key := blocksOf(c, "")
	c.Require(key)
	blocks = blocks.checked(c.Map, key, c.layers, 0, slices.Concat(mambaBlocks, attentionBlocks, expertBlocks, mlpBlocks)...)
	dimKey := "head_dim"
	if !c.Has(dimKey) && c.Has("attention_head_dim") {
		dimKey = "attention_head_dim"
	}
	attention := c.attentionWith("num_key_value_heads", dimKey).in(blocks.layers(attentionBlocks...))
	if mtp, _ := blocksOf(c, "mtp_"); len(mtp.layers(attentionBlocks...)) == 1 && len(mtp.layers(mambaBlocks...)) == 0 {
		attention.Layers = c.withMTP(attention.Layers)
	}
	r := recurrence{
		name:       "Mamba",
		valueHeads: requiredCount(c.Map, "mamba_num_heads", maxHeads), valueDim: requiredCount(c.Map, "mamba_head_dim", maxDim),
		keyHeads: requiredCount(c.Map, "n_groups", maxHeads), keyDim: requiredCount(c.Map, "ssm_state_size", maxDim),
		kernel: requiredCount(c.Map, "conv_kernel", maxKernel), matrixElementSize: c.matrixElementSize(),
	}
	return append([]Group{attention}, r.groups(blocks.layers(mambaBlocks...))...)
}
