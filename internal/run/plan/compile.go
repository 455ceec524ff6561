package plan

import (
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

// DefaultBudget is the receive space that a rank gets unless told otherwise.
const DefaultBudget = 2 << 30

// Options says how to compile.
type Options struct {
	// Single isolates each sender's row of the only pattern, and not each
	// pattern.
	Single bool
	// Budget is the receive space that a rank may spend on keeping patterns
	// apart. Each pair gets room for its largest flow regardless.
	Budget int64
	// LeastBuffer is the size up to which each buffer that a rank has is padded.
	LeastBuffer int64
	// Unchained leaves out the handovers between isolated units, so that ranks
	// with no pattern in common never hear from each other.
	Unchained bool
	// StepsOnly leaves out what only a real run needs: the offsets of flows and jobs,
	// receive regions, target-side packing, peers, the handovers between isolated units,
	// and the units that isolate a pattern's reads, transfers and writes from each other.
	StepsOnly bool
}

// Feasible returns the error that Compile would, at less cost.
func Feasible(w *patterns.Workload, options Options) error {
	if options.Single && len(w.Patterns) != 1 {
		return fmt.Errorf("single needs exactly one pattern, and the config has %d; use sequential", len(w.Patterns))
	}
	if _, err := TotalBytes(w.BackgroundOnly()); err != nil {
		return inBackground(err)
	}
	_, err := TotalBytes(w)
	return err
}

// TotalBytes returns what one iteration moves, unless that is too much to plan.
func TotalBytes(w *patterns.Workload) (total int64, err error) {
	var spread float64
	flows := 0
	for _, pattern := range w.Patterns {
		flows += len(pattern.Matrix.Flows())
		if flows > mostFlows {
			return 0, fmt.Errorf("the patterns have over %d flows in all; use fewer patterns, and more iterations", mostFlows)
		}
		// Tiny pages take far more room than their bytes.
		room, bytes := float64(pattern.Matrix.Bytes()), pattern.Matrix.Bytes()
		if pattern.BlockSize > 0 {
			room *= 2 + 2*alignment/float64(pattern.BlockSize)
		}
		for _, sizes := range []patterns.StorageSizes{pattern.Reads(), pattern.Writes()} {
			for _, r := range sizes {
				room += float64(r.Bytes)
			}
		}
		spread += room
		if spread >= mostBytes {
			return 0, fmt.Errorf("one iteration spreads over %s or more; shrink it with --scale", matrix.FormatSize(mostBytes))
		}
		total += bytes
	}
	return total, nil
}

// BufferSizes returns each rank's buffers at less cost than Compile, with the
// memory that is not yet chosen as one kind. TotalBytes must accept the workload.
func BufferSizes(w *patterns.Workload, options Options, unchosen memory.Kind) []memory.Sizes {
	ranks := make([]Rank, w.WorldSize)
	layOut(w, func(_, _ int) *placedFlow { return nil }, options, depthOf(w), unchosen, ranks)
	layOutStorage(w, options.Budget, unchosen, ranks)
	sizes := make([]memory.Sizes, len(ranks))
	for i := range ranks {
		sizes[i] = ranks[i].Memory()
	}
	return sizes
}

// Compile plans a valid workload. Memory that is not yet chosen counts as
// host memory.
func Compile(w *patterns.Workload, options Options) (*Plan, error) {
	if err := Feasible(w, options); err != nil {
		return nil, err
	}
	p := &Plan{Workload: Range{0, len(w.Patterns)}, Ranks: make([]Rank, w.WorldSize), depth: depthOf(w), stepsOnly: options.StepsOnly}
	for i := range p.Ranks {
		p.Ranks[i].Depth = p.depth
	}
	placed := listFlows(w, memory.Host)
	if !options.StepsOnly {
		layOut(w, func(pattern, index int) *placedFlow { return &placed[pattern][index] }, options, p.depth, memory.Host, p.Ranks)
	}
	var storageOps [][]storageOp
	if options.StepsOnly {
		storageOps = listStorage(w, memory.Host)
	} else {
		storageOps = layOutStorage(w, options.Budget, memory.Host, p.Ranks)
	}
	p.reserveSteps(w, storageOps)
	for i := range w.Patterns {
		p.addUnit(i, &w.Patterns[i], placed[i], storageOps[i])
	}
	if options.Single {
		for row := range rows(placed[0]) {
			p.addUnit(0, &w.Patterns[0], row, nil)
		}
		for one := range slices.Chunk(storageOps[0], 1) {
			p.addUnit(0, &w.Patterns[0], nil, one)
		}
		p.Isolated = []Range{{1, len(p.Units)}}
	} else {
		p.Isolated = splitAtReuse(placed, storageOps)
		if !options.StepsOnly && slices.ContainsFunc(storageOps, func(s []storageOp) bool { return len(s) > 0 }) {
			p.isolateStages(w, placed, storageOps)
		}
	}
	if options.StepsOnly {
		return p, nil
	}
	for i := 0; i < len(p.Isolated) && !options.Unchained; i++ {
		p.chain(p.Isolated[i])
	}
	for i := range p.Ranks {
		p.Ranks[i].Peers = sortedSet(p.Ranks[i].Peers)
	}
	return p, nil
}

func depthOf(w *patterns.Workload) (d Depth) {
	if min(w.InFlight(), len(w.Patterns)) == 1 {
		return d
	}
	d.Patterns = min(w.InFlight(), len(w.Patterns))
	type route struct {
		src, dst int
		op       patterns.Op
	}
	counts := make(map[route]int)
	for i := 0; i < len(w.Patterns) && d.Flows < d.Patterns; i++ {
		for _, flow := range w.Patterns[i].Matrix.Flows() {
			way := route{flow.Src, flow.Dst, w.Patterns[i].Op}
			counts[way]++
			d.Flows = max(d.Flows, counts[way])
		}
	}
	return d
}

// reserveSteps spares the copying of steps, which are large, as their lists grow.
func (p *Plan) reserveSteps(w *patterns.Workload, storageOps [][]storageOp) {
	counts, countedIn := make([]int, len(p.Ranks)), make([]int, len(p.Ranks))
	for i := range w.Patterns {
		count := func(rank int) {
			if countedIn[rank] != i+1 {
				counts[rank], countedIn[rank] = counts[rank]+1, i+1
			}
		}
		for _, flow := range w.Patterns[i].Matrix.Flows() {
			count(flow.Src)
			if w.Patterns[i].Op == patterns.Read {
				count(flow.Dst)
			}
		}
		for _, s := range storageOps[i] {
			count(s.rank)
		}
	}
	p.Units = make([]Unit, 0, len(w.Patterns))
	for rank, count := range counts {
		p.Ranks[rank].Steps = slices.Grow(p.Ranks[rank].Steps, count)
	}
}

func kindOf(m patterns.Memory, unchosen memory.Kind) memory.Kind {
	switch m {
	case patterns.GPU:
		return memory.GPU
	case patterns.Host:
		return memory.Host
	}
	return unchosen
}
