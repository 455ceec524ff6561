package plan

import (
	"slices"

	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/patterns"
)

// Outline returns what Compile says of one rank's own work in an iteration: its
// buffers, and the flows and jobs of its steps. It keeps no other rank's flows, and so
// says nothing true of how ranks wait for each other. It cannot be run.
func Outline(w *patterns.Workload, options Options, rank int) (*Rank, error) {
	if err := Feasible(w, options); err != nil {
		return nil, err
	}
	p := &Plan{Ranks: make([]Rank, w.WorldSize), depth: depthOf(w), stepsOnly: true}
	placed := make([][]placedFlow, len(w.Patterns))
	for i := range w.Patterns {
		for j, flow := range w.Patterns[i].Matrix.Flows() {
			if flow.Src == rank || flow.Dst == rank {
				placed[i] = append(placed[i], unplaced(&w.Patterns[i], j, memory.Host))
			}
		}
	}
	layOut(w, func(pattern, index int) *placedFlow {
		if flow := w.Patterns[pattern].Matrix.Flows()[index]; flow.Src != rank && flow.Dst != rank {
			return nil
		}
		j, _ := slices.BinarySearchFunc(placed[pattern], index, func(at placedFlow, index int) int { return at.index - index })
		return &placed[pattern][j]
	}, options, p.depth, memory.Host, p.Ranks)
	for i, storageOps := range layOutStorage(w, options.Budget, memory.Host, p.Ranks) {
		p.addUnit(i, &w.Patterns[i], placed[i], slices.DeleteFunc(storageOps, func(s storageOp) bool { return s.rank != rank }))
	}
	share := p.Ranks[rank]
	share.Depth = p.depth
	return &share, nil
}

// OutlineBackground is to CompileBackground as Outline is to Compile.
func OutlineBackground(w *patterns.Workload, rank int) (*Rank, error) {
	share, err := Outline(w.BackgroundOnly(), Options{}, rank)
	if err != nil {
		return nil, inBackground(err)
	}
	share.addStreams(rank, w, rowBytes(w))
	return share, nil
}
