package plan

import (
	"iter"

	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/patterns"
)

// A stage names the bounce buffers at one end of a pair's flows.
type stage struct {
	pair
	side Side
	// op keeps apart flows that may be in flight together, since each
	// operation's initiator hands out its own buffers.
	op patterns.Op
}

// placeStages gives each pair that bounces a buffer at both ends, as large as
// its largest chunk, for each of its flows that can be in flight together.
func placeStages(rank int, flows []rankFlow, depth Depth, unchosen memory.Kind, buffers *memory.Sizes) {
	sizes, offsets := make(map[[2]int]int64), make(map[stage]int64)
	for at := range bouncedFlows(flows) {
		ends := [2]int{at.Src, at.Dst}
		sizes[ends] = max(sizes[ends], alignUp(SegmentationOf(at.pattern).ChunkBytes(at.Bytes)))
	}
	locate := func(s stage, size int64) int64 {
		if _, placed := offsets[s]; !placed {
			offsets[s] = buffers[s.kind]
			buffers[s.kind] += size * int64(max(depth.Flows, 1))
		}
		return offsets[s]
	}
	for at := range bouncedFlows(flows) {
		var op patterns.Op
		if depth.Patterns > 1 {
			op = at.pattern.Op
		}
		at.stageStride = sizes[[2]int{at.Src, at.Dst}]
		if at.Src == rank {
			at.sourceStage = locate(stage{pair{at.Src, at.Dst, kindOf(at.pattern.SrcMemory, unchosen)}, AtSource, op}, at.stageStride)
		}
		if at.Dst == rank {
			at.destinationStage = locate(stage{at.pair(), AtDestination, op}, at.stageStride)
		}
	}
}

func bouncedFlows(flows []rankFlow) iter.Seq[rankFlow] {
	return func(yield func(rankFlow) bool) {
		for _, at := range flows {
			if SegmentationOf(at.pattern).Bounced(at.Bytes) && !yield(at) {
				return
			}
		}
	}
}
