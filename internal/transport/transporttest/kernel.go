package transporttest

import (
	"fmt"
	"testing"

	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/internal/transport/driver"
)

// checkCopyKernel repeats the behaviours of GPU memory with a driver's copy kernel.
// A kernel's post is one call, so nothing can finish during it.
func checkCopyKernel(t *testing.T, d driver.Driver, op transport.Op, local, remote memory.Kind) {
	for _, limit := range []int{0, 1, 7} {
		t.Run(fmt.Sprint("SM limit ", limit), func(t *testing.T) {
			byKernel := d
			byKernel.Open = func(config driver.Config) (transport.Transport, error) {
				config.GPUCopy = driver.GPUCopy{By: driver.ByKernel, SMs: limit}
				return d.Open(config)
			}
			g := newDeepGroup(t, byKernel, 2, gpuFor(t, d, local, remote), 2)
			g.byKernel = true
			movesExactly(g, op, local, remote)
			movesEveryShape(g, op, local, remote)
			allocatesNothing(g, op, local, remote)
			timesOneRouteApart(g, op, local, remote)
		})
	}
}

// movesEveryShape has lengths on both sides of a vector and of a tile, at every
// alignment of the two ends. It also has one long descriptor, and a long list.
func movesEveryShape(g *group, op transport.Op, local, remote memory.Kind) {
	var aligned, tiny []transport.Descriptor
	var at int64
	for _, length := range []int64{1, 15, 16, 17, 47, 4095, 4096, 4097, 8211} {
		for shifts := range int64(16 * 16) {
			aligned = append(aligned, transport.Descriptor{Local: at + shifts/16, Remote: at + shifts%16, Length: length})
			at += (length + 32) &^ 15
		}
	}
	const count = 100_000
	for i := range int64(count) {
		tiny = append(tiny, transport.Descriptor{Local: 64 * i, Remote: 64 * (count - i), Length: 1 + i%50})
	}
	for _, descriptors := range [][]transport.Descriptor{aligned, {{Local: 5, Remote: 21, Length: bufferSize - 30}}, tiny} {
		moves(g, op, transport.Transfer{Peer: 1, Local: local, Remote: remote, Descriptors: descriptors})
	}
}
