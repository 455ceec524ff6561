package table

import (
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/study/attribution"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

const shownSuspects = 10

// scanParagraphs leave out the rounds, which the page draws.
func scanParagraphs(r *report.Report) [][]string {
	answer := []string{wording.ScanHeadline(r) + "."}
	for _, check := range wording.ScanFindings(r, shownSuspects) {
		answer = append(answer, "  "+check.Summary)
		for _, line := range check.Failures {
			answer = append(answer, "    "+line)
		}
	}
	var typical []string
	if t := wording.ScanTable(r); len(t.Rows) > 0 {
		titles := []string{strings.ToUpper(t.Title)}
		for _, title := range t.Columns {
			titles = append(titles, strings.ToUpper(title))
		}
		typical = append(append(text.Grid{titles}, t.Rows...).Lines(), t.Note)
	}
	return [][]string{openingLines(r, scanHeadline(r)), answer, sentences(wording.ExcludeAdvice(r)), typical, verdictLines(r)}
}

func scanHeadline(r *report.Report) string {
	title, hosts := "scan", attribution.RanksByHost(attribution.Hosts(r.WorldSize, r.Ranks))
	if r.Transport != "" {
		title += " over " + r.Transport
	}
	delete(hosts, "")
	facts := []string{text.Count(r.WorldSize, "rank") + " on " + text.Count(len(hosts), "host")}
	if memory := memoryUsed(r); memory != "" {
		facts = append(facts, memory+" memory")
	}
	return text.Printable(title + ": " + strings.Join(slices.Concat(facts, wording.ScanFacts(r)), ", "))
}
