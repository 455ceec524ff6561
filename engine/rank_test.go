package engine_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/engine"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

func randomPattern(t *testing.T, random *rand.Rand, ranks int) patterns.Pattern {
	flows := []matrix.Flow{{Src: random.IntN(ranks), Bytes: 1}}
	for cell := range ranks * ranks {
		if cell%ranks > 0 && random.IntN(3) == 0 {
			flows = append(flows, matrix.Flow{Src: cell / ranks, Dst: cell % ranks, Bytes: 1 + random.Int64N(5000)})
		}
	}
	m, err := matrix.New(ranks, flows)
	if err != nil {
		t.Fatal(err)
	}
	memories := []patterns.Memory{patterns.Auto, patterns.GPU}
	p := patterns.Pattern{
		Name: fmt.Sprint(random.Uint64()), Matrix: m, Shards: 1, Op: []patterns.Op{patterns.Write, patterns.Read}[random.IntN(2)],
		SrcMemory: memories[random.IntN(2)], DstMemory: memories[random.IntN(2)],
	}
	if random.IntN(2) == 0 {
		p.BlockSize, p.BounceSize = 500, 1000*random.Int64N(3)
	}
	return p
}

func TestCompileRankGivesWhatCompileDoes(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := &patterns.Workload{WorldSize: 1 + random.IntN(6), Iters: 1, MaxInFlight: random.IntN(4)}
		for range 1 + random.IntN(6) {
			p := randomPattern(t, random, w.WorldSize)
			for _, sizes := range []*[]int64{&p.StorageRead, &p.StorageWrite} {
				if random.IntN(3) == 0 {
					*sizes = make([]int64, w.WorldSize)
					(*sizes)[random.IntN(w.WorldSize)] = 1 + random.Int64N(9000)
				}
			}
			w.Patterns = append(w.Patterns, p)
		}
		for range random.IntN(3) {
			w.Background = append(w.Background, patterns.Background{Pattern: randomPattern(t, random, w.WorldSize), Rate: 1e6})
		}
		options := engine.Options{BufferBudget: 1 << random.IntN(17)}
		whole, err := engine.Compile(w, options)
		if err != nil {
			t.Fatal(err)
		}
		for rank := range whole.Ranks {
			got, err := engine.CompileRank(w, options, rank)
			if diff := cmp.Diff(&whole.Ranks[rank], got); err != nil || diff != "" {
				t.Fatalf("seed %d, rank %d: %v\n%s", seed, rank, err, diff)
			}
		}
		if _, err := engine.CompileRank(w, options, w.WorldSize); err == nil {
			t.Fatal("a rank past the last has a schedule")
		}
	}
}
