package ucx

import (
	"os"
	"slices"
	"strings"
)

// registersWith is true unless the user's settings keep UCX off an RDMA port.
func registersWith(port string) bool {
	return allowsRDMA(os.Getenv("UCX_TLS")) && allowsPort(os.Getenv("UCX_NET_DEVICES"), port)
}

// parseList reads one of UCX's lists, which names what to leave out if it
// starts with ^. No list, like "all", leaves out nothing.
func parseList(setting string) (names []string, leftOut bool) {
	if setting == "" || setting == "all" {
		return nil, true
	}
	setting, leftOut = strings.CutPrefix(setting, "^")
	return strings.Split(setting, ","), leftOut
}

func allowsRDMA(transports string) bool {
	names, leftOut := parseList(transports)
	if leftOut {
		named := func(name string) bool { return slices.Contains(names, name) }
		return !named("ib") && (!named("rc") || !named("ud") || !named("dc"))
	}
	return slices.ContainsFunc(names, func(name string) bool {
		family, _, _ := strings.Cut(strings.TrimPrefix(name, `\`), "_")
		return slices.Contains([]string{"ib", "rc", "ud", "dc", "srd", "gga"}, family)
	})
}

func allowsPort(devices, port string) bool {
	names, leftOut := parseList(devices)
	device, _, _ := strings.Cut(port, ":")
	return leftOut != (slices.Contains(names, port) || slices.Contains(names, device))
}
