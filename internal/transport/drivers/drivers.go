// Package drivers lists the transports.
package drivers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/transport/driver"
	"github.com/ctperf/ctperf/internal/transport/ipc"
	"github.com/ctperf/ctperf/internal/transport/nixl"
	"github.com/ctperf/ctperf/internal/transport/tcp"
	"github.com/ctperf/ctperf/internal/transport/ucx"
)

// Auto names the first transport of All that can run the workload, and is not OnRequest.
const Auto = "auto"

// All holds every transport, the preferred one first.
var All = []driver.Driver{ipc.Driver, ucx.Driver, tcp.Driver, nixl.Driver}

// OffRail carries notifications between ranks whose rails may not meet. It uses
// the network over which they reach the coordinator.
var OffRail = tcp.Driver

// Names lists what --transport takes.
func Names() []string {
	names := []string{Auto}
	for _, d := range All {
		names = append(names, d.Name)
	}
	return names
}

// Named returns the transport of a name, in any letter case.
func Named(name string) (driver.Driver, error) {
	for _, d := range All {
		if strings.EqualFold(d.Name, name) {
			return d, nil
		}
	}
	return driver.Driver{}, fmt.Errorf("unknown transport %q; use one of %s", name, strings.Join(Names(), ", "))
}

// With returns the transport of a name, with the abilities of the back end that is chosen.
func With(name string, options driver.Options) (driver.Driver, error) {
	d, err := Named(name)
	if d.ForBackend != nil {
		d = d.ForBackend(d, options.Backend)
	}
	return d, err
}

// Suggest returns the flag for the preferred transport that reaches other
// hosts and has an ability.
func Suggest(able func(driver.Driver) bool) string {
	return "--transport " + All[slices.IndexFunc(All, func(d driver.Driver) bool { return d.CrossHost && able(d) })].Name
}

// Steers reports whether an environment variable can change the way that bytes take.
// Those of UCX and CUDA count with any transport, so that runs over two can be compared.
func Steers(d driver.Driver, variable string) bool {
	return strings.HasPrefix(variable, "UCX_") || strings.HasPrefix(variable, "CUDA_") ||
		d.Library != nil && d.Library.Steers != nil && d.Library.Steers(variable)
}
