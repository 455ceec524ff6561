package patterns

import (
	"fmt"
	"slices"
)

// RankBytes is what one rank reads or writes.
type RankBytes struct {
	Rank  int
	Bytes int64
}

// StorageSizes lists the ranks that read, or those that write. It is in order of
// rank, and leaves out those with no bytes.
type StorageSizes []RankBytes

// Reads returns StorageRead or SparseRead, whichever is set. It must not be modified.
func (p *Pattern) Reads() StorageSizes { return eitherForm(p.StorageRead, p.SparseRead) }

// Writes returns StorageWrite or SparseWrite, whichever is set. It must not be modified.
func (p *Pattern) Writes() StorageSizes { return eitherForm(p.StorageWrite, p.SparseWrite) }

func eitherForm(byRank []int64, sparse StorageSizes) StorageSizes {
	if len(sparse) > 0 {
		return sparse
	}
	return sparseOf(byRank)
}

func sparseOf(byRank []int64) (sizes StorageSizes) {
	for rank, bytes := range byRank {
		if bytes > 0 {
			sizes = append(sizes, RankBytes{rank, bytes})
		}
	}
	return sizes
}

// Of returns the bytes of one rank.
func (s StorageSizes) Of(rank int) int64 {
	if i, found := slices.BinarySearchFunc(s, rank, func(r RankBytes, rank int) int { return r.Rank - rank }); found {
		return s[i].Bytes
	}
	return 0
}

// Bytes returns the sum over all ranks.
func (s StorageSizes) Bytes() (total int64) {
	for _, r := range s {
		total += r.Bytes
	}
	return total
}

// ByRank returns a size for each rank of a world that has all of these, or nil if s is empty.
func (s StorageSizes) ByRank(worldSize int) []int64 {
	if len(s) == 0 {
		return nil
	}
	byRank := make([]int64, worldSize)
	for _, r := range s {
		byRank[r.Rank] = r.Bytes
	}
	return byRank
}

// storage, denseStorage and sparseStorage are in the order of storageKeys.
func (p *Pattern) storage() [2]StorageSizes { return [2]StorageSizes{p.Reads(), p.Writes()} }

func (p *Pattern) denseStorage() [2]*[]int64 { return [2]*[]int64{&p.StorageRead, &p.StorageWrite} }

func (p *Pattern) sparseStorage() [2]*StorageSizes {
	return [2]*StorageSizes{&p.SparseRead, &p.SparseWrite}
}

func (p *Pattern) hasStorage() bool {
	return len(p.StorageRead)+len(p.StorageWrite)+len(p.SparseRead)+len(p.SparseWrite) > 0
}

// checkStorage takes the two forms of a direction, which is "Read" or "Write".
func checkStorage(direction string, byRank []int64, sparse StorageSizes, worldSize int) error {
	if len(byRank) > 0 && len(sparse) > 0 {
		return fmt.Errorf("it has both Storage%[1]s and Sparse%[1]s", direction)
	}
	if len(byRank) > 0 && len(byRank) != worldSize {
		return fmt.Errorf("its Storage%s has %d ranks, but WorldSize is %d", direction, len(byRank), worldSize)
	}
	if rank := slices.IndexFunc(byRank, func(bytes int64) bool { return bytes < 0 }); rank >= 0 {
		return fmt.Errorf("its Storage%s is negative for rank %d", direction, rank)
	}
	for i, r := range sparse {
		switch {
		case r.Rank < 0 || r.Rank >= worldSize:
			return fmt.Errorf("its Sparse%s has rank %d, but WorldSize is %d", direction, r.Rank, worldSize)
		case i > 0 && r.Rank <= sparse[i-1].Rank:
			return fmt.Errorf("its Sparse%s has rank %d after rank %d", direction, r.Rank, sparse[i-1].Rank)
		case r.Bytes <= 0:
			return fmt.Errorf("its Sparse%s has %d bytes for rank %d", direction, r.Bytes, r.Rank)
		}
	}
	return nil
}

// scaleStorage keeps each direction in the form that it has, and rounds as Matrix.Scale does.
func (p *Pattern) scaleStorage(factor float64) error {
	for direction, sizes := range p.storage() {
		if len(sizes) == 0 || factor == 1 {
			continue
		}
		scaled := make(StorageSizes, len(sizes))
		for i, r := range sizes {
			product := float64(r.Bytes) * factor
			if product >= 1<<63 {
				return fmt.Errorf("the storage of rank %d would be 8 EiB or more", r.Rank)
			}
			scaled[i] = RankBytes{r.Rank, max(1, int64(product))}
		}
		if dense, sparse := p.denseStorage()[direction], p.sparseStorage()[direction]; len(*sparse) > 0 {
			*sparse = scaled
		} else {
			*dense = scaled.ByRank(len(*dense))
		}
	}
	return nil
}
