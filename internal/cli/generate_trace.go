package cli

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns/trace"
)

// traceFlags name a trace, and say how to read it.
type traceFlags struct {
	path string
}

func (f *traceFlags) define(flags *pflag.FlagSet) {
	flags.Var(parsed(&f.path, "file", "", parseNonEmpty), "trace", "replay a Mooncake, AIPerf, Azure or BurstGPT trace")
}

// traceRequests reads the trace. The second argument asks for its Prefixes.
func (a *app) traceRequests(f *generateFlags, _ bool) (trace.Trace, error) {
	requests, notes, err := trace.Load(f.trace.path)
	for _, note := range notes {
		a.console.Notice(note)
	}
	if err != nil || !f.has("num-user-requests") {
		return trace.Trace{Requests: requests}, err
	}
	if f.prompts.Count > len(requests) {
		return trace.Trace{}, fmt.Errorf("--num-user-requests is %d, but %s has only %s", f.prompts.Count, f.trace.path, text.Count(len(requests), "request"))
	}
	return trace.Trace{Requests: requests[:f.prompts.Count]}, nil
}
