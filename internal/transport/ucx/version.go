//go:build linux && cgo

package ucx

import (
	"cmp"
	"fmt"
)

type version struct{ Major, Minor, Release int }

var (
	oldest = version{1, 13, 0}
	// Before this, put and get take every local address for host memory.
	oldestForGPU = version{1, 16, 0}
	// Before this, put and get by default use one lane, which the key selects.
	oldestWithProtocols = version{1, 16, 0}
)

func (v version) String() string { return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Release) }

// before ignores the release, which changes neither the API nor the wire.
func (v version) before(other version) bool {
	return cmp.Or(v.Major-other.Major, v.Minor-other.Minor) < 0
}
