package report

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func checkGolden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s (-want +got; -update rewrites it):\n%s", path, diff)
	}
}

func table(t *testing.T, r *Report) string {
	t.Helper()
	var b strings.Builder
	if err := r.WriteTable(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func singleReport() *Report {
	r := passedReport()
	r.Mode, r.Baseline, r.Transport = Single, BaselineSenderAlone, "ucx"
	incast := measuredPattern("incast", 96<<20, 3, 2100, 700, 0)
	incast.DstMemory = "cuda"
	incast.LatencyMs = steady(100, 2100)
	incast.LatencyMs.P99 = 2340
	r.Patterns = []Pattern{incast}
	r.Environment.Iters, r.IterationsResults = 100, make([][]KVBenchResult, 100)
	r.Received = []Received{
		{Pattern: "incast", Src: 0, Dst: 3, Bytes: 32 << 20, Head: "00ff10ab00ff10ab00ff10ab00ff10ab"},
		{Pattern: "incast", Src: 1, Dst: 3, Bytes: 2, Head: "c0de"},
	}
	return r
}

func corruptReport() *Report {
	r := passedReport()
	r.Status, r.Patterns = StatusVerifyFailed, r.Patterns[:2]
	r.Verification.MismatchCount = 40
	for i := range 8 {
		r.Verification.Mismatches = append(r.Verification.Mismatches, Mismatch{
			Pattern: "prefill_0", Phase: PhaseWorkload, Iteration: i, Src: 1, Dst: 3,
			Offset: int64(i) << 10, PastEnd: i == 1, Want: 0xab, Got: 0x0a,
		})
	}
	return r
}

func awkwardNamesReport() *Report {
	r := passedReport()
	r.Patterns = nil
	for _, name := range []string{
		"プリフィル", "cafe\u0301", "red\x1b[31m\nline", "bad\xffbyte\u202e",
		"a_very_long_name_that_differs_only_at_its_end_17", strings.Repeat("転送", 20),
	} {
		r.Patterns = append(r.Patterns, measuredPattern(name, 1<<20, 1, 2, 1, 1))
	}
	return r
}

func TestTableGolden(t *testing.T) {
	for name, r := range map[string]*Report{
		"passed":          passedReport(),
		"single":          singleReport(),
		"corrupt":         corruptReport(),
		"interrupted":     interruptedReport(),
		"failed":          failedReport(),
		"names":           awkwardNamesReport(),
		"many":            manyPatterns(1000, 4),
		"many_no_overlap": manyPatterns(41, 99),
	} {
		checkGolden(t, name+".txt", table(t, r))
	}
}

func TestTableSays(t *testing.T) {
	for name, c := range map[string]struct {
		change       func(*Report)
		want, absent string
	}{
		"no p99 from 99 samples": {func(r *Report) { r.Patterns[0].LatencyMs = steady(99, 1) }, "P50", "P99"},
		"p99 from 100 samples":   {func(r *Report) { r.Patterns[0].LatencyMs = steady(100, 1) }, "P99", "FAILED"},
		"verification off":       {func(r *Report) { r.Verification = Verification{} }, "was off", "passed"},
		"nothing checked":        {func(r *Report) { r.Verification.BytesChecked = 0 }, "nothing was checked", "passed"},
		"a quarter checked":      {func(r *Report) { r.Verification.BytesChecked /= 4 }, "4 GiB of 16 GiB checked (25.0%)", "all 16"},
		"one byte unchecked":     {func(r *Report) { r.Verification.BytesChecked-- }, "(99.9%)", "100"},
		"no mismatch listed":     {func(r *Report) { r.Status = StatusVerifyFailed }, "Verification FAILED", "passed"},
		"failure with no reason": {func(r *Report) { r.Status = StatusFailed }, "Run FAILED.", "passed"},
		"no traffic":             {func(r *Report) { r.Patterns = r.Patterns[4:] }, "no pattern has traffic", "PATTERN"},
		"warnings stay out":      {func(r *Report) { r.Warnings = []Warning{{"gpu-shared", "gpu-shared"}} }, "passed", "gpu-shared"},
		"40 patterns in full":    {func(r *Report) { *r = *manyPatterns(40, 2) }, "matrix_1 ", "left out"},
		"one sender is no crowd": {func(r *Report) { *r = *singleReport(); r.Patterns[0].NumSenders = 1 }, "(3.00x)", " 3.00x"},
		"many, isolated only": {func(r *Report) {
			*r = *interruptedReport()
			r.Patterns = append(r.Patterns, make([]Pattern, 50)...)
		}, "54 more patterns are left out", "Most congested"},
	} {
		r := passedReport()
		c.change(r)
		if got := table(t, r); !strings.Contains(got, c.want) || strings.Contains(got, c.absent) {
			t.Errorf("%s: want %q and no %q in:\n%s", name, c.want, c.absent, got)
		}
	}
}

func TestTableKeepsTextAsText(t *testing.T) {
	withText := func(text string) *Report {
		r := fullReport()
		r.Mode, r.Transport, r.Error = Mode(text), text, text
		r.Patterns[0].Name, r.Patterns[0].SrcMemory = text, text
		r.Verification.Mismatches[0].Pattern, r.Verification.Mismatches[0].Phase = text, Phase(text)
		r.Budgets[1].Pattern, r.Budgets[1].Kind = text, BudgetKind(text)
		r.Received[0].Pattern, r.Received[0].Head = text, text
		return r
	}
	plain, got := table(t, withText("x")), table(t, withText("\x1b[2J\r\n\t\a\u009b\x9b\u202e\u2028"))
	unsafe := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	if !utf8.ValidString(got) || strings.ContainsFunc(got, unsafe) || strings.Count(got, "\n") != strings.Count(plain, "\n") {
		t.Errorf("control text got through: %q", got)
	}
}
