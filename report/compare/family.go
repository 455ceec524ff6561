package compare

import (
	"cmp"
	"slices"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A testGroup is tests that share a part of the false-alarm rate equally. Each
// group has its own, so that its tests take no power from another's.
type testGroup int

const (
	stageTests testGroup = iota
	endToEndTests
	pooledTests
	endpointTests
	testGroups
)

// errorRates bound the probability that noise fails a check of an unchanged run.
// They add up to 1%, yet the default of 10 samples can still show one slower
// latency or end-to-end time among 500 patterns.
var errorRates = [testGroups]float64{stageTests: 0.006, endToEndTests: 0.003, pooledTests: 0.0005, endpointTests: 0.0005}

// boundRates do the same for the bound on the noise between runs. A pool has only
// one figure from each baseline to set its bound by, so it gets a larger share.
var boundRates = [testGroups]float64{stageTests: 0.004, endToEndTests: 0.001, pooledTests: 0.003, endpointTests: 0.002}

func (pair samplePair) group() testGroup {
	switch {
	case pair.isEndpoint():
		return endpointTests
	case pair.isPool():
		return pooledTests
	case pair.spec.isEndToEnd():
		return endToEndTests
	}
	return stageTests
}

// A testFamily is the tests of one comparison, corrected for multiple testing.
type testFamily struct {
	threshold float64
	predicted Side
	test      significanceTest
	// alphas holds the significance level of one test, by Bonferroni's correction.
	alphas [testGroups]float64
	// stageAlpha counts each pattern's read, transfer or write as one test. A check
	// with too few samples to reach it is inconclusive.
	stageAlpha float64
}

func (f *testFamily) alpha(pair samplePair) float64 { return f.alphas[pair.group()] }

func runChecks(pairs []samplePair, threshold float64, predicted Side) ([]Check, []report.Warning) {
	if predicted == BothSides {
		return runExactChecks(pairs, threshold), nil
	}
	type stage struct {
		pattern string
		index   int
	}
	stages := make(map[stage]bool)
	var independent [testGroups]int
	for _, pair := range pairs {
		if index := stageOf(pair.spec.metric); index >= 0 && !pair.isPool() {
			stages[stage{pair.pattern, index}] = true
		}
		if pair.spec.dependsOn == "" {
			independent[pair.group()]++
		}
	}
	f := &testFamily{threshold: threshold, predicted: predicted, test: make(rankTest), stageAlpha: errorRates[stageTests] / float64(max(len(stages), 1))}
	for group, count := range independent {
		f.alphas[group] = errorRates[group] / float64(max(count, 1))
	}
	if predicted != "" {
		f.test = signTest{predicted}
	}
	checks := make([]Check, len(pairs))
	boundAlpha := func(pair samplePair) float64 {
		return boundRates[pair.group()] / float64(max(independent[pair.group()], 1))
	}
	for i, limit := range noiseLimits(pairs, logStdDev, boundAlpha) {
		if predicted == BaseSide {
			// Predictions differ by their fabrics, which is not noise.
			limit = nil
		}
		checks[i] = f.testPair(pairs[i], limit)
	}
	discoveries := f.discoveries(checks, pairs)
	yardsticks := f.yardsticks(pairs, boundAlpha)
	for i, y := range yardsticks {
		if !f.clearlyFaster(pairs[i]) {
			f.decide(&checks[i], pairs[i], y, f.alpha(pairs[i])*float64(discoveries))
		}
	}
	if predicted == BaseSide {
		return checks, nil
	}
	return checks, doubtSplitBaselines(checks, pairs, yardsticks, threshold)
}

// runExactChecks is for two predictions, which have no noise.
func runExactChecks(pairs []samplePair, threshold float64) []Check {
	checks := make([]Check, len(pairs))
	for i, pair := range pairs {
		checks[i] = pair.check()
		if checks[i].Ratio > 1+threshold {
			checks[i].Verdict = Regression
		}
	}
	return checks
}

func (pair samplePair) check() Check {
	base, next := median(pair.baseMedians), pair.nextMedian
	return Check{
		Pattern: pair.pattern, Class: pair.class, Metric: pair.spec.metric, Verdict: Pass, Base: base, New: next, Ratio: next / base,
		Receiver: pair.endpoint.rankAs(Receiver), Sender: pair.endpoint.rankAs(Sender), Host: pair.endpoint.host,
		BaseSamples: len(slices.Concat(pair.base...)), NewSamples: len(pair.next),
		BaseLow: pair.baseCongestion.Low, BaseHigh: pair.baseCongestion.High, NewLow: pair.nextCongestion.Low, NewHigh: pair.nextCongestion.High,
	}
}

func (f *testFamily) testPair(pair samplePair, noiseLimit *float64) Check {
	check := pair.check()
	check.NoiseLimit = noiseLimit
	if check.Ratio > 1+f.threshold {
		check.PValue = new(f.test.pValue(slices.Concat(pair.base...), pair.next))
	}
	return check
}

// discoveries is the factor by which the weighted Benjamini-Hochberg procedure
// raises each test's level. It fails unchanged runs as rarely as Bonferroni's
// correction, and has more power when one bad link slows many patterns.
func (f *testFamily) discoveries(checks []Check, pairs []samplePair) int {
	var weighted []float64
	for i, check := range checks {
		if check.PValue != nil && pairs[i].spec.dependsOn == "" {
			weighted = append(weighted, *check.PValue/f.alpha(pairs[i]))
		}
	}
	slices.Sort(weighted)
	count := 1
	for i, p := range weighted {
		if p <= float64(i+1) {
			count = i + 1
		}
	}
	return count
}

// clearlyFaster lets a short run pass if its slowest sample beats the baseline's fastest.
func (f *testFamily) clearlyFaster(pair samplePair) bool {
	const fewest = 3
	pooled := slices.Concat(pair.base...)
	enough := (len(pooled) >= fewest || f.predicted == BaseSide) && (len(pair.next) >= fewest || f.predicted == NewSide)
	return enough && slices.Max(pair.next)*(1+f.threshold) < slices.Min(pooled)
}

func (f *testFamily) decide(check *Check, pair samplePair, y yardstick, critical float64) {
	minP := f.test.minPValue(check.BaseSamples, check.NewSamples)
	slower := check.PValue != nil
	noisy := slower && check.NoiseLimit != nil && check.Ratio <= *check.NoiseLimit
	allSlower := slower && !noisy && *check.PValue <= minP
	independent := pair.spec.dependsOn == ""
	switch {
	case slower && !noisy && *check.PValue <= critical:
		check.Verdict = Regression
	case independent && minP > f.stageAlpha && !pair.spec.tail:
		// A pool's lower level must not ask for more than would settle its patterns.
		level := f.alpha(pair)
		if pair.isPool() {
			level = max(level, f.alphas[stageTests])
		}
		f.needSamples(check, pair, f.test.minSamples(level))
	case independent && allSlower:
		f.needSamples(check, pair, f.test.minSamples(f.alpha(pair)))
	case independent && noisy && (y.largeAnyway(*check, pair) || y.largeBySamples(*check, pair, f.alpha(pair))):
		check.Verdict, check.Reason = Inconclusive, reasonUnsteady
	case independent && slower && y.largeAnyway(*check, pair):
		f.needSamples(check, pair, f.test.estimateSamples(slices.Concat(pair.base...), pair.next, f.alpha(pair)))
	case noisy:
		check.Reason = "within the noise between baselines, up to " + text.Ratio(*check.NoiseLimit)
	case slower:
		check.Reason = "within the noise of its samples"
	}
}

// needSamples speaks in iterations, which is what the user can set.
func (f *testFamily) needSamples(check *Check, pair samplePair, samples int) {
	check.Verdict, check.SamplesNeeded = Inconclusive, samples*pair.batch
	check.Reason = f.test.describeTooFew(check.BaseSamples*pair.batch, check.NewSamples*pair.batch, check.SamplesNeeded)
}

// passDependentRatios passes congestion that rose only because the isolated
// latency fell.
func passDependentRatios(checks []Check) {
	found := byFigure(checks)
	for i, check := range checks {
		total := specOf(check.Metric).dependsOn
		if total != "" && check.Verdict == Regression && found.of(check.subject(), total).Verdict != Regression {
			checks[i].Verdict, checks[i].Reason = Pass, specOf(total).title+" did not regress"
		}
	}
}

var worstVerdictFirst = []Verdict{Regression, Inconclusive, Pass}

func worstFirst(a, b Check) int {
	return cmp.Or(cmp.Compare(slices.Index(worstVerdictFirst, a.Verdict), slices.Index(worstVerdictFirst, b.Verdict)), cmp.Compare(b.Ratio, a.Ratio))
}
