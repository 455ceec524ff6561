package compare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ctperf/ctperf/internal/study/attribution"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// storageSuspects names the ranks whose reads or writes slowed more than the
// others'. If every rank's did, common is by how much.
func (p *pairing) storageSuspects(checks []Check, threshold float64) (suspects []Suspect, common *float64) {
	changes, regressed := p.storageChanges(checks)
	if len(regressed) == 0 {
		return nil, nil
	}
	all, slow := report.NewStat(slices.Collect(maps.Values(changes))), math.Log1p(threshold)
	// Beside a rank that is far slower, one that is slightly slower is noise.
	standsOut := max(slow, all.Max/3)
	if all.N > 1 && all.Min > max(slow, all.P50/2) {
		common, standsOut = new(math.Exp(all.P50)), all.P50+max(slow, all.P50/2)
	}
	hosts := attribution.Hosts(p.next.Report.WorldSize, p.ranks())
	for rank, change := range changes {
		if regressed[rank] && change > standsOut {
			slowdown := math.Exp(change)
			suspects = append(suspects, Suspect{
				Kind: Storage, Rank: rank, Host: hosts[rank], Slowdown: slowdown, SuspectDetails: &report.SuspectDetails{},
				Message: fmt.Sprintf("the storage of %s is %s times slower", attribution.RankOn(rank, hosts), text.Number(slowdown)),
			})
		}
	}
	slices.SortFunc(suspects, func(a, b Suspect) int {
		return cmp.Or(cmp.Compare(b.Slowdown, a.Slowdown), cmp.Compare(a.Rank, b.Rank))
	})
	return suspects[:min(len(suspects), maxSuspects)], common
}

// storageChanges returns, by rank, the logarithm of new over baseline latency. For
// a rank that took part in work that regressed, it counts only that work.
func (p *pairing) storageChanges(checks []Check) (changes map[int]float64, regressed map[int]bool) {
	sums := make(map[int]*latencySum)
	for _, d := range directions {
		byPattern, others := selectorsOf(checks, d.total, d.isolated)
		for _, m := range p.matches {
			selector := cmp.Or(byPattern[m.name], others)
			for i, share := range d.work(m.next).Ranks {
				if base, next := m.rankLatencies(d, i, selector); base != nil {
					sums[share.Rank] = sums[share.Rank].add(base, next, selector.regressed)
				}
			}
		}
	}
	changes, regressed = make(map[int]float64), make(map[int]bool)
	for rank, sum := range sums {
		changes[rank] = math.Log(sum.ratio())
		if sum.regressed {
			regressed[rank] = true
		}
	}
	return changes, regressed
}

func (m match) rankLatencies(d direction, index int, selector flowSelector) (base []float64, next float64) {
	return m.latencies(func(p *report.Pattern) *float64 {
		work := d.work(p)
		if index >= len(work.Ranks) {
			return nil
		}
		return selector.pick(work.Ranks[index].LatencyMs, work.Ranks[index].IsolatedLatencyMs)
	})
}
