package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

// A config is the part of a config.json that describes the language model.
type config struct {
	yamldoc.Map
	// nested is whether that part is a text_config, which leaves out what equals
	// its family's defaults. Those are in code, so nothing may be assumed.
	nested bool
	// family is its model_type, or else that of the whole file.
	family                               string
	layers, mtpLayers, hiddenSize, heads int
}

func fromHuggingFace(path string, file yamldoc.Map, elementSize int) (Model, error) {
	c := configOf(file)
	m := Model{Layers: c.layers, MTPLayers: c.mtpLayers, HiddenSize: c.hiddenSize, Heads: c.heads,
		ElementSize: defaultElementSize, Experts: expertsOf(c)}
	l := layoutOf(c)
	c.refuseWhatIsNot(l)
	if file.Err() == nil {
		m.readLayout(c, l)
	}
	if err := m.checkRead(path, file); err != nil {
		return Model{}, fmt.Errorf("%w\nto size this model, %s", err, groupsAdvice)
	}
	if err := m.chooseElementSize(path, file, c, elementSize); err != nil {
		return Model{}, err
	}
	modelTypes := []string{file.Text("model_type"), c.family}
	if i := slices.IndexFunc(modelTypes, func(name string) bool { return !l.isChecked(name) }); i >= 0 {
		m.Notes = append(m.Notes, uncheckedNote(modelTypes[i], m))
	}
	return m, nil
}

func (m *Model) readLayout(c config, l layout) {
	if l.groups == nil {
		m.readUniform(c)
		return
	}
	m.Groups, m.mtpGroups = splitMTP(l.groups(c), m.Layers)
	if len(m.Groups) == 0 && c.Err() == nil {
		c.Failf(l.key, "no layer of this model keeps a cache")
	}
}

func configOf(file yamldoc.Map) config {
	c := config{Map: file, nested: file.Has("text_config")}
	if c.nested {
		c.Map = file.Map("text_config")
	}
	c.family = cmp.Or(c.Text("model_type"), file.Text("model_type"))
	if c.Has("layers_block_type") && !c.Has("num_hidden_layers") {
		c.layers = min(len(c.Items("layers_block_type")), maxLayers)
	} else {
		c.layers = requiredCount(c.Map, "num_hidden_layers", maxLayers)
	}
	c.hiddenSize = requiredCount(c.Map, "hidden_size", maxHiddenSize)
	c.heads = requiredCount(c.Map, "num_attention_heads", maxHeads)
	for _, key := range []string{"num_mtp_modules", "num_nextn_predict_layers", "mtp_num_hidden_layers"} {
		c.mtpLayers = cmp.Or(c.mtpLayers, optionalCount(c.Map, key, maxMTPLayers))
	}
	return c
}

// perLayer reads a list with one of the known words for each layer.
func (c config) perLayer(key string, known ...string) kinds {
	return perLayer(c.Map, key, c.layers, c.mtpLayers, known...)
}

// withMTP adds the MTP layers to some layers.
func (c config) withMTP(layers []int) []int {
	own := slices.DeleteFunc(slices.Clone(layers), func(layer int) bool { return layer >= c.layers })
	return append(own, firstLayers(c.layers + c.mtpLayers)[c.layers:]...)
}

// attention returns the group that the usual keys describe, with no layers.
func (c config) attention() Group {
	if c.Has("kv_lora_rank") {
		return Group{Name: latentName, Heads: 1, KeyDim: c.Count("kv_lora_rank") + requiredCount(c.Map, "qk_rope_head_dim", maxDim)}
	}
	return c.attentionWith("num_key_value_heads", "head_dim")
}

// attentionWith reads grouped-query attention from the given keys.
func (c config) attentionWith(headsKey, dimKey string) Group {
	if c.nested {
		c.Require(headsKey)
	}
	dim := c.Count(dimKey)
	if !c.Has(dimKey) {
		// These families' heads are not hidden ÷ heads wide, and their configs may omit them.
		ownWidth := slices.ContainsFunc([]string{"gemma", "qwen3", "gpt_oss", "minimax", "nemotron_h", "mimo_v2"},
			func(prefix string) bool { return strings.HasPrefix(c.family, prefix) })
		if c.hiddenSize%c.heads != 0 || ownWidth {
			c.Failf(dimKey, "%s is missing, and for this model it is not hidden_size ÷ num_attention_heads", dimKey)
		}
		dim = c.hiddenSize / c.heads
	}
	return Group{Name: attentionName, Heads: cmp.Or(c.Count(headsKey), c.heads), KeyDim: dim, ValueDim: cmp.Or(c.Count("v_head_dim"), dim)}
}

// readUniform reads a model whose layers differ at most in their window.
func (m *Model) readUniform(c config) {
	switch g := c.attention(); {
	case g.Name == latentName:
		m.LatentDim = g.KeyDim
	case g.ValueDim != g.KeyDim:
		c.Failf("v_head_dim", "cannot size this cache: v_head_dim is %d and keys are %d wide, with no kv_lora_rank", g.ValueDim, g.KeyDim)
	default:
		m.KVHeads, m.HeadDim = g.Heads, g.KeyDim
	}
	if c.Has("attn_type_list") {
		c.perLayer("attn_type_list", "1") // 0 is lightning attention
	}
	m.readWindow(c.Map)
}
