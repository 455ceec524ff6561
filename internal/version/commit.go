package version

import "runtime/debug"

// Commit returns the commit that this program was built from, or "" if the Go
// tools stamped none, and whether the checkout differed from it.
func Commit() (hash string, modified bool) {
	return setting("vcs.revision"), setting("vcs.modified") == "true"
}

func setting(key string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == key {
				return s.Value
			}
		}
	}
	return ""
}

// HasCgo reports whether this build has cgo, which loads the C libraries.
func HasCgo() bool { return setting("CGO_ENABLED") == "1" }
