package page

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ctperf/ctperf/report"
)

func TestASlowdownBlamesOnlySlowLinks(t *testing.T) {
	// A link moves a megabyte in a millisecond. Hosts have eight ranks.
	flow := func(src, dst int, megabytes, ms float64) report.Flow {
		return timedFlow(src, dst, int64(megabytes*1e6), ms, ms)
	}
	alone := func(flows ...report.Flow) report.Pattern { return timedPattern("", 0, 0, flows...) }
	paged := alone(flow(2, 10, 10, 50))
	paged.BlockSize = 4096
	overTCP := func(f report.Flow) report.Flow {
		f.Path = "tcp"
		return f
	}
	const unjudged = -1
	for name, test := range map[string]struct {
		patterns []report.Pattern
		baseline report.Baseline
		want     []float64
	}{
		"one of two is slow": {patterns: []report.Pattern{alone(flow(0, 8, 10, 10), flow(1, 9, 10, 40))}, want: []float64{1, 4}},
		"a fixed delay": {
			patterns: []report.Pattern{alone(flow(0, 8, 0.001, 1.001), flow(1, 9, 1, 2), flow(2, 10, 100, 101), flow(3, 11, 100, 101), flow(4, 12, 100, 303))},
			want:     []float64{1, 1, 1, 1, 3},
		},
		"an incast": {
			patterns: []report.Pattern{alone(flow(0, 8, 10, 30), flow(1, 8, 10, 30), flow(2, 8, 30, 50)), alone(flow(3, 9, 10, 10), flow(4, 10, 10, 20))},
			want:     []float64{1, 1, 1, 1, 2},
		},
		"an outcast": {patterns: []report.Pattern{alone(flow(0, 8, 10, 20), flow(0, 9, 10, 20), flow(1, 10, 10, 10))}, want: []float64{1, 1, 1}},
		"senders alone share no receiver": {
			patterns: []report.Pattern{alone(flow(0, 8, 10, 10), flow(1, 8, 10, 10), flow(2, 9, 10, 20))},
			baseline: report.BaselineSenderAlone, want: []float64{1, 1, 2},
		},
		"fast links within a host": {
			patterns: []report.Pattern{alone(flow(0, 1, 10, 1), flow(2, 3, 10, 1), flow(4, 4, 10, 0.1), flow(0, 8, 10, 10))},
			want:     []float64{1, 1, unjudged, unjudged},
		},
		"pages":          {patterns: []report.Pattern{alone(flow(0, 8, 10, 10), flow(1, 9, 10, 10)), paged}, want: []float64{1, 1, unjudged}},
		"one pair alone": {patterns: []report.Pattern{alone(flow(0, 8, 10, 10)), alone(flow(0, 8, 10, 10))}, want: []float64{unjudged, unjudged}},
		"one fell back": {
			patterns: []report.Pattern{alone(flow(0, 8, 1, 1), flow(1, 9, 1, 1), flow(2, 10, 1, 1), overTCP(flow(3, 11, 1, 30)))},
			want:     []float64{1, 1, 1, 30},
		},
		"most fell back": {
			patterns: []report.Pattern{alone(flow(0, 8, 1, 1), overTCP(flow(1, 9, 1, 30)), overTCP(flow(2, 10, 1, 30)), overTCP(flow(3, 11, 4, 120)))},
			want:     []float64{1, 30, 30, 30},
		},
		"a small flow on the fast path": {
			patterns: []report.Pattern{alone(flow(0, 8, 0.001, 1), flow(1, 9, 10, 11), overTCP(flow(2, 10, 10, 110)))},
			want:     []float64{1, 1, 10},
		},
		"slow flows hold most of the bytes": {
			patterns: []report.Pattern{alone(flow(0, 8, 1, 1), flow(1, 9, 1, 1), flow(2, 10, 1, 1), flow(3, 11, 4, 40), flow(4, 12, 64, 640))},
			want:     []float64{1, 1, 1, 10, 10},
		},
		"most flows are tiny": {
			patterns: []report.Pattern{alone(flow(0, 8, 0.001, 1), flow(1, 9, 0.001, 1), flow(2, 10, 0.001, 1), flow(3, 11, 100, 101), flow(4, 12, 100, 101), flow(5, 13, 0.001, 1), flow(6, 14, 100, 303))},
			want:     []float64{1, 1, 1, 1, 1, 1, 3},
		},
	} {
		r := finishedRun(16, test.patterns...)
		if test.baseline != "" {
			r.Baseline = test.baseline
		}
		var got []float64
		for _, ofFlows := range slowdowns(r) {
			for _, slowdown := range ofFlows {
				if slowdown == nil {
					slowdown = new(float64(unjudged))
				}
				got = append(got, *slowdown)
			}
		}
		if diff := cmp.Diff(test.want, got, cmpopts.EquateApprox(0.001, 0)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAFlowNotTimedHasNoSlowdown(t *testing.T) {
	if got := slowdowns(unmeasuredRun())[0][0]; got != nil {
		t.Errorf("got %v", *got)
	}
}
