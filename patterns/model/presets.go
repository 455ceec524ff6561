package model

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

//go:embed presets.yaml
var presetsYAML string

// presetFiles has a model file under each name. It is parsed afresh, so that a
// caller's changes to one model reach nobody else.
func presetFiles() yamldoc.Map {
	files, err := yamldoc.ReadMap("presets.yaml", strings.NewReader(presetsYAML), fileFormat)
	if err != nil {
		panic(err)
	}
	return files
}

// Presets returns the names that Load knows without a file.
func Presets() []string { return presetNames(presetFiles()) }

func presetNames(files yamldoc.Map) (names []string) {
	for _, f := range files.Fields() {
		names = append(names, f.Name)
	}
	return names
}

func presetNamed(name string) (Model, bool) {
	files := presetFiles()
	for _, preset := range presetNames(files) {
		if input.Fold(preset) != input.Fold(name) {
			continue
		}
		m := fromModelFile(files.Map(preset))
		if err := files.Err(); err != nil {
			panic(err)
		}
		m.Name = preset
		return m, true
	}
	return Model{}, false
}

func unknownModel(name string) error {
	nearest, _ := input.Nearest(name, Presets())
	return fmt.Errorf("the model %.200q is neither a preset nor a file; the nearest presets are %s", name, strings.Join(nearest[:3], ", "))
}
