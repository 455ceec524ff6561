package wording

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// fullClasses is the most classes that get a table each.
const fullClasses = 3

// An Overview is what the table and the page open with. Any part may be empty.
type Overview struct {
	// Answer is one sentence.
	Answer string
	// Tables hold the pooled figures, the background's rates, and the classes.
	Tables []Table
	Split  *Split
	// Note explains the mark on a p99.
	Note string
	// MayBeNoise and Uncontended are whether some ratio needs NoiseNote or UncontendedNote.
	MayBeNoise, Uncontended bool
}

// NewOverview lists at most so many classes, and as many background patterns.
func NewOverview(r *report.Report, maxRows int) (o Overview) {
	if r.Summary == nil || r.Summary.EndToEndMs == nil {
		o.Tables = backgroundTables(r, maxRows)
		return o
	}
	s := samplerOf(r)
	whole, classes := poolsOf(r)
	if whole.isOnePlainTransfer() {
		// The pattern's own row has the rest.
		o.Answer = fmt.Sprintf("End-to-end time is %s at p50 and %s at p99, with no queue, storage or compute.",
			s.p50(whole.EndToEndMs).time(), s.p99(whole.EndToEndMs).time())
		if split := whole.SplitMs; split.ReleaseLag > longShare*split.Transfer {
			o.Answer += " On average it includes " + text.Milliseconds(split.ReleaseLag) + " of release lag."
		}
		o.noteRough(strings.Contains(o.Answer, roughMark))
		return o
	}
	if answer := s.backgroundAnswer(whole); answer != "" {
		o.Answer = answer + lagCaveat(r, whole)
	}
	o.add(s.poolTable(whole), whole)
	o.Tables = append(o.Tables, backgroundTables(r, maxRows)...)
	if len(classes) > fullClasses {
		classes = highestFirst(classes, func(c pool) float64 { return tailOf(c.EndToEndMs) })
		table := s.classTable(classes)
		table.limit(maxRows)
		o.add(table, classes[:len(table.Rows)]...)
		classes = nil
	}
	for _, class := range classes {
		o.add(s.poolTable(class), class)
	}
	o.Split = newSplit(whole, classes)
	return o
}

func (o *Overview) add(t Table, shown ...pool) {
	o.Tables = append(o.Tables, t)
	for _, row := range t.Rows {
		o.noteRough(slices.ContainsFunc(row[1:], func(cell string) bool { return strings.HasSuffix(cell, roughMark) }))
	}
	for _, p := range shown {
		for _, s := range []side{p.usual(), p.without()} {
			o.MayBeNoise = o.MayBeNoise || s.contended && s.Congestion.MayBeNoise()
			o.Uncontended = o.Uncontended || !s.contended && s.Congestion.P50 != nil
		}
	}
}

func (o *Overview) noteRough(rough bool) {
	if rough {
		o.Note = roughNote
	}
}

func tailOf(d *report.Distribution) float64 {
	if d == nil {
		return 0
	}
	return d.P99
}

func (s sampler) backgroundAnswer(p pool) string {
	with, without := s.p99(p.EndToEndMs), s.p99(p.without().EndToEndMs)
	if factor := with.over(without); factor.value != nil {
		return fmt.Sprintf("Under the background, p99 end-to-end time goes from %s to %s, a factor of %s.", without.time(), with.time(), factor.ratio())
	}
	return ""
}

// lagCaveat is empty unless much of the end-to-end time is release lag.
func lagCaveat(r *report.Report, p pool) string {
	const tolerable = 0.25
	if p.SplitMs == nil || p.EndToEndMs == nil || p.SplitMs.ReleaseLag <= tolerable*p.EndToEndMs.Mean {
		return ""
	}
	percent := 100 * p.SplitMs.ReleaseLag / p.EndToEndMs.Mean
	if r.Environment.NIXL != nil {
		return fmt.Sprintf(" But %.0f%% of the mean is release lag: a rank waited for a core, or for another of NIXL's posts.", percent)
	}
	return fmt.Sprintf(" But %.0f%% of the mean is ctperf's own release lag, so go by the total latency, or give the ranks more cores.", percent)
}

// poolTable has a row for each figure.
func (s sampler) poolTable(p pool) Table {
	t := Table{Title: p.title, Name: p.class, Columns: []string{
		"Samples", "P50 without background", "P50 with background", "P50 factor", "P99 without background", "P99 with background", "P99 factor",
	}}
	usual, quiet := p.usual(), p.without()
	add := func(figure string, with, without *report.Distribution) {
		row := []string{figure, samples(with)}
		for _, at := range []func(*report.Distribution) reading{s.p50, s.p99} {
			row = append(row, at(without).time(), at(with).time(), at(with).over(at(without)).ratio())
		}
		t.Rows = append(t.Rows, row)
	}
	if usual.EndToEndMs != nil {
		add("End-to-end time", usual.EndToEndMs, quiet.EndToEndMs)
	}
	if queued(usual.QueueMs) || queued(quiet.QueueMs) {
		add("Queue time", usual.QueueMs, quiet.QueueMs)
	}
	if usual.LatencyMs != nil {
		add("Total latency", usual.LatencyMs, quiet.LatencyMs)
	}
	if alone := usual.IsolatedLatencyMs; alone != nil {
		// The background is off for isolated runs, which serve both sides.
		p50, p99 := s.p50(alone).time(), s.p99(alone).time()
		t.Rows = append(t.Rows,
			[]string{"Isolated latency", samples(alone), p50, p50, "", p99, p99, ""},
			[]string{"Congestion", "", quiet.medianCongestion(), usual.medianCongestion(), "", s.tailCongestion(quiet), s.tailCongestion(usual), ""})
	}
	if p.WithoutBackground == nil {
		t.drop("P50 without background", "P50 factor", "P99 without background", "P99 factor")
		t.Columns = []string{"Samples", "P50", "P99"}
	}
	if s.exact {
		t.drop("Samples")
	}
	return t
}

func queued(ms *report.Distribution) bool { return ms != nil && ms.Max > 0 }

// classTable has a row for each class.
func (s sampler) classTable(classes []pool) Table {
	t := Table{Title: "Class", Columns: []string{
		"Patterns", "P50 end-to-end", "P99 end-to-end", "P99 without background", "P99 factor", "P99 queue time", "P50 total latency", "P50 congestion",
	}}
	for _, c := range classes {
		with, without := s.p99(c.EndToEndMs), s.p99(c.without().EndToEndMs)
		t.Rows = append(t.Rows, []string{
			c.class, fmt.Sprint(c.patterns), s.p50(c.EndToEndMs).time(), with.time(), without.time(), with.over(without).ratio(),
			s.p99(c.QueueMs).time(), s.p50(c.LatencyMs).time(), c.usual().medianCongestion(),
		})
	}
	if classes[0].WithoutBackground == nil {
		t.drop("P99 without background", "P99 factor")
	}
	return t
}
