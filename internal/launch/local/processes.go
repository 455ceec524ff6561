package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/ctperf/ctperf/internal/run/rank"
	"github.com/ctperf/ctperf/internal/sys/platform"
)

// bootstrapVariable carries a Bootstrap to a child. A command line would show
// its key to every user.
const bootstrapVariable = "CTPERF_RANK_BOOTSTRAP"

// goThreads is the runtime's default limit.
const goThreads = 10000

// Processes starts this executable once for each rank. Its main must begin by
// calling ServeIfChild. The ranks have its variables, with some changes:
// NAME=VALUE sets one, and NAME unsets it.
func Processes(stderr io.Writer, changes ...string) Starter {
	return func(bootstrap Bootstrap, lost func(int, error)) (func(time.Duration), error) {
		if err := checkRoom(bootstrap.WorldSize, processResources(bootstrap.WorldSize)...); err != nil {
			return nil, err
		}
		// A thread waits for each child, and Go's own limit would be a crash.
		debug.SetMaxThreads(goThreads + bootstrap.WorldSize)
		return children{0, bootstrap.WorldSize, stderr, changes}.start(bootstrap, lost), nil
	}
}

// StartProcess starts the bootstrap's rank alone, as Processes would.
func StartProcess(bootstrap Bootstrap, stderr io.Writer, changes []string, lost func(int, error)) (stop func(time.Duration)) {
	return children{bootstrap.Rank, bootstrap.Rank + 1, stderr, changes}.start(bootstrap, lost)
}

// children are the ranks from first up to end.
type children struct {
	first, end int
	stderr     io.Writer
	changes    []string
}

func (c children) start(bootstrap Bootstrap, lost func(int, error)) (stop func(time.Duration)) {
	alive, kill := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		c.run(alive, bootstrap, lost)
	}()
	return func(timeout time.Duration) {
		defer time.AfterFunc(timeout, kill).Stop()
		select {
		case <-ended:
		case <-time.After(timeout + KillWait):
		}
		kill()
	}
}

// KillWait is how long a process that was killed may stay stuck in the kernel before it is left.
const KillWait = 10 * time.Second

func (c children) variables() []string {
	variables := os.Environ()
	for _, change := range c.changes {
		name, _, sets := strings.Cut(change, "=")
		variables = slices.DeleteFunc(variables, func(v string) bool { return strings.HasPrefix(v, name+"=") })
		if sets {
			variables = append(variables, change)
		}
	}
	return variables
}

// ServeIfChild runs this process's rank, if Processes started it as one.
func ServeIfChild(wrap rank.Wrapper) (isChild bool, err error) {
	var bootstrap Bootstrap
	isChild = json.Unmarshal([]byte(os.Getenv(bootstrapVariable)), &bootstrap) == nil
	if !isChild {
		return false, nil
	}
	rank.ClaimThreads()
	rank.KeepHeapSmall()
	return true, serve(context.Background(), bootstrap, wrap)
}

func (c children) run(alive context.Context, bootstrap Bootstrap, lost func(int, error)) {
	// The kernel kills the children when the thread that started them ends,
	// however this process does. So the thread stays for as long.
	runtime.LockOSThread()
	var running sync.WaitGroup
	var started processSet
	forwarding, stop := context.WithCancel(alive)
	defer stop()
	go started.forwardSuspensions(forwarding)
	defer running.Wait()
	for number := c.first; number < c.end && alive.Err() == nil; number++ {
		bootstrap.Rank = number
		encoded, _ := json.Marshal(bootstrap) // strings and numbers always encode
		// This name runs the same program even if its file has been replaced.
		child := exec.CommandContext(alive, "/proc/self/exe")
		child.Args = []string{os.Args[0], fmt.Sprintf("[rank %d]", number)}
		child.Env = append(c.variables(), bootstrapVariable+"="+string(encoded))
		child.Stdout, child.Stderr = c.stderr, c.stderr
		// In a group of its own, Ctrl-C reaches the coordinator alone.
		child.SysProcAttr = platform.TiedChild()
		if err := child.Start(); err != nil {
			lost(number, fmt.Errorf("its process could not start: %w", err))
			return
		}
		started.add(child.Process)
		running.Go(func() { lost(number, describeExit(child.Wait())) })
	}
}

func describeExit(err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signal() == syscall.SIGKILL {
			return errors.New("its process was killed (SIGKILL), perhaps for lack of memory")
		}
	}
	if err == nil {
		return errors.New("its process exited early")
	}
	return fmt.Errorf("its process ended: %w", err)
}
