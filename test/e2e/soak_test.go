package e2e

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/transport/drivers"
)

var soakTime = flag.Duration("soak", 0, "run a workload for this long on each transport, and watch its memory and descriptors")

// soakWorkload uses most features, and takes a quarter of a second an iteration.
const soakWorkload = `{world_size: 4, isolation_iters: 2, warmup_iters: 1, traffic_patterns: [
  {flows: [{src: 0, dst: 2, size: 256K}, {src: 0, dst: 3, size: 64K}], shards: 3, sleep_after_launch_sec: 0.25},
  {flows: [{src: 1, dst: 2, size: 256K}], xfer_op: READ, block_size: 18K, bounce_size: 64K},
  {flows: [{src: 1, dst: 3, size: 128K}], storage: {read: [0, 64K], write: [0, 0, 0, 64K]}}]}`

// A footprint is what a process holds. Its memory leaves out the program's pages.
type footprint struct{ privateKB, descriptors, threads int }

func footprintOf(pid int) (f footprint) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for line := range strings.Lines(string(status)) {
		_, _ = fmt.Sscanf(line, "RssAnon: %d", &f.privateKB)
		_, _ = fmt.Sscanf(line, "Threads: %d", &f.threads)
	}
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	f.descriptors = len(open)
	return f
}

func peakOf(samples []footprint) (peak footprint) {
	for _, f := range samples {
		peak = footprint{max(peak.privateKB, f.privateKB), max(peak.descriptors, f.descriptors), max(peak.threads, f.threads)}
	}
	return peak
}

func TestSoakStaysFlat(t *testing.T) {
	if *soakTime == 0 {
		t.Skip("a measurement: give -soak=30m")
	}
	waitLimit += 2 * *soakTime
	tests := make(map[string]func(*testing.T))
	for _, driver := range drivers.All {
		tests[driver.Name] = func(t *testing.T) {
			needTransport(t, driver.Name)
			iters := int(soakTime.Seconds() * 4)
			p := ctperf(t, "sequential", config(t, soakWorkload), "--mem-type=cpu", "--transport", driver.Name, fmt.Sprint("--iters=", iters), "--debug", "--json-output-path=-")
			p.reaches("workload: ")
			const coordinator = -1
			pids, samples := p.rankPIDs(), make(map[int][]footprint)
			pids[coordinator] = p.command.Process.Pid
			for end := time.Now().Add(*soakTime * 99 / 100); time.Now().Before(end); time.Sleep(*soakTime / 1000) {
				for rank, pid := range pids {
					samples[rank] = append(samples[rank], footprintOf(pid))
				}
			}
			expectCompleteWithStorage(t, p.exits(0).report())
			for _, rank := range slices.Sorted(maps.Keys(samples)) {
				fifth := len(samples[rank]) / 5
				early, late := peakOf(samples[rank][fifth:2*fifth]), peakOf(samples[rank][4*fifth:])
				// The coordinator keeps every sample for the report.
				allowedKB := 1024 + map[int]int{coordinator: iters}[rank]
				t.Logf("rank %d: %+v, then %+v", rank, early, late)
				if late.descriptors > early.descriptors || late.privateKB > early.privateKB+allowedKB {
					t.Errorf("rank %d grows", rank)
				}
			}
		}
	}
	concurrently(t, tests)
}
