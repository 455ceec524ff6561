package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/ctperf/ctperf/internal/testenv"
	"github.com/ctperf/ctperf/report"
)

const atBarrier = "start each round at a barrier"

// oneSender has one working rank, so that it runs in loops on any host.
var oneSender = fmt.Sprintf("{warmup_iters: 0, isolation_iters: 0, traffic_pattern: {matrix: [[0, %d], [0, 0]], mem_type: cpu}}", victimSize)

func TestLoopsTimeAndCheckEveryIteration(t *testing.T) {
	for name, c := range map[string]struct {
		patterns int
		flags    []string
	}{
		"more rounds than a loop":     {1, []string{"--iters=300", "--isolation-iters=200"}},
		"a journal fills":             {150, []string{"--iters=20"}},
		"no round fits in a journal":  {1000, []string{"--iters=3", "--isolation-iters=3"}},
		"several rounds in each pass": {5, []string{"--buffer-budget=0", "--iters=1"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := ctperf(t, append([]string{"sequential", tinyPatterns(t, c.patterns), "--debug", "--json-output-path=-"}, c.flags...)...).exits(0, atBarrier).report()
			if r.Environment.BufferBudgetBytes == 0 {
				// The workload's check covers only the last pattern of those that share a region.
				r.Verification.BytesChecked += int64(c.patterns-1) << 10
			}
			expectComplete(t, r)
		})
	}
}

func TestAFailedLoopKeepsItsCompleteIterations(t *testing.T) {
	run := start(t, injectFault("stuck", 8), "sequential", config(t, oneSender), "--timeout=300ms", "--debug", "--json-output-path=-")
	if r := run.exits(3, atBarrier, "did not finish within").report(); r.Patterns[0].LatencyMs.N != 7 {
		t.Errorf("the report has %+v", r.Patterns[0].LatencyMs)
	}
}

func TestASuspendedLoopRunsAgain(t *testing.T) {
	text := "{warmup_iters: 0, isolation_iters: 1, iters: 3, traffic_pattern: {matrix: [[0, 1K], [0, 0]], mem_type: cpu, sleep_after_launch_sec: 0.2}}"
	run := ctperf(t, "sequential", config(t, text), "--debug", "--json-output-path=-")
	run.reaches(workloadStage.message)
	// ctperf takes this for the end of a short stop. One between two rounds spoils neither.
	eventually(t, "a round to be spoiled", func() bool {
		return strings.Contains(run.stderr.String(), "starts again") || run.command.Process.Signal(syscall.SIGCONT) != nil
	})
	r := run.exits(0, atBarrier, "starts again").report()
	if p, v := r.Patterns[0], r.Verification; !warned(r, "suspended") || p.LatencyMs.N != 3 || p.IsolatedLatencyMs.N != 1 || v.BytesChecked != v.BytesMoved || v.BytesMoved <= 4<<10 {
		t.Errorf("the report has %+v and %+v", p, v)
	}
}

func TestMoreRanksThanTheHostHoldsAreRefused(t *testing.T) {
	testenv.Program(t, "prlimit")
	path := config(t, "{world_size: 40, traffic_pattern: {mem_type: cpu, flows: [{src: 0, dst: 1, size: 8}]}}")
	run := startProgram(t, nil, "prlimit", "--nofile=64", self(t), "sequential", path, "--json-output-path=-")
	if r := run.exits(3, "of the 40 ranks", "ulimit -Hn", "launcher").report(); r.Status != report.StatusFailed || len(r.Ranks) > 0 {
		t.Errorf("status %s with the ranks %v", r.Status, r.Ranks)
	}
}

func TestCompareNamesAChangeOfBarrier(t *testing.T) {
	folder, workload := t.TempDir(), config(t, oneSender)
	for name, flag := range map[string]string{"shared-memory": "--iters=10", "coordinator": "--cold"} {
		ctperf(t, "sequential", workload, flag, "--json-output-path", filepath.Join(folder, name)).exits(0)
	}
	run := ctperf(t, "compare", filepath.Join(folder, "shared-memory"), filepath.Join(folder, "coordinator"), "--threshold=1000000%")
	if <-run.done; !regexp.MustCompile(`barrier between iterations.*shared-memory.*coordinator`).MatchString(run.stdout.String()) {
		t.Errorf("compare says:\n%s%s", run.stdout.String(), run.stderr.String())
	}
}
