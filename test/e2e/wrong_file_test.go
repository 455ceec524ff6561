package e2e

import (
	"path/filepath"
	"testing"
)

func TestEachCommandNamesAWrongFile(t *testing.T) {
	folder := t.TempDir()
	save := func(name, text string) string { return saveText(t, filepath.Join(folder, name), text) }
	log, trace := save("ctx_0.csv", incidentLog), save("t.jsonl", `{"input_length": 70, "model_type": "llama"}`+"\n")
	deployment := save("d.yaml", "worker_config:\n  gen: {tensor_parallel_size: 8}\n")
	workload := save("metadata.yaml", "traffic_pattern: {matrix: [[0, 1], [0, 0]]}\n")
	for want, args := range map[string][]string{
		"transfer log, not a request trace":         {"generate", "--trace", log},
		"not a TensorRT-LLM deployment file":        {"generate", "--deployment", trace},
		"workload, not a TensorRT-LLM transfer log": {"generate", "--transfer-log", workload},
		"d.yaml: this is a TensorRT-LLM deployment": {"generate", "--model", deployment, "--prefill-workers=1", "--decode-workers=1"},
		"deployment file, not a model's config":     {"kvcache", "--model", deployment},
		"not a KVBench deployment file":             {"kvcache", "--model=llama-3.1-8b", "--model-config", deployment},
		"a workload, not the result of a run":       {"report", workload},
		`not a workload; give "` + workload:         {"sequential", folder},
		// The trace is one, though it bears a model's mark too.
		"no-such-model": {"generate", "--trace", trace, "--model=no-such-model", "--prefill-workers=1", "--decode-workers=1"},
	} {
		ctperf(t, args...).exits(2, want)
	}
}
