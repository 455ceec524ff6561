package doctor

import (
	"errors"
	"fmt"

	"github.com/ctperf/ctperf/internal/run/placement"
	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/internal/sys/topology"
	"github.com/ctperf/ctperf/internal/transport/driver"
	"github.com/ctperf/ctperf/report"
)

// A Snapshot is all that discovery saw on one host. A Report follows from it alone.
// Of the environment it holds only the settings that choose RDMA ports.
type Snapshot struct {
	Host    string `json:"host"`
	Version string `json:"version"`
	CPUs    []int  `json:"cpus"`
	Driver  Driver `json:"driver"`
	// Devices are the GPUs that CUDA shows, in the order of the topology's.
	Devices  []cuda.Device `json:"cuda_devices"`
	Topology topology.Host `json:"topology"`
	// ToSeeGPUs is the remedy if the host has more than those.
	ToSeeGPUs    string            `json:"to_see_gpus,omitempty"`
	UCX          UCX               `json:"ucx"`
	Rails        driver.RailLimit  `json:"rail_limit"`
	PortSettings []report.Variable `json:"port_settings"`
	NIXL         NIXL              `json:"nixl"`
	GPUDirect    *GPUDirect        `json:"gpudirect"`
	LockedMemory LockedMemory      `json:"locked_memory"`
	Transports   []Transport       `json:"transports"`
}

// Report describes the host, and derives its problems.
func (s *Snapshot) Report() *Report {
	c := &Report{
		Host: s.Host, Version: s.Version, CPUs: s.CPUs, Nodes: append([]topology.Node{}, s.Topology.Nodes...), Driver: s.Driver, GPUs: []GPU{}, NICs: []NIC{},
		UCX: s.UCX, NIXL: s.NIXL, GPUDirect: s.GPUDirect, LockedMemory: s.LockedMemory, Transports: s.Transports, TopologyFile: s.Topology.File, snapshot: s,
	}
	for _, nic := range s.Topology.NICs {
		c.NICs = append(c.NICs, NIC{placement.DescribeNIC(nic), nic.Accessible, nic.Firmware, nic.Usable()})
	}
	for i, gpu := range s.Topology.GPUs {
		distances := make(map[string]string)
		for _, nic := range s.Topology.NICs {
			distances[nic.Name] = gpu.DistanceTo(nic.Location).String()
		}
		c.GPUs = append(c.GPUs, GPU{placement.DescribeGPU(gpu, s.Devices[i]), distances})
	}
	c.diagnose()
	return c
}

func (s *Snapshot) check() error {
	if s == nil || s.Host == "" {
		return errors.New("it has no name")
	} else if len(s.Devices) != len(s.Topology.GPUs) {
		return fmt.Errorf("it has %d cuda_devices, and its topology has %d gpus", len(s.Devices), len(s.Topology.GPUs))
	}
	return nil
}
