package patterns_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/patterns"
)

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte(text)); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot pack the text")
	}
	return packed.String()
}

func TestAnotherToolsFileIsNamed(t *testing.T) {
	const request = `{"timestamp": 0, "input_length": 70, "output_length": 5}` + "\n"
	for _, tc := range []struct{ text, want string }{
		{"\ufefftimestamp,task_type,unique_rid,peer_rank\r\n2026-02-03 04:05:06.789,KVSendTask,1,0\r\n", "generate --transfer-log' makes"},
		{"RequestID,Delay,Duration,Bandwidth(Gbps)\n7,0.1,2.5,90.1\n", "log of transfer times"},
		{request + request, "generate --trace"},
		{gzipped(t, request), "generate --trace"},
		{"TIMESTAMP,ContextTokens,GeneratedTokens\n2023-11-16 18:15:46.68,374,44\n", "a request trace"},
		{"hardware:\n  gpus_per_node: 4\nworker_config:\n  gen: {tensor_parallel_size: 8}\n", "generate --deployment"},
		{"{\n  \"model_type\": \"llama\",\n  \"ids\": [\n1,\n2\n]\n}\n", "generate --model"},
		{`{"schema_version": 1, "mode": "single", "world_size": 2, "patterns": [{"flows": []}]}`, "ctperf report"},
		{"<!DOCTYPE html>\n<title>a: ctperf sequential</title>\n", "a report's page"},
		{"req,arrival_us,prompt_toks,gen_toks\na,0,400,20\nb,2,900,30\nc,3,100,10\n", "a request trace"},
		{"nic: 400Gbit\n", "--fabric"},
		{"when,host,ms\n1,node-a,2.5\n2,node-b,3.5\n3,node-a,1.5\n", "table of records"},
		{"step;loss\n" + strings.Repeat("1;2,5\n", 20000), "table of records"},
	} {
		inFolder(t, map[string]string{"other": tc.text, "c.yaml": "traffic_pattern: {matrix_file: other}"})
		for path, not := range map[string]string{"other": "not a workload", "c.yaml": "not a matrix"} {
			found := findingsOf(t, path)
			if len(found) != 1 || found[0].Code != "wrong-file" || !strings.Contains(found[0].Message, tc.want) || !strings.Contains(found[0].Message, not) {
				t.Errorf("%.50q as %s: want one wrong-file with %q, got %.300v", tc.text, path, tc.want, found)
			}
		}
	}
}

func TestATraceThatIsSquareByChanceDoesNotRun(t *testing.T) {
	for text, runs := range map[string]bool{
		"arrived_at,num_prefill_tokens,num_decode_tokens\n0,400,20\n2,900,30\n3,100,10\n": false,
		"req,arrival_us,prompt_toks,gen_toks\na,0,400,20\nb,2,900,30\nc,3,100,10\n":       false,
		"src,prefill,decode\nprefill,0,1M\ndecode,0,0\n":                                  true,
		"Llama, input length of 4096\n0,1M\n0,0\n":                                        true,
	} {
		inFolder(t, map[string]string{"t.csv": text})
		if w, found := patterns.Inspect("t.csv"); (w != nil) != runs || !runs && (len(found) != 1 || found[0].Code != "wrong-file") {
			t.Errorf("%q: got %v, %v", text, w, found)
		}
	}
}

func TestAWorkloadWithAMistakeKeepsItsOwnMessage(t *testing.T) {
	for text, code := range map[string]string{
		"src/dst;a;b\na;0;1,5M\nb;1,5M;0\n":                                       "ambiguous-number",
		"a,b,c\n0,1M,0\n0,0,1M\n":                                                 "non-square-matrix",
		"a,b,c\n0,x,0\n0,0,1M\n0,0,0\n":                                           "bad-size",
		"traffic_patterns: [{metadata: {\"model_type\": \"x\"}":                   "yaml-syntax",
		`{"flows": [], "metadata": {"input_length": 5}}` + "\n" + `{"flows": []}`: "missing-key",
	} {
		inFolder(t, map[string]string{"file": text})
		if found := findingsOf(t, "file"); found[0].Code != code {
			t.Errorf("%q: want %s, got %v", text, code, found)
		}
	}
}

func TestLoadTakesABareMatrix(t *testing.T) {
	inFolder(t, map[string]string{"pair.csv": "0,3M\n0,0\n"})
	w, _, err := patterns.Load("pair.csv")
	if err != nil {
		t.Fatal(err)
	}
	if p := w.Patterns[0]; w.Validate() != nil || w.WorldSize != 2 || w.Iters != 10 || p.Name != "pair" || p.Matrix.Bytes() != 3<<20 {
		t.Errorf("got %+v", w)
	}
}

func TestAConfigsKeysMayFollowLongAnchors(t *testing.T) {
	config := "notes: &notes [\n" + strings.Repeat("1, 2, 3,\n", 9000) + "4]\ntraffic_pattern: {matrix: [[0, 1], [0, 0]], metadata: *notes}\n"
	inFolder(t, map[string]string{"workload": config})
	if _, _, err := patterns.Load("workload"); err != nil {
		t.Errorf("%.300v", err)
	}
}
