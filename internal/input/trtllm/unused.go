package trtllm

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

// Unused is some settings that a Deployment leaves out for one reason.
type Unused struct {
	Keys []string
	// Instead says what ctperf does, or how to get the setting's effect.
	Instead string
}

func (u Unused) String() string { return strings.Join(u.Keys, ", ") + ": " + u.Instead }

// on returns those of the keys that are switched on in any of the mappings.
func on(maps []yamldoc.Map, keys ...string) []string {
	return slices.DeleteFunc(keys, func(key string) bool {
		return !slices.ContainsFunc(maps, func(m yamldoc.Map) bool {
			if !m.IsOn(key) {
				return false
			}
			value := yamldoc.Target(m.Field(key).Value).Value
			number, err := strconv.ParseFloat(value, 64)
			return (err != nil || number != 0) && value != "auto" && !strings.HasPrefix(value, "<")
		})
	})
}

func (d *Deployment) unused(file yamldoc.Map) []Unused {
	benchmark, workers := []yamldoc.Map{file.Map("benchmark")}, file.Map("worker_config")
	ctx, gen := workers.Map("ctx"), workers.Map("gen")
	ends := []yamldoc.Map{ctx, gen}
	within := func(key string) []yamldoc.Map { return []yamldoc.Map{ctx.Map(key), gen.Map(key)} }
	all := []Unused{
		{on(benchmark, "concurrency_list", "multi_round"), "--num-user-requests and --rate, or a --trace, say how many requests arrive and when"},
		{on(benchmark, "dataset_file", "benchmark_ratio", "benchmark_client"), "the lengths are input_length, or those of --isl-scale or a --trace"},
		{prefillBatching(ctx), "a prefill worker takes one request at a time, unless you give --batch-size"},
		{on([]yamldoc.Map{gen.Map(cacheKey)}, "enable_block_reuse"), "only --decode-cache, with a --trace, makes decode workers keep prefixes"},
		{on([]yamldoc.Map{ctx.Map(cacheKey)}, "enable_block_reuse"), "the estimate of the prefill time counts every token"},
		{on(ends, "pp_partition", "cp_config"), "layers and tokens are split into nearly equal runs"},
		{slices.Concat(on(within(cacheKey), "max_attention_window"), on(ends, "sparse_attention_config", "num_hidden_layers"), otherDrafts(ends)),
			"the cache may have another size than the one below; a --model file can state its groups"},
		{d.unusedOfTransceiver(within(transceiverKey)), "ctperf does not imitate this part of the cache transceiver"},
		{on(within(transceiverKey), "backend"), "choose it with --transport when you run"},
		{variables(file.Map("environment")), "UCX's, NIXL's and libfabric's variables count if you set them when you run; TensorRT-LLM's own do not"},
	}
	if d.GPUsPerNode > 0 {
		all = append(all, Unused{[]string{"gpus_per_node"}, fmt.Sprintf("your launcher places the ranks; TensorRT-LLM gives each worker its own nodes of %d GPUs", d.GPUsPerNode)})
	}
	return slices.DeleteFunc(all, func(u Unused) bool { return len(u.Keys) == 0 })
}

// above returns 0 unless a key's number is above the least. It refuses nothing,
// since -1 and auto stand for defaults.
func above(m yamldoc.Map, key string, least int) int {
	if number, _ := strconv.Atoi(m.Text(key)); number > least {
		return number
	}
	return 0
}

func prefillBatching(ctx yamldoc.Map) []string {
	keys := on([]yamldoc.Map{ctx}, "enable_chunked_prefill")
	if above(ctx, "max_batch_size", 1) > 0 {
		keys = append(keys, "max_batch_size")
	}
	return keys
}

// otherDrafts finds speculation other than MTP, whose draft model can have a cache of its own.
func otherDrafts(ends []yamldoc.Map) []string {
	if slices.ContainsFunc(ends, func(end yamldoc.Map) bool { return end.IsOn(speculativeKey) && !isMTP(end.Map(speculativeKey)) }) {
		return []string{speculativeKey}
	}
	return nil
}

// unusedOfTransceiver lists what is not known to be used, so that new settings show up too.
func (d *Deployment) unusedOfTransceiver(ends []yamldoc.Map) (keys []string) {
	used := []string{"backend", "transceiver_runtime"}
	if d.Transfer.Packed {
		used = append(used, "max_tokens_in_buffer")
	} else if d.Transfer.BounceSize > 0 {
		used = append(used, "kv_cache_bounce_size_mb", "agent_bounce_buffer_enable", "agent_bounce_params", "min_descriptor_count", "max_average_descriptor_size")
	}
	if d.Transfer.MinDescriptors > 0 {
		ends = append(ends, ends[0].Map("agent_bounce_params"))
	}
	for _, end := range ends {
		for _, f := range end.Fields() {
			if !slices.Contains(used, f.Name) && !strings.HasSuffix(f.Name, "_ms") && !slices.Contains(keys, f.Name) {
				keys = append(keys, f.Name)
			}
		}
	}
	return on(ends, keys...)
}

var transferVariable = regexp.MustCompile(`\b((?:UCX|NIXL|FI)_\w+|TRTLLM_\w*(?:KV_?CACHE|TRANSFER|NIXL)\w*)=`)

func variables(environment yamldoc.Map) (names []string) {
	for _, key := range []string{"worker_env_var", "ctx_worker_env_var", "gen_worker_env_var"} {
		for _, match := range transferVariable.FindAllStringSubmatch(environment.Text(key), -1) {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
