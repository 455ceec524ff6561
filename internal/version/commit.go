package version

import (
	"cmp"
	"regexp"
	"runtime/debug"
)

// Commit returns the commit that this program was built from, or "" if the Go
// tools stamped none, and whether the checkout differed from it.
func Commit() (hash string, modified bool) {
	return cmp.Or(setting("vcs.revision"), commitIn(String())), setting("vcs.modified") == "true"
}

var pseudoVersion = regexp.MustCompile(`[-.]\d{14}-([0-9a-f]{12})(\+\w+)?$`)

// commitIn returns the commit that an untagged version ends with. After
// `go install MODULE@VERSION`, Go records nothing else.
func commitIn(version string) string {
	if match := pseudoVersion.FindStringSubmatch(version); match != nil {
		return match[1]
	}
	return ""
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
