package placement

import (
	"strings"

	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/internal/sys/topology"
	"github.com/ctperf/ctperf/report"
)

// DescribeGPU joins what the host knows of a GPU with CUDA's, as reports hold them.
func DescribeGPU(g topology.GPU, device cuda.Device) report.GPU {
	return report.GPU{
		Index: device.Index, Name: device.Name, UUID: device.UUID,
		PCIAddress: g.PCIAddress, NUMANode: KnownNode(g.Node), PCIeLink: (*report.PCIeLink)(g.Link), NVLinks: g.NVLinks, Unknown: strings.Join(g.Gaps, "; "),
	}
}

// DescribeNIC returns a port as reports hold it.
func DescribeNIC(n topology.NIC) report.NIC {
	described := report.NIC{Name: n.Name, State: n.State, LinkLayer: n.LinkLayer, PCIAddress: n.Address(), NUMANode: KnownNode(n.Node), PCIeLink: (*report.PCIeLink)(n.Link)}
	if n.RateGbps > 0 {
		described.RateGbps = &n.RateGbps
	}
	return described
}

// KnownNode returns a node as reports hold it: nil if it is not known.
func KnownNode(node int) *int {
	if node == topology.NoNode {
		return nil
	}
	return &node
}

// DescribeRails returns its ports as reports hold them.
func (b *Binding) DescribeRails() (described []report.NIC) {
	for _, rail := range b.Rails {
		nic := DescribeNIC(rail)
		nic.Distance = b.Home.DistanceTo(rail.Location).String()
		described = append(described, nic)
	}
	return described
}
