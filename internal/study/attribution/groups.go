package attribution

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

const (
	// A slow route shows that its ranks are apart. A fast one only suggests that they
	// are together, since a few flows may cross an uplink at full rate.
	fastWeight, slowWeight = 1, -4
	mostSweeps             = 10
)

// An edge weighs the evidence that a rank is behind the same uplink as a peer.
type edge struct{ peer, weight int }

// A clustering puts ranks together where the edges say so. This is correlation
// clustering, by local search.
type clustering struct {
	// edges is by rank, in the order of the routes.
	edges [][]edge
	// label is by rank, and the same for those of one cluster. None is as high as unused.
	label  []int
	unused int
}

// InferGroups returns the sets of ranks that reach each other at full rate and the
// others slowly, as the ranks behind a slow uplink do. Each spans several hosts.
// Routes between near ranks should come first.
func (p Problem) InferGroups() [][]int {
	return p.infer(func(ranks []int) bool {
		return slices.ContainsFunc(ranks[1:], func(rank int) bool { return !p.sameHost(rank, ranks[0]) })
	})
}

// InferParts is InferGroups with those that are one host or one rank.
func (p Problem) InferParts() [][]int { return p.infer(func([]int) bool { return true }) }

func (p Problem) infer(counts func(ranks []int) bool) [][]int {
	c := clustering{edges: make([][]edge, len(p.Hosts)), label: make([]int, len(p.Hosts)), unused: len(p.Hosts)}
	for rank := range c.label {
		c.label[rank] = rank
	}
	for _, r := range p.Routes {
		weight := fastWeight
		if p.sameHost(r.Src, r.Dst) {
			continue
		} else if r.Explained {
			weight = 0
		} else if r.LogRatio > p.Slow {
			weight = slowWeight
		}
		c.edges[r.Src], c.edges[r.Dst] = append(c.edges[r.Src], edge{r.Dst, weight}), append(c.edges[r.Dst], edge{r.Src, weight})
	}
	for range mostSweeps {
		if merged := c.mergeClusters(); !c.moveRanks() && !merged {
			break
		}
	}
	c.adoptExplained()
	return p.joinRails(c.behindUplinks(counts))
}

func (p Problem) sameHost(a, b int) bool { return p.Hosts[a] != "" && p.Hosts[a] == p.Hosts[b] }

func (c *clustering) members() map[int][]int {
	members := make(map[int][]int)
	for rank, label := range c.label {
		members[label] = append(members[label], rank)
	}
	return members
}

// pulls sums the edges from some ranks to each cluster, and lists the clusters as they are met.
func (c *clustering) pulls(ranks []int) (byLabel map[int]int, met []int) {
	byLabel = make(map[int]int)
	for _, rank := range ranks {
		for _, e := range c.edges[rank] {
			label := c.label[e.peer]
			if _, seen := byLabel[label]; !seen {
				met = append(met, label)
			}
			byLabel[label] += e.weight
		}
	}
	return byLabel, met
}

// mergeClusters joins clusters in pairs, level by level. Growing one cluster at a
// time would let a single fast route carry it over a border.
func (c *clustering) mergeClusters() (merged bool) {
	for again := true; again; {
		again = false
		members, taken := c.members(), make(map[int]bool)
		for _, label := range slices.Sorted(maps.Keys(members)) {
			if taken[label] {
				continue
			}
			pulls, met := c.pulls(members[label])
			delete(pulls, label)
			strongest := 1
			for _, pull := range pulls {
				strongest = max(strongest, pull)
			}
			// A far larger cluster can take in several at one level.
			i := slices.IndexFunc(met, func(other int) bool {
				return pulls[other] == strongest && (!taken[other] || len(members[other]) >= 4*len(members[label]))
			})
			if i >= 0 {
				for _, rank := range members[label] {
					c.label[rank] = met[i]
				}
				taken[label], taken[met[i]], again, merged = true, true, true, true
			}
		}
	}
	return merged
}

// moveRanks puts each rank into the cluster that pulls it most, or by itself if none does.
func (c *clustering) moveRanks() (moved bool) {
	for rank := range c.label {
		pulls, met := c.pulls([]int{rank})
		if pulls[c.label[rank]] <= 0 {
			c.label[rank] = c.unused
			c.unused++
		}
		for _, label := range met {
			if pulls[label] > max(pulls[c.label[rank]], 0) {
				c.label[rank], moved = label, true
			}
		}
	}
	return moved
}

// adoptExplained places the lone ranks whose routes have other causes. Of the clusters
// that it has no slow route to, each joins that of its two nearest partners. If those
// differ it joins the smaller, since switches tend to be equal.
func (c *clustering) adoptExplained() {
	members := c.members()
	for rank, own := range c.label {
		if len(members[own]) > 1 {
			continue
		}
		pulls, _ := c.pulls([]int{rank})
		var partners []int
		for _, e := range c.edges[rank] {
			if label := c.label[e.peer]; len(partners) < 2 && pulls[label] == 0 && len(members[label]) > 1 && !slices.Contains(partners, e.peer) {
				partners = append(partners, e.peer)
			}
		}
		if len(partners) > 0 {
			label := c.label[slices.MinFunc(partners, func(a, b int) int { return cmp.Compare(len(members[c.label[a]]), len(members[c.label[b]])) })]
			c.label[rank], members[label], members[own] = label, append(members[label], rank), nil
		}
	}
}

// behindUplinks returns the clusters that count and have slow routes to another
// as large. One that is larger than all such is the healthy rest.
func (c *clustering) behindUplinks(counts func(ranks []int) bool) (groups [][]int) {
	members := c.members()
	for _, ranks := range members {
		pulls, met := c.pulls(ranks)
		isRival := func(label int) bool {
			return pulls[label] < 0 && label != c.label[ranks[0]] && len(members[label]) >= len(ranks) && counts(members[label])
		}
		if counts(ranks) && slices.ContainsFunc(met, isRival) {
			groups = append(groups, ranks)
		}
	}
	slices.SortFunc(groups, slices.Compare)
	return groups
}

// joinRails makes one group of those that have the same hosts. Ranks of different
// rails may never have been paired.
func (p Problem) joinRails(groups [][]int) (joined [][]int) {
	byHosts := make(map[string]int)
	for _, ranks := range groups {
		hosts := HostsOf(ranks, p.Hosts)
		key := fmt.Sprintf("%q", slices.Sorted(slices.Values(hosts)))
		if at, seen := byHosts[key]; seen && len(hosts) > 0 {
			joined[at] = slices.Sorted(slices.Values(slices.Concat(joined[at], ranks)))
		} else {
			byHosts[key], joined = len(joined), append(joined, ranks)
		}
	}
	return joined
}
