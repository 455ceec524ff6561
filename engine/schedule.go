package engine

import (
	"fmt"
	"time"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

// A Schedule is what each rank does in one iteration of a workload.
type Schedule struct {
	Ranks []RankSchedule
	// LeastDuration is how long an iteration's arrivals and sleeps alone take.
	LeastDuration time.Duration
	// MaxInFlight is how many of its patterns a sender may have unfinished.
	MaxInFlight int
}

// A RankSchedule is one rank's share of a Schedule.
type RankSchedule struct {
	// HostBytes and GPUBytes are the sizes of its buffers, with those for storage and
	// the background. Memory that the workload leaves to the run counts as host memory.
	HostBytes, GPUBytes int64
	// BackgroundHostBytes and BackgroundGPUBytes are the background's part of them.
	BackgroundHostBytes, BackgroundGPUBytes int64
	// Steps holds the patterns in which it sends, initiates or has storage work, in order.
	Steps []Step
	// Streams holds the background traffic that it initiates. All of it runs at once.
	Streams []Stream
}

// A Stream is flows of a background pattern that a rank repeats together: its row
// for a WRITE, and one flow that it receives for a READ.
type Stream struct {
	// Pattern indexes the workload's background.
	Pattern int
	// Transfers have their offsets in the background's own buffers.
	Transfers []Transfer
	// Rate, in bytes a second, is its share of its sender's. It is 0 if the
	// pattern has a period, sleeps or no limit.
	Rate float64
}

// A Step is a rank's part in one pattern.
type Step struct {
	// Pattern indexes the workload's patterns.
	Pattern int
	// Owner is whether the rank sends or has storage work, and so takes up its
	// next pattern only when its part of this one is over.
	Owner bool
	// LeavesAtStart is the exception: the rank moves on once the pattern has started
	// and fewer than MaxInFlight of its patterns are unfinished.
	LeavesAtStart bool
	// Transfers are the flows that it initiates: those that it sends for a
	// WRITE, and those that it receives for a READ.
	Transfers []Transfer
	// StorageRead and StorageWrite are the bytes that it reads before the
	// transfers and their sleeps, and writes after them.
	StorageRead, StorageWrite int64
}

// A Transfer is a flow with its offsets in the buffers at both ends.
type Transfer struct {
	matrix.Flow
	SrcOffset, DstOffset int64
}

// Compile returns the schedule that Run follows. It does no I/O.
func Compile(w *patterns.Workload, options Options) (*Schedule, error) {
	if err := w.Validate(); err != nil {
		return nil, err
	}
	p, err := plan.Compile(w, options.plan())
	if err != nil {
		return nil, err
	}
	schedule := &Schedule{Ranks: make([]RankSchedule, len(p.Ranks)), LeastDuration: scheduler.NewEstimate(w).Iteration, MaxInFlight: w.InFlight()}
	for rank := range p.Ranks {
		schedule.Ranks[rank] = scheduleOf(&p.Ranks[rank], w)
	}
	if len(w.Background) == 0 {
		return schedule, nil
	}
	p, err = plan.CompileBackground(w, false)
	if err != nil {
		return nil, err
	}
	for rank := range p.Ranks {
		schedule.Ranks[rank].addBackground(&p.Ranks[rank], w)
	}
	return schedule, nil
}

// CompileRank returns one of the Ranks that Compile would, in a fraction of the memory.
func CompileRank(w *patterns.Workload, options Options, rank int) (*RankSchedule, error) {
	if err := w.Validate(); err != nil {
		return nil, err
	}
	if rank < 0 || rank >= w.WorldSize {
		return nil, fmt.Errorf("the workload's ranks are 0 to %d, not %d", w.WorldSize-1, rank)
	}
	share, err := plan.Outline(w, options.plan(), rank)
	if err != nil {
		return nil, err
	}
	own := scheduleOf(share, w)
	if len(w.Background) == 0 {
		return &own, nil
	}
	share, err = plan.OutlineBackground(w, rank)
	if err != nil {
		return nil, err
	}
	own.addBackground(share, w)
	return &own, nil
}

func scheduleOf(share *plan.Rank, w *patterns.Workload) RankSchedule {
	buffers := share.Memory()
	own := RankSchedule{HostBytes: buffers[memory.Host], GPUBytes: buffers[memory.GPU]}
	first, end := share.StepsIn(plan.Range{End: len(w.Patterns)})
	for _, step := range share.Steps[first:end] {
		described := describe(step, &w.Patterns[step.Unit])
		sends := step.Readers > 0 || step.Op == transport.Write && len(step.Flows) > 0
		described.LeavesAtStart = share.Depth.Patterns > 1 && sends && described.StorageWrite == 0
		own.Steps = append(own.Steps, described)
	}
	return own
}

func (r *RankSchedule) addBackground(share *plan.Rank, w *patterns.Workload) {
	buffers := share.Memory()
	r.BackgroundHostBytes, r.BackgroundGPUBytes = buffers[memory.Host], buffers[memory.GPU]
	r.HostBytes += r.BackgroundHostBytes
	r.GPUBytes += r.BackgroundGPUBytes
	for _, stream := range share.Streams {
		step := &share.Steps[stream.Step]
		r.Streams = append(r.Streams, Stream{step.Unit, transfers(stream.FlowsOf(step), &w.Background[step.Unit].Pattern), stream.Rate})
	}
}

func describe(step plan.Step, pattern *patterns.Pattern) Step {
	described := Step{Pattern: step.Unit, Owner: step.Owner, Transfers: transfers(step.Flows, pattern)}
	if step.Storage != nil {
		described.StorageRead, described.StorageWrite = step.Storage.Jobs[storage.Read].Bytes, step.Storage.Jobs[storage.Write].Bytes
	}
	return described
}

func transfers(flows []plan.Flow, pattern *patterns.Pattern) (all []Transfer) {
	for _, flow := range flows {
		transfer := Transfer{Flow: pattern.Matrix.Flows()[flow.Index], SrcOffset: flow.Local, DstOffset: flow.Remote}
		if pattern.Op == patterns.Read {
			transfer.SrcOffset, transfer.DstOffset = flow.Remote, flow.Local
		}
		all = append(all, transfer)
	}
	return all
}
