package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// servedRequest is a row of Dynamo's trace, of 256 tokens for each hash.
func servedRequest(ms, prefillWorker, dpRank, decodeWorker int, hashes ...string) string {
	return fmt.Sprintf(`{"timestamp":1,"event":{"schema":"dynamo.request.trace.v1","event_type":"request_end","request":{"request_id":"r%d",`+
		`"input_tokens":%d,"output_tokens":1,"request_received_ms":%[1]d,"prefill_time_ms":7,`+
		`"worker":{"prefill_worker_id":%[3]d,"prefill_dp_rank":%d,"decode_worker_id":%d,"decode_dp_rank":0},`+
		`"replay":{"trace_block_size":256,"input_length":%[2]d,"input_sequence_hashes":[%[6]s]}}}}`+"\n",
		1_790_000_000_000+ms, 256*len(hashes), prefillWorker, dpRank, decodeWorker, strings.Join(hashes, ","))
}

func TestGenerateFollowsRecordedRoutingAndPrefixes(t *testing.T) {
	path := config(t, servedRequest(0, 71, 1, 90, "1", "2")+servedRequest(100, 70, 0, 90, "1", "2", "3")+servedRequest(200, 71, 1, 95, "1", "2", "3", "4"))
	for flags, want := range map[string][]string{
		"":                                       {"1>2 512 7ms", "0>2 768 7ms", "1>3 1024 7ms"},
		"--decode-cache 1G":                      {"1>2 512 7ms", "0>2 256 7ms", "1>3 1024 7ms"},
		"--decode-cache 32M":                     {"1>2 512 7ms", "0>2 512 7ms", "1>3 1024 7ms"},
		"--decode-cache inf --decode-workers 1":  {"1>2 512 7ms", "0>2 256 7ms", "1>2 256 7ms"},
		"--no-trace-routing --flops-per-gpu inf": {"0>2 512 0s", "1>3 768 0s", "0>2 1024 0s"},
		// The decode workers had no data parallelism, so these ranks take turns.
		"--prefill-tp 2 --prefill-attention-dp --decode-tp 2 --decode-attention-dp": {"3>4 512 7ms", "0>5 768 7ms", "3>6 1024 7ms"},
	} {
		var got []string
		for _, p := range loadWorkload(t, generated(t, "--model llama-3.1-8b "+flags, "--trace", path)).Patterns {
			f := p.Matrix.Flows()[0]
			got = append(got, fmt.Sprintf("%d>%d %d %v", f.Src, f.Dst, f.Bytes/131_072, p.SleepBefore))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("with %q (-want +got):\n%s", flags, diff)
		}
	}
	segments := generated(t, "--model llama-3.1-8b", "--trace", path, config(t, servedRequest(50, 70, 0, 90, "8")))
	if list := loadWorkload(t, segments).Patterns; len(list) != 4 || list[1].Matrix.Bytes() != 256*131_072 {
		t.Errorf("two files give %+v", list)
	}
	replay := "--model llama-3.1-8b --trace " + path
	startGenerate(t, t.TempDir(), replay+" --decode-workers 1 --prefill-workers 3").
		exits(0, "has 2 decode workers, which share the 1 here", "only 2 of the 3 prefill workers", "count only with --prefill-tp 2 --prefill-attention-dp")
	startGenerate(t, t.TempDir(), replay+" --batch-size 2").exits(2, "add --no-trace-routing")
}
