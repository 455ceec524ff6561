package e2e

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/internal/text"
)

const transferLogHeader = "timestamp,task_type,unique_rid,peer_rank,transfer_size_bytes,avg_segment_size_bytes,transfer_entry_count," +
	"prepare_args_latency_ms,queue_latency_ms,transfer_latency_ms,task_latency_ms,throughput_mbs\n"

// With headers, 1 MiB takes 88 ms through a port of 100 Mbit/s. The log has that
// time and then three times it, and the engine's part of its tasks is a fifth.
const incidentLog = transferLogHeader +
	"2026-02-03 04:05:06.088,KVSendTask,1,0,1048576,65536.0,16,20.000,2.000,88.000,110.000,11.36\n" +
	"2026-02-03 04:05:06.384,KVSendTask,2,0,1048576,65536.0,16,20.000,46.000,264.000,330.000,3.79\n"

// incident returns the config that replays incidentLog.
func incident(t *testing.T) string {
	folder := t.TempDir()
	log, decode := saveText(t, filepath.Join(folder, "ctx_0.csv"), incidentLog), saveText(t, filepath.Join(folder, "gen_0.csv"), transferLogHeader)
	ctperf(t, "generate", "--transfer-log", decode, log, "--results-dir", folder, "--mem-type=cpu", "--iters=3", "--isolation-iters=1").exits(0, "prefill: rank 0 (ctx)")
	return filepath.Join(folder, "metadata.yaml")
}

func TestReplayOnAShapedPort(t *testing.T) {
	path, tests := incident(t), make(map[string]func(*testing.T))
	for _, op := range []string{"WRITE", "READ"} {
		tests[op] = func(t *testing.T) {
			c := newCluster(t, 2, ipv4)
			c.Shape(portRate)
			r := c.measure("sequential", path, "--transport=tcp", "--warmup-iters=1", "--xfer-op", op)
			for recordedMs, got := range map[float64]float64{88: *r.Patterns[0].Recorded.Ratio, 264: *r.Patterns[1].Recorded.Ratio, 176: *r.Replay.Ratio} {
				// The port's burst gives the highest. The lowest allows for a wait for a core.
				if lowest, highest := recordedMs/88/1.2, recordedMs/leastMs(1<<20); got < lowest || got > highest {
					t.Errorf("%v ms give the ratio %.3f, want %.3f to %.3f", recordedMs, got, lowest, highest)
				}
			}
			if second := r.Patterns[1]; r.Replay.EngineShare != 0.2 || second.Fragments != 16 || second.StartSec != 0.12 {
				t.Errorf("got %+v and %+v", r.Replay, second)
			}
		}
	}
	concurrently(t, tests)
}

func TestReplayShowsInEachFormat(t *testing.T) {
	path, saved := incident(t), filepath.Join(t.TempDir(), "result.json")
	ctperf(t, "lint", "--strict", path).exits(0)
	table := ctperf(t, "sequential", path, "--iters=1", "--warmup-iters=0", "--json-output-path", saved).exits(0).stdout.String()
	r := readReport(t, saved)
	answer := fmt.Sprintf("The recorded transfers, at 0.00596 GB/s each, took %s as long as in this run (176 ms against %s on average)", text.Ratio(*r.Replay.Ratio), text.Milliseconds(*r.Replay.LatencyMs))
	if line := strings.Split(table, "\n")[3]; !strings.HasPrefix(line, answer) || !strings.Contains(table, "20.0% of the recorded task time") || !strings.Contains(table, "on one host and in host memory") {
		t.Errorf("the table does not open with %q:\n%s", answer, table)
	}
	if page := ctperf(t, "report", saved, "--format=html").exits(0).stdout.String(); !strings.Contains(page, answer) || !strings.Contains(page, "<td>330 ms</td><td>20.0 ms</td><td>46.0 ms</td><td>264 ms</td>") {
		t.Error("the page lacks the recorded times")
	}
	rows, err := csv.NewReader(strings.NewReader(ctperf(t, "report", saved, "--format=csv").exits(0).stdout.String())).ReadAll()
	must(t, err)
	want := []string{"20", "46", "264", "330", text.NumberCell(r.Patterns[1].Recorded.Ratio), text.NumberCell(r.Replay.Ratio), "0.2", ""}
	if got := rows[2][slices.Index(rows[0], "recorded_prepare_ms"):][:len(want)]; !slices.Equal(got, want) {
		t.Errorf("the CSV has %q, want %q", got, want)
	}
}

func TestAReplayKeepsAGapAndNamesTheSlowRank(t *testing.T) {
	logs, results := t.TempDir(), t.TempDir()
	saveText(t, filepath.Join(logs, "ctx_0.csv"), transferLogHeader+"2026-02-03 04:05:06.010,KVSendTask,1,0,4096,4096.0,1,0.000,0.000,5.000,5.000,1\n")
	saveText(t, filepath.Join(logs, "ctx_2.csv"), transferLogHeader+"2026-02-03 04:05:06.010,KVSendTask,1,0,4096,4096.0,1,90.000,0.000,5.000,95.000,1\n")
	ctperf(t, "generate", "--transfer-log", logs, "--results-dir", results, "--mem-type=cpu", "--iters=1").exits(0, "none for its rank 1")
	path := filepath.Join(results, "metadata.yaml")
	ctperf(t, "lint", "--strict", path).exits(0)
	table := ctperf(t, "sequential", path).exits(0).stdout.String()
	if !strings.Contains(table, "90.0% of the recorded task time") || !strings.Contains(table, "Rank 2 stands out: its recorded preparing") {
		t.Errorf("got:\n%s", table)
	}
}

func TestAChangedReplayIsNotCompared(t *testing.T) {
	path, fabric := incident(t), config(t, "nic: 100Mbit")
	for want, args := range map[string][]string{
		"not compared with this run, whose sizes and arrivals differ": {"sequential", path, "--scale=0.01", "--time-scale=0"},
		"\nSleeps and arrivals were scaled by 0, so these are not":    {"sequential", path, "--time-scale=0"},
		"as long as in this prediction (176 ms against 83.9 ms":       {"predict", path, "--fabric", fabric},
		"block_size": {"sweep", path, "--fabric", fabric, "--vary=block_size=4K,1M"},
	} {
		output := ctperf(t, args...).exits(0).stdout.String()
		if !strings.Contains(output, want) || strings.Contains(output, "RATIO\nrank 0") != (args[0] == "predict") {
			t.Errorf("%v: want %q, and a ratio only from predict:\n%s", args, want, output)
		}
	}
}

func TestABrokenTransferLogWritesNothing(t *testing.T) {
	folder := t.TempDir()
	log, results := saveText(t, filepath.Join(folder, "ctx_0.csv"), incidentLog+"2026-02-03 04:05:07.000,KVSe"), filepath.Join(folder, "replay")
	for phrase, flags := range map[string][]string{
		"ctx_0.csv:4: the row has 2 cells":           nil,
		"--model does not apply with --transfer-log": {"--model=llama-3.1-8b"},
		"--log-to is before --log-from":              {"--log-from=2026-02-03 04:06", "--log-to=2026-02-03 04:05"},
		"not a date and time":                        {"--log-from=04:05"},
	} {
		ctperf(t, append([]string{"generate", "--transfer-log", log, "--results-dir", results}, flags...)...).exits(2, phrase)
	}
	if _, err := os.Stat(results); err == nil {
		t.Error("the folder was written")
	}
}
