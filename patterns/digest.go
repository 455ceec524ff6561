package patterns

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"

	"github.com/ctperf/ctperf/matrix"
)

// Digest returns a SHA-256, in hex, of what the workload runs: each pattern's
// name, matrix, memory, operation, shards, pages, storage and times, in order,
// and the background and the limit on patterns in flight.
// File paths, metadata, classes, budgets, recorded times and iteration counts are left out,
// so two runs with equal digests measured the same thing.
func (w *Workload) Digest() string {
	// Saved reports hold digests. Hash a new field only when it is set, so that
	// the digests of workloads without it stay the same.
	hash := sha256.New()
	fmt.Fprintf(hash, "ranks %d\n", w.WorldSize)
	cells := map[matrixID][sha256.Size]byte{}
	for p := range w.All() {
		id := identify(p.Matrix)
		if _, done := cells[id]; !done {
			cells[id] = digestCells(p.Matrix)
		}
		fmt.Fprintf(hash, "%x %x %q %q %q %d %d %d %d\n",
			p.Name, cells[id], p.SrcMemory, p.DstMemory, p.Op, p.Shards, p.Start, p.SleepBefore, p.SleepAfter)
		if p.BlockSize != 0 {
			fmt.Fprintf(hash, "pages %d %d %d\n", p.BlockSize, p.BounceSize, p.BounceMinBlocks)
		}
		for direction, sizes := range p.storage() {
			for _, r := range sizes {
				fmt.Fprintf(hash, "%s %d %d\n", storageKeys[direction], r.Rank, r.Bytes)
			}
		}
	}
	for _, b := range w.Background {
		fmt.Fprintf(hash, "background %g %d\n", b.Rate, b.Period)
	}
	if w.InFlight() > 1 {
		fmt.Fprintf(hash, "in flight %d\n", w.InFlight())
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func digestCells(m matrix.Matrix) [sha256.Size]byte {
	var encoded []byte
	for _, f := range m.Flows() {
		encoded = binary.AppendUvarint(encoded, uint64(f.Src))
		encoded = binary.AppendUvarint(encoded, uint64(f.Dst))
		encoded = binary.AppendUvarint(encoded, uint64(f.Bytes))
	}
	return sha256.Sum256(encoded)
}
