package model

// Load returns a preset.
func Load(nameOrPath string) (Model, error) {
	if m, ok := presetNamed(nameOrPath); ok {
		return m, nil
	}
	return Model{}, unknownModel(nameOrPath)
}
