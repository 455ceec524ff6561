package transferlog

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/internal/testenv/corpus"
	"github.com/ctperf/ctperf/patterns"
)

const logHeader = "timestamp,task_type,unique_rid,peer_rank,transfer_size_bytes,avg_segment_size_bytes,transfer_entry_count," +
	"prepare_args_latency_ms,queue_latency_ms,transfer_latency_ms,task_latency_ms,throughput_mbs\n"

// sent is a row that ends so many seconds into a minute, after 1 ms of preparing and 2 ms in the queue.
func sent(end float64, request, peer, bytes, descriptors int, transferMs float64) string {
	return fmt.Sprintf("2026-02-03 04:05:%06.3f,KVSendTask,%d,%d,%d,1.0,%d,1.000,2.000,%.3f,%.3f,1.00\n", end, request, peer, bytes, descriptors, transferMs, transferMs+3.5)
}

func received(request int) string {
	return fmt.Sprintf("2026-02-03 04:05:59.000,KVRecvTask,%d,0,,,,,,,9.000,\n", request)
}

type files map[string]string

func (f files) load(t *testing.T, span Span) (Replay, error) {
	t.Chdir(t.TempDir())
	for name, text := range f {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Load(slices.Collect(maps.Keys(f)), span)
}

// expect takes a line for each pattern: its name, start, page, flows and recorded transfer times.
func (f files) expect(t *testing.T, span Span, want []string, notes ...string) Replay {
	t.Helper()
	replay, err := f.load(t, span)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, p := range replay.Patterns {
		line := fmt.Sprint(p.Name, " ", p.Start, " ", p.BlockSize, " ", p.Matrix.Flows())
		for _, r := range p.Recorded {
			line += fmt.Sprint(" ", r.TransferMs)
		}
		got = append(got, line)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	for _, note := range notes {
		if all := strings.Join(replay.Notes, "\n"); !strings.Contains(all, note) {
			t.Errorf("no note says %q:\n%s", note, all)
		}
	}
	expectValid(t, replay)
	return replay
}

func expectValid(t *testing.T, r Replay) {
	t.Helper()
	w := patterns.Workload{WorldSize: r.Patterns[0].Matrix.Ranks(), Iters: 1, MaxInFlight: r.MaxInFlight, Patterns: r.Patterns}
	if err := w.Validate(); err != nil {
		t.Error(err)
	}
}

var oneRank = logHeader + sent(1.010, 7, 0, 4096, 4, 10) +
	"2026-02-03 04:05:01.011,AuxSendTask,7,0,64,64.0,1,0.010,0.010,0.050,0.090,1.22\n" +
	"2026-02-03 04:05:01.012,KVSendTask,7,2,0,0.0,0,0.010,0.010,0.000,0.040,0.00\n" +
	sent(1.750, 8, 1, 1000, 3, 250) + sent(2, 9, 1, 512, 1, 0.5)

var oneRankReplayed = []string{"request_7 0s 1024 [{0 1 4096}] 10", "request_8 500ms 334 [{0 2 1000}] 250", "request_9 999.5ms 0 [{0 2 512}] 0.5"}

func TestATransferStartsItsLatencyBeforeItsStamp(t *testing.T) {
	files{"perf_ctx_0.csv": oneRank}.expect(t, Span{}, oneRankReplayed,
		"3 transfers in the 1.00 s from 2026-02-03 04:05:01.000", "rank 0 (perf_ctx)", "decode: ranks 1-3", "assumed one decode worker",
		"1 AuxSendTask row", "1 KVSendTask row with no bytes", "mean descriptor for 1 transfer", "bounce buffer")
}

func TestOtherSpellingsGiveTheSameReplay(t *testing.T) {
	for name, text := range map[string]string{
		"Windows":    "\ufeff" + strings.ReplaceAll(oneRank, "\n", "\r\n\r\n"),
		"semicolons": strings.NewReplacer(",", ";", "0.500", "0,500").Replace(oneRank),
		"quotes":     `"` + strings.NewReplacer(",", `","`, "\n", "\"\n\"").Replace(oneRank) + `"`,
	} {
		t.Run(name, func(t *testing.T) {
			files{"renamed.csv": strings.TrimSuffix(text, `""`)}.expect(t, Span{}, oneRankReplayed)
		})
	}
}

func TestRowsThatBeganTogetherAreOnePattern(t *testing.T) {
	replay := files{
		// Each rank sends to one peer and then another. Rank 2 is a later stage.
		"ctx_0.csv": logHeader + sent(1.100, 7, 0, 4096, 4, 100) + sent(1.200, 7, 1, 4096, 4, 100),
		"ctx_1.csv": logHeader + sent(1.125, 7, 2, 2048, 2, 120) + sent(1.225, 7, 3, 4096, 4, 100),
		"ctx_2.csv": logHeader + sent(1.550, 7, 0, 4096, 4, 50),
		"ctx_3.csv": logHeader + sent(1.550, 7, 1, 4096, 2, 50),
	}.expect(t, Span{}, []string{
		"request_7 0s 1024 [{0 4 4096} {1 6 2048}] 100 120", "request_7_2 100ms 1024 [{0 5 4096}] 100", "request_7_3 125ms 1024 [{1 7 4096}] 100",
		"request_7_4 500ms 1024 [{2 4 4096}] 50", "request_7_5 500ms 2048 [{3 5 4096}] 50",
	}, "clocks")
	want := patterns.Recorded{Src: 1, Dst: 6, Bytes: 2048, Descriptors: 2, PrepareMs: 1, QueueMs: 2, TransferMs: 120, TaskMs: 123.5}
	if got := replay.Patterns[0].Recorded[1]; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestIdleAndMissingRanksKeepTheirPlaces(t *testing.T) {
	files{
		"a_0.csv": logHeader, "a_2.csv": logHeader + sent(1, 1, 0, 10, 1, 1), "a_10.csv": logHeader,
		"b_1.csv": logHeader + sent(2, 2, 0, 20, 1, 1), "c_0.csv": logHeader,
		"d_0.csv": logHeader + received(1) + received(2), "d_2.csv": logHeader,
	}.expect(t, Span{}, []string{"request_1 0s 0 [{2 13 10}] 1", "request_2 1s 0 [{12 13 20}] 1"},
		"ranks 0-10 (a), ranks 11-12 (b)", "ranks 13-15 (d)", "missing: a has none for its ranks 1,3-9", "no KVSendTask row for its ranks 0,10",
		"b has none for its rank 0", "b has 2 ranks, and a has 11", "left out c,", "d has none for its rank 1")
}

func TestAFolderGivesItsLogs(t *testing.T) {
	want := files{"ctx_0.csv": oneRank}.expect(t, Span{}, oneRankReplayed)
	for _, stray := range []string{"._ctx_0.csv", "notes.txt"} {
		if err := os.WriteFile(stray, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := Load([]string{"."}, Span{}); err != nil || !slices.Equal(got.Notes, want.Notes) {
		t.Errorf("got %q, %v", got.Notes, err)
	}
	if _, err := Load([]string{t.TempDir()}, Span{}); err == nil || !strings.Contains(err.Error(), "holds no .csv file") {
		t.Errorf("an empty folder: %v", err)
	}
}

func TestDecodeLogsTellWorkersApart(t *testing.T) {
	logs := files{
		"p_0.csv":                      logHeader + sent(1, 1, 0, 10, 1, 1) + sent(2, 2, 1, 20, 1, 1) + sent(3, 3, 0, 30, 1, 1),
		"a_0.csv":                      logHeader + received(2),
		"a_1.csv":                      logHeader + received(2),
		"a_0_gen_transfer_summary.csv": "timestamp,RequestID,gen_side_transfer_time(ms),kv_cache_size\n",
	}
	logs.expect(t, Span{}, []string{"request_1 0s 0 [{0 1 10}] 1", "request_2 1s 0 [{0 2 20}] 1", "request_3 2s 0 [{0 1 30}] 1"},
		"same decode worker for 2 transfers", "1 gen_transfer_summary file")
	logs["b_0.csv"] = logHeader + received(1)
	logs.expect(t, Span{}, []string{"request_1 0s 0 [{0 3 10}] 1", "request_2 1s 0 [{0 2 20}] 1"}, "ranks 1-2 (a), ranks 3-4 (b)", "left out 1 transfer")
	logs["b_1.csv"] = logHeader + received(2)
	logs.expect(t, Span{}, []string{"request_1 0s 0 [{0 3 10}] 1"}, "left out 2 transfers")
}

func TestASpanKeepsWhatWasInFlightAndTheRanks(t *testing.T) {
	during, _ := ParseTime("2026-02-03T04:05:01.6")
	logs := files{"a_0.csv": logHeader + sent(0.5, 1, 0, 10, 1, 1), "a_1.csv": oneRank}
	logs.expect(t, Span{during, during}, []string{"request_8 0s 334 [{1 3 1000}] 250"}, "4 KVSendTask rows outside the span", "decode: ranks 2-4")
	later, _ := ParseTime("2026-02-03 04:06")
	if _, err := logs.load(t, Span{From: later}); err == nil || !strings.Contains(err.Error(), "04:05:00.500 to 2026-02-03 04:05:02.000") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTransfersThatSurelyOverlappedAreInFlightTogether(t *testing.T) {
	for want, rows := range map[int]string{
		1: sent(1.010, 1, 0, 8, 1, 10) + sent(1.020, 2, 0, 8, 1, 10.9) + sent(1.020, 3, 0, 8, 1, 0.1),
		3: sent(1.010, 1, 0, 8, 1, 10) + sent(1.012, 2, 0, 8, 1, 10) + sent(1.014, 3, 0, 8, 1, 10) + sent(1.030, 4, 0, 8, 1, 19),
	} {
		if replay, err := (files{"a_0.csv": logHeader + rows}).load(t, Span{}); err != nil || replay.MaxInFlight != want {
			t.Errorf("got %d and %v, want %d", replay.MaxInFlight, err, want)
		}
	}
}

func TestAClockThatGoesBackGetsANote(t *testing.T) {
	files{"a_0.csv": logHeader + sent(9, 1, 0, 8, 1, 1) + sent(2, 2, 0, 8, 1, 1)}.expect(t, Span{},
		[]string{"request_2 0s 0 [{0 1 8}] 1", "request_1 7s 0 [{0 1 8}] 1"}, "a_0.csv:3: the time goes back")
}

func TestRefusals(t *testing.T) {
	good := sent(1.010, 7, 0, 4096, 4, 10)
	edited := func(old, edit string) string { return logHeader + good + strings.Replace(good, old, edit, 1) }
	for want, text := range map[string]string{
		"a_0.csv:1: the file is empty":                  "",
		"a_0.csv:1: \"0 1M\" is not the header":         "0 1M\n0 0\n",
		"a_0.csv:1: this is not a text file":            "\x1f\x8b\x08\x00",
		"C++ transceiver":                               "RequestID,RequestInfo,Preparation,Preprocess,Transmissions,Postprocess,Delay,Duration,Bandwidth(Gbps)\n",
		"the header has no peer_rank":                   strings.Replace(logHeader, "peer_rank", "peer", 1),
		"a_0.csv:3: the header comes again":             logHeader + good + logHeader,
		"a_0.csv:3: the row has 5 cells":                logHeader + good + good[:42],
		"a_0.csv:3: the row has 13 cells":               edited("4096", "4,096"),
		"a_0.csv:3: timestamp is":                       edited("01.010", "01"),
		`a_0.csv:3: task_type is "KV\x1b"`:              edited("KVSendTask", "KV\x1b"),
		`a_0.csv:3: unique_rid is "1.2E+17"`:            edited(",7,", ",1.2E+17,"),
		`a_0.csv:3: peer_rank is "-1"`:                  edited(",0,", ",-1,"),
		`a_0.csv:3: transfer_size_bytes is "4.096"`:     edited("4096", "4.096"),
		`a_0.csv:3: transfer_latency_ms is "NaN"`:       edited("10.000", "NaN"),
		"a_0.csv:3: 0 descriptors cannot hold":          edited(",4,", ",0,"),
		"a_0.csv:3: the recorded task took 13.5 ms":     edited("10.000", "100.000"),
		"no log has a KVSendTask row":                   logHeader + received(7),
		"no KVSendTask row has any bytes":               logHeader + sent(1, 7, 0, 0, 0, 0),
		"more than a config can hold; choose a span wi": edited("2026", "2028"),
	} {
		if _, err := (files{"a_0.csv": text}).load(t, Span{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if _, err := Load([]string{"a_0.csv", "./a_0.csv"}, Span{}); err == nil || !strings.Contains(err.Error(), "the log of one rank") {
		t.Errorf("one log twice: %v", err)
	}
}

// FuzzLog reads a text as two ranks' logs, so that rows are grouped too.
func FuzzLog(f *testing.F) {
	corpus.Seed(f, []byte(oneRank+received(8)))
	f.Fuzz(func(t *testing.T, text []byte) {
		logs := []*rankLog{newRankLog("a_0.csv"), newRankLog("a_1.csv")}
		var logged int64
		for _, l := range logs {
			if l.read(strings.NewReader(string(text)), Span{}) != nil {
				return
			}
			for _, each := range l.transfers {
				logged += each.Bytes
			}
		}
		replay, err := assemble(logs)
		if err != nil {
			return
		}
		expectValid(t, replay)
		for _, p := range replay.Patterns {
			logged -= p.Matrix.Bytes()
		}
		if logged != 0 {
			t.Errorf("%d bytes were lost", logged)
		}
	})
}
