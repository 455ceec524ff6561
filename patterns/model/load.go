package model

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

const (
	huggingFaceFile = "config.json"
	// A quantized model's files can list every expert of every layer.
	maxFileBytes = 16 << 20
	groupsAdvice = `state its cache's groups in a model file, as "ctperf kvcache --help" shows`
)

var fileFormat = yamldoc.Format{MaxBytes: maxFileBytes, Advice: "name a model file or a Hugging Face config.json"}

// Load returns a preset, named in any letter case, or reads a file: a model
// YAML, a Hugging Face config.json, or the folder that holds one. A preset comes
// before a file of the same name. An hf_quant_config.json beside a config.json is
// read with it. Show the model's Notes to the user.
//
// The model's cache is valid. Its HiddenSize is zero if a file does not give
// it, which Validate reports.
func Load(nameOrPath string) (Model, error) { return LoadSized(nameOrPath, 0) }

// LoadSized is Load for a cache whose elements take that many bytes, or the model's
// own if it is 0. With a size, a checkpoint whose precision Load refuses, such as
// NVFP4, gets only a note.
func LoadSized(nameOrPath string, elementSize int) (Model, error) {
	if err := within("the element size", elementSize, 0, maxElementSize); err != nil {
		return Model{}, err
	}
	if m, ok := presetNamed(nameOrPath); ok {
		m.ElementSize = cmp.Or(elementSize, m.ElementSize)
		return m, nil
	}
	path := nameOrPath
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return Model{}, unknownModel(nameOrPath)
	} else if err == nil && info.IsDir() {
		path = filepath.Join(path, huggingFaceFile)
	}
	file, err := yamldoc.LoadMap(path, fileFormat)
	if err != nil {
		return Model{}, err
	}
	m, err := fromFile(path, file, elementSize)
	if err != nil {
		return Model{}, err
	}
	m.Name = cmp.Or(m.Name, nameFromPath(path))
	return m, nil
}

func fromFile(path string, file yamldoc.Map, elementSize int) (Model, error) {
	switch {
	case file.Has("num_hidden_layers"), file.Has("text_config"), file.Has("model_type"), file.Has("architectures"):
		return fromHuggingFace(path, file, elementSize)
	case file.Has("strategy"), file.Has("runtime"):
		file.Failf("", "this describes a deployment, not a model")
		return Model{}, file.Err()
	case file.Has("quantization"):
		file.Failf("", "this describes a quantization, not a model; name the config.json beside it")
		return Model{}, file.Err()
	}
	m := fromModelFile(file)
	m.ElementSize = cmp.Or(elementSize, m.ElementSize)
	m.completeFromPreset()
	return m, m.checkRead(path, file)
}

// checkRead reports the problems of the file that m came from, or else those of m.
func (m Model) checkRead(path string, file yamldoc.Map) error {
	if err := file.Err(); err != nil {
		return err
	}
	if err := m.validateCache(); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func nameFromPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil && filepath.Base(path) == huggingFaceFile {
		return filepath.Base(filepath.Dir(absolute))
	}
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}
