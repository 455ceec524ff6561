package predict

import (
	"math"
	"slices"

	"github.com/ctperf/ctperf/internal/model/fabric"
)

// A crossing is the flows of one stream that cross one link.
type crossing struct {
	stream int
	// bytes is what they move in a repeat, and largest what the largest of them does.
	bytes, largest float64
	// allowed is the repeats a second that the link gives the stream, and wanted
	// those that all else does.
	allowed, wanted float64
}

// slowRows stretches the cycle of each row to what the other steady streams leave
// its slowest flow. Its other flows wait for that one, and so leave room on their links.
func slowRows(streams []stream, network *fabric.Network) {
	isRow := func(st stream) bool { return !st.rests && len(st.step.Flows) > 1 }
	if !slices.ContainsFunc(streams, isRow) {
		return
	}
	// Each link moves halfway to its answer, since the answers depend on each other.
	const mostRounds, closeEnough = 200, 1e-9
	links := crossingsOf(streams, network)
	least := leastAllowed(streams, links)
	for round, change := 0, 1.0; round < mostRounds && change > closeEnough; round++ {
		change = 0
		for link, crossings := range links {
			for i := range crossings {
				c := &crossings[i]
				c.wanted = least[c.stream].without(c.allowed)
			}
			share := fairShare(crossings, network.Rate(fabric.Link(link)))
			for i := range crossings {
				c := &crossings[i]
				move := (min(share/c.largest, 1/streams[c.stream].cycleSec) - c.allowed) / 2
				c.allowed += move
				change = max(change, math.Abs(move)/c.allowed)
			}
		}
		least = leastAllowed(streams, links)
	}
	for i := range streams {
		if isRow(streams[i]) {
			streams[i].cycleSec = 1 / least[i][0]
		}
	}
}

// crossingsOf is by link.
func crossingsOf(streams []stream, network *fabric.Network) [][]crossing {
	links := make([][]crossing, network.Links())
	var route []fabric.Link
	for i, st := range streams {
		if st.rests {
			continue
		}
		for j, flow := range st.step.Flows {
			src, dst := st.step.ends(j)
			route = network.Route(route[:0], src, dst)
			for _, link := range route {
				if n := len(links[link]); n == 0 || links[link][n-1].stream != i {
					links[link] = append(links[link], crossing{stream: i, allowed: 1 / st.cycleSec})
				}
				c := &links[link][len(links[link])-1]
				c.bytes, c.largest = c.bytes+float64(flow.Bytes), max(c.largest, float64(flow.Bytes))
			}
		}
	}
	return links
}

// leastTwo holds the least of some numbers, and the next.
type leastTwo [2]float64

// without returns the least but for one of the numbers.
func (l leastTwo) without(one float64) float64 {
	if one == l[0] {
		return l[1]
	}
	return l[0]
}

// leastAllowed is by stream.
func leastAllowed(streams []stream, links [][]crossing) []leastTwo {
	least := make([]leastTwo, len(streams))
	for i := range streams {
		least[i] = leastTwo{1 / streams[i].cycleSec, 1 / streams[i].cycleSec}
	}
	for _, crossings := range links {
		for _, c := range crossings {
			l := least[c.stream]
			least[c.stream] = leastTwo{min(l[0], c.allowed), min(l[1], max(l[0], c.allowed))}
		}
	}
	return least
}

// fairShare returns the rate of the fastest flows on a link that is full. The
// smaller flows of a crossing keep pace with its largest.
func fairShare(crossings []crossing, capacity float64) (share float64) {
	fastest := 0.0
	for _, c := range crossings {
		fastest = max(fastest, c.wanted*c.largest)
	}
	for {
		free, takers := capacity, 0.0
		for _, c := range crossings {
			// The fastest takes what is left, so that a link with room has a share too.
			if c.wanted*c.largest < min(share, fastest) {
				free -= c.wanted * c.bytes
			} else {
				takers += c.bytes / c.largest
			}
		}
		if takers == 0 || free/takers <= share {
			return share
		}
		share = free / takers
	}
}
