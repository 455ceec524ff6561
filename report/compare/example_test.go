package compare_test

import (
	"fmt"
	"log"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/compare"
)

func ExampleRuns() {
	const saved = "../../internal/testenv/compatibility/testdata/first-release/prediction.json"
	baselines, err := compare.LoadBaselines(saved)
	if err != nil {
		log.Fatal(err)
	}
	next, err := compare.Load(saved)
	if err != nil {
		log.Fatal(err)
	}
	// Stand in for a change that doubles the latency of one pattern.
	slowed := &next.Report.Patterns[0]
	slowed.LatencyMs = report.NewStat([]float64{2 * slowed.LatencyMs.P50})

	result, err := compare.Runs(baselines, next, compare.DefaultThreshold)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict)
	for _, check := range result.Checks {
		// The checks with no pattern are those of pools.
		if check.Verdict == compare.Regression && check.Pattern != "" {
			fmt.Printf("%s of %s: %.1fx\n", check.Metric, check.Pattern, check.Ratio)
		}
	}
	// Output:
	// regression
	// latency of from-a-matrix-file: 2.0x
	// congestion of from-a-matrix-file: 2.0x
}
