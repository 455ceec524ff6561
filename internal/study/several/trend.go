package several

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/ctperf/ctperf/internal/study/changepoint"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/compare"
)

// leastChange is the step that the gate lets pass.
const leastChange = compare.DefaultThreshold

// A trend is the runs of one workload, in the order of their starts.
type trend struct {
	entries []entry
	figure  figure
	// counted are those whose median takes part in the levels.
	counted []entry
	levels  []level
	// deviations holds the counted runs, by file.
	deviations map[string]deviation
	notes      []string
	// searches is how many figures are searched for a change. They share the false alarms.
	searches int
	// other follows the second figure, if there is one.
	other *trend
}

// A level is some runs in a row with no change among them.
type level struct {
	runs []entry
	// medianMs is the median of their medians.
	medianMs float64
}

// A deviation is how far a run is from its level.
type deviation struct {
	level int
	ratio float64
	odd   bool
}

// Trend shows the results over time, or says why they make no trend. The set must not be empty.
func (s *Set) Trend() (View, error) {
	t, err := newTrend(s.named())
	if err != nil {
		return View{}, err
	}
	return viewOf("a trend", t.sheet(s.notes), t.writeCSV), nil
}

func newTrend(entries []entry) (*trend, error) {
	if err := checkHistory(entries); err != nil {
		return nil, err
	}
	t := &trend{figure: commonest(entries, totalLatency, endToEndTime)}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.started.Compare(b.started) })
	for i, e := range entries {
		// A copy, such as latest.json, must not count as more evidence.
		if i > 0 && !e.started.IsZero() && e.started.Equal(entries[i-1].started) && t.figure.ranks(e) && t.figure.ranks(entries[i-1]) &&
			*t.figure.of(e) == *t.figure.of(entries[i-1]) {
			t.notes = append(t.notes, fmt.Sprintf("Left out %s: it is the same run as %s.", e.name(), entries[i-1].name()))
			continue
		}
		t.entries = append(t.entries, e)
	}
	t.counted = where(t.entries, t.figure.ranks)
	if len(t.counted) < 2 {
		return nil, errors.New("fewer than two runs are complete")
	}
	return t.searchFigures(), nil
}

// searchFigures returns the trend of the figure that has most to tell. Waits can
// grow while transfers do not, and compute can hide a slower transfer.
func (t *trend) searchFigures() *trend {
	other := &trend{entries: t.entries, notes: t.notes, figure: endToEndTime, searches: 2}
	if t.figure.key == endToEndTime.key {
		other.figure = totalLatency
	}
	other.counted = where(t.entries, other.figure.ranks)
	if len(other.counted) < min(len(t.counted), changepoint.MinValues(other.searches)) {
		t.searches = 1
		t.search()
		return t
	}
	t.searches = other.searches
	t.search()
	other.search()
	if other.urgency() > t.urgency() {
		t, other = other, t
	}
	t.other = other
	return t
}

func (t *trend) search() {
	t.findLevels()
	t.placeRuns()
}

func (t *trend) urgency() int {
	switch {
	case t.worsened():
		return 3
	case len(t.levels) > 1:
		return 2
	case t.latestIsSlow():
		return 1
	}
	return 0
}

// worsened is whether the latest level lies above the one before, or above the first.
func (t *trend) worsened() bool {
	last := len(t.levels) - 1
	return last > 0 && t.levels[last].medianMs > min((1+leastChange)*t.levels[0].medianMs, t.levels[last-1].medianMs)
}

func (t *trend) latest() entry { return t.entries[len(t.entries)-1] }

func (t *trend) latestIsSlow() bool { return t.isOdd(t.latest()) && *t.ratio(t.latest()) > 1 }

func checkHistory(entries []entry) error {
	for _, e := range entries {
		switch {
		case e.predicted || e.kind != kindRun && e.kind != kindKVBench:
			return fmt.Errorf("%s is not a measured run of a workload", e.file)
		case e.complete && e.started.IsZero():
			return fmt.Errorf("%s has no start time", e.file)
		case e.complete && e.workload == "":
			return fmt.Errorf("%s does not name its workload", e.file)
		}
	}
	known := where(entries, func(e entry) bool { return e.workload != "" })
	if others := where(known, func(e entry) bool { return e.workload != known[0].workload }); len(others) > 0 {
		return fmt.Errorf("the workload of %s is not that of %s", firstFew(others, entry.name), known[0].file)
	}
	return nil
}

func (t *trend) median(e entry) float64 { return t.figure.of(e).P50 }

func (t *trend) findLevels() {
	// On logarithms, a step is a factor.
	medians, logs := make([]float64, len(t.counted)), make([]float64, len(t.counted))
	for i, e := range t.counted {
		medians[i], logs[i] = t.median(e), math.Log(t.median(e))
	}
	from := 0
	for _, to := range append(changepoint.Find(logs, math.Log1p(leastChange), t.searches), len(logs)) {
		t.levels = append(t.levels, level{t.counted[from:to], report.NewStat(medians[from:to]).P50})
		from = to
	}
}

// placeRuns calls a run odd if it lies far outside the usual distance of runs from their level.
func (t *trend) placeRuns() {
	// Seven median distances are about five standard deviations of normal noise.
	const usualDistances, fewestRuns = 7, 5
	t.deviations = make(map[string]deviation)
	distance := func(ratio float64) float64 { return math.Abs(math.Log(ratio)) }
	for i, l := range t.levels {
		var distances []float64
		for _, e := range l.runs {
			distances = append(distances, distance(t.median(e)/l.medianMs))
		}
		limit := max(usualDistances*report.NewStat(distances).P50, math.Log1p(2*leastChange))
		for n, e := range l.runs {
			t.deviations[e.file] = deviation{i, t.median(e) / l.medianMs, len(l.runs) >= fewestRuns && distances[n] > limit}
		}
	}
}

func (t *trend) ratio(e entry) *float64 {
	if s, counted := t.deviations[e.file]; counted {
		return &s.ratio
	}
	return nil
}

func (t *trend) isOdd(e entry) bool { return t.deviations[e.file].odd }

func (t *trend) isChange(e entry) bool {
	at := t.deviations[e.file].level
	return at > 0 && t.levels[at].runs[0].file == e.file
}

func (t *trend) writeCSV(w io.Writer) error {
	ifCounted := func(title string, cell func(entry) string) column {
		return column{title, false, func(e entry) string {
			if t.ratio(e) == nil {
				return ""
			}
			return cell(e)
		}}
	}
	return writeCSV(w, t.entries, []column{
		ifCounted("level_of", func(entry) string { return t.figure.key }),
		ifCounted("level_ms", func(e entry) string { return text.NumberCell(&t.levels[t.deviations[e.file].level].medianMs) }),
		numberColumn("level_ratio", t.ratio),
		ifCounted("is_change", func(e entry) string { return strconv.FormatBool(t.isChange(e)) }),
		ifCounted("is_odd", func(e entry) string { return strconv.FormatBool(t.isOdd(e)) }),
	})
}
