// Package scan finds the bad links of a cluster. It measures rounds of disjoint
// pairs, judges each flow against its peers, measures the suspects again, and
// explains what remains by the fewest causes.
package scan

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"time"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/study/attribution"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// The bounds of the size that a scan chooses. Between them, it takes the largest
// that a typical pair moves in transferTime.
const (
	SmallestSize = 1 << 20
	LargestSize  = 64 << 20
	transferTime = 50 * time.Millisecond
)

// Options say how to scan.
type Options struct {
	// Size is that of a transfer. With ChooseSize, it is the most that may be chosen.
	Size       int64
	ChooseSize bool
	AllPairs   bool
	// MinRate is in bytes a second, and 0 for none.
	MinRate float64
	// Network is nil without a fabric file.
	Network *fabric.Network
	// Notice gets what the user should know now, and Progress the rounds so far of those foreseen.
	Notice   func(string)
	Progress func(phase report.Phase, done, total int)
}

// Workload returns one in which each rank needs as much memory as in any round.
func (o Options) Workload(worldSize int) (*patterns.Workload, error) {
	if worldSize < 2 {
		return nil, fmt.Errorf("a scan needs at least 2 ranks, and has %d", worldSize)
	}
	flows := make([]matrix.Flow, worldSize)
	for rank := range flows {
		flows[rank] = matrix.Flow{Src: rank, Dst: (rank + 1) % worldSize, Bytes: o.Size}
	}
	ring, err := matrix.New(worldSize, flows)
	return &patterns.Workload{WorldSize: worldSize, Iters: 5, WarmupIters: 1, Patterns: []patterns.Pattern{
		{Name: "scan", Matrix: ring, Op: patterns.Write, Shards: 1},
	}}, err
}

// A Scan is one search of a cluster.
type Scan struct {
	Options
	probe summary.PairProbe
	cluster

	rounds []summary.PairRound
	// foreseen counts the rounds that a healthy cluster takes, and retests those that measured suspects.
	foreseen, retests int
	flows             []*flow
	// byRank has the flows that each rank sent or received.
	byRank   [][]*flow
	failures []report.PairFailure
	tests    []*test
	uplinks  []uplink
	// railsMeet is nil until the scan needs to know whether one rail reaches another.
	railsMeet *bool
	finished  bool
}

// New returns a scan that has not run.
func New(o Options) *Scan { return &Scan{Options: o} }

// Run scans some ranks.
func (s *Scan) Run(ctx context.Context, ranks []report.Rank, probe summary.PairProbe) error {
	s.probe, s.cluster, s.byRank = probe, newCluster(ranks), make([][]*flow, len(ranks))
	if err := s.checkFabric(); err != nil {
		return err
	}
	// Ports come up twice, since a slow uplink may turn out to have spoilt some of their retests.
	stages := []func(context.Context) error{s.discover, s.measureControls, s.retestPorts, s.retestUplinks, s.retestPorts, s.retestPairs}
	for _, stage := range stages {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	s.finished = true
	return nil
}

// ErrOtherHosts means that the fabric file puts the ranks on other hosts than they are.
var ErrOtherHosts = errors.New("the fabric file does not fit this job")

func (s *Scan) checkFabric() error {
	for rank := 1; rank < len(s.hosts) && s.Network != nil && s.Network.HostsMatter(); rank++ {
		first := s.onHost[s.hosts[rank]][0]
		for _, other := range []int{first, rank - 1} {
			if same := s.hosts[rank] == s.hosts[other]; same != s.Network.SameHost(rank, other) {
				return fmt.Errorf("%w: by its ranks_per_host, ranks %d and %d %s, but they are on %q and %q; correct it, or number the ranks host by host",
					ErrOtherHosts, other, rank, map[bool]string{true: "are on two hosts", false: "share a host"}[same], s.hosts[other], s.hosts[rank])
			}
		}
	}
	return nil
}

// discover runs the rounds that every scan has, and learns what is typical in them.
func (s *Scan) discover(ctx context.Context) error {
	rounds := s.schedule(s.AllPairs)
	s.foreseen = len(rounds) + len(scopes)
	if s.ChooseSize && s.Size > SmallestSize {
		s.foreseen++
		if err := s.chooseSize(ctx, rounds[0].Pairs); err != nil {
			return err
		}
	}
	s.Notice(fmt.Sprintf("scanning %s of pairs with %s a transfer, and then any suspects", text.Count(len(rounds), "round"), matrix.FormatSize(s.Size)))
	for _, round := range rounds {
		round.Pairs, round.Bytes = s.withoutUnreachable(round.Pairs), s.Size
		if _, err := s.measure(ctx, round, discovering); err != nil {
			return err
		}
	}
	s.tests = s.newTests()
	return nil
}

func (s *Scan) chooseSize(ctx context.Context, pairs []summary.Pair) error {
	flows, err := s.measure(ctx, summary.PairRound{Name: "sizing", Pairs: pairs, Bytes: SmallestSize}, sizing)
	var times []float64
	for _, f := range flows {
		if f.failure == "" {
			times = append(times, f.large.median)
		}
	}
	factor := 1.0
	if len(times) > 0 {
		factor = min(max(transferTime.Seconds()*1e3/lowMedian(times), 1), LargestSize/SmallestSize)
	}
	s.Size = min(s.Size, SmallestSize<<(bits.Len(uint(factor))-1))
	return err
}

// withoutUnreachable leaves the pairs that would only time out again to the retests.
func (s *Scan) withoutUnreachable(pairs []summary.Pair) (kept []summary.Pair) {
	hopeless := func(rank, partner int) bool {
		failed, reached := make(map[int]bool), false
		for _, f := range s.byRank[rank] {
			if f.failure != "" {
				failed[f.other(rank)] = true
			}
			reached = reached || f.failure == ""
		}
		return failed[partner] || len(failed) >= 2 && !reached
	}
	for _, pair := range pairs {
		if !hopeless(pair[0], pair[1]) && !hopeless(pair[1], pair[0]) {
			kept = append(kept, pair)
		}
	}
	return kept
}

// A cluster says where the ranks are.
type cluster struct {
	ranks []report.Rank
	// hosts and rails are by rank. A rank's rail is its number within its host.
	hosts []string
	rails []int
	// onHost and onRail list the ranks, in order.
	onHost map[string][]int
	onRail [][]int
}

func newCluster(ranks []report.Rank) cluster {
	c := cluster{ranks: ranks, hosts: attribution.Hosts(len(ranks), ranks), rails: make([]int, len(ranks))}
	c.onHost = attribution.RanksByHost(c.hosts)
	seen := make(map[string]int)
	for rank, host := range c.hosts {
		c.rails[rank] = seen[host]
		seen[host]++
		if c.rails[rank] == len(c.onRail) {
			c.onRail = append(c.onRail, nil)
		}
		c.onRail[c.rails[rank]] = append(c.onRail[c.rails[rank]], rank)
	}
	return c
}

func (c *cluster) scopeOf(a, b int) report.Scope {
	if c.hosts[a] == c.hosts[b] {
		return report.WithinHost
	}
	return report.BetweenHosts
}

// hasPeers reports whether a rank can have flows of a scope.
func (c *cluster) hasPeers(rank int, scope report.Scope) bool {
	if scope == report.WithinHost {
		return len(c.onHost[c.hosts[rank]]) > 1
	}
	return len(c.onHost) > 1
}
