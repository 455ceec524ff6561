package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/ctperf/ctperf/engine"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/compare"
)

// This program loads a workload, saves one run of it as a baseline, and judges
// a run over another transport against that.
func Example() {
	workload, _, err := patterns.Load("../examples/prefill-decode.yaml")
	if err != nil {
		log.Fatal(err)
	}
	workload, err = workload.With(patterns.Overrides{Memory: patterns.Host, Scale: new(0.001), TimeScale: new(0.0)})
	if err != nil {
		log.Fatal(err)
	}
	run := func(transport string) *report.Report {
		result, err := engine.Run(context.Background(), workload, engine.Options{Transport: transport})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Transport, result.Status)
		return result
	}

	var saved bytes.Buffer
	if err := run("ipc").WriteJSON(&saved); err != nil {
		log.Fatal(err)
	}
	baseline, err := report.Read(&saved)
	if err != nil {
		log.Fatal(err)
	}

	baselines := []compare.Run{{Name: "before", Report: baseline}}
	result, err := compare.Runs(baselines, compare.Run{Name: "after", Report: run("tcp")}, compare.DefaultThreshold)
	if err != nil {
		log.Fatal(err)
	}
	// A gate would act on result.Verdict, which depends on the host.
	for _, difference := range result.Differences {
		if difference.Kind == "transport" {
			fmt.Printf("the transport was %s, and is %s\n", difference.Base, difference.New)
		}
	}
	// Output:
	// ipc ok
	// tcp ok
	// the transport was ipc, and is tcp
}
