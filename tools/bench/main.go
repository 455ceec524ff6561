//go:build linux && cgo

// Command bench measures ctperf against its speed and memory targets, each
// beside a baseline from the same run, and prints a Markdown table.
//
//	go run ./tools/bench [--only REGEXP] [--ctperf BINARY]
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/tools/bench/nixlloop"
)

// A row is one target and its result.
type row struct {
	ours, baseline, target string
	met                    bool
}

type benchmark struct {
	name    string
	measure func(*bench) (row, error)
}

var benchmarks = []benchmark{
	{"GPU ipc, 1 GiB", gpuLarge},
	{"GPU ipc, 8 B", gpuSmall},
	{"GPU check", gpuCheck},
	{"GPU ucx, 64 MiB", ucxPut("cuda")},
	{"GPU congestion, no overlap", congestionWithoutOverlap("cuda")},
	{"GPU pages, ipc", ipcPages},
	{"GPU pages, ucx", ucxPages},
	{"Kimi pages by kernel, verified", pagesByKernel},
	{"Kimi pages, bounced, ipc", pagesBounced},
	{"Kimi pages, bounced, ipc, one process", pagesBouncedInOneProcess},
	{"GPU nixl, 8 B", smallFlow("cuda").besideBareLoop},
	{"GPU nixl, 64 MiB", largeFlow("cuda").besideBareLoop},
	{"GPU nixl, pages", kimiPages("cuda").besideBareLoop},
	{"GPU ucx beside nixl", ucxBesideNIXL("cuda")},
	{"Host ipc, 512 MiB", hostLarge},
	{"Host fill", hostPayload(false)},
	{"Host check", hostPayload(true)},
	{"Host ucx, 64 MiB", ucxPut("cpu")},
	{"Host nixl, 8 B", smallFlow("cpu").besideBareLoop},
	{"Host nixl, 64 MiB", largeFlow("cpu").besideBareLoop},
	{"Host nixl, pages", kimiPages("cpu").besideBareLoop},
	{"Host ucx beside nixl", ucxBesideNIXL("cpu")},
	{"Host congestion, no overlap", congestionWithoutOverlap("cpu")},
	{"Storage, direct read", directStorage("read")},
	{"Storage, direct write", directStorage("write")},
	{"Start skew", startSkew},
	{"Release lag", releaseLag},
	{"Fixed cost of an iteration, 2 ranks", iterationCost},
	{"Whole run, 4 ranks", wholeRun},
	{"Memory a rank, ipc", rankMemory("ipc")},
	{"Memory a rank, ucx", rankMemory("ucx")},
	{"Memory a rank, tcp", rankMemory("tcp")},
	{"Memory a rank, nixl", rankMemory("nixl")},
	{"Allocations in a timed window", allocations},
	{"Samples of 10,000 patterns × 100 iterations", sampleMemory},
	{"Compare 100,000 patterns", compareMany},
	{"Ring of 256 processes", manyProcesses},
	{"Lint 1,000 matrices of 864 ranks", lintMatrices},
	{"Lint 100,000 patterns", lintPatternsFile},
	{"Lint an all-to-all of 4,096 ranks", denseMemory("lint")},
	{"Schedule one rank of an all-to-all of 4,096", denseMemory("schedule", "--rank=0")},
	{"Generate 10,000 requests on 864 ranks", generateRequests},
	{"Predict 16,384 ranks, plain NICs", predictRequests(plainNICs)},
	{"Predict 16,384 ranks, full uplinks", predictRequests(fullUplinks)},
	{"Predict 16,384 ranks, shared storage", predictRequests(sharedStorage, "--prefix-hit-rate=0.5")},
	{"Predict an all-to-all of 1,024 ranks, plain NICs", predictAllToAll(plainNICs)},
	{"Predict an all-to-all of 1,024 ranks, oversubscribed", predictAllToAll(oversubscribed)},
	// Last, since it leaves this process with thousands of threads.
	{"Ring of 4,096 ranks in one process", largeRing},
}

// errMissing marks a benchmark that this host cannot run.
var errMissing = errors.New("missing")

func main() {
	nixlloop.ServeIfChild()
	only := pflag.String("only", "", "run the benchmarks whose names match this `regexp`")
	binary := pflag.String("ctperf", "", "measure this `binary`, and do not build one")
	pflag.Parse()
	if err := run(*only, *binary); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(only, binary string) (failures error) {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "ctperf-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if binary == "" {
		binary = filepath.Join(scratch, "ctperf")
		if output, err := exec.Command("go", "build", "-o", binary, "github.com/ctperf/ctperf/cmd/ctperf").CombinedOutput(); err != nil {
			return fmt.Errorf("building ctperf: %w\n%s", err, output)
		}
	}
	binary, err = filepath.Abs(binary)
	if err != nil {
		return err
	}
	fmt.Println("| Benchmark | ctperf | Baseline | Target | Met |\n|---|---|---|---|---|")
	for _, b := range benchmarks {
		if !wanted.MatchString(b.name) {
			continue
		}
		r, err := b.measure(&bench{binary, scratch})
		switch {
		case errors.Is(err, cuda.ErrNoGPU), errors.Is(err, errMissing):
			fmt.Fprintf(os.Stderr, "%s: not run: %v\n", b.name, err)
		case err != nil:
			failures = errors.Join(failures, fmt.Errorf("%s: %w", b.name, err))
		default:
			fmt.Printf("| %s | %s | %s | %s | %s |\n", b.name, r.ours, r.baseline, r.target, map[bool]string{true: "yes", false: "**no**"}[r.met])
		}
	}
	return failures
}
