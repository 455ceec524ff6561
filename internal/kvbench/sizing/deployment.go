// Package sizing works out the I/O size and batch size of a model's KV cache in
// a deployment, and prints them.
package sizing

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

// An Access is what one I/O covers.
type Access string

// A page of all a rank's layers, or of one.
const (
	Block Access = "block"
	Layer Access = "layer"
)

// A Medium is where a cache comes from or goes to.
type Medium string

// The media, by KVBench's names.
const (
	File   Medium = "file"
	Memory Medium = "memory"
	GPU    Medium = "gpu"
)

// A Precision names the type of the cache's elements.
type Precision string

// The parsers serve both files and flags.
var (
	ParseAccess    = input.OneOf(Block, Layer)
	ParseMedium    = input.OneOf(File, Memory, GPU)
	ParsePrecision = input.OneOf[Precision]("fp8", "fp8_e4m3", "fp8_e5m2", "int8", "fp16", "float16", "bf16", "bfloat16")
)

// ParseElementSize takes the bytes of an element, for the precision of that size.
func ParseElementSize(text string) (Precision, error) {
	switch text {
	case "1":
		return "fp8", nil
	case "2":
		return "fp16", nil
	}
	return "", errors.New("neither 1 nor 2")
}

// Bytes is the size of an element, or 0 if the precision is not set.
func (p Precision) Bytes() int {
	switch {
	case p == "":
		return 0
	case strings.HasSuffix(string(p), "16"):
		return 2
	}
	return 1
}

// A Deployment is what KVBench calls a model config. A zero field is not set.
type Deployment struct {
	File                string
	TP, PP              int
	Precision           Precision
	ISL, Requests       int
	PageSize            int
	Access              Access
	Source, Destination Medium

	// These only label the output.
	OSL                               int
	WeightPrecision, Hardware, Engine string
}

// over fills the fields that d does not set from base.
func (d Deployment) over(base Deployment) Deployment {
	return Deployment{
		File: cmp.Or(d.File, base.File), TP: cmp.Or(d.TP, base.TP), PP: cmp.Or(d.PP, base.PP),
		Precision: cmp.Or(d.Precision, base.Precision),
		ISL:       cmp.Or(d.ISL, base.ISL), Requests: cmp.Or(d.Requests, base.Requests),
		PageSize: cmp.Or(d.PageSize, base.PageSize), Access: cmp.Or(d.Access, base.Access),
		Source: cmp.Or(d.Source, base.Source), Destination: cmp.Or(d.Destination, base.Destination),
		OSL: cmp.Or(d.OSL, base.OSL), WeightPrecision: cmp.Or(d.WeightPrecision, base.WeightPrecision),
		Hardware: cmp.Or(d.Hardware, base.Hardware), Engine: cmp.Or(d.Engine, base.Engine),
	}
}

// Deployments reads the files and then what the globs match, each once, and
// lays flags over each. With neither, flags is the one deployment.
func Deployments(files, globs []string, flags Deployment) ([]Deployment, error) {
	paths := slices.Clone(files)
	for _, glob := range globs {
		matches, err := filepath.Glob(glob)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", glob, err)
		} else if len(matches) == 0 {
			return nil, fmt.Errorf("no file matches %q", glob)
		}
		paths = append(paths, matches...)
	}
	defaults := Deployment{TP: 1, PP: 1, Requests: 1}
	if len(paths) == 0 {
		return []Deployment{flags.over(defaults)}, nil
	}
	// A file that names no precision means fp8 to KVBench, so it does here.
	defaults.Precision = "fp8"
	var deployments []Deployment
	var problems []error
	seen := make(map[string]bool)
	for _, path := range paths {
		if clean := filepath.Clean(path); !seen[clean] {
			seen[clean] = true
			d, err := readDeployment(path)
			deployments, problems = append(deployments, flags.over(d).over(defaults)), append(problems, err)
		}
	}
	return deployments, errors.Join(problems...)
}

var fileFormat = yamldoc.Format{MaxBytes: 4 << 20, Advice: "a deployment has the keys strategy, runtime and system"}

func readDeployment(path string) (Deployment, error) {
	file, err := yamldoc.LoadMap(path, fileFormat)
	if err != nil {
		return Deployment{}, err
	}
	if file.Has("num_layers") || file.Has("num_hidden_layers") {
		file.Failf("", "this describes a model, not a deployment")
		return Deployment{}, file.Err()
	}
	file.Only("strategy", "runtime", "system")
	strategy, runtime, system := file.Map("strategy"), file.Map("runtime"), file.Map("system")
	strategy.Only("tp_size", "pp_size", "model_quant_mode", "kvcache_quant_mode")
	runtime.Only("isl", "osl", "num_requests")
	system.Only("hardware", "backend", "access_pattern", "page_size", "source", "destination")
	d := Deployment{
		File:            path,
		TP:              strategy.Count("tp_size"),
		PP:              strategy.Count("pp_size"),
		Precision:       yamldoc.Parsed(strategy, "kvcache_quant_mode", ParsePrecision),
		WeightPrecision: strategy.Text("model_quant_mode"),
		ISL:             runtime.Count("isl"),
		Requests:        runtime.Count("num_requests"),
		PageSize:        system.Count("page_size"),
		Access:          yamldoc.Parsed(system, "access_pattern", ParseAccess),
		Source:          yamldoc.Parsed(system, "source", ParseMedium),
		Destination:     yamldoc.Parsed(system, "destination", ParseMedium),
		Hardware:        system.Text("hardware"),
		Engine:          system.Text("backend"),
	}
	if runtime.IsOn("osl") {
		d.OSL = runtime.Count("osl")
	}
	return d, file.Err()
}

// InFile puts the deployment's file, if it has one, before an error.
func (d Deployment) InFile(err error) error {
	if err == nil || d.File == "" {
		return err
	}
	return fmt.Errorf("%s: %w", d.File, err)
}
