package report

// A PCIeLink is a device's link to its host. An idle GPU lowers its generation.
type PCIeLink struct {
	Generation    int `json:"generation"`
	Width         int `json:"width"`
	MaxGeneration int `json:"max_generation"`
	MaxWidth      int `json:"max_width"`
}

// A NIC is one port of an RDMA device.
type NIC struct {
	// Name is "device:port".
	Name       string    `json:"name"`
	State      string    `json:"state"`
	RateGbps   *float64  `json:"rate_Gbps"`
	LinkLayer  string    `json:"link_layer,omitempty"`
	PCIAddress string    `json:"pci_address,omitempty"`
	NUMANode   *int      `json:"numa_node,omitempty"`
	PCIeLink   *PCIeLink `json:"pcie_link,omitempty"`
	// Distance is from the rank's GPU, or else from its NUMA node.
	Distance string `json:"distance,omitempty"`
}
