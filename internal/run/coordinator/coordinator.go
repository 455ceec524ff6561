// Package coordinator leads a run from phase to phase, watches its ranks and
// collects their results. It is on the path of no timed window.
package coordinator

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ctperf/ctperf/internal/run/budget"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/placement"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/host"
	"github.com/ctperf/ctperf/internal/sys/platform"
	"github.com/ctperf/ctperf/internal/text/advice"
	"github.com/ctperf/ctperf/internal/transport/driver"
	"github.com/ctperf/ctperf/internal/transport/drivers"
	"github.com/ctperf/ctperf/internal/version"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// The defaults of Options.
const (
	DefaultTimeout     = time.Minute
	DefaultJoinTimeout = 5 * time.Minute
)

// Options says how to run a workload. Every zero field but Budget has a default.
type Options struct {
	plan.Options
	Transport string
	// Backend needs a transport that has back ends.
	Backend  driver.Options
	NoVerify bool
	// Cold skips first contacts and warm-up, and runs the workload first.
	Cold bool
	// VirtualGPUMemory allocates through the virtual-memory calls.
	VirtualGPUMemory bool
	// GPUCopy needs a transport that has a copy kernel.
	GPUCopy driver.GPUCopy
	// Placement is zero for ranks that share a process.
	Placement     placement.Options
	Notifications NotificationPath
	// Storage needs a Path if the workload reads or writes.
	Storage storage.Options
	// KeepHeads puts the first bytes of each received flow into the report.
	KeepHeads bool
	// RequiredPaths, if any, fail the run unless every flow takes one of them.
	RequiredPaths PathRequirement
	// Rescaled says that the sizes or times are not those the budgets were written for.
	Rescaled bool
	// FlagNames are those that advice uses, in errors and in warnings.
	FlagNames advice.Names
	// Timeout limits one transfer, and JoinTimeout the wait for all ranks.
	Timeout, JoinTimeout time.Duration
	// Duration, if set, repeats the timed phases until that time is up.
	Duration time.Duration
	Observer Observer
	// TakeTimeline, if set, gets the report's timeline, whose entries in the report then stay empty.
	TakeTimeline func(report.Timeline)
	// TakeFootprint, if set, is told before the run how large its samples will be.
	TakeFootprint func(summary.Footprint)
	// OneOfMany leaves it to the caller to say how long all will take.
	OneOfMany bool
	// Prober, if set, decides what is run after the warm-up, and PairProber all that is run.
	Prober     *Prober
	PairProber *PairProber
}

// An Observer follows a run. It is called only while nothing is being timed.
type Observer interface {
	// Notice gets what the user should know now, such as a choice made for them.
	Notice(text string)
	Warning(report.Warning)
	// Progress counts the runs of one pattern over all phases, or the milliseconds of a Duration.
	Progress(phase report.Phase, done, total int)
	Debug(text string)
}

type silent struct{}

func (silent) Notice(string)                   {}
func (silent) Warning(report.Warning)          {}
func (silent) Progress(report.Phase, int, int) {}
func (silent) Debug(string)                    {}

// A UsageError is a fault in what was asked for, so that nothing ran.
type UsageError struct{ error }

func usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// A Coordinator runs one workload, once.
type Coordinator struct {
	options Options
	// workload is a copy, in which discovery resolves every Auto memory.
	workload    *patterns.Workload
	fingerprint control.Fingerprint
	host        host.Facts
	runID       uint64
	*membership

	plan *plan.Plan
	// background is nil unless the workload has one.
	background *background
	// barrier is nil unless the ranks run in loops.
	barrier *hostBarrier
	// pairs is nil until a PairProber begins.
	pairs    *pairRun
	estimate scheduler.Estimate
	driver   driver.Driver

	epoch    time.Duration
	recorder *summary.Recorder
	result   report.Report
	passes   uint64
	// timedFrom is when a run with a Duration began its timed passes.
	timedFrom time.Duration
	// redone counts the timed rounds that a suspension disturbed.
	redone int
	// lacksCore is whether the coordinator must take turns with a working rank.
	lacksCore bool
	traced    bool
	// anyOffRail is whether some ranks notify each other over TCP.
	anyOffRail bool
	// contacting is set from when ranks connect until all peers have heard from each other.
	contacting bool
	progress   struct{ done, total int }
	lastSync   struct{ began, ended time.Duration }
	// watched holds RDMA ports by the rank that reads their counters.
	watched map[int][]*watchedPort
	// counting is the phase that their traffic counts towards, if any.
	counting report.Phase
}

// New checks all that can be checked before any rank exists. Its errors are
// UsageErrors.
func New(w *patterns.Workload, options Options) (*Coordinator, error) {
	if err := platform.CheckRunnable(); err != nil {
		return nil, UsageError{err}
	}
	if err := w.Validate(); err != nil {
		return nil, UsageError{err}
	}
	if err := refuseUnmeasuredBudgets(w); err != nil {
		return nil, err
	}
	options.Transport = strings.ToLower(cmp.Or(options.Transport, drivers.Auto))
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	options.JoinTimeout = cmp.Or(options.JoinTimeout, DefaultJoinTimeout)
	if options.Observer == nil {
		options.Observer = silent{}
	}
	own := *w
	own.Patterns, own.Background = slices.Clone(w.Patterns), slices.Clone(w.Background)
	if options.Cold {
		own.WarmupIters = 0
	}
	c := &Coordinator{options: options, workload: &own, host: host.Describe(), runID: rand.Uint64()}
	if options.Transport != drivers.Auto {
		var err error
		c.driver, err = drivers.With(options.Transport, options.Backend)
		if err != nil {
			return nil, UsageError{err}
		}
		if err := c.checkCarries(c.driver); err != nil {
			return nil, err
		}
	}
	if options.Backend.Given() && c.driver.ForBackend == nil {
		return nil, usagef("the --nixl flags have no effect on the transport %s; use --transport nixl, or drop them", options.Transport)
	}
	if err := c.checkGPUCopy(); err != nil {
		return nil, err
	}
	if err := plan.Feasible(w, options.Options); err != nil {
		return nil, UsageError{err}
	}
	hasFlows := slices.ContainsFunc(w.Patterns, func(p patterns.Pattern) bool { return p.Matrix.Bytes() > 0 })
	if !hasFlows && (len(options.RequiredPaths) > 0 || options.KeepHeads) {
		return nil, usagef("--require-path and --print-recv-buffers are about flows, and the workload has none; drop them")
	}
	storageSettings, err := c.resolveStorage()
	if err != nil {
		return nil, err
	}
	c.fingerprint = control.Fingerprint{
		Version: version.String(), WorldSize: w.WorldSize,
		Settings: fmt.Sprintf("%s, iters %d, warmup-iters %d, isolation-iters %d, transport %s, verify-buffers %t, buffer-budget %d",
			c.mode(), w.Iters, own.WarmupIters, w.IsolationIters, options.Transport, !options.NoVerify, options.Budget),
	}
	c.fingerprint.Settings += fmt.Sprintf(", cold %t, vmm %t, require-path %v, %v", options.Cold, options.VirtualGPUMemory, options.RequiredPaths, options.Placement)
	// Only the coordinator's budgets are checked, so a rank with others must not join.
	c.fingerprint.Settings += ", budgets " + budget.Digest(w) + storageSettings
	if b := options.Backend; b.Given() {
		// A parameter may be secret.
		c.fingerprint.Settings += fmt.Sprintf(", nixl-backend %s, nixl-progress-thread %t, nixl-param %.4x",
			strings.ToUpper(b.Backend), b.ProgressThread, sha256.Sum256(fmt.Append(nil, b.Params)))
	}
	if options.GPUCopy.By == driver.ByKernel {
		c.fingerprint.Settings += fmt.Sprint(", gpu-copy kernel, gpu-copy-sms ", options.GPUCopy.SMs)
	}
	if path := options.Notifications; path != "" && path != ByRail {
		c.fingerprint.Settings += ", notifications " + string(path)
	}
	if options.Duration > 0 {
		c.fingerprint.Settings += fmt.Sprint(", duration ", options.Duration)
	}
	if options.LeastBuffer > 0 {
		c.fingerprint.Settings += fmt.Sprint(", total_buffer_size ", options.LeastBuffer)
	}
	if options.Prober != nil {
		c.fingerprint.Settings += ", " + options.Prober.Fingerprint
	}
	if options.PairProber != nil {
		c.fingerprint.Settings += ", " + options.PairProber.Fingerprint
		c.options.Unchained = true
	}
	c.membership = newMembership(c.fingerprint, options.Timeout)
	c.digest = sync.OnceValue(own.Digest)
	c.epoch, c.recorder = clock.Now(), summary.NewRecorder(c.workload, c.mode(), time.Now())
	c.onStall = func(rank int, s clock.Stall) { c.recorder.AddStall(rank, s.At-c.epoch, s.Length) }
	return c, nil
}

// Fingerprint is what a rank that read the same config and flags brings.
func (c *Coordinator) Fingerprint() control.Fingerprint {
	fingerprint := c.fingerprint
	fingerprint.Workload = c.digest()
	return fingerprint
}

func (c *Coordinator) mode() report.Mode {
	if c.options.Single {
		return report.Single
	}
	return report.Sequential
}

// Run admits ranks through a listener, and runs the workload on them.
// It always returns a report, with whatever was measured.
// A failed check shows in its status and is no error. If ctx ends the run, the
// error is its cause. The ranks stay until Shutdown.
func (c *Coordinator) Run(ctx context.Context, listener Listener) (*report.Report, error) {
	defer clock.WatchSuspensions()()
	c.open(listener)
	c.estimate = scheduler.NewEstimate(c.workload)
	c.announceDuration()
	err := c.join(ctx, c.options.JoinTimeout)
	if err == nil {
		if listener.AllJoined != nil {
			listener.AllJoined()
		}
		err = c.setUp(ctx)
	}
	if err == nil {
		err = c.measure(ctx)
	}
	if err != nil {
		return c.Abandon(ctx, c.blameRails(c.firstCause(ctx, err)))
	}
	return c.finishReport(nil, false), nil
}

// Abandon returns what Run would for a run that an error has ended.
func (c *Coordinator) Abandon(ctx context.Context, err error) (*report.Report, error) {
	return c.finishReport(err, errors.Is(err, context.Cause(ctx))), err
}

func (c *Coordinator) flag(f advice.Flag) string { return c.options.FlagNames.Of(f) }

func (c *Coordinator) notice(format string, args ...any) {
	c.options.Observer.Notice(fmt.Sprintf(format, args...))
}

func (c *Coordinator) debug(format string, args ...any) {
	c.options.Observer.Debug(fmt.Sprintf("%9.3fs ", (clock.Now()-c.epoch).Seconds()) + fmt.Sprintf(format, args...))
}

func (c *Coordinator) warn(code, format string, args ...any) {
	warning := report.Warning{Code: code, Message: fmt.Sprintf(format, args...)}
	c.result.Warnings = append(c.result.Warnings, warning)
	c.options.Observer.Warning(warning)
}

func (c *Coordinator) finishReport(err error, interrupted bool) *report.Report {
	if c.options.PairProber != nil {
		c.gatherPairs()
	}
	r, w := &c.result, c.workload
	r.SchemaVersion, r.Mode, r.WorldSize, r.Transport = report.SchemaVersion, c.mode(), w.WorldSize, c.driver.Name
	r.Verification.Enabled, r.Warmup.Iters, r.Warmup.Cold = !c.options.NoVerify, w.WarmupIters, c.options.Cold
	e := &r.Environment
	summary.DescribeWorkload(e, w)
	e.WorkloadDigest, e.BufferBudgetBytes = c.digest(), c.options.Budget
	if choice := c.options.GPUCopy; choice.By == driver.ByKernel {
		e.GPUCopy, e.GPUCopySMs = string(choice.By), choice.SMs
	}
	for _, m := range c.members {
		if m != nil {
			r.Ranks = append(r.Ranks, c.describe(m))
		}
	}
	reported := len(r.Warnings)
	c.recordClocks()
	c.fillReport(r)
	for _, warning := range r.Warnings[reported:] {
		c.options.Observer.Warning(warning)
	}
	c.warnOfClocks()
	c.warnOfLinkRates()
	c.warnOfSuspensions()
	c.warnOfCoordinatorCore()
	if err == nil {
		c.checkBudgets()
	}
	switch {
	case interrupted:
		r.Status, r.Error = report.StatusInterrupted, err.Error()
	case err != nil:
		r.Status, r.Error = report.StatusFailed, err.Error()
	default:
		r.Status, _ = summary.Verdict(r)
	}
	return r
}
