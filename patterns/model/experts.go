package model

import (
	"cmp"
	"slices"
	"strings"
)

// Experts is what sizes the all-to-all of a mixture-of-experts (MoE) model. A
// field is zero if the model is dense, or if its file does not say.
type Experts struct {
	// PerToken is how many routed experts a token goes to in a layer: the top-k.
	PerToken int
	// Layers counts the layers that have experts.
	Layers int
	// Width is the elements of a token as it goes to an expert, if the model
	// projects it down first. Zero means the hidden size.
	Width int
}

// expertsOf refuses nothing, since these keys do not bear on the cache.
func expertsOf(c config) Experts {
	perToken := cmp.Or(c.number("num_experts_per_tok"), c.number("num_experts_per_token"), c.number("experts_per_token"),
		c.number("top_k_experts"), c.number("moe_top_k"))
	if perToken == 0 {
		return Experts{}
	}
	width := cmp.Or(c.number("moe_latent_size"), c.number("routed_expert_hidden_size"))
	return Experts{PerToken: perToken, Layers: expertLayers(c), Width: min(width, c.hiddenSize)}
}

// number is 0 for anything but a positive number.
func (c config) number(key string) (n int) {
	if c.Has(key) && c.Field(key).Value.Decode(&n) == nil {
		return max(n, 0)
	}
	return 0
}

// expertLayers is 0 if the config places dense layers in a way that it does not know.
func expertLayers(c config) int {
	if blocks, _ := blocksOf(c, ""); len(blocks) == c.layers {
		return len(blocks.layers(expertBlocks...))
	}
	for _, key := range []string{"mlp_layer_types", "moe_layer_freq"} {
		if types := wordsOf(c.Map, key); len(types) == c.layers && c.layers > 1 {
			return len(types.layers("sparse", "1"))
		}
	}
	for _, key := range []string{"moe_layers_enum", "moe_layers"} {
		if listed := strings.Join(wordsOf(c.Map, key), ","); strings.Contains(listed, ",") {
			return min(c.layers, 1+strings.Count(listed, ","))
		}
	}
	if step := c.number("interleave_moe_layer_step"); step > 0 && !c.IsOn("moe_layers") {
		return c.layers / step
	}
	interleaved := slices.ContainsFunc([]string{
		"moe_layer_freq", "decoder_sparse_step", "moe_layer_interval", "mlp_only_layers", "mlp_layer_types", "moe_layers", "num_dense_layers",
	}, func(key string) bool { return c.IsOn(key) && (c.number(key) != 1 || key == "num_dense_layers") })
	dense := c.number("first_k_dense_replace")
	if interleaved || dense == 0 && c.IsOn("first_k_dense_replace") {
		return 0
	}
	return max(c.layers-dense, 0)
}
