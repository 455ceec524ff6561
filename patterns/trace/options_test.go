package trace

import (
	"strings"
	"testing"
	"time"
)

func TestNamedColumns(t *testing.T) {
	named := func(unit time.Duration) Options {
		return Options{TimeColumn: "at", InputColumn: "usage.in", OutputColumn: "usage.out", TimeUnit: unit}
	}
	const header = "At,usage.in,usage.out,input_length,session_id\n"
	for name, c := range map[string]struct {
		content string
		options Options
	}{
		"seconds":      {header + "1,20,2,9,x\n2.5,30,3,9,x\n", named(time.Second)},
		"milliseconds": {header + "0,20,2,9,x\n1500,30,3,9,x\n", named(time.Millisecond)},
		"microseconds": {header + "1,20,2,9,x\n1500001,30,3,9,x\n", named(time.Microsecond)},
		"nanoseconds":  {header + "1800000000000000001,20,2,9,x\n1800000001500000001,30,3,9,x\n", named(time.Nanosecond)},
		"dates":        {header + "2025-01-01T00:00:00Z,20,2,9,x\n2025-01-01T00:00:01.5Z,30,3,9,x\n", named(0)},
		"nested JSON": {
			"\n" + `{"at":"2025-01-01 00:00:00","usage" : {"in":20,"out":2}}` + "\n" + `{"usage":{"x":{},"out":3,"in":30},"at":"2025-01-01 00:00:01.5"}`, named(0),
		},
		"a known format in another unit": {"timestamp,input_length,output_length\n0,20,2\n1.5,30,3\n", Options{TimeUnit: time.Second}},
	} {
		expectEqual(t, name, mustRead(t, c.content, c.options).Requests, []Request{{0, 20, 2, 2}, {1500 * time.Millisecond, 30, 3, 3}})
	}
	got := mustRead(t, "n,blocks\n8,a1 b2\n6,a1 c3\n", Options{InputColumn: "n", HashColumn: "blocks", HashTokens: 4, Prefixes: true})
	expectEqual(t, "hashes", reusable(got), []int{0, 4})
}

func TestRepeat(t *testing.T) {
	const ms = time.Millisecond
	once := mustRead(t, dynamoSample, Options{Prefixes: true})
	got := mustRead(t, dynamoSample, Options{Prefixes: true, Count: 8, Repeat: true})
	// Three requests in 1 s are 0.5 s apart on average, so a repeat starts every 1.5 s.
	for i, arrival := range []time.Duration{0, 250 * ms, 1000 * ms, 1500 * ms, 1750 * ms, 2500 * ms, 3000 * ms, 3250 * ms} {
		want := once.Requests[i%3]
		want.Arrival = arrival
		expectEqual(t, "request", got.Requests[i], want)
		expectEqual(t, "routing", got.Served[i], once.Served[i%3])
	}
	expectEqual(t, "reusable", reusable(got), []int{0, 64, 128, 0, 64, 128, 0, 64})
	expectEqual(t, "a long enough trace", mustRead(t, dynamoSample, Options{Prefixes: true, Count: 3, Repeat: true}), once)
	expectEqual(t, "one request", mustRead(t, burstHeader+"9,2,1", Options{Count: 2, Repeat: true}), Trace{Requests: []Request{{0, 2, 1, 2}, {0, 2, 1, 2}}})
}

func TestRefusedOptions(t *testing.T) {
	const table = "at,n\n5,8\n"
	cached := Options{Prefixes: true}
	for _, c := range []struct {
		content string
		options Options
		want    string
	}{
		{table, Options{}, `1: "at,n" does not start a known trace (Mooncake, AIPerf, Dynamo, Bailian, Azure, BurstGPT or Vidur); for another table, name its columns with --trace-input-column`},
		{table, Options{InputColumn: "n", TimeColumn: "at"}, `2: at is "5": the unit of this time is not known; give --trace-time-unit`},
		{jsonSample, Options{InputColumn: "input_length"}, `1: timestamp is "1700000000000": the unit of this time is not known`},
		{"t,input_length\n5,8", Options{TimeColumn: "t"}, `2: t is "5": the unit of this time is not known`},
		{azureSample, Options{TimeUnit: time.Second}, "expected a number of seconds"},
		{table, Options{InputColumn: "m"}, `1: --trace-input-column is "m", but the header "at,n" has no such column`},
		{table, Options{InputColumn: "n", TimeColumn: "t"}, `1: --trace-time-column is "t", but the columns are "at", "n"`},
		{table, Options{InputColumn: "n", OutputColumn: "n"}, `1: "n" is named for two things`},
		{`{"n":1}`, Options{InputColumn: "m"}, `1: --trace-input-column is "m", but the columns are "n"`},
		{`{"n":1}`, Options{InputColumn: "n", OutputColumn: "m"}, `--trace-output-column is "m", but the columns are "n"`},
		{table, Options{InputColumn: "n", TimeUnit: time.Second}, "--trace-time-unit has no effect"},
		{table, Options{TimeUnit: time.Hour}, "--trace-time-unit must be"},
		{jsonSample, Options{WholePrompts: true}, "--trace-whole-prompts has no effect"},
		{`{"session_id":1,"input_length":1,"context_mode":"deltas_with_responses"}`, Options{WholePrompts: true}, "1: context_mode is deltas_with_responses, which contradicts"},

		{azureSample, cached, "--decode-cache needs prefix hashes"},
		{`{"session_id":"x","input_length":1}`, cached, "--decode-cache needs prefix hashes"},
		{routedRow(1, 2, 3), cached, "--decode-cache needs prefix hashes"},
		{jsonSample, Options{HashTokens: 64}, "--trace-hash-tokens has no effect without --decode-cache"},
		{jsonSample, Options{HashColumn: "h"}, "--trace-hash-column has no effect without --decode-cache"},
		{"session_id,input_length\nx,1\nx,1", Options{Prefixes: true, HashTokens: 64}, "--trace-hash-tokens has no effect, as the trace has no hashes"},
		{"n,hash_ids\n8,1", Options{InputColumn: "n", Prefixes: true}, "2: the trace does not say how many tokens each of hash_ids stands for"},
		{hashedRows("", "256 [1,2,3,4]"), cached, "1: hash_ids has 4 ids, but 256 tokens need 1 at 512 tokens each; give the right size with --trace-hash-tokens"},
		{hashedRows("", "2048 [1,2]"), cached, "1: hash_ids has 2 ids, but 2048 tokens need 4"},
		{hashedRows("", "1 [1.8e19]"), cached, `1: hash_ids is "[1.8e19]": expected a list`},
		{hashedRows("", "1 [9007199254740992.0]"), cached, "expected a list"},
		{hashedRows("", "1 [null]"), cached, `1: hash_ids is "[null]": expected a list`},

		{dynamoSample, Options{Prefixes: true, HashTokens: 64}, "1: --trace-hash-tokens has no effect on a Dynamo trace"},
		{dynamoSample, Options{TimeUnit: time.Second}, "1: --trace-time-unit has no effect on a Dynamo trace"},
		{dynamoSample, Options{TimeColumn: "timestamp"}, "1: --trace-time-column has no effect on a Dynamo trace"},
		{toolEvent, Options{}, "the trace has no requests: skipped 1 event other than request_end"},
		{strings.Replace(toolEvent, "v1", "v2", 1), Options{}, `1: schema is "dynamo.request.trace.v2": expected dynamo.request.trace.v1`},
		{toolEvent + `{"schema":`, Options{}, `2: "{\"schema\":" is not valid JSON`},
		{strings.Replace(toolEvent, "tool_end", "request_end", 1), Options{}, "1: the request_end event has no request"},
		{dynamoRow(`"worker":3`), Options{}, "1: request.worker cannot be a JSON number"},
		{dynamoRow(`"worker":{"decode_worker_id":7.5e18}`), Options{}, `1: decode_worker_id is "7.5e18": expected a whole number`},
		{dynamoRow(`"prefill_time_ms":-1`), Options{}, `1: prefill_time_ms is "-1": it cannot be negative`},
		{strings.ReplaceAll(dynamoSample, `size":64`, `size":0`), cached, "2: input_sequence_hashes needs a trace_block_size"},

		{jsonSample, Options{Count: 3}, "--num-user-requests is 3, but the trace has only 2 requests; add --repeat-trace"},
		{jsonSample, Options{Repeat: true}, "--repeat-trace needs --num-user-requests"},
		{"", Options{Repeat: true, Count: 2_000_001}, "--repeat-trace makes at most 2000000 requests"},
		{burstHeader + "0,1,1\n86400,1,1", Options{Repeat: true, Count: 367}, "367 requests take more than 365 days"},
		{hashedRows("", "51200 ["+strings.Repeat("1,", 99)+"1]"), Options{Repeat: true, Count: 2_000_000, Prefixes: true}, "have 200000000 prefix hashes"},
	} {
		if _, _, err := read(strings.NewReader(c.content), c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q with %+v: got %v, want %s", c.content, c.options, err, c.want)
		}
	}
}
