package bounce

import (
	_ "embed"
	"errors"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/sys/cuda"
)

//go:generate nvcc --ptx --gpu-architecture=compute_60 --output-file kernels/pages.ptx kernels/pages.cu
//go:embed kernels/pages.ptx
var pagesPTX string

const (
	threadsPerBlock = 256
	tileSize        = 32 << 10
)

// A Packer is the kernel that gathers and scatters pages in GPU memory.
type Packer struct {
	module cuda.Module
	kernel cuda.Kernel
	// args is here so that a launch does not allocate.
	args cuda.Args
}

// A Move is the pages from First up to End, on their way to or from a bounce buffer.
type Move struct {
	Pages      plan.Pages
	First, End int64
	// Extent and Stage are the addresses of all the pages, and of the bounce buffer.
	Extent, Stage uint64
	Gather        bool
}

// emptyMove launches the kernel, and touches no memory.
var emptyMove = Move{Pages: plan.Pages{Block: 1, Count: 1}, End: 1}

// LoadPacker compiles the kernel for a GPU.
func LoadPacker(gpu cuda.Context) (*Packer, error) {
	module, err := gpu.Load(pagesPTX)
	if err != nil {
		return nil, err
	}
	kernel, err := module.Kernel("move_pages")
	if err != nil {
		return nil, errors.Join(err, module.Close())
	}
	return &Packer{module: module, kernel: kernel}, nil
}

// Launch starts a move on a stream.
func (k *Packer) Launch(stream cuda.Stream, m Move) error {
	var gather uint64
	if m.Gather {
		gather = 1
	}
	p := m.Pages
	k.args = cuda.Args{
		m.Extent, m.Stage,
		uint64(p.Bytes), uint64(p.Block), uint64(p.Count), uint64(p.Stride), uint64(p.Hop), uint64(p.Shift),
		uint64(m.First), gather,
	}
	tiles := (m.End - m.First) * ((p.Block + tileSize - 1) / tileSize)
	return stream.Launch(k.kernel, int(tiles), threadsPerBlock, &k.args)
}

// Close needs every move to have finished.
func (k *Packer) Close() error { return k.module.Close() }
