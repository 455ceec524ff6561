package capacity

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/internal/testenv/browser"
)

func searchesOf(t *testing.T, configs ...string) *Summary {
	w, objective := evenly(t, 1000, ""), Objective{30 * time.Millisecond, 99}
	var results []*Result
	for _, config := range configs {
		results = append(results, search(t, w, objective, oneServer(w)))
		results[len(results)-1].Config = config
	}
	return Summarise(objective, "fabric.yaml", Scaling{1, 1}, results)
}

func TestASavedSearchShowsAsItDid(t *testing.T) {
	s := searchesOf(t, "=a.yaml", "b.yaml")
	saved, _ := json.Marshal(s)
	read, err := Parse(saved)
	if err != nil {
		t.Fatal(err)
	}
	shown := func(s *Summary) string {
		var out strings.Builder
		if s.WriteText(&out) != nil || s.WriteCSV(&out) != nil || s.Sheet().WriteHTML(&out) != nil {
			t.Error("it was not written")
		}
		return out.String()
	}
	if diff := cmp.Diff(shown(s), shown(read)); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(shown(s), "\n'=a.yaml,true,found,100,99,30,5,10,10,10,true\n") {
		t.Errorf("the CSV lacks the lightest probe: %s", shown(s))
	}
}

func TestThePageHasACurveForEachConfig(t *testing.T) {
	var page strings.Builder
	if err := searchesOf(t, "<b>a</b>.yaml", "b.yaml").Sheet().WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	tab := browser.Open(browser.Start(t), t, page.String())
	tab.Shows("body", "<b>a</b>.yaml: highest predicted rate with p99 within 30.0 ms: 100.0 requests/s", "Latency against load", "objective", "GPUs saved")
	tab.Screenshot("wide")
	tab.Resize(390, 800)
	tab.FitsWindow()
}

func FuzzParse(f *testing.F) {
	f.Add(`{"slo_ms":1,"configs":[{"outcome":"found","max_rate_rps":1,"throughput_rps":1,"curve":[{"rate_rps":1,"latency_ms":0},{}]}]}`)
	f.Add(`{"slo_ms":1,"configs":[{"outcome":"unmet"},null]}`)
	f.Fuzz(func(t *testing.T, document string) {
		var out strings.Builder
		if s, err := Parse([]byte(document)); err == nil && (s.WriteText(&out) != nil || s.WriteCSV(&out) != nil || s.Sheet().WriteHTML(&out) != nil) {
			t.Error("what was read cannot be shown")
		}
	})
}

func TestThePageOpensWithTheHighestRate(t *testing.T) {
	s := searchesOf(t, "a", "b")
	for _, want := range []string{"a and b have the highest rates, too close for the search to part them.", "b has the highest rate, 1.50x that of a."} {
		if got := s.Sheet().Conclusion[0]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		s.Configs[1].MaxRateRPS = new(150.0)
	}
}
