package cli

import (
	"cmp"
	"io"
	"path/filepath"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/launch/cluster"
	"github.com/ctperf/ctperf/internal/run/coordinator"
	"github.com/ctperf/ctperf/internal/run/placement"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/transport/driver"
	"github.com/ctperf/ctperf/internal/transport/drivers"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/table"
)

// runFlags are those that sequential, single, capacity and profile share.
type runFlags struct {
	workloadFlags
	options coordinator.Options
	verify  bool
	output  string
	// saveSamples is the switch of that name, and canOmitSamples whether the command has it.
	saveSamples, canOmitSamples bool
	cluster                     cluster.Options
	// fabricFile, if not empty, gives the prediction to compare the run with.
	fabricFile string
	// writeText prints the report, unless it is printed as JSON.
	writeText func(io.Writer, *report.Report) error
}

func (a *app) newRunFlags() *runFlags {
	f := &runFlags{verify: true, saveSamples: true, writeText: table.Write}
	f.budget, f.options.Observer, f.options.JoinTimeout = plan.DefaultBudget, a.console, coordinator.DefaultJoinTimeout
	return f
}

// defineCommon defines the flags that do not choose what is moved, or by what.
func (f *runFlags) defineCommon(flags *pflag.FlagSet) {
	flags.StringVar(&f.output, "json-output-path", "", "write the JSON report to this `file`; - prints it in place of the table")
	switchFlag(flags, &f.verify, "verify-buffers", "check every byte that arrives")
	switchFlag(flags, &f.options.KeepHeads, "print-recv-buffers", "show the first bytes of each flow of the last iteration")
	flags.Var(parsed(&f.options.RequiredPaths, "names", "", coordinator.ParsePathRequirement), "require-path",
		"exit 1 unless every flow takes one of these paths, such as rdma,cuda-ipc or fast")
	flags.Var(parsed(&f.options.Timeout, "time", "60s", parseTimeout), "timeout", "fail if one transfer takes longer")
	flags.Var(parsed(&f.options.JoinTimeout, "time", "5m", parseTimeout), "join-timeout", "fail if a rank takes longer to join")
	definePlacement(flags, &f.options.Placement)
	flags.Var(parsed(&f.options.Notifications, "path", string(coordinator.ByRail), input.OneOf(coordinator.ByRail, coordinator.OnTransport, coordinator.OverTCP)),
		"notifications", "how ranks with no flow between them agree on starts: transport, tcp, or auto for tcp between separate rails")
	defineCluster(flags, &f.cluster)
}

func (f *runFlags) defineTransport(flags *pflag.FlagSet) {
	flags.StringVar(&f.options.Transport, "transport", drivers.Auto, "auto, ipc, ucx, tcp or nixl")
	defineBackend(flags, &f.options.Backend)
	flags.Var(parsed(&f.options.GPUCopy.By, "name", string(driver.ByEngine), f.parseCopier),
		"gpu-copy", "with ipc, what copies GPU memory: engine, a page at a time, or kernel, a flow at a time")
	flags.Var(parsed(&f.options.GPUCopy.SMs, "count", "", parsePositive), "gpu-copy-sms", "the most SMs that one flow's copy kernel may take (default: all)")
}

func (f *runFlags) parseCopier(name string) (driver.Copier, error) {
	copier, err := input.OneOf(driver.ByEngine, driver.ByKernel)(name)
	if copier == driver.ByKernel {
		// A kernel takes all of a flow's pages in one post.
		f.ignoredWarnings = append(f.ignoredWarnings, "tiny-fragments")
	}
	return copier, err
}

func (f *runFlags) defineMemoryAndStorage(flags *pflag.FlagSet) {
	flags.Var(parsed(&f.options.VirtualGPUMemory, "name", "plain", either("plain", "vmm")), "gpu-alloc", "plain, or vmm for virtual-memory allocations")
	o := &f.options.Storage
	flags.StringVar(&o.Path, "storage-path", "", "the `folder` under which storage files are made (default: storage, beside the config)")
	flags.Var(parsed(&o.Backend, "name", string(storage.POSIX), storage.ParseBackend), "storage-backend", "POSIX, GDS or GDS_MT")
	direct := func(name string, means bool, usage string) {
		flags.VarPF(parsed(&o.Direct, "bool", "false", func(text string) (*bool, error) {
			on, err := strconv.ParseBool(text)
			return new(on == means), err
		}), name, "", usage).NoOptDefVal = "true"
	}
	direct("storage-direct-io", true, "bypass the page cache, as GDS always does")
	direct("no-storage-direct-io", false, "turn --storage-direct-io off")
	flags.Var(parsed(&o.BlockSize, "size", "", matrix.ParseSize), "storage-block-size", "the size of one request; 0 leaves it to ctperf")
	flags.Var(parsed(&o.Handles, "count", "", parsePositive), "storage-num-handles", "the descriptors that a rank spreads its requests over")
	flags.Var(parsed(&o.API, "name", "auto", storage.ParseAPI), "storage-posix-api", "auto, aio, uring or threads")
}

func definePlacement(flags *pflag.FlagSet, options *placement.Options) {
	options.Affinity = placement.Near
	flags.Var(parsed(&options.Affinity, "name", "near", func(name string) (placement.Affinity, error) {
		options.AffinityGiven = true
		return placement.ParseAffinity(name)
	}), "nic-affinity", "give each rank its near or far NICs; none also leaves it unbound")
	flags.Var(parsed(&options.GPUs, "list", "", placement.ParseGPUs), "gpus", "each local rank's GPU, by index or UUID, such as 0,2,4,6")
	flags.Var(parsed(&options.NICs, "list", "", placement.ParseNICs), "nics", "each local rank's RDMA ports, such as mlx5_0,mlx5_1:1+mlx5_2:1")
}

func defineCluster(flags *pflag.FlagSet, o *cluster.Options) {
	flags.StringVar(&o.Coordinator, "coordinator", "", "under a launcher, rendezvous at this `host:port` of rank 0")
	flags.StringVar(&o.EtcdEndpoints, "etcd-endpoints", "", "under a launcher, rendezvous through etcd at these comma-separated `urls` (default: $NIXL_ETCD_ENDPOINTS)")
	flags.StringVar(&o.Etcd.CACert, "etcd-cacert", "", "trust etcd by the authority in this `file`")
	flags.StringVar(&o.Etcd.Cert, "etcd-cert", "", "show etcd the certificate in this `file`")
	flags.StringVar(&o.Etcd.Key, "etcd-key", "", "the `file` with that certificate's key")
	flags.StringVar(&o.Interface, "interface", "", "under a launcher, the network interface, by `name`, for tcp data and for the address given to etcd")
}

// optionsFor gives the engine's options for a config's workload. The storage
// path has KVBench's default.
func (f *runFlags) optionsFor(w *patterns.Workload, config string) coordinator.Options {
	o := f.options
	o.Budget, o.NoVerify, o.Rescaled = f.budget, !f.verify, isRescaled(w)
	if o.Storage != (storage.Options{}) && !plan.UsesStorage(w) {
		o.Observer.Notice("the --storage flags have no effect, since no pattern reads or writes storage")
	}
	o.Storage.Path = cmp.Or(o.Storage.Path, filepath.Join(filepath.Dir(config), "storage"))
	return o
}
