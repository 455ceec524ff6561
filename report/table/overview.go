package table

import (
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

// shownGroups bounds the lists of classes and of background patterns, and
// shownEvents those of a long run and of a replay.
const shownGroups, shownEvents = 10, 5

func overviewParagraphs(o wording.Overview) [][]string {
	if len(o.Tables) == 0 {
		return [][]string{sentences(o.Answer, o.Note)}
	}
	paragraphs := [][]string{sentences(o.Answer)}
	for _, t := range o.Tables {
		paragraphs = append(paragraphs, tableLines(t))
	}
	if o.Split != nil {
		paragraphs = append(paragraphs, tableLines(o.Split.Table))
	}
	return append(paragraphs, sentences(o.Note))
}

func replayParagraphs(r *report.Report) [][]string {
	const shownSenders = 8
	if r.Replay == nil {
		return nil
	}
	paragraphs := [][]string{wording.ReplayAnswer(r)}
	for _, t := range wording.ReplayTables(r, shownSenders, shownEvents) {
		paragraphs = append(paragraphs, tableLines(t))
	}
	return append(paragraphs, []string{wording.ReplayNote})
}

func longRunParagraphs(r *report.Report) (paragraphs [][]string) {
	tables, sentence := wording.LongRun(r, shownEvents)
	for _, t := range tables {
		paragraphs = append(paragraphs, tableLines(t))
	}
	return append(paragraphs, sentences(sentence))
}

func tableLines(t wording.Table) []string {
	titles := []string{strings.TrimSpace(strings.ToUpper(t.Title) + " " + t.Name)}
	for _, title := range t.Columns {
		titles = append(titles, strings.ReplaceAll(strings.ToUpper(title), "GB/S", "GB/s"))
	}
	lines := slices.Concat(headerAndRows(append(text.Grid{titles}, t.Rows...)))
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return sentences(append(lines, t.Note)...)
}

// sentences leaves out those that are empty.
func sentences(lines ...string) []string {
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}
