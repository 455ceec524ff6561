package several

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/internal/testenv/browser"
	"github.com/ctperf/ctperf/internal/testenv/testlock"
)

func TestMain(m *testing.M) { testlock.Shared(m) }

func TestInABrowser(t *testing.T) {
	chromium := browser.Start(t)
	open := func(t *testing.T, view View, points int) browser.Tab {
		p := browser.Open(chromium, t, written(t, view.HTML))
		for _, width := range []int64{360, 1280} {
			p.Resize(width, 1400)
			p.FitsWindow()
			p.Screenshot(fmt.Sprint(strings.TrimPrefix(t.Name(), "TestInABrowser/"), "-", width))
		}
		if got := p.Count(".curve path"); got != points {
			t.Errorf("the charts have %d points, want %d", got, points)
		}
		return p
	}
	t.Run("side by side", func(t *testing.T) {
		const markup = `<img src=x><b>.json`
		set := new(Set).addRun(markup, withSummary(run(0, 10), 20)).addRun("model.json", changed(withSummary(run(0, 8), 16), predicted)).
			addJSON(t, "sweep.json", sweepJSON).addJSON(t, "old.json", capacityJSON(10, 100)).addJSON(t, "new.json", capacityJSON(10, 150))
		p := open(t, set.SideBySide(), 3+2)
		p.Shows("#verdict.doubtful", "ranges from 20.0 ms in "+markup+" to 30.0 ms in sweep.json", "No winner")
		p.Shows(".chart", "model.json (PREDICTED)")
		p.Shows(".table", "model.json ok, PREDICTED", "0.80x")
		if made := p.Count("img, b"); made != 0 {
			t.Errorf("a name made %d elements", made)
		}
	})
	t.Run("many side by side", func(t *testing.T) {
		set := new(Set)
		for i := range 120 {
			set.addRun(fmt.Sprintf("rack-%d/kimi-k2-3p1d-with-a-bounce-buffer-and-a-long-name.json", i), run(i, float64(1+i*i)))
		}
		p := open(t, set.SideBySide(), 40)
		p.Shows(".chart", "the first 40 of 120", "log scale")
		p.Shows(".table tr:last-child:not(:first-child)", "rack-119", "14162x")
	})
	t.Run("trend", func(t *testing.T) {
		set, _ := history(slices.Concat(level10(4, 1), []float64{19}, level10(4, 1), level10(6, 1.4))...)
		p := open(t, trendOf(t, set), 2*15)
		p.Shows("#verdict.bad", "rose from 10.0 ms to 14.0 ms (1.40x) with n9.json", "n4.json (1.90x)")
		p.Shows(".chart", "2027-03-11", "1.40x")
	})
	t.Run("a year", func(t *testing.T) {
		ms, random := slices.Concat(level10(200, 1), level10(30, 1.3), level10(135, 0.9)), rand.New(rand.NewPCG(1, 2))
		for night := range ms {
			ms[night] *= 1 + 0.02*random.NormFloat64()
		}
		set, _ := history(ms...)
		open(t, trendOf(t, set), 2*365).Shows("#verdict.good", "with n230.json", "with n200.json")
	})
	t.Run("KVBench", func(t *testing.T) {
		result, err := Read("results.json", strings.NewReader(kvbenchJSON))
		must(t, err)
		open(t, result.Alone, 3).Shows("#verdict", "median total latency of 6.00 ms")
	})
}
