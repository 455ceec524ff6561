package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

const codeLevelFaster, codeLevelSlower = "level-faster", "level-slower"

// levelChange warns of odd baselines that started after all the usual ones. They
// may be how the system now runs, and no accident.
func levelChange(baselines []Run, odd []oddBaseline) []report.Warning {
	lastUsual := 0.0
	for i, base := range baselines {
		if slices.ContainsFunc(odd, func(o oddBaseline) bool { return o.index == i }) {
			continue
		}
		if base.Report.Metadata.Start == nil {
			return nil
		}
		lastUsual = max(lastUsual, *base.Report.Metadata.Start)
	}
	var latest []string
	code := codeLevelSlower
	for _, o := range odd {
		if base := baselines[o.index]; base.Report.Metadata.Start != nil && *base.Report.Metadata.Start > lastUsual {
			latest = append(latest, base.Name)
			if o.figure.Ratio < 1 {
				code = codeLevelFaster
			}
		}
	}
	if latest == nil {
		return nil
	}
	return []report.Warning{warning(code, fmt.Sprintf(
		"the level may have changed: the history ends in %s (%s); if that level is now the right one, remove the older baselines",
		text.Count(len(latest), "odd baseline"), strings.Join(firstFew(latest), ", ")))}
}

// levelSentence keeps a pass from hiding the loss of a recent gain.
func (r *Result) levelSentence() string {
	if r.Verdict != Pass || !slices.ContainsFunc(r.Warnings, func(w report.Warning) bool { return w.Code == codeLevelFaster }) {
		return ""
	}
	return "That is against the older baselines only: the latest are faster, so the level may have changed."
}
