package shape

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/matrix"
)

func build(t *testing.T, name string, ranks int, size int64, seed uint64) matrix.Matrix {
	t.Helper()
	m, err := New(name, ranks, size, seed)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// The seeded rows pin what a seed means, on every platform and in every release.
func TestFlows(t *testing.T) {
	for _, c := range []struct {
		name  string
		ranks int
		size  int64
		want  string
	}{
		{"incast", 3, 5, "[{1 0 5} {2 0 5}]"},
		{"outcast", 3, 5, "[{0 1 5} {0 2 5}]"},
		{"all-to-all", 3, 5, "[{0 1 5} {0 2 5} {1 0 5} {1 2 5} {2 0 5} {2 1 5}]"},
		{"ring", 3, 5, "[{0 1 5} {1 2 5} {2 0 5}]"},
		{"permutation", 8, 1, "[{0 3 1} {1 7 1} {2 6 1} {3 4 1} {4 0 1} {5 2 1} {6 1 1} {7 5 1}]"},
		// Ranks 3, 0, 2 and 1 weigh 1, 1/2, 1/3 and 1/4.
		{"expert", 4, 1300, "[{0 1 205} {0 2 274} {0 3 821} {1 0 355} {1 2 236} {1 3 709} {2 0 371} {2 1 186} {2 3 743} {3 0 600} {3 1 300} {3 2 400}]"},
	} {
		if got := fmt.Sprint(build(t, c.name, c.ranks, c.size, 1).Flows()); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestAliases(t *testing.T) {
	for alias, name := range map[string]string{"alltoall": "all-to-all", "All_To_All": "all-to-all", "MoE": "expert", "expert-dispatch": "expert", "fan-in": "incast"} {
		if !build(t, alias, 5, 100, 1).Equal(build(t, name, 5, 100, 1)) {
			t.Errorf("%s is not %s", alias, name)
		}
	}
}

func TestEveryRankSendsItsSizeToOthers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		ranks, size, seed := 2+random.IntN(30), 1+random.Int64N(1<<random.IntN(58)), random.Uint64()
		want := slices.Repeat([]int64{size}, ranks)
		for _, name := range []string{"ring", "permutation", "expert"} {
			sent, received := make([]int64, ranks), make([]int64, ranks)
			for _, f := range build(t, name, ranks, size, seed).Flows() {
				if f.Src == f.Dst {
					t.Fatalf("%s, %d ranks, seed %d: rank %d sends to itself", name, ranks, seed, f.Src)
				}
				sent[f.Src] += f.Bytes
				received[f.Dst] += f.Bytes
			}
			if !slices.Equal(sent, want) || name != "expert" && !slices.Equal(received, want) {
				t.Fatalf("%s of %d, seed %d: sent %v, received %v", name, size, seed, sent, received)
			}
		}
	}
}

func TestSeedsDiffer(t *testing.T) {
	for _, name := range []string{"permutation", "expert"} {
		if build(t, name, 16, 1000, 1).Equal(build(t, name, 16, 1000, 2)) {
			t.Errorf("%s ignores the seed", name)
		}
	}
}

func TestSparseShapesTakeManyRanks(t *testing.T) {
	const ranks = 100_000
	for name, want := range map[string]int{"incast": ranks - 1, "outcast": ranks - 1, "ring": ranks, "permutation": ranks} {
		if got := len(build(t, name, ranks, 1, 1).Flows()); got != want {
			t.Errorf("%s has %d flows, want %d", name, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		name  string
		ranks int
		size  int64
		want  string
	}{
		{"tree\n", 4, 1, `unknown shape "tree\n"; the shapes are incast, outcast, all-to-all, ring, permutation, expert`},
		{"ring", 1, 1, "takes 2 to 1048576 ranks, not 1"},
		{"ring", math.MaxInt, 1, "takes 2 to 1048576 ranks"},
		{"ring", 2, 0, "at least 1 byte, not 0"},
		{"all-to-all", 4097, 1, "has 16781312 flows, and a matrix holds at most 16777216"},
		{"expert", 1 << 20, 1, "has 1099510579200 flows"},
		{"expert", 2, 1 << 62, "adds up to 8 EiB or more"},
	} {
		if _, err := New(c.name, c.ranks, c.size, 1); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
