package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestGenerateTakesAGivenSizeOverAnNVFP4Checkpoint(t *testing.T) {
	folder := t.TempDir()
	for name, content := range map[string]string{
		"config.json":          `{"model_type": "llama", "num_hidden_layers": 4, "hidden_size": 512, "num_attention_heads": 8}`,
		"hf_quant_config.json": `{"quantization": {"kv_cache_quant_algo": "NVFP4"}}`,
	} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	args := []string{"generate", "--model", folder, "--num-user-requests", "1", "--isl-mean", "1000",
		"--prefill-workers", "1", "--decode-workers", "1", "--results-dir", filepath.Join(t.TempDir(), "out")}
	ctperf(t, args...).exits(2, "NVFP4", "fixed_bytes")
	ctperf(t, append(args, "--dtype-size", "1")...).exits(0, "the given precision")
}
