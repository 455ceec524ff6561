package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ctperf/ctperf/report/compare"
)

var gateRuns = flag.Int("gate-runs", 0, "measure the gate's error rates over pools of this many real runs")

const (
	gateRate = 400 * mbit
	// gateWorkload gives each port its own flows, and two patterns that share port 3.
	gateWorkload = `{world_size: 4, warmup_iters: 1, traffic_patterns: [
  {name: ring, flows: [{src: 0, dst: 1, size: 2M}, {src: 1, dst: 2, size: 2M}, {src: 2, dst: 3, size: 2M}, {src: 3, dst: 0, size: 2M}]},
  {name: fan, flows: [{src: 0, dst: 2, size: 2M}, {src: 0, dst: 3, size: 2M}]},
  {name: cross, flows: [{src: 1, dst: 3, size: 2M}, {src: 1, dst: 0, size: 2M}]}]}`
)

func (c *cluster) gateRun(flags ...string) compare.Run {
	c.t.Helper()
	return compare.Run{Report: c.measure(append([]string{"sequential", config(c.t, gateWorkload), "--mem-type=cpu", "--transport=tcp"}, flags...)...)}
}

func TestASlowedPortIsTheFirstSuspect(t *testing.T) {
	if testing.Short() {
		t.Skip("takes a quarter of a minute")
	}
	c, folder := newCluster(t, 4, ipv4), t.TempDir()
	c.Shape(gateRate)
	base := saveReport(t, filepath.Join(folder, "base.json"), c.gateRun("--iters=7", "--isolation-iters=7").Report)
	c.Ports[3].Shape(gateRate / 4)
	slow := saveReport(t, filepath.Join(folder, "slow.json"), c.gateRun("--iters=7", "--isolation-iters=7").Report)
	got := ctperf(t, "compare", base, slow, "--format=json").exits(1).comparison().Suspects
	if len(got) == 0 || got[0].Kind != compare.Receiver || got[0].Rank != 3 || got[0].Slowdown < 2.5 || got[0].Slowdown > 5 {
		t.Errorf("the suspects are %+v", got)
	}
}

// alarms draws baselines from one pool and a further run from another, or the same. Every
// draw has the extra baselines too.
func alarms(t *testing.T, unchanged, tried []compare.Run, baselines int, extra ...compare.Run) string {
	const draws = 1000
	random, verdicts, blamed, odd := rand.New(rand.NewPCG(1, 1)), make(map[compare.Verdict]int), 0, 0
	for range draws {
		order := random.Perm(len(unchanged))
		base := slices.Clone(extra)
		for _, i := range order[1 : 1+baselines] {
			base = append(base, unchanged[i])
		}
		result, err := compare.Runs(base, tried[order[0]], compare.DefaultThreshold)
		must(t, err)
		verdicts[result.Verdict]++
		if len(result.OddBaselines) > 0 {
			odd++
		}
		if s := result.Suspects; len(s) > 0 && s[0].Kind == compare.Receiver && s[0].Rank == 3 {
			blamed++
		}
	}
	return fmt.Sprintf("%d alarms in %d, of which %d blame receiver 3 first; %d more are inconclusive; %d name an odd baseline",
		verdicts[compare.Regression], draws, blamed, verdicts[compare.Inconclusive], odd)
}

// TestGateRates gives the figures in docs/reference/regression.md. They depend on the
// machine, so only the seeded version in report/compare asserts them.
func TestGateRates(t *testing.T) {
	if *gateRuns < 6 {
		t.Skip("a measurement: give -gate-runs=6 or more")
	}
	t.Run("shaped", func(t *testing.T) {
		c := newCluster(t, 4, ipv4)
		var unchanged, slowed []compare.Run
		for range *gateRuns {
			c.Shape(gateRate)
			unchanged = append(unchanged, c.gateRun())
			c.Ports[3].Shape(gateRate * 9 / 10)
			slowed = append(slowed, c.gateRun())
		}
		for _, baselines := range []int{1, 5} {
			t.Logf("%d baselines, unchanged: %s", baselines, alarms(t, unchanged, unchanged, baselines))
			t.Logf("%d baselines, port 3 slowed by 10%%: %s", baselines, alarms(t, unchanged, slowed, baselines))
		}
		c.Ports[3].Shape(gateRate * 6 / 10)
		badNight := c.gateRun()
		t.Logf("5 baselines and an odd one, unchanged: %s", alarms(t, unchanged, unchanged, 5, badNight))
		t.Logf("5 baselines and an odd one, port 3 slowed by 10%%: %s", alarms(t, unchanged, slowed, 5, badNight))
	})
	t.Run("ipc", func(t *testing.T) {
		var runs []compare.Run
		for range *gateRuns {
			runs = append(runs, compare.Run{Report: measure(t, "sequential", config(t, gateWorkload), "--mem-type=cpu", "--transport=ipc")})
		}
		for _, baselines := range []int{1, 5} {
			t.Logf("%d baselines, unchanged: %s", baselines, alarms(t, runs, runs, baselines))
		}
	})
}
