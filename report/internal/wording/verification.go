// Package wording holds the judgements and phrases that the table and the page share.
package wording

import (
	"fmt"
	"math"

	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/report"
)

// Verification sums up a run in which no mismatch was found. It has not passed
// if it checked nothing or ended early.
func Verification(r *report.Report) (summary string, details []string, passed bool) {
	v := r.Verification
	checked := coverage(v.BytesChecked, v.BytesMoved)
	switch {
	case !v.Enabled:
		return "Verification was off: the received bytes were not checked.", nil, false
	case v.BytesChecked == 0:
		return "Verification: nothing was checked.", nil, false
	case r.Status != report.StatusOK && r.Status != report.StatusPathFailed && r.Status != report.StatusBudgetFailed:
		return "Verification found no mismatch before the run ended: " + checked + ".", nil, false
	case v.BytesChecked < v.BytesMoved:
		details = []string{"Later patterns overwrote the rest; a larger --buffer-budget checks more."}
	}
	return "Verification passed: " + checked + ".", details, true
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
