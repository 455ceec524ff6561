package several

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ctperf/ctperf/internal/study/changepoint"
	"github.com/ctperf/ctperf/internal/study/sheet"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

func (t *trend) sheet(notes []string) *sheet.Sheet {
	s := &sheet.Sheet{Title: "Trend of " + text.Count(len(t.entries), "run"), Notes: slices.Concat(notes, t.notes, caveats(t.entries))}
	if config := t.counted[len(t.counted)-1].fact(factConfig); config != "" {
		s.Title += " of " + config
	}
	s.Tone, s.Conclusion = t.conclude()
	columns := slices.Concat(
		[]column{nameColumn, {"Started (UTC)", true, func(e entry) string { return e.startedAs(time.DateTime, absent) }}, statusColumn},
		timeColumns(), []column{ratioColumn("Of its level", t.ratio), {"Remark", true, t.remark}})
	s.Tables = []sheet.Table{timesTable("Latency, pooled over all patterns", t.entries, columns,
		"Of its level is the run's median "+t.figure.name+" over the median of the runs between two changes.")}
	if changes := t.setUpChanges(); changes.Rows != nil {
		s.Tables = append(s.Tables, changes)
	}
	s.Charts = t.charts()
	if t.other != nil {
		s.Charts = append(s.Charts, t.other.charts()...)
	}
	return s
}

func (t *trend) charts() []sheet.Chart {
	medians := t.chart("Median", func(d *report.Distribution) float64 { return d.P50 })
	t.drawLevels(&medians)
	tails := t.chart("p99", func(d *report.Distribution) float64 { return d.P99 })
	tails.Note = "Changes are found in the median alone."
	if t.figure.roughness(t.counted...) != "" {
		tails.Note += " With fewer than 100 samples, a run's p99 is about its maximum."
	}
	return []sheet.Chart{medians, tails}
}

func (t *trend) remark(e entry) string {
	switch {
	case t.ratio(e) == nil:
		return "not counted"
	case t.isChange(e):
		return "CHANGE"
	case t.isOdd(e):
		return "odd"
	}
	return ""
}

func (t *trend) conclude() (sheet.Tone, []string) {
	tone, sentences := t.concludeLevels()
	if t.other != nil {
		_, more := t.other.concludeLevels()
		// Both figures often change with one run, whose set-up is told once.
		sentences = append(sentences, slices.DeleteFunc(more, func(s string) bool { return slices.Contains(sentences, s) })...)
	}
	odd := where(t.counted, t.isOdd)
	if len(odd) > 0 {
		// The latest matter most.
		slices.Reverse(odd)
		sentences = append(sentences, "Far from the runs around them, with no proof of a lasting change: "+
			firstFew(odd, func(e entry) string { return e.name() + " (" + formatRatio(*t.ratio(e)) + ")" })+".")
	}
	if left := where(t.entries, func(e entry) bool { return t.ratio(e) == nil }); len(left) > 0 {
		slices.Reverse(left)
		sentences = append(sentences, "Not counted, for lack of a sound figure: "+firstFew(left, nameAndStatus)+".")
	}
	latest, slow := t.latest(), t
	if !t.latestIsSlow() && t.other != nil {
		slow = t.other
	}
	switch {
	case t.ratio(latest) == nil || latest.status == string(report.StatusBudgetFailed):
		sentences = append(sentences, "The latest run, "+latest.name()+", has the status "+latest.status+".")
	case slow.latestIsSlow():
		// This may be the start of a change, so it goes before the word that none was found.
		sentences = slices.Insert(sentences, 0, fmt.Sprintf("The latest run, %s, is slow: its %s is %s of its level.",
			latest.name(), slow.figure.name, formatRatio(*slow.ratio(latest))))
		sentences = append(sentences, "ctperf compare can judge the latest run against the others.")
	default:
		return tone, sentences
	}
	if tone != sheet.Bad {
		tone = sheet.Doubtful
	}
	return tone, sentences
}

// concludeLevels opens with the latest change, which is the one that still holds.
func (t *trend) concludeLevels() (tone sheet.Tone, sentences []string) {
	first, last := t.levels[0], t.levels[len(t.levels)-1]
	if fewest := changepoint.MinValues(t.searches); len(t.counted) < fewest {
		return sheet.Neutral, []string{
			fmt.Sprintf("%d runs are too few to prove a change: that takes %d.", len(t.counted), fewest),
			span("The median "+t.figure.name, t.counted, t.median, text.Milliseconds),
		}
	}
	if len(t.levels) == 1 {
		return sheet.Neutral, []string{
			fmt.Sprintf("No lasting change of more than %g%% was found in the median %s of %d runs.", 100*leastChange, t.figure.name, len(t.counted)),
			span("Around a level of "+text.Milliseconds(first.medianMs)+", it", t.counted, t.median, text.Milliseconds),
		}
	}
	for i := len(t.levels) - 1; i > 0; i-- {
		sentences = append(sentences, t.describeChange(t.levels[i-1], t.levels[i])...)
	}
	if len(t.levels) > 2 {
		sentences = append(sentences, "The latest level of the "+t.figure.name+" is "+formatRatio(last.medianMs/first.medianMs)+" of the first.")
	}
	if t.worsened() {
		return sheet.Bad, sentences
	}
	return sheet.Good, sentences
}

func (t *trend) describeChange(before, after level) []string {
	verb, previous, next := "rose", before.runs[len(before.runs)-1], after.runs[0]
	if after.medianMs < before.medianMs {
		verb = "fell"
	}
	sentences := []string{fmt.Sprintf("The median %s %s from %s to %s (%s) with %s, on %s UTC.", t.figure.name, verb,
		text.Milliseconds(before.medianMs), text.Milliseconds(after.medianMs), formatRatio(after.medianMs/before.medianMs),
		next.name(), next.started.Format("2006-01-02 at 15:04"))}
	var changed []string
	for _, name := range differing([]entry{previous, next}) {
		changed = append(changed, fmt.Sprintf("%s went from %s to %s", name, shortFact(previous.fact(name)), shortFact(next.fact(name))))
	}
	if changed != nil {
		sentences = append(sentences, "With that run, "+strings.Join(changed, "; ")+".")
	}
	return sentences
}

func (t *trend) setUpChanges() sheet.Table {
	table := sheet.Table{Title: "Changes in the set-up"}
	for _, title := range []string{"Result", "What", "From", "To"} {
		table.Columns = append(table.Columns, sheet.Column{Title: title, Text: true})
	}
	for i, next := range t.counted[1:] {
		previous := t.counted[i]
		for _, name := range differing([]entry{previous, next}) {
			table.Rows = append(table.Rows, []string{next.name(), name, shortFact(previous.fact(name)), shortFact(next.fact(name))})
		}
	}
	return table
}

// A calendar turns instants into numbers whose round values make good ticks.
type calendar struct {
	origin time.Time
	unit   time.Duration
	layout string
}

func (t *trend) calendar() calendar {
	const day = 24 * time.Hour
	first := t.counted[0].started
	c := calendar{unit: time.Second, layout: time.TimeOnly}
	switch length := t.counted[len(t.counted)-1].started.Sub(first); {
	case length > 5*day:
		c.unit, c.layout = day, time.DateOnly
	case length > 5*time.Hour:
		c.unit, c.layout = time.Hour, "Jan 2 15:04"
	case length > 5*time.Minute:
		c.unit, c.layout = time.Minute, "15:04"
	}
	c.origin = first.Truncate(c.unit)
	return c
}

func (c calendar) at(e entry) float64 { return float64(e.started.Sub(c.origin)) / float64(c.unit) }

func (c calendar) name(x float64) string {
	return c.origin.Add(time.Duration(x * float64(c.unit)).Round(time.Microsecond)).Format(c.layout)
}

func (t *trend) chart(statistic string, of func(*report.Distribution) float64) sheet.Chart {
	c, runs := t.calendar(), sheet.Series{Name: "Run", Unjoined: true}
	for _, e := range t.counted {
		runs.Points = append(runs.Points, sheet.Point{X: c.at(e), Y: of(t.figure.of(e))})
	}
	// On a linear axis, one very slow run would flatten all the others.
	const widestLinear = 10
	byY := func(a, b sheet.Point) int { return cmp.Compare(a.Y, b.Y) }
	return sheet.Chart{
		Title: statistic + " " + t.figure.name, Series: []sheet.Series{runs}, X: sheet.Axis{Label: "Start of the run (UTC)", Format: c.name},
		Y: sheet.Axis{Label: capitalised(t.figure.name), Format: text.Milliseconds,
			Log: slices.MaxFunc(runs.Points, byY).Y > widestLinear*slices.MinFunc(runs.Points, byY).Y},
	}
}

func (t *trend) drawLevels(chart *sheet.Chart) {
	c, steps := t.calendar(), sheet.Series{Name: "Level", Unmarked: true}
	for i, l := range t.levels {
		from, to := c.at(l.runs[0]), c.at(l.runs[len(l.runs)-1])
		steps.Points = append(steps.Points, sheet.Point{X: from, Y: l.medianMs}, sheet.Point{X: to, Y: l.medianMs})
		if i > 0 {
			chart.Guides = append(chart.Guides, sheet.Guide{Label: formatRatio(l.medianMs / t.levels[i-1].medianMs), Vertical: true, At: from})
		}
	}
	chart.Series = append(chart.Series, steps)
}
