package report_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/reporttest"
)

func encode(t *testing.T, r *report.Report) string {
	t.Helper()
	var b strings.Builder
	if err := r.WriteJSON(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestJSONGolden(t *testing.T) {
	reporttest.CheckGolden(t, "full.json", encode(t, reporttest.Full()))
	reporttest.CheckGolden(t, "failed.json", encode(t, reporttest.Failed()))
}

func TestJSONRoundTrip(t *testing.T) {
	got, err := report.Read(strings.NewReader(encode(t, reporttest.Full())))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(reporttest.Full(), got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWriteJSONLeavesTheReportAlone(t *testing.T) {
	r := reporttest.Passed()
	encode(t, r)
	if diff := cmp.Diff(reporttest.Passed(), r); diff != "" {
		t.Errorf("(-before +after):\n%s", diff)
	}
}

func TestWriteJSONWritesNothingForANonFiniteFigure(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		r := reporttest.Passed()
		r.Patterns[1].BandwidthGBps = &bad
		var b bytes.Buffer
		if err := r.WriteJSON(&b); err == nil || b.Len() > 0 {
			t.Errorf("with %v: wrote %d bytes, error %v", bad, b.Len(), err)
		}
	}
}

func TestWriteErrorsAreReturned(t *testing.T) {
	_, closed := io.Pipe()
	_ = closed.Close()
	if err := reporttest.Passed().WriteJSON(closed); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestReadRefuses(t *testing.T) {
	const head = `{"schema_version": 1, "mode": "single", "status": "ok"`
	for name, c := range map[string]struct{ input, want string }{
		"empty":         {" \n", "is empty"},
		"text":          {"iters: 5\n", "bad JSON at byte 1"},
		"array":         {"[1]", "a JSON array, not an object"},
		"null":          {"null", "no schema_version"},
		"foreign":       {`{"name": "x"}`, "no schema_version"},
		"KVBench":       {`{"iterations_results": [], "metadata": {}}`, "KVBench's results"},
		"version 0":     {`{"schema_version": 0}`, "schema_version is 0"},
		"version text":  {`{"schema_version": "1"}`, "schema_version cannot be a JSON string"},
		"newer":         {`{"schema_version": 2, "patterns": "reshaped"}`, "version 2, and this ctperf reads up to 1"},
		"no mode":       {`{"schema_version": 1}`, `mode is ""`},
		"no status":     {`{"schema_version": 1, "mode": "single"}`, `status is ""`},
		"no patterns":   {head + `}`, "no list of patterns"},
		"wrong type":    {head + `, "patterns": [{"bytes": "1M"}]}`, "patterns.bytes cannot be a JSON string"},
		"hollow stat":   {head + `, "patterns": [{"name": "a", "latency_ms": {}}]}`, `pattern "a" has n = 0`},
		"lost samples":  {head + `, "patterns": [{"post_ms": {"n": 2, "samples": [1]}}]}`, "n = 2 and 1 samples"},
		"two documents": {head + `, "patterns": []} {}`, "after top-level value"},
	} {
		if _, err := report.Read(strings.NewReader(c.input)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got error %v, want %q in it", name, err, c.want)
		}
	}
}

func TestReadNoticesEveryTruncation(t *testing.T) {
	document := strings.TrimSpace(encode(t, reporttest.Full()))
	for n := 1; n < len(document); n++ {
		if _, err := report.Read(strings.NewReader(document[:n])); err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Fatalf("cut at byte %d: got %v", n, err)
		}
	}
}

func TestReadIgnoresAddedFields(t *testing.T) {
	if _, err := report.Read(strings.NewReader(withAddedFields(encode(t, reporttest.Interrupted())))); err != nil {
		t.Error(err)
	}
}

// withAddedFields puts an unknown field in every object that has a field.
func withAddedFields(document string) string {
	return strings.NewReplacer(`{"`, `{"added":1,"`, "{\n", "{\"added\":1,\n").Replace(document)
}
