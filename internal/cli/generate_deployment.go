package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/input/trtllm"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns/generate"
	"github.com/ctperf/ctperf/patterns/model"
)

// A deploymentFile gives the flags their defaults.
type deploymentFile struct {
	path string
	trtllm.Deployment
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
func (file *deploymentFile) model() (m model.Model, err error) {
	if exists(file.ModelPath) {
		return model.Load(file.ModelPath)
	}
	for _, name := range file.PresetNames() {
		if m, err := model.Load(name); err == nil {
			return m, nil
		}
	}
	const remedy = "give --model, with a preset or the model's config.json"
	if len(file.ModelNames) == 0 {
		return m, fmt.Errorf("%s does not name its model; %s", text.Printable(file.path), remedy)
	}
	return m, fmt.Errorf("%s: the model %.200q is no preset, and is not on this host; %s", text.Printable(file.path), file.ModelNames[0], remedy)
}

// elementSize returns 0 if the cache has the checkpoint's own type.
func (file *deploymentFile) elementSize() (int, error) {
	switch file.Cache.Type {
	case "auto":
		return 0, nil
	case "fp8", "fp8_e4m3", "float8_e4m3fn", "int8":
		return 1, nil
	case "bf16", "bfloat16", "fp16", "float16", "half":
		return 2, nil
	}
	return 0, fmt.Errorf("%s: cannot size a cache whose dtype is %.64q; give --dtype-size, with a --model file that states the cache's groups if no whole size fits",
		text.Printable(file.path), file.Cache.Type)
}

// applyDeployment takes from the file what depends on the model.
func (a *app) applyDeployment(f *generateFlags, m model.Model) (err error) {
	file := &f.file
	if !f.has("dtype-size") {
		if f.custom.ElementSize, err = file.elementSize(); err != nil {
			return err
		}
		if f.custom.ElementSize == 0 && !exists(cmp.Or(f.model, file.ModelPath)) {
			a.console.Notice(fmt.Sprintf("%s: the cache's dtype is the checkpoint's own, and %d bytes an element are assumed; "+
				"if its cache is FP8, give --dtype-size 1, or its folder as --model", file.path, m.ElementSize))
		}
	}
	if slices.ContainsFunc(m.Cache(), func(g model.Group) bool { return g.StateBytes > 0 && g.Compression <= 1 }) {
		a.console.Notice(fmt.Sprintf("the state of %s is sized as `ctperf kvcache --groups` shows; TensorRT-LLM keeps some models' states in 16 bits, "+
			"which halves them, and a --model file can say so", m.Name))
	}
	// A checkpoint with fewer MTP layers than draft tokens runs the same ones again.
	unlessGiven(f, "mtp-layers", &f.mtpLayers, min(file.Cache.DraftTokens, m.MTPLayers))
	unused := file.Unused
	if file.Cache.DraftTokens > 0 && m.MTPLayers == 0 && !f.has("mtp-layers") {
		unused = append(unused, trtllm.Unused{Keys: []string{"speculative_config"}, Instead: "ctperf knows of no MTP layers in " + m.Name})
	}
	if f.experts.on {
		unlessGiven(f, "decode-ep", &f.experts.parallel.GroupSize, file.DecodeEP)
	} else if file.DecodeEP > 0 {
		unused = append(unused, trtllm.Unused{Keys: []string{"moe_expert_parallel_size"}, Instead: "--expert-background adds the decode ranks' all-to-all"})
	}
	if len(unused) > 0 {
		a.console.Notice(file.path + " has settings that bear on the traffic and are not used:")
	}
	for _, settings := range unused {
		a.console.Notice("  " + settings.String())
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// These are TensorRT-LLM's defaults.
const (
	trtllmPageTokens           = 32
	trtllmCompressedPageTokens = 128
	trtllmPackingBuffer        = 512 << 20
)

// pagingOrFile lays the pages out as TensorRT-LLM's transceivers send them. Between
// ranks of equal heads a descriptor is a page of all layers. Otherwise it is one layer's keys or values.
func (f *generateFlags) pagingOrFile(d *generate.Deployment) {
	p, groups, transfer := &d.Paging, d.Model.Cache(), f.file.Transfer
	page := trtllmPageTokens
	if slices.ContainsFunc(groups, func(g model.Group) bool { return g.Compression > 1 }) {
		page = trtllmCompressedPageTokens
	}
	unlessGiven(f, "page-size", &p.Tokens, cmp.Or(f.file.Cache.PageTokens, page))
	sliced := slices.ContainsFunc(groups, func(g model.Group) bool {
		return g.StateBytes == 0 && d.Prefill.HeadsPerRank(g) != d.Decode.HeadsPerRank(g)
	})
	unlessGiven(f, "access-pattern", &p.SpansLayers, !sliced)
	unlessGiven(f, "split-kv", &p.SplitKV, sliced && !f.has("no-split-kv"))
	if f.has("bounce-size") {
		return
	}
	p.BounceSize = transfer.BounceSize
	if transfer.Packed {
		p.BounceSize = cmp.Or(int64(transfer.BufferTokens)*d.Model.BytesPerToken(), trtllmPackingBuffer)
	}
	if transfer.MinPages > 0 && d.Model.StateBytes() == 0 {
		transfer.MinDescriptors = transfer.MinPages * descriptorsOfAPage(d)
	}
	unlessGiven(f, "bounce-min-blocks", &p.BounceMinBlocks, transfer.MinDescriptors)
}

// descriptorsOfAPage counts what a flow has for each of TensorRT-LLM's pages, which span a group's layers.
func descriptorsOfAPage(d *generate.Deployment) int {
	g, count := d.Model.MainGroup(), 1
	if !d.Paging.SpansLayers {
		count = max(1, len(g.Layers)/max(d.Prefill.PP, d.Decode.PP))
	}
	if d.Paging.SplitKV && g.ValueDim > 0 {
		count *= 2
	}
	return count
}

func withFile(path string, err error) error {
	if path == "" || err == nil {
		return err
	}
	return fmt.Errorf("%s: %s", text.Printable(path), strings.ReplaceAll(err.Error(), "\n", "; "))
}
