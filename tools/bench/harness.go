//go:build linux && cgo

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

const timeout = 5 * time.Minute

// A bench runs the ctperf command as a user would.
type bench struct{ binary, scratch string }

func (b *bench) command(ctx context.Context, config string, args ...string) (*exec.Cmd, error) {
	path := filepath.Join(b.scratch, "config.yaml")
	err := os.WriteFile(path, []byte(config), 0o600)
	return exec.CommandContext(ctx, b.binary, append([]string{"sequential", path, "--json-output-path=-"}, args...)...), err
}

func (b *bench) run(config string, args ...string) (*report.Report, error) {
	r, _, err := b.timedRun(config, args...)
	return r, err
}

// timedRun also returns the seconds that the command took.
func (b *bench) timedRun(config string, args ...string) (*report.Report, float64, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	command, err := b.command(ctx, config, args...)
	if err != nil {
		return nil, 0, err
	}
	var stderr strings.Builder
	command.Stderr = &stderr
	began := time.Now()
	output, err := command.Output()
	seconds := time.Since(began).Seconds()
	if err != nil {
		return nil, 0, fmt.Errorf("%w: %s", err, stderr.String())
	}
	r, err := report.Read(bytes.NewReader(output))
	return r, seconds, err
}

// listOf is a config of some patterns, repeated.
func listOf(repeats int, patterns ...string) string {
	return "traffic_patterns:\n" + strings.Repeat("- {"+strings.Join(patterns, "}\n- {")+"}\n", repeats)
}

func oneFlow(size int64) string { return fmt.Sprintf("matrix: [[0, %d], [0, 0]]", size) }

// A timer measures something, in seconds.
type timer func() (float64, error)

// transfer times one flow under ctperf. Repeating it back to back, unverified,
// puts it in the same state as the loops that it is compared with.
func (b *bench) transfer(size int64, repeats int, memory, transport string) timer {
	return b.repeat(oneFlow(size), repeats, memory, transport)
}

func (b *bench) repeat(pattern string, repeats int, memory, transport string) timer {
	return func() (float64, error) {
		r, err := b.run(listOf(repeats, pattern), "--mem-type", memory, "--transport", transport,
			"--iters=5", "--isolation-iters=0", "--warmup-iters=1", "--no-verify-buffers", "--buffer-budget=0")
		if err != nil {
			return 0, err
		}
		return pooledMedian(r.Patterns, func(p report.Pattern) *report.Stat { return p.LatencyMs }), nil
	}
}

// pooledMedian returns, in seconds, the median of a figure over all patterns.
func pooledMedian(patterns []report.Pattern, figure func(report.Pattern) *report.Stat) float64 {
	var samples []float64
	for _, p := range patterns {
		samples = append(samples, figure(p).Samples...)
	}
	return median(samples) / 1000
}

func median(samples []float64) float64 { return report.NewStat(samples).P50 }

// repeated times some work by the median of its runs, after one to warm up.
func repeated(runs int, work func() error) timer {
	return func() (float64, error) {
		samples := make([]float64, runs+1)
		for i := range samples {
			began := time.Now()
			if err := work(); err != nil {
				return 0, err
			}
			samples[i] = time.Since(began).Seconds()
		}
		return median(samples[1:]), nil
	}
}

// alternate runs the timers in turn, so that noise affects them alike,
// and returns the median of each.
func alternate(timers ...timer) ([]float64, error) { return alternateFor(5, timers...) }

func alternateFor(rounds int, timers ...timer) ([]float64, error) {
	samples := make([][]float64, len(timers))
	for range rounds {
		for i, measure := range timers {
			seconds, err := measure()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], seconds)
		}
	}
	medians := make([]float64, len(timers))
	for i := range medians {
		medians[i] = median(samples[i])
	}
	return medians, nil
}

func rate(size int64, seconds float64) string {
	if gbps := float64(size) / seconds / 1e9; gbps < 100 {
		return fmt.Sprintf("%.1f GB/s", gbps)
	}
	return fmt.Sprintf("%.0f GB/s", float64(size)/seconds/1e9)
}

func took(seconds float64) string { return text.Milliseconds(seconds * 1e3) }

// compareRates judges a rate against the best of some baselines.
func compareRates(share float64, name string, size int64, ours timer, baselines ...timer) (row, error) {
	seconds, err := alternate(append(baselines, ours)...)
	if err != nil {
		return row{}, err
	}
	own, best := seconds[len(baselines)], slices.Min(seconds[:len(baselines)])
	return row{
		fmt.Sprintf("%s (%.2f ×)", rate(size, own), best/own), name + " " + rate(size, best),
		fmt.Sprintf("≥ %v ×", share), best/own >= share,
	}, nil
}
