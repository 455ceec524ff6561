package ucx

// #include <stdlib.h>
import "C"

import "unsafe"

// An arena is C memory, which UCX's callbacks may point into, freed as one.
type arena []unsafe.Pointer

// allocate returns zeroed elements.
func allocate[T any](a *arena, count int) []T {
	var element T
	size := int(unsafe.Sizeof(element)) * count
	block := C.malloc(C.size_t(size)) // cgo's malloc never returns nil
	*a = append(*a, block)
	// As bytes, so that the collector is not shown what was there as pointers.
	clear(unsafe.Slice((*byte)(block), size))
	return unsafe.Slice((*T)(block), count)
}

func (a *arena) free() {
	for _, block := range *a {
		C.free(block)
	}
	*a = nil
}
