package verify

import (
	"golang.org/x/sys/cpu"

	"github.com/ctperf/ctperf/internal/sys/memory"
)

const (
	blockSize = 64
	// streamingSize is the size from which a fill bypasses the cache.
	streamingSize = 4 << 20
	// leastQuarter is long enough for the processor to fetch ahead in.
	leastQuarter = 16 << 10
)

// vectorState is what the assembly loops start from.
type vectorState struct {
	counters   [blockSize / 8]uint64
	step, flip uint64
}

//go:noescape
func fillBlocks(dst *byte, blocks int, state *vectorState, streaming bool)

//go:noescape
func matchBlocks(got *byte, blocks int, state *vectorState) (matched int)

// matchQuarters reads four runs of whole blocks side by side, which one core does
// much faster than one. Their counters are apart by so much.
//
//go:noescape
func matchQuarters(got *byte, quarter int, state *vectorState, apart uint64) (all bool)

func newVectorState(p Payload, counter uint64) vectorState {
	state := vectorState{flip: p.flip}
	for i := range state.counters {
		state.counters[i] = counter + state.step
		state.step += stride
	}
	return state
}

// Assembly cannot be pre-empted, so each call covers at most this many blocks.
const blocksPerCall = (1 << 20) / blockSize

// fillFast and matchFast go a block at a time, and return how far they got.
func fillFast(dst []byte, p Payload, counter uint64) int {
	streaming := len(dst) >= streamingSize && memory.OnHost(dst).Address%32 == 0
	done := 0
	for cpu.X86.HasAVX2 && len(dst)-done >= blockSize {
		blocks := min((len(dst)-done)/blockSize, blocksPerCall)
		state := newVectorState(p, counter+uint64(done/8)*stride)
		fillBlocks(&dst[done], blocks, &state, streaming)
		done += blocks * blockSize
	}
	return done
}

func matchFast(got []byte, p Payload, counter uint64) int {
	done := 0
	for cpu.X86.HasAVX2 && len(got)-done >= blockSize {
		blocks := min((len(got)-done)/blockSize, blocksPerCall)
		state := newVectorState(p, counter+uint64(done/8)*stride)
		quarter := blocks / 4 * blockSize
		if quarter >= leastQuarter && matchQuarters(&got[done], quarter, &state, uint64(quarter/8)*stride) {
			done += 4 * quarter
			continue
		}
		matched := matchBlocks(&got[done], blocks, &state)
		done += matched * blockSize
		if matched < blocks {
			break
		}
	}
	return done
}
