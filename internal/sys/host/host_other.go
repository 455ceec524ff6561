//go:build !linux

package host

import (
	"os"
	"time"

	"github.com/ctperf/ctperf/internal/sys/platform"
)

// Describe returns the few facts of this process that need no /proc.
func Describe() Facts {
	name, _ := os.Hostname()
	return Facts{Name: name, PID: os.Getpid(), Machine: name}
}

// RaiseLockLimit always fails in this build.
func RaiseLockLimit() (*int64, error) { return nil, platform.ErrNeedsLinux }

// RemoveOrphanedSegments has nothing to do where no rank can run.
func RemoveOrphanedSegments([]int, time.Time) {}

// FreeThreads knows of no limit in this build.
func FreeThreads(int64) []Limit { return nil }

// FreeFiles knows of none either.
func FreeFiles() []Limit { return nil }
