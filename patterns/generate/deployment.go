// Package generate turns a serving deployment and its requests into the
// KV-cache traffic from prefill ranks to decode ranks.
package generate

import (
	"errors"
	"fmt"
	"time"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/patterns/model"
)

// Pool is the GPUs of one end, one rank each, divided into workers of
// TP × PP × CP consecutive ranks. In a worker the tensor-parallel index varies
// fastest, and the pipeline stage slowest.
type Pool struct {
	GPUs int
	// TP splits the heads, PP the layers and CP the tokens.
	TP, PP, CP int
	// AttentionDP makes the TP ranks take requests in turn, each with all heads.
	AttentionDP bool
}

// Deployment is a model on prefill and decode workers. The prefill ranks come first.
type Deployment struct {
	Model           model.Model
	Prefill, Decode Pool
	// RailOptimized renumbers a decode worker's ranks, so that prefill TP rank p
	// feeds those that equal p modulo the prefill TP.
	RailOptimized bool
	// BatchSize is the most requests in a batch.
	BatchSize int
	// MaxBatchBytes, if not 0, ends a batch with the request that takes its cache beyond it.
	MaxBatchBytes int64
	// FLOPsPerGPU sets the prefill time. With +Inf there is none.
	FLOPsPerGPU float64
	// DecodeCompute is the sleep after each batch's transfers.
	DecodeCompute time.Duration
	Paging        Paging
	// Bounces, if not nil, chooses the batches that go through the bounce buffer.
	Bounces func(PagedFlow) bool
	// Storage is nil for a deployment without any.
	Storage *Storage
	// DecodeCache, if not 0, is the bytes in which each decode GPU keeps the prefixes
	// of earlier requests. Replay then sends only what a decode worker lacks.
	DecodeCache int64
}

func (d *Deployment) ranks() int { return d.Prefill.GPUs + d.Decode.GPUs }

func (p Pool) workerSize() int { return p.TP * p.PP * p.CP }

func (p Pool) workers() int { return p.GPUs / p.workerSize() }

func (d *Deployment) validate() error {
	if err := d.Model.Validate(); err != nil {
		return err
	}
	var decodeErr error
	if d.transfers() {
		decodeErr = d.Decode.validate("decode", d.Model)
	}
	if err := errors.Join(d.Prefill.validate("prefill", d.Model), decodeErr, d.validateStorage()); err != nil {
		return err
	}
	switch {
	case d.Decode.GPUs > input.MaxRanks-d.Prefill.GPUs:
		return fmt.Errorf("%d prefill and %d decode GPUs are more than the %d ranks that a config can have", d.Prefill.GPUs, d.Decode.GPUs, input.MaxRanks)
	case d.RailOptimized && (d.Prefill.AttentionDP || d.Decode.AttentionDP):
		return errors.New("the rail-optimized order pairs TP ranks, which attention data parallelism does not do; choose one")
	case d.RailOptimized && (d.Decode.TP == d.Prefill.TP || d.Decode.TP%d.Prefill.TP != 0):
		return fmt.Errorf("the rail-optimized order needs a decode TP of 2 or more times the prefill TP, not %d with %d", d.Decode.TP, d.Prefill.TP)
	case d.BatchSize < 1:
		return fmt.Errorf("a batch holds at least one request, not %d", d.BatchSize)
	case d.MaxBatchBytes < 0:
		return fmt.Errorf("a batch's memory cannot be negative (%d)", d.MaxBatchBytes)
	case d.DecodeCache < 0:
		return fmt.Errorf("a decode cache cannot be negative (%d)", d.DecodeCache)
	case !(d.FLOPsPerGPU > 0):
		return fmt.Errorf("the FLOPs a second of a GPU must be above 0, not %v", d.FLOPsPerGPU)
	case d.DecodeCompute < 0 || d.DecodeCompute > input.MaxTime:
		return fmt.Errorf("the decode compute must be from 0 to 365 days, not %v", d.DecodeCompute)
	}
	return d.validatePaging()
}

func (p Pool) validate(end string, m model.Model) error {
	switch {
	case p.GPUs < 1 || p.GPUs > input.MaxRanks:
		return fmt.Errorf("%s needs 1 to %d GPUs, not %d", end, input.MaxRanks, p.GPUs)
	case min(p.TP, p.PP, p.CP) < 1:
		return fmt.Errorf("%s TP, PP and CP must each be at least 1, not %d, %d and %d", end, p.TP, p.PP, p.CP)
	case max(p.TP, p.PP, p.CP) > p.GPUs || p.GPUs%p.workerSize() != 0:
		return fmt.Errorf("the %s GPUs (%d) do not divide into workers of TP %d × PP %d × CP %d; change the nodes or the parallelism, or give the number of workers", end, p.GPUs, p.TP, p.PP, p.CP)
	case p.PP > m.Layers:
		return fmt.Errorf("%s PP %d is more than the model's layers (%d), so a stage would be empty", end, p.PP, m.Layers)
	case p.AttentionDP:
		return nil
	}
	if err := m.CheckTP(p.TP); err != nil {
		return fmt.Errorf("%s %w", end, err)
	}
	return nil
}

// maxBytes is far enough below the largest int64 for a check in floating point.
const maxBytes = 1 << 60

// mostBytes bounds one copy of a request's cache, for a token and for its state.
func (d *Deployment) mostBytes() (token, state float64) {
	for _, g := range d.Model.Cache() {
		heads := float64(g.Heads) * float64(len(g.Layers))
		token += heads * float64(g.EntryBytes(d.Model.ElementSize))
		state += heads * float64(g.StateBytes)
	}
	return token, state
}
