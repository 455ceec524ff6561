//go:build linux && cgo

package main

import (
	"errors"
	"fmt"

	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/verify"
)

const gpuSize = 1 << 30

// A bareGPU is 2 GiB of filled GPU memory, and a stream.
type bareGPU struct {
	context cuda.Context
	buffer  *verify.GPU
	address uint64
	stream  cuda.Stream
}

// onGPU times the work that prepare returns. The context lives no
// longer than that, so that it does not share the GPU with the runs it is compared with.
func onGPU(runs int, prepare func(*bareGPU) (work func() error, err error)) timer {
	return func() (seconds float64, err error) {
		context, err := cuda.Open(0)
		if err != nil {
			return 0, err
		}
		// Closing the last reference frees all that the context holds.
		defer func() { err = errors.Join(err, context.Close()) }()
		address, err := context.Alloc(2 * gpuSize)
		if err != nil {
			return 0, err
		}
		buffer, err := verify.OpenGPU(0, address, 2*gpuSize)
		if err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, buffer.Close()) }()
		stream, err := context.NewStream()
		if err := errors.Join(err, buffer.Fill(wholeOf(2*gpuSize))); err != nil {
			return 0, err
		}
		work, err := prepare(&bareGPU{context, buffer, address, stream})
		if err != nil {
			return 0, err
		}
		return repeated(runs, work)()
	}
}

func (g *bareGPU) copying(copies []cuda.Copy) func() error {
	return func() error {
		if err := g.stream.Copy(copies); err != nil {
			return err
		}
		return g.stream.Synchronize()
	}
}

// bareCopy times the driver's copy, from launch to synchronise.
func bareCopy(size uint64, runs int) timer {
	return onGPU(runs, func(g *bareGPU) (func() error, error) {
		return g.copying([]cuda.Copy{{Dst: g.address + gpuSize, Src: g.address, Length: size}}), nil
	})
}

func gpuLarge(b *bench) (row, error) {
	seconds, err := alternate(bareCopy(gpuSize, 100), perftest(gpuSize, "cuda"), b.transfer(gpuSize, 20, "cuda", "ipc"))
	if err != nil {
		return row{}, err
	}
	bare, ucx, ours := seconds[0], seconds[1], seconds[2]
	return row{
		fmt.Sprintf("%s (%.3f ×)", took(ours), bare/ours), fmt.Sprintf("driver %s; ucx_perftest %s", took(bare), took(ucx)),
		"≥ 0.98 × driver; faster than ucx_perftest", bare/ours >= 0.98 && ours < ucx,
	}, nil
}

func gpuSmall(b *bench) (row, error) {
	seconds, err := alternate(bareCopy(8, 1000), b.transfer(8, 200, "cuda", "ipc"))
	if err != nil {
		return row{}, err
	}
	return row{took(seconds[1]), "driver " + took(seconds[0]), "≤ driver + 2 µs", seconds[1] <= seconds[0]+2e-6}, nil
}

func gpuCheck(*bench) (row, error) {
	seconds, err := alternate(bareCopy(gpuSize, 20),
		onGPU(20, func(g *bareGPU) (func() error, error) {
			return func() error { return checkAll(g.buffer, gpuSize) }, nil
		}))
	if err != nil {
		return row{}, err
	}
	return row{rate(gpuSize, seconds[1]), "driver copy, read + written " + rate(2*gpuSize, seconds[0]), "≥ 2,500 GB/s", gpuSize/seconds[1] >= 2500e9}, nil
}
