package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

type cacheShare struct {
	Group     string       `json:"group"`
	Token     int64        `json:"kv_bytes_per_token"`
	State     int64        `json:"state_bytes"`
	RankToken int64        `json:"rank_kv_bytes_per_token"`
	RankState int64        `json:"rank_state_bytes"`
	Cache     *int64       `json:"cache_bytes"`
	Groups    []cacheShare `json:"groups"`
}

func cacheShareOf(t *testing.T, p *process) cacheShare {
	t.Helper()
	var all []cacheShare
	must(t, json.Unmarshal([]byte(p.stdout.String()), &all))
	if len(all) != 1 {
		t.Fatalf("got %d results", len(all))
	}
	return all[0]
}

func TestGroupsViewNeedsOnlyAModel(t *testing.T) {
	got := cacheShareOf(t, ctperf(t, "kvcache", "--model", "minimax-m3", "--tp", "4", "--groups", "--format", "json").exits(0))
	want := cacheShare{Token: 137_472, RankToken: 45_312, Groups: []cacheShare{
		{Group: "attention", Token: 122_880, RankToken: 30_720}, {Group: "sparse index", Token: 14_592, RankToken: 14_592},
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestGroupsOfAModelFileReachEverySizingCommand(t *testing.T) {
	args := []string{"--tp", "4", "--mtp-layers", "1", "--isl", "64", "--page-size", "16", "--access-pattern", "layer", "--model", config(t, `
model_name: toy
num_layers: 4
num_query_heads: 8
num_mtp_layers: 1
groups:
  - {name: full, layers: 3-4, heads: 2, key_dim: 64, value_dim: 64}
  - {name: near, layers: [2], heads: 4, key_dim: 64, value_dim: 64, window: 8}
  - {name: linear, layers: 0-1, heads: 8, state_bytes: 1024}
`)}
	with := func(more ...string) *process { return ctperf(t, append(more, args...)...) }
	const table = `toy: 2048 bytes a token (1024 in a long request) and 16 KiB of state a request, with 16-bit elements

Group     Layers  Heads   Keeps  Bytes/Token  TP4 Rank   State  TP4 Rank   Cache  TP4 Rank   Share   Page
full           1      2     all          512       256     0 B       0 B  32 KiB    16 KiB   36.4%  4 KiB
near           1      4  last 8         1024       256     0 B       0 B   8 KiB     2 KiB    9.1%  4 KiB
linear         2      8   state            0         0  16 KiB     4 KiB  16 KiB     4 KiB   18.2%  2 KiB
MTP full       1      2     all          512       256     0 B       0 B  32 KiB    16 KiB   36.4%  4 KiB
Total                                   2048       768  16 KiB     4 KiB  88 KiB    38 KiB  100.0%
`
	if got := with("kvcache", "--groups").exits(0, "--access-pattern does not change").stdout.String(); got != table {
		t.Errorf("got\n%s", got)
	}
	for _, c := range []struct{ command, column, want string }{
		{"kvcache --groups", "rank_state_bytes", "0 0 4096 0"},
		{"kvcache --groups", "rank_cache_bytes", "16384 2048 4096 16384"},
		{"kvcache", "state_bytes", "16384"},
		{"io-size", "long_kv_bytes_per_token", "1024"},
		{"plan", "max_batch_size", "22"},
	} {
		if got := sizingColumn(t, with(append(strings.Fields(c.command), "--format", "csv")...), c.column); !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
	with("profile", "--backend", "POSIX", "--filepath", t.TempDir(), "--iters", "1", "--warmup-iters", "0").exits(0, "22 blocks of 4 KiB", "groups differ in their pages")
	ctperf(t, "kvcache", "--groups", "--model", "deepseek-r1", "--mtp-layers", "3").exits(2, "--mtp-layers", "not the draft tokens")
}

func TestGroupsOfUncheckedModelsComeWithANotice(t *testing.T) {
	folder := sampleData(t, "../cases/models")
	for name, want := range map[string][2]int64{
		"all-full": {4096}, "scheme-string": {2048}, "sparse-index": {4480}, "latent-index": {2568},
		"hybrid": {512, 3 * (4*32*32*4 + (4+2*2)*32*3*2)},
	} {
		got := cacheShareOf(t, ctperf(t, "io-size", "--model", filepath.Join(folder, name+".json"), "--page-size", "16", "--access-pattern", "block",
			"--format", "json").exits(0, `model_type "toy"`))
		if [2]int64{got.Token, got.State} != want {
			t.Errorf("%s: %+v, want %v", name, got, want)
		}
	}
}

func TestSizingAsksForEveryMissingFlagAtOnce(t *testing.T) {
	for _, command := range []string{"kvcache", "plan", "profile"} {
		ctperf(t, command).exits(2, "--model is required", "give --page-size", "give --access-pattern", "give --isl")
	}
}

func TestKVCachePointsToGroupsWhenADeploymentIsMissing(t *testing.T) {
	ctperf(t, "kvcache", "--model", "MiniMax-M3", "--tp", "4").exits(2, "give --isl", "add --groups")
	if help := ctperf(t, "kvcache", "--help").exits(0).stdout.String(); strings.Contains(help, "deployment file") {
		t.Errorf("the help gives KVBench's file the name of TensorRT-LLM's:\n%s", help)
	}
}

func TestAPrintedModelFileKeepsThePrecisionFlags(t *testing.T) {
	sized := []string{"kvcache", "--model", "nemotron-3-ultra", "--dtype-size", "1", "--state-dtype-size", "2"}
	file := config(t, ctperf(t, append(sized, "--format", "yaml")...).exits(0).stdout.String())
	want := ctperf(t, append(sized, "--groups")...).exits(0).stdout.String()
	if got := ctperf(t, "kvcache", "--model", file, "--groups").exits(0).stdout.String(); got != want || !strings.Contains(got, "6144 bytes a token and 197.06 MiB") {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	ctperf(t, "kvcache", "--model", "qwen3-8b", "--state-dtype-size", "2", "--groups").exits(2, "--state-dtype-size", "no linear or Mamba state")
	ctperf(t, "kvcache", "--model", "qwen3-8b", "--format", "yaml", "--model-config", config(t, "runtime: {isl: 1}"),
		"--model-config", config(t, "runtime: {isl: 2}")).exits(2, "prints one model")
}

func TestAGivenSizeBeatsAnNVFP4Checkpoint(t *testing.T) {
	folder := t.TempDir()
	for name, content := range map[string]string{
		"config.json":          `{"model_type": "llama", "num_hidden_layers": 4, "hidden_size": 512, "num_attention_heads": 8}`,
		"hf_quant_config.json": `{"quantization": {"kv_cache_quant_algo": "NVFP4"}}`,
	} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	args := []string{"kvcache", "--model", folder, "--groups", "--format", "json"}
	ctperf(t, args...).exits(2, "NVFP4", "--dtype-size", "fixed_bytes")
	if got := cacheShareOf(t, ctperf(t, append(args, "--dtype-size", "1")...).exits(0, "NVFP4")); got.Token != 4096 {
		t.Errorf("got %d bytes a token", got.Token)
	}
}

func TestAPrintedModelFileGeneratesThePresetsWorkload(t *testing.T) {
	workload := func(model string) string {
		folder := filepath.Join(t.TempDir(), "out")
		ctperf(t, "generate", "--model", model, "--num-user-requests", "2", "--isl-mean", "1024", "--prefill-workers", "1", "--decode-workers", "1",
			"--page-size", "16", "--access-pattern", "block", "--results-dir", folder).exits(0)
		content, err := os.ReadFile(filepath.Join(folder, "metadata.yaml"))
		must(t, err)
		_, patterns, found := strings.Cut(string(content), "traffic_patterns:")
		if !found {
			t.Fatalf("no patterns in\n%s", content)
		}
		return patterns
	}
	file := config(t, ctperf(t, "kvcache", "--model", "qwen3-8b", "--format", "yaml").exits(0).stdout.String())
	if got, want := workload(file), workload("qwen3-8b"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
