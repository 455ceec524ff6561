package compare_test

import (
	"fmt"
	"testing"

	"github.com/ctperf/ctperf/internal/testenv/browser"
)

func TestThePageInABrowser(t *testing.T) {
	chromium := browser.Start(t)
	for _, patterns := range []int{4, 400} {
		t.Run(fmt.Sprint(patterns, " patterns"), func(t *testing.T) {
			sim := newRequests(patterns, 0.01, 0.003, 0.003)
			result := mustCompare(t, sim.history(5, intoRank3(2)), sim.run(intoRank3(2)))
			page := browser.Open(chromium, t, written(t, result.WriteHTML))
			for _, width := range []int64{360, 1280} {
				page.Resize(width, 1600)
				page.Screenshot(fmt.Sprint("width-", width))
				page.FitsWindow()
			}
			page.Shows("main > .bad:first-child", "REGRESSION", "everything into rank 3")
			page.Shows("main", `"6.json" is unlike the others`, `"REGRESSION" means`)
			if points := page.Count(".curve path"); points != 10 {
				t.Errorf("the chart has %d points", points)
			}
		})
	}
}
