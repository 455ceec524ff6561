package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/study/capacity"
)

// requestsConfig has rank 0 compute for each request and then send it. They
// arrive an hour apart, which a search must not wait for.
func requestsConfig(t *testing.T, requests int, compute time.Duration, size string) string {
	text := "warmup_iters: 1\ntraffic_patterns:\n"
	for i := range requests {
		text += fmt.Sprintf("- {matrix: [[0, %s], [0, 0]], mem_type: cpu, start_sec: %d, sleep_before_launch_sec: %g}\n", size, 3600*(i+1), compute.Seconds())
	}
	return config(t, text)
}

func (p *process) capacity() (s capacity.Summary) {
	p.t.Helper()
	<-p.done
	must(p.t, json.Unmarshal([]byte(p.stdout.String()), &s))
	return s
}

// A busy host can only lower the rate, so the bound is from above: the last of
// 3 requests of 100 ms is within 250 ms at gaps of 25 ms or more.
func expectMeasuredCapacity(t *testing.T, p *process) {
	t.Helper()
	s := p.capacity()
	if s.Predicted || s.MaxRateRPS == nil || *s.MaxRateRPS > 40 || len(s.Curve) < 4 {
		t.Fatalf("got %s", p.stdout.String())
	}
	if v := s.Configs[0].Verification; v.BytesChecked != int64(len(s.Curve))*3*4096 {
		t.Errorf("%d probes checked %d bytes", len(s.Curve), v.BytesChecked)
	}
	if lightest, atOnce := s.Curve[0], s.Curve[len(s.Curve)-1]; lightest.MedianMs < 100 || atOnce.RateRPS != nil || atOnce.MaxMs < 300 {
		t.Errorf("compute or queueing is missing from %s", p.stdout.String())
	}
}

var capacityOfThree = []string{"capacity", "--slo=250ms", "--percentile=100", "--format=json"}

func TestCapacityIsMeasured(t *testing.T) {
	p := ctperf(t, append(capacityOfThree, requestsConfig(t, 3, 100*time.Millisecond, "4K"))...)
	expectMeasuredCapacity(t, p.exits(0, "probe 1, all at once", "should take about"))
}

// launched starts a job on this host as a launcher would.
func launched(t *testing.T, worldSize int, args ...string) (ranks []*process) {
	args = append(args, "--coordinator", freeAddress(t, "127.0.0.1"))
	for rank := range worldSize {
		ranks = append(ranks, start(t, []string{fmt.Sprint("RANK=", rank), fmt.Sprint("WORLD_SIZE=", worldSize)}, args...))
	}
	return ranks
}

func capacityRanks(t *testing.T, args ...string) []*process {
	return launched(t, 2, append(args, "--transport=tcp")...)
}

func TestCapacityUnderALauncher(t *testing.T) {
	ranks := capacityRanks(t, append(capacityOfThree, requestsConfig(t, 3, 100*time.Millisecond, "4K"))...)
	jobEnds(ranks, 0)
	expectMeasuredCapacity(t, ranks[0])
	if ranks[1].stdout.String() != "" {
		t.Errorf("rank 1 printed %s", ranks[1].stdout.String())
	}
	path := requestsConfig(t, 2, 2*time.Millisecond, "4K")
	jobEnds(capacityRanks(t, "capacity", path, "--slo=1ms"), 1, "no rate meets", "unloaded p99")
}

func TestCapacityOfSeveralConfigsUnderALauncher(t *testing.T) {
	three := config(t, strings.ReplaceAll(fileText(t, requestsConfig(t, 3, 20*time.Millisecond, "4K")), "[[0, 4K], [0, 0]]", "[[0, 0, 4K], [0, 0, 0], [0, 0, 0]]"))
	page := filepath.Join(t.TempDir(), "capacity.html")
	ranks := launched(t, 3, "capacity", requestsConfig(t, 3, 20*time.Millisecond, "4K"), three, "--slo=1m", "--json-output-path=-", "--output", page)
	jobEnds(ranks, 0)
	for i, c := range ranks[0].capacity().Configs {
		if c.Ranks != 2+i || len(c.Curve) != 6 || c.Verification.BytesChecked != 6*3*4096 {
			t.Errorf("config %d has %d ranks and %d probes", i, c.Ranks, len(c.Curve))
		}
	}
	if html := fileText(t, page); !strings.Contains(html, "Capacity of 2 configs") || !strings.Contains(html, "<svg") {
		t.Errorf("the page is %s", html)
	}
}

func TestCapacityGivesNoRateFromWrongBytes(t *testing.T) {
	path := requestsConfig(t, 2, time.Millisecond, fmt.Sprint(victimSize))
	p := start(t, injectFault("flipped", 3), "capacity", path, "--slo=1ms", "--format=json").exits(1, "verification failed")
	if s := p.capacity(); s.MaxRateRPS != nil || len(s.Curve) != 1 || s.Configs[0].Outcome != capacity.Incomplete {
		t.Errorf("got %s", p.stdout.String())
	}
}

func TestInterruptedCapacityPrintsTheCurveSoFar(t *testing.T) {
	p := ctperf(t, "capacity", requestsConfig(t, 2, 400*time.Millisecond, "4K"), "--slo=700ms")
	p.reaches("probe 1,")
	must(t, p.command.Process.Signal(syscall.SIGINT))
	if out := p.exits(130).stdout.String(); !strings.Contains(out, "all at once") || !strings.Contains(out, "incomplete") {
		t.Errorf("got %s", out)
	}
}

func TestCapacityRefusesBadInput(t *testing.T) {
	path := requestsConfig(t, 2, 0, "4K")
	ctperf(t, "capacity", path).exits(2, "--slo")
	ctperf(t, "capacity", path, "--slo=500").exits(2, "with a unit")
	ctperf(t, "capacity", path, "--slo=1s", "--percentile=0.99").exits(2, "from 1 to 100")
	ctperf(t, "capacity", path, "--slo=1s", "--json-output-path="+path).exits(2, "cannot write")
	ctperf(t, "capacity", path, "--slo=1s", "--json-output-path=-", "--format=text").exits(2, "drop one")
	ctperf(t, "capacity", path, "--slo=1s", "--time-scale=0").exits(2, "--time-scale 0")
	ctperf(t, "capacity", path, config(t, jobConfig), "--slo=1s").exits(2, "no arrivals", "--rate")
}

// At 1 GB/s, 10 MB and 10 ms of compute hold the sender for 20 ms.
func TestCapacityIsPredicted(t *testing.T) {
	links := "--fabric=" + config(t, "nic: 8Gbit\n")
	slow, fast := requestsConfig(t, 200, 10*time.Millisecond, "10MB"), requestsConfig(t, 200, 0, "10MB")
	s := ctperf(t, "capacity", slow, fast, "--slo=21ms", links, "--format=json").exits(0).capacity()
	if second := s.Configs[1]; !s.Predicted || math.Abs(*s.MaxRateRPS-50) > 0.3 || math.Abs(*second.Speedup-2) > 0.02 || math.Abs(*second.GPUsSaved-1) > 0.02 {
		t.Errorf("got %v requests/s, a speed-up of %v and %v GPUs saved", *s.MaxRateRPS, *second.Speedup, *second.GPUsSaved)
	}
	unmet := ctperf(t, "capacity", slow, "--slo=15ms", links).exits(1, "no rate meets", "unloaded p99 is 20")
	if out := unmet.stdout.String(); !strings.HasPrefix(out, "PREDICTION") {
		t.Errorf("got %s", out)
	}
	ctperf(t, "capacity", slow, "--slo=1h", links).exits(0, "too short")
	ctperf(t, "capacity", slow, "--slo=1s", links, "--no-verify-buffers").exits(2, "--no-verify-buffers is for a real run")
}

func TestCapacityRecordsItsSettings(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "capacity.json")
	args := []string{"capacity", requestsConfig(t, 20, 0, "10MB"), "--slo=100ms", "--scale=2", "--time-scale=3", "--mem-type=cpu",
		"--fabric", config(t, "{nic: 8Gbit, ranks_per_host: 8}"), "--json-output-path"}
	p := ctperf(t, append(args, saved)...).exits(0, "--mem-type changes no", "ranks_per_host has no effect")
	if !strings.Contains(p.stdout.String(), "2 ranks, --scale 2, --time-scale 3") || strings.Contains(p.stderr.String(), "long-run") {
		t.Errorf("got %s%s", p.stderr.String(), p.stdout.String())
	}
	written, err := os.ReadFile(saved)
	must(t, err)
	p = ctperf(t, append(args, "-")...).exits(0)
	if s := p.capacity(); string(written) != p.stdout.String() || s.Scale != 2 || s.TimeScale != 3 ||
		s.Outcome != capacity.Unsustainable || math.Abs(*s.ThroughputRPS-50) > 0.01 || s.Warnings[0].Code != "too-short" {
		t.Errorf("printed %s\nand wrote %s", p.stdout.String(), written)
	}
}

func TestCapacityRefusesAGeneratedQueueAtAnyRate(t *testing.T) {
	folder := t.TempDir()
	ctperf(t, "generate", "--model=deepseek-r1", "--num-prefill-nodes=1", "--num-decode-nodes=1", "--prefill-tp=8", "--decode-tp=8",
		"--num-user-requests=3", "--decode-attention-dp", "--rate=0.01", "--results-dir", folder).exits(0)
	ctperf(t, "capacity", filepath.Join(folder, "metadata.yaml"), "--slo=2s", "--fabric", config(t, "nic: 400Gbit")).exits(2, "prefill worker")
}
