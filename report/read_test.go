package report

import (
	"errors"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestReadTellsKVBenchFromOtherFiles(t *testing.T) {
	for document, want := range map[string]bool{`{"iterations_results": []}`: true, `{"name": "x"}`: false} {
		if _, err := Read(strings.NewReader(document)); errors.Is(err, ErrKVBench) != want {
			t.Errorf("%s: got %v", document, err)
		}
	}
}

func TestReadReturnsTheReadersError(t *testing.T) {
	broken := errors.New("the disk is gone")
	if _, err := Read(iotest.ErrReader(broken)); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestReadOpensWhatPowerShellSaves(t *testing.T) {
	want := fullReport()
	want.Patterns[0].Name = "préfill 预填充 🚀"
	document := strings.ReplaceAll(encode(t, want), "\n", "\r\n")
	for name, saved := range map[string]encoding.Encoding{
		"UTF-8 with a mark": unicode.UTF8BOM,
		"UTF-16LE":          unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":          unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		file, err := saved.NewEncoder().String(document)
		if err != nil {
			t.Fatal(err)
		}
		got, err := Read(strings.NewReader(file))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestReadOpensRunsThatWentWrong(t *testing.T) {
	overBudget, early := fullReport(), fullReport()
	overBudget.Status, overBudget.Error, overBudget.Verification = StatusBudgetFailed, "", Verification{}
	early.Patterns[0].ReleaseLagMs, early.Patterns[0].QueueMs = steady(3, -0.002), steady(3, -0.001)
	for name, r := range map[string]*Report{
		"failed": failedReport(), "interrupted": interruptedReport(), "over budget": overBudget, "clocks apart": early,
	} {
		if _, err := Read(strings.NewReader(encode(t, r))); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestReadRefusesWhatNoRunGives(t *testing.T) {
	claimOK := func(r *Report) {
		r.Status, r.Error, r.Verification, r.Budgets = StatusOK, "", Verification{}, nil
	}
	for want, damage := range map[string]func(r *Report){
		"world_size is 0":                    func(r *Report) { r.WorldSize = 0 },
		"world_size is 1000000000":           func(r *Report) { r.WorldSize = 1e9 },
		"to rank 4, in a world of 4 ranks":   func(r *Report) { r.Patterns[0].Flows[0].Dst = 4 },
		"a flow from rank -1":                func(r *Report) { r.Patterns[0].Flows[0].Src = -1 },
		"two flows from rank 0 to rank 3":    func(r *Report) { r.Patterns[0].Flows[1].Src = 0 },
		"a flow of 0 bytes":                  func(r *Report) { r.Patterns[0].Flows[0].Bytes = 0 },
		"more bytes in its flows":            func(r *Report) { r.Patterns[0].Bytes-- },
		"fewer bytes in its flows":           func(r *Report) { r.Patterns[0].Bytes++ },
		"-1 bytes":                           func(r *Report) { r.Patterns[0].Bytes = -1 },
		"impossible latency from rank 0":     func(r *Report) { r.Patterns[0].Flows[0].LatencyMs = new(-1.0) },
		"impossible bandwidth":               func(r *Report) { r.Patterns[0].BandwidthGBps = new(-1.0) },
		`two patterns are named "prefill_1"`: func(r *Report) { r.Patterns[0].Name = "prefill_1" },
		"sample -2 in latency_ms":            func(r *Report) { r.Patterns[0].LatencyMs = steady(3, -2) },
		"sample 1e+300 in post_ms":           func(r *Report) { r.Patterns[0].PostMs = steady(3, 1e300) },
		"n = 4 and 3 samples in queue_ms":    func(r *Report) { r.Patterns[0].QueueMs.N++ },
		"a min or max":                       func(r *Report) { r.Patterns[0].LatencyMs.Samples[1] *= 2 },
		"a mean or a percentile":             func(r *Report) { r.Patterns[0].LatencyMs.P50 = 0 },
		"lists rank 9":                       func(r *Report) { r.Ranks[0].Rank = 9 },
		"lists rank 3 twice":                 func(r *Report) { r.Ranks[0].Rank = 3 },
		"a mismatch from rank 7":             func(r *Report) { r.Verification.Mismatches[0].Src = 7 },
		"a first contact from rank 7":        func(r *Report) { r.Warmup.FirstContacts[0].Src = 7 },
		"has 1 result for 2 patterns":        func(r *Report) { r.IterationsResults[0] = r.IterationsResults[0][:1] },
		"only one of":                        func(r *Report) { r.IterationsResults[0][0].End = nil },
		"ends before it starts":              func(r *Report) { r.IterationsResults[0][0].End = new(1.0) },
		"[0][0] has an impossible time":      func(r *Report) { r.IterationsResults[0][0].End = new(1e300) },
		"metadata has an impossible time":    func(r *Report) { r.Metadata.Finished = new(-1.0) },
		"iters[0] does not have":             func(r *Report) { r.Metadata.Iterations[0].PatternEnds = nil },
		"iters[0] has an impossible time":    func(r *Report) { r.Metadata.Iterations[0].Start = 1e300 },
		"no such pattern":                    func(r *Report) { r.Budgets[0].Pattern = "gone" },
		`"max_congestion" twice`:             func(r *Report) { r.Budgets[0].Kind = MaxCongestion },
		"a negative count":                   func(r *Report) { r.Verification.BytesChecked = -1 },
		"yet it has mismatches":              func(r *Report) { claimOK(r); r.Verification.MismatchCount = 1 },
		"yet it has an error":                func(r *Report) { claimOK(r); r.Error = "lost" },
		"yet flows missed":                   func(r *Report) { claimOK(r); r.PathCheck = &PathCheck{MissedFlows: 1} },
		"yet a budget was missed":            func(r *Report) { claimOK(r); r.Budgets = fullReport().Budgets },
	} {
		r := fullReport()
		damage(r)
		_, err := Read(strings.NewReader(encode(t, r)))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "the report is damaged") {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}
