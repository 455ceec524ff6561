package fit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/report"
)

const (
	sizesAdvice   = "run `ctperf sequential` on at least four patterns, with sizes from a few kilobytes to tens of megabytes"
	packingAdvice = "run one large flow with bounce_size and several sizes without, all in one kind of memory"
	noiseAdvice   = "run it again on quiet hosts, with a core for each rank and a higher --isolation-iters"
	largerAdvice  = "add patterns of tens of megabytes"
)

const (
	// Latency shows in a transfer up to smallBytes, and bandwidth in one from largeBytes.
	smallBytes, largeBytes = 64 << 10, 8 << 20
	// Sizes within a factor of leastSpan are too close.
	leastSpan = 4
	// Fewer than leastSamples say nothing of how a time varies.
	leastSamples = 3
)

// whyNoNIC explains a report in which no pattern times a NIC.
func whyNoNIC(r *report.Report, hosts layout, observed transfers) error {
	anyPattern := func(test func(report.Pattern) bool) bool { return slices.ContainsFunc(r.Patterns, test) }
	crosses := func(p report.Pattern) bool {
		return slices.ContainsFunc(p.Flows, func(f report.Flow) bool { return !hosts.isIntraHost(f) })
	}
	timedCrossing := func(p report.Pattern) bool { return crosses(p) && isMeasured(p.IsolatedLatencyMs) }
	switch {
	case !anyPattern(func(p report.Pattern) bool { return len(p.Flows) > 0 }):
		return errors.New("it has no flows, and a fabric needs the rate of a NIC; " + sizesAdvice)
	case !anyPattern(crosses) && hosts.hostOf == nil:
		return errors.New("every flow goes from a rank to itself, so none times a NIC; add flows between ranks")
	case !anyPattern(crosses):
		return errors.New("every flow stays within a host, so none times a NIC; add flows between hosts")
	case !anyPattern(timedCrossing):
		return errors.New("it has no isolated latency of a NIC; run it again with --isolation-iters above 0")
	case !anyPattern(func(p report.Pattern) bool { return timedCrossing(p) && !mayBeBounced(&p) }):
		return errors.New("every pattern that uses a NIC has bounce_size, so it cannot separate packing from the link; " + packingAdvice)
	}
	return errors.New("no pattern is limited by a NIC" + observed.leftOut() + "; put the flows that use a NIC in patterns of their own")
}

// leftOut names the patterns that say nothing of a NIC, whose sizes the user may be counting on.
func (t transfers) leftOut() string {
	var groups []string
	if n := len(t.intraHost); n > 0 {
		groups = append(groups, text.Count(n, "pattern")+" whose slowest flow uses no NIC")
	}
	if n := len(t.bounced); n > 0 {
		groups = append(groups, text.Count(n, "pattern")+" with bounce_size")
	}
	if len(groups) == 0 {
		return ""
	}
	return " (not counting " + strings.Join(groups, ", and ") + ")"
}

// whyNoRate explains why fitCosts found no rate in one or more observations.
func whyNoRate(observations []observation, rate term) (cause, remedy string) {
	bySize := func(a, b observation) int { return cmp.Compare(a.units[rate], b.units[rate]) }
	least, most := slices.MinFunc(observations, bySize).units[rate], slices.MaxFunc(observations, bySize).units[rate]
	patterns, sizes := text.Count(len(observations), "pattern"), formatBytes(least)+" to "+formatBytes(most)
	line := regress(observations, perRun, rate)
	switch {
	case least == most:
		return fmt.Sprintf("one size cannot separate latency from bandwidth, and the busiest link carries %s in %s", formatBytes(most), patterns), sizesAdvice
	case most < leastSpan*least:
		return fmt.Sprintf("close sizes cannot separate latency from bandwidth, and the busiest link carries %s in %s", sizes, patterns), sizesAdvice
	case line == nil:
		return "the times of " + patterns + " are too far apart to be those of one link", "fit a report as ctperf wrote it"
	}
	cause = fmt.Sprintf("the times of %s, from %s, do not rise clearly enough to give a rate: ", patterns, sizes)
	timeOf := func(bytes float64) float64 { return line.cost[perRun] + line.cost[rate]*bytes }
	switch {
	case line.rms > largeRMS:
		scatter, remedy := whyScattered(observations, line)
		if most < largeBytes {
			remedy += "; also " + largerAdvice
		}
		return cause + scatter, remedy
	case timeOf(most) >= 2*timeOf(least):
		return cause + "so few figures leave it uncertain by over 50%", "add patterns of other sizes"
	case most < largeBytes:
		return cause + "latency is most of even the largest one's time", largerAdvice
	}
	return cause + "the largest takes under twice as long as the smallest, so a fixed delay hides the bandwidth",
		"give each rank a core of its own or, if the link's latency is that long, add larger patterns"
}

// whyScattered tells noise, which shows between the iterations of one pattern, from patterns that differ.
func whyScattered(observations []observation, line *regression) (cause, remedy string) {
	miss := fmt.Sprintf("they miss the best line by %.0f%% rms", 100*line.rms)
	squares := 0.0
	for _, o := range observations {
		if len(o.timed.Samples) < leastSamples {
			return miss + ", and with " + text.Count(len(o.timed.Samples), "sample") + " of a pattern that may be noise", noiseAdvice
		}
		squares += variation(o) * variation(o)
	}
	if math.Sqrt(squares/float64(len(observations))) < line.rms/2 {
		return fmt.Sprintf("each repeats well, but %s (worst: %.64s)", miss, text.Printable(line.worstPattern)),
			"look for unequal links or a host that was busy throughout, and fit patterns of one link, operation, memory and page size"
	}
	noisiest := slices.MaxFunc(observations, func(a, b observation) int { return cmp.Compare(variation(a), variation(b)) })
	return fmt.Sprintf("the run is noisy (%.64s took from %s to %s alone), and %s",
		text.Printable(noisiest.pattern), text.Milliseconds(noisiest.timed.Min), text.Milliseconds(noisiest.timed.Max), miss), noiseAdvice
}

// variation is the range of a pattern's middle samples, as a share of their median.
func variation(o observation) float64 {
	return (o.timed.Percentile(80) - o.timed.Percentile(20)) / o.timed.P50
}

// whyNoStorage blames the first direction that cannot be fitted even by itself.
func whyNoStorage(observations []observation, rates []term) string {
	for _, rate := range rates {
		own := slices.DeleteFunc(slices.Clone(observations), func(o observation) bool { return o.units[rate] == 0 })
		if fitCosts(own, rate) == nil {
			cause, remedy := whyNoRate(own, rate)
			return fmt.Sprintf("for its %s %s; %s", map[term]string{perByte: "reads", perWrittenByte: "writes"}[rate], cause, remedy)
		}
	}
	return "no one latency explains both its reads and its writes; fit them in separate runs"
}

func formatBytes(bytes float64) string { return matrix.FormatSize(int64(bytes)) }
