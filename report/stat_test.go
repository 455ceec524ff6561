package report

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestNewStatInterpolatesLinearly(t *testing.T) {
	// Percentile p lies at index p/100 × (n-1) of the sorted samples.
	for _, want := range []*Stat{
		{Samples: []float64{7}, N: 1, Min: 7, P50: 7, Mean: 7, P95: 7, P99: 7, Max: 7},
		{Samples: []float64{3, 1, 2}, N: 3, Min: 1, P50: 2, Mean: 2, P95: 2.9, P99: 2.98, Max: 3},
		{Samples: []float64{4, 1, 3, 2}, N: 4, Min: 1, P50: 2.5, Mean: 2.5, P95: 3.85, P99: 3.97, Max: 4},
		{Samples: []float64{110, -10, 10, 0, 10}, N: 5, Min: -10, P50: 10, Mean: 24, P95: 90, P99: 106, Max: 110},
	} {
		if diff := cmp.Diff(want, NewStat(want.Samples), cmpopts.EquateApprox(1e-12, 0)); diff != "" {
			t.Errorf("NewStat(%v) (-want +got):\n%s", want.Samples, diff)
		}
	}
}

func TestNewStatOfNothingIsNil(t *testing.T) {
	if s := NewStat([]float64{}); s != nil {
		t.Errorf("got %+v", s)
	}
}

func TestNewStatLeavesItsArgumentAlone(t *testing.T) {
	samples := []float64{3, 1, 2}
	s := NewStat(samples)
	samples[0] = 9
	if !slices.Equal(samples, []float64{9, 1, 2}) || !slices.Equal(s.Samples, []float64{3, 1, 2}) {
		t.Errorf("argument is %v, Samples are %v", samples, s.Samples)
	}
}

func TestPercentile(t *testing.T) {
	s := NewStat([]float64{40, 10, 30, 20, 50})
	for p, want := range map[float64]float64{0: 10, 25: 20, 90: 46, 100: 50} {
		if got := s.Percentile(p); math.Abs(got-want) > 1e-12 {
			t.Errorf("Percentile(%v) = %v, want %v", p, got, want)
		}
	}
	var none *Stat
	for i, got := range []float64{s.Percentile(-1), s.Percentile(101), s.Percentile(math.NaN()), none.Percentile(50)} {
		if !math.IsNaN(got) {
			t.Errorf("undefined percentile %d = %v, want NaN", i, got)
		}
	}
}

func TestStatFiguresAreOrdered(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		// Few distinct values give the ties where rounding does harm.
		samples, distinct := make([]float64, 1+random.IntN(120)), 1+random.IntN(4)
		for i := range samples {
			samples[i] = 0.1 * float64(1+random.IntN(distinct))
		}
		s := NewStat(samples)
		if !slices.IsSorted([]float64{s.Min, s.P50, s.P95, s.P99, s.Max}) || s.Mean < s.Min || s.Mean > s.Max {
			t.Fatalf("out of order: %+v", s)
		}
	}
}
