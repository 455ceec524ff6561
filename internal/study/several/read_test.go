package several

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestEachKindOpensHoweverItWasSaved(t *testing.T) {
	for name, document := range map[string]string{"run": runJSON(t), "KVBench": kvbenchJSON, "sweep": sweepJSON, "capacity": capacityJSON(10, 100)} {
		want := written(t, new(Set).addJSON(t, name, document).SideBySide().CSV)
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(document)
		must(t, err)
		for _, saved := range []string{"\ufeff" + document, strings.ReplaceAll(document, "\n", "\r\n"), wide} {
			if got := written(t, new(Set).addJSON(t, name, saved).SideBySide().CSV); got != want {
				t.Errorf("%s, saved as %.20q, gave\n%s\nwant\n%s", name, saved, got, want)
			}
		}
		for reason, broken := range map[string]string{"is truncated": document[:len(document)/2], "more text after": document + document} {
			if _, err := Read(name, strings.NewReader(broken)); err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s gave %v, want %q", name, err, reason)
			}
		}
	}
}

func TestADamagedResultGetsTheReasonOfItsKind(t *testing.T) {
	for reason, document := range map[string]string{
		"KVBench's results give pattern 0 a latency of -4": strings.Replace(kvbenchJSON, `"latency": 4`, `"latency": -4`, 1),
		"the sweep has schema 2":                           strings.Replace(sweepJSON, `"schema_version": 1`, `"schema_version": 2`, 1),
		"the capacity result is damaged":                   strings.Replace(capacityJSON(10, 100), "max_rate_rps", "other", 1),
		"not a ctperf report":                              `{"name": "package"}`,
	} {
		if _, err := Read("file", strings.NewReader(document)); err == nil || !strings.HasPrefix(err.Error(), reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
	}
}

func TestKVBenchAloneShowsWhatItMeasured(t *testing.T) {
	result, err := Read("results.json", strings.NewReader(kvbenchJSON))
	must(t, err)
	says(t, result.Alone, "2 patterns, 2 iterations", "Total max Isolated pattern_0 1 MiB 2 6.00 ms 8.00 ms 1.50 ms pattern_1 0 B 0 - - -",
		"median total latency of 6.00 ms, and at most 8.00 ms, over 2 samples")
	hasColumn(t, result.Alone, "isolated_latency_ms", "1.5", "")
	hasColumn(t, result.Alone, "storage_read_latency_p50_ms", "", "")
}
