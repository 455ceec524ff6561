package model

import (
	"strings"
	"testing"
)

func mustLoad(t *testing.T, nameOrPath string) Model {
	t.Helper()
	m, err := Load(nameOrPath)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestPresetsHaveThePublishedGeometry(t *testing.T) {
	type geometry struct {
		layers, cacheHeads, hidden int
		headBytes, tokenBytes      int64
	}
	checked := 0
	for names, want := range map[string]geometry{
		"llama-3.1-8b": {32, 8, 4096, 512, 131_072},
		"llama-3.1-70b deepseek-r1-distill-llama-70b": {80, 8, 8192, 512, 327_680},
		"llama-3.1-405b llama-405b":                   {126, 8, 16384, 512, 516_096},
		"deepseek-r1 deepseek-v3 kimi-k2 kimi-k2.5":   {61, 1, 7168, 1152, 70_272},
		"qwen3-8b":                   {36, 8, 4096, 512, 147_456},
		"qwen3-30B qwen3-30b-a3b":    {48, 4, 2048, 512, 98_304},
		"QWEN3_32B":                  {64, 8, 5120, 512, 262_144},
		"qwen3-235b qwen3-235b-a22b": {94, 4, 4096, 512, 192_512},
		"gpt-oss-20b":                {24, 8, 2880, 256, 49_152},
		"gpt-oss-120b":               {36, 8, 2880, 256, 73_728},
	} {
		for name := range strings.FieldsSeq(names) {
			m := mustLoad(t, name)
			if got := (geometry{m.Layers, m.CacheHeads(), m.HiddenSize, m.HeadBytes(), m.BytesPerToken()}); got != want || m.Validate() != nil {
				t.Errorf("%s: %+v (%v), want %+v", name, got, m.Validate(), want)
			}
			if slides := m.TokensKept(0, 1000) < 1000; slides != strings.HasPrefix(name, "gpt-oss") {
				t.Errorf("%s: sliding is %v", name, slides)
			}
			checked++
		}
	}
	if checked != len(presets()) {
		t.Errorf("checked %d of %d presets", checked, len(presets()))
	}
}

func TestEveryOtherLayerOfGPTOSSKeeps128Tokens(t *testing.T) {
	for _, name := range []string{"gpt-oss-20b", "gpt-oss-120b"} {
		m := mustLoad(t, name)
		for layer := range m.Layers {
			if got, want := m.TokensKept(layer, 1000), []int{128, 1000}[layer%2]; got != want || m.TokensKept(layer, 100) != 100 {
				t.Errorf("%s: layer %d keeps %d of 1000 and %d of 100", name, layer, got, m.TokensKept(layer, 100))
			}
		}
	}
}

func TestPrefillFLOPs(t *testing.T) {
	// 32 × (4 × 1000² × 4096 + 16 × 1000 × 4096²)
	if got := mustLoad(t, "llama-3.1-8b").PrefillFLOPs(1000); got != 9_114_222_592_000 {
		t.Errorf("got %.0f", got)
	}
}

func TestUnknownNameListsTheNearestFirst(t *testing.T) {
	for typed, want := range map[string]string{"lama-3.1-70B": "llama-3.1-70b", "kimi": "kimi-k2", "deepseek-r2": "deepseek-r1"} {
		if _, err := Load(typed); err == nil || !strings.Contains(err.Error(), "presets are "+want+",") {
			t.Errorf("%s: %v", typed, err)
		}
	}
}

func TestValidateNamesTheCause(t *testing.T) {
	for want, spoil := range map[string]func(*Model){
		"layers is 0":            func(m *Model) { m.Layers = 0 },
		"cannot share 5 KV":      func(m *Model) { m.KVHeads = 5 },
		"KV heads is 0":          func(m *Model) { m.KVHeads = 0 },
		"element size is -1":     func(m *Model) { m.ElementSize = -1 },
		"latent dimension is -1": func(m *Model) { m.LatentDim = -1 },
		"hidden size is not":     func(m *Model) { m.HiddenSize = 0 },
		"window is -1":           func(m *Model) { m.Window = -1 },
	} {
		m := mustLoad(t, "llama-3.1-8b")
		spoil(&m)
		if err := m.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
