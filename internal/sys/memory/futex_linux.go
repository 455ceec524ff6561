package memory

import (
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	futexWait = 0
	futexWake = 1
)

// SleepWhile sleeps if a word of shared memory has a value, until Wake or the timeout.
func SleepWhile(word *atomic.Uint32, value uint32, timeout time.Duration) {
	span := unix.NsecToTimespec(int64(max(timeout, 0)))
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWait, uintptr(value), uintptr(unsafe.Pointer(&span)), 0, 0)
}

// Wake wakes all that sleep on a word, in any process.
func Wake(word *atomic.Uint32) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, math.MaxInt32)
}
