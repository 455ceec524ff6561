package model

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
)

// WriteYAML writes a model file that Load reads back as the same cache. The file
// always states groups, and has the Notes as comments. It lists the
// multi-token-prediction layers, but does not turn them on.
func (m Model) WriteYAML(w io.Writer) error {
	var lines []string
	for _, note := range m.Notes {
		lines = append(lines, "# "+text.Printable(note))
	}
	lines = append(lines, "model_name: "+strconv.Quote(m.Name))
	lines = append(lines, spellSettings([]setting{
		{"num_layers", m.Layers}, {"hidden_size", m.HiddenSize}, {"num_query_heads", m.Heads},
		{"element_size", m.ElementSize}, {"num_mtp_layers", m.MTPLayers},
		{"num_experts_per_token", m.Experts.PerToken}, {"num_moe_layers", m.Experts.Layers}, {"expert_width", m.Experts.Width},
	})...)
	lines = append(lines, "groups:")
	own, _ := splitMTP(m.Cache(), m.Layers)
	for _, g := range slices.Concat(own, m.allMTPGroups()) {
		lines = append(lines, "  - "+g.spell())
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}

func (g Group) spell() string {
	sizes := spellSettings([]setting{
		{"heads", g.Heads}, {"key_dim", g.KeyDim}, {"value_dim", g.ValueDim}, {"fixed_bytes", g.FixedBytes},
		{"state_bytes", int(g.StateBytes)}, {"matrix_elements", g.matrix.elements}, {"matrix_element_size", g.matrix.elementSize},
		{"window", g.Window}, {"chunk", g.Chunk}, {"compression", g.Compression},
	})
	return fmt.Sprintf("{name: %q, layers: [%s], %s}", g.Name, strings.Join(spellSpans(g.Layers), ", "), strings.Join(sizes, ", "))
}

type setting struct {
	key   string
	value int
}

// spellSettings leaves out the zeros, which are what a missing key means.
func spellSettings(settings []setting) (spelled []string) {
	for _, s := range settings {
		if s.value != 0 {
			spelled = append(spelled, fmt.Sprintf("%s: %d", s.key, s.value))
		}
	}
	return spelled
}

// spellSpans covers the layers with spans that markSpan reads, each as long as it can be.
func spellSpans(layers []int) (spans []string) {
	// Two layers are clearer apart than as a span.
	const maxStep, minCount = 6, 3
	left := make(map[int]bool)
	for _, layer := range layers {
		left[layer] = true
	}
	for _, first := range layers {
		if !left[first] {
			continue
		}
		count, step := 1, 1
		for trial := 1; trial <= maxStep; trial++ {
			n := 1
			for left[first+n*trial] {
				n++
			}
			if n > count && n >= minCount {
				count, step = n, trial
			}
		}
		for i := range count {
			delete(left, first+i*step)
		}
		span := strconv.Itoa(first)
		if count > 1 {
			span += "-" + strconv.Itoa(first+(count-1)*step)
		}
		if step > 1 {
			span += "/" + strconv.Itoa(step)
		}
		spans = append(spans, span)
	}
	return spans
}
