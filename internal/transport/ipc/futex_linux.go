package ipc

import (
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	futexWait = 0
	futexWake = 1
)

// sleepWhileSet sleeps if the flag is 1, until wakeSleeper or the timeout.
func sleepWhileSet(flag *atomic.Uint32, timeout time.Duration) {
	span := unix.NsecToTimespec(int64(max(timeout, 0)))
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(flag)), futexWait, 1, uintptr(unsafe.Pointer(&span)), 0, 0)
}

func wakeSleeper(flag *atomic.Uint32) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(flag)), futexWake, 1)
}
