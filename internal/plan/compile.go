package plan

import (
	"fmt"

	"github.com/ctperf/ctperf/internal/memory"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

// DefaultBudget is the landing space that a rank gets unless told otherwise.
const DefaultBudget = 2 << 30

// Options says how to compile.
type Options struct {
	// Single isolates each sender's row of the only pattern, and not each
	// pattern.
	Single bool
	// Budget is the landing space that a rank may spend on keeping patterns
	// apart. Each pair gets room for its largest flow regardless.
	Budget int64
}

// Feasible returns the error that Compile would, at less cost.
func Feasible(w *patterns.Workload, options Options) error {
	if options.Single && len(w.Patterns) != 1 {
		return fmt.Errorf("single needs exactly one pattern, and the config has %d; use sequential", len(w.Patterns))
	}
	for i := range w.Patterns {
		if err := Supported(&w.Patterns[i]); err != nil {
			return err
		}
	}
	_, err := TotalBytes(w)
	return err
}

// Supported refuses a pattern that asks for what the engine cannot do.
func Supported(p *patterns.Pattern) error {
	if p.StorageRead != nil || p.StorageWrite != nil {
		return fmt.Errorf("pattern %q has storage traffic, which this version cannot run; remove it to run the transfers alone", p.Name)
	}
	return nil
}

// TotalBytes returns what one iteration moves, unless that is too much to plan.
func TotalBytes(w *patterns.Workload) (total int64, err error) {
	var spread float64
	flows := 0
	for _, pattern := range w.Patterns {
		if flows += len(pattern.Matrix.Flows()); flows > mostFlows {
			return 0, fmt.Errorf("the patterns have over %d flows in all; use fewer patterns, and more iterations", mostFlows)
		}
		// Tiny pages take far more room than their bytes.
		room, bytes := float64(pattern.Matrix.Bytes()), pattern.Matrix.Bytes()
		if pattern.BlockSize > 0 {
			room *= 2 + 2*alignment/float64(pattern.BlockSize)
		}
		if spread += room; spread >= mostBytes {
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
	layOut(w, options.Budget, unchosen, ranks)
	sizes := make([]memory.Sizes, len(ranks))
	for i := range ranks {
		sizes[i] = ranks[i].Buffers
	}
	return sizes
}

// Compile plans a valid workload. Memory that is not yet chosen counts as
// host memory.
func Compile(w *patterns.Workload, options Options) (*Plan, error) {
	if err := Feasible(w, options); err != nil {
		return nil, err
	}
	p := &Plan{Workload: Range{0, len(w.Patterns)}, Ranks: make([]Rank, w.WorldSize)}
	places := layOut(w, options.Budget, memory.Host, p.Ranks)
	for i := range w.Patterns {
		p.addUnit(i, &w.Patterns[i], places[i])
	}
	if options.Single {
		for row := range rows(places[0]) {
			p.addUnit(0, &w.Patterns[0], row)
		}
		p.Isolated = []Range{{1, len(p.Units)}}
	} else {
		p.Isolated = cutAtReuse(places)
	}
	pauses, _ := dryRun(w)
	for _, units := range p.Isolated {
		p.chain(units, pauses)
	}
	for i := range p.Ranks {
		p.Ranks[i].Peers = sortedSet(p.Ranks[i].Peers)
	}
	return p, nil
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

func (p *Plan) addUnit(index int, pattern *patterns.Pattern, places []place) {
	number := len(p.Units)
	unit := Unit{Pattern: index}
	if len(places) == 0 {
		p.Units = append(p.Units, unit)
		return
	}
	src, dst := kindOf(pattern.SrcMemory, memory.Host), kindOf(pattern.DstMemory, memory.Host)
	blank := Step{
		Unit: number, Start: pattern.Start, SleepBefore: pattern.SleepBefore, SleepAfter: pattern.SleepAfter,
		Leader: places[0].Src, Local: src, Remote: dst, Cut: CutOf(pattern),
	}
	if pattern.Op == patterns.Read {
		blank.Op, blank.Local, blank.Remote = transport.Read, dst, src
	}
	stepOf := func(rank int) *Step {
		r := &p.Ranks[rank]
		if len(r.Steps) == 0 || r.Steps[len(r.Steps)-1].Unit != number {
			r.Steps = append(r.Steps, blank)
			unit.Actors = append(unit.Actors, rank)
			p.link(rank, blank.Leader)
		}
		return &r.Steps[len(r.Steps)-1]
	}
	for _, at := range places {
		owner := stepOf(at.Src)
		owner.Owner = true
		issuer, flow := owner, Flow{at.index, at.Dst, at.source, at.landing, at.Bytes, at.sourceStage, at.landingStage}
		assist := Assist{number, at.Src, AtDestination, dst, at.landing, at.landingStage, at.Bytes, blank.Cut}
		if blank.Op == transport.Read {
			owner.Readers++
			issuer, flow = stepOf(at.Dst), Flow{at.index, at.Src, at.landing, at.source, at.Bytes, at.landingStage, at.sourceStage}
			assist = Assist{number, at.Dst, AtSource, src, at.source, at.sourceStage, at.Bytes, blank.Cut}
		}
		issuer.Flows = append(issuer.Flows, flow)
		if blank.Bounced(at.Bytes) {
			p.Ranks[flow.Peer].Assists = append(p.Ranks[flow.Peer].Assists, assist)
		}
		sender, receiver := &p.Ranks[at.Src], &p.Ranks[at.Dst]
		receiver.Landings = append(receiver.Landings, Landing{number, at.Src, dst, at.landing, at.source, at.Bytes, blank.Block})
		if src == memory.GPU || dst == memory.GPU {
			sender.UsesGPU, receiver.UsesGPU = true, true
		}
		sender.Peers, receiver.Peers = append(sender.Peers, at.Dst), append(receiver.Peers, at.Src)
		unit.Receivers = append(unit.Receivers, at.Dst)
		unit.Bytes += at.Bytes
	}
	unit.Actors, unit.Receivers = sortedSet(unit.Actors), sortedSet(unit.Receivers)
	unit.Leader = blank.Leader
	leader := stepOf(blank.Leader)
	for _, rank := range unit.Actors {
		step := stepOf(rank)
		if step.Owner {
			leader.Owners++
		}
		if len(step.Flows) > 0 {
			leader.Issuers = append(leader.Issuers, rank)
		}
	}
	p.Units = append(p.Units, unit)
}

// link lets two ranks exchange notes. A rank's notes to itself stay inside it.
func (p *Plan) link(a, b int) {
	if a != b {
		p.Ranks[a].Peers = append(p.Ranks[a].Peers, b)
		p.Ranks[b].Peers = append(p.Ranks[b].Peers, a)
	}
}
