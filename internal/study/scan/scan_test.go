package scan

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

var largeScans = flag.Uint64("large-scans", 3, "how many clusters of 4,096 ranks to scan")

const twoLeaves = "ranks_per_leaf: 4, oversubscription: 1"

func near(got *float64, want float64) bool {
	return got != nil && math.Abs(*got/want-1) <= 0.01
}

func TestErrorRatesOnEightHosts(t *testing.T) {
	falseAlarms, caught := 0, 0
	for seed := range uint64(200) {
		if newModel(t, seed, 8, 1, twoLeaves).scan(Options{}).Verdict != report.Healthy {
			falseAlarms++
		}
		m, rank, kind := newModel(t, seed, 8, 1, twoLeaves), int(seed%8), int(seed/8%2)
		m.slow(0.85, "rank %d %s", rank, []string{"in", "out"}[kind])
		if r := m.scan(Options{}); len(r.Suspects) > 0 && r.Suspects[0].Rank == rank && r.Suspects[0].Kind == []string{"receiver", "sender"}[kind] {
			caught++
		}
	}
	if falseAlarms > 4 || caught < 192 {
		t.Errorf("of 200, %d healthy clusters were faulty, and %d slow ports were named first", falseAlarms, caught)
	}
}

func TestThreeFaultsBehindTwoLeaves(t *testing.T) {
	for port := range 8 {
		for host := range 8 {
			for _, uplink := range []float64{0.125, 0.25, 0.5} {
				if port == host {
					continue
				}
				m := newModel(t, uint64(8*port+host), 8, 1, twoLeaves)
				m.slow(0.6, "rank %d in", port)
				m.slowHost(0.5, host)
				m.slowUplink(uplink, 0)
				t.Run(fmt.Sprintf("port %d, host %d, uplink %g", port, host, uplink), func(t *testing.T) {
					// Two leaves have one border, and either side names it.
					r, side := m.scan(Options{}), "uplink 0-3"
					if slices.Contains(causes(r), "uplink 4-7") {
						side = "uplink 4-7"
					}
					expectCauses(t, r, fmt.Sprint("receiver ", port), fmt.Sprint("host node", host), side)
				})
			}
		}
	}
}

func TestASuspectHasItsFigures(t *testing.T) {
	m := newModel(t, 1, 8, 1, twoLeaves)
	m.flowNoise, m.sampleNoise = 0, 0
	m.slow(0.5, "rank 5 out")
	m.slowUplink(0.25, 1)
	r := m.scan(Options{})
	expectCauses(t, r, "sender 5", "uplink 0-3")
	for _, s := range r.Suspects {
		want := map[string][3]float64{"sender": {200, 400, 2}, "uplink": {400, 1600, 4}}[s.Kind]
		if !near(s.MeasuredGbps, want[0]) || !near(s.ExpectedGbps, want[1]) || !near(s.Slowdown, want[2]) {
			t.Errorf("%s: %v of %v Gbit/s, %v times slower", s.Message, *s.MeasuredGbps, *s.ExpectedGbps, *s.Slowdown)
		}
	}
	typical := r.Scan.Scopes[0]
	if !near(typical.Gbps, 400) || !near(typical.IsolatedGbps, 400) || !near(typical.SlowBelowGbps, 372) || !near(typical.LatencyMs, 0.005) {
		t.Errorf("a typical flow is %+v", typical)
	}
	if r.Suspects[0].Kind != "uplink" || !slices.Equal(r.Scan.BadHosts, []string{"node5"}) || len(r.Warnings) > 0 {
		t.Errorf("the first suspect is %+v, with the bad hosts %v and %v", r.Suspects[0], r.Scan.BadHosts, r.Warnings)
	}
}

func slowPair(src, dst int, factor float64) func(int, int, *[2]time.Duration, *summary.PairOutcome, int) {
	return func(from, to int, times *[2]time.Duration, _ *summary.PairOutcome, _ int) {
		if from == src && to == dst {
			times[0] = time.Duration(float64(times[0]) / factor)
		}
	}
}

func unreachableIf(cut func(a, b int) bool) func(int, int, *[2]time.Duration, *summary.PairOutcome, int) {
	return func(from, to int, _ *[2]time.Duration, outcome *summary.PairOutcome, _ int) {
		if cut(from, to) {
			outcome.Failure = "timed out"
		}
	}
}

func TestEachKindOfFault(t *testing.T) {
	const railLeaves = "rails: true, ranks_per_leaf: 4, oversubscription: 1"
	for name, c := range map[string]struct {
		hosts, perHost int
		keys           string
		allPairs       bool
		fault          func(*model)
		want           []string
	}{
		"one of three hosts":  {3, 1, "", false, func(m *model) { m.slowHost(0.5, 0) }, []string{"host node0"}},
		"an odd one out":      {7, 1, "", false, func(m *model) { m.slow(0.8, "rank 6 in") }, []string{"receiver 6"}},
		"a port both ways":    {4, 8, "", false, func(m *model) { m.slow(0.5, "rank 9 in"); m.slow(0.5, "rank 9 out") }, []string{"receiver 9", "sender 9"}},
		"a port of two hosts": {2, 8, "", false, func(m *model) { m.slow(0.5, "rank 11 in") }, []string{"receiver 11"}},
		"a host of eight":     {6, 8, "", false, func(m *model) { m.slowHost(0.7, 4) }, []string{"host node4"}},
		"a host, inwards":     {6, 2, "", false, func(m *model) { m.slow(0.7, "rank 2 in"); m.slow(0.7, "rank 3 in") }, []string{"host node1"}},
		"an NVLink":           {3, 8, "", false, func(m *model) { m.slow(0.5, "rank 13 out within host") }, []string{"sender 13"}},
		"all NVLinks of a host": {4, 4, "", false, func(m *model) {
			for rank := 4; rank < 8; rank++ {
				m.slow(0.5, "rank %d out within host", rank)
			}
		}, []string{"host node1"}},
		"a pair":                {8, 1, "", false, func(m *model) { m.alter = slowPair(6, 2, 0.5) }, []string{"pair 6>2"}},
		"any pair":              {9, 2, "", true, func(m *model) { m.alter = slowPair(3, 14, 0.8) }, []string{"pair 3>14"}},
		"an uplink, all pairs":  {8, 1, twoLeaves, true, func(m *model) { m.slowUplink(0.5, 0) }, []string{"uplink 0-3"}},
		"an uplink, one way":    {16, 1, twoLeaves, false, func(m *model) { m.slow(0.5, "leaf 2 down") }, []string{"uplink 8-11"}},
		"two uplinks of four":   {16, 1, twoLeaves, false, func(m *model) { m.slowUplink(0.5, 1); m.slowUplink(0.3, 3) }, []string{"uplink 4-7", "uplink 12-15"}},
		"leaves of five":        {20, 1, "ranks_per_leaf: 5, oversubscription: 1", false, func(m *model) { m.slowUplink(0.3, 1) }, []string{"uplink 5-9"}},
		"leaves of three":       {6, 1, "ranks_per_leaf: 3, oversubscription: 3", false, func(*model) {}, []string{"uplink 0-2"}},
		"a top-of-rack leaf":    {16, 4, "ranks_per_leaf: 16, oversubscription: 1", false, func(m *model) { m.slowUplink(0.5, 2) }, []string{"uplink 32-47"}},
		"one rail's leaf":       {16, 2, railLeaves, false, func(m *model) { m.slowUplink(0.5, 3) }, []string{"uplink 9,11,13,15"}},
		"every uplink":          {16, 1, "ranks_per_leaf: 4, oversubscription: 2", false, func(*model) {}, []string{"uplink 0-3", "uplink 4-7", "uplink 8-11", "uplink 12-15"}},
		"a host under its load": {8, 4, twoLeaves, false, func(m *model) { m.slowUplink(0.5, 5) }, []string{"host node5"}},
		"leaves that alternate": {8, 1, twoLeaves, false, func(m *model) { m.place = []int{0, 4, 1, 5, 2, 6, 3, 7}; m.slowUplink(0.25, 0) }, []string{"uplink 0,2,4,6"}},
		"leaves of six":         {24, 1, "ranks_per_leaf: 6, oversubscription: 1", false, func(m *model) { m.slowUplink(0.5, 0) }, []string{"uplink 0-5"}},
		"leaves of ten":         {40, 2, "ranks_per_leaf: 20, oversubscription: 1", false, func(m *model) { m.slowUplink(0.5, 1) }, []string{"uplink 20-39"}},
		"the first third":       {60, 1, "ranks_per_leaf: 20, oversubscription: 1", false, func(m *model) { m.slowUplink(0.25, 0) }, []string{"uplink 0-19"}},
		"the middle third":      {60, 1, "ranks_per_leaf: 20, oversubscription: 1", false, func(m *model) { m.slowUplink(0.5, 1) }, []string{"uplink 20-39"}},
		"most senders": {8, 1, "", false, func(m *model) {
			for rank := range 5 {
				m.slow(0.5, "rank %d out", rank)
			}
		}, []string{"sender 0", "sender 1", "sender 2", "sender 3", "sender 4"}},
		"a port behind a shared limit": {8, 4, "ranks_per_leaf: 4, oversubscription: 2", false, func(m *model) { m.slow(0.55, "rank 21 in") }, []string{"receiver 21"}},
		"a whole rail": {8, 2, "", false, func(m *model) {
			for host := range 8 {
				m.slow(0.5, "rank %d in", 2*host+1)
			}
		}, []string{"uplink 1,3,5,7,9,11,13,15"}},
		"no network": {4, 2, "", false, func(m *model) { m.alter = unreachableIf(func(a, b int) bool { return a/2 != b/2 }) }, []string{"uplink 0-7"}},
		"a dead port of two hosts": {2, 8, "", false, func(m *model) {
			m.alter = unreachableIf(func(a, b int) bool { return a == 11 && b < 8 })
		}, []string{"receiver 11", "sender 11"}},
		"a dead port on a rail of its own": {5, 1, "", false, func(m *model) {
			m.ranks[4].Host, m.alter = "node3", unreachableIf(func(a, b int) bool { return a == 4 && b != 3 })
		}, []string{"receiver 4", "sender 4"}},
		"a sender that corrupts at times": {8, 1, "", false, func(m *model) {
			m.alter = func(src, dst int, _ *[2]time.Duration, outcome *summary.PairOutcome, step int) {
				outcome.Corrupt[step] = src == 7 && dst%2 == 0
			}
		}, []string{"sender 7"}},
		"five and three":        {8, 1, "ranks_per_leaf: 5, oversubscription: 1", false, func(m *model) { m.slowUplink(0.4, 1) }, []string{"uplink 5-7"}},
		"the middle of three":   {9, 1, "ranks_per_leaf: 3, oversubscription: 1", false, func(m *model) { m.slowUplink(0.75, 1) }, []string{"uplink 3-5"}},
		"three uplinks of four": {12, 1, "ranks_per_leaf: 4, oversubscription: 2", false, func(*model) {}, []string{"uplink 0-3", "uplink 4-7", "uplink 8-11"}},
		"all of 3x3, as a half": {9, 1, "ranks_per_leaf: 3, oversubscription: 2", false, func(*model) {}, []string{"uplink 0-3"}},
		"all of 4x6, as a half": {24, 1, "ranks_per_leaf: 6, oversubscription: 2", false, func(*model) {}, []string{"uplink 0-11"}},
		"a far port": {8, 1, "", false, func(m *model) {
			m.alter = func(_, dst int, times *[2]time.Duration, _ *summary.PairOutcome, _ int) {
				if dst == 2 {
					times[1] += 80 * time.Microsecond
				}
			}
		}, []string{"receiver 2"}},
		"a cut pair": {8, 1, "", false, func(m *model) { m.alter = unreachableIf(func(a, b int) bool { return a == 2 && b == 3 }) }, []string{"pair 2>3"}},
		"a dead host and a slow port": {8, 1, "", false, func(m *model) {
			m.alter = unreachableIf(func(a, _ int) bool { return a == 1 })
			m.slow(0.8, "rank 0 in")
		}, []string{"host node1", "receiver 0"}},
		"a corrupting sender": {8, 2, "", false, func(m *model) {
			m.alter = func(src, _ int, _ *[2]time.Duration, outcome *summary.PairOutcome, step int) {
				outcome.Corrupt[step] = src == 7
			}
		}, []string{"sender 7"}},
		"rails that do not meet": {2, 4, "", false, func(m *model) {
			m.alter = unreachableIf(func(a, b int) bool { return a/4 != b/4 && a%4 != b%4 })
			m.slow(0.5, "rank 6 in")
		}, []string{"pair 2>6"}},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := uint64(0); seed < 10 && !t.Failed(); seed++ {
				m := newModel(t, seed, c.hosts, c.perHost, c.keys)
				c.fault(m)
				expectCauses(t, m.scan(Options{AllPairs: c.allPairs}), c.want...)
			}
		})
	}
}

func TestALeafWhoseRanksAreScattered(t *testing.T) {
	for seed := range uint64(10) {
		m := newModel(t, seed, 256, 1, "ranks_per_leaf: 16, oversubscription: 1")
		m.place = m.random.Perm(256)
		m.slowUplink(0.125, 0)
		var behind []int
		for rank, place := range m.place {
			if place < 16 {
				behind = append(behind, rank)
			}
		}
		expectCauses(t, m.scan(Options{}), "uplink "+text.Ranges(behind))
	}
}

func TestFloors(t *testing.T) {
	const hosts = 6
	withNICs := func(gbps float64) func(*model, *Options) {
		return func(m *model, _ *Options) {
			for rank := range m.ranks {
				m.ranks[rank].NICs = []report.NIC{{Name: "mlx5_0:1", RateGbps: &gbps}}
			}
		}
	}
	withFile := func(file string) func(*model, *Options) {
		return func(_ *model, o *Options) { o.Network = parseNetwork(t, file, hosts) }
	}
	for name, c := range map[string]struct {
		setUp func(*model, *Options)
		gbps  float64
		want  report.Verdict
	}{
		"a flag that is met":    {func(_ *model, o *Options) { o.MinRate = 300e9 / 8 }, 300, report.Healthy},
		"a flag that is missed": {func(_ *model, o *Options) { o.MinRate = 450e9 / 8 }, 450, report.Faulty},
		"NICs as fast":          {withNICs(400), 300, report.Healthy},
		"faster NICs":           {withNICs(800), 600, report.Faulty},
		"the flag beats NICs":   {func(m *model, o *Options) { withNICs(800)(m, o); o.MinRate = 100e9 / 8 }, 100, report.Healthy},
		"a file as fast":        {withFile("nic: 400Gbit"), 300, report.Healthy},
		"a faster file":         {withFile("nic: 800Gbit"), 600, report.Faulty},
	} {
		m, o := newModel(t, 3, hosts, 1, ""), Options{}
		c.setUp(m, &o)
		r := m.scan(o)
		if floor := r.Scan.Scopes[0].Floor; r.Verdict != c.want || len(r.Suspects) > 0 || !near(&floor.Gbps, c.gbps) {
			t.Errorf("%s: %s, with %v and the floor %+v", name, r.Verdict, causes(r), floor)
		}
	}
}

func TestEachScopeHasItsFloor(t *testing.T) {
	m := newModel(t, 1, 2, 2, "")
	for rank := range 4 {
		m.slow(0.02, "rank %d in within host", rank)
	}
	if r := m.scan(Options{MinRate: 350e9 / 8}); r.Verdict != report.Faulty || r.Scan.Scopes[0].IsEvenlySlow() || !r.Scan.Scopes[1].IsEvenlySlow() {
		t.Errorf("%s, with %+v", r.Verdict, r.Scan.Scopes)
	}
}

func TestAFabricFileThatEveryFlowSharesBy(t *testing.T) {
	const design = "ranks_per_leaf: 4, oversubscription: 2"
	m := newModel(t, 1, 8, 4, design)
	described := Options{Network: m.network}
	if r := m.scan(described); r.Verdict != report.Healthy {
		t.Errorf("a cluster that is as described has %v and %+v", causes(r), r.Scan.Scopes[0].Floor)
	}
	r := m.scan(Options{Network: newModel(t, 1, 8, 4, twoLeaves).network})
	if floor := r.Scan.Scopes[0].Floor; r.Verdict != report.Faulty || floor.Met || !floor.InRound {
		t.Errorf("a cluster that should not be oversubscribed is %s, with %+v", r.Verdict, floor)
	}
	m.slowUplink(0.55, 1)
	expectCauses(t, m.scan(described), "host node1")
}

func TestAFabricFileOfOtherHostsIsRefused(t *testing.T) {
	for name, hostOf := range map[string]func(rank int) int{"cyclic": func(rank int) int { return rank % 2 }, "smaller": func(rank int) int { return rank }} {
		m := newModel(t, 1, 2, 2, "")
		for rank := range m.ranks {
			m.ranks[rank].Host = fmt.Sprint(hostOf(rank))
		}
		if err := New(Options{Network: m.network}).Run(t.Context(), m.ranks, nil); !errors.Is(err, ErrOtherHosts) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRandomClustersGetASoundVerdict(t *testing.T) {
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 1))
		hosts, perHost := 2+random.IntN(9), 1+random.IntN(3)
		m := newModel(t, seed, hosts, perHost, fmt.Sprintf("ranks_per_leaf: %d, oversubscription: %d", perHost*(1+random.IntN(4)), 1+random.IntN(2)))
		o := Options{AllPairs: random.IntN(4) == 0, MinRate: float64(random.IntN(2)) * 40e9}
		switch random.IntN(3) {
		case 0:
			o.Network = m.network
		case 1:
			for rank := range m.ranks {
				m.ranks[rank].Host = fmt.Sprint("node", random.IntN(hosts))
			}
		}
		chance := func() float64 { return []float64{0, 0, 0.02, 0.3}[random.IntN(4)] }
		loses, damages, slows, broken := chance(), chance(), chance(), false
		m.flowNoise = chance()
		m.alter = func(_, _ int, times *[2]time.Duration, outcome *summary.PairOutcome, step int) {
			if random.Float64() < loses {
				outcome.Failure = "timed out"
			}
			if outcome.Corrupt[step] = random.Float64() < damages; random.Float64() < slows {
				times[random.IntN(2)] *= 10
			}
			broken = broken || outcome.Corrupt[step]
		}
		r := m.scan(o)
		if (broken || len(r.Scan.Failures) > 0) && r.Verdict != report.Faulty {
			t.Errorf("seed %d: bytes were lost or wrong, and the verdict is %s", seed, r.Verdict)
		}
		for _, s := range r.Suspects {
			if s.Symptom == report.LowBandwidth && !(*s.MeasuredGbps < *s.ExpectedGbps) {
				t.Errorf("seed %d: %s", seed, s.Message)
			}
		}
	}
}

func TestAPortUnderTheFlagIsNamedThoughNearItsPeers(t *testing.T) {
	m := newModel(t, 1, 8, 1, "")
	m.flowNoise, m.sampleNoise = 0, 0
	m.slow(0.95, "rank 4 in")
	expectCauses(t, m.scan(Options{}))
	expectCauses(t, m.scan(Options{MinRate: 390e9 / 8}), "receiver 4")
}

func TestAFabricFileExcusesWhatItDescribes(t *testing.T) {
	const design = "ranks_per_leaf: 4, oversubscription: 2, overrides: [{ranks: 9, nic: 200Gbit}]"
	described := Options{Network: parseNetwork(t, "{nic: 400Gbit, "+design+"}", 16)}
	if r := newModel(t, 1, 16, 1, design).scan(described); r.Verdict != report.Healthy {
		t.Errorf("a cluster that is as described has %v", causes(r))
	}
	sixes := newModel(t, 1, 24, 1, "ranks_per_leaf: 6, oversubscription: 2")
	expectCauses(t, sixes.scan(Options{Network: parseNetwork(t, "{nic: 400Gbit, ranks_per_leaf: 6, oversubscription: 1}", 24)}),
		"uplink 0-5", "uplink 6-11", "uplink 12-17", "uplink 18-23")
	m := newModel(t, 1, 16, 1, design)
	m.slowUplink(0.5, 1)
	m.slow(0.6, "rank 14 in")
	expectCauses(t, m.scan(described), "uplink 4-7", "receiver 14")
}

func TestEvidence(t *testing.T) {
	m := newModel(t, 1, 4, 1, "")
	for rank := range m.ranks {
		m.ranks[rank].NICs = []report.NIC{{Name: "mlx5_0:1", RateGbps: new(400.0), PCIeLink: &report.PCIeLink{Generation: 5, Width: 16, MaxGeneration: 5, MaxWidth: 16}}}
		m.ranks[rank].GPU = &report.GPU{UUID: fmt.Sprint("GPU-", rank), PCIeLink: &report.PCIeLink{Generation: 1, Width: 16, MaxGeneration: 5, MaxWidth: 16}}
	}
	m.ports = []report.RDMAPort{
		{Host: "node1", Device: "mlx5_0", Port: 1, Workload: &report.RDMACounters{Retransmits: new(int64(99))}},
		{Host: "node2", Device: "mlx5_0", Port: 1, Workload: &report.RDMACounters{Retransmits: new(int64(7))}, Isolated: &report.RDMACounters{RxDiscards: new(int64(1))}},
	}
	bad := &m.ranks[2]
	bad.GPU.PCIeLink.Width, bad.NICs[0].PCIeLink.Generation, *bad.NICs[0].RateGbps = 8, 4, 200
	m.slow(0.5, "rank 2 out")
	m.alter = func(src, _ int, _ *[2]time.Duration, outcome *summary.PairOutcome, step int) {
		if src == 2 {
			outcome.Paths[step] = "staged"
		}
	}
	r := m.scan(Options{})
	expectCauses(t, r, "sender 2")
	want := `its path is staged, and that of its peers is rdma
the GPU of rank 2 has a PCIe link of x8, and can do x16
mlx5_0:1 has a PCIe link of Gen4 x16, and can do Gen5 x16
mlx5_0:1 has a port rate of 200 Gbit/s, and most ports have 400
mlx5_0:1 counted 7 retransmits and 1 discard during the scan`
	if s := r.Suspects[0]; strings.Join(s.Evidence, "\n") != want || s.Host != "node2" || s.GPU != "GPU-2" || s.NIC != "mlx5_0:1" {
		t.Errorf("the suspect is %+v", s)
	}
}

func TestWhatCannotBeJudgedIsSaid(t *testing.T) {
	noisy := newModel(t, 1, 8, 1, "")
	noisy.sampleNoise = 0.15
	for code, m := range map[string]*model{
		"scan-no-peers": newModel(t, 1, 2, 1, ""), "scan-noisy": noisy,
		"scan-shared-limit": newModel(t, 1, 4, 4, "ranks_per_leaf: 4, oversubscription: 4"),
	} {
		if r := m.scan(Options{}); r.Verdict != report.Healthy || !slices.Contains(warningCodes(r), code) {
			t.Errorf("%s: %v, with the warnings %v", code, causes(r), r.Warnings)
		}
	}
	if r := newModel(t, 1, 4, 1, "").scan(Options{Size: 4}); !slices.Contains(warningCodes(r), "scan-small-size") {
		t.Errorf("four bytes give the warnings %v", r.Warnings)
	}
	many := newModel(t, 1, 16, 1, "")
	many.alter = func(src, dst int, times *[2]time.Duration, _ *summary.PairOutcome, _ int) {
		if src == 0 && dst%2 == 1 {
			times[0] *= 2
		}
	}
	if r := many.scan(Options{AllPairs: true}); r.Verdict != report.Faulty || !slices.Contains(warningCodes(r), "scan-unconfirmed") {
		t.Errorf("eight bad pairs of one rank give %v, with the warnings %v", causes(r), r.Warnings)
	}
}

func TestDriftDuringTheRetestsIsNoFault(t *testing.T) {
	m, calls := newModel(t, 1, 16, 1, ""), 0
	m.alter = func(_, _ int, times *[2]time.Duration, _ *summary.PairOutcome, _ int) {
		// The first round is slow, and so is all that follows the controls.
		const round, discover, controls = 16, 8 * 16, 2 * controlPairs
		if calls++; calls <= round || calls > discover+controls {
			times[0] = times[0] * 3 / 2
		}
	}
	if r := m.scan(Options{Size: LargestSize}); r.Verdict != report.Healthy || r.Scan.Retests == 0 || r.Scan.Rounds-r.Scan.Retests != 9 {
		t.Errorf("it found %v in %+v", causes(r), r.Scan)
	}
}

func TestTheSizeSuitsTheLinks(t *testing.T) {
	for factor, want := range map[float64]int64{1: 64 << 20, 0.01: 16 << 20, 0.001: 2 << 20, 0.00001: 1 << 20} {
		m := newModel(t, 1, 4, 1, "")
		for host := range 4 {
			m.slowHost(factor, host)
		}
		if got := m.scan(Options{}).Scan.SizeBytes; got != want {
			t.Errorf("at %g Gbit/s the size is %d, want %d", 400*factor, got, want)
		}
	}
}

// withRandomFaults has 4,096 ranks, and five faults in different leaves.
func withRandomFaults(t testing.TB, seed uint64) (m *model, want []string) {
	perHost, keys := 8, "ranks_per_leaf: 32, oversubscription: 1"
	switch seed % 3 {
	case 1:
		keys += ", rails: true"
	case 2:
		perHost = 1
	}
	m = newModel(t, seed, 4096/perHost, perHost, keys)
	pairs := make(map[summary.Pair]float64)
	// A block of 256 ranks holds whole leaves, with rails too.
	for _, block := range m.random.Perm(16)[:5] {
		rank, factor := 256*block+m.random.IntN(256), 0.3+0.55*m.random.Float64()
		switch m.random.IntN(5) {
		case 0:
			m.slow(factor, "rank %d in", rank)
			want = append(want, fmt.Sprint("receiver ", rank))
		case 1:
			m.slow(factor, "rank %d out", rank)
			want = append(want, fmt.Sprint("sender ", rank))
		case 2:
			m.slowHost(factor, rank/perHost)
			want = append(want, fmt.Sprint("host node", rank/perHost))
		case 3:
			// Only --all-pairs measures every pair.
			partner := rank ^ perHost<<m.random.IntN(5)
			pairs[summary.Pair{rank, partner}] = factor
			want = append(want, fmt.Sprintf("pair %d>%d", rank, partner))
		default:
			leaf := slices.IndexFunc(m.network.Leaves(), func(ranks []int) bool { return slices.Contains(ranks, rank) })
			m.slowUplink(factor, leaf)
			want = append(want, "uplink "+text.Ranges(m.network.Leaves()[leaf]))
		}
	}
	m.alter = func(src, dst int, times *[2]time.Duration, outcome *summary.PairOutcome, step int) {
		if factor, slowed := pairs[summary.Pair{src, dst}]; slowed {
			slowPair(src, dst, factor)(src, dst, times, outcome, step)
		}
	}
	return m, want
}

func TestFiveFaultsAmong4096Ranks(t *testing.T) {
	for seed := range *largeScans {
		m, want := withRandomFaults(t, seed)
		r := m.scan(Options{})
		expectCauses(t, r, want...)
		if t.Logf("seed %d: %d rounds, %v", seed, r.Scan.Rounds, warningCodes(r)); r.Scan.Rounds > 30 {
			t.Error("that is over 30")
		}
	}
}

func TestAHealthyClusterOf512HostsTakes21Rounds(t *testing.T) {
	if r := newModel(t, 1, 512, 8, "ranks_per_leaf: 32, oversubscription: 1").scan(Options{}); r.Scan.Rounds != 21 || r.Verdict != report.Healthy {
		t.Errorf("it is %s after %d rounds", r.Verdict, r.Scan.Rounds)
	}
}

// The model's own time is the baseline.
func BenchmarkAnalysisOf4096Ranks(b *testing.B) {
	var inModel time.Duration
	for seed := uint64(0); b.Loop(); seed++ {
		m, _ := withRandomFaults(b, seed)
		m.scan(Options{})
		inModel += m.spent
	}
	b.ReportMetric((b.Elapsed()-inModel).Seconds()/float64(b.N), "analysis-s/op")
	b.ReportMetric(inModel.Seconds()/float64(b.N), "model-s/op")
}
