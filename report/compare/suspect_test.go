package compare_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSuspectsAreTheFewestCauses(t *testing.T) {
	for name, c := range map[string]struct {
		slow slowdown
		want []string
	}{
		"receiver": {slowedIf(4, func(_, _, dst int) bool { return dst == 3 }), []string{"receiver 3 x4"}},
		"sender":   {slowedIf(2, func(_, src, _ int) bool { return src == 1 }), []string{"sender 1 x2"}},
		"pair":     {slowedIf(3, func(_, src, dst int) bool { return src == 5 && dst == 2 }), []string{"pair 5 x3"}},
		"host":     {slowedIf(2, func(_, src, dst int) bool { return src/2 == 2 || dst/2 == 2 }), []string{"host 4 x2"}},
		"one pattern's receiver": {
			slowedIf(2, func(pattern, _, dst int) bool { return pattern == 2 && dst == 0 }), []string{"receiver 0 x2"},
		},
		"two pairs into one rank": {
			func(_, src, dst int) float64 {
				return max(1, map[[2]int]float64{{0, 7}: 3, {1, 7}: 2}[[2]int{src, dst}])
			},
			[]string{"pair 0 x3", "pair 1 x2"},
		},
		"a receiver and a lesser sender": {
			func(_, src, dst int) float64 { return max(1, map[int]float64{6: 5}[dst], map[int]float64{1: 2}[src]) },
			[]string{"receiver 6 x5", "sender 1 x2"},
		},
		"an uplink": {slowedIf(3, func(_, src, dst int) bool { return src/4 != dst/4 }), []string{"uplink 0 x3"}},
		"two hosts": {
			slowedIf(2, func(_, src, dst int) bool { return src/4 == 0 || dst/4 == 0 }), []string{"host 0 x2", "host 2 x2"},
		},
		"nobody": {unchanged, nil},
	} {
		sim := newSimulator()
		sim.ranks = 8
		var got []string
		for _, s := range mustCompare(t, sim.baselines(1), sim.run(c.slow)).Suspects {
			got = append(got, fmt.Sprintf("%s %d x%v", s.Kind, s.Rank, math.Round(s.Slowdown)))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestNobodyIsBlamedForWhatSlowsEveryone(t *testing.T) {
	sim := newSimulator()
	sim.ranks = 8
	result := mustCompare(t, sim.baselines(1), sim.run(everything(2)))
	if len(result.Suspects) != 0 || result.CommonSlowdown == nil || math.Abs(*result.CommonSlowdown-2) > 0.1 {
		t.Errorf("suspects %+v, and in common %v", result.Suspects, result.CommonSlowdown)
	}
	result = mustCompare(t, sim.baselines(1), sim.run(func(_, _, dst int) float64 { return max(2, map[int]float64{3: 6}[dst]) }))
	if len(result.Suspects) != 1 || result.Suspects[0].Rank != 3 || math.Abs(result.Suspects[0].Slowdown-6) > 0.2 {
		t.Errorf("suspects %+v", result.Suspects)
	}
}

func TestAPortThatDelaysAcknowledgementsIsStillAReceiver(t *testing.T) {
	sim := newSimulator()
	next := sim.run(func(_, src, dst int) float64 { return max(1, map[int]float64{3: 2}[dst], map[int]float64{3: 2.1}[src]) })
	for i := range next.Report.Ranks {
		next.Report.Ranks[i].Host = fmt.Sprint("own", i)
	}
	got := mustCompare(t, sim.baselines(1), next).Suspects
	if len(got) != 2 || got[0].Kind != "receiver" || got[1].Kind != "sender" || got[0].Rank != 3 || got[1].Rank != 3 {
		t.Errorf("suspects %+v", got)
	}
}

func TestAHostThatHasEveryRankComesAfterASlowerRank(t *testing.T) {
	sim := newSimulator()
	next := sim.run(func(_, _, dst int) float64 { return max(2, map[int]float64{3: 4}[dst]) })
	for i := range next.Report.Ranks {
		next.Report.Ranks[i].Host = "only"
	}
	got := mustCompare(t, sim.baselines(1), next).Suspects
	if len(got) != 2 || got[0].Kind != "receiver" || got[1].Host != "only" || math.Abs(got[1].Slowdown-2) > 0.1 {
		t.Errorf("suspects %+v", got)
	}
}

func TestASlowdownUnderLoadIsNotHiddenByASmallIsolatedOne(t *testing.T) {
	sim := newSimulator()
	next := sim.run(slowedIf(1.1, func(pattern, src, dst int) bool { return pattern == 0 && src == 0 && dst == 1 }))
	loaded := sim.run(slowedIf(5, func(_, _, dst int) bool { return dst == 3 })).Report.Patterns[1]
	p := &next.Report.Patterns[1]
	p.LatencyMs = loaded.LatencyMs
	for i := range p.Flows {
		p.Flows[i].LatencyMs = loaded.Flows[i].LatencyMs
	}
	got := mustCompare(t, sim.baselines(1), next).Suspects
	if len(got) == 0 || got[0].Message[:24] != "some traffic into rank 3" {
		t.Errorf("suspects %+v", got)
	}
}

func TestAnUplinkHasItsRanksAndHosts(t *testing.T) {
	sim := newSimulator()
	sim.ranks = 12
	behind := func(rank int) bool { return rank/4 == 1 }
	got := mustCompare(t, sim.baselines(1), sim.run(slowedIf(2, func(_, src, dst int) bool { return behind(src) != behind(dst) }))).Suspects
	if len(got) != 1 || fmt.Sprint(got[0].Kind, got[0].Ranks, got[0].Hosts) != "uplink[4 5 6 7] [node2 node3]" {
		t.Errorf("suspects %+v", got)
	}
}

func TestAPairThatOnlyWaitsBehindASlowPortIsNotBlamed(t *testing.T) {
	sim := newSimulator()
	next := sim.run(slowedIf(3, func(pattern, _, dst int) bool { return pattern == 0 && dst == 3 }))
	loaded, p := sim.run(slowedIf(3, func(_, src, dst int) bool { return src == 0 && dst == 1 })).Report.Patterns[1], &next.Report.Patterns[1]
	p.LatencyMs = loaded.LatencyMs
	for i := range p.Flows {
		p.Flows[i].LatencyMs = loaded.Flows[i].LatencyMs
	}
	if got := mustCompare(t, sim.baselines(1), next).Suspects; len(got) != 1 || got[0].Kind != "receiver" || got[0].Rank != 3 {
		t.Errorf("suspects %+v", got)
	}
}
