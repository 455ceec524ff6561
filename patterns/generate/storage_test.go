package generate

import (
	"math"
	"testing"

	"github.com/ctperf/ctperf/patterns/trace"
)

func TestAHitIsReadAndTheRestComputedAndWritten(t *testing.T) {
	d := oneWorkerEach(t, "llama-3.1-8b", 2, 2)
	plain := serve(t, d, 1000)[0]
	d.Storage = &Storage{HitRate: 0.75}
	p := serve(t, d, 1000)[0]
	const quarter = 131_072 * 1000 / 2 / 4
	expect(t, "reads", p.StorageRead, []int64{3 * quarter, 3 * quarter, 0, 0})
	expect(t, "writes", p.StorageWrite, []int64{quarter, quarter, 0, 0})
	expect(t, "flows", p.Matrix.Flows(), plain.Matrix.Flows())
	if (p.SleepBefore - plain.SleepBefore/4).Abs() > 1 {
		t.Errorf("prefill takes %v, and %v without hits", p.SleepBefore, plain.SleepBefore)
	}
}

func TestReadAndWriteAddUpToWhatARankHolds(t *testing.T) {
	const latent = 1152 // a token of one of DeepSeek's 61 layers
	const whole = 61 * 7 * latent
	for name, c := range map[string]struct {
		prefill  Pool
		allRanks bool
		want     []int64
	}{
		"repeated heads":           {Pool{GPUs: 4, TP: 2, PP: 1, CP: 1}, false, []int64{0, 0, whole, whole}},
		"uneven stages and tokens": {Pool{GPUs: 4, TP: 1, PP: 2, CP: 2}, false, []int64{31 * 4 * latent, 31 * 3 * latent, 30 * 4 * latent, 30 * 3 * latent}},
		"attention DP":             {Pool{GPUs: 4, TP: 4, PP: 1, CP: 1, AttentionDP: true}, false, []int64{0, whole, 0, 0}},
		"all stages":               {Pool{GPUs: 4, TP: 1, PP: 2, CP: 1}, true, []int64{31 * 7 * latent, 30 * 7 * latent, 31 * 7 * latent, 30 * 7 * latent}},
		"all with attention DP":    {Pool{GPUs: 4, TP: 2, PP: 1, CP: 1, AttentionDP: true}, true, []int64{whole, whole, whole, whole}},
	} {
		for _, only := range []bool{false, true} {
			d := oneWorkerEach(t, "deepseek-r1", 1, 1)
			d.Prefill, d.Storage = c.prefill, &Storage{HitRate: 1.0 / 11, AllRanks: c.allRanks, Only: only}
			p := serve(t, d, 100, 7)[1]
			held := make([]int64, 4)
			for rank := range held {
				held[rank] = p.StorageRead[rank] + p.StorageWrite[rank]
			}
			expect(t, name, held, c.want)
			expect(t, name+" has no flows", p.Matrix.Bytes() == 0, only)
		}
	}
}

func TestAnEmptyStorageListIsNil(t *testing.T) {
	d := oneWorkerEach(t, "llama-3.1-8b", 1, 1)
	d.Decode = Pool{}
	for s, want := range map[Storage][2][]int64{
		{Only: true}:                               {nil, {131_072}},
		{Only: true, HitRate: 1}:                   {{131_072}, nil},
		{Only: true, HitRate: 0.5, ReadOnly: true}: {{65_536}, nil},
	} {
		d.Storage = &s
		p := serve(t, d, 1)[0]
		expect(t, "reads and writes", [2][]int64{p.StorageRead, p.StorageWrite}, want)
	}
}

func TestImpossibleStorageIsRefused(t *testing.T) {
	d := oneWorkerEach(t, "llama-3.1-8b", 1, 1)
	d.Paging.Tokens = 16
	for _, s := range []Storage{{HitRate: -0.1}, {HitRate: 1.1}, {HitRate: math.NaN()}, {ReadOnly: true}, {Only: true}} {
		d.Storage = &s
		if _, err := d.Serve([]trace.Request{{InputTokens: 1}}); err == nil {
			t.Errorf("%+v is accepted", s)
		}
	}
}

func TestSparseStorageHasTheSameSizes(t *testing.T) {
	d := oneWorkerEach(t, "deepseek-r1", 1, 1)
	d.Prefill = Pool{GPUs: 12, TP: 2, PP: 2, CP: 1}
	for _, allRanks := range []bool{false, true} {
		d.Storage = &Storage{HitRate: 0.3, AllRanks: allRanks}
		dense := serve(t, d, 100, 7)[1]
		d.Storage.Sparse = true
		sparse := serve(t, d, 100, 7)[1]
		expect(t, "reads", sparse.SparseRead, dense.Reads())
		expect(t, "writes", sparse.SparseWrite, dense.Writes())
		expect(t, "lists of the other form", len(sparse.StorageRead)+len(sparse.StorageWrite)+len(dense.SparseRead)+len(dense.SparseWrite), 0)
	}
}
