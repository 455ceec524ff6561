// Package table writes a report as text for a terminal.
package table

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

const (
	// maxRows is the most patterns that get a row each.
	maxRows     = 40
	notMeasured = wording.NotMeasured
)

// Write writes the report for a person: the pooled figures, the patterns or the
// worst of them when there are many, and then the verdict. It leaves out the
// warnings, which belong on another stream.
func Write(w io.Writer, r *report.Report) error {
	var paragraphs []string
	for _, lines := range paragraphsOf(r) {
		if len(lines) > 0 {
			paragraphs = append(paragraphs, strings.Join(lines, "\n")+"\n")
		}
	}
	if _, err := io.WriteString(w, strings.Join(paragraphs, "\n")); err != nil {
		return fmt.Errorf("writing the table: %w", err)
	}
	return nil
}

func paragraphsOf(r *report.Report) [][]string {
	if r.Scan != nil {
		return scanParagraphs(r)
	}
	overview := wording.NewOverview(r, shownGroups)
	figures := slices.Concat(replayParagraphs(r), overviewParagraphs(overview), longRunParagraphs(r), [][]string{figureLines(r, overview)})
	if r.IsPrediction() {
		return slices.Concat([][]string{openingLines(r, predictionHeadline(r))}, figures, [][]string{predictionVerdictLines(r)})
	}
	return slices.Concat([][]string{openingLines(r, headline(r))}, figures,
		[][]string{wording.Storage(r.Storage), nixlLines(r), startUpLines(r), rdmaLines(r), receivedLines(r), verdictLines(r)})
}

// openingLines say what was run.
func openingLines(r *report.Report, headline string) []string {
	lines := []string{headline + wording.InFlight(r) + wording.Scaling(r.Environment.Scale, r.Environment.TimeScale)}
	if command := wording.Command(r); command != "" {
		lines = append(lines, "Command: "+text.Printable(command))
	}
	return append(lines, sentences(wording.ScaleCaveat(r))...)
}

func headline(r *report.Report) string {
	title := string(r.Mode)
	if onlyStorage(r) {
		title += " on storage"
	} else if r.Transport != "" {
		title += " over " + r.Transport
		if kernel := wording.GPUCopy(r.Environment); kernel != "" {
			title += " by " + kernel
		}
	}
	facts := []string{text.Count(r.WorldSize, "rank")}
	if memory := memoryUsed(r); memory != "" {
		facts = append(facts, memory+" memory")
	}
	iterations := text.Count(r.Environment.Iters, "iteration")
	if done := wording.Iterations(r); r.Duration != nil {
		iterations = text.Count(done, "iteration") + " in " + wording.Elapsed(r)
	} else if done < r.Environment.Iters {
		iterations = fmt.Sprintf("%d of %s", done, iterations)
	}
	return text.Printable(title + ": " + strings.Join(append(facts, iterations), ", "))
}

// onlyStorage reports whether there are reads or writes, and nothing is sent.
func onlyStorage(r *report.Report) bool {
	sections := sectionsOf(r)
	return len(sections) > 0 && !slices.ContainsFunc(sections, func(s section) bool { return !s.storage })
}

func memoryUsed(r *report.Report) string {
	var kinds []string
	for _, s := range sectionsOf(r) {
		for _, p := range s.rows {
			kind := p.SrcMemory
			if p.DstMemory != p.SrcMemory {
				kind += "-to-" + p.DstMemory
			}
			if hasTraffic(p) && p.SrcMemory != "" && p.DstMemory != "" && !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	return strings.Join(kinds, " + ")
}

func figureLines(r *report.Report, overview wording.Overview) []string {
	sections := sectionsOf(r)
	switch {
	case len(r.Patterns) > 0 && len(sections) == 0:
		return []string{"Nothing was measured: no pattern has traffic."}
	case !slices.ContainsFunc(sections, section.measured):
		return []string{"Nothing was measured."}
	}
	var lines []string
	var shown []*report.Pattern
	for i, s := range sections {
		if i > 0 {
			lines = append(lines, "")
		}
		own, rows := sectionLines(r, s)
		lines, shown = append(lines, own...), append(shown, rows...)
	}
	return append(lines, legendLines(r, overview, shown)...)
}

func sectionLines(r *report.Report, s section) (lines []string, shown []*report.Pattern) {
	if len(s.rows) > maxRows {
		return shortenedLines(r, s)
	}
	return slices.Concat(headerAndRows(patternGrid(r, s, s.rows))), s.rows
}

// headerAndRows breaks titles of several words over two lines, to keep their columns narrow.
func headerAndRows(g text.Grid) (header, rows []string) {
	upper := make([]string, len(g[0]))
	for i, title := range g[0] {
		// The first title stands over the names, which are wide anyway.
		if space := strings.LastIndexByte(title, ' '); space >= 0 && i > 0 {
			upper[i], g[0][i] = title[:space], title[space+1:]
		}
	}
	lines := append(text.Grid{upper}, g...).Lines()
	return []string{strings.TrimRight(lines[0], " "), lines[1]}, lines[2:]
}

func patternGrid(r *report.Report, s section, patterns []*report.Pattern) text.Grid {
	grid := measuredGrid
	if r.IsPrediction() {
		grid = predictionGrid
	}
	g := grid(r, s, patterns)
	appendLoadColumns(r, g, patterns)
	return g
}

func measuredGrid(r *report.Report, s section, patterns []*report.Pattern) text.Grid {
	const p99Column, intervalColumn, skewColumn = 4, 7, 10
	g := text.Grid{{s.title, "BYTES", s.ranksTitle, "TOTAL LATENCY", "P99 TOTAL LATENCY", "ISOLATED LATENCY", "CONGESTION", "95% INTERVAL", "OVERLAP", "GB/s", "SKEW"}}
	for _, p := range patterns {
		g = append(g, []string{
			text.Printable(p.Name), matrix.FormatSize(p.Bytes), fmt.Sprint(p.NumSenders),
			medianCell(p.LatencyMs), p99Cell(p), medianCell(p.IsolatedLatencyMs),
			congestionCell(r, p), cmp.Or(wording.Interval(p.Congestion), notMeasured),
			overlapCell(r, p), bandwidthCell(p), skewCell(wording.MedianSkew(r, p)),
		})
	}
	if s.storage {
		for i := range g {
			g[i] = g[i][:skewColumn]
		}
	}
	if slices.ContainsFunc(patterns, func(p *report.Pattern) bool { return p.BlockSize > 0 }) {
		g[0] = append(g[0], "FRAGMENTS", "POST")
		for i, p := range patterns {
			g[i+1] = append(g[i+1], fmt.Sprint(p.Fragments), medianCell(p.PostMs))
		}
	}
	if !slices.ContainsFunc(patterns, hasInterval) {
		deleteColumn(g, intervalColumn)
	}
	if !slices.ContainsFunc(patterns, hasP99) {
		deleteColumn(g, p99Column)
	}
	if r.Fabric != nil {
		appendEfficiencyColumns(g, patterns)
	}
	return g
}

func deleteColumn(g text.Grid, column int) {
	for i := range g {
		g[i] = slices.Delete(g[i], column, column+1)
	}
}

func legendLines(r *report.Report, overview wording.Overview, shown []*report.Pattern) []string {
	var lines []string
	if !r.IsPrediction() {
		lines = append(lines, "Latencies are medians. Congestion is total latency (in the workload) over isolated latency (alone).")
	}
	lines = append(lines, sentences(wording.BackgroundNote(r))...)
	if r.Baseline == report.BaselineSenderAlone {
		who := "sender"
		if r.Storage != nil {
			who = "rank"
		}
		lines = append(lines, fmt.Sprintf("Isolated latency is that of the slowest %s running alone. OVERLAP counts the other %[1]ss.", who))
	}
	if overview.Uncontended || slices.ContainsFunc(shown, func(p *report.Pattern) bool { return p.Congestion.P50 != nil && !wording.Contended(r, p) }) {
		lines = append(lines, wording.UncontendedNote)
	}
	if overview.MayBeNoise || slices.ContainsFunc(shown, func(p *report.Pattern) bool { return p.Congestion.MayBeNoise() && wording.Contended(r, p) }) {
		lines = append(lines, wording.NoiseNote)
	}
	if missing := wording.MissingIntervals(r); missing != "" {
		lines = append(lines, missing)
	}
	if wording.HasSkewBound(r) {
		lines = append(lines, wording.SkewBoundNote)
	}
	if r.Fabric != nil && !r.IsPrediction() {
		lines = append(lines, "Predicted latency and bottleneck come from a model of "+fabricName(r)+".", "Efficiency is predicted latency over total latency.")
	}
	if len(lines) == 0 {
		return nil
	}
	return append([]string{""}, lines...)
}

func congestionCell(r *report.Report, p *report.Pattern) string {
	return wording.Ratio(p.Congestion, wording.Contended(r, p))
}

func skewCell(skew *wording.Skew) string {
	return text.Optional(skew, wording.Skew.String, notMeasured)
}

func overlapCell(r *report.Report, p *report.Pattern) string {
	overlap := p.OverlappedPatterns
	switch {
	case overlap == nil:
		return notMeasured
	case r.Baseline == report.BaselineSenderAlone:
		return fmt.Sprint(p.NumSenders - 1)
	case overlap.Min == overlap.Max:
		return fmt.Sprintf("%.0f", overlap.Min)
	default:
		return fmt.Sprintf("%.0f-%.0f", overlap.Min, overlap.Max)
	}
}

func medianCell(ms *report.Stat) string {
	return text.Optional(wording.Median(ms), text.Milliseconds, notMeasured)
}

func p99Cell(p *report.Pattern) string {
	if !hasP99(p) {
		return notMeasured
	}
	return text.Milliseconds(p.LatencyMs.P99)
}

func bandwidthCell(p *report.Pattern) string {
	return text.Optional(p.BandwidthGBps, text.Number, notMeasured)
}

func hasTraffic(p *report.Pattern) bool  { return p.Bytes > 0 }
func isMeasured(p *report.Pattern) bool  { return p.LatencyMs != nil || p.IsolatedLatencyMs != nil }
func hasInterval(p *report.Pattern) bool { return p.Congestion.Low != nil }
func hasP99(p *report.Pattern) bool {
	return p.LatencyMs != nil && p.LatencyMs.N >= report.MinP99Samples
}
