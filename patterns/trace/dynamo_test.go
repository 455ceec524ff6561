package trace

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func dynamoRow(request string) string {
	return `{"schema":"dynamo.request.trace.v1","event_type":"request_end","request":{` + request + "}}\n"
}

func wrapped(row string) string {
	return `{"timestamp":3,"event":` + strings.TrimSpace(row) + "}\n"
}

func routedRow(received int, prefill, decode uint64) string {
	return dynamoRow(fmt.Sprintf(`"request_id":"r%d","request_received_ms":%[1]d,"input_tokens":10,"output_tokens":1,`+
		`"worker":{"prefill_worker_id":%d,"decode_worker_id":%d}`, received, prefill, decode))
}

const toolEvent = `{"schema":"dynamo.request.trace.v1","event_type":"tool_end","tool":{"output_tokens":4}}` + "\n"

// The two prefill workers' ids are equal as float64.
var dynamoSample = wrapped(toolEvent) +
	wrapped(dynamoRow(`"request_id":"b","request_received_ms":1800000000250,"input_tokens":130,"output_tokens":3,"prefill_time_ms":12.5,`+
		`"worker":{"prefill_worker_id":7587890000000000001,"prefill_dp_rank":3,"decode_worker_id":5,"decode_dp_rank":0},`+
		`"replay":{"trace_block_size":64,"input_length":130,"input_sequence_hashes":[18446744073709551615,2,3]}`)) +
	wrapped(dynamoRow(`"request_id":"a","request_received_ms":1800000000000,"input_tokens":64,"output_tokens":90,"prefill_time_ms":7.0,`+
		`"worker":{"prefill_worker_id":7587890000000000002,"decode_worker_id":5,"decode_dp_rank":1},`+
		`"replay":{"trace_block_size":64,"input_length":64,"input_sequence_hashes":[18446744073709551615]}`)) +
	dynamoRow(`"request_id":"c","request_received_ms":1800000001000,"output_tokens":2,`+
		`"replay":{"trace_block_size":64,"input_length":128,"input_sequence_hashes":[18446744073709551615,2]}`)

var noWorker = Worker{-1, -1}

func TestDynamo(t *testing.T) {
	const ms = time.Millisecond
	half := len(dynamoSample) / 2
	for name, content := range map[string]string{
		"plain":        dynamoSample,
		"gzip members": packed(dynamoSample[:half]) + packed("") + packed(dynamoSample[half:]),
		"Windows":      "\ufeff" + strings.ReplaceAll(dynamoSample, "\n", "\r\n") + "\r\n",
	} {
		got, notes, err := read(strings.NewReader(content), Options{Prefixes: true})
		if err != nil {
			t.Fatal(name, err)
		}
		expectEqual(t, name, got.Requests, []Request{{0, 64, 90, 3}, {250 * ms, 130, 3, 2}, {time.Second, 128, 2, 4}})
		expectEqual(t, name, got.Served, []Served{
			{Worker{1, -1}, Worker{0, 1}, 7 * ms}, {Worker{0, 3}, Worker{0, 0}, 12500 * time.Microsecond}, {noWorker, noWorker, 0},
		})
		expectEqual(t, name, ends(got), [][]int{{64}, {64, 128, 130}, {64, 128}})
		expectEqual(t, name, reusable(got), []int{0, 64, 128})
		expectEqual(t, name, notes, []string{"skipped 1 event other than request_end"})
	}
	first := mustRead(t, dynamoSample, Options{Count: 1})
	expectEqual(t, "the first request", first.Served, []Served{{Worker{1, -1}, Worker{0, 1}, 7 * ms}})
}

func TestDynamoRequestsThatMovedNoCache(t *testing.T) {
	for name, c := range map[string]struct {
		content string
		lines   []int
		served  []Served
		notes   []string
	}{
		"failed and incomplete": {
			content: dynamoRow(`"input_tokens":5`) + dynamoRow(`"request_received_ms":1`) +
				dynamoRow(`"request_received_ms":2,"input_tokens":5,"output_tokens":0,"worker":{"prefill_worker_id":1}`) +
				strings.Replace(routedRow(3, 2, 9), `"output_tokens":1`, `"output_tokens":0`, 1),
			lines: []int{4}, served: []Served{{Worker{0, -1}, Worker{0, -1}, 0}},
			notes: []string{
				"left out 2 requests (first at line 1) with no request_received_ms or no input length",
				"left out 1 request (first at line 3) with 0 output tokens and no decode worker, as failed requests have",
			},
		},
		"prefilled by a decode worker": {
			content: routedRow(1, 4, 4) + routedRow(2, 8, 6) + routedRow(3, 7, 6),
			lines:   []int{2, 3}, served: []Served{{Worker{1, -1}, Worker{0, -1}, 0}, {Worker{0, -1}, Worker{0, -1}, 0}},
			notes: []string{"left out 1 request (first at line 1) with one worker for both prefill and decode, which moves no cache"},
		},
		"not disaggregated": {
			content: routedRow(1, 4, 4),
			lines:   []int{1}, served: []Served{{Worker{0, -1}, Worker{0, -1}, 0}},
			notes: []string{"the trace has 1 request (first at line 1) with one worker for both prefill and decode, and none with two; they are replayed as transfers"},
		},
		"no routing, and two models": {
			content: dynamoRow(`"model":"a","request_received_ms":1,"input_tokens":5,"output_tokens":1`) +
				dynamoRow(`"model":"b","request_received_ms":1,"input_tokens":5,"output_tokens":1`),
			lines: []int{1, 2},
			notes: []string{"the trace has 1 request (first at line 2) for another model than its first; all are sized alike"},
		},
	} {
		got, notes, err := read(strings.NewReader(c.content), Options{})
		if err != nil {
			t.Fatal(name, err)
		}
		var lines []int
		for _, r := range got.Requests {
			lines = append(lines, r.Line)
		}
		expectEqual(t, name, lines, c.lines)
		expectEqual(t, name, got.Served, c.served)
		expectEqual(t, name, notes, c.notes)
	}
}

func TestSeveralFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"0.gz": packed(routedRow(500, 9, 1)), "1.gz": packed(toolEvent + dynamoRow("") + routedRow(200, 8, 1)), "empty": "",
		"copy": routedRow(500, 9, 1), "timed": jsonSample, "untimed": `{"input_length":1}`,
		"zoned": azureHeader + "2024-01-01 00:00:00Z,1,1", "local": azureSample,
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got, notes, err := Read([]string{"0.gz", "1.gz", "empty"}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	expectEqual(t, "trace", got, Trace{
		Requests: []Request{{0, 10, 1, 3}, {300 * time.Millisecond, 10, 1, 1}},
		Served:   []Served{{Worker{0, -1}, Worker{0, -1}, 0}, {Worker{1, -1}, Worker{0, -1}, 0}},
	})
	expectEqual(t, "note", notes[0], "0.gz and 2 more files: left out 1 request (first at line 2 of 1.gz) with no request_received_ms or no input length")
	for files, want := range map[string]string{
		"":              "a trace needs at least one file",
		"0.gz ./0.gz":   "./0.gz: the file is given twice",
		"0.gz copy":     `copy:1: request_id is "r500": line 1 of 0.gz has the same request`,
		"0.gz timed":    "timed:1: this is in Mooncake's format, but the rows before it are in Dynamo's",
		"timed untimed": "untimed:1: this request has no timestamp, but the one at line 1 of timed has",
		"untimed timed": "timed:1: this request has a timestamp, but the one at line 1 of untimed has none",
		"zoned local":   `local:2: TIMESTAMP is "2023-12-31 23:59:59.5000000": of this line and line 2 of zoned only one has a time zone`,
	} {
		if _, _, err := Read(strings.Fields(files), Options{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", files, err, want)
		}
	}
}
