// Package page draws a report as one HTML file that works offline.
//
// The verdict, the pooled figures and the facts of the run are in the markup, so they show
// without scripts. The charts and the other tables are drawn in the browser by the scripts under
// assets, from the figures that this package packs.
package page

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/ctperf/ctperf/internal/text/webpage"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

//go:embed assets
var assets embed.FS

// scripts are joined into one module, in this order.
var scripts = []string{
	"format.js", "dom.js", "colour.js", "tooltip.js", "chart.js", "pairs.js", "axis.js",
	"heatmap.js", "scanmap.js", "timeline.js", "latency.js", "series.js", "table.js", "columns.js", "main.js",
}

var layout = template.Must(template.ParseFS(assets, "assets/page.html"))

// A document is what page.html is filled with.
type document struct {
	Policy    string
	Style     template.CSS
	Script    template.JS
	Workload  string
	Title     string
	Predicted bool
	Verdict   verdict
	// Scan has the typical flows of a scan, and is nil for another run.
	Scan *wording.Table
	// Replay is nil for a run with no recorded times.
	Replay      []wording.Table
	Overview    overview
	LongRun     *longRun
	Highlights  []highlight
	Congestion  congestionHighlight
	Storage     string
	Environment []fact
	Figures     string

	BackgroundNote, CongestionNote, SkewNote, ReplayNote string
}

// Write writes the page of a report, finished or not.
func Write(w io.Writer, r *report.Report) error {
	figures, err := newFigures(r).pack()
	if err != nil {
		return fmt.Errorf("packing the page's figures: %w", err)
	}
	style, err := join("page.css")
	if err != nil {
		return err
	}
	style = webpage.Style(style)
	script, err := join(scripts...)
	if err != nil {
		return err
	}
	congestionNote, skewNote := notes(r)
	err = layout.Execute(w, document{
		Policy:      webpage.Policy(style, script),
		Style:       template.CSS(style),
		Script:      template.JS(script),
		Workload:    workloadName(r),
		Title:       title(r),
		Predicted:   r.IsPrediction(),
		Verdict:     newVerdict(r),
		Scan:        scanTable(r),
		Replay:      wording.ReplayTables(r, shownSenders, shownReplays),
		Overview:    newOverview(r),
		LongRun:     newLongRun(r),
		Highlights:  highlights(r),
		Congestion:  highestCongestion(r),
		Storage:     strings.Join(wording.Storage(r.Storage), " "),
		Environment: environment(r),
		Figures:     figures,

		BackgroundNote: wording.BackgroundNote(r), CongestionNote: congestionNote, SkewNote: skewNote, ReplayNote: wording.ReplayNote,
	})
	if err != nil {
		return fmt.Errorf("writing the page: %w", err)
	}
	return nil
}

func join(names ...string) (string, error) {
	var joined strings.Builder
	for _, name := range names {
		source, err := assets.ReadFile("assets/" + name)
		if err != nil {
			return "", fmt.Errorf("reading the page's assets: %w", err)
		}
		joined.Write(source)
	}
	// A browser hashes the text after it has normalised the line ends.
	return strings.ReplaceAll(joined.String(), "\r\n", "\n"), nil
}
