// Package shape builds the traffic matrices that have names, such as incast.
package shape

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/matrix"
)

type shape struct {
	name string
	// aliases are spelt as input.Fold returns them.
	aliases []string
	// count returns how many flows there are, and how many times size they add up to.
	count func(ranks int64) (flows, sizes int64)
	build func(ranks int, size int64, seed uint64) []matrix.Flow
}

var shapes = []shape{
	{"incast", []string{"fanin", "manytoone", "gather"}, allButOne, incast},
	{"outcast", []string{"fanout", "onetomany", "scatter"}, allButOne, outcast},
	{"all-to-all", []string{"all2all", "a2a"}, everyPair, allToAll},
	{"ring", nil, oneEach, ring},
	{"permutation", []string{"perm", "randompermutation"}, oneEach, permutation},
	{"expert", []string{"experts", "moe", "moedispatch", "expertdispatch", "skewedexpertdispatch"}, oneSpreadEach, expert},
}

func allButOne(ranks int64) (flows, sizes int64)     { return ranks - 1, ranks - 1 }
func oneEach(ranks int64) (flows, sizes int64)       { return ranks, ranks }
func everyPair(ranks int64) (flows, sizes int64)     { return ranks * (ranks - 1), ranks * (ranks - 1) }
func oneSpreadEach(ranks int64) (flows, sizes int64) { return ranks * (ranks - 1), ranks }

// Names returns the name of each shape.
func Names() []string {
	names := make([]string, len(shapes))
	for i, s := range shapes {
		names[i] = s.name
	}
	return names
}

// New returns the named shape on two or more ranks. Size is the bytes of each
// flow, except that for "expert" it is what each rank sends in all. No rank
// sends to itself. The same seed gives the same matrix on every platform.
func New(name string, ranks int, size int64, seed uint64) (matrix.Matrix, error) {
	s, err := named(name)
	if err == nil {
		err = s.check(ranks, size)
	}
	if err != nil {
		return matrix.Matrix{}, err
	}
	return matrix.New(ranks, s.build(ranks, size, seed))
}

// Flows returns the most flows that the named shape has on some ranks, without building it.
func Flows(name string, ranks int) (int64, error) {
	s, err := named(name)
	if err != nil {
		return 0, err
	}
	flows, _ := s.count(int64(ranks))
	return flows, nil
}

func named(name string) (shape, error) {
	folded := input.Fold(name)
	i := slices.IndexFunc(shapes, func(s shape) bool { return input.Fold(s.name) == folded || slices.Contains(s.aliases, folded) })
	if i < 0 {
		return shape{}, fmt.Errorf("unknown shape %q; the shapes are %s", name, strings.Join(Names(), ", "))
	}
	return shapes[i], nil
}

func (s shape) check(ranks int, size int64) error {
	if ranks < 2 || ranks > input.MaxRanks {
		return fmt.Errorf("the shape %s takes 2 to %d ranks, not %d", s.name, input.MaxRanks, ranks)
	}
	flows, sizes := s.count(int64(ranks))
	switch {
	case size < 1:
		return fmt.Errorf("the shape %s needs a size of at least 1 byte, not %d", s.name, size)
	case flows > input.MaxFlows:
		return fmt.Errorf("the shape %s on %d ranks has %d flows, and a matrix holds at most %d; use fewer ranks", s.name, ranks, flows, input.MaxFlows)
	case size > math.MaxInt64/sizes:
		return fmt.Errorf("the shape %s on %d ranks with a size of %s adds up to 8 EiB or more; use a smaller size", s.name, ranks, matrix.FormatSize(size))
	}
	return nil
}
