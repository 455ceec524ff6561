package plan

import "time"

// longestSettle is about how long caches and cores go on cooling when idle.
const longestSettle = 25 * time.Millisecond

// cutAtReuse starts a new range at each pattern that lands where an earlier
// one of the range did.
func cutAtReuse(places [][]place) []Range {
	var ranges []Range
	first := 0
	lastUse := make(map[pair]int)
	for i, pattern := range places {
		cut := false
		for _, at := range pattern {
			if at.shared {
				last, used := lastUse[at.pair()]
				cut = cut || used && last >= first
				lastUse[at.pair()] = i
			}
		}
		if cut {
			ranges, first = append(ranges, Range{first, i}), i
		}
	}
	return append(ranges, Range{first, len(places)})
}

// chain lets some units run one after another with no word from the
// coordinator, each after the start of the pause that it has in the workload.
// A small transfer takes twice as long after a pause as straight after another,
// so any other lead-in would show as congestion.
func (p *Plan) chain(units Range, pauses []time.Duration) {
	var previous *Step
	for number := units.First; number < units.End; number++ {
		unit := p.Units[number]
		if unit.Bytes == 0 {
			continue
		}
		leader := &p.Ranks[unit.Leader]
		first, _ := leader.StepsIn(Range{number, number + 1})
		step := &leader.Steps[first]
		step.Settle = min(pauses[unit.Pattern], longestSettle)
		if previous != nil {
			previous.Next, step.Follows = &Handover{number, unit.Leader}, true
			p.link(previous.Leader, unit.Leader)
		}
		previous = step
	}
}
