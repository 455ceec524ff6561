package model

import (
	"slices"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

// Values of layer_types.
const (
	fullType    = "full_attention"
	slidingType = "sliding_attention"
)

// windowOf is 0 if the config has no window, or switches it off.
func windowOf(config yamldoc.Map) int {
	switchedOn := yamldoc.Parsed(config, "use_sliding_window", input.ParseBool)
	if config.IsOn("sliding_window") && (switchedOn || !config.Has("use_sliding_window")) {
		return config.Count("sliding_window")
	}
	return 0
}

// readWindow reads which layers of a config.json slide. Families say it in
// different ways, and older ones only by their name.
func (m *Model) readWindow(config yamldoc.Map) {
	m.Window = windowOf(config)
	switch family := config.Text("model_type"); {
	case config.Has("layer_types"):
		m.readLayerTypes(config)
	case m.Window == 0:
	case config.Has("sliding_window_pattern"):
		period := min(config.Count("sliding_window_pattern"), maxLayers+1)
		m.slideWhere(func(layer int) bool { return period > 0 && (layer+1)%period != 0 })
	case config.Has("use_sliding_window") && config.Has("max_window_layers"):
		firstSliding := 0
		if config.IsOn("max_window_layers") {
			firstSliding = config.Count("max_window_layers")
		}
		m.slideWhere(func(layer int) bool { return layer >= firstSliding })
	case family == "gemma2", family == "gpt_oss":
		m.Sliding = []bool{true, false}
	case family == "mistral", family == "mixtral", family == "phi3", family == "starcoder2": // all slide
	case config.Has("max_position_embeddings") && config.Count("max_position_embeddings") <= m.Window:
		m.Window = 0
	default:
		config.Failf("sliding_window", "cannot size this cache: nothing says which layers use sliding_window; add layer_types")
	}
}

func (m *Model) slideWhere(slides func(layer int) bool) {
	for layer := range m.Layers {
		m.Sliding = append(m.Sliding, slides(layer))
	}
	if !slices.Contains(m.Sliding, true) {
		m.Window, m.Sliding = 0, nil
	}
}

func (m *Model) readLayerTypes(config yamldoc.Map) {
	types := perLayer(config, "layer_types", m.Layers, m.MTPLayers, fullType, slidingType)
	sliding := types.layers(slidingType)
	if m.Window == 0 && len(sliding) > 0 {
		config.Failf("layer_types", "layer_types has sliding layers, but sliding_window is missing or switched off")
	}
	slides := func(layer int) bool { return slices.Contains(sliding, layer) }
	if len(types) > m.Layers {
		extended := *m
		extended.Layers = len(types)
		extended.slideWhere(slides)
		_, m.mtpGroups = splitMTP(extended.Cache(), m.Layers)
	}
	m.slideWhere(slides)
}
