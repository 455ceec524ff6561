package compare

import "slices"

// These are the words of the table's last column.
const (
	markRegression = "REGRESSION"
	markUnsure     = "unsure"
	markNoise      = "noise"
	markNotCounted = "not counted"
	markOK         = "ok"
)

func (c Check) mark() string {
	switch {
	case c.Verdict == Regression:
		return markRegression
	case c.Verdict == Inconclusive:
		return markUnsure
	case c.Reason == "":
		return markOK
	case specOf(c.Metric).dependsOn != "":
		return markNotCounted
	default:
		return markNoise
	}
}

// legend explains each word that the checks are marked with.
func (r *Result) legend(checks []Check) (lines []string) {
	slower, beyondNoise := "more than "+r.percent()+" slower", ", and beyond noise"
	if r.Predicted == BothSides {
		beyondNoise = ""
	}
	for _, word := range []struct{ mark, meaning string }{
		{markRegression, slower + beyondNoise + ". It fails."},
		{markUnsure, "that these runs can neither prove a slowdown nor rule one out. It does not pass."},
		{markNoise, slower + ", but unchanged runs or samples vary as much. It passes."},
		{markNotCounted, "that congestion rose, which counts only if it is beyond noise and total latency regressed too. It passes."},
		{markOK, "not " + slower + ". It passes."},
	} {
		if slices.ContainsFunc(checks, func(c Check) bool { return c.mark() == word.mark }) {
			lines = append(lines, `"`+word.mark+`" means `+word.meaning)
		}
	}
	return lines
}
