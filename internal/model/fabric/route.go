package fabric

import "fmt"

func (n *Network) host(rank int) int { return rank / max(1, n.fabric.ranksPerHost) }

func (n *Network) leaf(rank int) int {
	f := n.fabric
	switch {
	case f.ranksPerLeaf == 0:
		return 0
	case f.rails:
		return n.host(rank)/f.ranksPerLeaf*f.ranksPerHost + rank%f.ranksPerHost
	}
	return rank / f.ranksPerLeaf
}

// Route appends the links that bytes cross from src to dst: one, two or four.
func (n *Network) Route(links []Link, src, dst int) []Link {
	if n.hostOut.exists() && n.host(src) == n.host(dst) {
		return append(links, n.hostOut.at(src), n.hostIn.at(dst))
	}
	if src == dst {
		return append(links, n.self.at(src))
	}
	if from, to := n.leaf(src), n.leaf(dst); from != to {
		return append(links, n.out.at(src), n.leafUp.at(from), n.leafDown.at(to), n.in.at(dst))
	}
	return append(links, n.out.at(src), n.in.at(dst))
}

// StorageRoute appends the links that a rank's reads or writes cross: one to five.
func (n *Network) StorageRoute(links []Link, rank int, write bool) ([]Link, error) {
	limits, nic, uplink, verb := &n.reading, &n.in, &n.leafDown, "read"
	if write {
		limits, nic, uplink, verb = &n.writing, &n.out, &n.leafUp, "write"
	}
	before := len(links)
	if limits.perRank.exists() {
		links = append(links, limits.perRank.at(rank))
	}
	if limits.perHost.exists() {
		links = append(links, limits.perHost.at(n.host(rank)))
	}
	if limits.total.exists() {
		links = append(links, limits.total.first)
	}
	if len(links) == before {
		return links, fmt.Errorf("rank %d has a storage %s, but the fabric file gives no storage bandwidth for it; add one, as in \"storage: {per_rank: {%s: 5GB/s}}\"", rank, verb, verb)
	}
	if n.fabric.storage.overNIC {
		links = append(links, nic.at(rank))
		if uplink.exists() {
			links = append(links, uplink.at(n.leaf(rank)))
		}
	}
	return links, nil
}

// Leaves returns the ranks of each leaf, in order.
func (n *Network) Leaves() [][]int {
	leaves := make([][]int, max(n.leafUp.count, 1))
	for rank := range n.out.count {
		leaves[n.leaf(rank)] = append(leaves[n.leaf(rank)], rank)
	}
	return leaves
}

// HostsMatter reports whether a route depends on which ranks share a host.
func (n *Network) HostsMatter() bool { return n.hostOut.exists() || n.fabric.rails }

// SameHost reports whether the file puts two ranks on one host.
func (n *Network) SameHost(a, b int) bool { return n.host(a) == n.host(b) }
