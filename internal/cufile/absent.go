//go:build !linux || !cgo

package cufile

import "fmt"

// Open always fails in this build.
func Open(int) (Library, error) {
	return nil, fmt.Errorf("%w: this build cannot load it, which needs Linux and cgo", ErrNoLibrary)
}
