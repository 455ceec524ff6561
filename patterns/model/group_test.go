package model

import (
	"fmt"
	"strings"
	"testing"
)

func TestHeadsAndTokensDescribeTheMainGroupAndEachLayer(t *testing.T) {
	// The heads, a head's bytes, and what layers 0 and 5 keep of 10,000 tokens.
	for name, want := range map[string][4]int{
		"llama-3.1-8b":      {8, 512, 10_000, 10_000},
		"deepseek-r1":       {1, 1152, 10_000, 10_000},
		"deepseek-v3.2":     {1, 1152, 10_000, 10_000},
		"deepseek-v4-flash": {1, 1024, 128, 10_000},
		"gemma-3-1b":        {1, 1024, 512, 10_000},
		"gemma-4-26b":       {2, 2048, 1024, 10_000},
		"llama-4-scout":     {8, 512, 1808, 1808},
		"nemotron-3-nano":   {2, 512, 0, 10_000},
	} {
		m := mustLoad(t, name)
		if got := [4]int{m.CacheHeads(), int(m.HeadBytes()), m.TokensKept(0, 10_000), m.TokensKept(5, 10_000)}; got != want {
			t.Errorf("%s: %v, want %v", name, got, want)
		}
	}
}

func TestCheckTPNamesTheGroup(t *testing.T) {
	for tp, want := range map[int]string{0: "at least 1", 4: "<nil>", 8: "<nil>", 12: `the 16 heads of the group "linear shared state"`, 16: "24 attention heads"} {
		if got := fmt.Sprint(mustLoad(t, "qwen3.5-27b").CheckTP(tp)); !strings.Contains(got, want) {
			t.Errorf("TP %d: got %s, want %s", tp, got, want)
		}
	}
}

func TestMTPLayersThatAModelLacksAreRefused(t *testing.T) {
	unstated := write(t, "config.json", typed("toy", v4Keys+oneMTP+`"compress_ratios": [0, 4, 128, 4], `))
	for _, c := range []struct {
		model  string
		layers int
		want   string
	}{
		{"kimi-k3", 1, "has no multi-token"},
		{"deepseek-r1", 3, "has 1 multi-token-prediction layer, not 3"},
		{"deepseek-r1", -1, "negative"},
		{unstated, 1, "does not say what its multi-token-prediction layer 4 keeps"},
	} {
		if _, err := mustLoad(t, c.model).WithMTP(c.layers); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestValidateChecksGroups(t *testing.T) {
	for want, spoil := range map[string]func(*Group){
		"heads is 0":         func(g *Group) { g.Heads = 0 },
		"layers is 0":        func(g *Group) { g.Layers = nil },
		"must ascend":        func(g *Group) { g.Layers = []int{2, 1} },
		"dimension is -1":    func(g *Group) { g.KeyDim = -1 },
		"cannot be negative": func(g *Group) { g.Chunk = -1 },
		"256 TiB":            func(g *Group) { g.Heads, g.StateBytes = maxHeads, maxStateBytes },
	} {
		m := mustLoad(t, "deepseek-v3.2")
		spoil(&m.Groups[0])
		if err := m.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
