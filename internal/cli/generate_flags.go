package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/patterns/generate"
	"github.com/ctperf/ctperf/patterns/model"
	"github.com/ctperf/ctperf/patterns/shape"
)

// The most that a config's counts may be.
const maxConfigCount = 1_000_000_000

type generateFlags struct {
	givenFlags

	file            deploymentFile
	model           string
	custom          model.Model
	mtpLayers       int
	stateSize       int
	deployment      generate.Deployment
	storage         generate.Storage
	prefill, decode endFlags
	gpusPerNode     int
	experts         expertFlags
	maxInFlight     int
	traceRouting    bool

	prompts generate.Prompts
	trace   traceFlags
	log     logFlags

	shape string
	ranks int
	size  int64

	folder                string
	memory                patterns.Memory
	iters, isolationIters int
}

func (f *generateFlags) define(flags *pflag.FlagSet) {
	flags.SortFlags = false
	f.group(flags, randomMode|traceMode, f.defineModel)
	f.group(flags, randomMode|traceMode, f.defineWorkers)
	f.group(flags, randomMode|traceMode, f.defineRequests)
	f.group(flags, randomMode, f.definePrompts)
	f.group(flags, traceMode, f.trace.define)
	f.group(flags, traceMode, f.defineReplay)
	f.group(flags, randomMode|shapeMode, func(flags *pflag.FlagSet) {
		flags.Var(parsed(&f.prompts.Seed, "number", "", parseSeed), "seed", "the same seed gives the same files (default 0)")
	})
	f.group(flags, randomMode|traceMode, f.definePaging)
	f.group(flags, randomMode|traceMode, f.defineStorage)
	f.group(flags, randomMode|traceMode, f.experts.define)
	f.group(flags, shapeMode, f.defineShape)
	f.group(flags, logMode, f.log.define)
	f.group(flags, randomMode|traceMode|shapeMode|logMode, f.defineConfig)
}

// positiveFlag defines a count above zero. A default of 0 stands for none.
func positiveFlag(flags *pflag.FlagSet, target *int, name string, byDefault int, usage string) {
	*target = byDefault
	flags.Var(parsed(target, "count", strconv.Itoa(byDefault), parsePositive), name, usage)
}

func boundedFlag(flags *pflag.FlagSet, target *int, name string, byDefault, least int, usage string) {
	*target = byDefault
	flags.Var(parsed(target, "count", strconv.Itoa(byDefault), func(text string) (int, error) {
		count, err := strconv.Atoi(text)
		if err != nil || count < least || count > maxConfigCount {
			return 0, fmt.Errorf("not a whole number from %d to %d", least, maxConfigCount)
		}
		return count, nil
	}), name, usage)
}

func (f *generateFlags) defineModel(flags *pflag.FlagSet) {
	flags.Var(parsed(&f.file.path, "file", "", parseNonEmpty), "deployment", "a TensorRT-LLM disaggregated benchmark YAML, which other flags override")
	flags.Var(parsed(&f.model, "name", "", parseNonEmpty), "model", "a preset, a model file or a Hugging Face config.json")
	positiveFlag(flags, &f.custom.HiddenSize, "hidden-size", 0, "the hidden size, in place of --model")
	positiveFlag(flags, &f.custom.Layers, "num-layers", 0, "the layers, in place of --model")
	positiveFlag(flags, &f.custom.Heads, "num-heads", 0, "the attention heads, in place of --model")
	positiveFlag(flags, &f.custom.KVHeads, "num-kv-heads", 0, "the KV heads, in place of --model")
	positiveFlag(flags, &f.custom.ElementSize, "dtype-size", 0, "bytes an element of the cache; 1 for fp8 (default: the model's, else 2)")
	positiveFlag(flags, &f.stateSize, "state-dtype-size", 0, "bytes an element of a linear or Mamba layer's state (default: the model's)")
	boundedFlag(flags, &f.mtpLayers, "mtp-layers", 0, 0, "multi-token-prediction layers whose cache is sent too")
}

func (f *generateFlags) defineWorkers(flags *pflag.FlagSet) {
	d := &f.deployment
	f.prefill.name, f.decode.name = "prefill", "decode"
	f.prefill.define(flags, &d.Prefill)
	f.decode.define(flags, &d.Decode)
	positiveFlag(flags, &f.prefill.nodes, f.prefill.nodesFlag(), 0, "nodes full of prefill workers, in place of --prefill-workers")
	boundedFlag(flags, &f.decode.nodes, f.decode.nodesFlag(), 0, 0, "nodes full of decode workers, in place of --decode-workers")
	positiveFlag(flags, &f.gpusPerNode, "ppn", 8, "GPUs, and so ranks, in each of those nodes")
	switchFlag(flags, &d.RailOptimized, "rail-optimized", "prefill TP rank p feeds decode ranks p, p + prefill TP, and so on")
	d.FLOPsPerGPU = 1e15
	flags.Var(parsed(&d.FLOPsPerGPU, "number", "1e15", parseAboveZero), "flops-per-gpu", "FLOPs a second, for the prefill time; inf leaves that out")
	flags.Var(parsed(&d.DecodeCompute, "seconds", "", parseSleep), "decode-compute-sec", "sleep after each batch's transfers")
	positiveFlag(flags, &f.maxInFlight, "max-in-flight", 0, "how many of its batches a prefill rank may have unfinished (default 1)")
}

func (f *generateFlags) defineRequests(flags *pflag.FlagSet) {
	d := &f.deployment
	positiveFlag(flags, &f.prompts.Count, "num-user-requests", 1000, "requests; a trace gives all of its own unless this is set")
	positiveFlag(flags, &d.BatchSize, "batch-size", 1, "the most requests in a batch, which is one pattern")
	d.MaxBatchBytes = 100e9
	flags.Var(parsed(&d.MaxBatchBytes, "size", "100GB", parsePositiveSize), "max-batch-mem", "a batch ends once its cache is beyond this")
}

func (f *generateFlags) defineReplay(flags *pflag.FlagSet) {
	f.traceRouting = true
	switchFlag(flags, &f.traceRouting, "trace-routing", "send each request to the workers that the trace records")
	flags.Var(parsed(&f.deployment.DecodeCache, "size", "", parseCacheSize), "decode-cache",
		"each decode GPU keeps this much of earlier prompts, and gets only what it lacks; a size, or inf")
}

func parseCacheSize(text string) (int64, error) {
	if strings.EqualFold(text, "inf") {
		return math.MaxInt64, nil
	}
	return parsePositiveSize(text)
}

func (f *generateFlags) definePrompts(flags *pflag.FlagSet) {
	p := &f.prompts
	boundedFlag(flags, &p.Mean, "isl-mean", 16000, 0, "the mean input length, in tokens")
	boundedFlag(flags, &p.Deviation, "isl-scale", 10000, 0, "its standard deviation")
	boundedFlag(flags, &p.Min, "min-isl", 1000, 1, "shorter inputs are raised to this; the default does not change a fixed length")
	boundedFlag(flags, &p.Max, "max-isl", 128000, 1, "longer inputs are cut to this; the default does not change a fixed length")
	flags.Var(parsed(&p.Rate, "number", "", parseAboveZero), "rate", "Poisson arrivals a second (default: all at once)")
}

func (f *generateFlags) definePaging(flags *pflag.FlagSet) {
	p := &f.deployment.Paging
	positiveFlag(flags, &p.Tokens, "page-size", 0, "tokens a page; sets block_size (default: flows go whole)")
	flags.Var(parsed(&p.SpansLayers, "name", "layer", either("layer", "block")), "access-pattern", "a page holds one layer, or a block of all a stage's layers: layer or block")
	switchFlag(flags, &p.SplitKV, "split-kv", "a page's keys and values lie apart, and take a descriptor each")
	flags.Var(parsed(&p.Adjacent, "share", "1", func(text string) (float64, error) {
		fragmentation, err := numberFrom(0, 1, "from 0 to 1")(text)
		return 1 - fragmentation, err
	}), "fragmentation", "the share of pages that do not follow the previous one in memory; the others merge, between ranks of equally many heads")
	flags.Var(parsed(&p.BounceSize, "size", "", parseSizeOrNone), "bounce-size", "gather the pages in a buffer of this size, or none")
	boundedFlag(flags, &p.BounceMinBlocks, "bounce-min-blocks", 0, 1, "gather only flows of at least this many pages")
}

func (f *generateFlags) defineShape(flags *pflag.FlagSet) {
	flags.Var(parsed(&f.shape, "name", "", parseNonEmpty), "shape", "in place of a model, one of "+strings.Join(shape.Names(), ", "))
	positiveFlag(flags, &f.ranks, "ranks", 0, "the ranks of the shape")
	flags.Var(parsed(&f.size, "size", "", parsePositiveSize), "size", "bytes a flow; for expert, what each rank sends in all")
}

func (f *generateFlags) defineConfig(flags *pflag.FlagSet) {
	flags.Var(parsed(&f.memory, "memory", "", patterns.ParseMemory), "mem-type", "cuda or cpu (default: left to the run)")
	boundedFlag(flags, &f.iters, "iters", 10, 1, "timed iterations")
	boundedFlag(flags, &f.isolationIters, "isolation-iters", 5, 0, "timed runs of each pattern in isolation")
	flags.Var(parsed(&f.folder, "folder", "", parseNonEmpty), "results-dir", "where to write (default: matrices_<N>ranks)")
}

func parseSizeOrNone(text string) (int64, error) {
	if strings.EqualFold(text, "none") {
		return 0, nil
	}
	return parsePositiveSize(text)
}

func parseNonEmpty(text string) (string, error) {
	if text == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}

func parseSeed(text string) (uint64, error) {
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, errors.New("not a whole number from 0 to 2^64 - 1")
	}
	return seed, nil
}

var parseAboveZero = numberFrom(math.SmallestNonzeroFloat64, math.Inf(1), "above zero")

func parseSleep(text string) (time.Duration, error) {
	const year = 365 * 24 * 60 * 60
	seconds, err := numberFrom(0, year, "of seconds from 0 to a year")(text)
	return time.Duration(math.Round(seconds * float64(time.Second))), err
}
