package compare_test

import (
	"encoding/xml"
	"io"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/report/compare"
	"github.com/ctperf/ctperf/report/internal/reporttest"
)

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var output strings.Builder
	if err := write(&output); err != nil {
		t.Fatal(err)
	}
	return output.String()
}

func TestTextPutsCausesBeforeFigures(t *testing.T) {
	sim := newSimulator()
	sim.within, sim.patterns = 0, 1
	next := sim.run(slowedIf(3.9, func(_, _, dst int) bool { return dst == 3 }))
	next.Report.Environment.UCXVersion = "1.19"
	const want = `run.json against 2 baselines

Differences in set-up:
  UCX version: 1.18, now 1.19

Suspects, most likely first:
  everything into rank 3 on "node1" is 3.90 times slower

PATTERN                               FIGURE     BASE      NEW   CHANGE     VERDICT
the whole workload     geomean total latency  20.0 ms  78.0 ms  +290.0%  REGRESSION
the whole workload  geomean isolated latency  10.0 ms  39.0 ms  +290.0%  REGRESSION
the whole workload        geomean congestion    2.00x    2.00x    +0.0%          ok
p0                             total latency  20.0 ms  78.0 ms  +290.0%  REGRESSION
p0                          isolated latency  10.0 ms  39.0 ms  +290.0%  REGRESSION
p0                                congestion    2.00x    2.00x    +0.0%          ok

"REGRESSION" means more than 5% slower, and beyond noise. It fails.
"ok" means not more than 5% slower. It passes.

REGRESSION: slower by more than 5%, and beyond noise, in 4 of 6 checks.
`
	if got := written(t, mustCompare(t, sim.baselines(2), next).WriteText); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestManyPatternsShowTheWorst(t *testing.T) {
	sim := newSimulator()
	sim.ranks, sim.patterns = 2, 200
	result := mustCompare(t, sim.baselines(1), sim.run(slowedIf(2, func(pattern, _, _ int) bool { return pattern == 177 })))
	for _, got := range []string{written(t, result.WriteText), written(t, result.WriteMarkdown)} {
		if strings.Count(got, "\n") > 60 || !strings.Contains(got, "p177") || !strings.Contains(got, "of 604 checks") {
			t.Errorf("got:\n%s", got)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	const name = "<b>|[x](y)\x1b[2J\n@z"
	sim := newSimulator()
	base, next := sim.baselines(1), sim.run(everything(2))
	base[0].Report.Patterns[0].Name, next.Report.Patterns[0].Name = name, name
	next.Name, next.Report.Ranks[0].Host, next.Report.Transport = name, name, name
	result := mustCompare(t, base, next)
	markdown, junit := written(t, result.WriteMarkdown), written(t, result.WriteJUnit)
	for _, got := range []string{written(t, result.WriteText), markdown, junit} {
		if strings.Contains(got, "\x1b") || strings.Contains(got, "\n@z") {
			t.Errorf("a control code got through:\n%q", got)
		}
	}
	for _, markup := range []string{"<b>", ";|[", "[x](", "@z"} {
		if strings.Contains(markdown, markup) {
			t.Errorf("%q got through:\n%s", markup, markdown)
		}
	}
	if got := parseJUnit(t, junit).Cases[3].Name; got != `<b>|[x](y)\x1b[2J\n@z` {
		t.Errorf("the first pattern's case is named %q", got)
	}
}

type suite struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Cases    []struct {
		Name string `xml:"name,attr"`
	} `xml:"testcase"`
}

func parseJUnit(t *testing.T, document string) suite {
	t.Helper()
	var suites struct {
		Suite suite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(document), &suites); err != nil {
		t.Fatal(err)
	}
	return suites.Suite
}

func TestThePageOpensWithTheVerdictAndKeepsNamesAsText(t *testing.T) {
	const name = "<script>x</script>\x1b"
	sim := newRequests(4, 0, 0, 0)
	base, next := sim.history(2), sim.run(intoRank3(2))
	for _, run := range append(base, next) {
		run.Report.Patterns[1].Name, run.Report.Ranks[3].Host = name, name
	}
	next.Name = name
	page := written(t, mustCompare(t, base, next).WriteHTML)
	says(t, page, `class="card bad"> <h2>REGRESSION: slower by more than 5%`, "First suspect: everything into rank 3",
		"<td>2.00 ms</td><td>4.00 ms</td>", "&#34;REGRESSION&#34; means", "&lt;script&gt;x")
	if strings.Contains(page, "<script") || strings.Contains(page, "\x1b") {
		t.Errorf("a name got through:\n%q", page)
	}
}

func TestJUnitCountsEveryWayNotToPass(t *testing.T) {
	sim := newSimulator()
	next := sim.run(slowedIf(2, func(pattern, _, _ int) bool { return pattern == 0 }))
	sim.iters = 1
	next.Report.Patterns[1].IsolatedLatencyMs, next.Report.Verification.Enabled = sim.stat(10), false
	sim.iters = 10
	result := mustCompare(t, sim.baselines(1), next)
	got := parseJUnit(t, written(t, result.WriteJUnit))
	if result.Verdict != compare.Regression || got.Tests != 13 || len(got.Cases) != 13 || got.Failures != 4 || got.Errors != 2 {
		t.Errorf("%s with %+v", result.Verdict, got)
	}
}

func TestCongestionComesWithItsInterval(t *testing.T) {
	base, next := compare.Run{Name: "base", Report: reporttest.WithIntervals()}, compare.Run{Name: "new", Report: reporttest.WithIntervals()}
	next.Report.Patterns[0].Congestion.Low = new(0.5)
	for baselines, rows := range map[int][]string{
		1: {"real congestion 1.30x (1.28-1.32) 1.30x? (0.50-1.32)", "read congestion 2.00x (1.50-2.50) 2.00x (1.50-2.50)", "1.10x? (0.75-1.25)", "may be noise"},
		2: {"real congestion 1.30x 1.30x? (0.50-1.32)", "real total latency 13.0 ms 13.0 ms"},
	} {
		result := mustCompare(t, []compare.Run{base, base}[:baselines], next)
		for _, got := range []string{written(t, result.WriteText), written(t, result.WriteMarkdown)} {
			for _, row := range rows {
				if !strings.Contains(strings.Join(strings.Fields(strings.ReplaceAll(got, "|", "")), " "), row) {
					t.Errorf("no %q in:\n%s", row, got)
				}
			}
		}
	}
}

func TestScalesAreNamed(t *testing.T) {
	sim := newSimulator()
	base, next := sim.baselines(1), sim.run(unchanged)
	before, after := &base[0].Report.Environment, &next.Report.Environment
	before.TimeScale, before.Config = new(0.5), "big.yaml"
	after.Scale, after.Config = new(2.0), "small.yaml"
	const want = `run.json against run.json, --scale 2

Differences in set-up:
  --scale: 1, now 2
  --time-scale: 0.5, now 1
  config: big.yaml, now small.yaml
`
	if got := written(t, mustCompare(t, base, next).WriteText); !strings.HasPrefix(got, want) {
		t.Errorf("got:\n%s", got)
	}
	after.WorkloadDigest = "other"
	if _, err := compare.Runs(base, next, 0); err == nil || !strings.Contains(err.Error(), "--scale 1 against 2") {
		t.Errorf("got the error %v", err)
	}
}
