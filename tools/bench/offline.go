//go:build linux && cgo

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
)

// offline times a command in the scratch folder, and keeps its peak memory.
func (b *bench) offline(peak *int64, args ...string) timer {
	return repeated(3, func() error {
		_, err := b.peakOf(peak, args...)
		return err
	})
}

// peakOf runs a command in the scratch folder, and raises peak to its largest process's memory.
func (b *bench) peakOf(peak *int64, args ...string) (exitCode int, err error) {
	// A child's peak starts from its parent's, so forget earlier benchmarks.
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		return -1, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	command := exec.CommandContext(ctx, b.binary, args...)
	command.Dir = b.scratch
	output, err := command.CombinedOutput()
	if command.ProcessState != nil {
		*peak = max(*peak, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10)
	}
	if err != nil {
		err = fmt.Errorf("%w: %.1000s", err, output)
	}
	return command.ProcessState.ExitCode(), err
}

func (b *bench) generate(flags ...string) error {
	_, err := b.peakOf(new(int64), append([]string{"generate"}, flags...)...)
	return err
}

func (b *bench) write(name string, contents []byte) error {
	return os.WriteFile(filepath.Join(b.scratch, name), contents, 0o600)
}

func lintMatrices(b *bench) (r row, err error) {
	const ranks, files = 864, 1000
	folder := filepath.Join(b.scratch, "matrices")
	if err := os.Mkdir(folder, 0o700); err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	entries := make([]string, files)
	var text bytes.Buffer
	for i := range entries {
		text.Reset()
		for src := range ranks {
			if dst := ranks/2 + (src+8*i)%(ranks/2); src/8 == i%(ranks/16) {
				fmt.Fprint(&text, strings.Repeat("0 ", dst), "62.5M", strings.Repeat(" 0", ranks-dst-1), "\n")
			} else {
				text.WriteString(strings.Repeat("0 ", ranks-1) + "0\n")
			}
		}
		name := fmt.Sprintf("matrices/%d.txt", i)
		entries[i] = "matrix_file: " + name
		if err := b.write(name, text.Bytes()); err != nil {
			return r, err
		}
	}
	if err := b.write("config.yaml", []byte(listOf(1, entries...))); err != nil {
		return r, err
	}
	syscall.Sync()
	var peak int64
	seconds, err := b.offline(&peak, "lint", "config.yaml")()
	if err != nil {
		return r, err
	}
	reading, err := repeated(3, func() error { return exec.Command("sh", "-c", `cat "$0"/* >/dev/null`, folder).Run() })()
	return row{
		fmt.Sprintf("%s, %.0f MB", took(seconds), float64(peak)/1e6), "cat " + took(reading),
		"≤ 2 s; ≤ 100 MB", seconds <= 2 && peak <= 100e6,
	}, err
}

func lintPatternsFile(b *bench) (row, error) {
	var seconds [2]float64
	for i, count := range []int{10_000, 100_000} {
		var lines bytes.Buffer
		for n := range count {
			flows := make([]string, 8)
			for j := range flows {
				flows[j] = fmt.Sprintf(`{"src":%d,"dst":%d,"size":%d}`, n%54*8+j, 432+n%53*8+j, 1<<20+n)
			}
			fmt.Fprintf(&lines, `{"flows":[%s],"sleep_before_launch_sec":0.001,"metadata":{"isl":%d}}`+"\n", strings.Join(flows, ","), n)
		}
		err := errors.Join(b.write("big.jsonl", lines.Bytes()), b.write("config.yaml", []byte("world_size: 864\npatterns_file: big.jsonl\n")))
		if err == nil {
			seconds[i], err = b.offline(new(int64), "lint", "config.yaml")()
		}
		if err != nil {
			return row{}, err
		}
	}
	small, large := seconds[0], seconds[1]
	return row{
		fmt.Sprintf("%s (%.1f ×)", took(large), large/small), "10,000 patterns " + took(small),
		"≤ 2 s; ≤ 12 ×", large <= 2 && large <= 12*small,
	}, nil
}

func generateRequests(b *bench) (row, error) {
	var peak int64
	seconds, err := b.offline(&peak, "generate", "--model=llama-405b", "--num-user-requests=10000", "--rate=100",
		"--num-prefill-nodes=54", "--num-decode-nodes=54", "--prefill-tp=8", "--decode-tp=8", "--results-dir=generated")()
	if err != nil {
		return row{}, err
	}
	folder := filepath.Join(b.scratch, "generated")
	entries, err := os.ReadDir(folder)
	if err != nil {
		return row{}, err
	}
	var written []byte
	for _, entry := range entries {
		contents, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return row{}, err
		}
		written = append(written, contents...)
	}
	writing, err := repeated(3, func() error { return b.write("generated.copy", written) })()
	return row{
		fmt.Sprintf("%s, %.1f MB on disk, %.0f MB of memory", took(seconds), float64(len(written))/1e6, float64(peak)/1e6),
		"writing the bytes " + took(writing),
		"≤ 1 s; ≤ 20 MB on disk", seconds <= 1 && len(written) <= 20e6,
	}, err
}

const (
	plainNICs     = "nic: 400Gbit\n"
	fullUplinks   = "nic: 100Gbit\nranks_per_leaf: 256\noversubscription: 16\n"
	sharedStorage = plainNICs + "ranks_per_leaf: 256\noversubscription: 4\nstorage: {per_rank: 10GB/s, total: 2000GB/s}\n"
)

// predictRequests times a prediction with its JSON report, beside one of a tenth
// of the requests. The pools differ in size, so that their leaves do not pair up.
func predictRequests(fabric string, generateFlags ...string) func(*bench) (row, error) {
	const requests = 100_000
	return func(b *bench) (r row, err error) {
		if err := b.write("fabric.yaml", []byte(fabric)); err != nil {
			return r, err
		}
		var seconds [2]float64
		var peak int64
		for i, count := range []int{requests / 10, requests} {
			if err := b.generate(append([]string{
				"--model=llama-405b", "--num-user-requests=" + strconv.Itoa(count), "--rate=2000", "--results-dir=requests",
				"--num-prefill-nodes=1100", "--num-decode-nodes=948", "--prefill-tp=8", "--decode-tp=8",
			}, generateFlags...)...); err != nil {
				return r, err
			}
			seconds[i], err = b.offline(&peak, "predict", "requests/metadata.yaml", "--fabric=fabric.yaml", "--json-output-path=predicted.json")()
			if err != nil {
				return r, err
			}
		}
		small, large := seconds[0], seconds[1]
		return row{
			fmt.Sprintf("%d requests %s (%.1f ×), %.0f MB", requests, took(large), large/small, float64(peak)/1e6),
			fmt.Sprintf("%d requests %s", requests/10, took(small)),
			"≤ 10 s; ≤ 15 ×; ≤ 2 GB", large <= 10 && large <= 15*small && peak <= 2e9,
		}, nil
	}
}
