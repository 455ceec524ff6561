// Package version names this build.
package version

import (
	"runtime/debug"
	"sync"
)

const module = "github.com/ctperf/ctperf"

// Unknown is the version of a build that the Go tools did not stamp.
const Unknown = "devel"

// String returns the module's version as the Go tools stamped it, which names
// the commit when it was built in a checkout.
var String = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return Unknown
})
