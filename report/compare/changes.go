package compare

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A Change is a way in which the new run's workload is not the baselines'.
type Change struct {
	// Kind is added, removed or changed for a Pattern, which is then not judged. It
	// is workload for a change to no one pattern, such as to the background.
	Kind    string `json:"kind"`
	Pattern string `json:"pattern,omitempty"`
	Message string `json:"message"`
}

// RunsAllowingChanges is Runs for a workload that may have changed. It keeps the
// baselines of the workload that is nearest to the new run's, judges the
// patterns that both sides have, and lists the others in the Result's Changes.
// While that workload has under three baselines, the next nearest can fail the run too.
func RunsAllowingChanges(baselines []Run, next Run, threshold float64) (*Result, error) {
	if err := checkArguments(baselines, next, threshold); err != nil {
		return nil, err
	}
	for _, run := range append(slices.Clone(baselines), next) {
		if run.isScan() || run.isKVBench() {
			return nil, fmt.Errorf("--allow-changes matches patterns by name, which a scan and KVBench's results do not allow; compare %q without it", run.Name)
		}
	}
	baselines = withoutCopiesOf(baselines, next)
	histories, err := nearestWorkloads(baselines, next)
	if err != nil {
		return nil, err
	}
	var worst *Result
	for _, h := range histories {
		result, err := h.judge(baselines, next, threshold)
		if err != nil {
			return nil, err
		}
		if worst == nil || slices.Index(worstVerdictFirst, result.Verdict) < slices.Index(worstVerdictFirst, worst.Verdict) {
			worst = result
		}
	}
	if len(histories) > 1 {
		worst.Warnings = append(worst.Warnings, warning("short-history", fmt.Sprintf(
			"the nearest workload has only %s, and needs %d to stand alone; the new run was compared with %d workloads, and this is the worst result",
			text.Count(len(histories[0].baselines), "baseline"), minUsualBaselines, len(histories))))
	}
	return worst, nil
}

// judge compares next with the history, and names the rest of the baselines as skipped.
func (h history) judge(baselines []Run, next Run, threshold float64) (*Result, error) {
	usable, common := h.commonPart(next)
	result, err := judge(usable, common, threshold)
	if err != nil {
		return nil, err
	}
	for _, base := range baselines {
		if !slices.Contains(h.baselines, base) {
			result.SkippedBaselines = append(result.SkippedBaselines, base.Name)
		}
	}
	if skipped := result.SkippedBaselines; len(skipped) > 0 {
		result.Warnings = append(result.Warnings, warning("baseline-skipped", fmt.Sprintf("skipped %s of another workload: %s",
			text.Count(len(skipped), "baseline"), strings.Join(firstFew(skipped), ", "))))
	}
	result.Changes = h.changes
	for i, check := range result.Checks {
		result.Checks[i].ExposedToChange = len(result.Changes) > 0 && specOf(check.Metric).phase != report.PhaseIsolated
	}
	return result, nil
}

// A history is the baselines of one workload, and how the new run differs from it.
type history struct {
	baselines []Run
	// common names the patterns that the new run has unchanged, in its order.
	common  []string
	changes []Change
}

// nearestWorkloads prefers the most patterns in common, then the fewest changes,
// then the most baselines. It stops at the first that has enough baselines, since
// one slow run of a new workload must not hide the older history.
func nearestWorkloads(baselines []Run, next Run) ([]history, error) {
	var histories []history
	for _, base := range baselines {
		i := slices.IndexFunc(histories, func(h history) bool { return checkSameWorkload(h.baselines[0], base) == nil })
		if i >= 0 {
			histories[i].baselines = append(histories[i].baselines, base)
		} else if base.Report.Mode == next.Report.Mode {
			histories = append(histories, newHistory(base, next))
		}
	}
	if len(histories) == 0 {
		return nil, checkSameWorkload(baselines[0], next)
	}
	slices.SortStableFunc(histories, func(a, b history) int {
		return cmp.Or(cmp.Compare(len(b.common), len(a.common)), cmp.Compare(len(a.changes), len(b.changes)), cmp.Compare(len(b.baselines), len(a.baselines)))
	})
	if nearest := histories[0]; len(nearest.common) == 0 && len(nearest.changes) > 0 {
		return nil, fmt.Errorf("%q has no pattern in common with its baselines: %s; record new baselines", next.Name, nearest.changes[0].Message)
	}
	count := 1
	for count < len(histories) && len(histories[count-1].baselines) < minUsualBaselines && len(histories[count].common) > 0 {
		count++
	}
	return histories[:count], nil
}

func patternsByName(r *report.Report) map[string]int {
	indexes := make(map[string]int, len(r.Patterns))
	for i := range r.Patterns {
		indexes[r.Patterns[i].Name] = i
	}
	return indexes
}

func newHistory(base, next Run) history {
	h, before, after := history{baselines: []Run{base}}, base.Report, next.Report
	note := func(kind, pattern, message string) { h.changes = append(h.changes, Change{kind, pattern, message}) }
	if how := cmp.Or(fieldDifference("world_size", before.WorldSize, after.WorldSize), loadDifference(before, after)); how != "" {
		note("workload", "", how)
	}
	inBase, inNext := patternsByName(before), patternsByName(after)
	for i := range after.Patterns {
		name := after.Patterns[i].Name
		if index, found := inBase[name]; !found {
			note("added", name, fmt.Sprintf("pattern %q is new", name))
		} else if how := workDifference(&before.Patterns[index], &after.Patterns[i]); how != "" {
			note("changed", name, fmt.Sprintf("pattern %q has %s", name, how))
		} else {
			h.common = append(h.common, name)
		}
	}
	for i := range before.Patterns {
		name := before.Patterns[i].Name
		if _, found := inNext[name]; !found {
			note("removed", name, fmt.Sprintf("pattern %q is gone", name))
		}
	}
	// What is left to differ is the order, or something that only the digest shows.
	var unlike *workloadError
	if len(h.changes) == 0 && errors.As(checkSameWorkload(base, next), &unlike) {
		note("workload", "", unlike.how)
	}
	return h
}

// commonPart copies the runs, cut down to a workload that they all ran.
func (h history) commonPart(next Run) (baselines []Run, common Run) {
	if len(h.changes) == 0 {
		return h.baselines, next
	}
	sameLoad := loadDifference(h.baselines[0].Report, next.Report) == ""
	cut := func(run Run) Run {
		r, indexes := *run.Report, patternsByName(run.Report)
		r.Patterns = make([]report.Pattern, len(h.common))
		for i, name := range h.common {
			r.Patterns[i] = run.Report.Patterns[indexes[name]]
		}
		r.WorldSize, r.Environment.WorkloadDigest = next.Report.WorldSize, ""
		if !sameLoad {
			r.Background, r.Environment.MaxInFlight = nil, 0
		}
		return Run{run.Name, &r}
	}
	for _, base := range h.baselines {
		baselines = append(baselines, cut(base))
	}
	return baselines, cut(next)
}

func (r *Result) changeLines() []string {
	return atMost(maxRows, describeEach(r.Changes, func(c Change) string {
		if c.Pattern == "" {
			return c.Message
		}
		return c.Message + ", and is not judged"
	}))
}

// changeSentence says what a change of workload means for the verdict.
func (r *Result) changeSentence() string {
	regressed := r.checksWith(Regression)
	switch {
	case len(r.Changes) == 0:
		return ""
	case len(regressed) == 0:
		return "The workload changed, so only the patterns that both sides have are judged."
	case slices.ContainsFunc(regressed, func(c Check) bool { return !c.ExposedToChange }):
		return "The change of workload cannot explain it all: isolated figures regressed."
	}
	return "The change of workload may be the cause: no isolated figure regressed."
}
