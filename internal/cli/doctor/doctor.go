// Package doctor says what a host can do, and what is in the way.
package doctor

import (
	"github.com/ctperf/ctperf/internal/sys/topology"
	"github.com/ctperf/ctperf/report"
)

// A Report is all that was found on a host. It is also the JSON document.
type Report struct {
	Host    string          `json:"host"`
	Version string          `json:"version"`
	CPUs    []int           `json:"cpus"`
	Nodes   []topology.Node `json:"numa_nodes"`
	Driver  Driver          `json:"driver"`
	GPUs    []GPU           `json:"gpus"`
	NICs    []NIC           `json:"nics"`
	UCX     UCX             `json:"ucx"`
	NIXL    NIXL            `json:"nixl"`
	// GPUDirect is nil on a host with no GPU.
	GPUDirect    *GPUDirect   `json:"gpudirect"`
	LockedMemory LockedMemory `json:"locked_memory"`
	Transports   []Transport  `json:"transports"`
	// TopologyFile is the NCCL file that the distances come from, if any does.
	TopologyFile string `json:"topology_file,omitempty"`
	// Placement is set on request, and Cluster in rank 0 of a job.
	Placement *Placement `json:"placement,omitempty"`
	Cluster   *Cluster   `json:"cluster,omitempty"`
	Problems  []Problem  `json:"problems"`

	snapshot *Snapshot
}

// Driver is NVIDIA's, as CUDA and NVML each report it.
type Driver struct {
	Version     string `json:"version,omitempty"`
	CUDAVersion string `json:"cuda_version,omitempty"`
	CUDAError   string `json:"cuda_error,omitempty"`
	NVMLError   string `json:"nvml_error,omitempty"`
	// Broken tells a driver that fails from a host without a GPU.
	Broken bool `json:"broken,omitempty"`
}

// A GPU is one that CUDA can see.
type GPU struct {
	report.GPU
	// Distances has an entry for each NIC, by name.
	Distances map[string]string `json:"nic_distances"`
}

// A NIC is one port of an RDMA device.
type NIC struct {
	report.NIC
	Accessible bool   `json:"accessible"`
	Firmware   string `json:"firmware,omitempty"`
	usable     bool
}

// UCX is the library that a run would load. What is not known is nil.
type UCX struct {
	Version string `json:"version,omitempty"`
	Error   string `json:"error,omitempty"`
	Path    string `json:"path,omitempty"`
	// CUDA and Verbs are whether it has those modules, and they load. With no
	// GPU driver to load it against, the CUDA module need only exist.
	CUDA  *bool `json:"cuda"`
	Verbs *bool `json:"verbs"`
	// Modules are those that loaded, such as ib_mlx5, and Broken those that did not.
	Modules []string `json:"modules,omitempty"`
	Broken  []string `json:"broken_modules,omitempty"`
}

// GPUDirect holds the two ways in which a NIC can reach GPU memory.
type GPUDirect struct {
	// PeerMemory is whether such a kernel module is loaded.
	PeerMemory bool `json:"peer_memory"`
	// DMABuf is whether the kernel and the driver allow it, or nil if not known.
	DMABuf *bool `json:"dma_buf"`
}

// LockedMemory bounds the host memory that RDMA may register.
type LockedMemory struct {
	// LimitBytes is the hard limit, to which ranks raise theirs. It is nil if there is none.
	LimitBytes *uint64 `json:"limit_bytes"`
	// Exempt is whether CAP_IPC_LOCK lifts the limit.
	Exempt bool `json:"exempt"`
}

// A Transport is the outcome of opening one with each kind of memory.
type Transport struct {
	Name      string `json:"name"`
	CrossHost bool   `json:"cross_host"`
	Host      Probe  `json:"host_memory"`
	GPU       Probe  `json:"gpu_memory"`
}

// A Probe says whether something works, or why not.
type Probe struct {
	Works  bool   `json:"works"`
	Reason string `json:"reason,omitempty"`
	// Failed is whether it was tried, and did not work.
	Failed bool `json:"failed,omitempty"`
}

// A Problem is something that keeps a run from a path, or slows it.
type Problem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
}
