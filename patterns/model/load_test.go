package model

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

const (
	smallJSON = `"num_hidden_layers": 4, "hidden_size": 512, "num_attention_heads": 8`
	smallYAML = "num_layers: 4\nnum_query_heads: 8\nquery_head_dimension: 64\n"
	mlaJSON   = `"num_hidden_layers": 61, "hidden_size": 7168, "num_attention_heads": 64, "num_key_value_heads": 64,
		"kv_lora_rank": 512, "qk_rope_head_dim": 64, "v_head_dim": 128`
)

func small(more string) string { return "{" + smallJSON + ",\n" + more + "}" }

func TestFilesGiveTheBytesOfAToken(t *testing.T) {
	for name, c := range map[string]struct {
		content string
		want    int64
	}{
		"multi-head":        {small(`"model_type": "new"`), 4 * 8 * 64 * 4},
		"null head_dim":     {small(`"num_key_value_heads": 2, "head_dim": null`), 4 * 2 * 64 * 4},
		"head_dim wins":     {small(`"num_key_value_heads": 2, "head_dim": 128`), 4 * 2 * 128 * 4},
		"latent":            {"{" + mlaJSON + "}", 70_272},
		"nested":            {`{"hidden_size": 1, "text_config": {` + mlaJSON + `}}`, 70_272},
		"fp8 weights":       {small(`"quantization_config": {"quant_method": "fp8", "kv_cache_scheme": null}`), 8192},
		"fp8 cache":         {small(`"quantization_config": {"kv_cache_scheme": {"num_bits": 8}}`), 4096},
		"nested, fp8 cache": {`{"quantization_config": {"kv_cache_quant_algo": "FP8"}, "text_config": {` + mlaJSON + `}}`, 35_136},
		"layout turned off": {small(`"add_cross_attention": false, "attention_chunk_size": null`), 8192},
		"JSON's own syntax": {"\ufeff{\r\n\t" + smallJSON + ",\r\n\t" + `"note": "a\/b \ud83e\udd17 \\/"}`, 8192},
		"YAML, KV heads":    {smallYAML + "num_kv_heads: 2", 2048},
		"YAML, groups":      {smallYAML + "gqa_num_queries_in_group: '2'", 4096},
		"YAML, latent":      {smallYAML + "mla_latent_vector_dimension: 512\nrope_mla_dimension: 64.0", 4 * 576 * 2},
	} {
		t.Run(name, func(t *testing.T) {
			if got := mustLoad(t, write(t, "model", c.content)).BytesPerToken(); got != c.want {
				t.Errorf("got %d, want %d", got, c.want)
			}
		})
	}
}

func TestFilesSayWhichLayersSlide(t *testing.T) {
	const types = `["full_attention", "sliding_attention", "full_attention", "full_attention"]`
	for content, want := range map[string][]int{
		small(`"sliding_window": 7, "layer_types": ` + types):                             {99, 7, 99, 99},
		smallYAML + "num_kv_heads: 2\nsliding_window: 7\nlayer_types: " + types:           {99, 7, 99, 99},
		small(`"sliding_window": 7, "use_sliding_window": false, "max_window_layers": 1`): {99, 99, 99, 99},
		small(`"sliding_window": 7, "use_sliding_window": true, "max_window_layers": 1`):  {99, 7, 7, 7},
		small(`"sliding_window": 7, "use_sliding_window": true, "max_window_layers": 4`):  {99, 99, 99, 99},
		small(`"sliding_window": 7, "sliding_window_pattern": 3`):                         {7, 7, 99, 7},
		small(`"sliding_window": 7, "model_type": "mistral"`):                             {7, 7, 7, 7},
		small(`"sliding_window": 7, "model_type": "gpt_oss", "head_dim": 64`):             {7, 99, 7, 99},
		small(`"sliding_window": null, "model_type": "mistral"`):                          {99, 99, 99, 99},
	} {
		m := mustLoad(t, write(t, "model", content))
		var got []int
		for layer := range m.Layers {
			got = append(got, m.TokensKept(layer, 99))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s keeps %v, want %v", content, got, want)
		}
	}
}

func TestAFolderNamesItsModel(t *testing.T) {
	folder := filepath.Dir(write(t, "config.json", "{"+smallJSON+"}"))
	if got := mustLoad(t, folder).Name; got != filepath.Base(folder) {
		t.Errorf("got %q", got)
	}
}

func TestAHiddenSizeIsNeverGuessed(t *testing.T) {
	const geometry = "\nnum_layers: 24\nnum_query_heads: 64\nnum_kv_heads: 8\nquery_head_dimension: 64"
	if m := mustLoad(t, write(t, "m.yaml", "model_name: GPT_OSS_20B"+geometry)); m.HiddenSize != 2880 || m.Window != 0 {
		t.Errorf("a preset's namesake is %+v", m)
	}
	if m := mustLoad(t, write(t, "m.yaml", "model_name: other"+geometry)); m.Validate() == nil {
		t.Errorf("an unknown model is %+v", m)
	}
}

func TestBadFilesGetPositionAndCause(t *testing.T) {
	for content, want := range map[string]string{
		"":                                        ":1:1: the file is empty",
		"- 1":                                     ":1:1: the file must be keys with values",
		"a: 1\n b: 2":                             ":2:1: not valid YAML",
		"{\n\"a\": 1,\n\"b\"":                     ":3:4: not valid JSON",
		"a: 1\n---\nb: 2":                         ":2:1: a second YAML document",
		"strategy: {tp_size: 1}":                  "a deployment, not a model",
		smallYAML:                                 "num_kv_heads is missing",
		smallYAML + "num_layers: 5":               `:4:1: "num_layers" is already set on line 1`,
		smallYAML + "num_kv_head: 2":              `:4:1: unknown key "num_kv_head"; the nearest here is num_kv_heads`,
		smallYAML + "num_kv_heads: 3":             "cannot share 3 KV heads",
		smallYAML + "num_kv_heads: .5":            ":4:15: num_kv_heads is \".5\": not a whole number",
		smallYAML + "num_kv_heads: 010":           "ambiguous",
		smallYAML + "num_kv_heads: [2]":           "must be a single value",
		smallYAML + "gqa_num_queries_in_group: 3": "whole groups of 3",
		smallYAML + "gqa_num_queries_in_group: 2\nnum_kv_heads: 2":           "make 4 KV heads",
		smallYAML + "rope_mla_dimension: 64":                                 "mla_latent_vector_dimension is missing",
		smallYAML + "num_kv_heads: 2\nsliding_window: 7":                     "needs layer_types",
		`{"model_type": "gpt2", "n_layer": 12}`:                              "num_hidden_layers is missing",
		`{"text_config": {` + smallJSON + `}}`:                               "num_key_value_heads is missing",
		small(`"kv_lora_rank": 512`):                                         "qk_rope_head_dim is missing",
		small(`"model_type": "gemma"`):                                       "head_dim is missing",
		small(`"mamba_d_state": 16`):                                         `:2:1: cannot size this cache: "mamba_d_state" means state-space`,
		small(`"attention_chunk_size": 8192`):                                "chunked",
		small(`"index_head_dim": 128`):                                       "sparse",
		small(`"multi_query": true`):                                         "another name",
		small(`"v_head_dim": 32`):                                            "v_head_dim is 32",
		small(`"layer_types": ["linear_attention"]`):                         `layer 0 is "linear_attention"`,
		small(`"layer_types": ["full_attention"]`):                           "lists 1 layers, and the model has 4",
		small(`"sliding_window": 7`):                                         "nothing says which layers",
		small(`"quantization_config": {"kv_cache_scheme": {"num_bits": 4}}`): "must be 8 or 16",
	} {
		path := write(t, "model", content)
		if _, err := Load(path); err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}
