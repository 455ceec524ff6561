package patterns

import "github.com/ctperf/ctperf/internal/input/filekind"

// refuseForeign reports whether a file is of another kind. It then replaces all
// that a reader made of the file, which would only be noise.
func (fs *findings) refuseForeign(path, expected string, head filekind.Head) bool {
	kind := filekind.Of(head)
	if kind == nil || kind == filekind.Workload {
		return false
	}
	*fs = findings{}
	fs.errorf(startOf(path), "wrong-file", "%s", kind.Instead(expected))
	return true
}
