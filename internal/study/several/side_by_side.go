package several

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/ctperf/ctperf/internal/study/capacity"
	"github.com/ctperf/ctperf/internal/study/sheet"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A lineup is results side by side.
type lineup struct {
	entries []entry
	figure  figure
	// timed and rated are the entries that have a sound time, and a sound rate.
	// The first of each is the base of the ratios.
	timed, rated []entry
}

// SideBySide has a row for each run, prediction, point and config, in the order
// in which they were added. The set must not be empty.
func (s *Set) SideBySide() View {
	l := newLineup(s.named())
	return viewOf("several results", l.sheet(s.notes), l.writeCSV)
}

func newLineup(entries []entry) lineup {
	l := lineup{entries: entries, figure: commonest(entries, endToEndTime, totalLatency), rated: where(entries, hasRate)}
	l.timed = where(entries, l.figure.ranks)
	// Rates under different objectives answer different questions.
	l.rated = where(l.rated, l.meetsFirstObjective)
	return l
}

// hasRate passes over a rate that the search could not show to last.
func hasRate(e entry) bool {
	return e.complete && e.search != nil && e.search.Outcome == capacity.Found && *e.search.MaxRateRPS > 0
}

func (l lineup) meetsFirstObjective(e entry) bool {
	return hasRate(e) && e.search.percentile == l.rated[0].search.percentile && e.search.sloMs == l.rated[0].search.sloMs
}

func (l lineup) timeRatio(e entry, at func(*report.Distribution) float64) *float64 {
	if !l.figure.ranks(e) || at(l.figure.of(l.timed[0])) <= 0 {
		return nil
	}
	return new(at(l.figure.of(e)) / at(l.figure.of(l.timed[0])))
}

func (l lineup) p50Ratio(e entry) *float64 {
	return l.timeRatio(e, func(d *report.Distribution) float64 { return d.P50 })
}

func (l lineup) p99Ratio(e entry) *float64 {
	return l.timeRatio(e, func(d *report.Distribution) float64 { return d.P99 })
}

func (l lineup) rateRatio(e entry) *float64 {
	if !l.meetsFirstObjective(e) {
		return nil
	}
	return new(rateOf(e) / rateOf(l.rated[0]))
}

func rateOf(e entry) float64 { return *e.search.MaxRateRPS }

func formatRate(rate float64) string { return text.Number(rate) + " requests/s" }

func isPredicted(e entry) bool { return e.predicted }
func isMeasured(e entry) bool  { return !e.predicted }

func (l lineup) sheet(notes []string) *sheet.Sheet {
	s := &sheet.Sheet{
		Title: text.Count(len(l.entries), "result") + " side by side", Predicted: !slices.ContainsFunc(l.entries, isMeasured),
		Conclusion: l.conclusion(), Notes: slices.Concat(notes, caveats(l.entries)), Charts: l.charts(),
	}
	if len(incomplete(l.entries)) > 0 {
		s.Tone = sheet.Doubtful
	}
	if runs := where(l.entries, func(e entry) bool { return e.search == nil }); len(runs) > 0 {
		s.Tables = append(s.Tables, l.timesTable(runs))
	}
	if searches := where(l.entries, func(e entry) bool { return e.search != nil }); len(searches) > 0 {
		s.Tables = append(s.Tables, l.ratesTable(searches))
	}
	s.Tables = append(s.Tables, differenceTables(l.entries)...)
	if slices.ContainsFunc(l.entries, func(e entry) bool { return e.kind == kindScan }) {
		s.Notes = append(s.Notes, "A scan has no pooled latency. ctperf compare holds one scan against another.")
	}
	if slices.ContainsFunc(l.entries, func(e entry) bool { return e.kind == kindPoint }) {
		s.Notes = append(s.Notes, "Report a sweep alone to see its curves, and which of its points are tied.")
	}
	return s
}

func (l lineup) timesTable(entries []entry) sheet.Table {
	columns, note := append([]column{nameColumn, statusColumn}, timeColumns()...), ""
	if len(l.timed) > 1 {
		columns = append(columns, ratioColumn("p50 ratio", l.p50Ratio), column{"p99 ratio", false, func(e entry) string {
			return text.Optional(l.p99Ratio(e), func(r float64) string { return formatRatio(r) + l.figure.roughness(e, l.timed[0]) }, absent)
		}})
		note = fmt.Sprintf("A ratio is the %s over that of %s.", l.figure.name, markedName(l.timed[0]))
	}
	return timesTable("Latency, pooled over all patterns", entries, columns, note)
}

func (l lineup) ratesTable(entries []entry) sheet.Table {
	columns, note := []column{
		nameColumn, statusColumn, {"Objective", true, func(e entry) string { return e.search.objective() }},
		{"Highest rate", false, func(e entry) string { return text.Optional(e.search.MaxRateRPS, formatRate, absent) }},
		{"Throughput", false, func(e entry) string { return text.Optional(e.search.ThroughputRPS, formatRate, absent) }},
	}, "Throughput is a lower bound."
	if len(l.rated) > 1 {
		columns = append(columns, ratioColumn("Ratio", l.rateRatio))
		note += fmt.Sprintf(" A ratio is the highest rate over that of %s, for a rate that was found under the same objective.", markedName(l.rated[0]))
	}
	t := tabulate("Capacity", entries, columns)
	t.Note = note
	return t
}

func markedName(e entry) string {
	if e.predicted {
		return e.name() + " (PREDICTED)"
	}
	return e.name()
}

func (l lineup) median(e entry) float64 { return l.figure.of(e).P50 }

// conclusion never ranks a prediction against a measurement.
func (l lineup) conclusion() (sentences []string) {
	for _, source := range []struct {
		word string
		is   func(entry) bool
	}{{"measured", isMeasured}, {"predicted", isPredicted}} {
		if timed := where(l.timed, source.is); len(timed) > 0 {
			sentences = append(sentences, span("The "+source.word+" median "+l.figure.name, timed, l.median, text.Milliseconds))
		}
		if rated := where(l.rated, source.is); len(rated) > 0 {
			sentences = append(sentences, span("The highest "+source.word+" rate with "+rated[0].search.objective(), rated, rateOf, formatRate))
		}
	}
	if len(sentences) == 0 {
		sentences = append(sentences, "No result has a figure to hold against another.")
	}
	if failed := incomplete(l.entries); len(failed) > 0 {
		sentences = append(sentences, "Failed or unfinished, and so not compared: "+firstFew(failed, nameAndStatus)+".")
	}
	if others := where(l.entries, l.isUnlike); len(others) > 0 {
		sentences = append(sentences, "Not compared, for lack of the same figure: "+firstFew(others, entry.name)+".")
	}
	if workloadsDiffer(l.timed) || workloadsDiffer(l.rated) {
		sentences = append(sentences, "The workloads differ, so the ratios reflect the work as well as the system.")
	}
	if max(len(where(l.timed, isMeasured)), len(where(l.rated, isMeasured))) > 1 {
		sentences = append(sentences, "No winner is named: results that were measured apart cannot tell a difference from noise. ctperf sweep and ctperf compare can.")
	}
	return sentences
}

// workloadsDiffer also goes by size, since points and searches have no digest.
func workloadsDiffer(entries []entry) bool {
	return differ(entries, func(e entry) string { return e.workload }) ||
		slices.ContainsFunc(differing(entries), func(name string) bool {
			return name == factBytes || name == factRanks || name == factRequests || name == factScale
		})
}

// isUnlike is for a complete result that the conclusion's figures leave out.
func (l lineup) isUnlike(e entry) bool {
	return e.complete && !l.figure.ranks(e) && !l.meetsFirstObjective(e)
}

func span(subject string, entries []entry, value func(entry) float64, format func(float64) string) string {
	byValue := func(a, b entry) int { return cmp.Compare(value(a), value(b)) }
	least, most := slices.MinFunc(entries, byValue), slices.MaxFunc(entries, byValue)
	low, high := format(value(least)), format(value(most))
	if low == high {
		return fmt.Sprintf("%s is %s in %s.", subject, low, firstFew(entries, entry.name))
	}
	return fmt.Sprintf("%s ranges from %s in %s to %s in %s, a factor of %s.", subject, low, least.name(), high, most.name(), formatRatio(value(most)/value(least)))
}

func (l lineup) writeCSV(w io.Writer) error {
	ofSearch := func(title string, value func(*search) *float64) column {
		return numberColumn(title, func(e entry) *float64 {
			if e.search == nil {
				return nil
			}
			return value(e.search)
		})
	}
	return writeCSV(w, l.entries, []column{
		{title: "ratio_of", cell: func(e entry) string {
			return text.Optional(l.p50Ratio(e), func(float64) string { return l.figure.key }, "")
		}},
		numberColumn("p50_ratio", l.p50Ratio), numberColumn("p99_ratio", l.p99Ratio),
		ofSearch("percentile", func(s *search) *float64 { return &s.percentile }),
		ofSearch("slo_ms", func(s *search) *float64 { return &s.sloMs }),
		ofSearch("max_rate_rps", func(s *search) *float64 { return s.MaxRateRPS }),
		ofSearch("throughput_rps", func(s *search) *float64 { return s.ThroughputRPS }),
		numberColumn("rate_ratio", l.rateRatio),
	})
}
