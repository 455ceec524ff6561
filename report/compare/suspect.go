package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A SuspectKind is the part of a cluster that a Suspect points at.
type SuspectKind string

const (
	// Receiver is everything into a rank.
	Receiver SuspectKind = "receiver"
	// Sender is everything out of a rank.
	Sender SuspectKind = "sender"
	// Pair is everything from one rank to another.
	Pair SuspectKind = "pair"
	// Host is everything into, out of or within a host.
	Host SuspectKind = "host"
	// Storage is a rank's reads and writes. It has no Routes.
	Storage SuspectKind = "storage"
)

// A Suspect is one cause that would explain many slower flows, reads or writes.
type Suspect struct {
	Kind SuspectKind `json:"kind"`
	// Rank is the sender of a Pair, and the lowest rank of a Host.
	Rank int `json:"rank"`
	// Src and Dst are set for a Pair.
	Src  *int   `json:"src,omitempty"`
	Dst  *int   `json:"dst,omitempty"`
	Host string `json:"host,omitempty"`
	// Slowdown is the median ratio of the latencies that it explains.
	Slowdown float64 `json:"slowdown"`
	// Routes counts the pairs of ranks that it explains, and SlowRoutes those
	// that are above the threshold.
	Routes     int    `json:"routes"`
	SlowRoutes int    `json:"slow_routes"`
	Message    string `json:"message"`
}

const (
	mostSuspects = 10
	// A cause must have slowed this share of the routes that it touches.
	leastSlowShare = 0.75
	// A further suspect must explain this share of what the first one does.
	leastGainShare = 0.05
)

// A candidate is a possible cause, and the clues that it touches.
type candidate struct {
	kind      SuspectKind
	rank, dst int
	clues     []int
}

// An inquiry explains clues by the fewest causes, greedily: each step takes the
// cause that removes most of the squared change that is left.
type inquiry struct {
	clues     []clue
	explained []bool
	// common is the change that all routes share, and slow the one above which
	// a route stands out.
	common, slow float64
	hosts        []string
}

func (p *pairing) suspects(checks []Check, threshold float64) (suspects []Suspect, common *float64) {
	q := &inquiry{clues: p.clues(checks, threshold), slow: math.Log1p(threshold), hosts: make([]string, p.next.Report.WorldSize)}
	q.explained = make([]bool, len(q.clues))
	for _, rank := range p.ranks() {
		if rank.Rank >= 0 && rank.Rank < len(q.hosts) {
			q.hosts[rank.Rank] = rank.Host
		}
	}
	suspects, candidates, firstGain := []Suspect{}, q.candidates(), 0.0
	if change := q.commonChange(candidates); change > q.slow {
		common, q.common, q.slow = new(math.Exp(change)), change, change+q.slow
	}
	for len(suspects) < mostSuspects {
		best, bestGain := candidate{}, 0.0
		for _, c := range candidates {
			// Of causes that fit equally well, the earlier one wins.
			if gain := q.gain(c); gain > bestGain*(1+1e-9) {
				best, bestGain = c, gain
			}
		}
		if firstGain = cmp.Or(firstGain, bestGain); bestGain <= firstGain*leastGainShare {
			break
		}
		suspects = append(suspects, q.accuse(q.orItsReceiver(best, candidates), candidates))
	}
	if i := slices.IndexFunc(candidates, q.touchesAll); common != nil && i >= 0 && slices.Contains(q.explained, false) {
		// One host has every route, so it is what they have in common.
		q.slow -= q.common
		return append(suspects, q.accuse(candidates[i], candidates)), nil
	}
	return suspects, common
}

func (q *inquiry) touchesAll(c candidate) bool { return len(c.clues) == len(q.clues) }

// commonChange is the median change if nearly all routes are slow and no one
// rank has them all. Blaming each host in turn would explain nothing.
func (q *inquiry) commonChange(candidates []candidate) float64 {
	var changes []float64
	for _, clue := range q.clues {
		changes = append(changes, clue.change)
	}
	if len(changes) == 0 || slices.ContainsFunc(candidates, func(c candidate) bool { return c.kind != Host && q.touchesAll(c) }) {
		return 0
	}
	// One sick host of two or three touches most routes, so the rest must be slow too.
	stat := report.NewStat(changes)
	if low := stat.Percentile(10); low > q.slow && low > stat.P50/2 {
		return stat.P50
	}
	return 0
}

// orItsReceiver puts a rank's receiving before its sending if that explains
// nearly as much: acknowledgements wait in a slow port's queue too.
func (q *inquiry) orItsReceiver(best candidate, candidates []candidate) candidate {
	i := slices.IndexFunc(candidates, func(c candidate) bool { return c.kind == Receiver && c.rank == best.rank })
	if best.kind == Sender && i >= 0 && q.gain(candidates[i]) >= q.gain(best)/2 {
		return candidates[i]
	}
	return best
}

func (q *inquiry) hostOf(rank int) string {
	if rank < 0 || rank >= len(q.hosts) {
		return ""
	}
	return q.hosts[rank]
}

// candidates puts receivers first, since a port's queue is at its receiving end.
func (q *inquiry) candidates() (candidates []candidate) {
	type cause struct {
		kind      SuspectKind
		rank, dst int
	}
	lowestRank, ranks := make(map[string]int), make(map[string]int)
	for rank, host := range slices.Backward(q.hosts) {
		lowestRank[host], ranks[host] = rank, ranks[host]+1
	}
	touched := make(map[cause][]int)
	for i, c := range q.clues {
		causes := []cause{{Receiver, c.dst, 0}, {Sender, c.src, 0}, {Pair, c.src, c.dst}}
		for _, host := range slices.Compact([]string{q.hostOf(c.src), q.hostOf(c.dst)}) {
			// Of a host with one rank, its sending and receiving say more.
			if host != "" && ranks[host] > 1 {
				causes = append(causes, cause{Host, lowestRank[host], 0})
			}
		}
		for _, cause := range causes {
			touched[cause] = append(touched[cause], i)
		}
	}
	for cause, clues := range touched {
		candidates = append(candidates, candidate{cause.kind, cause.rank, cause.dst, clues})
	}
	order := []SuspectKind{Receiver, Sender, Pair, Host}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.kind), slices.Index(order, b.kind)), cmp.Compare(a.rank, b.rank), cmp.Compare(a.dst, b.dst))
	})
	return candidates
}

func (q *inquiry) gain(c candidate) float64 {
	var sum, weight, open, slow float64
	regressed := false
	for _, i := range c.clues {
		if clue := q.clues[i]; !q.explained[i] {
			sum, weight, open = sum+clue.weight*(clue.change-q.common), weight+clue.weight, open+1
			if clue.change > q.slow {
				slow, regressed = slow+1, regressed || clue.regressed
			}
		}
	}
	if !regressed || sum <= 0 || slow < leastSlowShare*open {
		return 0
	}
	return sum * sum / weight
}

func (q *inquiry) accuse(c candidate, all []candidate) Suspect {
	s := Suspect{Kind: c.kind, Rank: c.rank, Host: q.hostOf(c.rank)}
	if c.kind == Pair {
		s.Src, s.Dst = new(c.rank), new(c.dst)
	}
	var changes []float64
	spared := false
	for _, i := range c.clues {
		if !q.explained[i] {
			spared = spared || q.clues[i].spared
			changes, q.explained[i] = append(changes, q.clues[i].change), true
			if s.Routes++; q.clues[i].change > q.slow {
				s.SlowRoutes++
			}
		}
	}
	s.Slowdown = math.Exp(median(changes))
	share := "everything"
	if s.SlowRoutes < s.Routes || spared {
		share = "some traffic"
	} else if s.Routes < len(c.clues) {
		share = "everything else"
	}
	s.Message = fmt.Sprintf("%s %s is %s times slower", share, q.describe(c), text.Number(s.Slowdown))
	twin := slices.IndexFunc(all, func(other candidate) bool {
		return other.kind != c.kind && other.kind != Host && slices.Equal(other.clues, c.clues)
	})
	if twin >= 0 {
		s.Message += "; it is also all the traffic " + q.describe(all[twin])
	}
	return s
}

func (q *inquiry) describe(c candidate) string {
	switch c.kind {
	case Receiver:
		return fmt.Sprint("into rank ", c.rank)
	case Sender:
		return fmt.Sprint("out of rank ", c.rank)
	case Pair:
		return fmt.Sprintf("from rank %d to rank %d", c.rank, c.dst)
	default:
		return fmt.Sprintf("to or from host %q", q.hostOf(c.rank))
	}
}
