package sheet

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/internal/testenv/browser"
	"github.com/ctperf/ctperf/internal/testenv/testlock"
	"github.com/ctperf/ctperf/internal/text"
)

func TestMain(m *testing.M) { testlock.Shared(m) }

// sheetOf has a chart of each kind, with a series and a category for each name.
func sheetOf(names ...string) *Sheet {
	latency := Axis{Label: "Latency", Format: text.Milliseconds}
	sizes := Chart{Title: "Latency by size", Y: latency, Note: "Bars are 95% intervals.",
		X:      Axis{Label: "Size", Log: true, Format: func(v float64) string { return fmt.Sprintf("%.0f KiB", v) }},
		Guides: []Guide{{Label: "objective " + names[0], At: 2}, {Label: "knee", Vertical: true, At: 1024}}}
	sizes.Y.Log = true
	columns := Chart{Title: names[0], X: Axis{Label: names[0], Categories: names}, Y: latency, Series: []Series{{Name: "p50"}}}
	rows := Chart{Title: "Rows", X: latency, Y: Axis{Categories: names}, Series: []Series{{Name: "p50", Unjoined: true}}}
	table := Table{Title: "Points", Columns: []Column{{"Point", true}, {"p50", false}}, Note: names[0]}
	for i, name := range names {
		n := float64(i)
		series := Series{Name: name}
		for size := 4.0; size <= 65536; size *= 2 {
			ms := 0.01 + size/4000*math.Sqrt(n+1)
			series.Points = append(series.Points, Point{size, ms, 0.8 * ms, 1.3 * ms})
		}
		sizes.Series = append(sizes.Series, series)
		columns.Series[0].Points = append(columns.Series[0].Points, Point{n, n + 1, n + 0.5, n + 2})
		rows.Series[0].Points = append(rows.Series[0].Points, Point{n + 1, n, n + 0.5, n + 2})
		table.Rows = append(table.Rows, []string{name, text.Milliseconds(n + 1)})
	}
	return &Sheet{Title: names[0], Tone: Good, Conclusion: []string{names[0] + " is ahead.", "The others are tied."},
		Charts: []Chart{sizes, columns, rows}, Tables: []Table{table}, Notes: []string{"About " + names[0]}}
}

func curves() *Sheet { return sheetOf("tcp", "ucx") }

// strayLabels lists the ticks that leave their card, or run into the one before.
const strayLabels = `[...document.querySelectorAll(".chart .x, .chart .y")].flatMap(axis => {
	const card = axis.closest(".card").getBoundingClientRect(), slanted = axis.matches(".slanted .x");
	const labels = [...axis.querySelectorAll("text")].filter(label => label.getBoundingClientRect().width);
	return labels.filter((label, i) => {
		const a = label.getBoundingClientRect(), b = labels[i - 1]?.getBoundingClientRect();
		return a.left < card.left || a.right > card.right || a.bottom > card.bottom ||
			b && !slanted && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
	}).map(label => label.textContent);
})`

func TestInABrowser(t *testing.T) {
	chromium := browser.Start(t)
	open := func(t *testing.T, s *Sheet) browser.Tab {
		var page strings.Builder
		if err := s.WriteHTML(&page); err != nil {
			t.Fatal(err)
		}
		p := browser.Open(chromium, t, page.String())
		for _, width := range []int64{360, 1280} {
			p.Resize(width, 1600)
			p.Screenshot(fmt.Sprint("width-", width))
			p.FitsWindow()
			if stray := browser.Evaluate[[]string](p, strayLabels); len(stray) > 0 {
				t.Errorf("at %d pixels, these labels are out of place: %q", width, stray)
			}
		}
		return p
	}
	t.Run("small", func(t *testing.T) {
		p := open(t, curves())
		p.Shows("main > .good:first-child", "tcp is ahead. The others are tied.")
		p.Shows(".legend", "tcp ucx")
		p.Shows("tbody", "ucx 2.00 ms")
		if tip := browser.Evaluate[string](p, browser.Query(".curve title")+".textContent"); tip != "tcp, 4 KiB: 11.0 µs (8.80 µs to 14.3 µs)" {
			t.Errorf("the first tooltip is %q", tip)
		}
		p.Do(browser.SystemTheme("dark"))
		p.Screenshot("dark")
		if ink := browser.Evaluate[int](p, `Number(getComputedStyle(document.body).color.match(/\d+/))`); ink < 128 {
			t.Errorf("the dark theme's ink has a red of %d", ink)
		}
	})
	t.Run("large and predicted", func(t *testing.T) {
		var names []string
		for i := range 30 {
			names = append(names, fmt.Sprint("deployments/kimi-k2/prefill-3-decode-1.yaml env.UCX_MAX_RMA_RAILS=", i))
		}
		s := sheetOf(names...)
		s.Predicted = true
		p := open(t, s)
		p.Shows("#verdict.modelled", "Prediction, not a measurement")
		if mark := browser.Evaluate[string](p, `getComputedStyle(document.querySelector(".chart h2"), "::after").content`); mark != `"PREDICTED"` {
			t.Errorf("a chart is marked %s", mark)
		}
		if got := p.Count(".curve path title"); got != 30*(15+2) {
			t.Errorf("%d points have a tooltip", got)
		}
	})
	t.Run("markup in names", func(t *testing.T) {
		const name = `</title></svg><img src=x><b>"'{{.}}`
		p := open(t, sheetOf(name+"\x1b\u202e"))
		for _, place := range []string{"h1", "#verdict", ".legend", "tbody", "#notes"} {
			p.Shows(place, name+`\x1b\u202e`)
		}
		if made := p.Count("img, b"); made != 0 {
			t.Errorf("names made %d elements", made)
		}
	})
	t.Run("the gap under slanted names fits them", func(t *testing.T) { checkSlantedGap(t, open) })
	t.Run("a table with no title has no band for one", func(t *testing.T) {
		s := curves()
		s.Tables[0].Title = ""
		if got := open(t, s).Count(".table .bar"); got != 0 {
			t.Errorf("got %d", got)
		}
	})
	t.Run("no points", func(t *testing.T) {
		open(t, &Sheet{Charts: []Chart{{Title: "Empty", X: Axis{Log: true}}}}).Shows(".chart", "Empty")
	})
}

func checkSlantedGap(t *testing.T, open func(*testing.T, *Sheet) browser.Tab) {
	t.Helper()
	const gap = `document.querySelector(".slanted + .across").getBoundingClientRect().top -
		Math.max(...[...document.querySelectorAll(".slanted .x text")].map(label => label.getBoundingClientRect().bottom))`
	for _, prefix := range []string{"", "block_size=", "deployments/kimi-k2/prefill-"} {
		var names []string
		for size := 1; size <= 512; size *= 2 {
			names = append(names, fmt.Sprint(prefix, size, "K"))
		}
		// Go can only estimate a name's width, and a long one of narrow letters falls short.
		if got := browser.Evaluate[float64](open(t, sheetOf(names...)), gap); got < 0 || got > float64(16+len(prefix)) {
			t.Errorf("%.0f pixels lie between %q and the axis's title", got, names[9])
		}
	}
}
