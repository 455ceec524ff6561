package model

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const fp8Cache = `{"quantization": {"quant_algo": "NVFP4", "kv_cache_quant_algo": "FP8"}}`

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestTheQuantizationBesideAConfigSetsThePrecision(t *testing.T) {
	for _, c := range []struct {
		config, beside, content, named string
		size, notes                    int
	}{
		{"config.json", "hf_quant_config.json", fp8Cache, "", 1, 0},
		{"config.json", "hf_quant_config.json", "\ufeff" + fp8Cache + "\r\n\r\n", "config.json", 1, 0},
		{"config.json", "hf_quant_config.json", `{"quantization": {"quant_algo": "FP8", "kv_cache_quant_algo": null}}`, "", 2, 0},
		{"config.json", "hf_quant_config.json", `{"quant_algo": "FP8", "kv_cache_scheme": {"num_bits": 8}}`, "", 1, 0},
		{"a_config.json", "a_hf_quant_config.json", fp8Cache, "a_config.json", 1, 0},
		{"a_config.json", "b_hf_quant_config.json", fp8Cache, "a_config.json", 2, 0},
		{"edited.json", "hf_quant_config.json", fp8Cache, "edited.json", 1, 1},
	} {
		folder := folderOf(t, map[string]string{c.config: typed("llama", ""), c.beside: c.content})
		if m := mustLoad(t, filepath.Join(folder, c.named)); m.ElementSize != c.size || len(m.Notes) != c.notes {
			t.Errorf("%+v: %d bytes, notes %q", c, m.ElementSize, m.Notes)
		}
	}
}

func TestABadQuantizationIsNeverSkipped(t *testing.T) {
	for content, want := range map[string]string{
		strings.Replace(fp8Cache, "FP8", "NVFP4", 1): `hf_quant_config.json:1:42: cannot size this cache: kv_cache_quant_algo is "NVFP4"`,
		fp8Cache[:30]:       "hf_quant_config.json:1:",
		`{"error": "gone"}`: "quantization is missing",
		fp8Cache:            "8-bit, but config.json makes it 16-bit",
	} {
		config := typed("llama", `"quantization_config": {"kv_cache_scheme": {"num_bits": 16}}, `)
		if _, err := Load(folderOf(t, map[string]string{"config.json": config, "hf_quant_config.json": content})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
	if _, err := Load(write(t, "hf_quant_config.json", fp8Cache)); err == nil || !strings.Contains(err.Error(), "name the config.json beside it") {
		t.Errorf("got %v", err)
	}
}

func TestStatesAndIndexKeysKeepTheirOwnPrecision(t *testing.T) {
	for name, want := range map[string]int64{"deepseek-v3.2": 61 * (576 + 132), "minimax-m3": 60*1024 + 57*256, "qwen3.5-27b": 32_768} {
		m := mustLoad(t, name)
		state := m.StateBytes()
		m.ElementSize = 1
		if m.BytesPerToken() != want || m.StateBytes() != state {
			t.Errorf("%s: %d bytes a token and %d of state, want %d and %d", name, m.BytesPerToken(), m.StateBytes(), want, state)
		}
	}
}

func TestAGivenSizeBeatsAQuantizationThatCannotBeSized(t *testing.T) {
	for _, files := range []map[string]string{
		{"config.json": typed("llama", ""), "hf_quant_config.json": strings.Replace(fp8Cache, "FP8", "NVFP4", 1)},
		{"config.json": typed("llama", `"quantization_config": {"kv_cache_scheme": {"num_bits": 4}}, `)},
	} {
		folder := folderOf(t, files)
		if _, err := Load(folder); err == nil || !strings.Contains(err.Error(), "144") {
			t.Errorf("%v: the refusal lacks the recipe: %v", files, err)
		}
		if m, err := LoadSized(folder, 1); err != nil || m.ElementSize != 1 || len(m.Notes) != 1 || !strings.Contains(m.Notes[0], "kv_cache_") {
			t.Errorf("%v: %d bytes, notes %q, %v", files, m.ElementSize, m.Notes, err)
		}
	}
}

func TestAGivenSizeHidesNoOtherProblem(t *testing.T) {
	if _, err := LoadSized(write(t, "config.json", typed("llama", `"head_dim": "wide", `)), 1); err == nil {
		t.Error("a bad head_dim passed")
	}
	if _, err := LoadSized("llama-3.1-8b", -1); err == nil {
		t.Error("a negative size passed")
	}
	if m, err := LoadSized("llama-3.1-8b", 1); err != nil || m.BytesPerToken() != 65_536 {
		t.Errorf("%d bytes a token, %v", m.BytesPerToken(), err)
	}
}
