package fit

import (
	"strings"
	"testing"

	"github.com/ctperf/ctperf/report"
)

type packingCosts struct{ rate, page, chunk float64 }

var truePacking = map[string]packingCosts{"cpu": {5e9, 1e-6, 0}, "cuda": {200e9, 0, 40e-6}}

// sweepIn sends sizes without a bounce buffer between two kinds of memory.
func (r *run) sweepIn(src, dst string) *run {
	first := len(r.Patterns)
	r.sweep()
	for i := range r.Patterns[first:] {
		r.Patterns[first+i].SrcMemory, r.Patterns[first+i].DstMemory = src, dst
	}
	return r
}

// bounce sends from some ranks into rank 3. Page and buffer divide the size.
func (r *run) bounce(src, dst string, size, page, buffer int64, sources ...int) *report.Pattern {
	flows, pages, chunks := float64(len(sources)), size/page, max(1, size/buffer)
	packing := func(memory string, flows float64) float64 {
		c := truePacking[memory]
		return flows*(float64(size)/c.rate+float64(pages)*c.page) + float64(chunks)*c.chunk
	}
	p := r.send(packing(src, 1)+flows*float64(size)/nicRate+float64(chunks)*2*latency+packing(dst, flows), size, 3, sources...)
	p.SrcMemory, p.DstMemory, p.BlockSize, p.BounceSize = src, dst, page, buffer
	p.Fragments, p.Transfers = pages*int64(len(sources)), chunks*int64(len(sources))
	return p
}

func (r *run) bounceAll(src, dst string) *run {
	for _, page := range []int64{2 << 10, 16 << 10, 256 << 10} {
		for _, buffer := range []int64{1 << 20, 1 << 30} {
			r.bounce(src, dst, 64<<20, page, buffer, 0)
			r.bounce(src, dst, 16<<20, page, buffer, 0, 1, 2).Op = "READ"
		}
	}
	return r
}

func (r *run) expectPacking(t *testing.T, memories ...string) (file string) {
	t.Helper()
	file, n := r.fitted(t)
	expectNear(t, "nic", n.Rate(0), nicRate)
	expectNear(t, "latency", n.Latency(0, 2).Seconds(), latency)
	for _, memory := range memories {
		packer, hasRate := n.Packer(0, memory == "cuda")
		if !hasRate {
			t.Fatalf("no packing.%s in\n%s", memory, file)
		}
		want, rate := truePacking[memory], n.Rate(packer.Link)
		expectNear(t, memory+" rate", rate, want.rate)
		expectNear(t, memory+" page cost", packer.Load(0, 1)/rate, want.page)
		expectNear(t, memory+" latency", packer.Latency.Seconds(), want.chunk)
	}
	return file
}

func TestRecoversPackingFromNoisyTimes(t *testing.T) {
	for seed := range uint64(20) {
		r := newRun(seed, 0.005).sweepIn("cpu", "cpu").sweepIn("cuda", "cuda").bounceAll("cpu", "cpu").bounceAll("cuda", "cuda")
		if file := r.expectPacking(t, "cpu", "cuda"); strings.Contains(file, "Warning") {
			t.Errorf("a good fit warns:\n%s", file)
		}
	}
}

func TestOneMemoryExplainsItsEndOfMixedPatterns(t *testing.T) {
	for _, ends := range [][2]string{{"cuda", "cpu"}, {"cpu", "cuda"}} {
		newRun(1, 0).sweepIn("cuda", "cuda").sweepIn(ends[0], ends[1]).bounceAll("cuda", "cuda").bounceAll(ends[0], ends[1]).expectPacking(t, "cpu", "cuda")
	}
}

func TestTwoPageSizesGiveARateAndAPageCost(t *testing.T) {
	r := newRun(1, 0).sweepIn("cpu", "cpu")
	r.bounce("cpu", "cpu", 64<<20, 8<<10, 1<<30, 0)
	r.bounce("cpu", "cpu", 64<<20, 256<<10, 1<<30, 0)
	expectPhrases(t, r.expectPacking(t, "cpu"), "Warning fit-unchecked: packing.cpu")
}

func TestSaysWhenPackingCannotBeSeparated(t *testing.T) {
	for want, prepare := range map[string]func(*run){
		"cannot separate packing.cuda from the link,": func(r *run) {
			p := r.sweepIn("cuda", "cuda").bounce("cuda", "cuda", 64<<20, 8<<10, 1<<30, 0)
			p.IsolatedLatencyMs = r.timed(1.01 * (2*latency + float64(64<<20)/nicRate))
		},
		"and the packing at the other end": func(r *run) { r.sweepIn("cuda", "cpu").bounceAll("cuda", "cpu") },
		"that have the same memory":        func(r *run) { r.sweepIn("cpu", "cpu").bounceAll("cuda", "cuda") },
		"fitted to equal flows": func(r *run) {
			r.sweepIn("cpu", "cpu").bounce("cpu", "cpu", 64<<20, 8<<10, 1<<30, 0, 1).Flows[1].Bytes /= 2
		},
	} {
		r := newRun(1, 0.01)
		prepare(r)
		file := r.expectPacking(t)
		expectPhrases(t, file, "Warning packing-not-fitted", want)
		if strings.Contains(file, "\npacking:") {
			t.Errorf("packing was fitted:\n%s", file)
		}
	}
	if _, err := Report(t.Context(), "run.json", &newRun(1, 0).bounceAll("cpu", "cpu").Report, nil); err == nil || !strings.Contains(err.Error(), "cannot separate packing from the link") {
		t.Errorf("bounced patterns alone gave %v", err)
	}
}

func TestPatternsBelowTheirMinimumCountForTheLink(t *testing.T) {
	r := newRun(1, 0)
	r.fragmentCost = fragmentCost
	r.sweep().sendPages(64<<20, 4<<10)
	paged := &r.Patterns[len(r.Patterns)-1]
	paged.BounceSize, paged.Transfers = 1<<30, paged.Fragments
	file, n := r.fitted(t)
	expectNear(t, "fragment cost", n.FragmentCost().Seconds(), fragmentCost)
	expectPhrases(t, file, "no pattern was bounced")
}
