package generate

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/patterns"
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
	// Sparse fills each pattern's SparseRead and SparseWrite, and not its StorageRead
	// and StorageWrite, which take room for every rank.
	Sparse bool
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

// addStorage gives a pattern what each rank reads and writes for a batch, whose
// requests live at the given assignments.
func (s *server) addStorage(p *patterns.Pattern, batch []trace.Request, assignments []assignment) {
	var reads, writes patterns.StorageSizes
	for _, held := range s.prefillCaches(batch, assignments) {
		read := min(held.Bytes, int64(math.Round(float64(held.Bytes)*s.Storage.HitRate)))
		if read > 0 {
			reads = append(reads, patterns.RankBytes{Rank: held.Rank, Bytes: read})
		}
		if !s.Storage.ReadOnly && read < held.Bytes {
			writes = append(writes, patterns.RankBytes{Rank: held.Rank, Bytes: held.Bytes - read})
		}
	}
	if s.Storage.Sparse {
		p.SparseRead, p.SparseWrite = reads, writes
	} else {
		p.StorageRead, p.StorageWrite = reads.ByRank(s.ranks()), writes.ByRank(s.ranks())
	}
}

// prefillCaches is what each prefill rank holds of a batch, in order of rank. That is
// not what it sends, since a repeated head may go to several decode ranks or to none.
func (s *server) prefillCaches(batch []trace.Request, assignments []assignment) (caches []patterns.RankBytes) {
	pool := s.Prefill
	held := make(map[int]int64)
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
	ranks, workers := slices.Sorted(maps.Keys(held)), 1
	if s.Storage.AllRanks {
		workers = pool.workers()
	}
	for worker := range workers {
		for _, rank := range ranks {
			caches = append(caches, patterns.RankBytes{Rank: worker*pool.workerSize() + rank, Bytes: held[rank]})
		}
	}
	return caches
}

func (s *server) tooManyStorageSizes() error {
	if s.Storage.Sparse {
		return fmt.Errorf("the storage lists have more than %d sizes in all; use fewer requests", input.MaxStorageSizes)
	}
	return fmt.Errorf("the storage lists, at %d ranks each, have more than %d sizes in all; set Storage.Sparse, or use fewer requests", s.ranks(), input.MaxStorageSizes)
}
