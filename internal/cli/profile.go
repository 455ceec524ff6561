package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/kvbench/nixlbench"
	"github.com/ctperf/ctperf/internal/kvbench/profile"
	"github.com/ctperf/ctperf/internal/kvbench/sizing"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/internal/text/advice"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/report"
)

type profileFlags struct {
	sizing    sizingFlags
	settings  nixlbench.Settings
	nixlbench bool
	// transport and format are empty until they are chosen.
	transport, format string
	run               *runFlags
	// engine holds the flags that mean nothing to nixlbench.
	engine *pflag.FlagSet
}

func (a *app) profileCommand() *cobra.Command {
	f := &profileFlags{settings: nixlbench.Settings{}, run: a.newRunFlags(), engine: pflag.NewFlagSet("", pflag.ContinueOnError)}
	command := &cobra.Command{
		Use:   "profile --model MODEL",
		Short: "Time the batch of blocks that moves a model's KV cache",
		Long: `Run the batch that plan describes. UCX, POSIX, GDS and GDS_MT run on ctperf's
own engine, for 10 iterations after 3 of warm-up unless others are given. If NIXL
is installed, UCX and its other memory back ends run there through NIXL. Any
other back end, or --nixlbench, runs nixlbench from PATH.

With --etcd-endpoints and no launcher, start it twice: the two meet in etcd.
Flags take _ or - between words, so KVBench's spellings work.`,
		Example: `  ctperf profile --model llama-3.1-8b --isl 64 --page-size 16 --access-pattern block --backend POSIX
  ctperf profile --model llama-3.1-70b --tp 8 --isl 8192 --page-size 16 --access-pattern block --source gpu --destination gpu
  ctperf profile --model deepseek-r1 --model-config deployment.yaml --backend GDS --source gpu --filepath /mnt/nvme`,
		RunE: func(command *cobra.Command, _ []string) error {
			a.noticeUnusedFlags(command, "osl")
			all, err := a.sizeEach(&f.sizing, sizing.ForBatch)
			if err != nil {
				return err
			}
			// Looking for NIXL adds settings that nixlbench must not inherit.
			environ := os.Environ()
			if useEngine, err := a.chooseEngine(f, all[0]); err != nil {
				return err
			} else if !useEngine {
				return a.profileByNixlbench(f, all, environ)
			}
			return a.profileByEngine(f, all)
		},
	}
	f.sizing.defineInput(command)
	switchFlag(command.Flags(), &f.nixlbench, "nixlbench", "run nixlbench from PATH, whatever the back end")
	f.defineEngine()
	f.engine.VisitAll(func(flag *pflag.Flag) {
		// The plan has this one too, and hands it on.
		if flag.Name != "etcd-endpoints" {
			command.Flags().AddFlag(flag)
		}
	})
	defineNixlbench(command.Flags(), f.settings)
	return command
}

func (f *profileFlags) defineEngine() {
	flags, o := f.engine, &f.run.overrides
	flags.SortFlags = false
	flags.Var(parsed(&o.Iters, "count", "10", parseCount), "iters", "timed iterations")
	flags.Var(parsed(&o.IsolationIters, "count", "10", parseCount), "isolation-iters", "timed runs in the isolated phase")
	flags.Var(parsed(&o.WarmupIters, "count", "3", parseCount), "warmup-iters", "untimed iterations first")
	flags.Var(parsed(&f.transport, "name", "", input.OneOf("nixl", "ucx")), "transport", "nixl, or ucx to leave NIXL out (default: nixl if it is installed)")
	defineBackendParams(flags, &f.run.options.Backend)
	flags.Var(parsed(&f.format, "name", "", parseProfileFormat), "format", "table, or nixlbench for its result table (default: $"+formatVariable+", or table)")
	f.run.defineCommon(flags)
}

func (a *app) profileByNixlbench(f *profileFlags, all []sizing.Sizes, environ []string) (err error) {
	f.engine.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			err = fmt.Errorf("--%s is for ctperf's engine, and this run is nixlbench's; drop it", flag.Name)
		}
	})
	if err != nil {
		return err
	}
	plans := make([]nixlbench.Plan, len(all))
	for i, s := range all {
		plans[i], err = nixlbench.NewPlan(s, f.settings)
		if err != nil {
			return s.InFile(err)
		}
	}
	for i, p := range plans {
		switch code, signal, err := p.Run(environ, a.stdout, a.console.file); {
		case err != nil:
			return runFailure(err)
		case code != control.ExitOK:
			return &exitError{code, all[i].InFile(fmt.Errorf("nixlbench ended with exit code %d", code))}
		case signal != 0 && i+1 < len(plans):
			return runFailure(signalError{signal})
		}
	}
	return nil
}

// profileFlagNames are the names that the run commands' flags have here.
var profileFlagNames = advice.Names{
	advice.StoragePath: "--filepath", advice.StorageBackend: "--backend", advice.PosixAPI: "--posix-api-type",
	advice.DirectIO: "--storage-enable-direct", advice.NoDirectIO: "--storage-enable-direct=false",
	advice.HostMemory: "--source memory", advice.GPUMemory: "--source gpu", advice.SmallerBuffers: "a smaller --isl",
	advice.MoreFiles: "raise ulimit -n", advice.OverIPC: "--source gpu --destination gpu", advice.OverUCX: "--backend UCX",
}

func (a *app) profileByEngine(f *profileFlags, all []sizing.Sizes) (err error) {
	f.run.options.FlagNames = profileFlagNames
	if err := f.resolveFormat(); err != nil {
		return err
	}
	runs := make([]*profile.Run, len(all))
	for i, s := range all {
		runs[i], err = profile.New(s, f.settings, f.transport)
		if err != nil {
			return s.InFile(err)
		}
	}
	// What is read from the first run here comes from flags, so all have it.
	if err := f.checkAgainst(runs[0]); err != nil {
		return err
	}
	job, leave, err := a.profileJob(f, runs[0])
	if err != nil {
		return err
	}
	defer leave()
	if len(runs) > 1 && (job != nil || f.run.output != "") {
		return fmt.Errorf("--json-output-path and a launcher's job each take one deployment, and there are %d", len(runs))
	}
	for i, r := range runs {
		flags := a.runFlagsFor(f, r, all[i])
		if job == nil || job.Rank == 0 {
			a.announceBatch(r, all[i])
		}
		err := a.run(job, flags, func() (task, error) {
			workload, err := r.Workload.With(flags.overrides)
			if err != nil {
				return task{}, err
			}
			return a.reportTask(workload, cmp.Or(all[i].File, f.sizing.model), flags)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// checkAgainst refuses an engine flag that the plan contradicts or leaves unused.
func (f *profileFlags) checkAgainst(r *profile.Run) error {
	o := f.run.overrides
	switch {
	case differ(o.Iters, r.Iters):
		return errors.New("--iters and --num_iter disagree; give one")
	case differ(o.WarmupIters, r.WarmupIters):
		return errors.New("--warmup-iters and --warmup_iter disagree; give one")
	case r.ProgressThreads > 0 && slices.ContainsFunc(f.run.options.Backend.Params, func(p report.Variable) bool { return p.Name == "num_threads" }):
		return errors.New("--progress_threads and --nixl-param num_threads are the same; give one")
	case differ(&f.run.verify, r.Check) && (f.engine.Changed("verify-buffers") || f.engine.Changed("no-verify-buffers")):
		return errors.New("--verify-buffers or --no-verify-buffers and --check_consistency disagree; give one")
	}
	for _, name := range []string{"require-path", "print-recv-buffers", "nics", "transport", "nixl-param"} {
		if r.Transport == "" && f.engine.Changed(name) {
			return fmt.Errorf("--%s has no effect on the %s back end, which sends nothing", name, r.Backend)
		}
	}
	return nil
}

func differ[T comparable](a, b *T) bool { return a != nil && b != nil && *a != *b }

func (a *app) runFlagsFor(f *profileFlags, r *profile.Run, s sizing.Sizes) *runFlags {
	flags := *f.run
	// These keep the report from replacing an input.
	r.Workload.Files = []string{f.sizing.model, s.File}
	flags.options.Transport, flags.options.Storage, flags.options.VirtualGPUMemory = r.Transport, r.Storage, r.VirtualMemory
	flags.options.LeastBuffer, flags.options.Backend = r.TotalBuffer, r.Options
	flags.options.Backend.Params = slices.SortedFunc(slices.Values(slices.Concat(r.Options.Params, f.run.options.Backend.Params)), byName)
	if r.TotalBuffer > 0 {
		flags.options.FlagNames = maps.Clone(profileFlagNames)
		flags.options.FlagNames[advice.SmallerBuffers] = "a smaller --total_buffer_size"
	}
	if f.format == "nixlbench" {
		flags.writeText = func(w io.Writer, result *report.Report) error {
			// That table has no place for these.
			if result.Status == report.StatusOK {
				a.console.Notice(fmt.Sprintf("ran on %s, and verified %s", cmp.Or(r.Transport, r.Backend), matrix.FormatSize(result.Verification.BytesChecked)))
			}
			return r.WriteTable(w, result)
		}
	}
	flags.verify = *cmp.Or(r.Check, &flags.verify)
	return &flags
}

func (a *app) announceBatch(r *profile.Run, s sizing.Sizes) {
	for _, notice := range r.Notices {
		a.console.Notice(notice)
	}
	a.console.Notice(fmt.Sprintf("%s: %s of %s", text.Printable(cmp.Or(s.File, s.Model.Name)), text.Count(int(r.Blocks), "block"), matrix.FormatSize(r.BlockSize)))
}
