package generate

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctperf/ctperf/matrix"
)

var typicalDecode = ExpertParallel{Batch: 128, Step: 50 * time.Millisecond}

func TestExpertBackgroundAgreesWithDeepEP(t *testing.T) {
	b, err := oneWorkerEach(t, "deepseek-r1", 2, 16).ExpertBackground(typicalDecode)
	if err != nil {
		t.Fatal(err)
	}
	const size = 128 * 8 * (7168 + 224 + 14336) / 16
	flows := b.Matrix.Flows()
	if len(flows) != 16*15 || flows[0] != (matrix.Flow{Src: 2, Dst: 3, Bytes: size}) || b.Matrix.Bytes() != 16*15*size || b.Rate != size*15*58*20 {
		t.Errorf("%d flows such as %v, at %v bytes a second", len(flows), flows[0], b.Rate)
	}
	// DeepEP's README, at EP 16, has a dispatch of 118 µs at 63 GB/s and a combine
	// of 195 µs at 74 GB/s. It counts a rank's own share too.
	if published := 118e-6*63e9 + 195e-6*74e9; math.Abs(16*float64(flows[0].Bytes)/published-1) > 0.02 {
		t.Errorf("a layer moves %d bytes a rank, and DeepEP's %v", 16*flows[0].Bytes, published)
	}
}

func TestExpertGroupsKeepToAPipelineStage(t *testing.T) {
	d := oneWorkerEach(t, "gpt-oss-20b", 1, 2)
	d.Decode.GPUs, d.Decode.PP = 8, 2
	for groupSize, want := range map[int][]int{0: {2, 5, 6}, 2: {2}} {
		b, err := d.ExpertBackground(ExpertParallel{Batch: 1, Step: time.Second, GroupSize: groupSize, DispatchBF16: true})
		if err != nil {
			t.Fatal(err)
		}
		var peers []int
		for _, f := range b.Matrix.Flows() {
			if f.Src == 1 {
				peers = append(peers, f.Dst)
			}
		}
		// Each stage has 12 of the 24 layers.
		rate := 4 * 4 * 2880 * 12 * len(want) / (len(want) + 1)
		if !slices.Equal(peers, want) || len(b.Matrix.Flows()) != 8*len(want) || b.Rate != float64(rate) {
			t.Errorf("groups of %d: rank 1 sends to %v at %v, want %v at %d", groupSize, peers, b.Rate, want, rate)
		}
	}
}

func TestExpertBackgroundRefuses(t *testing.T) {
	for cause, change := range map[string]func(*Deployment, *ExpertParallel){
		"the model has 0 and 58": func(d *Deployment, _ *ExpertParallel) { d.Model.Experts.PerToken = 0 },
		"in a model of 61":       func(d *Deployment, _ *ExpertParallel) { d.Model.Experts.Layers = 62 },
		"2 or more decode ranks": func(d *Deployment, _ *ExpertParallel) { d.Decode.TP, d.Decode.PP = 1, 4 },
		"smaller decode EP":      func(d *Deployment, _ *ExpertParallel) { d.Decode.GPUs = 8192 },
		"and 3 does not":         func(_ *Deployment, e *ExpertParallel) { e.GroupSize = 3 },
		"a time above 0":         func(_ *Deployment, e *ExpertParallel) { e.Step = 0 },
		"out of range":           func(_ *Deployment, e *ExpertParallel) { e.Batch = math.MaxInt },
	} {
		d, e := oneWorkerEach(t, "deepseek-r1", 1, 4), typicalDecode
		change(&d, &e)
		if _, err := d.ExpertBackground(e); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestExpertsGetTheNarrowTokenOfALatentMoE(t *testing.T) {
	d := oneWorkerEach(t, "kimi-k3", 1, 2)
	d.Model.Experts.PerToken = 1
	b, err := d.ExpertBackground(ExpertParallel{Batch: 2, Step: time.Second, DispatchBF16: true})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "a dispatch and a combine of 3,584 values", b.Matrix.Flows()[0].Bytes, 2*2*3584)
}
