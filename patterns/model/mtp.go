package model

// WithMTP returns the model with that many multi-token-prediction layers turned on.
func (m Model) WithMTP(layers int) (Model, error) {
	groups := m.Cache()
	added := groups[0]
	added.Name, added.Layers = "MTP "+added.Name, nil
	for i := range layers {
		added.Layers = append(added.Layers, m.Layers+i)
	}
	m.Groups = append(groups[:len(groups):len(groups)], added)
	return m, nil
}
