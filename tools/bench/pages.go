//go:build linux && cgo

package main

import (
	"context"
	"fmt"

	"github.com/ctperf/ctperf/engine"
	"github.com/ctperf/ctperf/internal/run/bounce"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// Kimi-K2.5's fp8 cache for 8,192 tokens, in pages of 32 tokens of a layer.
const (
	kimiPage   = 18432
	kimiBytes  = 15616 * kimiPage
	kimiBounce = 384 << 20
)

var kimiLayout = plan.Segmentation{Block: kimiPage}

// kimi times that request, verified. A bounce size of zero sends the pages direct.
func (b *bench) kimi(bounceSize int64, flags ...string) timer {
	pattern := fmt.Sprintf("%s, mem_type: cuda, block_size: %d", oneFlow(kimiBytes), kimiPage)
	if bounceSize > 0 {
		pattern += fmt.Sprint(", bounce_size: ", bounceSize)
	}
	return func() (float64, error) {
		r, err := b.run(listOf(1, pattern), append([]string{"--iters=7", "--isolation-iters=0", "--warmup-iters=1"}, flags...)...)
		if err != nil {
			return 0, err
		}
		return r.Patterns[0].LatencyMs.P50 / 1000, nil
	}
}

// kimiInOneProcess times the bounced request between ranks that share a CUDA context.
func kimiInOneProcess() (float64, error) {
	flow, err := matrix.New(2, []matrix.Flow{{Src: 0, Dst: 1, Bytes: kimiBytes}})
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	r, err := engine.Run(ctx, &patterns.Workload{WorldSize: 2, Iters: 7, WarmupIters: 1, Patterns: []patterns.Pattern{{
		Name: "kimi", Matrix: flow, SrcMemory: patterns.GPU, DstMemory: patterns.GPU, Op: patterns.Write,
		Shards: 1, BlockSize: kimiPage, BounceSize: kimiBounce,
	}}}, engine.Options{Transport: "ipc"})
	if err != nil {
		return 0, err
	}
	if r.Status != report.StatusOK {
		return 0, fmt.Errorf("the run ended as %s", r.Status)
	}
	return r.Patterns[0].LatencyMs.P50 / 1000, nil
}

// barePages times a driver copy for each of the same pages.
func barePages() timer {
	return onGPU(7, func(g *bareGPU) (func() error, error) {
		var copies []cuda.Copy
		for f := range kimiLayout.Split(kimiBytes) {
			copies = append(copies, cuda.Copy{Dst: g.address + gpuSize + uint64(f.Dst), Src: g.address + uint64(f.Src), Length: uint64(f.Length)})
		}
		return g.copying(copies), nil
	})
}

// barePacking times the kernel that gathers or scatters them, from launch to synchronise.
func barePacking(side plan.Side) timer {
	return onGPU(100, func(g *bareGPU) (func() error, error) {
		packer, err := bounce.LoadPacker(g.context)
		pages := kimiLayout.Pages(kimiBytes, side)
		move := bounce.Move{Pages: pages, End: pages.Count, Extent: g.address, Stage: g.address + gpuSize, Gather: side == plan.AtSource}
		return func() error {
			if err := packer.Launch(g.stream, move); err != nil {
				return err
			}
			return g.stream.Synchronize()
		}, err
	})
}

// directPages judges a transport's pages against another way to post them one by one.
func directPages(b *bench, transport, name string, baseline timer, share float64) (row, error) {
	seconds, err := alternate(baseline, b.kimi(0, "--transport", transport), b.kimi(kimiBounce, "--transport", transport))
	if err != nil {
		return row{}, err
	}
	base, direct, bounced := seconds[0], seconds[1], seconds[2]
	return row{
		fmt.Sprintf("direct %s (%.2f ×); bounced %s (%.0f × direct)", took(direct), base/direct, took(bounced), direct/bounced),
		name + " " + took(base), fmt.Sprintf("direct ≥ %v × %s; bounced ≥ 50 × direct", share, name), base/direct >= share && direct >= 50*bounced,
	}, nil
}

func ipcPages(b *bench) (row, error) { return directPages(b, "ipc", "driver", barePages(), 1) }

// ucxPages has the tolerance of the rows that hold ucx beside nixl.
func ucxPages(b *bench) (row, error) {
	if _, _, err := b.tryUCXAndNIXL("cuda"); err != nil {
		return row{}, err
	}
	return directPages(b, "ucx", "nixl", b.kimi(0, "--transport=nixl"), 0.9)
}

func pagesByKernel(b *bench) (row, error) {
	seconds, err := alternate(bareCopy(kimiBytes, 100), b.kimi(0, "--transport=ipc", "--gpu-copy=kernel"))
	if err != nil {
		return row{}, err
	}
	return nearBaseline(seconds[1], seconds[0], "one contiguous copy"), nil
}

func pagesBounced(b *bench) (row, error) {
	return besideBareLegs(b.kimi(kimiBounce, "--transport=ipc"))
}

// pagesBouncedInOneProcess leaves out what two processes on one GPU must pay: its
// switch from the sender's context to the receiver's.
func pagesBouncedInOneProcess(*bench) (row, error) { return besideBareLegs(kimiInOneProcess) }

func besideBareLegs(ours timer) (row, error) {
	seconds, err := alternate(barePacking(plan.AtSource), bareCopy(kimiBytes, 100), barePacking(plan.AtDestination), ours)
	if err != nil {
		return row{}, err
	}
	return nearBaseline(seconds[3], seconds[0]+seconds[1]+seconds[2], "gather + copy + scatter"), nil
}

func nearBaseline(ours, bare float64, name string) row {
	return row{fmt.Sprintf("%s (%.2f ×)", took(ours), ours/bare), name + " " + took(bare), "≤ 1.15 ×", ours <= 1.15*bare}
}
