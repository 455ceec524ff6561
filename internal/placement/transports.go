package placement

import (
	"slices"
	"strings"
)

// AllowsRDMA reports whether a value of UCX_TLS leaves UCX a transport that
// moves data through an RDMA port.
func AllowsRDMA(transports string) bool {
	list, negated := strings.CutPrefix(transports, "^")
	names := strings.Split(list, ",")
	if negated {
		has := func(name string) bool { return slices.Contains(names, name) }
		return !has("ib") && (!has("rc") || !has("ud"))
	}
	return list == "" || slices.ContainsFunc(names, func(name string) bool {
		// Such as rc, rc_x, \dc_mlx5 and ud:aux.
		family, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimPrefix(name, `\`), ":", "_"), "_")
		return slices.Contains([]string{"all", "ib", "rc", "dc", "ud", "srd"}, family)
	})
}
