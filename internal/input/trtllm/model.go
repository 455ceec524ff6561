package trtllm

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

// isPlaceholder recognises what the published files leave for the user, such as <model_path>.
func isPlaceholder(value string) bool { return value == "" || strings.HasPrefix(value, "<") }

func (d *Deployment) readModel(file yamldoc.Map) {
	metadata, folder := file.Map("metadata"), file.Map("environment").Text("model_path")
	if !isPlaceholder(folder) {
		d.ModelPath = folder
	}
	for _, name := range []string{folder, metadata.Text("model_dir_name"), metadata.Text("model_name")} {
		if !isPlaceholder(name) {
			d.ModelNames = append(d.ModelNames, path.Base(name))
		}
	}
}

var (
	// From its precision on, a name describes the weights.
	precision = regexp.MustCompile(`(?i)[-_]((nv|mx)?fp\d+|bf16|int[48]|w\d+a\d+)([-_].*)?$`)
	// A release date, a tuning, or a count of experts or of active parameters.
	variant = regexp.MustCompile(`(?i)[-_](\d{4}|instruct|it|chat|thinking|base|a\d+b|\d+e)$`)
)

// PresetNames returns a model's name without its precision, and then without each
// ending that leaves its cache alone. Others stay, since DeepSeek-V3-Lite is not DeepSeek-V3.
func PresetNames(name string) (names []string) {
	for name = precision.ReplaceAllString(name, ""); !slices.Contains(names, name); name = variant.ReplaceAllString(name, "") {
		names = append(names, name)
	}
	return names
}
