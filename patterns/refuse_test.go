package patterns_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/patterns"
)

func TestLoadRefuses(t *testing.T) {
	const (
		good   = "traffic_patterns:\n- matrix_file: m.txt\n"
		inline = "traffic_pattern:\n  matrix: "
		flows  = "world_size: 2\ntraffic_pattern:\n  flows: "
	)
	for _, tc := range []struct{ config, want, text string }{
		{"# nothing\n", "1:1 empty-file", "empty"},
		{"- m0.txt\n- m1.txt\n", "1:1 bad-value", "YAML mapping"},
		{"iters: 1\n", "1:1 missing-key", "traffic_patterns"},
		{"traffic_patterns: []\n", "1:19 bad-value", "at least one"},
		{"traffic_patterns:\n  matrix_file: m.txt\n", "2:3 bad-value", "a list"},
		{good + "-\n", "3:2 bad-value", "null"},
		{good + "- shards: 2\n", "3:3 missing-key", "matrix_file"},
		{good + "  shards: \"2\n", "3:1 yaml-syntax", "quotes"},
		{good + "  shards: *n\n", "3:11 yaml-syntax", `"n"`},
		{good + "---\n" + good, "3:1 yaml-syntax", "second YAML document"},
		{good + "  name: caf\xe9\n", "3:12 bad-encoding", "UTF-8"},
		{good + "traffic_pattern: {matrix_file: m.txt}\n", "3:1 conflicting-keys", "line 1"},
		{good + "  matrix: [[0, 0], [0, 0]]\n", "3:3 conflicting-keys", "matrix_file"},
		{good + "  sleep_after_launch_sec: 1\n  decode_compute_sec: 2\n", "4:3 conflicting-keys", "line 3"},
		{good + "  matrix_file: m.txt\n", "3:3 duplicate-key", "line 2"},
		{good + "  metadata: {a: 1, a: 2}\n", "3:20 duplicate-key", `"a"`},
		{good + "  shard: 2\n", "3:3 unknown-key", `"shard"`},
		{good + "  iters: 2\n", "3:3 unknown-key", "top level"},
		{good + "shards: 2\n", "3:1 unknown-key", "into a pattern"},

		{good + "  Xfer-Op: READ\n", "3:3 unknown-key", "did you mean xfer_op?"},
		{good + "  sleep_before: 1\n", "3:3 unknown-key", "did you mean sleep_before_launch_sec?"},
		{good + "  itres: 2\n", "3:3 unknown-key", "if you mean iters, also move it to the top level"},
		{good + "  read: [1]\n", "3:3 unknown-key", "under a pattern's storage"},
		{good + "  colour: red\n", "3:3 unknown-key", "the keys here are name,"},
		{good + "- matrix_fiel: m.txt\n", "3:3 unknown-key", "did you mean matrix_file?"},
		{"traffic_patternz: []\n", "1:1 unknown-key", "did you mean traffic_patterns?"},
		{"defaults: &unused {shards: 2}\n" + good, "1:1 unknown-key", `"defaults"`},
		{"defaults: {shards: &n 2, xfer_op: READ}\n" + good + "  shards: *n\n", "1:1 unknown-key", `"defaults"`},

		{good + "world_size: 3\n", "2:16 world-size-mismatch", "world_size is 3"},
		{good + "world_size: 1048577\n", "3:13 bad-value", "1048576"},
		{"patterns_file: p.jsonl\n", "1:16 missing-file", "patterns_file"},
		{good + "- tp_file: a.tp\n", "3:12 missing-file", "tp_file"},
		{good + "- flows: []\n- flows: []\n", "3:3 missing-key", "world_size"},
		{flows + "[{src: 0, dst: 2, size: 1}]", "3:25 bad-value", "ranks 0 to 1"},
		{flows + "[{src: 0, dst: 1}]", "3:11 missing-key", "no size"},
		{flows + "[{src: 0, dest: 1, size: 1}]", "3:20 unknown-key", "did you mean dst?"},
		{flows + "[{src: 0, dst: 1, size: 1,500}]", "3:36 unknown-key", `"500"`},
		{flows + "[&f {src: 0, dst: 1, size: 1}, *f]", "3:41 duplicate-flow", "column 11"},
		{flows + "[[0, 1, 1M]]", "3:11 bad-value", "src, dst and size"},
		{good + "  storage: {read: [0, 0, 0]}\n", "3:19 world-size-mismatch", "3 ranks"},
		{good + "  storage: {read: 1M, writes: []}\n", "3:19 bad-value, 3:23 unknown-key", "each rank"},
		{good + "  storage: {read: [-1]}\n", "3:20 bad-size", "negative"},
		{"traffic_pattern: {storage: {}}", "1:18 missing-key", "world_size"},
		{good + "  start_sec: 2\n- {storage: {write: [1]}, start_sec: 1}\n", "4:38 start-order", "rank 0"},
		{"world_size: 1048576\ntraffic_patterns:\n- &p {storage: {read: [1]}}\n" + strings.Repeat("- *p\n", 200), "3:23 too-large", "storage"},
		{good + "  block_size: 0\n  bounce_size: 1K\n", "3:15 bad-value", "at least one byte"},
		{good + "  block_size: 1K\n  shards: 2\n", "3:3 conflicting-keys", "shards"},
		{good + "  bounce_size: 1K\n", "3:3 missing-key", "block_size"},
		{good + "  block_size: 1K\n  bounce_size: 1KB\n", "4:3 bad-value", "one block"},
		{good + "  block_size: 1K\n  bounce_min_blocks: 2\n", "4:3 missing-key", "bounce_size"},

		{good + "iters: 0\n", "3:8 bad-value", "from 1"},
		{good + "iters: 1.5\n", "3:8 bad-value", "whole number"},
		{good + "iters: 010\n", "3:8 bad-value", "octal"},
		{good + "iters: 99999999999999999999\n", "3:8 bad-value", "whole number"},
		{good + "warmup_iters: -1\n", "3:15 bad-value", "from 0"},
		{good + "  shards: 0\n", "3:11 bad-value", "shards"},
		{good + "  shards: [1]\n", "3:11 bad-value", "a list"},
		{good + "  mem_type:\n", "3:12 bad-value", "null"},
		{good + "  mem_type: gpu\n", "3:13 bad-value", `"gpu"`},
		{good + "  xfer_op: PUT\n", "3:12 bad-value", "WRITE or READ"},
		{good + "  start_sec: -1\n", "3:14 bad-value", "from 0"},
		{good + "  start_sec: nan\n", "3:14 bad-value", "seconds"},
		{good + "  start_sec: 1e30\n", "3:14 bad-value", "a year"},
		{good + "  start_sec: 0,5\n", "3:14 bad-value", `"0,5"`},
		{good + "  name: \"a\\e[2J\"\n", "3:9 bad-value", `"a\x1b[2J"`},
		{good + "  metadata: !include x\n", "3:13 bad-value", "!include"},
		{good + "  <<: 1\n", "3:7 bad-value", "mapping"},

		{good + "budget: 20\n", "3:9 bad-value", "a mapping"},
		{good + "budget: {}\n", "3:9 bad-value", "checks nothing"},
		{good + "budget: {max_congestion: 0}\n", "3:26 bad-value", "above 0"},
		{good + "budget: {max_congestion: .inf}\n", "3:26 bad-value", "a number"},
		{good + "budget: {max_congestion: 1e999}\n", "3:26 bad-value", "a number"},
		{good + "budget: {max_congestion: 010}\n", "3:26 bad-value", "octal"},
		{good + "budget: {max_congestion: 1,5}\n", "3:28 unknown-key", `"5"`},
		{good + "  budget: {max_p99_latency_ms: 2s}\n", "3:32 bad-value", "no unit"},
		{good + "  budget: {max_p99_latency: 2}\n", "3:12 unknown-key", "did you mean max_p99_latency_ms?"},
		{good + "  budget: {min_bandwidth_gbps: 2}\n", "3:12 unknown-key", "did you mean min_bandwidth_GBps?"},
		{good + "  max_congestion: 2\n", "3:3 unknown-key", "move it under budget"},
		{good + "budgets: {max_congestion: 2}\n", "3:1 unknown-key", "did you mean budget?"},

		{inline + "m.txt", "2:11 bad-value", "matrix_file"},
		{inline + "[]", "2:11 bad-value", "not 0"},
		{inline + "[0, [0, 0]]", "2:12 bad-value", "a row"},
		{inline + "[[null, 1], [0, 0]]", "2:13 bad-value", "0 for no traffic"},
		{inline + "[[0, -1], [010, 1X]]", "2:16 bad-size, 2:22 bad-size, 2:27 bad-size", "negative"},
		{inline + "[[0, 1], [0]]", "2:20 ragged-matrix", "length of 1"},
		{inline + "[[0, 1]]", "2:11 non-square-matrix", "1 × 2"},
		{inline + "[[0, 5e18], [5e18, 0]]", "2:11 bad-value", "add up"},
		{inline + "[&r [0, x], *r]", "2:19 bad-size", `"x"`},
		{good + "- matrix: [[1]]\n", "3:11 world-size-mismatch", `"m"`},
		{good + "- matrix_file: no.txt\n", "3:16 missing-file", `"no.txt"`},
		{good + "- matrix_file: .\n", "3:16 unreadable-file", "directory"},
		{good + "  start_sec: 2\n- matrix_file: m.txt\n- {matrix_file: m.txt, start_sec: 0}\n", "5:35 start-order", "rank 0"},

		{good + "  metadata: &m [*m, *m]\n", "3:17 too-large", "contains itself"},
		{"traffic_pattern: &p {<<: [*p, *p]}\n", "1:18 too-large", "contains itself"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			inFolderWithConfig(t, tc.config)
			got := findingsOf(t, "c.yaml")
			if positions(got) != tc.want || !strings.Contains(got[0].Message, tc.text) {
				t.Errorf("%q gave %v; want %s with %q", tc.config, got, tc.want, tc.text)
			}
		})
	}
}

func TestLoadRefusesAliasBombs(t *testing.T) {
	for _, level := range []string{"[%s]", "{<<: [%s]}"} {
		config := "traffic_pattern:\n  matrix_file: m.txt\n  metadata:\n  - &a0 {some_key_of_a_fair_length: 1}\n"
		for i := range 30 {
			config += fmt.Sprintf("  - &a%d "+level+"\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
		}
		inFolderWithConfig(t, config)
		if got := findingsOf(t, "c.yaml"); len(got) != 1 || got[0].Code != "too-large" {
			t.Errorf("got %v", got)
		}
	}
}

func TestErrorListsEveryFindingOnce(t *testing.T) {
	inFolder(t, map[string]string{
		"c.yaml":  "traffic_patterns:\n- matrix_file: bad.txt\n- {matrix_file: ./bad.txt, shards: 0}\niters: 0\n",
		"bad.txt": "0 -1\n0 0\n",
	})
	_, _, err := patterns.Load("c.yaml")
	want := `c.yaml:3:36: error bad-value: shards must be from 1 to 1048576, not 0
c.yaml:4:8: error bad-value: iters must be from 1 to 1000000000, not 0
bad.txt:1:3: error bad-size: "-1" is negative; a size is 0 or more`
	if diff := cmp.Diff(want, fmt.Sprint(err)); diff != "" {
		t.Error(diff)
	}
}

func TestFractionalBytesGetAWarning(t *testing.T) {
	inFolder(t, map[string]string{
		"c.yaml": "traffic_patterns:\n- matrix: [[1.5]]\n- matrix_file: m.txt\n",
		"m.txt":  "2.5\n",
	})
	_, warnings, err := patterns.Load("c.yaml")
	if err != nil || positions(warnings) != "2:13 fractional-size, 1:1 fractional-size" {
		t.Errorf("got %v, %v", warnings, err)
	}
}

func TestACommaInsideAStorageSizeGetsAWarning(t *testing.T) {
	for list, want := range map[string]string{"[1,5M]": "1:36 split-number", "[0, 1,500]": "1:39 split-number", "[1, 5M]": "", "[0,1M,1M]": ""} {
		inFolderWithConfig(t, "traffic_pattern: {storage: {read: "+list+"}}")
		if _, warnings, err := patterns.Load("c.yaml"); err != nil || positions(warnings) != want {
			t.Errorf("%s gave %v, %v", list, warnings, err)
		}
	}
}

func TestFindingJSON(t *testing.T) {
	got, err := json.Marshal(patterns.Finding{Severity: patterns.Warning, Code: "c", File: "f", Line: 1, Column: 2, Message: "m"})
	if want := `{"severity":"warning","code":"c","file":"f","line":1,"column":2,"message":"m"}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
