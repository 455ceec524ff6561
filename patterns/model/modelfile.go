package model

import (
	"cmp"
	"slices"

	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

// uniformKeys describe a cache whose layers all have the same heads.
var uniformKeys = []string{"query_head_dimension", "num_kv_heads", "gqa_num_queries_in_group",
	"mla_latent_vector_dimension", "rope_mla_dimension", "sliding_window", "layer_types", "sliding_layers"}

// fromModelFile reads KVBench's model YAML, and ctperf's additions to it. KVBench
// picks the layout by the model's name; here the keys decide, so any name will do.
func fromModelFile(file yamldoc.Map) Model {
	file.Only(slices.Concat(uniformKeys, []string{"model_name", "num_layers", "num_query_heads", "num_query_heads_with_mha",
		"embedding_dimension", "hidden_size", "num_model_params", "element_size", "groups", "num_mtp_layers",
		"num_experts_per_token", "num_moe_layers", "expert_width"})...)
	file.Require("num_layers")
	if !file.Has("num_query_heads_with_mha") {
		file.Require("num_query_heads")
	}
	m := Model{
		Name:        file.Text("model_name"),
		Layers:      countUpTo(file, "num_layers", maxLayers),
		HiddenSize:  countOfEither(file, "embedding_dimension", "hidden_size"),
		Heads:       countOfEither(file, "num_query_heads", "num_query_heads_with_mha"),
		ElementSize: cmp.Or(countUpTo(file, "element_size", maxElementSize), defaultElementSize),
		MTPLayers:   optionalCount(file, "num_mtp_layers", maxMTPLayers),
		Experts: Experts{
			PerToken: file.Count("num_experts_per_token"),
			Layers:   countUpTo(file, "num_moe_layers", maxLayers),
			Width:    countUpTo(file, "expert_width", maxHiddenSize),
		},
	}
	if file.Field("groups").Value != nil {
		m.readGroups(file)
	} else {
		m.readUniformKeys(file)
	}
	return m
}

func (m *Model) readUniformKeys(file yamldoc.Map) {
	if file.Has("mla_latent_vector_dimension") || file.Has("rope_mla_dimension") {
		file.Require("mla_latent_vector_dimension", "rope_mla_dimension")
		m.LatentDim = file.Count("mla_latent_vector_dimension") + file.Count("rope_mla_dimension")
	} else {
		file.Require("query_head_dimension")
		m.KVHeads, m.HeadDim = kvHeadsOf(file, m.Heads), file.Count("query_head_dimension")
	}
	m.Window = file.Count("sliding_window")
	switch {
	case file.Has("layer_types") && file.Has("sliding_layers"):
		file.Failf("sliding_layers", "sliding_layers and layer_types say the same thing; keep one")
	case file.Has("layer_types"):
		m.readLayerTypes(file)
	case file.Has("sliding_layers"):
		file.Require("sliding_window")
		sliding := layerSet(file, "sliding_layers", m.Layers, m.Layers)
		m.slideWhere(func(layer int) bool { return slices.Contains(sliding, layer) })
	case m.Window > 0:
		file.Failf("sliding_window", "sliding_window needs layer_types or sliding_layers, to say which layers slide")
	}
}

// completeFromPreset fills in what KVBench's files lack. Most omit the hidden
// size, and heads × head dim often is not it.
func (m *Model) completeFromPreset() {
	preset, ok := presetNamed(m.Name)
	if !ok || preset.Layers != m.Layers || preset.Heads != m.Heads {
		return
	}
	m.HiddenSize = cmp.Or(m.HiddenSize, preset.HiddenSize)
	m.Experts = cmp.Or(m.Experts, preset.Experts)
	if len(m.Groups) > 0 {
		return
	}
	if len(preset.Groups) == 0 {
		m.MTPLayers = cmp.Or(m.MTPLayers, preset.MTPLayers)
		return
	}
	m.Notes = append(m.Notes, "the model file gives every layer the same heads, but the preset "+preset.Name+" has groups that differ; the sizes follow the file")
}

// countOfEither reads a number that goes by two keys.
func countOfEither(file yamldoc.Map, key, synonym string) int {
	a, b := file.Count(key), file.Count(synonym)
	if a != 0 && b != 0 && a != b {
		file.Failf(synonym, "%s is %d but %s is %d; keep one", synonym, b, key, a)
	}
	return max(a, b)
}

func kvHeadsOf(file yamldoc.Map, heads int) int {
	const groupKey = "gqa_num_queries_in_group"
	kvHeads, group := file.Count("num_kv_heads"), file.Count(groupKey)
	switch {
	case !file.Has(groupKey) && !file.Has("num_kv_heads"):
		file.Failf("", "num_kv_heads is missing, and so is %s, which would give it", groupKey)
	case group == 0 || heads == 0:
	case heads%group != 0:
		file.Failf(groupKey, "%d query heads do not make whole groups of %d", heads, group)
	case kvHeads != 0 && kvHeads != heads/group:
		file.Failf(groupKey, "groups of %d make %d KV heads, but num_kv_heads is %d", group, heads/group, kvHeads)
	default:
		return heads / group
	}
	return kvHeads
}
