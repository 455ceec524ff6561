package generate

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ctperf/ctperf/patterns/trace"
)

// Storage puts a prefix cache behind the prefill ranks.
type Storage struct {
	// HitRate, from 0 to 1, is the share of a rank's cache that it reads. It
	// computes and writes the rest.
	HitRate float64
	// ReadOnly leaves out the writes.
	ReadOnly bool
	// Only leaves out the transfers. Of the decode pool only the GPUs then count, and may be 0.
	Only bool
	// AllRanks has every prefill rank do each batch's I/O, not only those that serve it.
	AllRanks bool
}

func (d *Deployment) transfers() bool { return d.Storage == nil || !d.Storage.Only }

// computedShare is the part of a prefill that no hit saves.
func (d *Deployment) computedShare() float64 {
	if d.Storage == nil {
		return 1
	}
	return 1 - d.Storage.HitRate
}

func (d *Deployment) validateStorage() error {
	switch s := d.Storage; {
	case s == nil:
	case !(s.HitRate >= 0 && s.HitRate <= 1):
		return fmt.Errorf("the prefix hit rate must be from 0 to 1, not %v", s.HitRate)
	case s.ReadOnly && s.HitRate == 0:
		return errors.New("a prefix hit rate of 0 reads nothing, so read-only would leave no storage traffic")
	case s.Only && (d.RailOptimized || d.Paging != Paging{}):
		return errors.New("pages and the rail-optimized order shape transfers, and a storage-only workload has none")
	case s.Only && d.DecodeCache != 0:
		return errors.New("a decode cache saves transfers, and a storage-only workload has none")
	case s.Only && d.Decode.GPUs < 0:
		return fmt.Errorf("the decode GPUs cannot be negative (%d)", d.Decode.GPUs)
	}
	return nil
}

// storageSizes returns what each rank reads and writes for a batch, whose
// requests live at the given assignments.
func (s *server) storageSizes(batch []trace.Request, assignments []assignment) (reads, writes []int64) {
	reads, writes = make([]int64, s.ranks()), make([]int64, s.ranks())
	for rank, bytes := range s.prefillCaches(batch, assignments) {
		reads[rank] = min(bytes, int64(math.Round(float64(bytes)*s.Storage.HitRate)))
		if !s.Storage.ReadOnly {
			writes[rank] = bytes - reads[rank]
		}
	}
	return nilIfZero(reads), nilIfZero(writes)
}

// prefillCaches is what each prefill rank holds of a batch. That is not what it
// sends, since a repeated head may go to several decode ranks or to none.
func (s *server) prefillCaches(batch []trace.Request, assignments []assignment) []int64 {
	pool := s.Prefill
	held := make([]int64, pool.GPUs)
	for i, r := range batch {
		at, holders := assignments[i], span{0, pool.TP}
		if s.Storage.AllRanks {
			at = assignment{}
		} else if pool.AttentionDP {
			holders = span{at.home, at.home + 1}
		}
		for stage := range pool.PP {
			for context := range pool.CP {
				bytes := s.heldBytes(pool, stage, context, r.InputTokens)
				for tensor := holders.first; tensor < holders.end; tensor++ {
					held[pool.rank(at, stage, context, tensor)] += bytes
				}
			}
		}
	}
	if s.Storage.AllRanks {
		return slices.Repeat(held[:pool.workerSize()], pool.workers())
	}
	return held
}

func nilIfZero(sizes []int64) []int64 {
	if slices.Max(sizes) == 0 {
		return nil
	}
	return sizes
}
