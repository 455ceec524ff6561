// Package trtllm reads the YAML that describes a TensorRT-LLM disaggregated benchmark.
package trtllm

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

// A Deployment is what a file says about the traffic. A number that it leaves out is 0.
type Deployment struct {
	Prefill, Decode Workers
	GPUsPerNode     int
	// InputTokens is the benchmark's prompt, and MaxTokens the longest that prefill accepts.
	InputTokens, MaxTokens int
	// DecodeReuseIsOff says that decode workers are told to keep no prefixes.
	DecodeReuseIsOff bool
	// DecodeEP is the ranks of a decode worker that share one copy of the experts.
	DecodeEP int
	// ModelPath is the checkpoint's folder, and ModelNames are what the file calls the model.
	ModelPath  string
	ModelNames []string
	Cache      Cache
	Transfer   Transfer
	// Unused are the settings that bear on the traffic and have no field here.
	Unused []Unused
}

// Workers are the servers of one end.
type Workers struct {
	Count, TP, PP, CP int
	AttentionDP       bool
}

// Cache is what both ends must agree on.
type Cache struct {
	// The types are in lower case. "auto" is the checkpoint's own.
	Type, StateType string
	PageTokens      int
	// DraftTokens is how many tokens both ends predict ahead, with MTP layers.
	DraftTokens int
}

var fileFormat = yamldoc.Format{MaxBytes: 1 << 20, Advice: "name a TensorRT-LLM disaggregated benchmark YAML", PlainSpaces: true}

// Load reads a file. Its error has a line for each problem, with the place.
func Load(path string) (Deployment, error) {
	file, err := yamldoc.LoadMap(path, fileFormat)
	if err != nil {
		return Deployment{}, err
	}
	d := read(file)
	return d, file.Err()
}

func read(file yamldoc.Map) (d Deployment) {
	if !file.Has("worker_config") {
		file.Failf("", "this is no TensorRT-LLM disaggregated benchmark file, which has worker_config and hardware")
		return d
	}
	workers, hardware, benchmark := file.Map("worker_config"), file.Map("hardware"), file.Map("benchmark")
	if mode := benchmark.Text("mode"); mode == "ctx_only" || mode == "gen_only_no_context" {
		benchmark.Failf("mode", "in the mode %s no cache is transferred; use e2e", mode)
	}
	workers.Require("ctx", "gen")
	ctx, gen := workers.Map("ctx"), workers.Map("gen")
	d.Prefill, d.Decode = readWorkers(ctx, hardware.Count("num_ctx_servers")), readWorkers(gen, hardware.Count("num_gen_servers"))
	d.GPUsPerNode, d.InputTokens = hardware.Count("gpus_per_node"), benchmark.Count("input_length")
	d.DecodeEP = above(gen, "moe_expert_parallel_size", 0)
	d.MaxTokens = above(ctx, "max_seq_len", 0)
	d.DecodeReuseIsOff = gen.Map(cacheKey).Has("enable_block_reuse") && !gen.Map(cacheKey).IsOn("enable_block_reuse")
	d.readModel(file)
	d.Cache = readCache(ctx, gen)
	d.Transfer = readTransfer(ctx.Map(transceiverKey), gen.Map(transceiverKey))
	if file.Err() == nil {
		d.Unused = d.unused(file)
	}
	return d
}

func readWorkers(end yamldoc.Map, count int) Workers {
	return Workers{
		Count:       count,
		TP:          cmp.Or(end.Count("tensor_parallel_size"), 1),
		PP:          cmp.Or(end.Count("pipeline_parallel_size"), 1),
		CP:          cmp.Or(end.Count("context_parallel_size"), 1),
		AttentionDP: yamldoc.Parsed(end, "enable_attention_dp", input.ParseBool),
	}
}

const (
	cacheKey       = "kv_cache_config"
	transceiverKey = "cache_transceiver_config"
	speculativeKey = "speculative_config"
)

func readCache(ctx, gen yamldoc.Map) Cache {
	sender, receiver := ctx.Map(cacheKey), gen.Map(cacheKey)
	return Cache{
		Type:       agreed(sender, receiver, "dtype", typeName, "auto"),
		StateType:  agreed(sender, receiver, "mamba_ssm_cache_dtype", typeName, "auto"),
		PageTokens: agreed(sender, receiver, "tokens_per_block", yamldoc.Map.Count, 0),
		// Only the layers that both ends have are sent.
		DraftTokens: min(draftTokens(ctx.Map(speculativeKey)), draftTokens(gen.Map(speculativeKey))),
	}
}

func typeName(m yamldoc.Map, key string) string { return cmp.Or(strings.ToLower(m.Text(key)), "auto") }

// agreed reads a key that the ends cannot differ in. One end may leave it unset.
func agreed[T comparable](ctx, gen yamldoc.Map, key string, read func(yamldoc.Map, string) T, unset T) T {
	a, b := read(ctx, key), read(gen, key)
	if a == unset {
		return b
	}
	if b != unset && a != b {
		gen.Failf(key, "%s is %.64q at gen and %.64q at ctx; a cache can move only between workers that agree", key, gen.Text(key), ctx.Text(key))
	}
	return a
}

func isMTP(speculative yamldoc.Map) bool {
	return strings.EqualFold(speculative.Text("decoding_type"), "MTP")
}

func draftTokens(speculative yamldoc.Map) int {
	if !isMTP(speculative) {
		return 0
	}
	for _, key := range []string{"max_draft_len", "num_nextn_predict_layers"} {
		if speculative.Has(key) {
			return yamldoc.Parsed(speculative, key, parseCountOrZero)
		}
	}
	return 1
}

func parseCountOrZero(text string) (int, error) {
	if number, err := strconv.ParseFloat(text, 64); err == nil && number == 0 {
		return 0, nil
	}
	count, err := input.ParseCount(text)
	if err != nil {
		return 0, errors.New("not 0, and " + err.Error())
	}
	return count, nil
}
