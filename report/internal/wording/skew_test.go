package wording

import (
	"testing"

	"github.com/ctperf/ctperf/report"
)

func TestASkewWithoutSamplesIsRaisedToo(t *testing.T) {
	p := &report.Pattern{StartSkewMs: report.NewStat([]float64{1, 2, 9}), StartSkewUncertaintyMs: new(3.0)}
	p.StartSkewMs.Samples = nil
	if got := FlooredSkew(&report.Report{}, p); got == nil || got.N != 3 || got.Min != 3 || got.P50 != 3 || got.Max != 9 || p.StartSkewMs.Min != 1 {
		t.Errorf("got %+v from %+v", got, p.StartSkewMs)
	}
}
