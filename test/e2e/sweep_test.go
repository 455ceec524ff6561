package e2e

import (
	"flag"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/internal/study/sweep"
	"github.com/ctperf/ctperf/internal/testenv"
	"github.com/ctperf/ctperf/report"
)

var sweepRuns = flag.Int("sweep-runs", 0, "how many real sweeps TestEqualSettingsHaveNoWinner makes")

func (p *process) sweep() *sweep.Result {
	p.t.Helper()
	<-p.done
	r, err := sweep.Parse([]byte(p.stdout.String()))
	if err != nil {
		p.t.Fatalf("%v\n%s", err, p.stderr.String())
	}
	return r
}

func statuses(r *sweep.Result) (all []report.Status) {
	for _, p := range r.Points {
		all = append(all, p.Status)
	}
	return all
}

// flowTo has rank 0 send to the last of some ranks.
func flowTo(t *testing.T, ranks int, size string) string {
	return config(t, fmt.Sprintf("world_size: %d\niters: 2\nwarmup_iters: 1\nisolation_iters: 1\ntraffic_patterns:\n- {mem_type: cpu, flows: [{src: 0, dst: %d, size: %s}]}\n", ranks, ranks-1, size))
}

func TestASweepRunsEveryCombination(t *testing.T) {
	onEachTransport(t, func(t *testing.T, transport string) {
		csv := filepath.Join(t.TempDir(), "sweep.csv")
		r := ctperf(t, "sweep", "--vary=size=4K..8K", "--vary=xfer_op=WRITE,READ", "--vary=transport="+transport, "--mem-type=cpu", "--rounds=2", "--iters=3",
			"--json-output-path=-", "--output", csv).exits(0, "4 points in 2 rounds: about", "round 1 of 2 is done").sweep()
		for i, p := range r.Points {
			label := fmt.Sprintf("size=%dK xfer_op=%s transport=%s", 4<<(i/2), []string{"WRITE", "READ"}[i%2], transport)
			if p.Label() != label || p.Bytes != 4096<<(i/2) || p.Transport != transport || !p.Verified || p.Summary.LatencyMs.N != 6 || p.Ranking != "" {
				t.Errorf("point %d is %+v", i, p)
			}
		}
		if rows := fileText(t, csv); len(r.Points) != 4 || !strings.Contains(rows, "\n,8192,READ,"+transport+",ok,,false,2,8192,2,") {
			t.Errorf("%d points gave %s", len(r.Points), rows)
		}
	})
}

// The fault is a variable that only the ranks read, so this also shows that each point has its own.
func TestASweepGoesOnPastPointsThatFail(t *testing.T) {
	args := []string{"sweep", flowTo(t, 2, fmt.Sprint(victimSize)), "--vary=env." + faultVariable + "=,flipped 2,slow 30,none 0", "--transport=tcp", "--timeout=3s", "--rounds=2", "--format=json"}
	want := []report.Status{"ok", "verify_failed", "failed", "ok"}
	concurrently(t, map[string]func(*testing.T){
		"on this host": func(t *testing.T) {
			r := start(t, injectFault("flipped", 2), args...).exits(1, "2 of 4 points did not pass", "the other points go on").sweep()
			if diff := cmp.Diff(want, statuses(r)); diff != "" || r.Points[1].Summary != nil {
				t.Error(diff)
			}
		},
		"under a launcher": func(t *testing.T) {
			ranks := launched(t, 2, slices.Clone(args)...)
			jobEnds(ranks, 1, "2 of 4 points did not pass")
			if diff := cmp.Diff(want, statuses(ranks[0].sweep())); diff != "" {
				t.Error(diff)
			}
		},
	})
}

func TestASweepOfTwoWorldSizesIsOneJob(t *testing.T) {
	c := newCluster(t, 4, ipv4)
	ranks := c.startAll("sweep", flowTo(t, 2, "1M"), flowTo(t, 3, "2M"), "--transport=tcp", "--rounds=2")
	jobEnds(ranks, 0)
	r := ranks[0].exits(0, "the others stay idle").sweep()
	// Each of 2 runs has a first contact, a warm-up, an isolated run and 2 iterations.
	for host, least := range []int64{0, 8 << 20, 16 << 20, 0} {
		if got := c.Ports[host].Delivered(); got < least || got > least*3/2+1<<20 {
			t.Errorf("host %d received %d bytes, want about %d", host, got, least)
		}
	}
	if r.Points[0].WorldSize != 2 || r.Points[1].WorldSize != 3 || ranks[1].stdout.String() != "" {
		t.Errorf("got %+v", r.Points)
	}
}

func TestASweepOutlivesALauncherProcess(t *testing.T) {
	ranks := launched(t, 3, "sweep", flowTo(t, 2, "4K"), flowTo(t, 3, "4K"), "--rounds=40", "--format=json")
	ranks[0].reaches("round 1 of 40")
	must(t, ranks[2].command.Process.Kill())
	jobEnds(ranks[:2], 3, "rank 2")
	if r := ranks[0].sweep(); !slices.Equal(statuses(r), []report.Status{"ok", "failed"}) || len(r.Points[0].RunsMs) != 40 || r.Points[1].Summary == nil {
		t.Errorf("got %+v", r.Points)
	}
}

func TestASweepEndsWithItsRank0(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGKILL: 3} {
		ranks := launched(t, 2, "sweep", "--vary=size=1K,2K", "--mem-type=cpu", "--rounds=1000", "--format=json")
		ranks[0].reaches("round 1 of")
		must(t, ranks[0].command.Process.Signal(signal))
		if ranks[1].exits(code, "rank 0"); signal == syscall.SIGKILL {
			continue
		}
		if r := ranks[0].exits(code).sweep(); r.Error == "" || r.Points[0].Status != report.StatusInterrupted || r.Points[0].Summary == nil {
			t.Errorf("got %+v", r)
		}
	}
}

// A launcher signals every process, in any order, and kills the rest when one exits.
func TestNoProcessOfAnInterruptedSweepExitsBeforeTheResultIsWritten(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "sweep.json")
	ranks := launched(t, 2, "sweep", "--vary=size=1K,2K", "--mem-type=cpu", "--rounds=1000", "--json-output-path", saved)
	ranks[0].reaches("round 2 of")
	must(t, ranks[1].command.Process.Signal(syscall.SIGTERM))
	ranks[1].exits(3, "rank 1 was stopped by signal 15")
	r, err := sweep.Parse([]byte(fileText(t, saved)))
	must(t, err)
	if ranks[0].exits(3); !slices.Equal(statuses(r), []report.Status{"interrupted", "interrupted"}) || len(r.Points[0].RunsMs) < 2 {
		t.Errorf("got %+v", r)
	}
}

func TestASweepRefusesBadInputBeforeItRuns(t *testing.T) {
	path, links := flowTo(t, 2, "4K"), "--fabric="+config(t, "nic: 8Gbit\n")
	for phrase, args := range map[string][]string{
		"unknown key":       {path, "--vary=speed=1"},
		"not a number":      {path, "--vary=scale=1,fast"},
		"cannot hold":       {path, "--vary=block_size=1K,4K", "--vary=bounce_size=2K"},
		"--max-in-flight":   {path, "--vary=max_in_flight=1,100000000"},
		"drop one":          {path, "--vary=scale=1,2", "--scale=3"},
		"for a real run":    {path, "--vary=env.A=1,2", links},
		"names no format":   {path, "--vary=scale=1,2", "--output=curves.png"},
		"cannot write":      {path, "--vary=scale=1,2", "--format=csv", "--output", path},
		"takes one file":    {path, "--vary=scale=1,2", "--output=a.csv", "--output=a.html"},
		"both print":        {path, "--vary=scale=1,2", "--format=csv", "--json-output-path=-"},
		"give a config, or": {},
	} {
		if p := ctperf(t, append([]string{"sweep"}, args...)...).exits(2, phrase); strings.Contains(p.stderr.String(), " rounds: ") {
			t.Errorf("%q began to run", args)
		}
	}
	jobEnds(launched(t, 2, "sweep", path, flowTo(t, 3, "4K")), 2, "a config has 3 ranks")
	address := "--coordinator=" + freeAddress(t, "127.0.0.1")
	jobEnds([]*process{
		start(t, []string{"RANK=0", "WORLD_SIZE=2"}, "sweep", path, "--vary=scale=1,2", address),
		start(t, []string{"RANK=1", "WORLD_SIZE=2"}, "sweep", path, "--vary=scale=1,3", address),
	}, 2, "rank 1 has a different config or different flags")
	start(t, []string{"RANK=0", "WORLD_SIZE=2"}, "sweep", path, "--vary=scale=1,2", address, "--join-timeout=200ms").exits(3, "rank 1 did not join")
}

// At 1 GB/s, 10 MB take 10 ms. At 200 requests/s, the nth waits for 5n ms.
func TestASweepIsPredicted(t *testing.T) {
	args := []string{"sweep", requestsConfig(t, 21, 0, "10MB"), requestsConfig(t, 21, 0, "2MB"), "--vary=rate=50,200", "--fabric", config(t, "nic: 8Gbit\n")}
	r := ctperf(t, append(args, "--format=json")...).exits(0, "predicting 4 points").sweep()
	for i, want := range []float64{10, 60, 2, 2} {
		if p := r.Points[i]; math.Abs(p.Summary.EndToEndMs.P50-want) > 0.01 || (p.Ranking == sweep.Best) != (i >= 2) || !r.Predicted {
			t.Errorf("%s is %s at %v ms, want %v", p.Label(), p.Ranking, p.Summary.EndToEndMs.P50, want)
		}
	}
	saved := saveText(t, filepath.Join(t.TempDir(), "sweep.json"), ctperf(t, append(args, "--format=json")...).exits(0).stdout.String())
	ctperf(t, "compare", saved, saved).exits(2, "the result of a sweep")
	ctperf(t, "fit", config(t, `{"slo_ms": 1}`)).exits(2, "the result of a capacity search")
	out := ctperf(t, args...).exits(0).stdout.String()
	for _, phrase := range []string{"PREDICT", "is best at every load", "knee is between 50 and 200", "different numbers of bytes"} {
		if !strings.Contains(out, phrase) {
			t.Errorf("%q is not in\n%s", phrase, out)
		}
	}
}

func TestSweepsRecoverAShapedLink(t *testing.T) {
	const rate = 200 * mbit
	shaped := func(t *testing.T, args ...string) *process {
		c := newCluster(t, 2, ipv4)
		c.Ports[1].ShapeWithBurst(rate, 32<<10)
		ranks := c.startAll(append(args, "--transport=tcp", "--mem-type=cpu", "--warmup-iters=1")...)
		jobEnds(ranks, 0)
		return ranks[0]
	}
	// The port counts the headers too.
	payload := float64(rate) * 1448 / 1514
	concurrently(t, map[string]func(*testing.T){
		"its rate": func(t *testing.T) {
			r := shaped(t, "sweep", "--vary=size=2M..8M", "--rounds=2", "--iters=3").sweep()
			got := 1e9 * *r.Points[2].BandwidthGBps
			if t.Logf("%.4f of the link's rate", got/payload); math.Abs(got/payload-1) > 0.03 {
				t.Errorf("it found %v bytes a second, want %v", got, payload)
			}
		},
		// Each request of 1 MB holds the link for 42 ms, so it serves 24 a second.
		"its knee": func(t *testing.T) {
			path := requestsConfig(t, 16, 0, "1MB")
			found := *shaped(t, "capacity", path, "--slo=84ms", "--percentile=50").capacity().MaxRateRPS
			r := shaped(t, "sweep", path, "--vary=rate=12,20,36,60", "--rounds=1", "--iters=1", "--isolation-iters=0").sweep()
			if knee := r.Sheet().Conclusion[0]; found < 20 || found > 36 || !strings.Contains(knee, "between 20 and 36") {
				t.Errorf("capacity found %v requests/s. %s", found, knee)
			}
			t.Logf("capacity found %.1f requests/s. %s", found, r.Sheet().Conclusion[0])
		},
	})
}

func TestEqualSettingsHaveNoWinner(t *testing.T) {
	if *sweepRuns == 0 {
		t.Skip("it takes minutes; give -sweep-runs")
	}
	c, winners, began := newCluster(t, 2, ipv4), 0, time.Now()
	c.Shape(200 * mbit)
	for run := range *sweepRuns {
		// Shaped links are steady, and loopback is noisy.
		args := []string{"sweep", "--vary=size=512K", "--vary=env.UNUSED=a,b,c", "--transport=tcp", "--mem-type=cpu", "--iters=3", "--warmup-iters=1", "--format=json"}
		var ranks []*process
		if run%2 == 0 {
			ranks = c.startAll(args...)
		} else {
			ranks = []*process{ctperf(t, args...)}
		}
		if jobEnds(ranks, 0); ranks[0].sweep().Best != nil {
			winners++
		}
	}
	if t.Logf("%d winners in %d sweeps, in %v", winners, *sweepRuns, time.Since(began)); 20*winners > *sweepRuns {
		t.Fail()
	}
}

func TestSweepOfPagesInGPUMemory(t *testing.T) {
	testenv.NeedGPU(t)
	r := start(t, oneGPU, "sweep", "../../examples/kimi-8k-paged.yaml", "--vary=block_size=18K,288K", "--vary=bounce_size=none,512M",
		"--mem-type=cuda", "--rounds=3", "--format=json").exits(0).sweep()
	t.Log(r.Sheet().Tables[0].Rows)
	// A transfer for each of 15,616 pages is far slower than one for each of 976, or than one in all.
	if small, bounced, large := r.Points[0].Summary.LatencyMs.P50, r.Points[1].Summary.LatencyMs.P50, r.Points[2].Summary.LatencyMs.P50; small < 4*large || small < 4*bounced {
		t.Errorf("small pages took %v ms, bounced %v, and large ones %v", small, bounced, large)
	}
}
