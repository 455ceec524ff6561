package ipc

import (
	_ "embed"
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/ctperf/ctperf/internal/sys/cuda"
)

//go:generate nvcc --ptx --gpu-architecture=compute_60 --output-file kernels/copy.ptx kernels/copy.cu
//go:embed kernels/copy.ptx
var copyPTX string

const (
	threadsPerBlock = 512
	// Each warp copies a tile at a time.
	warpsPerBlock = threadsPerBlock / 32
	tileSize      = 4 << 10
	// slabSize is the least that a virtual-memory allocation takes.
	slabSize = 2 << 20
)

// A copyKernel copies all the descriptors of a transfer in one launch.
type copyKernel struct {
	gpu    cuda.Context
	module cuda.Module
	kernel cuda.Kernel
	// mostBlocks is the limit on SMs, since a block stays on one.
	mostBlocks int
	// The tables of descriptors share slabs of GPU memory. The last has room from next on.
	slabs      []uint64
	next, room uint64
}

// A launch is one transfer, ready for the kernel.
type launch struct {
	blocks int
	args   cuda.Args
}

// loadCopyKernel takes a limit on SMs, or zero for none.
func loadCopyKernel(gpu cuda.Context, limit int) (k *copyKernel, err error) {
	k = &copyKernel{gpu: gpu}
	k.mostBlocks, err = gpu.SMs()
	if err != nil {
		return nil, err
	}
	if limit > 0 {
		k.mostBlocks = min(k.mostBlocks, limit)
	}
	k.module, err = gpu.Load(copyPTX)
	if err != nil {
		return nil, err
	}
	k.kernel, err = k.module.Kernel("copy_list")
	if err != nil {
		return nil, errors.Join(err, k.module.Close())
	}
	return k, nil
}

func (k *copyKernel) prepare(copies []cuda.Copy) (l *launch, err error) {
	var longest, table uint64
	for _, c := range copies {
		longest = max(longest, c.Length)
	}
	tilesPerCopy := (longest + tileSize - 1) / tileSize
	tiles := tilesPerCopy * uint64(len(copies))
	if tiles > math.MaxInt32 {
		return nil, fmt.Errorf("%d copies of up to %d bytes are too many for one kernel", len(copies), longest)
	}
	if len(copies) > 1 {
		table, err = k.upload(unsafe.Slice((*byte)(unsafe.Pointer(&copies[0])), len(copies)*int(unsafe.Sizeof(copies[0]))))
		if err != nil {
			return nil, fmt.Errorf("putting a list of %d copies in GPU memory: %w", len(copies), err)
		}
	}
	first := copies[0]
	return &launch{
		blocks: min(k.mostBlocks, int((tiles+warpsPerBlock-1)/warpsPerBlock)),
		args:   cuda.Args{first.Dst, first.Src, first.Length, table, tiles, tilesPerCopy},
	}, nil
}

func (k *copyKernel) upload(table []byte) (uint64, error) {
	size := uint64(len(table))
	if size > k.room {
		room := max(size, slabSize)
		slab, err := k.gpu.Alloc(int64(room))
		if err != nil {
			return 0, err
		}
		k.slabs, k.next, k.room = append(k.slabs, slab), slab, room
	}
	address := k.next
	k.next, k.room = k.next+size, k.room-size
	return address, k.gpu.Upload(address, table)
}

func (k *copyKernel) start(l *launch, on cuda.Stream) error {
	return on.Launch(k.kernel, l.blocks, threadsPerBlock, &l.args)
}

// close needs every launch to have finished.
func (k *copyKernel) close() (err error) {
	for _, slab := range k.slabs {
		err = errors.Join(err, k.gpu.Free(slab))
	}
	return errors.Join(err, k.module.Close())
}
