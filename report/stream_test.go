package report_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/reporttest"
)

// withoutTimeline has an empty entry for each iteration.
func withoutTimeline(r *report.Report) *report.Report {
	c := *r
	c.IterationsResults = make([][]report.KVBenchResult, len(r.IterationsResults))
	c.Metadata.Iterations = make([]report.KVBenchIteration, len(r.Metadata.Iterations))
	return &c
}

func TestAStreamedTimelineGivesTheSameDocument(t *testing.T) {
	full := reporttest.Full()
	var streamed strings.Builder
	if err := withoutTimeline(full).StreamJSON(&streamed, report.OwnTimeline(full)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(encode(t, full), streamed.String()); diff != "" {
		t.Errorf("(-whole +streamed):\n%s", diff)
	}
}

func TestReadFiguresDropsOnlyTheTimeline(t *testing.T) {
	got, err := report.ReadFigures(strings.NewReader(encode(t, reporttest.Full())))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(withoutTimeline(reporttest.Full()), got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// Lists are encoded in batches, on several goroutines.
func TestLongListsKeepTheirOrder(t *testing.T) {
	for _, count := range []int{255, 256, 257, 512, 513, 2049} {
		r := reporttest.Passed()
		r.Patterns, r.IterationsResults, r.Metadata.Iterations = slices.Repeat(r.Patterns[:1], count), nil, nil
		for i := range r.Patterns {
			r.Patterns[i].Name = fmt.Sprint("p", i)
		}
		var got struct{ Patterns []report.Pattern }
		if err := json.Unmarshal([]byte(encode(t, r)), &got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(r.Patterns, got.Patterns); diff != "" {
			t.Errorf("%d patterns (-want +got):\n%.2000s", count, diff)
		}
	}
}

func TestOmittingSamplesKeepsEveryFigure(t *testing.T) {
	r := reporttest.Full()
	r.SamplesOmitted = true
	document := encode(t, r)
	if regexp.MustCompile(`"samples":\[\d`).MatchString(document) {
		t.Error("the document has samples")
	}
	got, err := report.Read(strings.NewReader(document))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(r, got, cmpopts.IgnoreFields(report.Stat{}, "Samples"),
		cmpopts.IgnoreFields(report.Report{}, "IterationsResults"), cmpopts.IgnoreFields(report.KVBenchIteration{}, "PatternStarts", "PatternEnds")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	r.SamplesOmitted = false
	if diff := cmp.Diff(reporttest.Full(), r); diff != "" {
		t.Errorf("writing changed the report (-before +after):\n%s", diff)
	}
}
