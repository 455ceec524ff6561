// Package drivers lists the transports.
package drivers

import (
	"fmt"
	"strings"

	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/internal/transport/ipc"
	"github.com/ctperf/ctperf/internal/transport/tcp"
	"github.com/ctperf/ctperf/internal/transport/ucx"
)

// Auto names the first transport of All that can run the workload.
const Auto = "auto"

// All holds every transport, the preferred one first.
var All = []transport.Driver{ipc.Driver, ucx.Driver, tcp.Driver}

// Named returns the transport of a name, in any letter case.
func Named(name string) (transport.Driver, error) {
	names := []string{Auto}
	for _, driver := range All {
		if strings.EqualFold(driver.Name, name) {
			return driver, nil
		}
		names = append(names, driver.Name)
	}
	return transport.Driver{}, fmt.Errorf("unknown transport %q; use one of %s", name, strings.Join(names, ", "))
}
