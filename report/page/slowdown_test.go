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
			want:     []float64{1, 1, 1, 1},
		},
		"pages": {patterns: []report.Pattern{alone(flow(0, 8, 10, 10), flow(1, 9, 10, 10)), paged}, want: []float64{1, 1, 1}},
	} {
		r := finishedRun(16, test.patterns...)
		if test.baseline != "" {
			r.Baseline = test.baseline
		}
		var got []float64
		for _, ofFlows := range slowdowns(r) {
			for _, slowdown := range ofFlows {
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
