package trace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/text"
)

// A capture is what a Dynamo trace's rows tell only together.
type capture struct {
	// workerIDs are those of both ends, as first seen. Until finishCapture, a
	// Worker's Index points into them.
	workerIDs []uint64
	indexOf   map[uint64]int

	requests    map[requestKey]place
	model       jsonValue
	otherEvents int
	// local requests had one worker for both ends, and remote ones two.
	local, remote tally
}

type requestKey struct {
	id      jsonValue
	arrival time.Duration
}

// checkNew refuses a request that two of Dynamo's sinks both wrote.
func (c *capture) checkNew(d *dynamoRequest, arrival time.Duration, at place) error {
	if d.ID == "" {
		return nil
	}
	key := requestKey{d.ID, arrival}
	if first, ok := c.requests[key]; ok {
		return badValue("request_id", string(d.ID), fmt.Errorf("%v has the same request; give each once", first))
	}
	if c.requests == nil {
		c.requests = make(map[requestKey]place)
	}
	c.requests[key] = at
	return nil
}

func (c *capture) served(d *dynamoRequest) (Served, error) {
	w := &d.Worker
	prefill, prefillErr := c.worker(w.PrefillID.cell("prefill_worker_id"), w.PrefillRank.cell("prefill_dp_rank"))
	decode, decodeErr := c.worker(w.DecodeID.cell("decode_worker_id"), w.DecodeRank.cell("decode_dp_rank"))
	took, timeErr := parseCell(d.PrefillTime.cell("prefill_time_ms"), func(value string) (time.Duration, error) {
		took, err := parseMilliseconds(value)
		if took > input.MaxTime {
			return 0, errors.New("that is more than 365 days")
		}
		return took, err
	})
	return Served{prefill, decode, took}, cmp.Or(prefillErr, decodeErr, timeErr)
}

func (c *capture) worker(idCell, rankCell cell) (Worker, error) {
	id, idErr := parseCell(idCell, parseUnsigned(64))
	rank, rankErr := parseCell(rankCell, parseUnsigned(31))
	w := Worker{absent, absent}
	if rankCell.present() {
		w.DPRank = int(rank)
	}
	if idCell.present() {
		w.Index = c.index(id)
	}
	return w, cmp.Or(idErr, rankErr)
}

func parseUnsigned(bits int) func(string) (uint64, error) {
	return func(value string) (uint64, error) {
		n, ok := parseID(value, bits)
		if !ok {
			return 0, fmt.Errorf("expected a whole number from 0 to 2^%d - 1, in digits alone", bits)
		}
		return n, nil
	}
}

func (c *capture) index(id uint64) int {
	index, ok := c.indexOf[id]
	if !ok {
		if c.indexOf == nil {
			c.indexOf = make(map[uint64]int)
		}
		index = len(c.workerIDs)
		c.indexOf[id], c.workerIDs = index, append(c.workerIDs, id)
	}
	return index
}

func (s Served) isLocal() bool { return s.Decode.Index != absent && s.Prefill.Index == s.Decode.Index }

func (r *rows) addServed(s Served, model jsonValue, at place) {
	c := &r.capture
	r.Served = append(r.Served, s)
	if s.isLocal() {
		c.local.add(at)
	} else if s.Prefill.Index != absent && s.Decode.Index != absent {
		c.remote.add(at)
	}
	c.model = cmp.Or(c.model, model)
	if model != "" && model != c.model {
		r.notes.count(noteOtherModel, at)
	}
}

func (r *rows) finishCapture() {
	c := &r.capture
	if c.otherEvents > 0 {
		r.notes.say("skipped %s other than request_end", text.Count(c.otherEvents, "event"))
	}
	if c.local.count > 0 && c.remote.count > 0 {
		r.notes.say(string(noteLocal), c.local)
		r.dropLocal()
	} else if c.local.count > 0 {
		r.notes.say(string(noteAggregated), c.local)
	}
	unknown := Worker{absent, absent}
	if !slices.ContainsFunc(r.Served, func(s Served) bool { return s != Served{unknown, unknown, 0} }) {
		r.Served = nil
	}
	c.renumber(r.Served, func(s *Served) *Worker { return &s.Prefill })
	c.renumber(r.Served, func(s *Served) *Worker { return &s.Decode })
}

func (t *Trace) dropLocal() {
	kept := 0
	for i := range t.Requests {
		if !t.Served[i].isLocal() {
			(*byArrival)(t).Swap(kept, i)
			kept++
		}
	}
	t.truncate(kept)
}

// renumber gives the workers of one end their places in the order of their ids.
func (c *capture) renumber(served []Served, end func(*Served) *Worker) {
	var ids []uint64
	for i := range served {
		if w := end(&served[i]); w.Index != absent {
			ids = append(ids, c.workerIDs[w.Index])
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	for i := range served {
		if w := end(&served[i]); w.Index != absent {
			w.Index, _ = slices.BinarySearch(ids, c.workerIDs[w.Index])
		}
	}
}
