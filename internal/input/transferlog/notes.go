package transferlog

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/text"
)

const cutAdvice = "choose a span with --log-from and --log-to"

// spanNote takes transfers in order of start.
func spanNote(transfers []transfer) string {
	// A run repeats the span some twenty times.
	const long = time.Minute
	first, last := transfers[0].start, slices.MaxFunc(transfers, func(a, b transfer) int { return a.end.Compare(b.end) }).end
	note := fmt.Sprintf("replaying %s in the %s from %s", text.Count(len(transfers), "transfer"), text.Duration(last.Sub(first)), stampText(first))
	if last.Sub(first) > long {
		note += "; each iteration takes as long, so you may want to " + cutAdvice
	}
	return note
}

// gaps tells of the ranks that are idle, or whose logs seem to be missing.
func (w *layout) gaps() (notes []string) {
	say := func(format string, args ...any) { notes = append(notes, text.Printable(fmt.Sprintf(format, args...))) }
	most := slices.MaxFunc(w.prefill, func(a, b worker) int { return a.ranks - b.ranks })
	for _, each := range w.prefill {
		if missing := each.unlogged(); missing != nil {
			say("logs seem to be missing: %s has none for its %s; kept the gap, with nothing sent from it", each.name, text.Ranks(missing))
		}
		var idle []int
		for _, l := range each.logs {
			if l.peers == 0 {
				idle = append(idle, l.place())
			}
		}
		if idle != nil {
			say("%s logged no KVSendTask row for its %s; kept the gap, with nothing sent from it", each.name, text.Ranks(idle))
		}
		if each.ranks < most.ranks {
			say("logs may be missing: %s has %s, and %s has %d", each.name, text.Count(each.ranks, "rank"), most.name, most.ranks)
		}
	}
	for _, each := range w.decode {
		if missing := each.unlogged(); missing != nil && each.name != "" {
			say("logs seem to be missing: %s has none for its %s", each.name, text.Ranks(missing))
		}
	}
	for _, name := range w.idle {
		say("left out %s, whose logs have no transfer to tell prefill from decode; it gets no ranks", name)
	}
	return notes
}

func (w *worker) unlogged() (ranks []int) {
	logs := w.logs
	for rank := range w.ranks {
		if len(logs) > 0 && logs[0].place() == rank {
			logs = logs[1:]
		} else {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

func omissions(logs []*rankLog) (notes []string) {
	var outside, aux, empty, summaries int
	for _, l := range logs {
		outside, aux, empty = outside+l.outside, aux+l.aux, empty+l.empty
		if l.isSummary {
			summaries++
		}
	}
	add := func(count int, noun, reason string) {
		if count > 0 {
			notes = append(notes, "left out "+text.Count(count, noun)+reason)
		}
	}
	add(outside, "KVSendTask row", " outside the span")
	add(empty, "KVSendTask row", " with no bytes")
	add(aux, "AuxSendTask row", ": a request's metadata, not its cache")
	add(summaries, "gen_transfer_summary file", ": totals, not transfers")
	return notes
}

func assumptions(logs []*rankLog, inFlight int) (notes []string) {
	senders, paged, uneven := 0, false, 0
	for _, l := range logs {
		if len(l.transfers) > 0 {
			senders++
		}
		for _, t := range l.transfers {
			paged = paged || t.Descriptors > 1
			if t.Bytes%int64(t.Descriptors) != 0 {
				uneven++
			}
		}
		if l.stepBack > 0 {
			notes = append(notes, text.Printable(fmt.Sprintf("%s:%d: the time goes back, as if the clock was set; rows from before and after may wrongly overlap", l.path, l.stepBack)))
		}
	}
	if senders > 1 {
		notes = append(notes, "assumed that the senders' clocks and time zones agree, since each stamps its rows in local time")
	}
	if paged {
		notes = append(notes, "assumed that each descriptor was posted on its own; the log does not show a bounce buffer")
	}
	if uneven > 0 {
		notes = append(notes, fmt.Sprintf("used the mean descriptor for %s with descriptors of several sizes", text.Count(uneven, "transfer")))
	}
	if inFlight > 1 {
		notes = append(notes, fmt.Sprintf("set max_in_flight to %d, since a sender had as many transfers unfinished", inFlight))
	}
	return notes
}

// explainEmpty says why logs that could be read give nothing to replay.
func explainEmpty(logs []*rankLog, world *layout) error {
	var stamps []time.Time
	outside := false
	for _, l := range logs {
		if l.peers > 0 {
			stamps, outside = append(stamps, l.first, l.last), outside || l.outside > 0
		}
	}
	switch {
	case len(stamps) == 0:
		return errors.New("no log has a KVSendTask row; give the logs of the prefill ranks, since only those have sizes")
	case world.unrouted > 0:
		return errors.New("no request that was sent is in the logs of exactly one decode worker; give the logs of one run, or those of the prefill ranks alone")
	case outside:
		return fmt.Errorf("no bytes were sent between --log-from and --log-to; the rows go from %s to %s",
			stampText(slices.MinFunc(stamps, time.Time.Compare)), stampText(slices.MaxFunc(stamps, time.Time.Compare)))
	}
	return errors.New("no KVSendTask row has any bytes; give the logs of all the prefill ranks")
}
