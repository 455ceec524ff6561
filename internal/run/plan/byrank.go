package plan

import (
	"iter"
	"slices"

	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/patterns"
)

// A rankFlow is a flow that the rank being laid out sends, receives or both.
type rankFlow struct {
	*placedFlow
	pattern *patterns.Pattern
}

// A keeper returns where a flow's offsets are to be kept, or nil if nobody needs them.
type keeper func(pattern, index int) *placedFlow

// flowsByRank yields each rank's flows, in order of pattern and then of matrix. The
// list, and the flows that are not kept, last only until the next rank.
func flowsByRank(w *patterns.Workload, unchosen memory.Kind, keep keeper) iter.Seq2[int, []rankFlow] {
	return func(yield func(int, []rankFlow) bool) {
		var flows []rankFlow
		var spare []placedFlow
		byRank, ends := numberFlows(w)
		for rank, numbers := range byRank {
			flows, spare = slices.Grow(flows[:0], len(numbers)), slices.Grow(spare[:0], len(numbers))
			i := 0
			for _, number := range numbers {
				if number >= ends[i] {
					i, _ = slices.BinarySearch(ends, number+1)
				}
				pattern := &w.Patterns[i]
				index := len(pattern.Matrix.Flows()) - int(ends[i]-number)
				at := keep(i, index)
				if at == nil {
					spare = append(spare, unplaced(pattern, index, unchosen))
					at = &spare[len(spare)-1]
				}
				flows = append(flows, rankFlow{at, pattern})
			}
			if !yield(rank, flows) {
				return
			}
		}
	}
}

// numberFlows counts through the flows of all patterns. It returns the numbers of
// each rank's, and the number at which each pattern ends. They are below mostFlows.
func numberFlows(w *patterns.Workload) (byRank [][]int32, ends []int32) {
	ends = make([]int32, len(w.Patterns))
	eachEnd := func(visit func(rank int, number int32)) {
		var number int32
		for i := range w.Patterns {
			for _, flow := range w.Patterns[i].Matrix.Flows() {
				visit(flow.Src, number)
				if flow.Dst != flow.Src {
					visit(flow.Dst, number)
				}
				number++
			}
			ends[i] = number
		}
	}
	counts, byRank := make([]int, w.WorldSize), make([][]int32, w.WorldSize)
	eachEnd(func(rank int, _ int32) { counts[rank]++ })
	for rank, count := range counts {
		byRank[rank] = make([]int32, 0, count)
	}
	eachEnd(func(rank int, number int32) { byRank[rank] = append(byRank[rank], number) })
	return byRank, ends
}
