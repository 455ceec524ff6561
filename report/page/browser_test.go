package page

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/reporttest"
)

const (
	heatMap  = "#heatmap canvas"
	timeline = "#timeline canvas"
	scatter  = "#latency canvas"
	tooltip  = "#tooltip"
	firstRow = "#patterns tbody tr"

	pressedMetric = "#metric [aria-pressed=true]"
)

func TestInABrowser(t *testing.T) {
	browser := startBrowser(t)
	for _, test := range []struct {
		name  string
		run   *report.Report
		check func(tab)
	}{
		{"heat map", smallRun(), checkHeatMap},
		{"slow rank", slowRankRun(), checkSlowRank},
		{"a fallback to TCP", fallbackRun(), checkFallback},
		{"hosts", slowRankRun(), checkHosts},
		{"labels", allToAll(12), checkLabels},
		{"no isolated runs", runWithoutIsolation(), checkWithoutIsolation},
		{"timeline and latency", smallRun(), checkTimelineAndLatency},
		{"table", smallRun(), checkTable},
		{"dark mode", smallRun(), checkDarkMode},
		{"nothing measured", unmeasuredRun(), checkUnmeasured},
		{"storage only", storageRun(), checkStorage},
		{"prediction", predictedRun(), checkPrediction},
		{"efficiency", runWithModel(), checkEfficiency},
		{"intervals", reporttest.WithIntervals(), checkIntervals},
		{"background", reporttest.UnderBackground(), checkBackground},
		{"long run", reporttest.LongRun(), checkLongRun},
		{"replay", reporttest.Replayed(hostile), checkReplay},
		{"hostile classes", reporttest.NameAll(hostile), checkHostileOverview},
		{"empty", &report.Report{}, checkEmpty},
		{"hostile names", hostileRun(), checkHostile},
		{"864 ranks", largeRun(864), checkLarge},
		{"16384 ranks", largeRun(16384), checkHuge},
	} {
		t.Run(test.name, func(t *testing.T) { test.check(openTab(browser, t, test.run)) })
	}
}

func checkHeatMap(p tab) {
	p.click("#metric [value=bytes]")
	busiest, lighter, blank := p.pixel(heatMap, 0.6, 0.12), p.pixel(heatMap, 0.6, 0.35), p.pixel(heatMap, 0.6, 0.9)
	if busiest[0] >= lighter[0] || lighter[0] >= blank[0] {
		p.Errorf("more bytes should be darker: 80 MiB is %v, 16 MiB %v and none %v", busiest, lighter, blank)
	}
	p.hover(heatMap, 0.6, 0.12)
	p.shows(tooltip, "rank 0 → rank 2", "Bytes 80 MiB", "Isolated bandwidth 16.8 GB/s", "Workload bandwidth 8.39 GB/s", "Congestion 2.00×", "Flows 2")
	p.screenshot("small")
	p.press(heatMap, kb.ArrowDown)
	p.shows(tooltip, "rank 1 → rank 2", "Congestion 3.00×", "Total latency 3.00 ms", "Isolated latency 1.00 ms")
	p.press(heatMap, kb.ArrowLeft)
	p.shows(tooltip, "rank 1 → rank 1 Traffic none")

	p.click(firstRow + " button")
	p.hover(heatMap, 0.6, 0.12)
	p.shows(tooltip, "rank 0 → rank 2", "Bytes 64 MiB")
}

func checkTimelineAndLatency(p tab) {
	const red, blue = 0, 2
	if overlapped, alone := p.pixel(timeline, 0.2, 0.09), p.pixel(timeline, 0.93, 0.39); overlapped[red] <= overlapped[blue] || alone[blue] <= alone[red] {
		p.Errorf("want an orange bar and a blue one, got %v and %v", overlapped, alone)
	}
	p.press(timeline, kb.ArrowRight)
	p.shows(tooltip, "long", "Total latency 8.00 ms", "Overlapped short")
	p.press(timeline, kb.ArrowRight, kb.ArrowRight)
	p.shows(tooltip, "late", "Start 20.0 ms", "Overlapped nothing")
	p.press("#iteration", kb.ArrowDown)
	p.press(timeline, kb.ArrowRight)
	p.shows(tooltip, "long", "Total latency 7.20 ms")

	p.press(scatter, kb.ArrowRight, kb.Enter)
	p.shows(tooltip, "short", "Total latency 3.00 ms (2.70 ms to 3.30 ms, n = 3)", "Isolated latency 1.00 ms (900 µs to 1.10 ms", "Congestion 3.00×")
	if got := evaluate[string](p, query("#pattern")+".value"); got != "short" {
		p.Errorf("Enter selected %q, want short", got)
	}
	p.shows("#latency p", "1 pattern without both latencies")
}

func checkTable(p tab) {
	p.shows("#patterns tbody", `long WRITE 64 MiB 1 8.00 ms 8.80 ms 4.00 ms 2.00× 1 8.39 – {"isl":512}`, "(2.00×)", "idle WRITE 0 B 0 – – – – – – –")
	p.shows("#patterns thead", "Total latency Max total")
	p.shows("#patterns", "at least --iters 6")
	p.shows("#environment", "Scale unknown")
	for _, first := range []string{"long", "late"} {
		p.click("#patterns th:nth-child(5) button")
		p.shows(firstRow, first)
		p.shows(firstRow+":last-child", "idle")
	}
	p.press("#patterns input", "ISL")
	p.shows(firstRow+":only-child", "long")
}

func checkDarkMode(p tab) {
	isDark := func(want bool) {
		p.Helper()
		ink := evaluate[int](p, `Number(getComputedStyle(document.body).color.match(/\d+/))`)
		if blank := p.pixel(heatMap, 0.6, 0.9); (ink > 128) != want || (blank[0] < 128) != want {
			p.Errorf("dark should be %v, but the ink's red is %d and the map's ground %v", want, ink, blank)
		}
	}
	isDark(false)
	p.do(systemTheme("dark"))
	p.await(query("#theme") + `.textContent === "Light mode"`)
	isDark(true)
	p.screenshot("small-dark")
	p.click("#theme")
	isDark(false)
}

func checkUnmeasured(p tab) {
	p.shows("#verdict", "Run failed", "rank 1 was lost", "nothing was checked")
	p.shows(firstRow, "lost READ 4 KiB 1 – – – – – – –")
	p.shows(pressedMetric, "Bytes")
	p.click("#metric [value=congestion]")
	p.shows("#heatmap .legend", "Not measured")
	p.press(heatMap, kb.ArrowRight)
	p.shows(tooltip, "Bytes 4 KiB Isolated bandwidth – Isolated ÷ typical time – Workload bandwidth – Congestion – Total latency –")
	p.screenshot("unmeasured")
}

func checkStorage(p tab) {
	p.screenshot("storage")
	p.shows("#highlights", "Storage read 128 MiB", "3.00× fetch: read")
	p.shows("#storage-set-up", "POSIX (aio)", "PAGE CACHE")
	p.shows("#storage tbody", "spill read 64 MiB 1 8.00 ms 8.80 ms 4.00 ms 2.00× 1 8.39", "spill write 64 MiB 1 20.0 ms 22.0 ms 20.0 ms (1.00×)")
	p.press(timeline, kb.ArrowRight)
	p.shows(tooltip, "spill: read", "Total latency 8.00 ms", "Overlapped fetch: read")
	p.press(scatter, kb.ArrowRight, kb.Enter)
	p.shows(tooltip, "fetch: read", "Congestion 3.00×")
	if !evaluate[bool](p, query("#heatmap")+".hidden && "+query("#patterns")+".hidden") {
		p.Error("a run with no flows shows their map or their table")
	}
}

func checkIntervals(p tab) {
	p.screenshot("intervals")
	p.shows("h1", "--scale 0.5, --time-scale 0")
	p.shows("#environment", "Config my run.yaml", "ctperf sequential 'my run.yaml' --scale=0.5", "Scale 0.5 Time scale 0")
	p.shows("#highlights", "2.00× real: read 95% interval 1.50-2.50")
	p.shows("#patterns", "1.30× 1.28-1.32 1 0.0807 1.20 µs", "1.30×? 0.90-1.75 1 0.0807 ≤121 µs", "may be noise", "upper bound")
	p.shows("#storage", "2.00× 1.50-2.50", "1.10×? 0.75-1.25", "may be noise")
	p.press(scatter, kb.ArrowRight, kb.ArrowRight)
	p.shows(tooltip, "noisy", "95% interval 0.90-1.75, which includes 1")
}

func checkEmpty(p tab) {
	p.press(heatMap, kb.ArrowRight, "+")
	p.shows("#patterns .pager", "None.")
}

func checkHostile(p tab) {
	for _, place := range []string{"h1", "#verdict", firstRow, "#ranks tbody", "#environment"} {
		p.shows(place, hostile)
	}
	p.shows("#ports tbody tr:only-child", hostile+" mlx5_0:1 workload 2 KiB 0")
	p.shows("#patterns tbody", `\x1b[2J\u202e`)
	for _, chart := range []string{heatMap, timeline, scatter} {
		p.press(chart, kb.ArrowRight)
		p.shows(tooltip, hostile)
		if made := evaluate[int](p, `document.querySelectorAll("img, b, script:not([type=module])").length`); made != 0 {
			p.Errorf("names made %d elements", made)
		}
	}
	if title := evaluate[string](p, "document.title"); !strings.Contains(title, hostile) {
		p.Errorf("the title is %q", title)
	}
	p.screenshot("hostile")
}

func checkLarge(p tab) {
	p.screenshot("large")
	p.click("#theme")
	checkHuge(p)
	p.screenshot("large-dark")
	p.click("#by-host")
	p.drag(heatMap, 0.9, 0.05, 0.999, 0.3)
	if note := p.text("#heatmap p"); strings.Contains(note, "A cell covers") {
		p.Errorf("after zooming, the note is %q", note)
	}
	p.press(heatMap, kb.ArrowRight)
	p.shows(tooltip, "Total latency")
	p.click("#patterns .pager [value='1']")
	p.shows("#patterns .pager", "21 to 40 of 1000")
}

// checkHuge looks for the one slow receiver, in a cell that it shares with healthy ones.
func checkHuge(p tab) {
	p.click("#metric [value=congestion]")
	p.shows("#heatmap p", "shows its most congested pair")
	p.hoverCell(1, 0)
	p.shows(tooltip, "the most congested of", "Congestion 4.00×")
	if size := evaluate[int](p, "document.documentElement.outerHTML.length"); size > 3<<20 {
		p.Errorf("the page takes %d bytes", size)
	}
}
