package transferlog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
)

// A layout gives the workload's ranks: first each log that sends, then each decode worker's.
//
// A send row has its peer's rank within a decode worker, and not which worker
// that is. Only the decode ranks' own logs tell, by naming the request.
type layout struct {
	prefill, decode []worker
	size            int
	// decodeOf indexes decode by request.
	decodeOf map[string]int
	// unrouted counts the transfers whose request no decode worker names, or several do.
	unrouted int
}

// A worker has consecutive ranks. Its name is empty if no log gives it.
type worker struct {
	name         string
	first, ranks int
}

// several stands for more than one decode worker.
const several = -1

func newLayout(logs []*rankLog) *layout {
	w := &layout{decodeOf: map[string]int{}}
	peers := 0
	for _, l := range logs {
		if l.peers > 0 {
			lastOf(&w.prefill, l.worker).ranks++
			peers = max(peers, l.peers)
		}
		if len(l.received) > 0 {
			lastOf(&w.decode, l.worker)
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

// lastOf returns the last worker, and first adds it if that has another name.
func lastOf(workers *[]worker, name string) *worker {
	if n := len(*workers); n == 0 || (*workers)[n-1].name != name {
		*workers = append(*workers, worker{name: name})
	}
	return &(*workers)[len(*workers)-1]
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
func (w *layout) place(logs []*rankLog) (placed []transfer) {
	senders := slices.DeleteFunc(slices.Clone(logs), func(l *rankLog) bool { return l.peers == 0 })
	for src, l := range senders {
		for _, t := range l.transfers {
			decode, known := w.decodeOf[t.request]
			if !known || decode == several {
				w.unrouted++
				if len(w.decode) > 1 {
					continue
				}
			}
			t.worker, t.src, t.dst = l.worker, src, w.decode[decode].first+t.peer
			placed = append(placed, t)
		}
	}
	return placed
}

func (w *layout) notes() []string {
	notes := []string{"prefill: " + describe(w.prefill), "decode: " + describe(w.decode)}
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
