package scan

import (
	"fmt"
	"math/bits"
	"testing"

	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/report"
)

// partnersIn fails unless each round is disjoint, and returns whom each rank meets.
func partnersIn(t *testing.T, rounds []summary.PairRound, ranks int) []map[int]bool {
	partners := make([]map[int]bool, ranks)
	for rank := range partners {
		partners[rank] = make(map[int]bool)
	}
	for _, round := range rounds {
		busy := make(map[int]bool)
		for _, pair := range round.Pairs {
			busy[pair[0]], busy[pair[1]], partners[pair[0]][pair[1]], partners[pair[1]][pair[0]] = true, true, true, true
		}
		if len(busy) == 0 || len(busy) != 2*len(round.Pairs) {
			t.Fatalf("%s of %d ranks is %v", round.Name, ranks, round.Pairs)
		}
	}
	return partners
}

func clusterOf(hosts, perHost int) cluster {
	ranks := make([]report.Rank, hosts*perHost)
	for rank := range ranks {
		ranks[rank] = report.Rank{Rank: rank, Host: fmt.Sprint("node", rank/perHost)}
	}
	return newCluster(ranks)
}

func TestFewRoundsGiveEachRankTwoPartnersOfEachScope(t *testing.T) {
	for hosts := 1; hosts <= 70; hosts++ {
		for _, perHost := range []int{1, 2, 3, 8} {
			c := clusterOf(hosts, perHost)
			rounds := c.schedule(false)
			if most := bits.Len(uint(hosts)) + bits.Len(uint(perHost)) + 7; len(rounds) > most {
				t.Errorf("%d hosts of %d take %d rounds", hosts, perHost, len(rounds))
			}
			for rank, partners := range partnersIn(t, rounds, hosts*perHost) {
				counts := make(map[report.Scope]int)
				for partner := range partners {
					counts[c.scopeOf(rank, partner)]++
					if c.hosts[rank] != c.hosts[partner] && c.rails[rank] != c.rails[partner] {
						t.Fatalf("ranks %d and %d cross rails", rank, partner)
					}
				}
				if counts[report.BetweenHosts] < min(2, hosts-1) || counts[report.WithinHost] < min(2, perHost-1) {
					t.Errorf("of %d hosts of %d, rank %d has the partners %v", hosts, perHost, rank, partners)
				}
			}
		}
	}
}

func TestAllPairsHasEveryPair(t *testing.T) {
	for ranks := 2; ranks <= 40; ranks++ {
		c := clusterOf(ranks, 1)
		rounds := c.schedule(true)
		for rank, partners := range partnersIn(t, rounds, ranks) {
			if len(partners) != ranks-1 || len(rounds) > ranks+4 {
				t.Fatalf("in %d rounds of %d ranks, rank %d meets %v", len(rounds), ranks, rank, partners)
			}
		}
	}
}
