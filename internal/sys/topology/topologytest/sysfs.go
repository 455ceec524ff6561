package topologytest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/Mellanox/rdmamap"

	"github.com/ctperf/ctperf/internal/sys/rdmastat"
	"github.com/ctperf/ctperf/internal/sys/topology"
	"github.com/ctperf/ctperf/internal/text"
)

// A tree is a folder that stands for the root of a file system.
type tree struct {
	t    testing.TB
	root string
}

func (s tree) must(err error) {
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s tree) at(name string) string {
	s.must(os.MkdirAll(filepath.Dir(filepath.Join(s.root, name)), 0o755))
	return filepath.Join(s.root, name)
}

func (s tree) write(name, value string) { s.must(os.WriteFile(s.at(name), []byte(value+"\n"), 0o600)) }

func (s tree) link(name, target string) {
	s.must(os.Symlink(filepath.Join(s.root, target), s.at(name)))
}

// plugIn adds a PCI function, and returns its folder.
func (s tree) plugIn(l topology.Location, vendor string) string {
	folder := "sys/devices/" + strings.Join(l.Route, "/")
	s.write(folder+"/numa_node", fmt.Sprint(l.Node))
	s.write(folder+"/vendor", vendor)
	s.link("sys/bus/pci/devices/"+l.Address(), folder)
	return folder
}

// Write lays the host out in a new folder.
func (h Host) Write(t testing.TB) (root string) {
	t.Helper()
	s := tree{t, t.TempDir()}
	var online []int
	for _, node := range h.Nodes {
		online = append(online, node.ID)
		folder := fmt.Sprint("sys/devices/system/node/node", node.ID)
		s.write(folder+"/cpulist", text.Ranges(node.CPUs))
		s.write(folder+"/distance", strings.Trim(fmt.Sprint(node.Distances), "[]"))
	}
	s.write("sys/devices/system/node/online", text.Ranges(online))
	for _, gpu := range h.GPUs {
		s.write(s.plugIn(gpu.Location, "0x10de")+"/class", "0x030200")
		s.markBroadcom(gpu.Route, h.Broadcom)
	}
	for _, function := range h.DataDirect {
		s.write(s.plugIn(function, "0x15b3")+"/device", "0x2100")
	}
	for n, nic := range h.NICs {
		s.addNIC(n, nic)
		s.markBroadcom(nic.Route, h.Broadcom)
	}
	if h.NCCLFile != "" {
		s.write("topo.xml", h.NCCLFile)
		s.write("etc/nccl.conf", "NCCL_IGNORE_CPU_AFFINITY=1\nNCCL_TOPO_FILE="+s.at("topo.xml"))
	}
	return s.root
}

func (s tree) markBroadcom(route, switches []string) {
	for i, step := range route {
		if slices.Contains(switches, step) {
			for name, id := range map[string]string{"vendor": "0x1000", "device": "0xc010", "subsystem_vendor": "0x1000", "subsystem_device": "0xa096"} {
				s.write("sys/devices/"+strings.Join(route[:i+1], "/")+"/"+name, id)
			}
		}
	}
}

func (s tree) addNIC(n int, nic topology.NIC) {
	device, number, _ := strings.Cut(nic.Name, ":")
	folder := "sys/devices/virtual/infiniband/" + device
	if len(nic.Route) > 0 {
		function := s.plugIn(nic.Location, "0x15b3")
		folder = function + "/infiniband/" + device
		s.link(folder+"/device", function)
		if nic.PhysicalFunction != "" {
			s.link(function+"/physfn", filepath.Join(filepath.Dir(function), nic.PhysicalFunction))
		}
		if link := nic.Link; link != nil {
			speed := func(generation int) string { return fmt.Sprint(1<<generation, ".0 GT/s PCIe") } // from the third
			s.write(function+"/current_link_speed", speed(link.Generation))
			s.write(function+"/max_link_speed", speed(link.MaxGeneration))
			s.write(function+"/current_link_width", fmt.Sprint(link.Width))
			s.write(function+"/max_link_width", fmt.Sprint(link.MaxWidth))
		}
	}
	s.link("sys/class/infiniband/"+device, folder)
	s.write(folder+"/fw_ver", nic.Firmware)
	port := folder + "/ports/" + number
	s.write(port+"/state", map[string]string{"ACTIVE": "4: ", "INIT": "2: ", "DOWN": "1: "}[nic.State]+nic.State)
	s.write(port+"/rate", fmt.Sprint(nic.RateGbps, " Gb/sec (4X NDR)"))
	s.write(port+"/link_layer", nic.LinkLayer)
	s.write(port+"/gids/0", "fe80:0000:0000:0000:a088:c203:00e4:b2f0")
	s.write(port+"/gids/1", "0000:0000:0000:0000:0000:0000:0000:0000")
	if nic.HasIP {
		s.write(port+"/gids/2", "0000:0000:0000:0000:0000:ffff:0a00:0001")
	}
	if _, manager, found := strings.Cut(nic.Subnet, "SM LID "); found {
		s.write(port+"/sm_lid", manager)
	}
	s.write(fmt.Sprintf("sys/class/infiniband_verbs/uverbs%d/ibdev", n), device)
	if nic.Accessible {
		s.write(fmt.Sprint("dev/infiniband/uverbs", n), "")
	}
}

// Use has this process's discovery read a folder from Write, and returns a
// function that undoes it.
func Use(root string) (restore func()) {
	before := make(map[*string]string)
	for _, path := range []*string{
		&topology.NodeDir, &topology.NCCLConf, &topology.NCCLDefaultFile, &rdmastat.NetDir,
		&rdmamap.RdmaClassDir, &rdmamap.RdmaUverbsDir, &rdmamap.RdmaDeviceDir, &rdmamap.PciDevDir,
	} {
		before[path], *path = *path, filepath.Join(root, *path)
	}
	return func() {
		for path, value := range before {
			*path = value
		}
	}
}
