package page

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/ctperf/ctperf/report/internal/reporttest"
)

func TestAScanInABrowser(t *testing.T) {
	browser := startBrowser(t)
	t.Run("small", func(t *testing.T) {
		p := openTab(browser, t, reporttest.FaultyScan(4))
		p.screenshot("scan")
		p.shows("#verdict", "Faulty: 2 suspects", "receiver: everything into rank 1", "NIC: mlx5_0:1", "--exclude=node1")
		p.shows("#metric [aria-pressed=true]", "Bandwidth")
		p.shows("#heatmap .legend", "4.00×", "Unreachable")
		const red, blue = 0, 2
		if slow, typical := p.cellColour(2.2/8, 0.2/8), p.cellColour(4.2/8, 0.2/8); slow[red] < 2*slow[blue] || typical[red] > typical[blue]+8 {
			p.Errorf("want an orange cell and a grey one, got %v and %v", slow, typical)
		}
		p.shows("#typical", "between hosts 12 of 24 400 Gbit/s 400 Gbit/s 372 Gbit/s 5.00 µs")
		// Ranks 0 and 4 share the first host, so rank 1 is third.
		p.hoverCell(2.5/8, 0.5/8)
		p.shows(tooltip, "rank 0 → rank 1", "Bandwidth in a round 100 Gbit/s", "Latency 5.00 µs")
		p.press(heatMap, kb.ArrowLeft)
		p.shows(tooltip, "rank 0 → rank 4", "Bandwidth in a round 400 Gbit/s")
		p.hoverCell(6.5/8, 0.5/8)
		p.shows(tooltip, "rank 0 → rank 3", "Reached not always")
		p.click("#by-host")
		p.hoverCell(1.5/4, 0.5/4)
		p.shows(tooltip, "rank 0 → rank 1", "the slowest of", "node0.example.com → node1.example.com")
		p.click("#metric [value=latency]")
		p.shows("#heatmap p", "small message")
	})
	t.Run("large", func(t *testing.T) {
		p := openTab(browser, t, reporttest.FaultyScan(2048))
		p.screenshot("scan-large")
		p.shows("#heatmap", "shows its slowest pair", "4.00×")
	})
	t.Run("hostile names", func(t *testing.T) {
		p := openTab(browser, t, reporttest.ScanNamed(`<img src=x onerror="alert(1)">`))
		if got := p.text("#verdict"); strings.Count(got, "<img src=x") != 6 {
			t.Errorf("the verdict is %q", got)
		}
	})
}
