package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/matrix"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

const shownMismatches, shownBudgetMisses = 5, 10

// verdictLines come last, where they stay on the screen.
func verdictLines(r *report.Report) []string {
	return slices.Concat(verificationLines(r), pathLines(r.PathCheck), budgetLines(r), endingLines(r))
}

func endingLines(r *report.Report) (lines []string) {
	reason := "."
	if r.Error != "" {
		reason = ": " + text.Printable(r.Error)
	}
	switch {
	case r.Status == report.StatusInterrupted:
		lines = append(lines, "Run INTERRUPTED"+reason)
	case r.Status == report.StatusFailed, r.Error != "":
		lines = append(lines, "Run FAILED"+reason)
	}
	return lines
}

func verificationLines(r *report.Report) []string {
	v := r.Verification
	found := max(v.MismatchCount, len(v.Mismatches))
	switch {
	case found > 0:
		return mismatchLines(v.Mismatches, found)
	case r.Status == report.StatusVerifyFailed:
		return []string{"Verification FAILED."}
	}
	summary, details, _ := wording.Verification(r)
	return append([]string{summary}, details...)
}

func mismatchLines(listed []report.Mismatch, found int) []string {
	lines := []string{"Verification FAILED: " + text.Count(found, "mismatch") + "."}
	listed = listed[:min(len(listed), shownMismatches)]
	for _, m := range listed {
		lines = append(lines, "  "+m.String())
	}
	if found > len(listed) {
		lines = append(lines, fmt.Sprintf("  and %d more", found-len(listed)))
	}
	return lines
}

func pathLines(c *report.PathCheck) []string {
	if c == nil {
		return nil
	}
	if err := c.Err(); err != nil {
		return []string{"Path check FAILED: " + err.Error() + "."}
	}
	return []string{"Path check passed: every flow's path is " + text.Printable(strings.Join(c.Required, " or ")) + "."}
}

func budgetLines(r *report.Report) []string {
	if len(r.Budgets) == 0 {
		return nil
	}
	missed, limits := r.Budgets.Missed(), text.Count(len(r.Budgets), "limit")
	lines := []string{"Budget passed: " + limits + " met."}
	if len(missed) > 0 {
		lines[0] = fmt.Sprintf("Budget FAILED: %d of %s missed.", len(missed), limits)
	}
	for _, c := range missed[:min(len(missed), shownBudgetMisses)] {
		lines = append(lines, "  "+c.String())
	}
	if more := len(missed) - shownBudgetMisses; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	return append(lines, wording.BudgetCaveats(r)...)
}

func receivedLines(r *report.Report) []string {
	if len(r.Received) == 0 {
		return nil
	}
	g := text.Grid{{"RECEIVED", "SRC", "DST", "BYTES"}}
	heads := []string{"FIRST BYTES"}
	for _, got := range r.Received {
		g = append(g, []string{text.Printable(got.Pattern), fmt.Sprint(got.Src), fmt.Sprint(got.Dst), matrix.FormatSize(got.Bytes)})
		heads = append(heads, text.Printable(got.Head))
	}
	// The heads differ in length, and read from the left.
	lines := g.Lines()
	for i := range lines {
		lines[i] += "  " + heads[i]
	}
	return lines
}
