package host

import (
	"os"
	"path/filepath"
	"strings"
)

// RDMAPorts lists the usable ports, as UCX names them. It leaves out one that
// is down, or that a container shows in sysfs but not in /dev.
func RDMAPorts(root string) []string {
	var usable []string
	nodes, _ := os.ReadDir(filepath.Join(root, "dev/infiniband"))
	for _, node := range nodes {
		device := readAttribute(root, "sys/class/infiniband_verbs", node.Name(), "ibdev")
		if device == "" {
			continue
		}
		folder := filepath.Join(root, "sys/class/infiniband", device, "ports")
		ports, _ := os.ReadDir(folder)
		for _, port := range ports {
			if strings.HasSuffix(readAttribute(folder, port.Name(), "state"), " ACTIVE") {
				usable = append(usable, device+":"+port.Name())
			}
		}
	}
	return usable
}

// readAttribute returns a sysfs value, or nothing if there is none.
func readAttribute(path ...string) string {
	value, _ := os.ReadFile(filepath.Join(path...))
	return strings.TrimSpace(string(value))
}
