package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/launch"
	"github.com/ctperf/ctperf/internal/run/coordinator"
	"github.com/ctperf/ctperf/internal/study/scan"
	"github.com/ctperf/ctperf/internal/text/advice"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

type scanFlags struct {
	*runFlags
	scan   scan.Options
	ranks  int
	format string
}

func (a *app) scanCommand() *cobra.Command {
	f := &scanFlags{runFlags: a.newRunFlags()}
	command := &cobra.Command{
		Use:   "scan",
		Short: "Find the bad port, host or uplink of a cluster, with no config and no baseline",
		Long: `Measure bandwidth and latency between pairs of ranks, and name what makes some of them slow.
Start one process a rank under a launcher, or give --ranks to scan this host.

It exits 0 if the cluster is healthy, and 1 if it is faulty.`,
		Example: `  srun -N 16 --ntasks-per-node 8 --gpus-per-node 8 --cpus-per-task 2 --cpu-bind none ctperf scan
  ctperf scan --ranks 2 --size 1M`,
		Args: takes(0, "no config"),
	}
	f.defineAll(command.Flags())
	command.RunE = func(*cobra.Command, []string) (err error) {
		if f.output, err = jsonPath(command.Flags(), f.format, f.output); err != nil {
			return err
		}
		job, err := f.cluster.Detect(a.console.Notice)
		if err != nil {
			return err
		} else if job == nil && f.ranks == 0 {
			return withHelpHint(command, errors.New("scan needs a launcher, such as srun, or --ranks N to scan this host"))
		}
		return a.run(job, f.runFlags, func() (task, error) { return a.scanTask(job, f) })
	}
	return command
}

func (f *scanFlags) defineAll(flags *pflag.FlagSet) {
	flags.SortFlags = false
	o := &f.overrides
	flags.Var(parsed(&f.ranks, "count", "", parsePositive), "ranks", "with no launcher, start this many ranks on this host")
	flags.Var(parsed(&f.scan.Size, "size", "", parsePositiveSize), "size", "the size of a transfer (default: 64M, or less if that takes over 50ms)")
	switchFlag(flags, &f.scan.AllPairs, "all-pairs", "measure every pair, in about as many rounds as there are ranks")
	flags.Var(parsed(&f.scan.MinRate, "rate", "", input.ParseRate), "min-bandwidth", "the least that a pair must reach alone, such as 350Gbit")
	defineFabric(flags, &f.fabricFile, "expect the rates and the leaves that this file describes")
	formatFlag(flags, &f.format, "text", "json")
	f.defineTransport(flags)
	flags.Var(parsed(&o.Memory, "memory", "", patterns.ParseMemory), "mem-type", "cuda or cpu (default: cuda if every rank has a GPU)")
	flags.Var(parsed(&o.Op, "op", "", patterns.ParseOp), "xfer-op", "WRITE, the default, or READ")
	flags.Var(parsed(&o.Iters, "count", "5", parseCount), "iters", "timed transfers in each direction of a pair, in each round")
	flags.Var(parsed(&o.WarmupIters, "count", "1", parseCount), "warmup-iters", "untimed ones before them")

	run := pflag.NewFlagSet("run", pflag.ContinueOnError)
	run.SortFlags = false
	f.defineMemoryAndStorage(run)
	f.defineCommon(run)
	timeout := run.Lookup("timeout")
	timeout.DefValue, timeout.Usage = "", "take a pair as unreachable after this long (default: 10s, and 1s for each 16M of --size)"
	for _, name := range []string{
		"gpu-alloc", "json-output-path", "verify-buffers", "no-verify-buffers", "require-path", "timeout", "join-timeout", "nic-affinity", "gpus", "nics",
	} {
		flags.AddFlag(run.Lookup(name))
	}
	defineCluster(flags, &f.cluster)
}

// scanTask has a workload even with most errors, whose size a cluster's rank 0 needs to shut the others down.
func (a *app) scanTask(job *launch.Job, f *scanFlags) (t task, err error) {
	ranks, o := f.ranks, f.scan
	if job != nil {
		ranks = cmp.Or(job.WorldSize, ranks)
	}
	switch {
	case ranks == 0:
		return t, fmt.Errorf("%s does not say how many ranks there are; give --ranks", job.Launcher)
	case ranks > input.MaxRanks:
		return t, fmt.Errorf("a scan has at most %d ranks, not %d", input.MaxRanks, ranks)
	case f.ranks != 0 && f.ranks != ranks:
		return t, fmt.Errorf("--ranks is %d, but the world size by %s is %d; drop --ranks", f.ranks, job.Launcher, ranks)
	}
	t.options = f.options
	t.options.Timeout = cmp.Or(f.options.Timeout, 10*time.Second+time.Duration(min(o.Size>>24, 1<<20))*time.Second)
	t.options.NoVerify, t.options.FlagNames = !f.verify, advice.Names{advice.SmallerBuffers: "a smaller --size"}
	if o.ChooseSize = o.Size == 0; o.ChooseSize {
		o.Size = largestScanSize(job, ranks)
	}
	if t.workload, err = o.Workload(ranks); err == nil {
		t.workload, err = t.workload.With(f.overrides)
	}
	var described *report.Fabric
	if err == nil && f.fabricFile != "" {
		described, err = a.addFabric(&o, f.fabricFile, ranks)
	}
	if err != nil {
		return t, err
	}
	o.Notice, o.Progress = a.console.Notice, a.console.Progress
	s := scan.New(o)
	t.options.PairProber = &coordinator.PairProber{Fingerprint: fmt.Sprintf("scan with all-pairs %t, choosing a size %t", o.AllPairs, o.ChooseSize), Run: s.Run}
	output, err := checkOutput(jsonOutputFlag, f.output, []string{f.fabricFile})
	t.publish = func(result *report.Report, runErr error) error {
		if errors.Is(runErr, scan.ErrOtherHosts) {
			return fmt.Errorf("%s: %w", f.fabricFile, runErr)
		}
		a.recordInvocation(result, "")
		result.Fabric = described
		for _, warning := range s.Conclude(result) {
			a.console.Warning(warning)
		}
		return a.publish(result, runErr, output, f.writeText)
	}
	return t, err
}

// largestScanSize keeps the buffers of many local ranks to about 2 GiB in all.
func largestScanSize(job *launch.Job, ranks int) int64 {
	if job != nil {
		return scan.LargestSize
	}
	return min(max(int64(1<<30)>>bits.Len(uint(ranks-1)), scan.SmallestSize), scan.LargestSize)
}

func (a *app) addFabric(o *scan.Options, path string, ranks int) (*report.Fabric, error) {
	model, err := a.loadFabric(path)
	if err != nil {
		return nil, err
	}
	o.Network, err = model.Network(ranks)
	return &report.Fabric{File: path, Digest: model.Digest()}, err
}
