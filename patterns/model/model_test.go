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
