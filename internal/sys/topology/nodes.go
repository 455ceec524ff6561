package topology

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// NodeDir is where sysfs lists NUMA nodes. A simulated host moves it, along
// with rdmamap's folders.
var NodeDir = "/sys/devices/system/node"

// A Node is a NUMA node that has cores.
type Node struct {
	ID   int   `json:"id"`
	CPUs []int `json:"cpus"`
	// Distances are the firmware's, to each node by its ID. Its own is 10.
	Distances []int `json:"distances,omitempty"`
}

// Nodes lists the nodes that have cores. A kernel without NUMA has none.
func Nodes() (nodes []Node) {
	online := parseRanges(attribute(NodeDir, "online"))
	for _, id := range online {
		folder := filepath.Join(NodeDir, fmt.Sprint("node", id))
		if cpus := parseRanges(attribute(folder, "cpulist")); len(cpus) > 0 {
			nodes = append(nodes, Node{id, cpus, readDistances(folder, online)})
		}
	}
	return nodes
}

func readDistances(folder string, online []int) []int {
	words := strings.Fields(attribute(folder, "distance"))
	if len(words) != len(online) {
		return nil
	}
	distances := make([]int, slices.Max(online)+1)
	for i, id := range online {
		distances[id], _ = strconv.Atoi(words[i])
	}
	return distances
}

// NodeDistance returns the firmware's distance between two nodes, or zero if it gives none.
func NodeDistance(nodes []Node, from, to int) int {
	at := slices.IndexFunc(nodes, func(n Node) bool { return n.ID == from })
	if at < 0 || to < 0 || to >= len(nodes[at].Distances) {
		return 0
	}
	return nodes[at].Distances[to]
}

// parseRanges reads a kernel list such as "0-3,8", or nothing from other text.
func parseRanges(list string) (numbers []int) {
	for span := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, badFirst := strconv.ParseUint(from, 10, 16)
		last, badLast := strconv.ParseUint(to, 10, 16)
		if badFirst != nil || badLast != nil {
			return nil
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, int(n))
		}
	}
	return numbers
}
