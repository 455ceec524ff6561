package page

import (
	"math"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

// modelled is the tone of a prediction.
const modelled wording.Tone = "modelled"

type verdict struct {
	Tone     wording.Tone
	Headline string
	Checks   []wording.Check
	Warnings []report.Warning
}

func newVerdict(r *report.Report) verdict {
	var v verdict
	if r.Error != "" {
		v.Checks = append(v.Checks, wording.Check{Tone: wording.Bad, Summary: text.Printable(r.Error)})
	}
	if r.IsPrediction() {
		v.Checks = append(v.Checks, wording.Check{Tone: modelled, Summary: "Every figure on this page comes from a model of the fabric. No byte was moved."})
	}
	v.Checks = append(v.Checks, wording.Checks(r, math.MaxInt, math.MaxInt)...)
	for _, w := range r.Warnings {
		v.Warnings = append(v.Warnings, report.Warning{Code: text.Printable(w.Code), Message: text.Printable(w.Message)})
	}
	v.Tone, v.Headline = v.conclude(r.Status)
	if r.IsPrediction() {
		v.Tone, v.Headline = concludePrediction(r.Status)
	} else if r.Scan != nil {
		v.openWithScan(r)
	}
	return v
}

func concludePrediction(status report.Status) (wording.Tone, string) {
	const label = "Prediction, not a measurement"
	switch status {
	case report.StatusOK:
		return modelled, label
	case report.StatusBudgetFailed:
		return wording.Bad, label + ": a budget would be missed"
	default:
		return wording.Bad, label + ": it ended with status " + text.Printable(string(status))
	}
}

func (v verdict) conclude(status report.Status) (wording.Tone, string) {
	switch status {
	case report.StatusOK:
		return v.concludeFinished()
	case report.StatusVerifyFailed:
		return wording.Bad, "Verification failed"
	case report.StatusPathFailed:
		return wording.Bad, "A required path was not taken"
	case report.StatusBudgetFailed:
		return wording.Bad, "A budget was missed"
	case report.StatusInterrupted:
		return wording.Bad, "Run interrupted: the figures are partial"
	case report.StatusFailed:
		return wording.Bad, "Run failed: the figures are partial"
	default:
		return wording.Bad, "Run ended with status " + text.Printable(string(status))
	}
}

func (v verdict) concludeFinished() (wording.Tone, string) {
	overall, headline := wording.Good, "Run passed"
	for _, c := range v.Checks {
		switch c.Tone {
		case wording.Bad:
			return wording.Bad, "A check failed"
		case wording.Doubtful:
			overall, headline = wording.Doubtful, "Run finished, not fully checked"
		}
	}
	if len(v.Warnings) > 0 {
		return wording.Doubtful, headline + ", with " + text.Count(len(v.Warnings), "warning")
	}
	return overall, headline
}
