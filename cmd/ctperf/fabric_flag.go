package main

import (
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

type predictor func(*patterns.Workload) (*report.Report, error)

// A publication is what is settled about a run's result before the run.
type publication struct {
	file *outputFile
	// prediction is nil without --fabric.
	prediction *report.Report
}

func (a *app) planPublication(workload *patterns.Workload, f *runFlags) (p *publication, err error) {
	p = &publication{}
	if p.file, err = checkOutput(f.output, workload.Files); err == nil && f.predict != nil && !a.console.follower {
		p.prediction, err = f.predict(workload)
	}
	return p, err
}

func (a *app) holdAgainst(prediction, result *report.Report) {
	if prediction == nil {
		return
	}
	for _, warning := range result.HoldAgainst(prediction) {
		a.console.Warning(warning)
	}
}
