package page

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/report/internal/reporttest"
)

func TestTheSplitsBarsShareOneScale(t *testing.T) {
	// The longest is class sync, at 80 ms. Class kv has 8 ms of queue and 12 ms of transfer.
	want := []segment{{"Queue", 0, 10}, {"Transfer", 10, 15}}
	if diff := cmp.Diff(want, newOverview(reporttest.UnderBackground()).Bars[2]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func checkBackground(p tab) {
	p.screenshot("background")
	p.shows("h1", "max_in_flight 2")
	p.shows("#verdict", "Background: 1 GiB checked, in whole repeats", "class kv: p99 queue time is 16 ms", "goes from 40.0 ms* to 80.0 ms*")
	p.shows("#summary", "End-to-end time 9 10.0 ms 20.0 ms 2.00x", "experts 8 MiB 1 0.500 GB/s 0.490 GB/s 98.0%",
		"Class sync", "kv 20.0 ms 8.00 ms 0 0 12.0 ms", "fewer than 100 samples")
	p.shows("#patterns tbody", "follow-up kv WRITE 1 MiB 1 20.0 ms 16.0 ms 16.0 ms 4.00 ms 4.00 ms 2.00 ms 2.00 ms 2.00× 0")
	p.shows("#latency .legend", "Under the background")
}

func checkLongRun(p tab) {
	const chart, red, blue = "#series canvas", 0, 2
	p.screenshot("long")
	p.shows("#highlights", "Iterations 5000 in 60.0 s")
	p.shows("#iteration", "Kept iteration 2")
	p.shows("#events", "kv 2027-01-15T08:00:20.500Z 20.5 s workload 0 to 3 152 ms 152 ms 150 ms", "rank 3 2027-01-15T08:00:40.000Z 40.0 s node-b 60.0 ms")
	if spike, calm := p.pixel(chart, 0.45, 0.5), p.pixel(chart, 0.15, 0.5); spike[red] <= spike[blue] || calm[red] > calm[blue] {
		p.Errorf("want orange in the second interval alone, got %v there and %v in the first", spike, calm)
	}
	p.hover(chart, 0.45, 0.5)
	p.shows(tooltip, "End-to-end time, 16.00 s to 32.00 s Mean 2.00 ms Maximum 152 ms Samples 1600 Stalls rank 3 for 150 ms")
	p.click("#series-figure [value=latency]")
	p.press(chart, kb.ArrowRight)
	p.shows(tooltip, "Total latency, 0.00 s to 16.00 s Mean 1.90 ms")
}

func checkHostileOverview(p tab) {
	for _, place := range []string{"#summary", "#split", "#events", firstRow} {
		p.shows(place, hostile)
	}
	if made := evaluate[int](p, `document.querySelectorAll("img, b").length`); made != 0 {
		p.Errorf("names made %d elements", made)
	}
}
