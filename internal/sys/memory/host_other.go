//go:build !linux

package memory

import (
	"sync/atomic"
	"time"

	"github.com/ctperf/ctperf/internal/sys/platform"
)

// Map always fails in this build.
func Map(int64) ([]byte, error) { return nil, platform.ErrNeedsLinux }

// Unmap has nothing to release in this build.
func Unmap([]byte) error { return nil }

// Prefault always fails in this build.
func Prefault([]byte) error { return platform.ErrNeedsLinux }

// NewShared always fails in this build.
func NewShared(int64) (*Shared, error) { return nil, platform.ErrNeedsLinux }

// Close has nothing to release in this build.
func (*Shared) Close() error { return nil }

// OpenShared always fails in this build.
func OpenShared(SharedRef) ([]byte, error) { return nil, platform.ErrNeedsLinux }

// SleepWhile cannot be reached in this build, for lack of shared memory.
func SleepWhile(*atomic.Uint32, uint32, time.Duration) { panic(platform.ErrNeedsLinux) }

// Wake cannot be reached either.
func Wake(*atomic.Uint32) { panic(platform.ErrNeedsLinux) }
