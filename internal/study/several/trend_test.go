package several

import (
	"slices"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/internal/study/sheet"
	"github.com/ctperf/ctperf/report"
)

func trendOf(t *testing.T, s *Set) View {
	t.Helper()
	view, err := s.Trend()
	must(t, err)
	return view
}

func TestATrendNamesTheRunThatChangedAndWhatChangedWithIt(t *testing.T) {
	_, runs := history(slices.Concat(level10(6, 1), level10(6, 1.5))...)
	for _, r := range runs[6:] {
		// The slow runs miss their budget, and must count all the same.
		r.Environment.UCXVersion, r.Status = "1.20", report.StatusBudgetFailed
	}
	view := trendOf(t, new(Set).addNights(runs))
	says(t, view, "The median total latency rose from 10.0 ms to 15.0 ms (1.50x) with n6.json, on 2027-03-07 at 02:00 UTC. With that run, UCX went from 1.19 to 1.20.",
		"n6.json 2027-03-07 02:00:00 budget_failed 15.0 ms 44.4 ms* 7.50 ms 1.00x CHANGE n7.json", "To n6.json UCX 1.19 1.20")
	hasColumn(t, view, "level_ms", slices.Concat(slices.Repeat([]string{"10"}, 6), slices.Repeat([]string{"15"}, 6))...)
	hasColumn(t, view, "is_change", slices.Insert(slices.Repeat([]string{"false"}, 11), 6, "true")...)
}

func TestConclusionsOfATrend(t *testing.T) {
	for _, test := range []struct {
		ms      []float64
		tone    sheet.Tone
		phrases []string
	}{
		{level10(12, 1), sheet.Neutral, []string{"No lasting change of more than 5%", "level of 10.0 ms, it ranges from 9.90 ms in n2.json to 10.1 ms in n1.json"}},
		{slices.Insert(level10(12, 1), 5, 40), sheet.Neutral, []string{"No lasting change", "lasting change: n5.json (4.00x)."}},
		{append(level10(12, 1), 20, 20), sheet.Doubtful, []string{"No lasting change", "n13.json (2.00x), n12.json (2.00x).", "The latest run, n13.json, is slow: its total latency is 2.00x of its level. No lasting"}},
		{slices.Concat(level10(3, 1), level10(3, 2)), sheet.Neutral, []string{"6 runs are too few to prove a change: that takes 10."}},
		{slices.Concat(level10(9, 1), level10(6, 2)), sheet.Bad, []string{"rose from 10.0 ms to 20.0 ms (2.00x) with n9.json"}},
		{slices.Concat(level10(9, 1), level10(6, 0.5)), sheet.Good, []string{"fell from 10.0 ms to 5.00 ms (0.50x) with n9.json"}},
		{slices.Concat(level10(12, 1), level10(9, 2), level10(12, 1)), sheet.Good, []string{"(0.50x) with n21.json", "(2.00x) with n12.json", "1.00x of the first"}},
	} {
		set, _ := history(test.ms...)
		says(t, trendOf(t, set), test.phrases...)
		trend, err := newTrend(set.named())
		must(t, err)
		if tone, said := trend.conclude(); tone != test.tone {
			t.Errorf("%q has the tone %q, want %q", said, tone, test.tone)
		}
	}
}

func TestATrendOpensWithTheFigureThatChanged(t *testing.T) {
	step := func(factor float64) []float64 { return slices.Concat(level10(9, 1), level10(6, factor)) }
	for _, test := range []struct {
		total, endToEnd []float64
		tone            sheet.Tone
		figure          figure
		opening, later  string
	}{
		{step(1), step(8), sheet.Bad, endToEndTime, "The median end-to-end time rose from 10.0 ms to 80.0 ms (8.00x) with n9.json", "5% was found in the median total latency"},
		{step(2), step(1), sheet.Bad, totalLatency, "The median total latency rose", "5% was found in the median end-to-end time"},
		{step(0.5), step(2), sheet.Bad, endToEndTime, "The median end-to-end time rose", "The median total latency fell"},
		{step(1), step(0.5), sheet.Good, endToEndTime, "The median end-to-end time fell", "No lasting change"},
		{step(1), step(1), sheet.Neutral, totalLatency, "No lasting change", "5% was found in the median end-to-end time"},
		{step(1), append(level10(14, 1), 30), sheet.Doubtful, endToEndTime, "The latest run, n14.json, is slow: its end-to-end time is 3.00x", "No lasting change"},
		{level10(11, 1), level10(11, 1), sheet.Neutral, totalLatency, "11 runs are too few to prove a change: that takes 12.", "The median end-to-end time ranges"},
	} {
		_, runs := history(test.total...)
		for night, r := range runs {
			withSummary(r, test.endToEnd[night])
		}
		set := new(Set).addNights(runs)
		trend, err := newTrend(set.named())
		must(t, err)
		if tone, said := trend.conclude(); tone != test.tone || !strings.HasPrefix(said[0], test.opening) {
			t.Errorf("got %q in the tone %q, want %q first, in the tone %q", said, tone, test.opening, test.tone)
		}
		says(t, trendOf(t, set), test.later)
		hasColumn(t, trendOf(t, set), "level_of", slices.Repeat([]string{test.figure.key}, len(runs))...)
	}
}

func TestFailedRunsAndCopiesDoNotCount(t *testing.T) {
	set, runs := history(10, 20, 30)
	set.addRun("nightly/latest.json", runs[2]).addRun("nightly/n3.json", changed(run(3, 900), failed))
	view := trendOf(t, set)
	hasColumn(t, view, "file", "n0.json", "n1.json", "n2.json", "n3.json")
	hasColumn(t, view, "level_ratio", "0.5", "1", "1.5", "")
	says(t, view, "Left out latest.json: it is the same run as n2.json.", "3 runs are too few", "The latest run, n3.json, has the status failed.")
}

func TestWhatMakesNoTrend(t *testing.T) {
	for reason, change := range map[string]func(*report.Report){
		"the workload of b is not that of a": func(r *report.Report) { r.Environment.WorkloadDigest = "other" },
		"of b is not that":                   func(r *report.Report) { r.Mode = report.Single },
		"b is not a measured run":            predicted,
		"b has no start time":                func(r *report.Report) { r.Metadata.Start = nil },
		"b does not name its workload":       func(r *report.Report) { r.Environment.WorkloadDigest = "" },
		"fewer than two runs are complete":   failed,
	} {
		if _, err := new(Set).addRun("a", run(0, 1)).addRun("b", changed(run(1, 1), change)).Trend(); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
	}
}

func TestKVBenchsRunsMakeATrend(t *testing.T) {
	earlier := strings.NewReplacer("1798189098.5", "1798000000", `"latency": 8`, `"latency": 6`).Replace(kvbenchJSON)
	hasColumn(t, trendOf(t, new(Set).addJSON(t, "a", kvbenchJSON).addJSON(t, "b", earlier)), "latency_p50_ms", "5", "6")
}
