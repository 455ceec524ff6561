package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/ctperf/ctperf/internal/cli"
	"github.com/ctperf/ctperf/internal/testenv/testlock"
	"github.com/ctperf/ctperf/internal/transport/drivers"
	"github.com/ctperf/ctperf/internal/transport/transporttest"
	"github.com/ctperf/ctperf/internal/transport/ucx"
	"github.com/ctperf/ctperf/report"
)

// With this variable set, the test binary is the ctperf command.
const asCommand = "CTPERF_TEST_AS_COMMAND"

// waitLimit is how long a test waits for anything that should be quick.
var waitLimit = 3 * time.Minute

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) == "" {
		testlock.Exclusive(m)
		return
	}
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr, injectorFromEnvironment()))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func self(t *testing.T) string {
	path, err := os.Executable()
	must(t, err)
	return path
}

// syncBuffer is output that a test can read while it is being written.
type syncBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (w *syncBuffer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(p)
}

func (w *syncBuffer) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.String()
}

// A process is a running or finished command.
type process struct {
	t              *testing.T
	command        *exec.Cmd
	stdout, stderr syncBuffer
	done           chan struct{}
	ended          time.Time
}

// startProgram starts a program in whose children the test binary is ctperf.
func startProgram(t *testing.T, env []string, argv ...string) *process {
	t.Helper()
	return newProcess(t, env, argv...).start()
}

func newProcess(t *testing.T, env []string, argv ...string) *process {
	ctx, cancel := context.WithTimeout(t.Context(), waitLimit)
	t.Cleanup(cancel)
	p := &process{t: t, command: exec.CommandContext(ctx, argv[0], argv[1:]...), done: make(chan struct{})}
	// A program built for the race detector otherwise sleeps a second at exit.
	p.command.Env = append(append(os.Environ(), asCommand+"=1", "GORACE=atexit_sleep_ms=0"), env...)
	p.command.Stdout, p.command.Stderr, p.command.WaitDelay = &p.stdout, &p.stderr, 5*time.Second
	return p
}

func (p *process) start() *process {
	p.t.Helper()
	must(p.t, p.command.Start())
	go func() {
		_ = p.command.Wait()
		p.ended = time.Now()
		close(p.done)
	}()
	p.t.Cleanup(func() { <-p.done })
	return p
}

func start(t *testing.T, env []string, args ...string) *process {
	t.Helper()
	return startProgram(t, env, append([]string{self(t)}, args...)...)
}

func ctperf(t *testing.T, args ...string) *process {
	t.Helper()
	return start(t, nil, args...)
}

// exits waits for an exit code, and for some phrases on stderr.
func (p *process) exits(code int, phrases ...string) *process {
	p.t.Helper()
	<-p.done
	stderr := p.stderr.String()
	if got := p.command.ProcessState.ExitCode(); got != code || strings.Contains(stderr, "DATA RACE") {
		p.t.Fatalf("%v: exit code %d, want %d\n%.3000s%s", p.command.Args[1:], got, code, p.stdout.String(), stderr)
	}
	for _, phrase := range phrases {
		if !strings.Contains(stderr, phrase) {
			p.t.Errorf("stderr lacks %q:\n%s", phrase, stderr)
		}
	}
	return p
}

// skipIfUCXLacksCUDA waits for the process, and skips the test if that is why it ended.
func (p *process) skipIfUCXLacksCUDA() {
	p.t.Helper()
	<-p.done
	if stderr := p.stderr.String(); strings.Contains(stderr, ucx.ErrNoCUDA.Error()) {
		p.t.Skipf("needs a UCX with CUDA support: %s", stderr)
	}
}

// reaches waits until a phrase appears on stderr.
func (p *process) reaches(phrase string) {
	p.t.Helper()
	for ended := false; !strings.Contains(p.stderr.String(), phrase); {
		if ended {
			p.t.Fatalf("it ended before %q:\n%s", phrase, p.stderr.String())
		}
		select {
		case <-p.done:
			ended = true
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// rankPIDs returns the processes that a local run has started, by rank.
func (p *process) rankPIDs() map[int]int {
	pids := make(map[int]int)
	entries, err := os.ReadDir("/proc")
	must(p.t, err)
	for _, entry := range entries {
		status, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "status"))
		line, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "cmdline"))
		_, argument, _ := strings.Cut(string(line), "\x00")
		var rank int
		if _, err := fmt.Sscanf(argument, "[rank %d]", &rank); err == nil && strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", p.command.Process.Pid)) {
			pids[rank], _ = strconv.Atoi(entry.Name())
		}
	}
	return pids
}

func alive(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) && len(status) > 0 && !strings.Contains(string(status), "State:\tZ")
}

var schema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	return jsonschema.NewCompiler().Compile("../../report/schema.json")
})

// parseReport also holds the document to the published schema.
func parseReport(t *testing.T, document string) *report.Report {
	t.Helper()
	compiled, err := schema()
	must(t, err)
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
	must(t, err)
	must(t, compiled.Validate(value))
	parsed, err := report.Read(strings.NewReader(document))
	must(t, err)
	return parsed
}

func readReport(t *testing.T, path string) *report.Report {
	t.Helper()
	document, err := os.ReadFile(path)
	must(t, err)
	return parseReport(t, string(document))
}

func (p *process) report() *report.Report {
	p.t.Helper()
	<-p.done
	return parseReport(p.t, p.stdout.String())
}

// measure runs ctperf to success, and returns its report.
func measure(t *testing.T, args ...string) *report.Report {
	t.Helper()
	return ctperf(t, append(args, "--json-output-path", "-")...).exits(0).report()
}

func config(t *testing.T, text string) string {
	t.Helper()
	return saveText(t, filepath.Join(t.TempDir(), "config.yaml"), text)
}

func needTransport(t *testing.T, name string) {
	t.Helper()
	d, err := drivers.Named(name)
	must(t, err)
	if reason := missingLibraries()[map[string]string{"ucx": "libucp", "nixl": "libnixl"}[name]]; reason != "" {
		transporttest.Missing(t, d, errors.New(reason))
	}
}

// missingLibraries asks the command, since loading one here would set variables for every run.
var missingLibraries = sync.OnceValue(func() map[string]string {
	command := exec.Command("/proc/self/exe", "version", "--format=json")
	command.Env = append(os.Environ(), asCommand+"=1")
	output, err := command.Output()
	var build struct {
		Libraries []struct{ Name, Error string }
	}
	if err := errors.Join(err, json.Unmarshal(output, &build)); err != nil {
		panic(err)
	}
	reasons := make(map[string]string)
	for _, library := range build.Libraries {
		reasons[library.Name] = library.Error
	}
	return reasons
})

func onEachTransport(t *testing.T, test func(t *testing.T, transport string)) {
	for _, driver := range drivers.All {
		t.Run(driver.Name, func(t *testing.T) {
			needTransport(t, driver.Name)
			test(t, driver.Name)
		})
	}
}

// expectComplete fails unless every flow was timed in every run, and checked.
func expectComplete(t *testing.T, r *report.Report) {
	t.Helper()
	var bytes int64
	for _, p := range r.Patterns {
		bytes += p.Bytes
		if p.Bytes == 0 {
			continue
		}
		if p.LatencyMs == nil || p.LatencyMs.N != r.Environment.Iters || p.IsolatedLatencyMs == nil || p.IsolatedLatencyMs.N != r.Environment.IsolationIters {
			t.Fatalf("%s has the samples %+v and %+v", p.Name, p.LatencyMs, p.IsolatedLatencyMs)
		}
		// A flow's median counts each order equally often, so it may leave samples out.
		bound := p.LatencyMs.Max
		if orders := min(p.LatencyMs.N, p.IsolatedLatencyMs.N); p.LatencyMs.N%orders == 0 {
			bound = p.LatencyMs.P50
		}
		for _, f := range p.Flows {
			if f.LatencyMs == nil || *f.LatencyMs <= 0 || *f.LatencyMs > bound {
				t.Errorf("%s took %v ms, and has the flow %+v", p.Name, bound, f)
			}
		}
	}
	want := bytes * int64(r.Environment.Iters+r.Environment.IsolationIters)
	if len(r.Background) > 0 {
		want += bytes * int64(r.Environment.Iters)
	}
	for _, b := range r.Background {
		if b.BandwidthGBps == nil || b.BytesChecked < b.Bytes || b.BytesMoved < b.BytesChecked {
			t.Fatalf("the background has %+v", b)
		}
	}
	if v := r.Verification; r.Status != report.StatusOK || !v.Enabled || v.BytesMoved != want || v.BytesChecked != want {
		t.Errorf("status %s with %+v, want %d bytes moved and checked", r.Status, v, want)
	}
}

func warned(r *report.Report, code string) bool {
	for _, warning := range r.Warnings {
		if warning.Code == code {
			return true
		}
	}
	return false
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(waitLimit); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	contents, err := os.ReadFile(path)
	must(t, err)
	return string(contents)
}

func saveText(t *testing.T, path, contents string) string {
	t.Helper()
	must(t, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

func expectFolder(t *testing.T, folder string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	must(t, err)
	if !slices.EqualFunc(entries, want, func(e os.DirEntry, name string) bool { return e.Name() == name }) {
		t.Errorf("the folder holds %v, want %v", entries, want)
	}
}

// concurrently runs subtests that mostly wait. Unlike t.Parallel, it runs them
// all at once, however few the cores are.
func concurrently(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}
