package compare

import (
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A Condition says when a figure that regressed under a background is slower.
type Condition string

const (
	// Anyway means that it regressed without the background too.
	Anyway Condition = "anyway"
	// OnlyUnderLoad means that it is within the threshold without the background.
	OnlyUnderLoad Condition = "only_under_load"
)

// A figure names one check.
type figure struct {
	subject
	metric Metric
}

// A checkIndex finds a check by its figure. The checks of one subject are adjacent.
type checkIndex struct {
	checks []Check
	first  map[subject]int
}

func byFigure(checks []Check) checkIndex {
	index := checkIndex{checks, make(map[subject]int)}
	for i := range checks {
		if s := checks[i].subject(); i == 0 || s != checks[i-1].subject() {
			index.first[s] = i
		}
	}
	return index
}

// of returns a Check with no Verdict for a figure that was not judged.
func (index checkIndex) of(s subject, metric Metric) Check {
	i, known := index.first[s]
	for ; known && i < len(index.checks) && index.checks[i].subject() == s; i++ {
		if index.checks[i].Metric == metric {
			return index.checks[i]
		}
	}
	return Check{}
}

// explain adds to each regression what the other figures say of it.
func (p *pairing) explain(checks []Check) {
	found, matches := byFigure(checks), make(map[string]match)
	for _, m := range p.matches {
		matches[m.name] = m
	}
	for i := range checks {
		check, spec := &checks[i], specOf(checks[i].Metric)
		if check.Verdict != Regression {
			continue
		}
		switch unloaded := found.of(check.subject(), spec.unloaded); {
		case unloaded.Verdict == Regression:
			check.Slower = Anyway
		case unloaded.Verdict == Pass && unloaded.Reason == "":
			check.Slower = OnlyUnderLoad
		}
		if check.Metric == EndToEnd && !check.subject().isPool() {
			check.Reason = matches[check.Pattern].longerWait(check.New - check.Base)
		}
	}
}

// longerWait is empty unless the queue accounts for most of a growth in end-to-end time.
func (m match) longerWait(growthMs float64) string {
	var before []float64
	for _, base := range m.base {
		if base.QueueMs != nil {
			before = append(before, base.QueueMs.P50)
		}
	}
	if len(before) == 0 || m.next.QueueMs == nil || m.next.QueueMs.P50-median(before) < growthMs/2 {
		return ""
	}
	return fmt.Sprintf("its queue time grew from %s to %s", text.Milliseconds(max(median(before), 0)), text.Milliseconds(m.next.QueueMs.P50))
}

// maxListed bounds a list of waits or of missed budgets.
const maxListed = 5

func firstFew(items []string) []string { return atMost(maxListed, items) }

func atMost(most int, items []string) []string {
	if len(items) <= most {
		return items
	}
	return append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
}

func (r *Result) waitLines() []string {
	waited := slices.DeleteFunc(r.checksWith(Regression), func(c Check) bool { return c.Reason == "" })
	slices.SortStableFunc(waited, worstFirst)
	return firstFew(describeEach(waited, func(c Check) string { return c.Pattern + ": " + c.Reason }))
}

// conditionSentence is empty unless the run regressed and has a background.
func (r *Result) conditionSentence() string {
	var anyway, loaded, unclear int
	found := byFigure(r.Checks)
	hasBackground := slices.ContainsFunc(r.Checks, func(c Check) bool { return specOf(c.Metric).phase == report.PhaseWithoutBackground })
	for _, check := range r.checksWith(Regression) {
		spec := specOf(check.Metric)
		paired := found.of(check.subject(), spec.unloaded).Verdict != ""
		switch {
		case check.Slower == OnlyUnderLoad:
			loaded++
		case hasBackground && spec.phase != report.PhaseWorkload:
			anyway++
		case paired && check.Slower == "":
			unclear++
		}
	}
	switch {
	case anyway > 0 && loaded > 0:
		return "Some figures are slower even without the background, and others only under it."
	case anyway > 0:
		return "It is slower even without the background."
	case unclear > 0:
		return "It may be slower without the background too; more iterations would tell."
	case loaded > 0:
		return "It is slower only under the background."
	}
	return ""
}
