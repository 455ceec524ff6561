// Package engine compiles a workload into a schedule for each rank, and runs it.
package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/ctperf/ctperf/internal/launch/local"
	"github.com/ctperf/ctperf/internal/run/coordinator"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/transport/driver"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// Options says how to compile and run a workload. The zero value is what
// `ctperf sequential` does with no flags, except that storage has no default path.
type Options struct {
	// Single runs the only pattern as `ctperf single` does.
	Single bool
	// BufferBudget is the receive space, in bytes, that a rank may spend on
	// keeping patterns apart. Zero means 2 GiB.
	BufferBudget int64
	// Transport is "auto", "ipc", "tcp", "ucx" or "nixl", which uses NIXL's UCX back end.
	Transport string
	// GPUCopy is "engine" or "kernel": what copies GPU memory over ipc. GPUCopySMs
	// limits the SMs that one flow's kernel may take. Zero means all.
	GPUCopy    string
	GPUCopySMs int
	// SkipVerification leaves received buffers unchecked.
	SkipVerification bool
	// Timeout limits one transfer. Zero means a minute.
	Timeout time.Duration
	// Duration, if above zero, repeats the workload until that time is up.
	Duration time.Duration
	// StoragePath is the folder under which a workload that reads or writes
	// storage makes its files, and DirectIO whether they bypass the page cache.
	StoragePath string
	DirectIO    bool
}

func (o Options) plan() plan.Options {
	return plan.Options{Single: o.Single, Budget: cmp.Or(o.BufferBudget, plan.DefaultBudget)}
}

// Run runs a workload with each rank as a goroutine of this process, where
// the ctperf command gives each a process. The garbage collector is off while
// transfers are timed.
//
// Corrupt data or a missed budget is no error: it shows in the report's Status.
// A run that fails or is cancelled returns what it measured along with the error.
func Run(ctx context.Context, w *patterns.Workload, options Options) (*report.Report, error) {
	return local.Run(ctx, w, coordinator.Options{
		Options: options.plan(), Transport: options.Transport, NoVerify: options.SkipVerification, Timeout: options.Timeout, Duration: max(options.Duration, 0),
		GPUCopy: driver.GPUCopy{By: driver.Copier(options.GPUCopy), SMs: options.GPUCopySMs},
		Storage: storage.Options{Path: options.StoragePath, Direct: &options.DirectIO},
	}, local.Goroutines(nil))
}
