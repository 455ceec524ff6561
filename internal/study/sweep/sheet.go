package sweep

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ctperf/ctperf/internal/study/sheet"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

const notMeasured = "-"

// Sheet is the result as a table, curves and a conclusion.
func (r *Result) Sheet() *sheet.Sheet {
	s := &sheet.Sheet{Title: r.title(), Predicted: r.Predicted, Tables: []sheet.Table{r.table()}, Charts: r.charts(), Notes: r.notes()}
	s.Conclusion, s.Tone = r.conclusion()
	return s
}

func (r *Result) title() string {
	title := "Sweep of " + r.Points[0].Config
	if r.severalConfigs() {
		title = "Sweep of " + text.Count(len(r.groupBy(func(p Point) string { return p.Config })), "config")
	} else if r.Points[0].Config == "" {
		title = "Sweep of one flow"
	}
	var varied []string
	for _, s := range r.Points[0].Settings {
		varied = append(varied, s.Key)
	}
	if len(varied) > 0 {
		title += " over " + list(varied)
	}
	return title + text.Scaling(r.Scale, r.TimeScale)
}

// A column is shown if its cells differ among the points or, with always, if any has one.
type column struct {
	sheet.Column
	always bool
	cell   func(Point) string
}

func (r *Result) columns() []column {
	words := func(title string) sheet.Column { return sheet.Column{Title: title, Text: true} }
	figure := func(title string, of func(*report.Summary) *float64) column {
		return column{sheet.Column{Title: title}, true, func(p Point) string {
			if p.Summary == nil {
				return notMeasured
			}
			return text.Optional(of(p.Summary), text.Milliseconds, notMeasured)
		}}
	}
	columns := []column{{words("config"), false, func(p Point) string { return p.Config }}}
	for axis, s := range r.Points[0].Settings {
		columns = append(columns, column{words(s.Key), true, func(p Point) string { return p.Settings[axis].value() }})
	}
	columns = append(columns, column{sheet.Column{Title: "ranks"}, false, func(p Point) string { return strconv.Itoa(p.WorldSize) }})
	for _, f := range Figures {
		if f == r.RankBy || f == "p50" || f == "p99" {
			columns = append(columns, figure(string(f), func(s *report.Summary) *float64 {
				if f == "p99" && f != r.RankBy && r.times(s).N < report.MinP99Samples {
					return nil
				}
				return new(f.in(r.times(s)))
			}))
		}
	}
	columns = append(columns, column{sheet.Column{Title: "spread"}, true, spread})
	if r.Time == endToEnd {
		columns = append(columns, figure("transfer", func(s *report.Summary) *float64 { return median(s.LatencyMs) }))
	}
	return append(columns,
		figure("isolated", func(s *report.Summary) *float64 { return median(s.IsolatedLatencyMs) }),
		column{sheet.Column{Title: "GB/s"}, true, func(p Point) string { return text.Optional(p.BandwidthGBps, text.Number, notMeasured) }},
		column{words("result"), true, func(p Point) string {
			if p.Ranking != "" {
				return string(p.Ranking)
			}
			return string(p.Status)
		}})
}

func median(d *report.Distribution) *float64 {
	if d == nil {
		return nil
	}
	return &d.P50
}

func spread(p Point) string {
	if len(p.RunsMs) < 2 || slices.Min(p.RunsMs) == 0 {
		return notMeasured
	}
	return fmt.Sprintf("%.0f%%", 100*(slices.Max(p.RunsMs)/slices.Min(p.RunsMs)-1))
}

func (r *Result) table() sheet.Table {
	t := sheet.Table{Title: "Points", Rows: make([][]string, len(r.Points)), Note: "Times are total latencies."}
	if r.Time == endToEnd {
		t.Note = "Percentiles are of the end-to-end time, from arrival to last byte. Transfer and isolated are median latencies. " +
			"GB/s is that of one pattern in flight, so it falls when several share a link."
	}
	if r.Rounds > 1 {
		t.Note += fmt.Sprintf(" Spread is how far the %s of a point's slowest run is above that of its fastest.", r.RankBy)
	}
	for _, c := range r.columns() {
		var cells []string
		for _, p := range r.Points {
			cells = append(cells, c.cell(p))
		}
		if distinct := slices.Compact(slices.Clone(cells)); len(distinct) == 1 && (!c.always || distinct[0] == notMeasured) {
			continue
		}
		t.Columns = append(t.Columns, c.Column)
		for i, cell := range cells {
			t.Rows[i] = append(t.Rows[i], cell)
		}
	}
	return t
}

func (r *Result) notes() (notes []string) {
	if r.Predicted {
		notes = append(notes, "The fabric is "+r.Fabric+".")
	} else {
		notes = append(notes, r.method())
	}
	if r.CommandLine != nil {
		notes = append(notes, "Command: "+text.ShellLine(r.CommandLine))
	}
	if r.variesUCXInVain() {
		notes = append(notes, "No point ran over UCX, so its variables had no effect; add --transport ucx or nixl.")
	}
	for _, points := range r.loads() {
		ranked := r.byFigure(points)
		if slices.ContainsFunc(ranked, func(i int) bool { return r.Points[i].Bytes != r.Points[ranked[0]].Bytes }) {
			notes = append(notes, "The configs move different numbers of bytes, which is part of the difference between them.")
			break
		}
	}
	if r.RankBy == "p99" && !r.Predicted && slices.ContainsFunc(r.Points, r.hasFewSamples) {
		notes = append(notes, fmt.Sprintf("With under %d samples in a run, p99 is about the maximum; raise --iters, or use more requests.", report.MinP99Samples))
	}
	return append(notes, r.warnings()...)
}

func (r *Result) variesUCXInVain() bool {
	ofUCX := func(s Setting) bool { return strings.HasPrefix(s.Key, variablePrefix+"UCX_") }
	mayUseIt := func(p Point) bool { return p.Transport != "ipc" && p.Transport != "tcp" }
	return slices.ContainsFunc(r.Points[0].Settings, ofUCX) && !slices.ContainsFunc(r.Points, mayUseIt)
}

func (r *Result) hasFewSamples(p Point) bool {
	return p.Summary != nil && r.times(p.Summary).N < report.MinP99Samples*len(p.RunsMs)
}

func (r *Result) method() string {
	var transports, memories []string
	verified := true
	for _, p := range r.Points {
		if p.Summary != nil {
			transports, memories, verified = append(transports, p.Transport), append(memories, p.Memory), verified && p.Verified
		}
	}
	method := fmt.Sprintf("%s in %s, in shuffled order, from %s", text.Count(len(r.Points), "point"), text.Count(r.Rounds, "round"), r.Started.Format("2006-01-02 15:04 MST"))
	if slices.Sort(transports); len(transports) > 0 {
		method += ", over " + list(slices.Compact(transports))
	}
	if memories = slices.DeleteFunc(slices.Sorted(slices.Values(memories)), func(m string) bool { return m == "" }); len(memories) > 0 {
		method += ", in " + list(slices.Compact(memories)) + " memory"
	}
	if !verified {
		method += ", not verified"
	}
	return method + "."
}

// warnings gives each code once, with the message of the first point that has it.
func (r *Result) warnings() (notes []string) {
	var first []report.Warning
	labels := make(map[string][]string)
	for _, p := range r.Points {
		for _, w := range p.Warnings {
			// The sheet says that by itself.
			if labels[w.Code] == nil && w.Code != "prediction" {
				first = append(first, w)
			}
			labels[w.Code] = append(labels[w.Code], p.Label())
		}
	}
	for _, w := range first {
		where := labels[w.Code][0]
		if others := len(labels[w.Code]) - 1; others > 0 {
			where += " and " + text.Count(others, "other point")
		}
		notes = append(notes, fmt.Sprintf("Warning %s, at %s: %s.", w.Code, where, w.Message))
	}
	return notes
}
