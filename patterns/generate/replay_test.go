package generate

import (
	"strings"
	"testing"
	"time"

	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns/trace"
)

// hashed makes a request of 512 tokens for each hash in a list.
func hashed(lists ...[]uint64) (t trace.Trace) {
	for _, hashes := range lists {
		var prefix trace.Prefix
		for i, hash := range hashes {
			prefix = append(prefix, trace.Block{Hash: hash, End: 512 * (i + 1)})
		}
		t.Requests, t.Prefixes = append(t.Requests, trace.Request{InputTokens: 512 * len(hashes)}), append(t.Prefixes, prefix)
	}
	return t
}

func TestADecodeWorkerGetsOnlyWhatItLacks(t *testing.T) {
	const token, block = 131_072, 512 * 131_072
	for name, c := range map[string]struct {
		change   func(*Deployment)
		requests [][]uint64
		want     []int64
	}{
		"a shared prefix":      {nil, [][]uint64{{1, 2, 3, 4}, {1, 2, 3, 4, 5}}, []int64{2048, 512}},
		"the last token moves": {nil, [][]uint64{{1, 2}, {1, 2}, {1}}, []int64{1024, 1, 1}},
		"the last page moves":  {func(d *Deployment) { d.Paging.Tokens = 64 }, [][]uint64{{1, 2}, {1, 2}}, []int64{1024, 64}},
		"the least recently used goes, from its end": {
			func(d *Deployment) { d.DecodeCache = 4 * block }, [][]uint64{{1, 2, 3}, {7, 8}, {1, 2, 3, 4}, {7, 8}}, []int64{1536, 1024, 1024, 1024},
		},
		"a prompt beyond the cache": {func(d *Deployment) { d.DecodeCache = block }, [][]uint64{{1, 2, 3}, {1, 2, 3}}, []int64{1536, 1024}},
		"the size is each GPU's": {
			func(d *Deployment) { d.DecodeCache, d.Decode = block, Pool{GPUs: 4, TP: 2, PP: 2, CP: 1} },
			[][]uint64{{1, 2, 3, 4, 5}, {1, 2, 3, 4, 5}}, []int64{2560, 512},
		},
		"each worker has its own": {func(d *Deployment) { d.Decode.GPUs = 2 }, [][]uint64{{1}, {1, 2}, {1, 2, 3}}, []int64{512, 1024, 1024}},
		"each attention-DP rank has its own": {
			func(d *Deployment) { d.Decode = Pool{GPUs: 2, TP: 2, PP: 1, CP: 1, AttentionDP: true} }, [][]uint64{{1}, {1, 2}, {1, 2, 3}}, []int64{512, 1024, 1024},
		},
	} {
		d := oneWorkerEach(t, "llama-3.1-8b", 1, 1)
		d.DecodeCache = 100 * block
		if c.change != nil {
			c.change(&d)
		}
		served, totals, err := d.Replay(hashed(c.requests...))
		if err != nil {
			t.Fatal(err)
		}
		var sent []int64
		for _, p := range served {
			sent = append(sent, p.Matrix.Bytes()/token)
			totals.InputTokens -= p.Matrix.Bytes() / token
		}
		expect(t, name, sent, c.want)
		expect(t, name+": cached tokens", totals.CachedTokens, totals.InputTokens)
	}
}

func TestAWindowIsSentDespiteAHit(t *testing.T) {
	d := oneWorkerEach(t, "gpt-oss-20b", 1, 1)
	d.DecodeCache = 1 << 30
	served, _, err := d.Replay(hashed([]uint64{1, 2}, []uint64{1, 2}))
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "bytes", served[1].Matrix.Bytes(), (1+128)*49_152/2)
	expect(t, "metadata", string(served[1].Metadata), `{"isl":1024,"cached_tokens":1023}`)
}

func recorded() trace.Trace {
	unknown := trace.Worker{Index: -1, DPRank: -1}
	t := hashed([]uint64{1}, []uint64{2}, []uint64{3})
	t.Served = []trace.Served{
		{Prefill: trace.Worker{Index: 1, DPRank: 1}, Decode: trace.Worker{Index: 1}, PrefillTime: 45 * time.Millisecond},
		{Prefill: trace.Worker{Index: 2, DPRank: 1}, Decode: trace.Worker{Index: 1}, PrefillTime: 20 * time.Millisecond},
		{Prefill: unknown, Decode: unknown},
	}
	return t
}

func TestRequestsGoWhereATraceRecordsThem(t *testing.T) {
	d := oneWorkerEach(t, "deepseek-r1", 2, 1)
	d.Prefill.GPUs, d.Prefill.AttentionDP, d.Decode.GPUs = 4, true, 2
	served, _, err := d.Replay(recorded())
	if err != nil {
		t.Fatal(err)
	}
	estimate := serve(t, d, 512)[0].SleepBefore
	for i, want := range []struct {
		src, dst int
		prefill  time.Duration
	}{{3, 5, 45 * time.Millisecond}, {1, 5, 20 * time.Millisecond}, {1, 4, estimate}} {
		expect(t, "flows", served[i].Matrix.Flows(), []matrix.Flow{{Src: want.src, Dst: want.dst, Bytes: 512 * 70_272}})
		expect(t, "prefill time", served[i].SleepBefore, want.prefill)
	}
}

func TestImpossibleReplays(t *testing.T) {
	for cause, spoil := range map[string]func(*Deployment, *trace.Trace){
		"as long as its Requests":    func(_ *Deployment, t *trace.Trace) { t.Served = t.Served[1:] },
		"needs a trace with prefix":  func(d *Deployment, t *trace.Trace) { d.DecodeCache, t.Prefixes = 1<<30, nil },
		"cannot hold one token":      func(d *Deployment, _ *trace.Trace) { d.DecodeCache = 100 },
		"this model has none":        func(d *Deployment, _ *trace.Trace) { d.DecodeCache, d.Model.Window = 1<<30, 128 },
		"a batch goes to one worker": func(d *Deployment, _ *trace.Trace) { d.BatchSize = 2 },
		"from 0 to 1, not 2":         func(d *Deployment, _ *trace.Trace) { d.Paging = Paging{Tokens: 16, Adjacent: 2} },
	} {
		d, requests := oneWorkerEach(t, "llama-3.1-8b", 1, 1), recorded()
		spoil(&d, &requests)
		if _, _, err := d.Replay(requests); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestAHitInStorageShortensARecordedPrefill(t *testing.T) {
	d := oneWorkerEach(t, "llama-3.1-8b", 1, 1)
	d.Storage = &Storage{HitRate: 0.8}
	served, _, err := d.Replay(recorded())
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "prefill time", served[0].SleepBefore, 9*time.Millisecond)
}
