// Package report holds the result of a run: its types, its statistics and its
// JSON document. The sub-packages display, export and compare reports.
//
// A figure that was not measured is nil, never zero. The JSON document is
// described by schema.json, beside this file.
package report

// SchemaVersion is the version of the JSON document. Fields are added without
// raising it; it rises when a field is removed or changes its meaning.
const SchemaVersion = 1

// A Report is the result of one run, finished or not.
type Report struct {
	SchemaVersion int    `json:"schema_version"`
	Mode          Mode   `json:"mode"`
	Status        Status `json:"status"`
	// Error says why the run ended early.
	Error     string `json:"error,omitempty"`
	WorldSize int    `json:"world_size"`
	// Scan is nil unless the run was one. Only a scan that finished has a Verdict,
	// and Suspects, the most likely first.
	Verdict  Verdict   `json:"verdict,omitempty"`
	Suspects []Suspect `json:"suspects,omitzero"`
	Scan     *Scan     `json:"scan,omitempty"`
	// Transport is empty if the run ended before one was chosen.
	Transport string `json:"transport,omitempty"`
	// Fabric is set for a prediction, and for a run that was compared with one.
	Fabric   *Fabric  `json:"fabric,omitempty"`
	Baseline Baseline `json:"baseline,omitempty"`
	// Replay is nil unless some pattern has recorded times.
	Replay *Replay `json:"replay,omitempty"`
	// Summary is nil in a report from the first release, and if nothing was measured.
	Summary *Summary `json:"summary,omitempty"`
	// Classes are in order of first use.
	Classes    []Class      `json:"classes,omitempty"`
	Background []Background `json:"background,omitempty"`
	// Duration is nil unless the run was given one.
	Duration *Duration `json:"duration,omitempty"`
	// SamplesOmitted is set in a report that was saved, or is to be, with no Samples
	// in any Stat, and with no pattern in any entry of IterationsResults or Metadata.
	SamplesOmitted bool         `json:"samples_omitted,omitempty"`
	Patterns       []Pattern    `json:"patterns"`
	Verification   Verification `json:"verification"`
	PathCheck      *PathCheck   `json:"path_check,omitempty"`
	// NIXLMetrics covers all patterns. It is nil unless the transport is nixl.
	NIXLMetrics *NIXLMetrics `json:"nixl_metrics,omitempty"`
	Budgets     BudgetChecks `json:"budgets,omitempty"`
	Warmup      Warmup       `json:"warmup"`
	Ranks       []Rank       `json:"ranks"`
	RDMA        []RDMAPort   `json:"rdma,omitempty"`
	// Storage is nil for a run that opened no files.
	Storage     *StorageSetUp `json:"storage,omitempty"`
	Environment Environment   `json:"environment"`
	Warnings    []Warning     `json:"warnings"`
	Received    []Received    `json:"received,omitempty"`

	// IterationsResults is indexed by iteration, then by pattern. It and
	// Metadata are there for programs that read KVBench's results.
	IterationsResults [][]KVBenchResult `json:"iterations_results"`
	Metadata          KVBenchMetadata   `json:"metadata"`
}

// A Mode is the way a workload was run.
type Mode string

const (
	// Sequential runs each pattern alone, and then the whole list.
	Sequential Mode = "sequential"
	// Single runs each sender's row of one pattern alone, and then the pattern.
	Single Mode = "single"
)

// A Status is how a run ended.
type Status string

const (
	// StatusOK means that the run finished and every check passed.
	StatusOK Status = "ok"
	// StatusVerifyFailed means that a receiver held the wrong bytes.
	StatusVerifyFailed Status = "verify_failed"
	// StatusPathFailed means that a flow did not take a required path.
	StatusPathFailed Status = "path_failed"
	// StatusBudgetFailed means that a budget was missed, and no other check failed.
	StatusBudgetFailed Status = "budget_failed"
	// StatusFaulty means that a scan found a fault, and no other check failed.
	StatusFaulty Status = "faulty"
	// StatusFailed means that the run could not be finished.
	StatusFailed Status = "failed"
	// StatusInterrupted means that a signal stopped the run.
	StatusInterrupted Status = "interrupted"
)

// A Baseline is what ran in isolation to give an isolated latency.
type Baseline string

const (
	// BaselinePatternAlone is the whole pattern, with no other in flight.
	BaselinePatternAlone Baseline = "pattern_alone"
	// BaselineSenderAlone is the slowest of the senders' rows, each run alone.
	BaselineSenderAlone Baseline = "sender_alone"
)

// Warmup holds the one-time costs, which are in no statistic.
type Warmup struct {
	Iters int `json:"iters"`
	// Cold is whether the workload ran first, so that it includes the first transfers.
	Cold bool `json:"cold,omitempty"`
	// RegisterMs and ConnectMs are those of the slowest rank.
	RegisterMs    *float64       `json:"register_ms"`
	ConnectMs     *float64       `json:"connect_ms"`
	FirstContacts []FirstContact `json:"first_contacts"`
}

// A FirstContact is the first transfer between two ranks with one operation
// and one pair of memory types.
type FirstContact struct {
	Src       int     `json:"src"`
	Dst       int     `json:"dst"`
	Op        string  `json:"xfer_op"`
	SrcMemory string  `json:"src_mem_type"`
	DstMemory string  `json:"dst_mem_type"`
	LatencyMs float64 `json:"latency_ms"`
	// WarmLatencyMs is what the same transfer took straight afterwards.
	WarmLatencyMs *float64 `json:"warm_latency_ms,omitempty"`
}

// A Rank is one process of the run, and where it ran.
type Rank struct {
	Rank int    `json:"rank"`
	Host string `json:"host"`
	PID  int    `json:"pid"`
	// CPUs is how many cores the process may use.
	CPUs int `json:"cpus"`
	// GPU is nil for a rank that used none.
	GPU             *GPU  `json:"gpu"`
	HostBufferBytes int64 `json:"host_buffer_bytes"`
	GPUBufferBytes  int64 `json:"gpu_buffer_bytes"`
	// GPUAlloc is "plain", "vmm" or "vmm-fabric", for a rank that used a GPU.
	GPUAlloc string `json:"gpu_alloc,omitempty"`
	// NICs are the RDMA ports that its transport was restricted to.
	NICs []NIC `json:"nics,omitempty"`
	// NUMANode is the node that it was bound to, or nil.
	NUMANode *int `json:"numa_node,omitempty"`
	// ClockUncertaintyMs bounds the error of the rank's timestamps on the
	// run's common clock.
	ClockUncertaintyMs *float64 `json:"clock_uncertainty_ms"`
}

// A GPU is the device that a rank used.
type GPU struct {
	// Index counts among the devices visible to the rank.
	Index int    `json:"index"`
	Name  string `json:"name"`
	UUID  string `json:"uuid"`

	PCIAddress string    `json:"pci_address,omitempty"`
	NUMANode   *int      `json:"numa_node,omitempty"`
	PCIeLink   *PCIeLink `json:"pcie_link,omitempty"`
	// NVLinks counts those that are up.
	NVLinks *int `json:"nvlinks,omitempty"`
	// Unknown says which of these four could not be read, and why.
	Unknown string `json:"unknown,omitempty"`
}

// Environment holds what must be alike for two runs to be comparable.
type Environment struct {
	// Version is ctperf's own.
	Version           string `json:"version"`
	GoVersion         string `json:"go_version"`
	OS                string `json:"os"`
	Arch              string `json:"arch"`
	UCXVersion        string `json:"ucx_version,omitempty"`
	CUDADriverVersion string `json:"cuda_driver_version,omitempty"`
	NICAffinity       string `json:"nic_affinity,omitempty"`
	// Notifications is "tcp" if some ranks agreed on starts over TCP, beside their transport.
	Notifications string `json:"notifications,omitempty"`
	// Barrier is "shared-memory" if the ranks met there between iterations, and not at
	// the coordinator. Caches then stay warmer, so small transfers are faster.
	Barrier        string `json:"barrier,omitempty"`
	WorkloadDigest string `json:"workload_digest"`
	// Scale and TimeScale are the factors of --scale and --time-scale, and 1
	// without those flags. They are nil in a report from the first release.
	Scale     *float64 `json:"scale"`
	TimeScale *float64 `json:"time_scale"`
	// Config names the file that the workload came from.
	Config string `json:"config,omitempty"`
	// CommandLine is ctperf's own, with its secrets masked.
	CommandLine []string `json:"command_line,omitempty"`
	// Iters, WarmupIters and IsolationIters are what was asked for. A Stat's N
	// is what was done.
	Iters             int   `json:"iters"`
	WarmupIters       int   `json:"warmup_iters"`
	IsolationIters    int   `json:"isolation_iters"`
	BufferBudgetBytes int64 `json:"buffer_budget_bytes"`
	// MaxInFlight is zero, which means 1, in a report from the first release.
	MaxInFlight int `json:"max_in_flight,omitempty"`
	// GPUCopy is "kernel" if a kernel copied GPU memory, in place of the copy engines.
	// GPUCopySMs is then the limit on its SMs, or zero for none.
	GPUCopy    string `json:"gpu_copy,omitempty"`
	GPUCopySMs int    `json:"gpu_copy_sms,omitempty"`
	// NIXL is nil unless the transport is nixl.
	NIXL *NIXL `json:"nixl,omitempty"`
	// Variables are the settings that shape the path, such as UCX_* and CUDA_*.
	Variables []Variable `json:"variables"`
}

// A Variable is an environment variable, or a parameter of a NIXL plugin.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A Warning is a reason to distrust a figure. Code is stable; Message is for
// people.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Received shows the start of what one flow delivered.
type Received struct {
	Pattern string `json:"pattern"`
	Src     int    `json:"src"`
	Dst     int    `json:"dst"`
	// Bytes is the size of the whole flow.
	Bytes int64 `json:"bytes"`
	// Head is its first bytes, in hexadecimal.
	Head string `json:"head"`
}
