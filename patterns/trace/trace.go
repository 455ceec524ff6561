// Package trace reads traces of inference requests: those of Mooncake, AIPerf,
// Dynamo, Bailian, Azure, BurstGPT and Vidur, and any table whose columns are named.
package trace

import "time"

// Request is one row of a trace.
type Request struct {
	// Arrival counts from the first request, and never decreases.
	Arrival time.Duration
	// InputTokens is at least 1. OutputTokens is 0 if the trace does not say.
	InputTokens, OutputTokens int
	// Line is where the request stands in its file, from 1.
	Line int
}

// Trace is requests in order of arrival, with what else their file records.
// Served and Prefixes are nil, or have one element for each request.
type Trace struct {
	Requests []Request
	Served   []Served
	Prefixes []Prefix
}

// Served is what a production system did with a request.
type Served struct {
	Prefill, Decode Worker
	// PrefillTime is 0 if the trace does not say.
	PrefillTime time.Duration
}

// Worker is where a request lived at one end.
type Worker struct {
	// Index numbers that end's workers from 0, in the order of their ids. DPRank is the
	// data-parallel rank in the worker. Each is -1 if the trace does not say.
	Index, DPRank int
}

// Prefix identifies a request's tokens, so that a cache can tell which it holds.
// Its blocks follow each other from the first token. They may stop short of the
// prompt's end, or go on into the output.
type Prefix []Block

// Block is a run of tokens.
type Block struct {
	// Hash is equal in two requests only if all their tokens up to End are.
	Hash uint64
	// End counts the request's tokens up to the end of the block.
	End int
}
