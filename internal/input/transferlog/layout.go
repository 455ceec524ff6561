package transferlog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
)

// A layout gives the workload's ranks: first each prefill worker's, then each decode worker's.
// A rank keeps its place in its worker even if it is idle or has no log, so that
// the later ones stay on the hosts that they had.
//
// A send row has its peer's rank within a decode worker, and not which worker
// that is. Only the decode ranks' own logs tell, by naming the request.
type layout struct {
	prefill, decode []worker
	// idle names the workers that neither sent nor received, and so may be of either side.
	idle []string
	size int
	// decodeOf indexes decode by request.
	decodeOf map[string]int
	// unrouted counts the transfers whose request no decode worker names, or several do.
	unrouted int
}

// A worker has consecutive ranks. Its name is empty if no log gives it.
type worker struct {
	name         string
	first, ranks int
	logs         []*rankLog
}

// several stands for more than one decode worker.
const several = -1

// newLayout needs the logs in order of name.
func newLayout(logs []*rankLog) *layout {
	w := &layout{decodeOf: map[string]int{}}
	peers := 0
	for _, each := range workersOf(logs) {
		sends := slices.ContainsFunc(each.logs, func(l *rankLog) bool { return l.peers > 0 })
		receives := slices.ContainsFunc(each.logs, func(l *rankLog) bool { return len(l.received) > 0 })
		if sends {
			w.prefill = append(w.prefill, each)
		}
		if receives {
			w.decode, peers = append(w.decode, each), max(peers, each.ranks)
		}
		if !sends && !receives {
			w.idle = append(w.idle, each.name)
		}
		for _, l := range each.logs {
			peers = max(peers, l.peers)
			w.addReceived(l.received)
		}
	}
	if len(w.decode) == 0 {
		w.decode = []worker{{}}
	}
	// Decode workers are taken to be alike, so that a rank that happened to get
	// nothing does not move the later ones to another host.
	for i := range w.decode {
		w.decode[i].ranks = peers
	}
	for _, side := range [][]worker{w.prefill, w.decode} {
		for i := range side {
			side[i].first = w.size
			w.size += side[i].ranks
		}
	}
	return w
}

func workersOf(logs []*rankLog) (workers []worker) {
	for _, l := range logs {
		if l.isSummary {
			continue
		}
		if n := len(workers); n == 0 || workers[n-1].name != l.worker || workers[n-1].logs[0].rank == unnumbered {
			workers = append(workers, worker{name: l.worker})
		}
		last := &workers[len(workers)-1]
		last.logs, last.ranks = append(last.logs, l), l.place()+1
	}
	return workers
}

func (w *layout) addReceived(requests []string) {
	last := len(w.decode) - 1
	for _, request := range requests {
		if other, known := w.decodeOf[request]; known && other != last {
			w.decodeOf[request] = several
		} else {
			w.decodeOf[request] = last
		}
	}
}

// place returns the transfers with their ranks, less those that may have gone to any of several workers.
func (w *layout) place() (placed []transfer) {
	for _, sender := range w.prefill {
		for _, l := range sender.logs {
			for _, t := range l.transfers {
				decode, known := w.decodeOf[t.request]
				if !known || decode == several {
					w.unrouted++
					if len(w.decode) > 1 {
						continue
					}
				}
				t.worker, t.Src, t.Dst = l.worker, sender.first+l.place(), w.decode[decode].first+t.peer
				placed = append(placed, t)
			}
		}
	}
	return placed
}

func (w *layout) notes() []string {
	notes := []string{"prefill: " + describe(w.prefill), "decode: " + describe(w.decode)}
	notes = append(notes, w.gaps()...)
	switch unrouted := text.Count(w.unrouted, "transfer"); {
	case w.decode[0].name == "":
		notes = append(notes, "assumed one decode worker, since a send row does not name its own; if there were more, add their logs")
	case w.unrouted == 0:
	case len(w.decode) == 1:
		notes = append(notes, "assumed the same decode worker for "+unrouted+" that its logs do not name")
	default:
		notes = append(notes, "left out "+unrouted+" whose request is in the logs of no decode worker, or of several")
	}
	return notes
}

func describe(workers []worker) string {
	var parts []string
	for _, w := range workers {
		part := fmt.Sprintf("rank %d", w.first)
		if w.ranks > 1 {
			part = fmt.Sprintf("ranks %d-%d", w.first, w.first+w.ranks-1)
		}
		if w.name != "" {
			part += " (" + text.Printable(w.name) + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}
