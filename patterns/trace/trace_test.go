package trace

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const (
	azureHeader = "TIMESTAMP,ContextTokens,GeneratedTokens\n"
	burstHeader = "Timestamp,Request tokens,Response tokens\n"
	semiHeader  = "Timestamp;Request tokens;Response tokens\n"

	azureSample = azureHeader + "2023-12-31 23:59:59.5000000,1200,7\n2024-01-01 00:00:01.0000001,30,0\n"
	burstSample = "Model,Response tokens,Timestamp,Request tokens\nGPT-4,7,5,1200\n,0,6.5000001,30\n"
	jsonSample  = `{"timestamp": 1700000000000, "input_length": 1200, "output_length": 7, "hash_ids": [0, 1, 2]}
{"output_length": 0, "input_length": 30, "timestamp": 1700000001500.0001}
`
	vidurSample   = "arrived_at,num_prefill_tokens,num_decode_tokens\n2.25,1200,7\n3.7500001,30,0\n"
	bailianSample = `{"chat_id": 4, "parent_chat_id": -1, "timestamp": 8.125, "input_length": 1200, "output_length": 7, "turn": 1}
{"chat_id": 9, "parent_chat_id": 4, "timestamp": 9.6250001, "input_length": 30, "output_length": 0, "turn": 2}
`
)

func load(t *testing.T, content string) ([]Request, []string, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("t", []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load("t")
}

// read is Read of one nameless file.
func read(source io.Reader, options Options) (Trace, []string, error) {
	if err := options.validate(); err != nil {
		return Trace{}, nil, err
	}
	found := rows{options: options}
	err := found.read(source)
	if err == nil {
		err = found.finish()
	}
	return found.Trace, found.notes.lines(), err
}

func packed(content string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return b.String()
}

func inUTF16(order unicode.Endianness) func(string) string {
	return func(s string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
		return encoded
	}
}

func TestFormatsHoweverSaved(t *testing.T) {
	savings := map[string]func(string) string{
		"plain":            strings.Clone,
		"upper case":       strings.ToUpper,
		"lower case":       strings.ToLower,
		"no last line end": strings.TrimSpace,
		"gzip":             packed,
		"BOM":              func(s string) string { return "\ufeff" + s },
		"CRLF":             strings.NewReplacer("\n", "\r\n").Replace,
		"CR":               strings.NewReplacer("\n", "\r").Replace,
		"CRCRLF":           strings.NewReplacer("\n", "\r\r\n").Replace,
		"padding":          strings.NewReplacer(",", " , ").Replace,
		"UTF-16LE":         inUTF16(unicode.LittleEndian),
		"UTF-16BE":         inUTF16(unicode.BigEndian),
	}
	for format, sample := range map[string]string{"Azure": azureSample, "BurstGPT": burstSample, "Mooncake": jsonSample, "Bailian": bailianSample, "Vidur": vidurSample} {
		first := strings.Count(sample, "\n") - 1
		want := []Request{{0, 1200, 7, first}, {1500000100, 30, 0, first + 1}}
		for name, save := range savings {
			got, notes, err := read(iotest.OneByteReader(strings.NewReader(save(sample))), Options{})
			if err != nil || len(notes) > 0 || !slices.Equal(got.Requests, want) {
				t.Errorf("%s, %s: got %v, %q, %v; want %v", format, name, got, notes, err, want)
			}
		}
	}
}

func TestRead(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		content string
		want    []Request
		notes   []string
	}{
		"time zones": {
			content: azureHeader + "2024-05-10 00:00:00.009930+00:00,1,2\n2024-05-10 02:00:01+02:00,3,4\n2024-05-10T00:00:02Z,5,6\n",
			want:    []Request{{0, 1, 2, 2}, {990070 * time.Microsecond, 3, 4, 3}, {1990070 * time.Microsecond, 5, 6, 4}},
		},
		"decimal commas": {
			content: semiHeader + "1,250;374,0;2\n1,5;3;4\n",
			want:    []Request{{0, 374, 2, 2}, {250 * ms, 3, 4, 3}},
		},
		"tabs with an empty cell": {
			content: "Timestamp\tSession ID\tRequest tokens\tResponse tokens\n7.0\t\t1e3\t2\n",
			want:    []Request{{0, 1000, 2, 2}},
		},
		"quotes, gaps and joined files": {
			content: "\n\"Timestamp\",Note,Request tokens,Response tokens\n\"1\",\"a,\nb\",\"2\",3\n\n,,,\n# later\n\ufeffTimestamp,Note,Request tokens,Response tokens\n2,,4,5,\n",
			want:    []Request{{0, 2, 3, 3}, {time.Second, 4, 5, 9}},
		},
		"Mooncake as a table": {
			content: "timestamp,input_length,output_length\n0,1,2\n30,3,4\n",
			want:    []Request{{0, 1, 2, 2}, {30 * ms, 3, 4, 3}},
		},
		"unsorted, with failures": {
			content: burstHeader + "1,0,0\n9,1,1\n4,2,0\n4,3,3\n",
			want:    []Request{{0, 2, 0, 4}, {0, 3, 3, 5}, {5 * time.Second, 1, 1, 3}},
			notes: []string{
				"t: left out 1 request (first at line 2) with 0 input tokens, as failed requests have",
				"t: sorted the trace by time, as it has 1 request (first at line 4) earlier than the row above",
			},
		},
		"a title and one column": {
			content: "May\nContextTokens\n5\n",
			want:    []Request{{0, 5, 0, 3}},
			notes: []string{
				"t: took 0 output tokens for 1 request (first at line 3) with no count of them",
				`t: skipped the text above the header at line 2, from "May" on`,
				"t: the trace has no timestamps, so every request arrives at 0",
			},
		},
		"AIPerf turns": {
			content: "// turns\n" + `{"session_id":"a","input_length":"5"}` + "\n\n" + `{"session_id":"a","delay":9,"timestamp":null,"input_length":6,"output_length":1}`,
			want:    []Request{{0, 5, 0, 2}, {9 * ms, 11, 1, 4}},
			notes: []string{
				"t: took 0 output tokens for 1 request (first at line 2) with no count of them",
				"t: started 1 request (first at line 4) at the previous turn's arrival plus any delay, since the trace does not say when a reply ended",
				"t: added the session's earlier turns to 1 request (first at line 4), as AIPerf does; if input_length already counts them, give --trace-whole-prompts",
				"t: the trace has no timestamps, so every session starts at 0",
			},
		},
		"Vidur's lengths alone": {
			content: "num_prefill_tokens,num_decode_tokens,num_total_tokens,pd_ratio\n30,10,40,3.0\n",
			want:    []Request{{0, 30, 10, 2}},
			notes:   []string{"t: the trace has no timestamps, so every request arrives at 0"},
		},
		"BurstGPT's sessions, which are whole prompts": {
			content: "Timestamp,Session ID,Request tokens,Response tokens\n1,a,10,5\n2,a,20,5\n",
			want:    []Request{{0, 10, 5, 2}, {time.Second, 20, 5, 3}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, notes, err := load(t, c.content)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.want, got) + cmp.Diff(c.notes, notes); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestArrivalsAreExactInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	start := time.Date(2024, 2, 28, 23, 0, 0, 0, time.UTC)
	for range 20 {
		const step = 1234567 * 700 * time.Nanosecond
		azure, burst, mooncake := azureHeader, burstHeader, "\n"
		want := make([]Request, 1+random.IntN(100))
		for row, i := range random.Perm(len(want)) {
			want[i] = Request{time.Duration(i) * step, 1 + random.IntN(1e6), random.IntN(1e4), row + 2}
			at, in, out := start.Add(want[i].Arrival), want[i].InputTokens, want[i].OutputTokens
			azure += fmt.Sprintf("%s,%d,%d\n", at.Format("2006-01-02 15:04:05.0000000"), in, out)
			burst += fmt.Sprintf("%d.%09d,%d,%d\n", at.Unix(), at.Nanosecond(), in, out)
			mooncake += fmt.Sprintf(`{"timestamp":%d.%06d,"input_length":%d,"output_length":%d}`+"\n", at.UnixMilli(), at.Nanosecond()%1e6, in, out)
		}
		for _, content := range []string{azure, burst, mooncake} {
			if got, _, err := read(strings.NewReader(content), Options{}); err != nil || !slices.Equal(got.Requests, want) {
				t.Fatalf("%s\ngot %v, %v\nwant %v", content, got, err, want)
			}
		}
	}
}

func TestPublishedTraces(t *testing.T) {
	for name, want := range map[string][2]Request{
		"azure2023_conv.csv":          {{0, 374, 44, 2}, {61263537 * time.Microsecond, 1143, 409, 201}},
		"mooncake_conversation.jsonl": {{0, 6758, 500, 1}, {72 * time.Second, 19978, 448, 200}},
	} {
		path := filepath.Join("..", "..", "..", "shared", "data", "traces", name)
		if _, err := os.Stat(path); err != nil {
			t.Skipf("the published traces are absent: %v", err)
		}
		got, notes, err := Load(path)
		if err != nil || len(notes) > 0 || len(got) != 200 {
			t.Fatalf("%s: %d requests, %q, %v", name, len(got), notes, err)
		}
		if ends := [2]Request{got[0], got[199]}; ends != want {
			t.Errorf("%s: got %v, want %v", name, ends, want)
		}
	}
}

func TestSharedCases(t *testing.T) {
	const ms = time.Millisecond
	folder := filepath.Join("..", "..", "..", "shared", "cases", "traces")
	if _, err := os.Stat(folder); err != nil {
		t.Skipf("the cases are absent: %v", err)
	}
	for name, want := range map[string]Trace{
		"aiperf-sessions.jsonl":    {Requests: []Request{{0, 1000, 100, 1}, {500 * ms, 600, 10, 3}, {2000 * ms, 1300, 50, 2}, {3000 * ms, 1650, 20, 4}}},
		"aiperf-delays-only.jsonl": {Requests: []Request{{0, 1000, 100, 1}, {2000 * ms, 1300, 50, 2}, {3000 * ms, 1650, 20, 3}}},
		"vidur.csv":                {Requests: []Request{{0, 400, 20, 2}, {1500 * ms, 900, 30, 3}}},
		"dynamo.jsonl": {
			Requests: []Request{{0, 1024, 64, 2}, {400 * ms, 512, 8, 1}},
			Served:   []Served{{Worker{0, 0}, Worker{0, 0}, 45 * ms}, {Worker{1, 0}, Worker{0, 0}, 20 * ms}},
		},
	} {
		got, _, err := Read([]string{filepath.Join(folder, name)}, Options{})
		if err != nil {
			t.Fatal(err)
		}
		expectEqual(t, name, got, want)
	}
	got, _, err := Read([]string{filepath.Join(folder, "shared-prefix.jsonl")}, Options{Prefixes: true})
	if err != nil {
		t.Fatal(err)
	}
	expectEqual(t, "shared-prefix.jsonl", reusable(got), []int{0, 2048})
}
