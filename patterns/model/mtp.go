package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
)

// WithMTP returns the model with that many of its multi-token-prediction layers
// turned on, in groups of their own, and the others off. The count is of layers
// and not of draft tokens: an engine can run one layer for several.
func (m Model) WithMTP(layers int) (Model, error) {
	switch {
	case layers < 0:
		return Model{}, fmt.Errorf("the number of MTP layers is %d, and cannot be negative", layers)
	case layers > 0 && m.MTPLayers == 0:
		return Model{}, fmt.Errorf("the model %.64q has no multi-token-prediction layers", m.Name)
	case layers > m.MTPLayers:
		return Model{}, fmt.Errorf("the model %.64q has %s, not %d; count the layers, not the draft tokens",
			m.Name, text.Count(m.MTPLayers, "multi-token-prediction layer"), layers)
	case layers == 0 && len(m.Groups) == 0:
		return m, nil
	}
	m.mtpGroups = m.allMTPGroups()
	own, _ := splitMTP(m.Cache(), m.Layers)
	added, _ := splitMTP(m.mtpGroups, m.Layers+layers)
	for i := range layers {
		if !slices.ContainsFunc(added, func(g Group) bool { return slices.Contains(g.Layers, m.Layers+i) }) {
			return Model{}, fmt.Errorf("the model %.64q does not say what its multi-token-prediction layer %d keeps; %s", m.Name, m.Layers+i, groupsAdvice)
		}
	}
	m.Groups = slices.Concat(own, added)
	return m, m.validateGroups()
}

// allMTPGroups are the groups of the MTP layers, whether they are on or off.
func (m Model) allMTPGroups() []Group {
	if len(m.Groups) > 0 || m.Window > 0 || len(m.mtpGroups) > 0 {
		return m.mtpGroups
	}
	// All the model's layers are alike, and so is an MTP layer.
	_, mtp := splitMTP([]Group{m.MainGroup().in(firstLayers(m.Layers + m.MTPLayers))}, m.Layers)
	return mtp
}

// splitMTP parts the groups at the first MTP layer, and drops those with no layers.
func splitMTP(groups []Group, first int) (own, mtp []Group) {
	for _, g := range groups {
		at, _ := slices.BinarySearch(g.Layers, first)
		if at > 0 {
			own = append(own, g.in(g.Layers[:at:at]))
		}
		if at < len(g.Layers) {
			g.Name = "MTP " + strings.TrimPrefix(g.Name, "MTP ")
			mtp = append(mtp, g.in(g.Layers[at:]))
		}
	}
	return own, mtp
}
