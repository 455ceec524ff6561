package changepoint

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDeviationsAreFromEachPrefixsMedian(t *testing.T) {
	if got, want := deviations([]float64{5, 1, 9, 2, 100}), []float64{0, 0, 4, 8, 11, 106}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// A stretch is some nights at one level.
type stretch struct {
	nights int
	factor float64
}

// history gives the logarithms of latencies with a relative noise.
func history(random *rand.Rand, noise float64, stretches ...stretch) (values []float64) {
	for _, s := range stretches {
		for range s.nights {
			values = append(values, math.Log(s.factor)+noise*random.NormFloat64())
		}
	}
	return values
}

var fivePercent = math.Log(1.05)

func TestKnownHistories(t *testing.T) {
	for name, test := range map[string]struct {
		stretches []stretch
		want      []int
	}{
		"none":                 {},
		"flat":                 {[]stretch{{30, 1}}, nil},
		"too short":            {[]stretch{{4, 1}, {5, 2}}, nil},
		"shortest":             {[]stretch{{5, 1}, {5, 2}}, []int{5}},
		"faster":               {[]stretch{{12, 1}, {8, 0.8}}, []int{12}},
		"recent":               {[]stretch{{20, 1}, {3, 1.5}}, []int{20}},
		"last night":           {[]stretch{{20, 1}, {1, 100}}, nil},
		"last two nights":      {[]stretch{{40, 1}, {2, 100}}, nil},
		"first two nights":     {[]stretch{{2, 100}, {40, 1}}, nil},
		"odd night and a step": {[]stretch{{4, 1}, {1, 100}, {9, 1}, {8, 1.2}}, []int{14}},
		"a bad week":           {[]stretch{{12, 1}, {7, 1.5}, {12, 1}}, []int{12, 19}},
		"two steps":            {[]stretch{{10, 1}, {10, 1.3}, {10, 1.7}}, []int{10, 20}},
		"too small to matter":  {[]stretch{{20, 1}, {20, 1.03}}, nil},
	} {
		for _, noise := range []float64{0, 0.005} {
			if got := Find(history(rand.New(rand.NewPCG(1, 2)), noise, test.stretches...), fivePercent, 1); !slices.Equal(got, test.want) {
				t.Errorf("%s, with a noise of %g: got %v, want %v", name, noise, got, test.want)
			}
		}
	}
}

func TestASecondSearchNeedsALongerHistory(t *testing.T) {
	if one, two := MinValues(1), MinValues(2); one != 10 || two != 12 {
		t.Errorf("got %d and %d, want 10 and 12", one, two)
	}
	for _, test := range []struct{ before, after, changes int }{{5, 5, 0}, {6, 6, 1}, {10, 3, 0}, {13, 3, 1}} {
		values := history(rand.New(rand.NewPCG(1, 2)), 0.005, stretch{test.before, 1}, stretch{test.after, 2})
		if got := Find(values, fivePercent, 2); len(got) != test.changes {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

// The least step is zero here, so the permutation test alone holds the rate.
// Two figures with nothing in common are the worst case.
func TestFalseAlarmsAreRare(t *testing.T) {
	const trials = 500
	for name, spoil := range map[string]func(*rand.Rand, []float64){
		"normal noise":  func(*rand.Rand, []float64) {},
		"one odd night": func(r *rand.Rand, v []float64) { v[r.IntN(len(v))] += 3 },
		"last night":    func(_ *rand.Rand, v []float64) { v[len(v)-1] += 3 },
		"two modes": func(r *rand.Rand, v []float64) {
			for i := range v {
				v[i] += float64(r.IntN(2))
			}
		},
	} {
		random, alarms := rand.New(rand.NewPCG(3, 4)), 0
		for range trials {
			nights, found := 12+random.IntN(19), 0
			for range 2 {
				values := history(random, 0.1, stretch{nights, 1})
				spoil(random, values)
				found += len(Find(values, 0, 2))
			}
			alarms += min(found, 1)
		}
		t.Logf("%s: %d false alarms in %d", name, alarms, trials)
		// A true rate of 1% gives more than 10 once in 75 times.
		if alarms > 10 {
			t.Errorf("%s: too many", name)
		}
	}
}

func TestStepsAreFoundWhereTheyAre(t *testing.T) {
	const trials = 100
	for _, test := range []struct {
		before, after int
		factor        float64
		oddNight      bool
	}{{10, 10, 1.1, false}, {20, 5, 1.1, false}, {10, 10, 1.1, true}, {20, 3, 1.2, false}} {
		random, found := rand.New(rand.NewPCG(5, 6)), 0
		for range trials {
			values := history(random, 0.02, stretch{test.before, 1}, stretch{test.after, test.factor})
			if test.oddNight {
				values[random.IntN(len(values))] += math.Ln2
			}
			if slices.ContainsFunc(Find(values, fivePercent, 2), func(at int) bool { return max(at-test.before, test.before-at) <= 1 }) {
				found++
			}
		}
		t.Logf("%+v: found within one night in %d of %d", test, found, trials)
		if found < 95 {
			t.Errorf("%+v: too few", test)
		}
	}
}
