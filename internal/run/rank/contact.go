package rank

import (
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/transport"
)

// contactSize is small, so that a first contact shows set-up and not bandwidth.
const contactSize = 4096

// await serves the transport until a condition holds or the timeout passes.
func (r *runner) await(holds func() bool) (inTime bool, err error) {
	began := clock.Now()
	r.busyUntil(r.now())
	for {
		if err := r.progress(); err != nil {
			return false, err
		}
		if holds() {
			return true, nil
		}
		left := clock.Left(began, r.timeout)
		if left < 0 {
			return false, nil
		}
		if r.spin {
			clock.Yield()
		} else {
			r.agent.Wait(left)
		}
	}
}

// A route is a peer, with an operation and a pair of memories.
type route struct {
	peer          int
	op            transport.Op
	local, remote memory.Kind
}

// makeFirstContacts times one transfer on each route that the rank will use.
func (r *runner) makeFirstContacts() (contacts []control.Contact, err error) {
	takes := make(map[route]time.Duration)
	for i, s := range r.steps {
		for j, flow := range s.Flows {
			way := route{flow.Peer, s.Op, s.Local, s.Remote}
			if _, seen := takes[way]; seen {
				continue
			}
			took, warm, err := r.contact(*s.Step, flow)
			if err != nil {
				return nil, err
			}
			takes[way] = warm
			contacts = append(contacts, control.Contact{Step: i, Flow: j, Took: took, Warm: warm})
		}
	}
	return contacts, r.prepareWarmUps(takes)
}

// contact returns the time of the first transfer, and the median of the next few.
func (r *runner) contact(s plan.Step, flow plan.Flow) (first, warm time.Duration, err error) {
	s.Segmentation, flow.Bytes = plan.Segmentation{}, min(flow.Bytes, contactSize)
	batch, err := r.agent.Prepare(s.Op, []transport.Transfer{s.Transfer(flow)})
	if err != nil {
		return 0, 0, err
	}
	var times [4]time.Duration
	for i := range times {
		began := clock.Now()
		if err := batch.Post(0); err != nil {
			return 0, 0, err
		}
		if err := r.awaitBatch(batch, s.Op, flow); err != nil {
			return 0, 0, err
		}
		times[i] = batch.Finished(0) - began
	}
	later := times[1:]
	slices.Sort(later)
	return times[0], later[len(later)/2], r.openConnections(&s, flow)
}

// openConnections has as many transfers in flight on a route as the run can, since
// each takes a connection of its own, and some transports connect on first use.
func (r *runner) openConnections(s *plan.Step, flow plan.Flow) (err error) {
	if r.plan.Depth.Flows <= 1 {
		return nil
	}
	batches := make([]transport.Batch, r.plan.Depth.Flows)
	for i := range batches {
		batches[i], err = r.agent.Prepare(s.Op, []transport.Transfer{s.Transfer(flow)})
		if err != nil {
			return err
		}
	}
	for _, batch := range batches {
		if err := batch.Post(0); err != nil {
			return err
		}
	}
	for _, batch := range batches {
		if err := r.awaitBatch(batch, s.Op, flow); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) awaitBatch(batch transport.Batch, op transport.Op, flow plan.Flow) error {
	inTime, err := r.await(batch.Done)
	if err == nil && !inTime {
		err = r.timedOut(batch, op, []plan.Flow{flow})
	}
	return err
}

// notificationCost is how long a notification to one peer takes.
type notificationCost struct{ send, roundTrip time.Duration }

// calibrate finds how far ahead this rank must set the start of each unit
// that it leads. It also uses each way that a notification will go, since some
// transports connect on first use.
func (r *runner) calibrate() error {
	costs := map[int]notificationCost{r.rank: {}}
	for _, peer := range r.plan.Peers {
		if peer != r.rank {
			var err error
			costs[peer], err = r.measureNotifications(peer)
			if err != nil {
				return err
			}
		}
	}
	for i, s := range r.steps {
		if s.Lead == nil {
			continue
		}
		var sending, slowest time.Duration
		for _, rank := range slices.Concat(s.Lead.Initiators, s.Lead.Sources, s.Lead.StorageRanks) {
			sending, slowest = sending+costs[rank].send, max(slowest, costs[rank].roundTrip)
		}
		// Four times the one-way trip leaves room for a slow one.
		margin := sending + 2*slowest
		r.scheduler.SetMargin(i, margin)
		r.margin = max(r.margin, margin)
	}
	return nil
}

func (r *runner) measureNotifications(peer int) (notificationCost, error) {
	var sends, trips [7]time.Duration
	for i := range trips {
		began := clock.Now()
		if err := r.ping(peer, kindPing); err != nil {
			return notificationCost{}, err
		}
		sends[i] = clock.Now() - began
		if err := r.awaitEcho(peer); err != nil {
			return notificationCost{}, err
		}
		trips[i] = clock.Now() - began
	}
	slices.Sort(sends[:])
	slices.Sort(trips[:])
	return notificationCost{sends[len(sends)/2], trips[len(trips)/2]}, nil
}

func (r *runner) ping(peer int, kind uint32) error {
	r.echoedAt = 0
	return r.agent.Notify(peer, transport.Notification{From: int32(r.rank), Kind: kind})
}

func (r *runner) awaitEcho(peer int) error {
	inTime, err := r.await(func() bool { return r.echoedAt != 0 })
	if err == nil && !inTime {
		err = fmt.Errorf("rank %d did not answer within %v; check the path to it, or raise --timeout", peer, r.timeout)
	}
	return err
}
