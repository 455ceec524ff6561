package doctor

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/internal/transport/nixl"
	"github.com/ctperf/ctperf/matrix"
)

const unknown = "unknown"

func orUnknown[T any](value *T) string {
	return text.Optional(value, func(v T) string { return fmt.Sprint(v) }, unknown)
}

func yesNo(known *bool) string {
	switch {
	case known == nil:
		return unknown
	case *known:
		return "yes"
	}
	return "no"
}

// WriteText writes the report for a person.
func (c *Report) WriteText(w io.Writer) {
	writeLabelled(w, c.summary())
	for _, grid := range []text.Grid{c.gpuGrid(), c.nicGrid(), c.distanceGrid(), c.transportGrid()} {
		if len(grid) > 1 {
			fmt.Fprintf(w, "\n%s\n", strings.Join(grid.Lines(), "\n"))
		}
	}
	if c.Placement != nil {
		c.Placement.writeText(w)
	}
	problems := c.Problems
	if c.Cluster != nil {
		c.Cluster.writeText(w)
		problems = c.Cluster.allProblems()
	}
	fmt.Fprintln(w)
	c.writeUnknowns(w)
	for _, p := range problems {
		fmt.Fprintf(w, "%s: %s\n  remedy: %s\n", text.Printable(p.Code), text.Printable(p.Message), text.Printable(p.Remedy))
	}
	fmt.Fprintln(w, text.Count(len(problems), "problem"))
}

// writeUnknowns says each gap once, with the GPUs that have it.
func (c *Report) writeUnknowns(w io.Writer) {
	having := make(map[string][]int)
	for _, gpu := range c.GPUs {
		having[gpu.Unknown] = append(having[gpu.Unknown], gpu.Index)
	}
	for _, gpu := range c.GPUs {
		if gpus := having[gpu.Unknown]; gpu.Unknown != "" && gpus[0] == gpu.Index {
			fmt.Fprintf(w, "Not known of GPU %s: %s\n", text.Ranges(gpus), text.Printable(gpu.Unknown))
		}
	}
}

func writeLabelled(w io.Writer, lines [][2]string) {
	for _, line := range lines {
		fmt.Fprintf(w, "%-15s%s\n", line[0], text.Printable(line[1]))
	}
}

func (c *Report) summary() [][2]string {
	var nodes []string
	for _, node := range c.Nodes {
		nodes = append(nodes, fmt.Sprintf("%d (cores %s)", node.ID, text.Ranges(node.CPUs)))
	}
	gpus, ucx, locked := "none", "none", "unlimited"
	if len(c.GPUs) > 0 {
		gpus = fmt.Sprintf("%d; driver %s, CUDA %s", len(c.GPUs), cmp.Or(c.Driver.Version, unknown), cmp.Or(c.Driver.CUDAVersion, unknown))
	}
	nics := "none"
	if len(c.NICs) > 0 {
		nics = fmt.Sprint(len(c.NICs))
	}
	if u := c.UCX; u.Error == "" {
		ucx = fmt.Sprintf("%s; CUDA %s, verbs %s; %s", u.Version, yesNo(u.CUDA), yesNo(u.Verbs), cmp.Or(u.Path, "path unknown"))
	}
	if limit := c.LockedMemory; limit.LimitBytes != nil {
		locked = matrix.FormatSize(int64(*limit.LimitBytes))
		if limit.Exempt {
			locked += ", lifted by CAP_IPC_LOCK"
		}
	}
	libraries := [][2]string{{"UCX", ucx}, {"NIXL", "none: " + firstClause(c.NIXL.Error)}}
	if !c.NIXL.Broken {
		libraries[1][1] = "none found; for --transport nixl, activate a Python that has it or set " + nixl.LibraryVariable
	}
	if n := c.NIXL; n.Installation != nil {
		libraries[1][1] = n.String()
		if n.UCXPath != "" {
			libraries = append(libraries, [2]string{"NIXL's UCX", n.UCXVersion + "; " + n.UCXPath})
		}
	}
	if c.TopologyFile != "" {
		libraries = slices.Insert(libraries, 0, [2]string{"Topology file", c.TopologyFile})
	}
	return slices.Concat([][2]string{
		{"Host", c.Host + "; this process may use cores " + text.Ranges(c.CPUs)},
		{"NUMA nodes", cmp.Or(strings.Join(nodes, ", "), unknown)},
		{"GPUs", gpus}, {"RDMA ports", nics},
	}, libraries, [][2]string{{"GPUDirect", c.GPUDirect.String()}, {"Locked memory", locked}})
}

func (d *GPUDirect) String() string {
	if d == nil {
		return "no GPU"
	}
	return fmt.Sprintf("peer-memory module %s, DMA-BUF %s", yesNo(&d.PeerMemory), yesNo(d.DMABuf))
}

func (c *Report) gpuGrid() text.Grid {
	grid := text.Grid{{"GPU", "UUID", "PCI", "node", "PCIe", "NVLinks"}}
	for _, gpu := range c.GPUs {
		link := unknown
		if l := gpu.PCIeLink; l != nil {
			link = fmt.Sprintf("gen %d/%d x%d/%d", l.Generation, l.MaxGeneration, l.Width, l.MaxWidth)
		}
		grid = append(grid, []string{
			fmt.Sprint(gpu.Index, " ", gpu.Name), gpu.UUID, cmp.Or(gpu.PCIAddress, unknown), orUnknown(gpu.NUMANode), link, orUnknown(gpu.NVLinks),
		})
	}
	return grid
}

func (c *Report) nicGrid() text.Grid {
	grid := text.Grid{{"RDMA port", "state", "Gb/s", "link layer", "PCI", "node", "accessible"}}
	for _, nic := range c.NICs {
		grid = append(grid, []string{
			nic.Name, nic.State, orUnknown(nic.RateGbps), cmp.Or(nic.LinkLayer, unknown), cmp.Or(nic.PCIAddress, unknown),
			orUnknown(nic.NUMANode), yesNo(&nic.Accessible),
		})
	}
	return grid
}

func (c *Report) distanceGrid() text.Grid {
	if len(c.GPUs) == 0 {
		return nil
	}
	grid := text.Grid{{"Distance"}}
	for _, gpu := range c.GPUs {
		grid[0] = append(grid[0], fmt.Sprint("GPU ", gpu.Index))
	}
	for _, nic := range c.NICs {
		row := []string{nic.Name}
		for _, gpu := range c.GPUs {
			row = append(row, gpu.Distances[nic.Name])
		}
		grid = append(grid, row)
	}
	return grid
}

func (c *Report) transportGrid() text.Grid {
	grid := text.Grid{{"Transport", "host memory", "GPU memory", "between hosts"}}
	for _, t := range c.Transports {
		grid = append(grid, []string{t.Name, yesNo(&t.Host.Works), yesNo(&t.GPU.Works), yesNo(new(t.CrossHost && t.Host.Works))})
	}
	return grid
}
