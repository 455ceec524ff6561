package compare

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

// These keep a comparison of 1,000 patterns readable.
const maxRows, maxEndpointRows = 30, 8

// A section is a titled list, for people. Its items are not yet safe to print.
type section struct {
	title string
	// noun says what one item is.
	noun  string
	items []string
}

// sections puts the differences first, since they are often the cause.
func (r *Result) sections() []section {
	all := []section{
		{"Changes to the workload", "Change", r.changeLines()},
		{"Differences in set-up", "Setting", describeEach(r.Differences, Difference.describe)},
		{"Problems", "Problem", describeEach(r.Problems, describeWarning)},
		{"Suspects, most likely first", "Suspect", r.suspectLines()},
		{"Longer waits", "Pattern", r.waitLines()},
		{"Warnings", "Warning", describeEach(r.Warnings, describeWarning)},
	}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.items) == 0 })
}

func (r *Result) suspectLines() []string {
	lines := describeEach(r.Suspects, func(s Suspect) string { return s.Message })
	if r.CommonSlowdown != nil {
		lines = append(lines, "something that all ranks share: flows in general are "+text.Number(*r.CommonSlowdown)+" times slower")
	}
	if r.CommonStorageSlowdown != nil {
		lines = append(lines, "the storage that all ranks use: reads or writes in general are "+text.Number(*r.CommonStorageSlowdown)+" times slower")
	}
	return lines
}

func describeEach[T any](things []T, describe func(T) string) (items []string) {
	for _, thing := range things {
		items = append(items, describe(thing))
	}
	return items
}

func describeWarning(w report.Warning) string { return w.Message + " (" + w.Code + ")" }

func (d Difference) describe() string {
	line := fmt.Sprintf("%s: %s, now %s", d.What, d.Base, d.New)
	if d.Places > 1 {
		line += fmt.Sprintf(" (and %d more)", d.Places-1)
	}
	return line
}

func (r *Result) title() string {
	baselines := text.Count(len(r.Baselines), "baseline")
	if len(r.Baselines) == 1 {
		baselines = r.Baselines[0]
	}
	return r.New + " against " + baselines + wording.Scaling(r.Scale, r.TimeScale)
}

// sentences are the verdict, the parts of the history, the background and a changed
// workload in it, and the caveat of a prediction.
func (r *Result) sentences() []string {
	return slices.DeleteFunc([]string{r.verdictSentence(), r.levelSentence(), r.conditionSentence(), r.changeSentence(), r.caveat()}, func(s string) bool { return s == "" })
}

func (r *Result) summary() string { return strings.Join(r.sentences(), " ") }

func (r *Result) percent() string { return strconv.FormatFloat(r.Threshold*100, 'g', 6, 64) + "%" }

func (r *Result) verdictSentence() string {
	threshold := r.percent()
	checks := text.Count(len(r.Checks), "check")
	switch regressed := len(r.checksWith(Regression)); {
	case regressed > 0 && r.Predicted == BothSides:
		return fmt.Sprintf("REGRESSION: slower by more than %s in %d of %s.", threshold, regressed, checks)
	case regressed > 0:
		return fmt.Sprintf("REGRESSION: slower by more than %s, and beyond noise, in %d of %s.", threshold, regressed, checks)
	case len(r.Problems) > 0:
		return "REGRESSION: " + r.Problems[0].Message + "."
	case slices.ContainsFunc(r.Checks, Check.doubtedForLoad):
		doubted := r.checksWhere(Check.doubtedForLoad)
		return fmt.Sprintf("INCONCLUSIVE: %s, so %d of %s cannot be judged. Find out why, or give it a rate that both runs can achieve.", doubted[0].Reason, len(doubted), checks)
	case r.SamplesNeeded == 0 && slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Reason == reasonSplit }):
		return "INCONCLUSIVE: the baselines disagree, and the new run is like the slower ones. Remove those that had a fault, or add more baselines."
	case r.Verdict == Inconclusive && r.SamplesNeeded == 0:
		return fmt.Sprintf("INCONCLUSIVE: far slower in %d of %s, but the baselines differ too much to be sure. Add more baselines, or record steadier ones.",
			len(r.checksWith(Inconclusive)), checks)
	case r.Verdict == Inconclusive:
		runs := "both runs"
		if r.Predicted != "" {
			runs = "the measured run"
		}
		return fmt.Sprintf("INCONCLUSIVE: too few samples in %d of %s. Repeat %s with %s or more.",
			len(r.checksWith(Inconclusive)), checks, runs, r.flagsNeeded())
	case r.Predicted == BothSides:
		return fmt.Sprintf("PASS: none of %s is slower by more than %s.", checks, threshold)
	default:
		return fmt.Sprintf("PASS: none of %s is slower by more than %s and beyond noise.", checks, threshold)
	}
}

// warnOfNoise describes the slowdowns that passed only because of noise.
func (r *Result) warnOfNoise() {
	if noisy := r.checksWhere(func(c Check) bool { return c.mark() == markNoise }); len(noisy) > 0 {
		r.Warnings = append(r.Warnings, warning("noisy", fmt.Sprintf(
			"%s changed by up to %s, which may be noise; use more iterations or a quieter system to be sure",
			text.Count(len(noisy), "figure"), slices.MinFunc(noisy, worstFirst).change())))
	}
}

func (r *Result) flagsNeeded() string {
	var flags []string
	for _, check := range r.checksWith(Inconclusive) {
		if flag := fmt.Sprint(specOf(check.Metric).flag(), " ", r.SamplesNeeded); check.SamplesNeeded > 0 && !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	return strings.Join(flags, " ")
}

var heading = []string{"PATTERN", "FIGURE", "BASE", "NEW", "CHANGE", "VERDICT"}

// shownChecks has the pooled checks and then the patterns'.
func (r *Result) shownChecks() []Check {
	pooled, ofPatterns := r.splitChecks()
	// The pools of endpoints come after the others, and may be hundreds.
	split := len(slices.DeleteFunc(slices.Clone(pooled), func(c Check) bool { return c.subject().isEndpoint() }))
	return slices.Concat(worstOfMany(pooled[:split], maxRows), worstOfMany(pooled[split:], maxEndpointRows), worstOfMany(ofPatterns, maxRows))
}

// table has the checks, and the notes that go under them.
func (r *Result) table() (rows [][]string, notes []string) {
	checks := r.shownChecks()
	if len(checks) < len(r.Checks) {
		notes = append(notes, fmt.Sprintf("These are the worst %d of %d checks; --format json has them all.", len(checks), len(r.Checks)))
	}
	for _, c := range checks {
		title := c.title()
		if c.ExposedToChange {
			title += " *"
		}
		rows = append(rows, []string{c.subject().String(), title, c.baseFigure(), c.newFigure(), c.change(), c.mark()})
	}
	if slices.ContainsFunc(checks, func(c Check) bool { return c.BaseLow != nil || c.NewLow != nil }) {
		notes = append(notes, "A congestion's 95% interval is in ( ). A ratio with ? may be noise: its interval includes 1.")
	}
	if slices.ContainsFunc(checks, func(c Check) bool { return c.ExposedToChange }) {
		notes = append(notes, "The change of workload could have moved a figure with *, which is measured beside the other traffic.")
	}
	return rows, append(notes, r.legend(checks)...)
}

func worstOfMany(checks []Check, most int) []Check {
	if len(checks) <= most {
		return checks
	}
	// There may be millions, so only the worst so far are kept in order.
	worst := make([]Check, 0, most+1)
	for _, check := range checks {
		at := sort.Search(len(worst), func(i int) bool { return worstFirst(check, worst[i]) < 0 })
		worst = slices.Insert(worst, at, check)
		worst = worst[:min(len(worst), most)]
	}
	return worst
}

// title keeps a pool's geometric mean from passing for the median in its report.
func (c Check) title() string {
	spec := specOf(c.Metric)
	if c.subject().isPool() && !spec.tail {
		return "geomean " + spec.title
	}
	return spec.title
}

func (c Check) baseFigure() string { return c.figure(c.Base, c.BaseLow, c.BaseHigh) }
func (c Check) newFigure() string  { return c.figure(c.New, c.NewLow, c.NewHigh) }

func (c Check) figure(value float64, low, high *float64) string {
	switch congestion := (report.Congestion{Low: low, High: high}); {
	case specOf(c.Metric).dependsOn == "":
		return text.Milliseconds(value)
	case low == nil:
		return text.Ratio(value)
	case congestion.MayBeNoise():
		return text.Ratio(value) + "? (" + wording.Interval(congestion) + ")"
	default:
		return text.Ratio(value) + " (" + wording.Interval(congestion) + ")"
	}
}

func (c Check) change() string { return fmt.Sprintf("%+.1f%%", (c.Ratio-1)*100) }
