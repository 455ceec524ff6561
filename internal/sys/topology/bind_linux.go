package topology

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ctperf/ctperf/internal/text"
)

// BindThreads keeps all threads of the process, and those that they start, on
// some cores.
func BindThreads(cpus []int) error {
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	bound := make(map[int]bool)
	// A thread that is not yet bound may start another meanwhile.
	for known := -1; known != len(bound); {
		known = len(bound)
		threads, err := os.ReadDir("/proc/self/task")
		if err != nil {
			return fmt.Errorf("listing threads: %w", err)
		}
		for _, thread := range threads {
			id, err := strconv.Atoi(thread.Name())
			if err != nil || bound[id] {
				continue
			}
			if err := unix.SchedSetaffinity(id, &set); err != nil && !errors.Is(err, unix.ESRCH) {
				return fmt.Errorf("binding to the cores %s: %w", text.Ranges(cpus), err)
			}
			bound[id] = true
		}
	}
	return nil
}

// From linux/mempolicy.h.
const (
	policyPreferred    = 1
	queryNodeOfAddress = 1 | 2
	mostNodes          = 1024
)

// PreferNode has the calling thread take memory from a node while it has any.
// A strict binding would have the process killed when the node is full.
func PreferNode(node int) error {
	var mask [mostNodes / 64]uint64
	if uint(node) >= mostNodes {
		return fmt.Errorf("there is no NUMA node %d", node)
	}
	mask[node/64] = 1 << (node % 64)
	if _, _, errno := unix.Syscall(unix.SYS_SET_MEMPOLICY, policyPreferred, uintptr(unsafe.Pointer(&mask)), mostNodes+1); errno != 0 {
		return fmt.Errorf("set_mempolicy: %w", errno)
	}
	return nil
}

// ShareOffNode samples a buffer's pages, and returns the share that lie on
// another node.
func ShareOffNode(buffer []byte, node int) (float64, error) {
	if len(buffer) == 0 {
		return 0, nil
	}
	const samples = 256
	offNode := 0
	for i := range samples {
		var found int32
		_, _, errno := unix.Syscall6(unix.SYS_GET_MEMPOLICY, uintptr(unsafe.Pointer(&found)), 0, 0,
			uintptr(unsafe.Pointer(&buffer[i*len(buffer)/samples])), queryNodeOfAddress, 0)
		if errno != 0 {
			return 0, fmt.Errorf("get_mempolicy: %w", errno)
		}
		if int(found) != node {
			offNode++
		}
	}
	return float64(offNode) / samples, nil
}
