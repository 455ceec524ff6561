package scan

import (
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/study/attribution"
)

// A pairing gives the rounds for a list of ranks.
type pairing func(ranks []int) [][]summary.Pair

// schedule returns the rounds of discovery, with near partners first. Between
// hosts a rank keeps to its rail, as a KV cache does.
func (c *cluster) schedule(allPairs bool) (rounds []summary.PairRound) {
	add := func(name string, lists [][]int, pair pairing, without [][]summary.Pair) {
		count := 0
		for _, pairs := range sideBySide(lists, pair) {
			same := func(other []summary.Pair) bool { return slices.Equal(other, pairs) }
			if len(pairs) > 0 && !slices.ContainsFunc(without, same) {
				count++
				rounds, without = append(rounds, summary.PairRound{Name: fmt.Sprint(name, " ", count), Pairs: pairs}), append(without, pairs)
			}
		}
	}
	everyone := make([]int, len(c.hosts))
	for rank := range everyone {
		everyone[rank] = rank
	}
	across := sideBySide(c.onRail, cuts)
	if allPairs {
		add("round", [][]int{everyone}, roundRobin, across)
	} else {
		add("round", c.onRail, strides, across)
	}
	add("bisection", c.onRail, cuts, nil)
	if !allPairs {
		var onHost [][]int
		for _, host := range attribution.HostsOf(everyone, c.hosts) {
			onHost = append(onHost, c.onHost[host])
		}
		add("within hosts", onHost, func(ranks []int) [][]summary.Pair { return append(strides(ranks), bisections(ranks)...) }, nil)
	}
	return rounds
}

// sideBySide runs the rounds of several lists at once.
func sideBySide(lists [][]int, pair pairing) (rounds [][]summary.Pair) {
	for _, ranks := range lists {
		for i, pairs := range pair(ranks) {
			if i == len(rounds) {
				rounds = append(rounds, nil)
			}
			rounds[i] = append(rounds[i], pairs...)
		}
	}
	for _, pairs := range rounds {
		slices.SortFunc(pairs, func(a, b summary.Pair) int { return a[0] - b[0] })
	}
	return rounds
}

// strides has all pairs within each four ranks, and then pairs ranks that are 4, 8,
// 16 and so on apart. Whatever the size of a switch, some rounds then stay inside
// it and others leave it, and two bad neighbours leave a rank a good one.
func strides(ranks []int) (rounds [][]summary.Pair) {
	for stride := 1; stride < len(ranks); stride = max(stride+1, stride/4*8) {
		var pairs []summary.Pair
		var left []int
		for i, rank := range ranks {
			if partner := i ^ stride; partner >= len(ranks) {
				left = append(left, rank)
			} else if partner > i {
				pairs = append(pairs, summary.Pair{rank, ranks[partner]})
			}
		}
		rounds = append(rounds, append(pairs, bisections(left)[0]...))
	}
	return rounds
}

// cuts adds bisections in which the middle sends to both ends, for a switch that the first ones cut in two.
func cuts(ranks []int) [][]summary.Pair {
	if n := len(ranks); n < 6 || n == 8 {
		return bisections(ranks)
	}
	quarter := len(ranks) / 4
	return append(bisections(ranks), bisections(slices.Concat(ranks[quarter:], ranks[:quarter]))...)
}

// bisections has the lower half send to the upper, in order and then mirrored.
// Of an odd number, another rank sits out each time.
func bisections(ranks []int) [][]summary.Pair {
	half, odd := len(ranks)/2, len(ranks)%2
	rounds := make([][]summary.Pair, 2)
	for i := range half {
		rounds[0] = append(rounds[0], summary.Pair{ranks[i], ranks[i+half+odd]})
		rounds[1] = append(rounds[1], summary.Pair{ranks[i+odd], ranks[len(ranks)-1-i]})
	}
	return rounds
}

// roundRobin has every pair once, by the circle method.
func roundRobin(ranks []int) (rounds [][]summary.Pair) {
	circle := len(ranks) - 1 + len(ranks)%2
	for round := range circle {
		var pairs []summary.Pair
		for i := range circle {
			partner := (2*round - i + circle) % circle
			if partner == i {
				partner = circle
			}
			if partner > i && partner < len(ranks) {
				pairs = append(pairs, summary.Pair{ranks[i], ranks[partner]})
			}
		}
		rounds = append(rounds, pairs)
	}
	return rounds
}
