package generate

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/patterns/model"
	"github.com/ctperf/ctperf/patterns/trace"
)

type pair struct{ src, dst int }

// A server assigns a trace's requests to workers.
type server struct {
	*Deployment
	trace.Trace
	groups []model.Group
	// page is the block size, unless the totals say that it is a mean.
	page   int64
	totals Totals
	// taken counts each worker's requests, by its first rank.
	taken map[int]int
	cells map[pair]int64
	// busyUntil is when each prefill worker has computed all it was given.
	busyUntil map[int]time.Duration
	// Each of the caches holds cacheRoom tokens.
	caches    map[assignment]*prefixCache
	cacheRoom int64
}

func newServer(d *Deployment, t trace.Trace) (*server, error) {
	if err := d.validate(); err != nil {
		return nil, err
	}
	if err := cmp.Or(d.validateRequests(t.Requests), d.validateRecords(t)); err != nil {
		return nil, err
	}
	s := &server{
		Deployment: d, Trace: t, groups: joinAlike(d.Model.Cache()), taken: make(map[int]int), cells: make(map[pair]int64),
		busyUntil: make(map[int]time.Duration), caches: make(map[assignment]*prefixCache),
	}
	if d.Paging.Tokens > 0 {
		page, uniform := d.largestPage()
		s.page, s.totals.MeanBlocks = max(1, page), !uniform
	}
	var err error
	if d.DecodeCache > 0 {
		s.cacheRoom, err = s.cacheTokens()
	}
	return s, err
}

// joinAlike makes one group of those that differ only in their layers, as an engine makes one pool.
func joinAlike(groups []model.Group) (joined []model.Group) {
	for _, g := range groups {
		i := slices.IndexFunc(joined, func(other model.Group) bool {
			other.Name, other.Layers = g.Name, g.Layers
			return reflect.DeepEqual(other, g)
		})
		if i < 0 {
			joined = append(joined, g)
			continue
		}
		joined[i].Layers = slices.Concat(joined[i].Layers, g.Layers)
		slices.Sort(joined[i].Layers)
	}
	return joined
}

func (d *Deployment) validateRequests(requests []trace.Request) error {
	if len(requests) == 0 {
		return errors.New("there are no requests")
	}
	var latest time.Duration
	// At worst every rank of a decode stage gets a copy, and every prefill rank with storage work stores one.
	copies := d.Decode.TP * d.Decode.CP
	if d.Storage != nil && d.Storage.AllRanks {
		copies = max(copies, d.Prefill.GPUs)
	} else if d.Storage != nil {
		copies = max(copies, d.Prefill.workerSize())
	}
	tokenBytes, stateBytes := d.mostBytes()
	room := maxBytes / float64(copies)
	for i, r := range requests {
		var problem string
		room -= float64(r.InputTokens)*tokenBytes + stateBytes
		switch {
		case r.InputTokens < 1:
			problem = "has no input tokens"
		case room < 0:
			problem = fmt.Sprintf("has %d input tokens, which make the workload too large to count in bytes", r.InputTokens)
		case r.Arrival < latest:
			problem = fmt.Sprintf("arrives at %v, which is before %v", r.Arrival, latest)
		case r.Arrival > input.MaxTime:
			problem = "arrives after more than 365 days"
		default:
			latest = r.Arrival
			continue
		}
		if r.Line > 0 {
			return fmt.Errorf("the request on line %d %s", r.Line, problem)
		}
		return fmt.Errorf("request %d %s", i, problem)
	}
	return nil
}

func (d *Deployment) validateRecords(t trace.Trace) error {
	routed := func(s trace.Served) bool { return s.Prefill.Index >= 0 || s.Decode.Index >= 0 }
	switch {
	case t.Served != nil && len(t.Served) != len(t.Requests), t.Prefixes != nil && len(t.Prefixes) != len(t.Requests):
		return errors.New("the trace's Served and Prefixes must each be nil, or as long as its Requests")
	case d.DecodeCache > 0 && t.Prefixes == nil:
		return errors.New("a decode cache needs a trace with prefix hashes")
	case d.BatchSize > 1 && slices.ContainsFunc(t.Served, routed):
		return errors.New("a batch goes to one worker, and the trace names a worker for each request; use batches of 1, or leave out the trace's routing")
	}
	return nil
}

func (s *server) served(request int) trace.Served {
	if s.Served == nil {
		unknown := trace.Worker{Index: -1, DPRank: -1}
		return trace.Served{Prefill: unknown, Decode: unknown}
	}
	return s.Served[request]
}

func (s *server) assignPrefill(batch, request int) assignment {
	return s.assign(s.Prefill, 0, batch, s.served(request).Prefill)
}

func (s *server) assignDecode(batch, request int) assignment {
	prefills, decodes := s.Prefill.workers(), s.Decode.workers()
	worker := batch
	if prefills%decodes == 0 {
		// Fixed partners load the decode workers evenly only in this case.
		worker = batch % prefills / (prefills / decodes)
	}
	return s.assign(s.Decode, s.Prefill.GPUs, worker, s.served(request).Decode)
}

// assign puts a request where it was recorded, or else on the worker whose turn it is.
func (s *server) assign(pool Pool, firstOfPool, turn int, recorded trace.Worker) assignment {
	if recorded.Index >= 0 {
		turn = recorded.Index
	}
	firstRank := firstOfPool + turn%pool.workers()*pool.workerSize()
	home := s.taken[firstRank]
	s.taken[firstRank]++
	if recorded.DPRank >= 0 {
		home = recorded.DPRank
	}
	return assignment{firstRank, home % pool.TP}
}
