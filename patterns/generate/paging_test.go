package generate

import (
	"testing"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/patterns/model"
)

// posted is the bytes of a pattern's first flow, and the descriptors that a run posts for it.
func posted(p patterns.Pattern) [2]int64 {
	bytes := p.Matrix.Flows()[0].Bytes
	return [2]int64{bytes, plan.SegmentationOf(&p).Fragments(bytes)}
}

// A public vLLM log has this request as 72 descriptors a rank.
func TestDescriptorsOfARequestThatVLLMLogged(t *testing.T) {
	const pages, bytes = 2049, 604_274_688
	for _, c := range []struct {
		paging Paging
		want   int64
	}{
		{Paging{Tokens: 16}, 36 * pages},
		{Paging{Tokens: 16, SplitKV: true}, 147_528},
		{Paging{Tokens: 16, SplitKV: true, Adjacent: 1}, 72},
		{Paging{Tokens: 16, SplitKV: true, Adjacent: 1 - 2.0/(pages-1)}, 3 * 72},
		{Paging{Tokens: 16, SpansLayers: true, Adjacent: 1}, 1},
	} {
		d := oneWorkerEach(t, "qwen3-8b", 8, 8)
		d.Paging = c.paging
		expect(t, "bytes and descriptors", posted(serve(t, d, 32_784)[0]), [2]int64{bytes, c.want})
	}
}

func TestPagesDoNotMergeBetweenEndsOfUnequalHeads(t *testing.T) {
	d := oneWorkerEach(t, "qwen3-8b", 4, 8)
	d.Paging = Paging{Tokens: 16, SplitKV: true, Adjacent: 1}
	expect(t, "bytes and descriptors", posted(serve(t, d, 32_784)[0]), [2]int64{604_274_688, 147_528})
}

func TestAMergedDescriptorFitsTheBounceBuffer(t *testing.T) {
	d := oneWorkerEach(t, "qwen3-8b", 8, 8)
	d.Paging = Paging{Tokens: 16, Adjacent: 1, BounceSize: 1 << 20}
	expect(t, "block size", serve(t, d, 32_784)[0].BlockSize, 1<<20)
}

func TestGroupsOfUnequalPagesKeepTheirBytesAndTheirCount(t *testing.T) {
	d := oneWorkerEach(t, "qwen3-8b", 1, 1)
	d.Model = model.Model{Layers: 3, HiddenSize: 64, Heads: 2, KVHeads: 2, HeadDim: 32, ElementSize: 2, Groups: []model.Group{
		{Name: "attention", Layers: []int{2}, Heads: 2, KeyDim: 32, ValueDim: 32},
		{Name: "index", Layers: []int{2}, Heads: 1, FixedBytes: 128, Compression: 4},
		{Name: "state", Layers: []int{0, 1}, Heads: 2, StateBytes: 65_536},
	}}
	d.Paging = Paging{Tokens: 16, SplitKV: true}
	const attention, index, state = 160 * 2 * 128, 40 * 128, 2 * 2 * 65_536
	expect(t, "bytes and descriptors", posted(serve(t, d, 160)[0]), [2]int64{attention + index + state, 2*10 + 10 + 2})
}

func TestAPageSpansTheMTPLayerToo(t *testing.T) {
	d := oneWorkerEach(t, "deepseek-r1", 1, 1)
	var err error
	if d.Model, err = d.Model.WithMTP(1); err != nil {
		t.Fatal(err)
	}
	d.Paging = Paging{Tokens: 32, SpansLayers: true}
	expect(t, "bytes and descriptors", posted(serve(t, d, 320)[0]), [2]int64{320 * 62 * 1152, 10})
}

func TestAWindowedLayerHasPagesOfItsOwn(t *testing.T) {
	d := oneWorkerEach(t, "gpt-oss-120b", 1, 1)
	d.Paging = Paging{Tokens: 32, SpansLayers: true}
	expect(t, "descriptors of 100 full pages and 4 in the window", posted(serve(t, d, 3200)[0])[1], 104)
}

func TestAnEngineChoosesWhatBouncesBeforePagesMerge(t *testing.T) {
	for preset, want := range map[string]PagedFlow{
		"deepseek-v3.2": {Bytes: 1600 * 78_324, Descriptors: 2 * 50, Pages: 50},
		"gpt-oss-120b":  {Bytes: (1600 + 128) * 73_728 / 2, Descriptors: 50 + 4, Pages: 50 + 4},
	} {
		d := oneWorkerEach(t, preset, 1, 1)
		d.Paging = Paging{Tokens: 32, SpansLayers: true, Adjacent: 1, BounceSize: 1 << 30}
		d.Bounces = func(f PagedFlow) bool { return f == want }
		served := serve(t, d, 1600, 3200)
		expect(t, preset, [2]int64{served[0].BounceSize, served[1].BounceSize}, [2]int64{1 << 30, 0})
	}
}
