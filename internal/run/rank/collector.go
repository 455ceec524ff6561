package rank

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// The garbage collector stops every goroutine, so it is off while any rank of
// this process is armed.
var collector struct {
	sync.Mutex
	pauses  int
	percent int
	// heap has the bytes of all objects and of the live ones. It is nil until KeepHeapSmall.
	heap []metrics.Sample
}

// KeepHeapSmall is for a process that is one rank and nothing else. Its garbage is then
// collected after a round, before Go would begin to. Left to itself, Go lets 3 MB pile
// up. It also takes a cycle that ends in a pause for the sign of a vast heap, and
// moves its own tables to huge pages.
func KeepHeapSmall() {
	collector.Lock()
	defer collector.Unlock()
	collector.heap = []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	debug.FreeOSMemory()
}

func hasMuchGarbage() bool {
	const least = 512 << 10
	metrics.Read(collector.heap)
	all, live := collector.heap[0].Value.Uint64(), collector.heap[1].Value.Uint64()
	return all > live+max(least, live/3)
}

func pauseCollector() {
	collector.Lock()
	defer collector.Unlock()
	collector.pauses++
	if collector.pauses == 1 {
		collector.percent = debug.SetGCPercent(-1)
	}
}

func resumeCollector() {
	collector.Lock()
	defer collector.Unlock()
	collector.pauses--
	if collector.pauses == 0 {
		debug.SetGCPercent(collector.percent)
		if collector.heap != nil && hasMuchGarbage() {
			runtime.GC()
		}
	}
}
