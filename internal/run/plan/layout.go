package plan

import (
	"iter"
	"slices"

	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

const (
	// alignment is that of every flow at both ends. GPUs copy slower with less.
	alignment = 256
	// GuardSize is how much follows each receive region to catch a write past its end.
	GuardSize = 64
	// mostBytes bounds one iteration, so that no offset can overflow.
	mostBytes = 1 << 61
	// mostFlows bounds the plan itself, to a few gigabytes.
	mostFlows = 1 << 24
)

// A placedFlow is a flow with its offsets at both ends.
type placedFlow struct {
	matrix.Flow
	index               int
	kind                memory.Kind // at the receiver
	extent              int64
	source, destination int64
	// These are the offsets of the bounce buffers, if it uses them.
	sourceStage, destinationStage, stageStride int64
	// shared is whether it lands in its pair's common slot, which one
	// that is kept apart never does.
	shared, keptApart bool
}

// A pair's flows can share a slot, since a sender with one pattern in flight
// never overlaps them. With several, the bytes in such a slot cannot be checked.
type pair struct {
	src, dst int
	kind     memory.Kind
}

func (p placedFlow) pair() pair { return pair{p.Src, p.Dst, p.kind} }

func (p placedFlow) slotSize() int64 { return alignUp(p.extent + GuardSize) }

func alignUp(size int64) int64 { return (size + alignment - 1) &^ (alignment - 1) }

// listFlows returns every flow, by pattern, with no offsets yet.
func listFlows(w *patterns.Workload, unchosen memory.Kind) [][]placedFlow {
	placed := make([][]placedFlow, len(w.Patterns))
	for i := range w.Patterns {
		placed[i] = make([]placedFlow, len(w.Patterns[i].Matrix.Flows()))
		for j := range placed[i] {
			placed[i][j] = unplaced(&w.Patterns[i], j, unchosen)
		}
	}
	return placed
}

func unplaced(pattern *patterns.Pattern, index int, unchosen memory.Kind) placedFlow {
	flow := pattern.Matrix.Flows()[index]
	return placedFlow{Flow: flow, index: index, kind: kindOf(pattern.DstMemory, unchosen), extent: SegmentationOf(pattern).Extent(flow.Bytes)}
}

// layOut places every flow, and sizes the ranks' buffers. A rank's layout depends only
// on its own flows, so going by rank takes memory only for the flows that are kept.
func layOut(w *patterns.Workload, keep keeper, options Options, depth Depth, unchosen memory.Kind, ranks []Rank) {
	var taken offsetSet
	var incoming []*placedFlow
	// This table by sender stands for a map of all pairs.
	common := make([][memory.Kinds]commonSlot, len(ranks))
	for rank, flows := range flowsByRank(w, unchosen, keep) {
		r := &ranks[rank]
		r.Sources = placeSources(rank, flows, unchosen, &taken)
		r.Buffers, incoming = r.Sources, incoming[:0]
		for _, at := range flows {
			if at.Dst == rank {
				incoming = append(incoming, at.placedFlow)
			}
		}
		placeRegions(incoming, options.Budget, depth, &r.Buffers, common)
		placeStages(rank, flows, depth, unchosen, &r.Buffers)
		for kind, size := range r.Buffers {
			if size > 0 {
				r.Buffers[kind] = max(size, alignUp(min(options.LeastBuffer, mostBytes)))
			}
		}
	}
}

// rows yields each sender's flows.
func rows(placed []placedFlow) iter.Seq[[]placedFlow] {
	return func(yield func([]placedFlow) bool) {
		for first, end := 0, 0; first < len(placed); first = end {
			for end < len(placed) && placed[end].Src == placed[first].Src {
				end++
			}
			if !yield(placed[first:end]) {
				return
			}
		}
	}
}

// placeSources lays each row out end to end, then slides each flow to an
// offset at which no other flow of that rank starts. So no two flows carry
// the same bytes, yet the buffer is little larger than the largest row.
func placeSources(rank int, flows []rankFlow, unchosen memory.Kind, taken *offsetSet) (sizes memory.Sizes) {
	taken.reset(len(flows))
	var row *patterns.Pattern
	var cursor int64
	for _, at := range flows {
		if at.Src != rank {
			continue
		}
		if at.pattern != row {
			row, cursor = at.pattern, 0
		}
		at.source = taken.claim(cursor)
		cursor = at.source + at.slotSize()
		kind := kindOf(row.SrcMemory, unchosen)
		sizes[kind] = max(sizes[kind], cursor)
	}
	return sizes
}

// An offsetSet holds all offsets below its floor, and those in above, which
// maps each to a later one that may be free.
type offsetSet struct {
	floor int64
	above map[int64]int64
	// room is the most claims that above has been used for.
	room int
}

// reset empties it for up to so many claims. Clearing a map costs as much as it
// once held, so a far larger one is dropped.
func (s *offsetSet) reset(claims int) {
	if s.room > 8*claims {
		s.above, s.room = nil, 0
	}
	clear(s.above)
	s.floor, s.room = 0, max(s.room, claims)
}

// claim takes and returns the first free offset at or after from.
func (s *offsetSet) claim(from int64) int64 {
	from = max(from, s.floor)
	free := from
	for next, taken := s.above[free]; taken; next, taken = s.above[free] {
		free = next
	}
	if from == s.floor {
		s.floor = free + alignment
		return free
	}
	if s.above == nil {
		s.above = make(map[int64]int64)
	}
	for from < free {
		from, s.above[from] = s.above[from], free+alignment
	}
	s.above[free] = free + alignment
	return free
}

// placeRegions gives each flow a slot of its own while the receiver's budget
// lasts, and the rest their pair's common slot.
func placeRegions(incoming []*placedFlow, budget int64, depth Depth, buffers *memory.Sizes, common [][memory.Kinds]commonSlot) {
	if depth.Patterns > 1 {
		keepLastApart(incoming, depth.Patterns, common)
	}
	placeIncoming(incoming, budget, buffers, common)
	for _, at := range incoming {
		common[at.Src][at.kind] = commonSlot{}
	}
}

// A commonSlot is as large as its pair's largest flow.
type commonSlot struct {
	size, offset int64
	placed       bool
	keptApart    int
}

// keepLastApart marks the last flows of each pair, so that some of them are
// checked even if the others overlap in their common slot.
func keepLastApart(incoming []*placedFlow, count int, common [][memory.Kinds]commonSlot) {
	for _, at := range slices.Backward(incoming) {
		if slot := &common[at.Src][at.kind]; slot.keptApart < count {
			slot.keptApart++
			at.keptApart = true
		}
	}
}

// placeIncoming places one receiver's flows. common is indexed by sender.
func placeIncoming(incoming []*placedFlow, budget int64, buffers *memory.Sizes, common [][memory.Kinds]commonSlot) {
	var wanted, reserved int64
	for _, at := range incoming {
		slot, size := &common[at.Src][at.kind], at.slotSize()
		if at.keptApart {
			budget -= size
			continue
		}
		wanted, reserved, slot.size = wanted+size, reserved+max(0, size-slot.size), max(slot.size, size)
	}
	spare := budget
	if wanted > budget {
		spare -= reserved
	}
	extend := func(kind memory.Kind, size int64) int64 {
		buffers[kind] += size
		return buffers[kind] - size
	}
	for _, at := range incoming {
		switch size, slot := at.slotSize(), &common[at.Src][at.kind]; {
		case at.keptApart:
			at.destination = extend(at.kind, size)
		case size <= spare:
			spare, at.destination = spare-size, extend(at.kind, size)
		default:
			if !slot.placed {
				slot.offset, slot.placed = extend(at.kind, slot.size), true
			}
			at.destination, at.shared = slot.offset, true
		}
	}
}
