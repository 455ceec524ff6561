package coordinator

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/host"
)

// A claim is the clock that a rank names, and the offset that it finds, ± 10.
type claim struct {
	id     string
	offset time.Duration
}

func onClocks(claims ...claim) *Coordinator {
	c := &Coordinator{membership: &membership{}, plan: &plan.Plan{Ranks: make([]plan.Rank, len(claims))}}
	for rank, claim := range claims {
		m := &member{Hello: control.Hello{Rank: rank, Host: host.Facts{Clock: claim.id}}}
		c.members = append(c.members, m)
		c.clocks.assign(m, clock.Estimate{Offset: claim.offset, Bound: 10}, "head")
	}
	return c
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (c *Coordinator) offsets() (offsets []time.Duration) {
	for _, m := range c.members {
		_, estimate := c.clocks.of(m)
		offsets = append(offsets, estimate.Offset)
	}
	return offsets
}

func TestRanksShareAnEstimateUnlessTheyAreClones(t *testing.T) {
	c := onClocks(claim{"head", 7}, claim{"a", 500}, claim{"a", 515}, claim{"b", 505}, claim{"a", 900}, claim{"head", 11})
	expect(t, "offsets", c.offsets(), []time.Duration{0, 500, 500, 505, 900, 11})
	expect(t, "uncertainty within a clock", c.boundsOf([]int{1, 2}).between(), 0)
	expect(t, "uncertainty against the coordinator", c.boundsOf([]int{0, 1, 2}).between(), 10)
	expect(t, "uncertainty between hosts", c.boundsOf([]int{0, 1, 3, 4}).between(), 20)

	c.clocks.onBeat(c.members[1], clock.Estimate{Offset: 503, Bound: 4}, 0)
	c.clocks.onBeat(c.members[2], clock.Estimate{Offset: 510, Bound: 4}, 0)
	expect(t, "offsets after the heartbeats", c.offsets()[1:3], []time.Duration{503, 503})
}

func TestACloneThatDriftsAwayGetsItsOwnEstimate(t *testing.T) {
	c := onClocks(claim{"head", 0}, claim{"head", 0})
	drifted := clock.Estimate{Offset: 100, Bound: 10}
	for range mostConflicts {
		expect(t, "offset in doubt", c.clocks.onBeat(c.members[1], drifted, 0).Offset, 0)
	}
	expect(t, "offset", c.clocks.onBeat(c.members[1], drifted, 0).Offset, 100)
	expect(t, "uncertainty", c.boundsOf([]int{0, 1}).between(), 110)
}

func TestProbesKeepToTheWorkloadsConnections(t *testing.T) {
	c := onClocks(claim{"head", 0}, claim{"head", 0}, claim{"a", 50}, claim{"a", 50}, claim{"b", 90}, claim{"c", 200}, claim{"d", 300})
	for rank, peers := range map[int][]int{1: {3}, 2: {4}, 3: {1}, 4: {2}, 5: {6}, 6: {5}} {
		c.plan.Ranks[rank].Peers = peers
	}
	c.clocks.route(c.members, c.transportPeers())
	expect(t, "probers", c.clocks.probers(), [mostHops + 1][]int{{5, 6}, {3}, {4}})
	expect(t, "upstream ranks", []int{c.members[3].clock.upstream.Rank, c.members[4].clock.upstream.Rank}, []int{1, 2})

	c.clocks.onSync(c.members[3], clock.Estimate{Bound: 1, Missed: 70})
	expect(t, "uncertainty downstream of a miss", c.clocks.uncertainty(c.members[4].clock), 70)
}

func TestPostsOnOneClockShareAnOffset(t *testing.T) {
	c := onClocks(claim{"a", 500}, claim{"a", 500}, claim{"b", 900})
	posted := func(local, offset time.Duration) []control.Timing {
		return []control.Timing{{PostBegin: local + offset, PostEnd: local + offset + 1, Done: []time.Duration{local + offset + 9}, Offset: offset}}
	}
	replies := map[int]*control.Outcome{0: {Timings: posted(30, 500)}, 1: {Timings: posted(26, 504)}, 2: {Timings: posted(0, 900)}}
	for rank := range replies {
		c.plan.Ranks[rank].Steps = make([]plan.Step, 1)
	}
	c.alignTimings(plan.Range{End: 1}, replies)
	for rank, want := range [][]control.Timing{posted(30, 504), posted(26, 504), posted(0, 900)} {
		expect(t, "timing", replies[rank].Timings, want)
	}
}
