package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/transport/drivers"
	"github.com/ctperf/ctperf/report"
)

var soakKills = flag.Int("soak-kills", 6, "how many runs lose a rank at a random moment")

// A killable is a kind of short job of 4 ranks.
type killable struct {
	name string
	args func(r *shortRun) []string
	// finished are the exit codes of a job that ran to its end.
	finished []int
	// check holds rank 0's result to whether the job says that it finished.
	check func(first *process, finished bool)
}

func (r *shortRun) workload(command string, flags ...string) []string {
	return append([]string{command, config(r.t, soakWorkload), "--time-scale=0.02", "--storage-path", r.folder}, flags...)
}

func checkReport(expectWhole func(*testing.T, *report.Report)) func(*process, bool) {
	return func(first *process, finished bool) {
		if r := first.report(); finished {
			expectWhole(first.t, r)
		} else if r.Status != report.StatusFailed {
			first.t.Errorf("the job failed, and its report says %s", r.Status)
		}
	}
}

var killables = []killable{
	{"sequential", func(r *shortRun) []string { return r.workload("sequential", "--iters=20") }, []int{0}, checkReport(expectCompleteWithStorage)},
	{"background", func(r *shortRun) []string {
		return r.workload("sequential", "--iters=6", "--background-rate=100Mbit", "--background",
			config(r.t, "{world_size: 4, traffic_pattern: {flows: [{src: 2, dst: 3, size: 64K}, {src: 3, dst: 0, size: 64K}]}}"))
	}, []int{0}, checkReport(func(t *testing.T, r *report.Report) {
		if r.Status != report.StatusOK || r.Patterns[0].LatencyMs.N != 6 || r.Background[0].BytesChecked == 0 {
			t.Errorf("the run is %s, with %+v and %+v", r.Status, r.Patterns[0].LatencyMs, r.Background)
		}
	})},
	// With one sender and no storage, ipc runs this in loops.
	{"loop", func(r *shortRun) []string {
		return []string{"sequential", config(r.t, "traffic_pattern: {matrix: [[0, 64K, 64K, 64K], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]}"), "--iters=300", "--isolation-iters=300"}
	}, []int{0}, checkReport(expectComplete)},
	// On a busy host a scan may name a suspect.
	{"scan", func(*shortRun) []string { return []string{"scan", "--ranks=4", "--size=256K", "--all-pairs"} }, []int{0, 1},
		checkReport(func(t *testing.T, r *report.Report) {
			if r.Scan.Scopes[0].Pairs != 6 || len(r.Scan.Failures) > 0 {
				t.Errorf("the scan has %+v", r.Scan)
			}
		})},
	{"sweep", func(r *shortRun) []string {
		return r.workload("sweep", "--iters=3", "--vary=scale=0.5,1", "--rounds=2")
	}, []int{0},
		func(first *process, finished bool) {
			r := first.sweep()
			whole := r.Error == ""
			for _, p := range r.Points {
				whole = whole && p.Status == report.StatusOK && len(p.RunsMs) == 2
			}
			if whole != finished {
				first.t.Errorf("finished is %t, and the result is %+v", finished, r)
			}
		}},
}

// A shortRun is a job, local or under a launcher, in which a test may kill a rank.
type shortRun struct {
	killable
	t      *testing.T
	folder string
	// processes has rank 0, or the launching process, first.
	processes []*process
}

func (k killable) start(t *testing.T, transport string, launched bool) *shortRun {
	r := &shortRun{killable: k, t: t, folder: t.TempDir()}
	args := append(k.args(r), "--mem-type=cpu", "--transport", transport, "--json-output-path=-", "--join-timeout=3s")
	env := []string{"TMPDIR=" + r.folder}
	if !launched {
		r.processes = []*process{start(t, env, args...)}
		return r
	}
	args = append(args, "--coordinator", freeAddress(t, "127.0.0.1"))
	for rank := range 4 {
		r.processes = append(r.processes, start(t, append(env, fmt.Sprint("RANK=", rank), "WORLD_SIZE=4"), args...))
	}
	return r
}

// kill ends a rank's process. Under a launcher that is the one that the launcher
// started, or if child is set the one that it supervises. It returns the processes
// that must leave nothing behind, as far as they exist by then.
func (r *shortRun) kill(rank int, child bool) (pids []int) {
	ranks := make(map[int]int)
	for _, p := range r.processes {
		maps.Copy(ranks, p.rankPIDs())
	}
	pids = slices.Collect(maps.Values(ranks))
	if pid, running := ranks[rank]; running && (child || len(r.processes) == 1) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	} else if len(r.processes) > 1 {
		_ = r.processes[rank].command.Process.Kill()
	}
	// Rank 0 cleans up after the others, and nobody after it.
	for _, p := range r.processes[1:] {
		pids = append(pids, p.command.Process.Pid)
	}
	return pids
}

// checkOutcome checks that only a complete job claims to have finished, and returns whether it did.
func (r *shortRun) checkOutcome() (finished bool) {
	const killed, failed = -1, 3
	var codes []int
	for _, p := range r.processes {
		<-p.done
		codes = append(codes, p.command.ProcessState.ExitCode())
	}
	first := r.processes[0]
	for _, code := range codes {
		finished = finished || slices.Contains(r.finished, code)
		if !slices.Contains(r.finished, code) && code != failed && code != killed {
			r.t.Fatalf("the exit codes are %v:\n%s", codes, first.stderr.String())
		}
	}
	// A job that never formed has no result.
	if finished || codes[0] != killed && (r.name != "sweep" || first.stdout.String() != "") {
		r.check(first, finished)
	}
	return finished
}

// segmentsOf counts the System V shared memory that some processes made.
func segmentsOf(pids []int) (count int) {
	table, _ := os.ReadFile("/proc/sysvipc/shm")
	for line := range strings.Lines(string(table)) {
		var key, id, mode, size, creator int
		if n, _ := fmt.Sscan(line, &key, &id, &mode, &size, &creator); n == 5 && slices.Contains(pids, creator) {
			count++
		}
	}
	return count
}

// outlive reports whether any of some processes is still there a few seconds after its parent was killed.
func outlive(pids []int) bool {
	for deadline := time.Now().Add(5 * time.Second); slices.ContainsFunc(pids, alive); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return true
		}
	}
	return false
}

func TestARankKilledAtAnyMoment(t *testing.T) {
	if testing.Short() {
		t.Skip("takes some seconds")
	}
	random, failed := rand.New(rand.NewPCG(3, 3)), make(map[string]int)
	shared := func() []string {
		files, _ := filepath.Glob("/dev/shm/ucx_*")
		return files
	}
	before := shared()
	usual, slowest := make(map[string]time.Duration), time.Duration(0)
	for i := range *soakKills {
		// Each 40 have every kind on every transport, local and launched.
		kind, transport, launched := killables[i%len(killables)], drivers.All[i%len(drivers.All)].Name, (i+i/20)%2 == 1
		rank, child, moment := random.IntN(4), random.IntN(2) == 0, 1.1*random.Float64()
		name := kind.name + " " + transport
		t.Run(fmt.Sprint(i, " ", name), func(t *testing.T) {
			needTransport(t, transport)
			if began := time.Now(); usual[name] == 0 {
				if !kind.start(t, transport, false).checkOutcome() {
					t.Fatal("it fails with no rank killed")
				}
				usual[name] = time.Since(began)
			}
			r := kind.start(t, transport, launched)
			time.Sleep(time.Duration(moment * float64(usual[name])))
			pids, killedAt := r.kill(rank, child), time.Now()
			if !r.checkOutcome() {
				failed[kind.name]++
			}
			took, running := time.Since(killedAt), outlive(pids)
			slowest = max(slowest, took)
			left, _ := filepath.Glob(filepath.Join(r.folder, "*"))
			if took > time.Minute || len(left) > 0 || running || segmentsOf(pids) > 0 {
				t.Errorf("it ended after %v, leaving %v, %d segments, and perhaps some of %v", took, left, segmentsOf(pids), pids)
			}
		})
	}
	if after := shared(); len(after) > len(before) {
		t.Errorf("/dev/shm held %v, and now %v", before, after)
	}
	t.Logf("of %d jobs these failed, and the rest had finished: %v; the slowest ended %v after the kill", *soakKills, failed, slowest)
}
