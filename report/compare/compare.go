// Package compare judges a run against one or more baselines: whether it is
// slower, and which ranks are to blame.
package compare

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/ctperf/ctperf/report"
)

// DefaultThreshold is the slowdown, as a fraction, that passes by default.
const DefaultThreshold = 0.05

// A Run is a report, and the name by which messages refer to it.
type Run struct {
	Name   string
	Report *report.Report
}

// A Verdict is the outcome of a comparison, or of one Check in it.
type Verdict string

const (
	// Pass means that no slowdown was both above the threshold and beyond noise.
	Pass Verdict = "pass"
	// Regression means that one was, or that the Result has Problems.
	Regression Verdict = "regression"
	// Inconclusive means that there are too few samples, that the baselines vary
	// too much, or that the background achieved another rate.
	Inconclusive Verdict = "inconclusive"
)

// A Result is a comparison. Its JSON is that of "ctperf compare --format json".
type Result struct {
	Verdict Verdict `json:"verdict"`
	// Baselines are those that were used.
	Baselines []string `json:"baselines"`
	// OddBaselines were set aside, because their figures are unlike the others'.
	OddBaselines []string `json:"odd_baselines,omitempty"`
	// SkippedBaselines ran another workload. They and Changes come from RunsAllowingChanges.
	SkippedBaselines []string `json:"skipped_baselines,omitempty"`
	Changes          []Change `json:"changes,omitempty"`
	New              string   `json:"new"`
	// Predicted says which side is a prediction, if any is.
	Predicted Side `json:"predicted,omitempty"`
	// Scale and TimeScale are those of the new run, and nil if they are unknown.
	Scale     *float64 `json:"scale"`
	TimeScale *float64 `json:"time_scale"`
	// Threshold is a fraction.
	Threshold   float64      `json:"threshold"`
	Differences []Difference `json:"differences"`
	// Problems fail the new run whatever its figures are.
	Problems []report.Warning `json:"problems"`
	Warnings []report.Warning `json:"warnings"`
	// Suspects explain a regression, the most likely first.
	Suspects []Suspect `json:"suspects"`
	// CommonSlowdown is the ratio by which nearly every flow is slower, where
	// no one suspect explains them all. Suspects are then slower still.
	CommonSlowdown *float64 `json:"common_slowdown,omitempty"`
	// CommonStorageSlowdown is the same for every rank's reads and writes.
	CommonStorageSlowdown *float64 `json:"common_storage_slowdown,omitempty"`
	// SamplesNeeded is how many samples in each run would settle every
	// inconclusive check.
	SamplesNeeded int     `json:"samples_needed,omitempty"`
	Checks        []Check `json:"checks"`
}

// A Check is the judgement of one figure of a pattern, or of a pool of patterns.
type Check struct {
	// Pattern is empty for a pooled figure: that of the patterns of the Class,
	// Receiver, Sender or Host, or with none of these the whole workload's. Its
	// samples are each iteration's geometric mean over the patterns, or for a p99
	// that of each batch of iterations.
	Pattern  string  `json:"pattern"`
	Class    string  `json:"class,omitempty"`
	Receiver *int    `json:"receiver,omitempty"`
	Sender   *int    `json:"sender,omitempty"`
	Host     string  `json:"host,omitempty"`
	Metric   Metric  `json:"metric"`
	Verdict  Verdict `json:"verdict"`
	// Reason says why a check that is above the threshold passed, why one is
	// inconclusive, or that a longer wait made a pattern's EndToEnd regress.
	Reason string `json:"reason,omitempty"`
	// Slower is set for a regression under a background, if the same figure
	// without the background has a clear verdict.
	Slower Condition `json:"slower,omitempty"`
	// ExposedToChange marks a figure that the Result's Changes could have moved.
	ExposedToChange bool `json:"exposed_to_change,omitempty"`
	// Base and New are medians: milliseconds, or a ratio for Congestion. With
	// several baselines, Base is the median of their medians.
	Base  float64 `json:"base"`
	New   float64 `json:"new"`
	Ratio float64 `json:"ratio"`
	// These are the 95% intervals of a pattern's congestion, for a run that has one.
	// Several baselines have none together.
	BaseLow  *float64 `json:"base_low,omitempty"`
	BaseHigh *float64 `json:"base_high,omitempty"`
	NewLow   *float64 `json:"new_low,omitempty"`
	NewHigh  *float64 `json:"new_high,omitempty"`
	// BaseSamples counts over all baselines.
	BaseSamples int `json:"base_samples"`
	NewSamples  int `json:"new_samples"`
	// PValue is the one-sided p-value of the slowdown, before the correction
	// for multiple testing. It is nil within the
	// threshold, and between two predictions.
	PValue *float64 `json:"p_value"`
	// NoiseLimit is the highest Ratio that the spread between the baselines
	// explains. It is nil with one baseline.
	NoiseLimit    *float64 `json:"noise_limit"`
	SamplesNeeded int      `json:"samples_needed,omitempty"`
}

// Runs judges next against the baselines. A slowdown must be larger than
// threshold, a fraction, to count. The error is for runs that cannot be
// compared, such as those of different workloads.
func Runs(baselines []Run, next Run, threshold float64) (*Result, error) {
	if err := checkArguments(baselines, next, threshold); err != nil {
		return nil, err
	}
	if next.isScan() || slices.ContainsFunc(baselines, Run.isScan) {
		return scans(baselines, next, threshold)
	}
	return judge(withoutCopiesOf(baselines, next), next, threshold)
}

func checkArguments(baselines []Run, next Run, threshold float64) error {
	if len(baselines) == 0 {
		return errors.New("there is no baseline to compare with")
	}
	if !(threshold >= 0) || math.IsInf(threshold, 0) {
		return fmt.Errorf("the threshold is %v, and must be zero or more", threshold)
	}
	for _, run := range append(slices.Clone(baselines), next) {
		if run.Report.SamplesOmitted {
			return fmt.Errorf("%q was saved without its samples, so a slowdown cannot be told from noise; "+
				"repeat that run without --no-save-samples, or show the runs side by side with ctperf report", run.Name)
		}
	}
	return checkOneKind(baselines)
}

func judge(baselines []Run, next Run, threshold float64) (*Result, error) {
	pairing, err := pairRuns(baselines, next)
	if err != nil {
		return nil, err
	}
	// The differences cover the odd baselines too, since they may be why one is odd.
	result := &Result{
		New: next.Name, Predicted: pairing.predicted(), Threshold: threshold, Suspects: []Suspect{}, Warnings: []report.Warning{},
		Scale: next.Report.Environment.Scale, TimeScale: next.Report.Environment.TimeScale,
		Differences: pairing.differences(), Problems: pairing.problems(),
	}
	checks, disagreement := runChecks(pairing.setAsideOdd(result), threshold, result.Predicted)
	result.Checks, result.Warnings = checks, append(result.Warnings, append(disagreement, pairing.warnings()...)...)
	for _, base := range pairing.baselines {
		result.Baselines = append(result.Baselines, base.Name)
	}
	if len(result.Checks) == 0 && len(result.Problems) == 0 {
		return nil, fmt.Errorf("%q and its baseline have no measured figure in common", next.Name)
	}
	load := pairing.loadChange(threshold)
	result.Warnings = append(result.Warnings, load.warnings()...)
	// Two models' loads differ by their fabrics, which is what is being compared.
	if result.Predicted != BothSides {
		load.doubt(result.Checks)
	}
	passDependentRatios(result.Checks)
	pairing.explain(result.Checks)
	result.conclude()
	if result.SamplesNeeded > 0 {
		result.Warnings = append(result.Warnings, pairing.thinned(result.SamplesNeeded)...)
	}
	if result.Verdict == Regression {
		_, checks := result.splitChecks()
		result.Suspects, result.CommonSlowdown = pairing.suspects(pairing.withPooledEvidence(result.Checks, threshold), threshold)
		storage, common := pairing.storageSuspects(checks, threshold)
		result.Suspects, result.CommonStorageSlowdown = append(result.Suspects, storage...), common
	}
	return result, nil
}

// withoutCopiesOf drops the new run from its baselines, unless nothing else is
// left. A slow run among them would widen the noise limit enough to pass.
func withoutCopiesOf(baselines []Run, next Run) []Run {
	sameSamples := func(a, b report.Pattern) bool {
		return !slices.ContainsFunc(metricSpecs, func(spec metricSpec) bool {
			return (spec.isTotal() || spec.isEndToEnd()) && !slices.Equal(spec.samples(&a), spec.samples(&b))
		})
	}
	others := slices.DeleteFunc(slices.Clone(baselines), func(base Run) bool {
		return slices.EqualFunc(base.Report.Patterns, next.Report.Patterns, sameSamples)
	})
	if len(others) == 0 {
		return baselines
	}
	return others
}

func (r *Result) conclude() {
	for _, check := range r.Checks {
		r.SamplesNeeded = max(r.SamplesNeeded, check.SamplesNeeded)
	}
	r.warnOfNoise()
	switch {
	case len(r.Problems) > 0 || len(r.checksWith(Regression)) > 0:
		r.Verdict = Regression
	case len(r.checksWith(Inconclusive)) > 0:
		r.Verdict = Inconclusive
	default:
		r.Verdict = Pass
	}
}

// splitChecks shares the result's own list, in which the pools come first.
func (r *Result) splitChecks() (pooled, ofPatterns []Check) {
	split := sort.Search(len(r.Checks), func(i int) bool { return !r.Checks[i].subject().isPool() })
	return r.Checks[:split:split], r.Checks[split:]
}

func (r *Result) checksWith(verdict Verdict) []Check {
	return r.checksWhere(func(c Check) bool { return c.Verdict == verdict })
}

func (r *Result) checksWhere(holds func(Check) bool) (found []Check) {
	for _, check := range r.Checks {
		if holds(check) {
			found = append(found, check)
		}
	}
	return found
}
