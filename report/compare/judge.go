package compare

import (
	"cmp"
	"slices"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// falseAlarmRate is the chance, over all checks together, that noise is taken
// for a regression. It is well under 1 in 100, and the default 10 samples
// still reach it with 1,000 patterns.
const falseAlarmRate = 0.006

// A significanceTest tells a slowdown from the noise of the samples.
type significanceTest interface {
	// chanceOfSlower is a one-sided p-value.
	chanceOfSlower(base, next []float64) float64
	// leastChance is the p-value when every new sample is slower than every old one.
	leastChance(base, next int) float64
	// samplesFor is the fewest samples in a run that can reach a level.
	samplesFor(level float64) int
	// samplesToShow is about how many samples like these would reach a level.
	samplesToShow(base, next []float64, level float64) int
	// shortage says that these numbers of samples are too few.
	shortage(base, next, enough int) string
}

// mostRepeats bounds samplesToShow, as a multiple of the samples at hand.
const mostRepeats = 64

// A court judges the trials of one comparison, which share its false alarms.
type court struct {
	threshold float64
	predicted Side
	test      significanceTest
	// level is the p-value that supports a slowdown that no other check shows.
	level float64
	// stageLevel supports one that shows in every metric of one pattern's read,
	// transfer or write.
	stageLevel float64
}

func judge(trials []trial, threshold float64, predicted Side) []Check {
	if predicted == BothSides {
		return judgeExactly(trials, threshold)
	}
	type stage struct {
		pattern string
		index   int
	}
	stages, alarms := make(map[stage]bool), 0
	for _, t := range trials {
		if stages[stage{t.pattern, stageOf(t.gauge.metric)}] = true; t.gauge.follows == "" {
			alarms++
		}
	}
	c := &court{
		threshold: threshold, predicted: predicted, test: make(rankTest),
		level: falseAlarmRate / float64(alarms), stageLevel: falseAlarmRate / float64(len(stages)),
	}
	if predicted != "" {
		c.test = signTest{predicted}
	}
	checks := make([]Check, len(trials))
	for i, limit := range noiseLimits(trials, c.level) {
		if predicted == BaseSide {
			// Predictions differ by their fabrics, which is not noise.
			limit = nil
		}
		checks[i] = c.measure(trials[i], limit)
	}
	supported := c.supportedUpTo(checks)
	for i := range checks {
		if !c.plainlyFaster(trials[i]) {
			c.decide(&checks[i], trials[i], supported)
		}
	}
	holdFollowers(checks)
	return checks
}

// judgeExactly is for two predictions, which have no noise.
func judgeExactly(trials []trial, threshold float64) []Check {
	checks := make([]Check, len(trials))
	for i, t := range trials {
		if checks[i] = t.check(); checks[i].Ratio > 1+threshold {
			checks[i].Verdict = Regression
		}
	}
	holdFollowers(checks)
	return checks
}

func (t trial) check() Check {
	base, next := median(t.baseMedians()), median(t.next)
	return Check{
		Pattern: t.pattern, Metric: t.gauge.metric, Verdict: Pass, Base: base, New: next, Ratio: next / base,
		BaseSamples: len(slices.Concat(t.base...)), NewSamples: len(t.next),
	}
}

func (c *court) measure(t trial, noiseLimit *float64) Check {
	check := t.check()
	if check.NoiseLimit = noiseLimit; check.Ratio > 1+c.threshold {
		check.PValue = new(c.test.chanceOfSlower(slices.Concat(t.base...), t.next))
	}
	return check
}

// supportedUpTo returns the highest p-value that counts, by Benjamini and
// Hochberg's rule. Unchanged runs pass it as often as they do Bonferroni's,
// and the many patterns that one bad link slows support each other.
func (c *court) supportedUpTo(checks []Check) float64 {
	var chances []float64
	for _, check := range checks {
		if check.PValue != nil && gaugeOf(check.Metric).follows == "" {
			chances = append(chances, *check.PValue)
		}
	}
	slices.Sort(chances)
	supported := c.level
	for i, chance := range chances {
		if limit := c.level * float64(i+1); chance <= limit {
			supported = limit
		}
	}
	return supported
}

// plainlyFaster lets a few samples pass, if the slowest beats the baseline's best.
func (c *court) plainlyFaster(t trial) bool {
	const fewest = 3
	pooled := slices.Concat(t.base...)
	enough := (len(pooled) >= fewest || c.predicted == BaseSide) && (len(t.next) >= fewest || c.predicted == NewSide)
	return enough && slices.Max(t.next)*(1+c.threshold) < slices.Min(pooled)
}

// glaring is whether most new samples are half as slow again as most of every
// baseline's. That may be unproven, but must not pass.
func (t trial) glaring() bool {
	const factor = 1.5
	usual := report.NewStat(t.next).Percentile(25)
	return !slices.ContainsFunc(t.base, func(base []float64) bool { return usual <= factor*report.NewStat(base).Percentile(75) })
}

func (c *court) decide(check *Check, t trial, supported float64) {
	least := c.test.leastChance(check.BaseSamples, check.NewSamples)
	slower := check.PValue != nil
	noisy := slower && check.NoiseLimit != nil && check.Ratio <= *check.NoiseLimit
	allSlower := slower && !noisy && *check.PValue <= least
	alarms := t.gauge.follows == ""
	switch {
	case slower && !noisy && *check.PValue <= supported:
		check.Verdict = Regression
	case alarms && (least > c.stageLevel || allSlower):
		c.askFor(check, c.test.samplesFor(c.level))
	case alarms && noisy && t.glaring():
		check.Verdict, check.Reason = Inconclusive, "slower than every baseline, but they differ too much to be sure"
	case alarms && slower && t.glaring():
		c.askFor(check, c.test.samplesToShow(slices.Concat(t.base...), t.next, c.level))
	case noisy:
		check.Reason = "within the noise between baselines, up to " + text.Ratio(*check.NoiseLimit)
	case slower:
		check.Reason = "within the noise of its samples"
	}
}

func (c *court) askFor(check *Check, samples int) {
	check.Verdict, check.SamplesNeeded = Inconclusive, samples
	check.Reason = c.test.shortage(check.BaseSamples, check.NewSamples, samples)
}

// holdFollowers keeps a faster isolated run from failing as more congestion.
func holdFollowers(checks []Check) {
	type figure struct {
		pattern string
		metric  Metric
	}
	regressed := make(map[figure]bool)
	for _, check := range checks {
		regressed[figure{check.Pattern, check.Metric}] = check.Verdict == Regression
	}
	for i, check := range checks {
		leader := gaugeOf(check.Metric).follows
		if leader != "" && check.Verdict == Regression && !regressed[figure{check.Pattern, leader}] {
			checks[i].Verdict, checks[i].Reason = Pass, gaugeOf(leader).title+" did not regress"
		}
	}
}

func worstFirst(a, b Check) int {
	order := []Verdict{Regression, Inconclusive, Pass}
	return cmp.Or(cmp.Compare(slices.Index(order, a.Verdict), slices.Index(order, b.Verdict)), cmp.Compare(b.Ratio, a.Ratio))
}
