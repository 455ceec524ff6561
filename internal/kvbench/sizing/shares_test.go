package sizing

import (
	"strings"
	"testing"

	"github.com/ctperf/ctperf/patterns/model"
)

func TestGroupsSetTheIOAndTheBatch(t *testing.T) {
	const qwenState = 48 * (48*128*128*4 + (48+32)*128*3*2)
	for _, c := range []struct {
		model      string
		deployment Deployment
		io, cache  int64
		notice     string
	}{
		{"minimax-m3", Deployment{TP: 4, Access: Block, PageSize: 128, ISL: 1024}, 128 * 45_312, 1024 * 137_472, ""},
		{"minimax-m3", Deployment{TP: 4, Access: Layer, PageSize: 128, ISL: 1024}, 128 * 512, 1024 * 137_472, `that of "attention"`},
		// The first stage lacks three layers' index.
		{"minimax-m3", Deployment{TP: 4, PP: 2, Access: Block, PageSize: 1, ISL: 1}, 30 * (512 + 256), 137_472, ""},
		{"deepseek-v3.2", Deployment{Precision: "fp8", Access: Block, PageSize: 64, ISL: 100}, 64 * 61 * 708, 100 * 61 * 708, ""},
		{"qwen3.5-27b", Deployment{TP: 2, Access: Block, PageSize: 16, ISL: 100, Requests: 3}, 16 * 32_768, 3 * (100*65_536 + qwenState), "leaves out this model's states"},
		{"llama-4-scout", Deployment{Access: Layer, PageSize: 16, ISL: 10_000}, 16 * 4096, (12*10_000 + 36*1808) * 4096, ""},
		{"deepseek-v4-flash", Deployment{Access: Layer, PageSize: 256, ISL: 1001}, 64 * 1024,
			43*128*1024 + 21*(250*(1024+68)+65_536+16_384) + 20*(7*1024+524_288), `that of "compressed by 4"`},
	} {
		s, err := size(t, c.model, c.deployment)
		if err != nil || s.IOBytes != c.io || s.CacheBytes != c.cache || s.Batch != (c.cache+c.io-1)/c.io {
			t.Errorf("%s: %d B × %d for %d B (%v), want %d B for %d B", c.model, s.IOBytes, s.Batch, s.CacheBytes, err, c.io, c.cache)
		}
		if got := strings.Join(s.Notices(), "\n"); !strings.Contains(got, c.notice) || c.notice == "" && got != "" {
			t.Errorf("%s: notice %q, want %q", c.model, got, c.notice)
		}
	}
}

func TestUnusualGroups(t *testing.T) {
	d := Deployment{TP: 2, PP: 2, Requests: 5, Access: Block, PageSize: 16, ISL: 3}
	only := func(g model.Group) model.Model {
		g.Layers, g.Heads = []int{0, 1, 2, 3, 4}, 4
		return model.Model{Layers: 4, Heads: 4, ElementSize: 2, Groups: []model.Group{g}}
	}
	// The last stage has two layers and the MTP layer, and a rank has two heads.
	if s, err := SizeBatch(only(model.Group{StateBytes: 100}), d); err != nil || s.IOBytes != 600 || s.CacheBytes != 10_000 {
		t.Errorf("states alone take %d B for %d B (%v)", s.IOBytes, s.CacheBytes, err)
	}
	if _, err := SizeBatch(only(model.Group{KeyDim: 8, Compression: 4}), d); err == nil || !strings.Contains(err.Error(), "nothing to move") {
		t.Errorf("got %v", err)
	}
}
