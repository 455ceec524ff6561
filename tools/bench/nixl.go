//go:build linux && cgo

package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/transport/nixl"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/tools/bench/nixlloop"
)

// Processes differ by more than these rows' narrow targets, so they take more rounds.
const nixlRounds = 11

// A nixlCase is one flow, and how often to repeat it in each iteration.
type nixlCase struct {
	memory      string
	bytes, page int64
	repeats     int
}

func smallFlow(memory string) nixlCase { return nixlCase{memory, 8, 0, 200} }
func largeFlow(memory string) nixlCase { return nixlCase{memory, 64 << 20, 0, 10} }
func kimiPages(memory string) nixlCase { return nixlCase{memory, kimiBytes, kimiPage, 1} }

func (c nixlCase) over(b *bench, transport string) timer {
	pattern := oneFlow(c.bytes)
	if c.page > 0 {
		pattern += fmt.Sprint(", block_size: ", c.page)
	}
	return b.repeat(pattern, c.repeats, c.memory, transport)
}

// tryNIXL runs one flow, whose report names the library and the protocol.
func (b *bench) tryNIXL(memory string) (*report.Report, error) {
	if err := needMemory(memory); err != nil {
		return nil, err
	}
	if _, err := nixl.Examine(); errors.Is(err, nixl.ErrAbsent) {
		return nil, fmt.Errorf("%w: %w", errMissing, err)
	}
	return b.run(listOf(1, oneFlow(1<<20)), "--mem-type", memory, "--transport=nixl")
}

func (c nixlCase) besideBareLoop(b *bench) (row, error) {
	found, err := b.tryNIXL(c.memory)
	if err != nil {
		return row{}, err
	}
	job := nixlloop.Job{Library: found.Environment.NIXL.Library, Bytes: c.bytes, Page: c.page, Runs: 6 * c.repeats, Patterns: c.repeats}
	if c.memory == "cuda" {
		job.Kind = memory.GPU
	}
	seconds, err := alternateFor(nixlRounds, c.over(b, "nixl"), func() (float64, error) {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		samples, err := nixlloop.Run(ctx, job)
		if err != nil {
			return 0, err
		}
		return median(samples[c.repeats:]), nil
	})
	if err != nil {
		return row{}, err
	}
	own, bare := seconds[0], seconds[1]
	if c.bytes < 1<<20 {
		return row{took(own), "bare loop " + took(bare), "≤ bare loop + 2 µs", own <= bare+2e-6}, nil
	}
	return row{fmt.Sprintf("%s (%.3f ×)", took(own), own/bare), "bare loop " + took(bare), "≤ 1.02 ×", own <= 1.02*bare}, nil
}

// tryUCXAndNIXL runs one flow over each, which must have the same UCX.
func (b *bench) tryUCXAndNIXL(memory string) (own, theirs *report.Report, err error) {
	theirs, err = b.tryNIXL(memory)
	if err != nil {
		return nil, nil, err
	}
	own, err = b.run(listOf(1, oneFlow(1<<20)), "--mem-type", memory, "--transport=ucx")
	if err == nil && own.Environment.UCXVersion != theirs.Environment.UCXVersion {
		err = fmt.Errorf("%w: NIXL's UCX for the transport ucx too; name it in CTPERF_UCX_LIBRARY", errMissing)
	}
	return own, theirs, err
}

func ucxBesideNIXL(memory string) func(*bench) (row, error) {
	return func(b *bench) (row, error) {
		own, theirs, err := b.tryUCXAndNIXL(memory)
		if err != nil {
			return row{}, err
		}
		var ratios, times [3]float64
		protocol := own.Patterns[0].Flows[0].PathEvidence
		met := protocol != "" && protocol == theirs.Patterns[0].Flows[0].PathEvidence
		for i, c := range []nixlCase{{memory, 1 << 20, 0, 100}, largeFlow(memory), kimiPages(memory)} {
			seconds, err := alternateFor(nixlRounds, c.over(b, "ucx"), c.over(b, "nixl"))
			if err != nil {
				return row{}, err
			}
			ratios[i], times[i] = seconds[0]/seconds[1], seconds[1]
			met = met && math.Abs(ratios[i]-1) <= 0.1
		}
		return row{
			fmt.Sprintf("1 MiB %.2f ×; 64 MiB %.2f ×; pages %.2f ×", ratios[0], ratios[1], ratios[2]),
			fmt.Sprintf("nixl %s; %s; %s", took(times[0]), took(times[1]), took(times[2])), "1.0 ± 0.1, by one protocol", met,
		}, nil
	}
}
