package plan

import (
	"math"
	"slices"

	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/patterns"
)

// slides is how many neighbouring jobs of a rank carry different bytes.
const slides = 256

// A Store is the room that a rank's reads and writes take. Its buffers are apart
// from those of the transport.
type Store struct {
	// The first Sources bytes of each buffer are what is written from.
	Buffers, Sources memory.Sizes
	Files            [storage.Directions]int64
	LargestJob       int64
}

// A StorageStep is a rank's read before a unit's transfers and its write after.
type StorageStep struct {
	// Jobs has one of no bytes where there is nothing to do.
	Jobs [storage.Directions]storage.Job
	// Blocking is whether the transfers wait for this read.
	Blocking bool `json:",omitempty"`
	// Arrivals is how many deliveries the write waits for: one for each flow
	// that is written to this rank, or one for all that it reads.
	Arrivals int `json:",omitempty"`
}

// HasStorage reports whether a pattern reads or writes.
func HasStorage(p *patterns.Pattern) bool {
	return p.StorageRead != nil || p.StorageWrite != nil || len(p.SparseRead)+len(p.SparseWrite) > 0
}

// UsesStorage reports whether any pattern of a workload does.
func UsesStorage(w *patterns.Workload) bool {
	return slices.ContainsFunc(w.Patterns, func(p patterns.Pattern) bool { return HasStorage(&p) })
}

// StorageOf returns a pattern's sizes in a direction, and their memory.
func StorageOf(p *patterns.Pattern, direction storage.Direction) (patterns.StorageSizes, patterns.Memory) {
	if direction == storage.Write {
		return p.Writes(), p.DstMemory
	}
	return p.Reads(), p.SrcMemory
}

// Owners returns a pattern's senders and its ranks with storage work, in order.
func Owners(p *patterns.Pattern) []int {
	reads, writes := p.Reads(), p.Writes()
	ranks := slices.Grow(p.Matrix.Senders(), len(reads)+len(writes))
	for _, sizes := range []patterns.StorageSizes{reads, writes} {
		for _, r := range sizes {
			ranks = append(ranks, r.Rank)
		}
	}
	return sortedSet(ranks)
}

// A storageOp is one rank's storage work in one pattern.
type storageOp struct {
	rank int
	jobs [storage.Directions]storage.Job
	// shared is whether a job ends in its rank's common slot.
	shared [storage.Directions]bool
}

// listStorage returns every job, by pattern, with no place yet.
func listStorage(w *patterns.Workload, unchosen memory.Kind) [][]storageOp {
	storageOps := make([][]storageOp, len(w.Patterns))
	for i := range w.Patterns {
		storageOps[i] = storageOpsOf(&w.Patterns[i], unchosen)
	}
	return storageOps
}

// layOutStorage places every job, by pattern, and sizes the ranks' stores.
func layOutStorage(w *patterns.Workload, budget int64, unchosen memory.Kind, ranks []Rank) [][]storageOp {
	storageOps, byRank := listStorage(w, unchosen), make([][]*storageOp, len(ranks))
	for i := range storageOps {
		for j := range storageOps[i] {
			s := &storageOps[i][j]
			byRank[s.rank] = append(byRank[s.rank], s)
		}
	}
	for rank, own := range byRank {
		store := &ranks[rank].Store
		for _, s := range own {
			store.LargestJob = max(store.LargestJob, s.jobs[storage.Read].Bytes, s.jobs[storage.Write].Bytes)
		}
		store.placeWrites(withJobs(own, storage.Write), budget)
		store.placeReads(withJobs(own, storage.Read), budget)
	}
	return storageOps
}

// storageOpsOf is in order of rank.
func storageOpsOf(p *patterns.Pattern, unchosen memory.Kind) (storageOps []storageOp) {
	reads, writes := p.Reads(), p.Writes()
	storageOps = slices.Grow(storageOps, max(len(reads), len(writes)))
	for len(reads)+len(writes) > 0 {
		s := storageOp{rank: min(firstRank(reads), firstRank(writes))}
		if firstRank(reads) == s.rank {
			s.jobs[storage.Read] = storage.Job{Direction: storage.Read, Kind: kindOf(p.SrcMemory, unchosen), Bytes: reads[0].Bytes}
			reads = reads[1:]
		}
		if firstRank(writes) == s.rank {
			s.jobs[storage.Write] = storage.Job{Direction: storage.Write, Kind: kindOf(p.DstMemory, unchosen), Bytes: writes[0].Bytes}
			writes = writes[1:]
		}
		storageOps = append(storageOps, s)
	}
	return storageOps
}

func firstRank(sizes patterns.StorageSizes) int {
	if len(sizes) == 0 {
		return math.MaxInt
	}
	return sizes[0].Rank
}

func withJobs(storageOps []*storageOp, direction storage.Direction) []*storageOp {
	return slices.DeleteFunc(slices.Clone(storageOps), func(s *storageOp) bool { return s.jobs[direction].Bytes == 0 })
}

func slide(job int) int64 { return int64(job%slides) * storage.Alignment }

func (s *Store) placeWrites(storageOps []*storageOp, budget int64) {
	var slots []slot
	slots, s.Files[storage.Write] = allot(storageOps, storage.Write, budget)
	for i, at := range storageOps {
		job := &at.jobs[storage.Write]
		job.Offset, job.FileOffset, at.shared[storage.Write] = slide(i), slots[i].offset, slots[i].shared
		s.Sources[job.Kind] = max(s.Sources[job.Kind], job.Offset+storage.AlignUp(job.Bytes))
	}
	s.Buffers = s.Sources
}

// placeReads lets ranges of the file overlap, since nothing changes it.
func (s *Store) placeReads(storageOps []*storageOp, budget int64) {
	inFile, _ := allot(storageOps, storage.Read, budget)
	for i, at := range storageOps {
		job := &at.jobs[storage.Read]
		job.FileOffset = inFile[i].offset
		if inFile[i].shared {
			job.FileOffset += slide(i)
		}
		s.Files[storage.Read] = max(s.Files[storage.Read], job.FileOffset+storage.AlignUp(job.Bytes))
	}
	for kind := range memory.Kinds {
		own := slices.DeleteFunc(slices.Clone(storageOps), func(at *storageOp) bool { return at.jobs[storage.Read].Kind != kind })
		slots, size := allot(own, storage.Read, budget)
		for i, at := range own {
			at.jobs[storage.Read].Offset, at.shared[storage.Read] = s.Buffers[kind]+slots[i].offset, slots[i].shared
		}
		s.Buffers[kind] += size
	}
}

type slot struct {
	offset int64
	shared bool
}

// allot gives each job a slot of its own while the budget lasts, and the rest a
// common one at the start. A rank's jobs never overlap in time.
func allot(storageOps []*storageOp, direction storage.Direction, budget int64) (slots []slot, end int64) {
	room := func(s *storageOp) int64 {
		if direction == storage.Read {
			return storage.AlignUp(s.jobs[direction].Bytes) + storage.AlignUp(GuardSize)
		}
		return storage.AlignUp(s.jobs[direction].Bytes)
	}
	var wanted, largest int64
	for _, s := range storageOps {
		wanted, largest = wanted+room(s), max(largest, room(s))
	}
	if wanted > budget {
		end = largest
	}
	slots = make([]slot, 0, len(storageOps))
	for _, s := range storageOps {
		if end+room(s) > budget {
			slots = append(slots, slot{0, true})
			continue
		}
		slots, end = append(slots, slot{end, false}), end+room(s)
	}
	return slots, end
}

// addStorage gives a unit's ranks their jobs, once they have their flows.
func (b *unitBuilder) addStorage(storageOps []storageOp, placed []placedFlow) {
	if len(storageOps) == 0 {
		return
	}
	// These are in the order of storageOps, which is that of their ranks.
	works := make([]StorageStep, len(storageOps))
	workOf := func(rank int, direction storage.Direction) *StorageStep {
		i, found := slices.BinarySearchFunc(storageOps, rank, func(s storageOp, rank int) int { return s.rank - rank })
		if !found || storageOps[i].jobs[direction].Bytes == 0 {
			return nil
		}
		return &works[i]
	}
	for _, at := range placed {
		for _, rank := range [...]int{at.Src, at.Dst} {
			if reader := workOf(rank, storage.Read); reader != nil {
				reader.Blocking = true
			}
		}
		if writer := workOf(at.Dst, storage.Write); writer != nil && (b.writes() || writer.Arrivals == 0) {
			writer.Arrivals++
		}
	}
	for i, s := range storageOps {
		step := b.stepOf(s.rank)
		step.Owner, step.Storage, works[i].Jobs = true, &works[i], s.jobs
		for _, job := range s.jobs {
			b.unit.StorageBytes += job.Bytes
			b.Ranks[s.rank].UsesGPU = b.Ranks[s.rank].UsesGPU || job.Kind == memory.GPU
		}
	}
	for _, rank := range b.unit.Actors {
		flows := b.stepOf(rank).Flows
		for i := range flows {
			flows[i].Awaited = b.writes() && workOf(flows[i].Peer, storage.Write) != nil
		}
	}
}
