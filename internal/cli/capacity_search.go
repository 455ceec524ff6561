package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/internal/model/predict"
	"github.com/ctperf/ctperf/internal/run/coordinator"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/study/capacity"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

func (a *app) prepareSearches(s *series, configs []string, f *capacityFlags) error {
	cases, err := a.loadCases(configs, f, capacity.Frugal)
	if err != nil {
		return err
	}
	tasks := make([]task, len(cases))
	for i, c := range cases {
		tasks[i] = a.searchTask(c, f, len(cases) > 1)
		if err := s.check(tasks[i].workload, tasks[i].options, nil); err != nil {
			return fmt.Errorf("%s: %w", c.config, err)
		}
	}
	s.conduct = func(ctx context.Context, run runner) error {
		for _, t := range tasks {
			if failure := t.conclude(run(ctx, t.workload, t.options, nil)); failure != nil {
				return a.publishCapacity(cases, f, failure)
			}
		}
		return a.publishCapacity(cases, f, nil)
	}
	return nil
}

// searchTask returns a run that leaves its result in the case.
func (a *app) searchTask(c *capacityCase, f *capacityFlags, several bool) task {
	c.workload.IsolationIters = 0
	options := f.optionsFor(c.workload, c.config)
	options.Prober = &coordinator.Prober{
		Fingerprint: fmt.Sprintf("capacity at p%g within %v", f.objective.Percentile, f.objective.Limit),
		Run: func(ctx context.Context, probe summary.Probe) (err error) {
			a.console.Notice(c.config + ": the first probe sends all requests at once")
			c.search.Observe = a.probeLogger(f.objective)
			c.result, err = c.search.Run(ctx, probe)
			return err
		},
	}
	return task{c.workload, options, func(run *report.Report, runErr error) error {
		a.printCaseWarnings(c, several)
		c.result.Transport, c.result.Verification = run.Transport, &run.Verification
		c.result.Background = run.Background
		c.result.Warnings = append(c.result.Warnings, run.Warnings...)
		return runOutcome(run, runErr)
	}}
}

// probeLogger reports each probe, and from the first how long all will take.
func (a *app) probeLogger(objective capacity.Objective) func(capacity.Point) {
	began, probes := time.Now(), 0
	return func(point capacity.Point) {
		probes++
		a.console.Notice(fmt.Sprintf("probe %d, %s", probes, objective.Describe(point)))
		if probes == 1 && !point.Meets {
			estimate := text.Duration(capacity.FrugalCost * time.Since(began))
			a.console.Notice(fmt.Sprintf("the search should take about %v, or several times that if only a light load meets the objective", estimate))
		}
	}
}

func (a *app) predictCapacity(ctx context.Context, configs []string, f *capacityFlags) error {
	if err := a.refuseMeasuring(&f.studyFlags); err != nil {
		return err
	}
	f.overrides.Iters, f.overrides.WarmupIters = nil, nil
	model, err := a.loadFabric(f.fabricFile)
	if err != nil {
		return err
	}
	cases, err := a.loadCases(configs, f, capacity.Thorough)
	if err != nil {
		return err
	}
	a.noticeUnusedMemory(&f.studyFlags, slices.ContainsFunc(cases, func(c *capacityCase) bool { return predict.AnyBounces(c.workload) }))
	a.keepPartialResult()
	for _, c := range cases {
		c.search.Observe = a.countProbes()
		err := c.predict(ctx, model)
		if err != nil && ctx.Err() != nil {
			return a.publishCapacity(cases, f, runFailure(context.Cause(ctx)))
		} else if err != nil {
			return fmt.Errorf("%s: %w", c.config, err)
		}
		c.result.Transport = report.TransportModel
		a.printCaseWarnings(c, len(cases) > 1)
	}
	return a.publishCapacity(cases, f, nil)
}

// countProbes shows which probe is under way. How many a search needs is not known ahead.
func (a *app) countProbes() func(capacity.Point) {
	probe := 1
	a.console.begin("probe 1")
	return func(capacity.Point) {
		probe++
		a.console.begin(fmt.Sprint("probe ", probe))
	}
}

// predict leaves its result in the case, even if the search is cut short.
func (c *capacityCase) predict(ctx context.Context, model *fabric.Fabric) error {
	c.search.Caveats = predict.PackingWarnings(c.workload, model)
	prober, err := untilSignal(ctx, func() (*predict.Prober, error) { return predict.NewProber(ctx, c.workload, model) })
	if err != nil {
		return err
	}
	c.result, err = c.search.Run(ctx, prober.Probe)
	background, warnings := prober.Background()
	c.result.Background = background
	c.result.AddCaveats(warnings)
	return err
}
