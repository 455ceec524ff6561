package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/chromedp"

	"github.com/ctperf/ctperf/report"
)

// slowRankRun has senders 0 and 1 on one host, and receivers 2 and 3 on a second and 4 and 5 on a third.
// Links run at 400 Gbit/s, but rank 5's at 200. Two healthy pairs have lower rates than
// that: the one into rank 2 under load, and the one into rank 3 because its flow is tiny.
func slowRankRun() *report.Report {
	r := finishedRun(6,
		timedPattern("crowded", 0, 1, timedFlow(0, 2, 100e6, 10, 2)),
		timedPattern("tiny", 0, 1, timedFlow(0, 3, 1e4, 0.01, 0.01)),
		timedPattern("healthy", 0, 1, timedFlow(1, 4, 100e6, 2, 2)),
		timedPattern("slow", 0, 1, timedFlow(1, 5, 100e6, 4, 4)))
	for i := range r.Ranks {
		r.Ranks[i].Host = fmt.Sprint("10.0.0.", i/2)
	}
	return r
}

func runWithoutIsolation() *report.Report {
	r := finishedRun(2, timedPattern("only", 0, 0, timedFlow(0, 1, 100e6, 4, 4)))
	r.Patterns[0].IsolatedLatencyMs, r.Patterns[0].Flows[0].IsolatedLatencyMs, r.Patterns[0].Congestion = nil, nil, report.Congestion{}
	return r
}

// allToAll has long host names and long figures.
func allToAll(ranks int) *report.Report {
	var flows []report.Flow
	for cell := range ranks * ranks {
		flows = append(flows, timedFlow(cell/ranks, cell%ranks, 1000<<10+int64(cell)*99, 900, 700))
	}
	r := finishedRun(ranks, timedPattern("all", 0, 0, flows...))
	for i := range r.Ranks {
		r.Ranks[i].Host = fmt.Sprintf("a-very-long-name-of-a-host-%d.example.com", i/2)
	}
	return r
}

type box struct{ X, Y, W, H float64 }

func (b box) holds(c box) bool {
	return c.X >= b.X && c.Y >= b.Y && c.X+c.W <= b.X+b.W && c.Y+c.H <= b.Y+b.H
}

func (b box) touches(c box) bool {
	return b.X < c.X+c.W && c.X < b.X+b.W && b.Y < c.Y+c.H && c.Y < b.Y+b.H
}

// A drawing is what the map paints. Its first fill is the ground of the cells.
type drawing struct {
	Canvas box
	Fills  []box
	Labels []label
}

type label struct {
	box
	Text string
}

func (p tab) drawing() drawing {
	p.Helper()
	return evaluate[drawing](p, `(() => {
		const canvas = `+query(heatMap)+`, context = canvas.getContext("2d"), fills = [], labels = [];
		const real = CanvasRenderingContext2D.prototype;
		context.fillRect = (x, y, w, h) => { fills.push({x, y, w, h}); real.fillRect.call(context, x, y, w, h); };
		context.fillText = (text, x, y) => {
			const m = context.measureText(text), at = (x, y) => context.getTransform().transformPoint({x, y});
			const a = at(x - m.actualBoundingBoxLeft, y - m.actualBoundingBoxAscent), b = at(x + m.actualBoundingBoxRight, y + m.actualBoundingBoxDescent);
			labels.push({text: String(text), x: Math.min(a.x, b.x), y: Math.min(a.y, b.y), w: Math.abs(a.x - b.x), h: Math.abs(a.y - b.y)});
			real.fillText.call(context, text, x, y);
		};
		`+query(pressedMetric)+`.click();
		delete context.fillRect; delete context.fillText;
		return {canvas: {w: canvas.width, h: canvas.height}, fills, labels};
	})()`)
}

func (d drawing) cellLabels() (texts []string) {
	for _, l := range d.Labels {
		if d.Fills[0].touches(l.box) {
			texts = append(texts, l.Text)
		}
	}
	return texts
}

// amongCells turns shares of the cells into shares of the canvas.
func (p tab) amongCells(across, down float64) (x, y float64) {
	p.Helper()
	d := p.drawing()
	cells := d.Fills[0]
	return (cells.X + 1 + across*(cells.W-2)) / d.Canvas.W, (cells.Y + 1 + down*(cells.H-2)) / d.Canvas.H
}

func (p tab) hoverCell(across, down float64) {
	p.Helper()
	x, y := p.amongCells(across, down)
	p.hover(heatMap, x, y)
}

func (p tab) cellColour(across, down float64) [4]int {
	p.Helper()
	x, y := p.amongCells(across, down)
	return p.pixel(heatMap, x, y)
}

func (p tab) hasCellLabels(want ...string) {
	p.Helper()
	if got := p.drawing().cellLabels(); !slices.Equal(got, want) {
		p.Errorf("the cells say %q, want %q", got, want)
	}
}

func isOrange(colour [4]int) bool { return colour[0] > colour[2]+40 }

func checkSlowRank(p tab) {
	orangeReceivers := func(want ...int) {
		p.Helper()
		var got []int
		for column := range 4 {
			if isOrange(p.cellColour((float64(column)+0.1)/4, (float64(column/2)+0.1)/2)) {
				got = append(got, 2+column)
			}
		}
		if !slices.Equal(got, want) {
			p.Errorf("%s: the flows into ranks %v are orange, want %v", p.text(pressedMetric), got, want)
		}
	}
	p.screenshot("slow-rank")
	p.shows(pressedMetric, "Isolated bandwidth")
	p.hasCellLabels("50.0 GB/s", "1.00 GB/s", "50.0 GB/s", "25.0 GB/s")
	orangeReceivers(5)
	p.click("#theme")
	orangeReceivers(5)

	p.click("#unit [value='Gbit/s']")
	p.hasCellLabels("400 Gbit/s", "8.00 Gbit/s", "400 Gbit/s", "200 Gbit/s")
	p.hoverCell(0.9, 0.9)
	p.shows(tooltip, "rank 1 → rank 5", "Isolated bandwidth 200 Gbit/s", "typical time 2.00×")

	p.click("#metric [value=bandwidth]")
	p.hasCellLabels("80.0 Gbit/s", "8.00 Gbit/s", "400 Gbit/s", "200 Gbit/s")
	orangeReceivers(2, 5)
	p.shows("#heatmap p", "judge links by their isolated bandwidth")
}

func checkHosts(p tab) {
	p.click("#by-host")
	p.shows("#heatmap h2", "Host to host")
	p.hoverCell(0.9, 0.5)
	p.shows(tooltip, "rank 1 → rank 5", "the slowest of 2 pairs", "10.0.0.0 → 10.0.0.2")
	if !slices.ContainsFunc(p.drawing().Labels, func(l label) bool { return l.Text == "10.0.0.2" }) {
		p.Error("the axis does not name the host")
	}
	p.click("#metric [value=bytes]")
	p.hasCellLabels("95.38 MiB", "190.73 MiB")
	p.hoverCell(0.9, 0.5)
	p.shows(tooltip, "10.0.0.0 → 10.0.0.2 Bytes 190.73 MiB Flows 2")
}

func checkWithoutIsolation(p tab) {
	p.shows(pressedMetric, "Workload bandwidth")
	p.hasCellLabels("25.0 GB/s")
	p.screenshot("no-like-pair")
	p.shows("#heatmap .legend", "No like pair to compare with")
	if got := p.cellColour(0.75, 0.1); got != [4]int{255, 255, 255, 255} {
		p.Errorf("a pair that was compared with nothing has the colour %v", got)
	}
}

// fallbackRun has a healthy link's rate on every pair but the one into rank 5, which took TCP.
func fallbackRun() *report.Report {
	r := slowRankRun()
	r.Patterns[3].Flows[0].Path = "tcp"
	return r
}

func checkFallback(p tab) {
	p.click("#by-host")
	p.hoverCell(0.9, 0.5)
	p.shows(tooltip, "rank 1 → rank 5", "the slowest of 2 pairs", "typical time 2.00×", "Path tcp")
	if got := p.cellColour(0.9, 0.1); !isOrange(got) {
		p.Errorf("the hosts with a link on TCP have the colour %v", got)
	}
}

func checkLabels(p tab) {
	labelled := 0
	for _, width := range []int64{1280, 900, 390} {
		p.do(chromedp.EmulateViewport(width, 1800))
		for range 2 {
			for _, metric := range []string{"isolated", "congestion", "bytes"} {
				p.click("#metric [value=" + metric + "]")
				d := p.drawing()
				labelled += len(d.cellLabels())
				if faults := d.misplacedLabels(); len(faults) > 0 {
					p.Errorf("%s, %d pixels wide: %s", metric, width, strings.Join(faults, "; "))
				}
			}
			p.screenshot(fmt.Sprint("labels-", width, p.text("#heatmap h2")[:4]))
			p.click("#by-host")
		}
		if page := evaluate[int64](p, "document.documentElement.scrollWidth"); page > width {
			p.Errorf("the page takes %d pixels of %d", page, width)
		}
	}
	if labelled == 0 {
		p.Error("no cell had a label")
	}
}

func (d drawing) misplacedLabels() (faults []string) {
	for i, l := range d.Labels {
		inACell := slices.ContainsFunc(d.Fills[1:], func(cell box) bool { return cell.holds(l.box) })
		switch {
		case !d.Canvas.holds(l.box):
			faults = append(faults, l.Text+" is cut off")
		case d.Fills[0].touches(l.box) && !inACell:
			faults = append(faults, l.Text+" leaves its cell")
		case slices.ContainsFunc(d.Labels[:i], func(other label) bool { return other.touches(l.box) }):
			faults = append(faults, l.Text+" covers another label")
		}
	}
	return faults
}
