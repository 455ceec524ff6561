package compare_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/compare"
)

// A traffic makes runs with pooled figures. Its patterns take 0.1 to 100 ms,
// wait as long again, and are of the classes "even" and "odd". A background
// doubles both times.
type traffic struct {
	*simulator
	// shared is the noise that all patterns of an iteration have in common.
	shared     float64
	background bool
}

func newTraffic() *traffic {
	t := &traffic{simulator: newSimulator()}
	t.ranks, t.patterns = 2, 4
	return t
}

// A change gives the factors on a pattern's transfer and on its wait.
type change func(pattern int, phase report.Phase) (transfer, wait float64)

func same(int, report.Phase) (transfer, wait float64) { return 1, 1 }

func scaled(transfer, wait float64) change {
	return func(int, report.Phase) (float64, float64) { return transfer, wait }
}

func (c change) where(applies func(pattern int, phase report.Phase) bool) change {
	return func(pattern int, phase report.Phase) (float64, float64) {
		if applies(pattern, phase) {
			return c(pattern, phase)
		}
		return 1, 1
	}
}

func (c change) of(only int) change {
	return c.where(func(pattern int, _ report.Phase) bool { return pattern == only })
}

func (c change) in(only report.Phase) change {
	return c.where(func(_ int, phase report.Phase) bool { return phase == only })
}

func (t *traffic) run(c change) compare.Run {
	run := t.simulator.run(unchanged)
	r, runNoise, load := run.Report, t.noise(t.between), 1.0
	r.Summary = &report.Summary{}
	if t.background {
		load, r.Background = 2, []report.Background{{
			Name: "experts", Bytes: 1000, Op: "WRITE", RateGBps: 1, RequestedGBps: new(2.0), BandwidthGBps: new(2.0),
			Senders: []report.BackgroundSender{{Rank: 0, RequestedGBps: new(1.0), BandwidthGBps: new(1.0)}, {Rank: 1, RequestedGBps: new(1.0), BandwidthGBps: new(1.0)}},
		}}
	}
	shared := make(map[report.Phase][]float64)
	for _, phase := range []report.Phase{report.PhaseWorkload, report.PhaseIsolated, report.PhaseWithoutBackground} {
		for range t.iters {
			shared[phase] = append(shared[phase], t.noise(t.shared))
		}
	}
	for i := range r.Patterns {
		p, ms := &r.Patterns[i], math.Pow(10, float64(i%4-1))*runNoise*t.noise(t.between)
		times := func(phase report.Phase, ms float64) (latency, queue, endToEnd *report.Stat) {
			transfer, wait := c(i, phase)
			sent, waited, whole := t.stat(ms*transfer).Samples, t.stat(ms*wait).Samples, make([]float64, t.iters)
			for n, noise := range shared[phase] {
				sent[n], waited[n] = sent[n]*noise, waited[n]*noise
				whole[n] = sent[n] + waited[n]
			}
			return report.NewStat(sent), report.NewStat(waited), report.NewStat(whole)
		}
		p.Class = []string{"even", "odd"}[i%2]
		p.LatencyMs, p.QueueMs, p.EndToEndMs = times(report.PhaseWorkload, ms*load)
		p.IsolatedLatencyMs, _, _ = times(report.PhaseIsolated, ms)
		if t.background {
			w := &report.WithoutBackground{}
			w.LatencyMs, w.QueueMs, w.EndToEndMs = times(report.PhaseWithoutBackground, ms)
			p.WithoutBackground = w
		}
	}
	return run
}

func (t *traffic) baselines(count int) (runs []compare.Run) {
	for range count {
		runs = append(runs, t.run(same))
	}
	return runs
}

// figureOf names a check as in "p1 latency", "class odd latency" or "all latency".
func figureOf(c compare.Check) string {
	switch {
	case c.Receiver != nil:
		return fmt.Sprint("receiver ", *c.Receiver, " ", c.Metric)
	case c.Sender != nil:
		return fmt.Sprint("sender ", *c.Sender, " ", c.Metric)
	case c.Host != "":
		return fmt.Sprint("host ", c.Host, " ", c.Metric)
	case c.Class != "":
		return fmt.Sprint("class ", c.Class, " ", c.Metric)
	case c.Pattern == "":
		return fmt.Sprint("all ", c.Metric)
	}
	return fmt.Sprint(c.Pattern, " ", c.Metric)
}

func checkOf(t *testing.T, result *compare.Result, figure string) compare.Check {
	t.Helper()
	i := slices.IndexFunc(result.Checks, func(c compare.Check) bool { return figureOf(c) == figure })
	if i < 0 {
		t.Fatalf("%s was not judged", figure)
	}
	return result.Checks[i]
}

func judged(result *compare.Result, figure string) bool {
	return slices.ContainsFunc(result.Checks, func(c compare.Check) bool { return figureOf(c) == figure })
}

// says looks for phrases, whatever the spaces and table rules between their words.
func says(t *testing.T, output string, phrases ...string) {
	t.Helper()
	words := strings.Join(strings.Fields(strings.ReplaceAll(output, "|", "")), " ")
	for _, phrase := range phrases {
		if !strings.Contains(words, phrase) {
			t.Errorf("no %q in:\n%s", phrase, output)
		}
	}
}
