package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/matrix"

	"github.com/ctperf/ctperf/internal/text"
)

const (
	// maxRows is the most patterns that get a row each.
	maxRows = 40
	// MinP99Samples is the fewest samples whose p99 is more than their maximum
	// by another name.
	MinP99Samples = 100
	notMeasured   = "-"
)

// WriteTable writes the report for a person: the patterns, or a summary and the
// worst of them when there are many, and then the verdict. It leaves out the
// warnings, which belong on another stream.
func (r *Report) WriteTable(w io.Writer) error {
	var paragraphs []string
	for _, lines := range r.tableParagraphs() {
		if len(lines) > 0 {
			paragraphs = append(paragraphs, strings.Join(lines, "\n")+"\n")
		}
	}
	if _, err := io.WriteString(w, strings.Join(paragraphs, "\n")); err != nil {
		return fmt.Errorf("writing the table: %w", err)
	}
	return nil
}

func (r *Report) tableParagraphs() [][]string {
	if r.IsPrediction() {
		return [][]string{{r.predictionHeadline()}, r.figureLines(), r.predictionVerdictLines()}
	}
	return [][]string{{r.headline()}, r.figureLines(), r.storageLines(), r.startUpLines(), r.rdmaLines(), r.receivedLines(), r.verdictLines()}
}

func (r *Report) headline() string {
	title := string(r.Mode)
	if r.onlyStorage() {
		title += " on storage"
	} else if r.Transport != "" {
		title += " over " + r.Transport
	}
	facts := []string{text.Count(r.WorldSize, "rank")}
	if memory := r.memoryUsed(); memory != "" {
		facts = append(facts, memory+" memory")
	}
	iterations := text.Count(r.Environment.Iters, "iteration")
	if done := len(r.IterationsResults); done < r.Environment.Iters {
		iterations = fmt.Sprintf("%d of %s", done, iterations)
	}
	return text.Printable(title + ": " + strings.Join(append(facts, iterations), ", "))
}

// onlyStorage reports whether there are reads or writes, and nothing is sent.
func (r *Report) onlyStorage() bool {
	sections := r.sections()
	return len(sections) > 0 && !slices.ContainsFunc(sections, func(s section) bool { return !s.storage })
}

func (r *Report) memoryUsed() string {
	var kinds []string
	var rows []*Pattern
	for _, s := range r.sections() {
		rows = append(rows, s.rows...)
	}
	for _, p := range rows {
		if p.Bytes == 0 || p.SrcMemory == "" || p.DstMemory == "" {
			continue
		}
		kind := p.SrcMemory
		if p.DstMemory != p.SrcMemory {
			kind += "-to-" + p.DstMemory
		}
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return strings.Join(kinds, " + ")
}

func (r *Report) figureLines() []string {
	sections := r.sections()
	switch {
	case len(r.Patterns) > 0 && len(sections) == 0:
		return []string{"Nothing was measured: no pattern has traffic."}
	case !slices.ContainsFunc(sections, section.measured):
		return []string{"Nothing was measured."}
	}
	var lines []string
	var shown []*Pattern
	for i, s := range sections {
		if i > 0 {
			lines = append(lines, "")
		}
		own, rows := r.sectionLines(s)
		lines, shown = append(lines, own...), append(shown, rows...)
	}
	return append(lines, r.legendLines(shown)...)
}

func (r *Report) sectionLines(s section) (lines []string, shown []*Pattern) {
	if len(s.rows) > maxRows {
		return r.digestLines(s)
	}
	return r.patternGrid(s, s.rows).Lines(), s.rows
}

func (r *Report) patternGrid(s section, patterns []*Pattern) text.Grid {
	if r.IsPrediction() {
		return r.predictionGrid(s, patterns)
	}
	const p99Column, skewColumn = 4, 9
	g := text.Grid{{s.title, "BYTES", s.ranksTitle, "P50", "P99", "ISOLATED", "CONGESTION", "OVERLAP", "GB/s", "SKEW"}}
	for _, p := range patterns {
		g = append(g, []string{
			text.Printable(p.Name), matrix.FormatSize(p.Bytes), fmt.Sprint(p.NumSenders),
			medianCell(p.LatencyMs), p99Cell(p), medianCell(p.IsolatedLatencyMs),
			r.congestionCell(p), r.overlapCell(p), bandwidthCell(p), medianCell(p.StartSkewMs),
		})
	}
	if s.storage {
		for i := range g {
			g[i] = g[i][:skewColumn]
		}
	}
	if slices.ContainsFunc(patterns, func(p *Pattern) bool { return p.BlockSize > 0 }) {
		g[0] = append(g[0], "FRAGMENTS", "POST")
		for i, p := range patterns {
			g[i+1] = append(g[i+1], fmt.Sprint(p.Fragments), medianCell(p.PostMs))
		}
	}
	if !slices.ContainsFunc(patterns, (*Pattern).hasP99) {
		for i := range g {
			g[i] = slices.Delete(g[i], p99Column, p99Column+1)
		}
	}
	if r.Fabric != nil {
		appendEfficiencyColumns(g, patterns)
	}
	return g
}

func (r *Report) legendLines(shown []*Pattern) []string {
	var lines []string
	if r.Baseline == BaselineSenderAlone {
		who := "sender"
		if r.Storage != nil {
			who = "rank"
		}
		lines = append(lines, fmt.Sprintf("ISOLATED is the slowest %s running alone; OVERLAP counts the other %[1]ss.", who))
	}
	if slices.ContainsFunc(shown, func(p *Pattern) bool { return p.Congestion.P50 != nil && !r.contested(p) }) {
		lines = append(lines, "A ratio in ( ) is not congestion: nothing else was in flight in the median iteration.")
	}
	if r.Fabric != nil && !r.IsPrediction() {
		lines = append(lines, "PREDICTED and BOTTLENECK come from a model of "+r.fabricName()+"; EFFICIENCY is PREDICTED over P50.")
	}
	if len(lines) == 0 {
		return nil
	}
	return append([]string{""}, lines...)
}

// contested reports whether the median run had company that the baseline had
// not. Without it, a ratio above 1 is noise.
func (r *Report) contested(p *Pattern) bool {
	if r.Baseline == BaselineSenderAlone {
		return p.NumSenders > 1
	}
	return p.OverlappedPatterns != nil && p.OverlappedPatterns.P50 > 0
}

func (r *Report) congestionCell(p *Pattern) string {
	switch {
	case p.Congestion.P50 == nil:
		return notMeasured
	case r.contested(p):
		return text.Ratio(*p.Congestion.P50)
	default:
		return "(" + text.Ratio(*p.Congestion.P50) + ")"
	}
}

func (r *Report) overlapCell(p *Pattern) string {
	overlap := p.OverlappedPatterns
	switch {
	case overlap == nil:
		return notMeasured
	case r.Baseline == BaselineSenderAlone:
		return fmt.Sprint(p.NumSenders - 1)
	case overlap.Min == overlap.Max:
		return fmt.Sprintf("%.0f", overlap.Min)
	default:
		return fmt.Sprintf("%.0f-%.0f", overlap.Min, overlap.Max)
	}
}

func medianCell(ms *Stat) string {
	if ms == nil {
		return notMeasured
	}
	return text.Milliseconds(ms.P50)
}

func p99Cell(p *Pattern) string {
	if !p.hasP99() {
		return notMeasured
	}
	return text.Milliseconds(p.LatencyMs.P99)
}

func bandwidthCell(p *Pattern) string {
	if p.BandwidthGBps == nil {
		return notMeasured
	}
	return text.Number(*p.BandwidthGBps)
}

func (p *Pattern) hasTraffic() bool { return p.Bytes > 0 }
func (p *Pattern) measured() bool   { return p.LatencyMs != nil || p.IsolatedLatencyMs != nil }
func (p *Pattern) hasP99() bool     { return p.LatencyMs != nil && p.LatencyMs.N >= MinP99Samples }
