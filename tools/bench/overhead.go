//go:build linux && cgo

package main

import (
	"context"
	"fmt"
	"iter"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ctperf/ctperf/internal/testenv/allocs"
	"github.com/ctperf/ctperf/report"
)

const noBaseline = "–"

// congestionWithoutOverlap judges the worst of some patterns that cannot overlap. Each
// counts by its median over several runs, since a shared host's memory speed
// drifts from one phase to the next.
func congestionWithoutOverlap(memory string) func(*bench) (row, error) {
	return func(b *bench) (row, error) {
		if err := needMemory(memory); err != nil {
			return row{}, err
		}
		const patterns, runs = 4, 7
		var byPattern [patterns][]float64
		var all []report.Pattern
		for range runs {
			r, err := b.run(listOf(patterns, oneFlow(64<<20)+", sleep_before_launch_sec: 0.05"), "--mem-type", memory)
			if err != nil {
				return row{}, err
			}
			for i, p := range r.Patterns {
				byPattern[i] = append(byPattern[i], *p.Congestion.P50)
			}
			all = append(all, r.Patterns...)
		}
		var ratios []float64
		for _, samples := range byPattern {
			ratios = append(ratios, median(samples))
		}
		low, high := slices.Min(ratios), slices.Max(ratios)
		isolated := pooledMedian(all, func(p report.Pattern) *report.Stat { return p.IsolatedLatencyMs })
		return row{fmt.Sprintf("%.2f to %.2f", low, high), "isolated latency " + took(isolated), "1.0 ± 0.1", math.Max(high-1, 1-low) <= 0.1}, nil
	}
}

// backToBack judges a figure of patterns in which two ranks swap 64 KiB.
func backToBack(b *bench, limit float64, figure func(report.Pattern) *report.Stat) (row, error) {
	r, err := b.run(listOf(100, "matrix: [[0, 64K], [64K, 0]]"), "--mem-type=cpu", "--transport=ipc")
	if err != nil {
		return row{}, err
	}
	// The first pattern follows no other.
	middle := pooledMedian(r.Patterns[1:], figure)
	latency := pooledMedian(r.Patterns[1:], func(p report.Pattern) *report.Stat { return p.LatencyMs })
	return row{took(middle), "total latency " + took(latency), "median ≤ " + took(limit), middle <= limit}, nil
}

func startSkew(b *bench) (row, error) {
	return backToBack(b, 5e-6, func(p report.Pattern) *report.Stat { return p.StartSkewMs })
}

func releaseLag(b *bench) (row, error) {
	return backToBack(b, 50e-6, func(p report.Pattern) *report.Stat { return p.ReleaseLagMs })
}

var fourRanks = listOf(20, "matrix: [[0, 0, 4M, 0], [0, 0, 0, 4M], [0, 0, 0, 0], [0, 0, 0, 0]]")

// wholeRun judges the middle one of several runs, each against its own transfers.
func wholeRun(b *bench) (row, error) {
	const isolated, iters = 30, 3
	var wholes, transfers []float64
	ratio := func(verify bool) timer {
		return func() (float64, error) {
			r, seconds, err := b.timedRun(fourRanks, "--mem-type=cpu", fmt.Sprint("--verify-buffers=", verify),
				fmt.Sprint("--isolation-iters=", isolated), fmt.Sprint("--iters=", iters))
			if err != nil {
				return 0, err
			}
			var timed float64
			for _, p := range r.Patterns {
				timed += (isolated*p.IsolatedLatencyMs.Mean + iters*p.LatencyMs.Mean) / 1000
			}
			if verify {
				wholes, transfers = append(wholes, seconds), append(transfers, timed)
			}
			return seconds / timed, nil
		}
	}
	ratios, err := alternateFor(7, ratio(true), ratio(false))
	if err != nil {
		return row{}, err
	}
	return row{
		fmt.Sprintf("%s (%.2f ×); unverified %.2f ×", took(median(wholes)), ratios[0], ratios[1]),
		"its timed transfers " + took(median(transfers)), "≤ 2 ×, verified", ratios[0] <= 2,
	}, nil
}

var residentLine = regexp.MustCompile(`RssAnon:\s*(\d+) kB\s*RssFile:\s*(\d+) kB`)

// rankMemory watches the private memory of the ranks of a run whose buffers are too
// small to matter. The rest of what is resident is the binary and the libraries, which
// all ranks of a host share.
func rankMemory(transport string) func(*bench) (row, error) {
	return func(b *bench) (row, error) {
		if transport == "nixl" {
			if _, err := b.tryNIXL("cpu"); err != nil {
				return row{}, err
			}
		}
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		command, err := b.command(ctx, fourRanks, "--mem-type=cpu", "--scale=0.0001", "--isolation-iters=500", "--transport", transport)
		if err == nil {
			err = command.Start()
		}
		if err != nil {
			return row{}, err
		}
		ended := make(chan error, 1)
		go func() { ended <- command.Wait(); cancel() }()
		var resident, private float64
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			for anonymous, files := range childMemory(command.Process.Pid) {
				resident, private = max(resident, anonymous+files), max(private, anonymous)
			}
		}
		return row{fmt.Sprintf("%.1f MB private", private/1e6), fmt.Sprintf("resident %.1f MB", resident/1e6), "≤ 10 MB private", private > 0 && private <= 10e6}, <-ended
	}
}

// childMemory yields the resident bytes of each child: its own, and of files.
func childMemory(parent int) iter.Seq2[float64, float64] {
	return func(yield func(anonymous, files float64) bool) {
		paths, _ := filepath.Glob("/proc/[0-9]*/status")
		for _, path := range paths {
			status, _ := os.ReadFile(path)
			kib := residentLine.FindSubmatch(status)
			if kib == nil || !strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", parent)) {
				continue
			}
			anonymous, _ := strconv.ParseFloat(string(kib[1]), 64)
			files, _ := strconv.ParseFloat(string(kib[2]), 64)
			if !yield(anonymous*1024, files*1024) {
				return
			}
		}
	}
}

func allocations(*bench) (row, error) {
	count, err := allocs.InTimedWindows("ipc", false)
	return row{fmt.Sprint(count), noBaseline, "0", count == 0}, err
}
