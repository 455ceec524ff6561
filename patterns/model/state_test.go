package model

import (
	"strings"
	"testing"
)

func TestStateSizeChangesOnlyTheMatrices(t *testing.T) {
	for name, want := range map[string]int64{
		"nemotron-3-ultra": 48 * (256*64*128*2 + 3*2*(256*64+2*8*128)),
		"qwen3.5-397b":     45 * (64*128*128*2 + 3*2*(64*128+2*16*128)),
		"kimi-k3":          69 * (96*128*128*2 + 3*2*3*96*128),
	} {
		m, _ := presetNamed(name)
		before := m.StateBytes()
		half, err := m.WithStateSize(2)
		if err != nil || half.StateBytes() != want || half.BytesPerToken() != m.BytesPerToken() {
			t.Errorf("%s: %d bytes of state, %v; want %d", name, half.StateBytes(), err, want)
		}
		if back, err := half.WithStateSize(4); err != nil || back.StateBytes() != before || m.StateBytes() != before {
			t.Errorf("%s: the state was %d, and is now %d, and %d when set back: %v", name, before, m.StateBytes(), back.StateBytes(), err)
		}
	}
}

func TestStateSizeIsRefusedWhereItCannotApply(t *testing.T) {
	for _, c := range []struct {
		name string
		size int
		want string
	}{
		{"llama-3.1-8b", 2, "has no linear or Mamba state"},
		{"deepseek-v4-pro", 2, "matrix_elements"},
		{"kimi-k3", 3, "1, 2 or 4 bytes, not 3"},
	} {
		m, _ := presetNamed(c.name)
		if _, err := m.WithStateSize(c.size); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}
