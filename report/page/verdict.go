package page

import (
	"fmt"
	"strings"

	"github.com/ctperf/ctperf/report"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report/internal/wording"
)

// A tone is how good a piece of news is. It names a class in page.css.
type tone string

const (
	good     tone = "good"
	doubtful tone = "doubtful"
	bad      tone = "bad"
	modelled tone = "modelled"
)

type verdict struct {
	Tone     tone
	Headline string
	Checks   []check
	Warnings []report.Warning
}

type check struct {
	Tone    tone
	Summary string
	Details []string
}

func newVerdict(r *report.Report) verdict {
	var v verdict
	if r.Error != "" {
		v.Checks = append(v.Checks, check{Tone: bad, Summary: text.Printable(r.Error)})
	}
	if r.IsPrediction() {
		v.Checks = append(v.Checks, check{Tone: modelled, Summary: "Every figure on this page comes from a model of the fabric. No byte was moved."})
	} else {
		v.Checks = append(v.Checks, verificationCheck(r))
	}
	if r.PathCheck != nil {
		v.Checks = append(v.Checks, pathCheck(r.PathCheck))
	}
	if len(r.Budgets) > 0 {
		v.Checks = append(v.Checks, budgetCheck(r))
	}
	for _, w := range r.Warnings {
		v.Warnings = append(v.Warnings, report.Warning{Code: text.Printable(w.Code), Message: text.Printable(w.Message)})
	}
	v.Tone, v.Headline = v.conclude(r.Status)
	if r.IsPrediction() {
		v.Tone, v.Headline = concludePrediction(r.Status)
	}
	return v
}

func concludePrediction(status report.Status) (tone, string) {
	const label = "Prediction, not a measurement"
	switch status {
	case report.StatusOK:
		return modelled, label
	case report.StatusBudgetFailed:
		return bad, label + ": a budget would be missed"
	default:
		return bad, label + ": it ended with status " + text.Printable(string(status))
	}
}

func (v verdict) conclude(status report.Status) (tone, string) {
	switch status {
	case report.StatusOK:
		return v.concludeFinished()
	case report.StatusVerifyFailed:
		return bad, "Verification failed"
	case report.StatusPathFailed:
		return bad, "A required path was not taken"
	case report.StatusBudgetFailed:
		return bad, "A budget was missed"
	case report.StatusInterrupted:
		return bad, "Run interrupted: the figures are partial"
	case report.StatusFailed:
		return bad, "Run failed: the figures are partial"
	default:
		return bad, "Run ended with status " + text.Printable(string(status))
	}
}

func (v verdict) concludeFinished() (tone, string) {
	overall, headline := good, "Run passed"
	for _, c := range v.Checks {
		switch c.Tone {
		case bad:
			return bad, "A check failed"
		case doubtful:
			overall, headline = doubtful, "Run finished, not fully checked"
		}
	}
	if len(v.Warnings) > 0 {
		return doubtful, headline + ", with " + text.Count(len(v.Warnings), "warning")
	}
	return overall, headline
}

func verificationCheck(r *report.Report) check {
	v := r.Verification
	found := max(v.MismatchCount, len(v.Mismatches))
	switch {
	case found > 0:
		return mismatchCheck(v.Mismatches, found)
	case r.Status == report.StatusVerifyFailed:
		return check{Tone: bad, Summary: "Verification failed."}
	}
	summary, details, passed := wording.Verification(r)
	if !passed {
		return check{Tone: doubtful, Summary: summary}
	}
	return check{Tone: good, Summary: summary, Details: details}
}

func mismatchCheck(listed []report.Mismatch, found int) check {
	c := check{Tone: bad, Summary: "Verification found " + text.Count(found, "mismatch") + "."}
	for _, m := range listed {
		c.Details = append(c.Details, m.String())
	}
	if len(listed) > 0 && found > len(listed) {
		c.Details = append(c.Details, fmt.Sprintf("and %d more", found-len(listed)))
	}
	return c
}

func pathCheck(c *report.PathCheck) check {
	if err := c.Err(); err != nil {
		return check{Tone: bad, Summary: "Path check failed: " + err.Error() + "."}
	}
	return check{Tone: good, Summary: "Path check passed: every flow's path is " + text.Printable(strings.Join(c.Required, " or ")) + "."}
}

func budgetCheck(r *report.Report) check {
	missed, limits := r.Budgets.Missed(), text.Count(len(r.Budgets), "limit")
	c := check{Tone: good, Summary: "Budget passed: " + limits + " met."}
	if len(missed) > 0 {
		c = check{Tone: bad, Summary: fmt.Sprintf("Budget failed: %d of %s missed.", len(missed), limits)}
	}
	for _, miss := range missed {
		c.Details = append(c.Details, miss.String())
	}
	c.Details = append(c.Details, wording.BudgetCaveats(r)...)
	return c
}
