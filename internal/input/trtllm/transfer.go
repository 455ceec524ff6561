package trtllm

import (
	"cmp"
	"fmt"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/yamldoc"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns/generate"
)

// Transfer is how the cache transceiver sends a request.
type Transfer struct {
	// Packed is the C++ transceiver, which sends through a buffer of BufferTokens.
	Packed       bool
	BufferTokens int
	// BounceSize is the Python transceiver's buffer, or 0.
	BounceSize int64
	// MinDescriptors and MaxMeanBytes are 0 unless that buffer is the NIXL agent's.
	MinDescriptors int
	MaxMeanBytes   int64
}

// These are TensorRT-LLM's defaults.
const (
	bounceMinPages      = 96
	bounceMinStateBytes = 2 << 20
	agentMinDescriptors = 1024
	agentMaxMeanBytes   = 16 << 10
)

// BounceRule returns TensorRT-LLM's test of whether a flow goes through a buffer
// of some size, and the same in words. It is nil if every flow does.
func (t Transfer) BounceRule(size int64, hasState bool) (bounces func(generate.PagedFlow) bool, rule string) {
	switch {
	case t.BounceSize == 0:
		return nil, ""
	case t.MinDescriptors > 0:
		return func(f generate.PagedFlow) bool {
			return f.Descriptors >= t.MinDescriptors && f.Bytes/int64(f.Descriptors) <= t.MaxMeanBytes
		}, fmt.Sprintf("flows of %d descriptors or more that average at most %s", t.MinDescriptors, matrix.FormatSize(t.MaxMeanBytes))
	case hasState:
		return func(f generate.PagedFlow) bool { return f.Bytes >= bounceMinStateBytes && f.Bytes <= size }, "flows of 2 MiB or more that fit"
	}
	return func(f generate.PagedFlow) bool { return f.Pages >= bounceMinPages && f.Bytes <= size }, fmt.Sprintf("requests of %d pages or more that fit", bounceMinPages)
}

func readTransfer(ctx, gen yamldoc.Map) (t Transfer) {
	if t.Packed = isPacked(ctx); t.Packed != isPacked(gen) && len(ctx.Fields()) > 0 && len(gen.Fields()) > 0 {
		gen.Failf("transceiver_runtime", "one end has the C++ transceiver and the other the Python one; they cannot exchange a cache")
	}
	if t.Packed {
		// The smaller buffer decides how much goes at a time.
		a, b := ctx.Count("max_tokens_in_buffer"), gen.Count("max_tokens_in_buffer")
		t.BufferTokens = min(cmp.Or(a, b), cmp.Or(b, a))
		return t
	}
	const sizeKey = "kv_cache_bounce_size_mb"
	t.BounceSize = int64(min(yamldoc.Parsed(ctx, sizeKey, parseCountOrZero), yamldoc.Parsed(gen, sizeKey, parseCountOrZero))) << 20
	if t.BounceSize > 0 && yamldoc.Parsed(ctx, "agent_bounce_buffer_enable", input.ParseBool) {
		params := ctx.Map("agent_bounce_params")
		t.MinDescriptors = cmp.Or(params.Count("min_descriptor_count"), agentMinDescriptors)
		t.MaxMeanBytes = cmp.Or(yamldoc.Parsed(params, "max_average_descriptor_size", matrix.ParseSize), agentMaxMeanBytes)
	}
	return t
}

// isPacked takes the Python transceiver for the default, as recent versions do. It needs NIXL.
func isPacked(transceiver yamldoc.Map) bool {
	backend := yamldoc.Parsed(transceiver, "backend", input.OneOf("DEFAULT", "NIXL", "UCX", "MOONCAKE", "MPI"))
	runtime := yamldoc.Parsed(transceiver, "transceiver_runtime", input.OneOf("CPP", "PYTHON", "auto"))
	return runtime == "CPP" || runtime != "PYTHON" && backend != "" && backend != "DEFAULT" && backend != "NIXL"
}
