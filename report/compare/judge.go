package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// falseAlarmRate is the chance, over all checks together, that noise is taken
// for a regression. It is well under 1 in 100, and the default 10 samples
// still reach it with 1,000 patterns.
const falseAlarmRate = 0.006

// A court judges the trials of one comparison, which share its false alarms.
type court struct {
	threshold float64
	ranks     rankTest
	// level is the p-value that supports a slowdown that no other check shows.
	level float64
	// stageLevel supports one that shows in every metric of one pattern's read,
	// transfer or write.
	stageLevel float64
}

func judge(trials []trial, threshold float64) []Check {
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
		threshold: threshold, ranks: make(rankTest),
		level: falseAlarmRate / float64(alarms), stageLevel: falseAlarmRate / float64(len(stages)),
	}
	checks := make([]Check, len(trials))
	for i, limit := range noiseLimits(trials, c.level) {
		checks[i] = c.measure(trials[i], limit)
	}
	supported := c.supportedUpTo(checks)
	for i := range checks {
		if checks[i].Verdict = Pass; !c.plainlyFaster(trials[i]) {
			c.decide(&checks[i], trials[i], supported)
		}
	}
	holdFollowers(checks)
	return checks
}

func (c *court) measure(t trial, noiseLimit *float64) Check {
	pooled := slices.Concat(t.base...)
	check := Check{
		Pattern: t.pattern, Metric: t.gauge.metric, Base: median(t.baseMedians()), New: median(t.next),
		BaseSamples: len(pooled), NewSamples: len(t.next), NoiseLimit: noiseLimit,
	}
	if check.Ratio = check.New / check.Base; check.Ratio > 1+c.threshold {
		check.PValue = new(chanceOfSlower(pooled, t.next))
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
	return min(len(pooled), len(t.next)) >= fewest && slices.Max(t.next)*(1+c.threshold) < slices.Min(pooled)
}

// glaring is whether most new samples are half as slow again as most of every
// baseline's. That may be unproven, but must not pass.
func (t trial) glaring() bool {
	const factor = 1.5
	usual := report.NewStat(t.next).Percentile(25)
	return !slices.ContainsFunc(t.base, func(base []float64) bool { return usual <= factor*report.NewStat(base).Percentile(75) })
}

func (c *court) decide(check *Check, t trial, supported float64) {
	least := c.ranks.leastChance(check.BaseSamples, check.NewSamples)
	slower := check.PValue != nil
	noisy := slower && check.NoiseLimit != nil && check.Ratio <= *check.NoiseLimit
	allSlower := slower && !noisy && *check.PValue <= least
	alarms := t.gauge.follows == ""
	switch {
	case slower && !noisy && *check.PValue <= supported:
		check.Verdict = Regression
	case alarms && (least > c.stageLevel || allSlower):
		check.askFor(c.ranks.samplesFor(c.level))
	case alarms && noisy && t.glaring():
		check.Verdict, check.Reason = Inconclusive, "slower than every baseline, but they differ too much to be sure"
	case alarms && slower && t.glaring():
		check.askFor(samplesToShow(slices.Concat(t.base...), t.next, c.level))
	case noisy:
		check.Reason = "within the noise between baselines, up to " + text.Ratio(*check.NoiseLimit)
	case slower:
		check.Reason = "within the noise of its samples"
	}
}

func (c *Check) askFor(samples int) {
	c.Verdict, c.SamplesNeeded = Inconclusive, samples
	c.Reason = fmt.Sprintf("%s against %d are too few; %d in each run would do", text.Count(c.NewSamples, "sample"), c.BaseSamples, samples)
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
