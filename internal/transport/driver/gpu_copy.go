package driver

import "github.com/ctperf/ctperf/internal/sys/cuda"

// A Copier is the part of a GPU that moves bytes.
type Copier string

// The copiers, as --gpu-copy and the report spell them.
const (
	// ByEngine is a call of the driver for each descriptor.
	ByEngine Copier = "engine"
	// ByKernel is one kernel for all the descriptors of a transfer.
	ByKernel Copier = "kernel"
)

// GPUCopy says how to copy to and from GPU memory.
type GPUCopy struct {
	// By is empty if the user did not choose, which means ByEngine.
	By Copier `json:",omitempty"`
	// SMs is the most that one transfer's kernel may take. Zero means all.
	SMs int `json:",omitempty"`
}

// A Streamed batch can take its turn among the caller's kernels, with no wait for the host between them.
type Streamed interface {
	// PostOn is Post for a batch whose local memory is the GPU's. All of the batch
	// is on the stream when it returns, and it is done when the stream is next idle.
	PostOn(cuda.Stream) error
}
