package e2e

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/internal/testenv"
	"github.com/ctperf/ctperf/internal/testenv/softroce"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

var scanRuns = flag.Int("scan-runs", 0, "measure scan's error rates over this many real scans of each kind")

const (
	scanRate = 200 * mbit
	// goodput is the share of a shaped port's rate that TCP's headers leave.
	goodput = 0.956
)

// twoLeaves has four hosts behind each of two switches, and an uplink that slows nobody.
func twoLeaves(t *testing.T) *cluster {
	c := newCluster(t, 8, ipv4)
	c.SplitAt(4)
	c.ShapeBothWays(scanRate)
	return c
}

// scan runs every rank to an exit code, and returns the report.
func (c *cluster) scan(code int, flags ...string) *report.Report {
	c.t.Helper()
	ranks := c.startAll(append([]string{"scan", "--mem-type=cpu"}, flags...)...)
	for _, rank := range ranks {
		rank.exits(code)
	}
	return ranks[0].report()
}

func suspectNames(r *report.Report) (names []string) {
	for _, s := range r.Suspects {
		switch s.Kind {
		case "pair":
			names = append(names, fmt.Sprintf("pair %d-%d", min(*s.Src, *s.Dst), max(*s.Src, *s.Dst)))
		case "uplink":
			// Two leaves have one border, and either side names it.
			names = append(names, "uplink "+strings.Replace(text.Ranges(s.Ranks), "4-7", "0-3", 1))
		default:
			names = append(names, fmt.Sprint(s.Kind, " ", s.Rank, " on ", s.Host))
		}
	}
	slices.Sort(names)
	return names
}

func expectSuspects(t *testing.T, r *report.Report, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, suspectNames(r)); diff != "" || (r.Verdict == report.Healthy) != (len(want) == 0) {
		t.Fatalf("the verdict is %s, with the suspects (-want +got):\n%s", r.Verdict, diff)
	}
}

func gbpsOf(rate linkRate) float64 { return goodput * float64(rate) * 8 / 1e9 }

func TestScanNamesAPortAHostAndAnUplink(t *testing.T) {
	faults := map[string]func(*cluster){
		"host 5 on node5":     func(c *cluster) { c.ShapePortBothWays(5, scanRate/2) },
		"receiver 2 on node2": func(c *cluster) { c.Ports[2].ShapeWithBurst(scanRate*6/10, 32<<10) },
		"uplink 0-3":          func(c *cluster) { c.ShapeUplink(scanRate * 3 / 2) },
	}
	rates := map[string]linkRate{"host": scanRate / 2, "receiver": scanRate * 6 / 10, "uplink": scanRate * 3 / 2}
	tests := map[string]map[string]func(*testing.T){"tcp": {}, "ucx": {}}
	for flags, want := range map[string][]string{
		"--transport=tcp":                {"host 5 on node5", "receiver 2 on node2", "uplink 0-3"},
		"--transport=ucx":                {"host 5 on node5"},
		"--transport=ucx --xfer-op=READ": {"receiver 2 on node2"},
		"--transport=tcp --xfer-op=READ": {"uplink 0-3"},
	} {
		transport := flags[len("--transport="):][:3]
		tests[transport][strings.Join(want, ",")] = func(t *testing.T) {
			needTransport(t, transport)
			c := twoLeaves(t)
			for _, name := range want {
				faults[name](c)
			}
			began := time.Now()
			r := c.scan(1, strings.Fields(flags)...)
			t.Logf("%v, %d rounds of %d bytes", time.Since(began), r.Scan.Rounds, r.Scan.SizeBytes)
			expectSuspects(t, r, want...)
			for _, s := range r.Suspects {
				if !within(*s.MeasuredGbps, gbpsOf(rates[s.Kind]), 0.15) || s.Kind != "uplink" && !within(*s.ExpectedGbps, gbpsOf(scanRate), 0.1) {
					t.Errorf("%s, but its link has %g Gbit/s", s.Message, gbpsOf(rates[s.Kind]))
				}
			}
		}
	}
	// All four at once would be 32 ranks. On two cores, their noise can hide an uplink.
	concurrently(t, tests["tcp"])
	concurrently(t, tests["ucx"])
}

func TestScanOfAnEvenlySlowCluster(t *testing.T) {
	c := newCluster(t, 3, ipv4)
	c.ShapeBothWays(2 * scanRate)
	quick := []string{"--transport=tcp", "--size=1M", "--iters=3"}
	fabricFile := func(rate string) string { return "--fabric=" + config(t, "nic: "+rate) }
	for flag, code := range map[string]int{"--min-bandwidth=300Mbit": 0, "--min-bandwidth=500Mbit": 1, fabricFile("400Mbit"): 0, fabricFile("800Mbit"): 1} {
		r := c.scan(code, append(quick, flag)...)
		if typical := r.Scan.Scopes[0]; len(r.Suspects) > 0 || typical.IsEvenlySlow() != (code == 1) || !within(*typical.IsolatedGbps, gbpsOf(2*scanRate), 0.1) {
			t.Errorf("%s gives %v, and %v Gbit/s against %+v", flag, suspectNames(r), *typical.IsolatedGbps, typical.Floor)
		}
	}
}

func TestScanGoesOnPastWhatIsUnreachable(t *testing.T) {
	tests := make(map[string]func(*testing.T))
	for _, transport := range networkTransports {
		for _, op := range []string{"WRITE", "READ"} {
			tests[transport+"/"+op] = func(t *testing.T) {
				needTransport(t, transport)
				c := newCluster(t, 5, ipv4)
				c.ShapeBothWays(scanRate)
				c.Ports[4].ShapeWithBurst(scanRate/2, 32<<10)
				c.block(1, 2)
				r := c.scan(1, "--transport", transport, "--xfer-op", op, "--timeout=3s", "--size=512K")
				expectSuspects(t, r, "pair 1-2", "receiver 4 on node4")
				if s := r.Suspects[0]; s.Symptom != report.Unreachable || s.MeasuredGbps != nil || len(s.Evidence) == 0 || len(r.Scan.Failures) != 2 {
					t.Errorf("the first suspect is %+v, after the failures %+v", s, r.Scan.Failures)
				}
			}
		}
	}
	concurrently(t, tests)
}

func TestScanNamesAHostThatIsCutOff(t *testing.T) {
	c := newCluster(t, 4, ipv4)
	data := c.AddSwitch(ipv4)
	data.ShapeBothWays(scanRate)
	data.Ports[0].Cut()
	r := c.scan(1, "--transport=tcp", "--interface", data.Interface, "--timeout=1s", "--size=256K")
	expectSuspects(t, r, "host 0 on node0")
	mentions(t, ctperf(t, "report", saveScan(t, r)).exits(0), "fails to arrive", "--exclude=node0")
}

func TestScanGoesOnPastWrongBytes(t *testing.T) {
	c := newCluster(t, 4, ipv4)
	c.ShapeBothWays(scanRate)
	c.wrappers[3] = append([]string{"env"}, injectFault("flipped", 2)...)
	r := c.scan(1, "--transport=tcp", fmt.Sprint("--size=", victimSize))
	if s := r.Suspects[0]; s.Kind != "sender" || s.Rank != 3 || s.Symptom != report.Corrupt || !strings.Contains(s.Evidence[0], fmt.Sprint("offset ", flippedOffset)) || r.Status != report.StatusVerifyFailed {
		t.Errorf("the status is %s, and the first suspect %+v", r.Status, s)
	}
}

// expectScanned fails unless a finished scan has verified every byte, in rounds of disjoint pairs.
func expectScanned(t *testing.T, r *report.Report) (routes map[[2]int]bool) {
	t.Helper()
	routes = make(map[[2]int]bool)
	var bytes int64
	for _, p := range r.Patterns {
		busy := make(map[int]bool)
		for _, f := range p.Flows {
			busy[f.Src], busy[f.Dst], routes[[2]int{f.Src, f.Dst}] = true, true, true
			if (f.LatencyMs == nil) == (f.IsolatedLatencyMs == nil) || f.Path == "" {
				t.Errorf("%s has the flow %+v", p.Name, f)
			}
		}
		if bytes += p.Bytes; len(busy) != 2*len(p.Flows) {
			t.Errorf("the pairs of %s are not disjoint", p.Name)
		}
	}
	want := bytes * int64(r.Environment.Iters)
	if v := r.Verification; r.Verdict == "" || v.BytesMoved != want || v.BytesChecked != want || v.MismatchCount+len(r.Scan.Failures) > 0 || len(r.Patterns) != 4*r.Scan.Rounds {
		t.Errorf("the verdict is %q after %+v and %+v, want %d bytes", r.Verdict, r.Scan, v, want)
	}
	return routes
}

// localScan accepts either verdict: ranks that share cores are no quiet cluster.
func localScan(t *testing.T, env []string, flags ...string) *report.Report {
	t.Helper()
	run := start(t, env, append([]string{"scan", "--format=json"}, flags...)...)
	run.skipIfUCXLacksCUDA()
	if strings.Contains(run.stdout.String(), `"verdict": "faulty"`) {
		return run.exits(1).report()
	}
	return run.exits(0).report()
}

func TestScanOfAllPairsOnOneHost(t *testing.T) {
	const ranks, size = 5, 256 << 10
	onEachTransport(t, func(t *testing.T, transport string) {
		for _, op := range []string{"WRITE", "READ"} {
			r := localScan(t, nil, "--ranks", fmt.Sprint(ranks), "--all-pairs", "--size=256K", "--mem-type=cpu", "--transport", transport, "--xfer-op", op)
			if routes := expectScanned(t, r); len(routes) != ranks*(ranks-1) || r.Patterns[0].Op != op || r.Ranks[0].HostBufferBytes > 2*size+4096 {
				t.Errorf("%s measured %d routes by %s, with buffers of %d bytes", op, len(routes), r.Patterns[0].Op, r.Ranks[0].HostBufferBytes)
			}
		}
	})
}

func TestScanOf256LocalRanks(t *testing.T) {
	if *scanRuns == 0 {
		t.Skip("it takes a while; give -scan-runs")
	}
	began := time.Now()
	r := localScan(t, nil, "--ranks=256", "--mem-type=cpu")
	expectScanned(t, r)
	t.Logf("%s after %v and %d rounds of %d bytes", r.Verdict, time.Since(began), r.Scan.Rounds, r.Scan.SizeBytes)
}

func TestScanInGPUMemory(t *testing.T) {
	testenv.NeedGPU(t)
	for _, transport := range []string{"ipc", "ucx", "nixl"} {
		for _, op := range []string{"WRITE", "READ"} {
			t.Run(transport+"/"+op, func(t *testing.T) {
				needTransport(t, transport)
				r := localScan(t, append([]string{"UCX_CUDA_IPC_ENABLE_GET_ZCOPY=on"}, oneGPU...), "--ranks=4", "--transport", transport, "--xfer-op", op, "--require-path=cuda-ipc")
				expectScanned(t, r)
				if r.Patterns[0].SrcMemory != "cuda" || r.PathCheck.MissedFlows > 0 {
					t.Errorf("it ran in %s memory, with %+v", r.Patterns[0].SrcMemory, r.PathCheck)
				}
				t.Logf("%s, %v: %.0f Gbit/s alone", r.Verdict, suspectNames(r), *r.Scan.Scopes[0].IsolatedGbps)
			})
		}
	}
}

// rdmaHosts makes each rank a host of its own, so that its NIC's rate is a floor.
const rdmaHosts = `
for rank in 2 1 0; do
  RANK=$rank WORLD_SIZE=3 unshare --uts sh -c 'hostname node$RANK && exec "$0" scan --coordinator 127.0.0.1:29400 --transport=ucx --size=64K --iters=2 --timeout=60s --format=json' "$0" &
done
wait $!
`

func TestScanOverSoftRoCE(t *testing.T) {
	needTransport(t, "ucx")
	guest := softroce.Run(t, "env", asCommand+"=1", "sh", "-c", rdmaHosts, self(t))
	if guest.ExitCode != 1 {
		t.Fatalf("exit code %d\n%s%s", guest.ExitCode, guest.Stdout, guest.Stderr)
	}
	r := parseReport(t, guest.Stdout)
	expectScanned(t, r)
	port, typical := r.RDMA[0], r.Scan.Scopes[0]
	if packets := *port.Workload.TxPackets + *port.Isolated.TxPackets; packets < r.Verification.BytesMoved/softroce.PacketPayload || r.Patterns[0].Flows[0].Path != "rdma" {
		t.Errorf("the path is %s, and the port sent %d packets", r.Patterns[0].Flows[0].Path, packets)
	}
	if typical.Floor != nil {
		t.Logf("%.3g Gbit/s, against %+v", *typical.IsolatedGbps, *typical.Floor)
	}
	if !typical.IsEvenlySlow() {
		t.Error("an emulated NIC reached the rate that it states")
	}
}

func TestScanRefuses(t *testing.T) {
	for flags, phrase := range map[string]string{
		"":                                  "--ranks N",
		"--ranks=1":                         "at least 2 ranks",
		"--ranks=2 config.yaml":             "no config",
		"--ranks=2 --size=0":                "--size",
		"--ranks=2 --iters=0":               "iters",
		"--ranks=2 --min-bandwidth=400":     "--min-bandwidth",
		"--ranks=2 --fabric=missing.yaml":   "missing.yaml",
		"--ranks=2 --storage-path=/":        "unknown flag",
		"--ranks=2 --json-output-path=/no/": "cannot write",
	} {
		ctperf(t, append([]string{"scan"}, strings.Fields(flags)...)...).exits(2, phrase)
	}
	ctperf(t, "scan", "--ranks=2", "--size=1000T", "--mem-type=cpu").exits(3, "a smaller --size")
	for _, rank := range newCluster(t, 2, ipv4).startAll("scan", "--ranks=3") {
		rank.exits(2, "--ranks is 3")
	}
}

func TestAnInterruptedScanHasNoVerdict(t *testing.T) {
	run := ctperf(t, "scan", "--ranks=8", "--all-pairs", "--size=1M", "--iters=100", "--mem-type=cpu", "--debug", "--format=json")
	run.reaches("round 2:")
	must(t, run.command.Process.Signal(syscall.SIGINT))
	if r := run.exits(130).report(); r.Verdict != "" || r.Status != report.StatusInterrupted || r.Scan.Rounds == 0 || len(r.Patterns) != 4*r.Scan.Rounds {
		t.Errorf("the status is %s and the verdict %q, after %+v", r.Status, r.Verdict, r.Scan)
	}
}

func saveScan(t *testing.T, r *report.Report) string {
	return saveReport(t, filepath.Join(t.TempDir(), "scan.json"), r)
}

func TestTwoScansCompare(t *testing.T) {
	c := newCluster(t, 4, ipv4)
	c.ShapeBothWays(scanRate)
	quick := []string{"--transport=tcp", "--size=512K"}
	before, again := saveScan(t, c.scan(0, quick...)), saveScan(t, c.scan(0, quick...))
	c.Ports[1].ShapeWithBurst(scanRate*85/100, 32<<10)
	after := saveScan(t, c.scan(1, quick...))
	ctperf(t, "compare", before, again).exits(0)
	mentions(t, ctperf(t, "compare", before, after).exits(1), `everything into rank 1 on "node1"`)
	mentions(t, ctperf(t, "compare", after, before).exits(0), "no longer names")
}

func TestScanErrorRates(t *testing.T) {
	if *scanRuns == 0 {
		t.Skip("it takes minutes; give -scan-runs")
	}
	onNetworkTransports(t, func(t *testing.T, transport string) {
		var falseAlarms, caught int
		concurrently(t, map[string]func(*testing.T){
			"healthy": func(t *testing.T) {
				c := twoLeaves(t)
				for range *scanRuns {
					if r := c.anyScan("--transport", transport); r.Verdict != report.Healthy {
						falseAlarms++
						t.Log(r.Suspects[0].Message)
					}
				}
			},
			"slow port": func(t *testing.T) {
				c := twoLeaves(t)
				for run := range *scanRuns {
					c.Ports[run%8].ShapeWithBurst(scanRate*85/100, 32<<10)
					if r := c.anyScan("--transport", transport); len(r.Suspects) > 0 && r.Suspects[0].Kind == "receiver" && r.Suspects[0].Rank == run%8 {
						caught++
					} else {
						t.Logf("rank %d is slow, and the suspects are %v", run%8, suspectNames(r))
					}
					c.ShapePortBothWays(run%8, scanRate)
				}
			},
		})
		if t.Logf("of %d: %d false alarms, and %d slow ports named first", *scanRuns, falseAlarms, caught); 50*falseAlarms > *scanRuns || 50*caught < 48**scanRuns {
			t.Fail()
		}
	})
}

func (c *cluster) anyScan(flags ...string) *report.Report {
	ranks := c.startAll(append([]string{"scan", "--mem-type=cpu"}, flags...)...)
	for _, rank := range ranks {
		<-rank.done
	}
	return ranks[0].report()
}
