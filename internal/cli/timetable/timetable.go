// Package timetable presents a compiled schedule, to scripts and to people.
package timetable

import (
	"slices"

	"github.com/ctperf/ctperf/engine"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

// A Timetable is the JSON document of `ctperf schedule`.
type Timetable struct {
	WorldSize int `json:"world_size"`
	// Scale and TimeScale are the factors that the workload was scaled by.
	Scale       float64      `json:"scale"`
	TimeScale   float64      `json:"time_scale"`
	MaxInFlight int          `json:"max_in_flight"`
	Patterns    []pattern    `json:"patterns"`
	Background  []background `json:"background,omitempty"`
	Ranks       []rank       `json:"ranks"`

	workload *patterns.Workload
}

type pattern struct {
	Name        string          `json:"name"`
	Class       string          `json:"class,omitempty"`
	Bytes       int64           `json:"bytes"`
	Op          patterns.Op     `json:"xfer_op"`
	SrcMemory   patterns.Memory `json:"src_mem_type,omitempty"`
	DstMemory   patterns.Memory `json:"dst_mem_type,omitempty"`
	Shards      int             `json:"shards"`
	BlockSize   int64           `json:"block_size,omitempty"`
	BounceSize  int64           `json:"bounce_size,omitempty"`
	BounceMin   int             `json:"bounce_min_blocks,omitempty"`
	Start       float64         `json:"start_sec"`
	SleepBefore float64         `json:"sleep_before_launch_sec"`
	SleepAfter  float64         `json:"sleep_after_launch_sec"`
	// Flows is left for WriteJSON to fill.
	Flows [0]flow `json:"flows"`
	// StorageRead and StorageWrite are bytes by rank.
	StorageRead  []int64 `json:"storage_read,omitempty"`
	StorageWrite []int64 `json:"storage_write,omitempty"`
}

type background struct {
	pattern
	Pacing
}

type flow struct {
	Src   int   `json:"src"`
	Dst   int   `json:"dst"`
	Bytes int64 `json:"bytes"`
}

type rank struct {
	Rank      int    `json:"rank"`
	HostBytes int64  `json:"host_buffer_bytes"`
	GPUBytes  int64  `json:"gpu_buffer_bytes"`
	Steps     []step `json:"steps"`
	// These are the background's part of the buffers.
	BackgroundHostBytes int64    `json:"background_host_buffer_bytes,omitempty"`
	BackgroundGPUBytes  int64    `json:"background_gpu_buffer_bytes,omitempty"`
	Streams             []stream `json:"streams,omitempty"`
}

type stream struct {
	// Pattern indexes the background.
	Pattern int    `json:"pattern"`
	Name    string `json:"name"`
	Pacing
	Initiates []transfer `json:"issues"`
}

type step struct {
	Pattern int    `json:"pattern"`
	Name    string `json:"name"`
	// Sends holds the rank's row, whoever initiates it.
	Sends         []flow     `json:"sends"`
	Initiates     []transfer `json:"issues"`
	StorageRead   int64      `json:"storage_read_bytes,omitempty"`
	StorageWrite  int64      `json:"storage_write_bytes,omitempty"`
	LeavesAtStart bool       `json:"leaves_at_start,omitempty"`

	owner bool
}

type transfer struct {
	flow
	SrcOffset int64 `json:"src_offset"`
	DstOffset int64 `json:"dst_offset"`
	Extent    int64 `json:"extent"`
	Fragments int64 `json:"fragments"`
	Transfers int64 `json:"transfers"`
}

// New presents every pattern, and the schedules of some ranks from first on.
func New(w *patterns.Workload, first int, ranks []engine.RankSchedule) *Timetable {
	t := &Timetable{WorldSize: w.WorldSize, MaxInFlight: w.InFlight(), workload: w}
	t.Scale, t.TimeScale = w.Scales()
	for i := range w.Patterns {
		t.Patterns = append(t.Patterns, newPattern(&w.Patterns[i]))
	}
	for _, b := range w.Background {
		t.Background = append(t.Background, background{newPattern(&b.Pattern), PacingOf(&b)})
	}
	for i := range ranks {
		t.Ranks = append(t.Ranks, t.newRank(first+i, &ranks[i]))
	}
	return t
}

func newPattern(p *patterns.Pattern) pattern {
	return pattern{
		Name: p.Name, Class: p.Class, Bytes: p.Matrix.Bytes(), Op: p.Op, SrcMemory: p.SrcMemory, DstMemory: p.DstMemory, Shards: p.Shards,
		BlockSize: p.BlockSize, BounceSize: p.BounceSize, BounceMin: p.BounceMinBlocks,
		Start: p.Start.Seconds(), SleepBefore: p.SleepBefore.Seconds(), SleepAfter: p.SleepAfter.Seconds(),
	}
}

func (t *Timetable) newRank(number int, share *engine.RankSchedule) rank {
	r := rank{
		Rank: number, HostBytes: share.HostBytes, GPUBytes: share.GPUBytes, Steps: []step{},
		BackgroundHostBytes: share.BackgroundHostBytes, BackgroundGPUBytes: share.BackgroundGPUBytes,
	}
	for _, s := range share.Steps {
		p := &t.workload.Patterns[s.Pattern]
		r.Steps = append(r.Steps, step{
			Pattern: s.Pattern, Name: p.Name, Sends: rowOf(p, number), Initiates: newTransfers(p, s.Transfers),
			StorageRead: s.StorageRead, StorageWrite: s.StorageWrite, LeavesAtStart: s.LeavesAtStart, owner: s.Owner,
		})
	}
	for _, s := range share.Streams {
		b := t.workload.Background[s.Pattern]
		b.Rate = s.Rate
		r.Streams = append(r.Streams, stream{s.Pattern, b.Name, PacingOf(&b), newTransfers(&b.Pattern, s.Transfers)})
	}
	return r
}

func newTransfers(p *patterns.Pattern, initiated []engine.Transfer) []transfer {
	segmentation, all := plan.SegmentationOf(p), []transfer{}
	for _, t := range initiated {
		all = append(all, transfer{flow(t.Flow), t.SrcOffset, t.DstOffset, segmentation.Extent(t.Bytes), segmentation.Fragments(t.Bytes), segmentation.Transfers(t.Bytes)})
	}
	return all
}

func rowOf(p *patterns.Pattern, src int) []flow {
	flows, row := p.Matrix.Flows(), []flow{}
	i, _ := slices.BinarySearchFunc(flows, src, func(f matrix.Flow, src int) int { return f.Src - src })
	for ; i < len(flows) && flows[i].Src == src; i++ {
		row = append(row, flow(flows[i]))
	}
	return row
}
