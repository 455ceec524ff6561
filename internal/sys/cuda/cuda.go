// Package cuda wraps the few CUDA driver calls that ctperf makes. The driver
// is loaded at run time, so the same binary runs on hosts that have none.
package cuda

import "errors"

// ErrNoGPU marks a host with no driver or no visible device, as opposed to
// one whose driver is broken.
var ErrNoGPU = errors.New("no GPU")

// A Device describes one visible GPU.
type Device struct {
	// Index counts within CUDA_VISIBLE_DEVICES.
	Index int    `json:"index"`
	Name  string `json:"name"`
	UUID  string `json:"uuid"`
}

// A Handle lets another process on the host map an allocation.
type Handle [64]byte

// A Copy moves Length bytes between two addresses, in host or GPU memory.
type Copy struct {
	Dst, Src, Length uint64
}

// A Context is a device's primary context. It belongs to the goroutine that
// opened it, which stays locked to its thread until Close.
type Context interface {
	FreeMemory() (int64, error)
	// SMs counts the streaming multiprocessors.
	SMs() (int, error)
	Alloc(size int64) (uint64, error)
	Free(address uint64) error
	// Pin makes host memory reachable by the GPU's copy engines.
	Pin(host []byte) error
	Unpin(host []byte) error
	// PinnedAddress returns where a kernel finds host memory that is pinned.
	PinnedAddress(host []byte) (uint64, error)
	Export(address uint64) (Handle, error)
	// Import maps an allocation that another process exported.
	Import(Handle) (uint64, error)
	Unimport(address uint64) error
	// Upload and Download return once the bytes are in place.
	Upload(dst uint64, src []byte) error
	Download(dst []byte, src uint64) error
	NewStream() (Stream, error)
	// Load compiles PTX for the device.
	Load(ptx string) (Module, error)
	Close() error
}

// A Stream runs work in order, and beside that of other streams.
type Stream interface {
	Copy(copies []Copy) error
	// Launch starts a kernel whose one parameter is a struct of Args.
	Launch(kernel Kernel, blocks, threads int, args *Args) error
	// Idle reports whether all work so far has finished.
	Idle() (bool, error)
	Synchronize() error
	Close() error
}

// A Module is a set of loaded kernels.
type Module interface {
	Kernel(name string) (Kernel, error)
	Close() error
}

// A Kernel is valid until its module is closed.
type Kernel uintptr

// Args is a kernel's parameter. A kernel may declare a shorter struct.
type Args [12]uint64
