package predict

import (
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/transport"
)

// The bottlenecks that are not links.
const (
	ByLatency      = "latency"
	ByFragmentCost = "fragment cost"
)

// A transfer is a flow, a leg of a bounced flow or a storage job on its way over the links.
type transfer struct {
	step *step
	// flow indexes the step's Flows, or is aJob.
	flow int32
	// slot indexes the simulation's bounced flows, or is notBounced.
	slot int32
	// posted is when its initiator has paid for the last of its fragments.
	began, posted, latency time.Duration
}

const (
	aJob       = -1
	notBounced = -1
)

// An ending is when a transfer was done, and what it spent longest on.
type ending struct {
	at time.Duration
	limit
}

// A limit is a link, or another cause of delay.
type limit struct {
	link fabric.Link
	// cause is empty for a link.
	cause string
}

func (e *ending) keepLater(other ending) {
	if other.at > e.at {
		*e = other
	}
}

func (s *simulation) bottleneck(e ending) string {
	if e.at == 0 || e.cause != "" {
		return e.cause
	}
	return s.network.Name(e.link)
}

func (s *simulation) startFlows(u *unit, now time.Duration) {
	flows := 0
	for i := range u.steps {
		s.startStep(&u.steps[i], now)
		flows += len(u.steps[i].Flows)
	}
	s.underWay += flows
	u.run.Flows = slices.Grow(u.run.Flows, flows)
}

func (s *simulation) startStep(st *step, now time.Duration) {
	for i := range st.Flows {
		flow := &st.Flows[i]
		if st.Bounced(flow.Bytes) {
			s.startBounced(st, i, now)
			continue
		}
		src, dst := st.ends(i)
		posted := s.post(st, st.Fragments(flow.Bytes), now)
		s.route = s.network.Route(s.route[:0], src, dst)
		s.sharing.Start(transfer{st, int32(i), notBounced, now, posted, s.network.Latency(src, dst)}, float64(flow.Bytes), s.route)
	}
}

func (st *step) kinds() (src, dst memory.Kind) {
	if st.Op == transport.Read {
		return st.Remote, st.Local
	}
	return st.Local, st.Remote
}

func (st *step) ends(flow int) (src, dst int) {
	if st.Op == transport.Read {
		return st.Flows[flow].Peer, int(st.rank)
	}
	return int(st.rank), st.Flows[flow].Peer
}

// post returns when a step's rank will have paid for some more fragments.
func (s *simulation) post(st *step, fragments int64, now time.Duration) time.Duration {
	posted := &s.postedUntil[st.rank]
	if st.isBackground {
		posted = &s.postedUntil[len(s.plan.Ranks)+int(st.rank)]
	}
	*posted = after(max(*posted, now), times(fragments, s.network.FragmentCost()))
	return *posted
}

func (s *simulation) startJob(st *step, now time.Duration) (err error) {
	s.route, err = s.network.StorageRoute(s.route[:0], int(st.rank), st.job == storage.Write)
	if err == nil {
		s.underWay++
		s.sharing.Start(transfer{st, aJob, notBounced, now, now, s.network.StorageLatency()}, float64(st.Storage.Jobs[st.job].Bytes), s.route)
	}
	return err
}

// crossed ends a transfer whose last byte has had its turn on the links.
func (s *simulation) crossed(t transfer, link fabric.Link, now time.Duration) {
	if t.slot != notBounced {
		s.legCrossed(t, link, now)
		return
	}
	sent := max(now, t.posted)
	end := ending{after(sent, t.latency), limit{link: link}}
	if t.latency > sent-t.began {
		end.cause = ByLatency
	} else if t.posted > now {
		end.cause = ByFragmentCost
	}
	s.finish(t, end, now)
}

func (s *simulation) finish(t transfer, end ending, now time.Duration) {
	if t.step.isBackground {
		s.burstFlowDone(t.step.index, end.at)
		return
	}
	st, u := t.step, &s.units[t.step.Unit]
	s.underWay--
	s.finished++
	s.quietSince = now
	if t.flow == aJob {
		if u.run.Jobs[st.job] == nil {
			u.run.Jobs[st.job] = make([]summary.JobRun, 0, len(u.steps))
		}
		u.run.Jobs[st.job] = append(u.run.Jobs[st.job], summary.JobRun{Rank: int(st.rank), Begin: t.began, End: end.at})
		u.lastJob[st.job].keepLater(end)
	} else {
		u.run.Flows = append(u.run.Flows, summary.FlowRun{Flow: st.Flows[t.flow].Index, PostBegin: t.began, PostEnd: t.began, Done: end.at})
		u.lastFlow.keepLater(end)
	}
	switch {
	case s.ranks == nil:
		s.horizon = max(s.horizon, end.at)
		return
	case t.flow == aJob:
		s.ranks.Ranks[st.rank].JobDone(int(st.ofRank), st.job, end.at)
	default:
		s.ranks.Ranks[st.rank].FlowDone(int(st.ofRank), int(t.flow), end.at)
	}
	s.act(now)
}
