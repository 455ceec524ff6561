package report

import (
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/matrix"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report/internal/wording"
)

const shownMismatches = 5

// verdictLines come last, where they stay on the screen.
func (r *Report) verdictLines() []string {
	return slices.Concat(r.verificationLines(), r.PathCheck.lines(), r.budgetLines(), r.endingLines())
}

func (r *Report) endingLines() (lines []string) {
	reason := "."
	if r.Error != "" {
		reason = ": " + text.Printable(r.Error)
	}
	switch {
	case r.Status == StatusInterrupted:
		lines = append(lines, "Run INTERRUPTED"+reason)
	case r.Status == StatusFailed, r.Error != "":
		lines = append(lines, "Run FAILED"+reason)
	}
	return lines
}

func (r *Report) verificationLines() []string {
	v := r.Verification
	found := max(v.MismatchCount, len(v.Mismatches))
	switch {
	case found > 0:
		return mismatchLines(v.Mismatches, found)
	case r.Status == StatusVerifyFailed:
		return []string{"Verification FAILED."}
	case !v.Enabled:
		return []string{"Verification was off: the received bytes were not checked."}
	case v.BytesChecked == 0:
		return []string{"Verification: nothing was checked."}
	case r.Status != StatusOK && r.Status != StatusPathFailed && r.Status != StatusBudgetFailed:
		return []string{"Verification found no mismatch before the run ended: " + v.coverage() + "."}
	case v.BytesChecked < v.BytesMoved:
		return []string{
			"Verification passed: " + v.coverage() + ".",
			"Later patterns overwrote the rest; a larger --buffer-budget checks more.",
		}
	default:
		return []string{"Verification passed: " + v.coverage() + "."}
	}
}

func (v Verification) coverage() string { return wording.Coverage(v.BytesChecked, v.BytesMoved) }

func mismatchLines(listed []Mismatch, found int) []string {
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

func (r *Report) receivedLines() []string {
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
