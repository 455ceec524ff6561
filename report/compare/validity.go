package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

func warning(code, message string) report.Warning {
	return report.Warning{Code: code, Message: message}
}

var unverified = warning("unverified", "the new run did not verify its buffers, and the baseline did; run it without --no-verify-buffers")

// problems finds what fails the new run, however fast it was.
func (p *pairing) problems() []report.Warning {
	problems, next := []report.Warning{}, p.next.Report
	if next.Status != report.StatusOK {
		message := "the new run ended with the status " + string(next.Status)
		if next.Error != "" {
			message += ": " + next.Error
		} else if next.Status == report.StatusBudgetFailed {
			message += missedBudgets(next.Budgets)
		}
		problems = append(problems, warning("run-failed", message))
	} else if p.droppedVerification() {
		problems = append(problems, unverified)
	}
	if len(p.vanished) > 0 {
		problems = append(problems, warning("pattern-vanished", fmt.Sprintf("the new run lacks %s of the baseline, such as %q",
			text.Count(len(p.vanished), "pattern"), p.vanished[0])))
	}
	for _, spec := range metricSpecs {
		if count, first := p.unmeasured(spec.metric, onlyInBase); spec.isTotal() && count > 0 && next.Status == report.StatusOK && !next.IsPrediction() {
			problems = append(problems, warning("not-measured", fmt.Sprintf("the new run has no %s for %s, such as %q",
				spec.title, text.Count(count, "pattern"), first)))
		}
	}
	return problems
}

// missedBudgets keeps the report's order, which puts the pooled limits first.
func missedBudgets(checks report.BudgetChecks) string {
	missed := slices.DeleteFunc(slices.Clone(checks), func(c report.BudgetCheck) bool { return c.Met })
	if len(missed) == 0 {
		return ""
	}
	return ": " + strings.Join(firstFew(describeEach(missed, report.BudgetCheck.String)), "; ")
}

func (p *pairing) droppedVerification() bool {
	return !p.next.Report.Verification.Enabled && !p.next.isKVBench() && !p.next.Report.IsPrediction() &&
		slices.ContainsFunc(p.baselines, func(base Run) bool { return base.Report.Verification.Enabled })
}

func onlyInBase(inBase, inNext bool) bool { return inBase && !inNext }
func onOneSide(inBase, inNext bool) bool  { return inBase != inNext }

// unmeasured counts the patterns whose metric is missing in the given way.
func (p *pairing) unmeasured(metric Metric, missing func(inBase, inNext bool) bool) (count int, first string) {
	has := specOf(metric).isIn
	return p.countMatches(func(m match) bool { return missing(slices.ContainsFunc(m.base, has), has(m.next)) })
}

// countMatches counts the patterns that meet a condition, and names the first.
func (p *pairing) countMatches(meets func(match) bool) (count int, first string) {
	for _, m := range p.matches {
		if meets(m) {
			count, first = count+1, cmp.Or(first, m.name)
		}
	}
	return count, first
}

// warnings finds what weakens the verdict.
func (p *pairing) warnings() []report.Warning {
	warnings, next := []report.Warning{}, p.next.Report
	if !next.Verification.Enabled && !next.IsPrediction() && !p.droppedVerification() {
		warnings = append(warnings, warning("unverified", "the new run is unverified: nothing shows that its bytes arrived"))
	}
	if p.hasKVBench() {
		warnings = append(warnings, warning("kvbench",
			"KVBench's results have no isolated samples and no flows, so only total latency is judged and there are no suspects; for more KVBench samples, raise iters in its config"))
	} else if count, first := p.unmeasured(IsolatedLatency, onOneSide); count > 0 && next.Error == "" {
		warnings = append(warnings, warning("not-measured", fmt.Sprintf(
			"isolated latency and congestion are not judged for %s, such as %q, because only one side has isolated runs", text.Count(count, "pattern"), first)))
	}
	warnings = slices.Concat(warnings, p.unjudgedRequests(), p.unjudgedStorage(), p.unpredicted())
	if len(p.baselines) == 1 && p.predicted() == "" {
		warnings = append(warnings, warning("one-baseline",
			"one baseline cannot show how much runs vary; on a noisy system, compare with a folder of five to avoid false alarms"))
	}
	for _, base := range p.baselines {
		if status := base.Report.Status; status != report.StatusOK {
			warnings = append(warnings, warning("baseline-failed", fmt.Sprintf("the baseline %q ended with the status %s", base.Name, status)))
		}
	}
	for _, own := range next.Warnings {
		if own.Code == "prediction" {
			// The result says so itself.
			continue
		}
		sameCode := func(w report.Warning) bool { return w.Code == own.Code }
		if !slices.ContainsFunc(p.baselines, func(base Run) bool { return base.isKVBench() || slices.ContainsFunc(base.Report.Warnings, sameCode) }) {
			warnings = append(warnings, warning(own.Code, "only the new run warned: "+own.Message))
		}
	}
	return warnings
}

func (p *pairing) hasKVBench() bool {
	return p.next.isKVBench() || slices.ContainsFunc(p.baselines, Run.isKVBench)
}

func (p *pairing) unjudgedRequests() (warnings []report.Warning) {
	if p.hasKVBench() {
		if len(p.next.Report.Background) > 0 || len(p.baselines[0].Report.Background) > 0 {
			warnings = append(warnings, warning("kvbench-background", "only ctperf's run had a background, and its figures are those under it"))
		}
		return warnings
	}
	if p.next.Report.Error != "" {
		return nil
	}
	if count, first := p.unmeasured(EndToEnd, onOneSide); count > 0 {
		warnings = append(warnings, warning("not-measured", fmt.Sprintf(
			"end-to-end time is not judged for %s, such as %q, because only one side has it, so a longer wait would pass; reports from ctperf's first release lack it",
			text.Count(count, "pattern"), first)))
	}
	if count, first := p.unmeasured(LatencyWithoutBackground, onOneSide); count > 0 {
		warnings = append(warnings, warning("not-measured", fmt.Sprintf(
			"the figures without the background are not judged for %s, such as %q, because only one side has them", text.Count(count, "pattern"), first)))
	}
	pools := p.pools()
	if i := slices.IndexFunc(pools, pool.keptTooFewForTail); i >= 0 {
		warnings = append(warnings, warning("samples-thinned", fmt.Sprintf(
			"the p99 of %s is not judged, because a run with --duration keeps too few of its samples; use --iters, or a p99 budget", pools[i].subject)))
	}
	return warnings
}

// thinned warns if a longer --duration would not give the samples that are needed.
func (p *pairing) thinned(needed int) []report.Warning {
	for _, run := range append(slices.Clone(p.baselines), p.next) {
		for i := range run.Report.Patterns {
			if stat := run.Report.Patterns[i].EndToEndMs; stat != nil && len(stat.Samples) < min(stat.N, needed) {
				return []report.Warning{warning("samples-thinned", fmt.Sprintf(
					"%q kept the samples of only %d of its %d iterations; repeat it with --iters in place of --duration", run.Name, len(stat.Samples), stat.N))}
			}
		}
	}
	return nil
}

func (p *pairing) unjudgedStorage() (warnings []report.Warning) {
	for _, d := range directions {
		if count, first := p.untimedByBaselines(d); count > 0 {
			warnings = append(warnings, warning("not-measured", fmt.Sprintf(
				"storage %ss are not judged for %s, such as %q, because no baseline timed them", d.name, text.Count(count, "pattern"), first)))
		}
		if count, first := p.unmeasured(d.isolated, onOneSide); count > 0 && p.next.Report.Error == "" && !p.hasKVBench() {
			warnings = append(warnings, warning("not-measured", fmt.Sprintf(
				"isolated %ss and their congestion are not judged for %s, such as %q, because only one side has isolated runs", d.name, text.Count(count, "pattern"), first)))
		}
	}
	return warnings
}

// untimedByBaselines counts the patterns whose reads or writes no baseline timed,
// as when KVBench's results have sizes but no storage_*_max_ms.
func (p *pairing) untimedByBaselines(d direction) (count int, first string) {
	timed := func(pattern *report.Pattern) bool { return len(samplesOf(d.work(pattern).LatencyMs)) > 0 }
	return p.countMatches(func(m match) bool { return d.of(m.next) != nil && !slices.ContainsFunc(m.base, timed) })
}
