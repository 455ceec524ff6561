package generate

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/patterns/model"
	"github.com/ctperf/ctperf/patterns/trace"
)

// Serve returns a pattern for each batch of the requests, which must be in
// order of arrival. The patterns leave the kind of memory to the run.
func (d Deployment) Serve(requests []trace.Request) ([]patterns.Pattern, error) {
	served, _, err := d.Replay(trace.Trace{Requests: requests})
	return served, err
}

// Totals sum up the requests of a workload.
type Totals struct {
	// CachedTokens are those of the InputTokens that a decode worker already had.
	InputTokens, CachedTokens int64
	// MeanBlocks says that descriptors differ in size, so that each pattern's
	// BlockSize is their mean.
	MeanBlocks bool
	// StartsIncludeQueue says that a pattern starts only when its prefill worker is free.
	StartsIncludeQueue bool
}

// Replay is Serve for a trace. A request goes to the workers that the trace
// records, modulo their number here, and takes its recorded prefill time.
func (d Deployment) Replay(t trace.Trace) ([]patterns.Pattern, Totals, error) {
	s, err := newServer(&d, t)
	if err != nil {
		return nil, Totals{}, err
	}
	served, err := s.serve()
	return served, s.totals, err
}

func (s *server) serve() ([]patterns.Pattern, error) {
	served := make([]patterns.Pattern, 0, min(input.MaxPatterns, len(s.Requests)/s.BatchSize+1))
	flows, storageSizes := 0, 0
	for batch := range s.batches() {
		p, err := s.pattern(len(served), batch)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
		flows += len(p.Matrix.Flows())
		if flows > input.MaxFlows || len(served) == input.MaxPatterns {
			return nil, fmt.Errorf("the workload has more than %d patterns or %d flows; use fewer requests", input.MaxPatterns, input.MaxFlows)
		}
		storageSizes += len(p.StorageRead) + len(p.StorageWrite) + len(p.SparseRead) + len(p.SparseWrite)
		if storageSizes > input.MaxStorageSizes {
			return nil, s.tooManyStorageSizes()
		}
		served = append(served, p)
	}
	return served, nil
}

// batches yields runs of the requests.
func (s *server) batches() iter.Seq[span] {
	return func(yield func(span) bool) {
		first, bytes := 0, int64(0)
		for i, r := range s.Requests {
			bytes += s.heldBytes(oneGPU, 0, 0, r.InputTokens)
			full := i+1-first == s.BatchSize || s.MaxBatchBytes > 0 && bytes > s.MaxBatchBytes
			if !full && i+1 < len(s.Requests) {
				continue
			}
			if !yield(span{first, i + 1}) {
				return
			}
			first, bytes = i+1, 0
		}
	}
}

// metadata describes a batch in the report. The lengths are its sums.
type metadata struct {
	InputTokens  int `json:"isl"`
	OutputTokens int `json:"osl,omitempty"`
	Requests     int `json:"requests,omitempty"`
	// CachedTokens are the input tokens that the decode worker already had.
	CachedTokens int `json:"cached_tokens,omitempty"`
	// StartIncludesQueue says that the start is no pure arrival, so it cannot be scaled.
	StartIncludesQueue bool `json:"start_includes_queue,omitempty"`
}

func (s *server) pattern(index int, batch span) (p patterns.Pattern, err error) {
	requests := s.Requests[batch.first:batch.end]
	p = patterns.Pattern{
		Name: "request_" + strconv.Itoa(index), Op: patterns.Write, Shards: 1,
		BlockSize: s.page, BounceSize: s.Paging.BounceSize, BounceMinBlocks: s.Paging.BounceMinBlocks,
		Start: requests[len(requests)-1].Arrival, SleepAfter: s.DecodeCompute,
	}
	var about metadata
	if s.BatchSize > 1 {
		p.Name, about.Requests = "batch_"+strconv.Itoa(index), len(requests)
	}
	assignments := make([]assignment, len(requests))
	for i, r := range requests {
		assignments[i] = s.assignPrefill(index, batch.first+i)
		about.InputTokens += r.InputTokens
		about.OutputTokens += r.OutputTokens
	}
	if p.SleepBefore, err = s.prefillTime(batch); err != nil {
		return p, err
	}
	if worker := assignments[0].firstRank; s.sendersVary() {
		p.Start = max(p.Start, s.busyUntil[worker])
		if p.Start > input.MaxTime {
			return p, errors.New("it would wait over 365 days for its prefill worker")
		}
		s.busyUntil[worker] = p.Start + p.SleepBefore
		about.StartIncludesQueue = p.SleepBefore > 0
		s.totals.StartsIncludeQueue = s.totals.StartsIncludeQueue || about.StartIncludesQueue
	}
	if s.Storage != nil {
		s.addStorage(&p, requests, assignments)
	}
	sent := s.traffic(index, batch, assignments)
	about.CachedTokens = sent.cachedTokens
	s.totals.InputTokens += int64(about.InputTokens)
	s.totals.CachedTokens += int64(about.CachedTokens)
	if p.Matrix, err = matrix.New(s.ranks(), sent.flows); err != nil {
		return p, err
	}
	s.cut(&p, sent)
	p.Metadata, err = json.Marshal(about)
	return p, err
}

// prefillTime is a batch's recorded times, with an estimate for each request that has none.
func (s *server) prefillTime(batch span) (time.Duration, error) {
	var flops, recorded float64
	for i := batch.first; i < batch.end; i++ {
		if took := s.served(i).PrefillTime; took > 0 {
			recorded += took.Seconds()
		} else {
			flops += s.Model.PrefillFLOPs(s.Requests[i].InputTokens)
		}
	}
	seconds := recorded*s.computedShare() + flops*s.computedShare()/(s.FLOPsPerGPU*float64(s.Prefill.workerSize()))
	if seconds > input.MaxTime.Seconds() {
		return 0, fmt.Errorf("prefill would take %.3g s, which is over 365 days; a GPU does about 1e15 FLOPs a second, and %g was given", seconds, s.FLOPsPerGPU)
	}
	return time.Duration(math.Round(seconds * float64(time.Second))), nil
}

// sendersVary is whether a prefill worker computes each batch on all its ranks,
// yet sends it from different ones. Shared senders then do not make its batches
// take turns, so their start times must. With storage they share all its ranks.
func (s *server) sendersVary() bool {
	usesEveryRank := func(g model.Group) bool { return g.Heads >= s.Prefill.TP }
	return s.Storage == nil && s.Decode.AttentionDP && !s.Prefill.AttentionDP && !slices.ContainsFunc(s.groups, usesEveryRank)
}

// traffic is what a batch sends.
type traffic struct {
	flows        []matrix.Flow
	cachedTokens int
	// These are 0 unless there are pages. The descriptors are those of all flows.
	pages                 int
	unmerged, descriptors float64
}

func (s *server) traffic(index int, batch span, assignments []assignment) (t traffic) {
	if !s.transfers() {
		return t
	}
	clear(s.cells)
	for i, from := range assignments {
		to := s.assignDecode(index, batch.first+i)
		p := s.prompt(batch.first+i, to)
		t.cachedTokens += p.cached
		for segment := range s.segments(p, from, to) {
			s.cells[pair{segment.src, segment.dst}] += segment.bytes
			if s.Paging.Tokens > 0 {
				unmerged, merged := s.descriptors(segment)
				t.unmerged, t.descriptors = t.unmerged+unmerged, t.descriptors+merged
			}
		}
		if s.Paging.Tokens > 0 {
			t.pages = max(t.pages, s.pages(p))
		}
	}
	t.flows = make([]matrix.Flow, 0, len(s.cells))
	for cell, bytes := range s.cells {
		t.flows = append(t.flows, matrix.Flow{Src: cell.src, Dst: cell.dst, Bytes: bytes})
	}
	return t
}
