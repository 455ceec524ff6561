package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/trtllm"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns/generate"
	"github.com/ctperf/ctperf/patterns/model"
)

// A deploymentFile gives the flags their defaults.
type deploymentFile struct {
	path string
	trtllm.Deployment
	// bounceRule says which flows TensorRT-LLM bounces, if not all.
	bounceRule string
}

// unlessGiven sets the value of a flag that the user left out. A zero value changes nothing.
func unlessGiven[T comparable](f *generateFlags, flag string, target *T, value T) {
	var unset T
	if value != unset && !f.has(flag) {
		*target = value
	}
}

// readDeployment takes from the file what does not depend on the model.
func (f *generateFlags) readDeployment() (err error) {
	file := &f.file
	if file.Deployment, err = trtllm.Load(file.path); err != nil {
		return err
	}
	f.prefill.orFile(f, &f.deployment.Prefill, file.Prefill)
	if !f.storage.Only {
		f.decode.orFile(f, &f.deployment.Decode, file.Decode)
	}
	unlessGiven(f, "ppn", &f.gpusPerNode, file.GPUsPerNode)
	if file.InputTokens > 0 {
		unlessGiven(f, "isl-mean", &f.prompts.Mean, file.InputTokens)
		if !f.has("isl-scale") {
			f.prompts.Deviation = 0
		}
	} else if f.mode() == randomMode && !f.has("isl-mean") {
		return fmt.Errorf("%s has no benchmark.input_length; give --isl-mean or --trace", text.Printable(file.path))
	}
	return nil
}

func (e *endFlags) orFile(f *generateFlags, pool *generate.Pool, w trtllm.Workers) {
	if !f.has(e.nodesFlag()) {
		unlessGiven(f, e.workersFlag(), &e.workers, w.Count)
	}
	unlessGiven(f, e.name+"-tp", &pool.TP, w.TP)
	unlessGiven(f, e.name+"-pp", &pool.PP, w.PP)
	unlessGiven(f, e.name+"-cp", &pool.CP, w.CP)
	unlessGiven(f, e.name+"-attention-dp", &pool.AttentionDP, w.AttentionDP && !f.has("no-"+e.name+"-attention-dp"))
}

// model is the checkpoint that the file names if it is on this host, or else a preset of its name.
func (file *deploymentFile) model(elementSize int) (m model.Model, err error) {
	if exists(file.ModelPath) {
		return model.LoadSized(file.ModelPath, elementSize)
	}
	const remedy = "give --model, with a preset or the model's config.json"
	if len(file.ModelNames) == 0 {
		return m, fmt.Errorf("%s does not name its model; %s", text.Printable(file.path), remedy)
	}
	for i, name := range file.ModelNames {
		candidates := trtllm.PresetNames(name)
		at := slices.IndexFunc(candidates, isPreset)
		if at < 0 {
			continue
		}
		m, err = model.Load(candidates[at])
		if i > 0 && file.ModelPath != "" {
			m.Notes = append(m.Notes, fmt.Sprintf("%s: model_path %.200q is not on this host, so the model is the metadata's, %s", file.path, file.ModelPath, m.Name))
		}
		return m, err
	}
	// The last name is the plainest.
	plain := trtllm.PresetNames(file.ModelNames[len(file.ModelNames)-1])
	nearest, _ := input.Nearest(plain[len(plain)-1], model.Presets())
	return m, fmt.Errorf("%s: the model %.200q is no preset, and is not on this host; %s; the nearest presets are %s",
		text.Printable(file.path), file.ModelNames[0], remedy, strings.Join(nearest[:3], ", "))
}

func isPreset(name string) bool {
	return slices.ContainsFunc(model.Presets(), func(preset string) bool { return input.Fold(preset) == input.Fold(name) })
}

// typeSizes has 0 for the checkpoint's own type.
var typeSizes = map[string]int{
	"auto": 0, "fp8": 1, "fp8_e4m3": 1, "float8_e4m3fn": 1, "int8": 1, "bf16": 2, "bfloat16": 2, "fp16": 2, "float16": 2, "half": 2, "fp32": 4, "float32": 4,
}

// sizeOrFile takes the size of a type that the file names, unless the flag was given.
func (f *generateFlags) sizeOrFile(flag string, target *int, key, typeName string) error {
	size, known := typeSizes[typeName]
	if !known && !f.has(flag) {
		return fmt.Errorf("%s: cannot size a cache whose %s is %.64q; give --%s, with a --model file that states the cache's groups if no whole size fits",
			text.Printable(f.file.path), key, typeName, flag)
	}
	unlessGiven(f, flag, target, size)
	return nil
}

// applyDeployment takes from the file what depends on the model.
func (a *app) applyDeployment(f *generateFlags, m model.Model) error {
	file := &f.file
	if source := cmp.Or(f.model, file.ModelPath); f.custom.ElementSize == 0 && (isPreset(source) || !exists(source)) {
		a.console.Notice(fmt.Sprintf("%s: the cache's dtype is the checkpoint's own, and %d bytes an element are assumed; "+
			"if its cache is FP8, give --dtype-size 1, or its folder as --model", file.path, m.ElementSize))
	}
	if slices.ContainsFunc(m.Cache(), func(g model.Group) bool { return g.StateBytes > 0 && g.Compression <= 1 }) {
		if err := f.sizeOrFile("state-dtype-size", &f.stateSize, "mamba_ssm_cache_dtype", file.Cache.StateType); err != nil {
			return err
		} else if f.stateSize == 0 {
			a.console.Notice(file.path + " does not give mamba_ssm_cache_dtype, so the state has the model's own precision; " +
				"TensorRT-LLM keeps some in 16 bits, as --state-dtype-size 2 does")
		}
	}
	// A checkpoint with fewer MTP layers than draft tokens runs the same ones again.
	unlessGiven(f, "mtp-layers", &f.mtpLayers, min(file.Cache.DraftTokens, m.MTPLayers))
	a.noticeUnused(f, m)
	return f.expertsOrFile()
}

// expertsOrFile keeps each expert-parallel group within a decode worker, as TensorRT-LLM does.
func (f *generateFlags) expertsOrFile() error {
	if !f.experts.on || f.has("decode-ep") {
		return nil
	} else if f.file.DecodeEP == 1 {
		return fmt.Errorf("%s has a moe_expert_parallel_size of 1 at gen, so its decode ranks have no all-to-all; drop --expert-background, or give --decode-ep",
			text.Printable(f.file.path))
	}
	pool := f.deployment.Decode
	f.experts.parallel.GroupSize = cmp.Or(f.file.DecodeEP, pool.TP*pool.CP)
	return nil
}

func (a *app) noticeUnused(f *generateFlags, m model.Model) {
	file := &f.file
	unused := file.Unused
	add := func(key, instead string) {
		unused = append(unused, trtllm.Unused{Keys: []string{key}, Instead: instead})
	}
	if file.Cache.DraftTokens > 0 && m.MTPLayers == 0 && !f.has("mtp-layers") {
		add("speculative_config", "ctperf knows of no MTP layers in "+m.Name)
	}
	if file.DecodeEP > 1 && !f.experts.on {
		add("moe_expert_parallel_size", "--expert-background adds the decode ranks' all-to-all")
	}
	if file.DecodeReuseIsOff && f.has("decode-cache") {
		add("enable_block_reuse", "the file turns it off at gen, and --decode-cache turns it on")
	}
	if len(unused) > 0 {
		a.console.Notice(file.path + " has settings that bear on the traffic and are not used:")
	}
	for _, settings := range unused {
		a.console.Notice("  " + settings.String())
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func withFile(path string, err error) error {
	if path == "" || err == nil {
		return err
	}
	return fmt.Errorf("%s: %s", text.Printable(path), strings.ReplaceAll(err.Error(), "\n", "; "))
}
