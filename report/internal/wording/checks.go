// Package wording holds the judgements and phrases that the packages under report share.
package wording

import (
	"fmt"
	"math"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/report"
)

// A Tone says whether a result is good. It names a class in the page's style sheet.
type Tone string

// Doubtful is for a check that neither passed nor failed.
const (
	Good     Tone = "good"
	Doubtful Tone = "doubtful"
	Bad      Tone = "bad"
)

// A Check is the result of one of a run's checks, in printable sentences.
type Check struct {
	Tone            Tone
	Summary         string
	Failures, Notes []string
}

// Checks describes a run's verification, path check and budgets, of those it
// has. It lists at most so many mismatches and missed limits.
func Checks(r *report.Report, maxMismatches, maxMisses int) (checks []Check) {
	if !r.IsPrediction() {
		checks = append(checks, verification(r, maxMismatches))
	}
	if r.PathCheck != nil {
		checks = append(checks, paths(r.PathCheck))
	}
	if len(r.Budgets) > 0 {
		checks = append(checks, budgets(r, maxMisses))
	}
	return checks
}

// verification has not passed if it checked nothing or the run ended early.
func verification(r *report.Report, limit int) Check {
	v := r.Verification
	checked := coverage(v.BytesChecked, v.BytesMoved)
	passed := Check{Tone: Good, Summary: "Verification passed: " + checked + "."}
	switch found := max(v.MismatchCount, len(v.Mismatches)); {
	case found > 0:
		return Check{Tone: Bad, Summary: "Verification FAILED: " + text.Count(found, "mismatch") + ".", Failures: listUpTo(limit, v.Mismatches, found)}
	case r.Status == report.StatusVerifyFailed:
		return Check{Tone: Bad, Summary: "Verification FAILED."}
	case !v.Enabled:
		return Check{Tone: Doubtful, Summary: "Verification was off: the received bytes were not checked."}
	case v.BytesChecked == 0:
		return Check{Tone: Doubtful, Summary: "Verification: nothing was checked."}
	case r.Status != report.StatusOK && r.Status != report.StatusPathFailed && r.Status != report.StatusBudgetFailed && r.Status != report.StatusFaulty:
		return Check{Tone: Doubtful, Summary: "Verification found no mismatch before the run ended: " + checked + ".", Notes: backgroundCoverage(r.Background)}
	case v.BytesChecked < v.BytesMoved:
		passed.Notes = []string{"Later patterns overwrote the rest; a larger --buffer-budget checks more."}
	}
	passed.Notes = append(passed.Notes, backgroundCoverage(r.Background)...)
	return passed
}

func paths(c *report.PathCheck) Check {
	if err := c.Err(); err != nil {
		return Check{Tone: Bad, Summary: "Path check FAILED: " + err.Error() + "."}
	}
	return Check{Tone: Good, Summary: "Path check passed: every flow's path is " + text.Printable(strings.Join(c.Required, " or ")) + "."}
}

func budgets(r *report.Report, limit int) Check {
	missed, limits := r.Budgets.Missed(), text.Count(len(r.Budgets), "limit")
	c := Check{Tone: Good, Summary: "Budget passed: " + limits + " met.", Failures: listUpTo(limit, missed, len(missed))}
	if len(missed) > 0 {
		c.Tone, c.Summary = Bad, fmt.Sprintf("Budget FAILED: %d of %s missed.", len(missed), limits)
	}
	if count := uncontendedCongestionLimits(r); count > 0 {
		c.Notes = []string{"max_congestion says little about " + text.Count(count, "pattern") + " with nothing else in flight."}
	}
	return c
}

// listUpTo describes the first failures, and counts the rest of the total.
func listUpTo[T fmt.Stringer](limit int, failures []T, total int) (lines []string) {
	for _, failure := range failures[:min(len(failures), limit)] {
		lines = append(lines, failure.String())
	}
	if total > len(lines) {
		lines = append(lines, fmt.Sprintf("and %d more", total-len(lines)))
	}
	return lines
}

// coverage says how many of the bytes moved were checked.
func coverage(checked, moved int64) string {
	if checked >= moved {
		return "all " + matrix.FormatSize(checked) + " checked"
	}
	// Rounded down, so that a part never reads as the whole.
	permille := min(math.Floor(float64(checked)*1000/float64(moved)), 999)
	return fmt.Sprintf("%s of %s checked (%.1f%%)", matrix.FormatSize(checked), matrix.FormatSize(moved), permille/10)
}
