package trace

import (
	"strings"
	"testing"
)

func TestRefusals(t *testing.T) {
	const date = "2024-01-02 03:04:05"
	for _, c := range []struct{ content, want string }{
		{"", "t: the trace has no requests"},
		{azureHeader, "t: the trace has no requests"},
		{burstHeader + "1,0,0", "t: every request in the trace has 0 input tokens"},
		{"a,b\n1,2", `t:1: "a,b" does not start a known trace`},
		{"PAR1\x00\x00", "t:1: this is not a text file"},
		{packed(burstSample)[:40], "t: cannot read the trace to its end: unexpected EOF"},
		{"Timestamp,timestamp,ContextTokens", `t:1: columns 1 ("Timestamp") and 2 ("timestamp") mean the same`},
		{"ContextTokens,Request tokens", `t:1: columns 1 ("ContextTokens") and 2 ("Request tokens") mean the same`},
		{"Timestamp (ms),Request tokens\n1,2", `t:1: there is no column Timestamp, but there is "Timestamp (ms)"`},
		{burstHeader + "1,2,3\n\n1,2", `t:4: "1,2" has 2 cells, but the header has 3`},
		{burstHeader + "1,5,2,3", `t:2: "1,5,2,3" has 4 cells, but the header has 3`},
		{burstHeader + "1,\"2,3\n4,5,6", "t:2: the row is not valid CSV"},
		{burstHeader + "1,2,3\n,2,3", `t:3: Timestamp is "": give every request a timestamp`},
		{burstHeader + "#N/A,2,3", `t:2: Timestamp is "#N/A": expected a number of seconds`},
		{burstHeader + "-1,2,3", `t:2: Timestamp is "-1": it cannot be negative`},
		{burstHeader + "1700000000000,2,3", `t:2: Timestamp is "1700000000000": that is over 292 years`},
		{burstHeader + "1,2.5,3", `t:2: Request tokens is "2.5": expected a whole number`},
		{burstHeader + "1,2.000,3", `t:2: Request tokens is "2.000": the mark may be`},
		{burstHeader + "1,2147483648,3", `t:2: Request tokens is "2147483648": a request has at most 2147483647 tokens`},
		{burstHeader + "1,2,\x1b[2J", `t:2: Response tokens is "\x1b[2J": expected a whole number`},
		{semiHeader + "900;1;1\n1,250;1;1", `t:3: Timestamp is "1,250": the mark may be`},
		{semiHeader + "0,5;1;1\n1.250;1;1", `t:3: Timestamp is "1.250": line 2 has "0,5"`},
		{azureHeader + "01/02/2024 03:04:05,1,1", `t:2: TIMESTAMP is "01/02/2024 03:04:05": the order of day and month is not known`},
		{azureHeader + "2023-02-29 03:04:05,1,1", `t:2: TIMESTAMP is "2023-02-29 03:04:05": day out of range`},
		{azureHeader + "0001-01-01 00:00:00,1,1", `t:2: TIMESTAMP is "0001-01-01 00:00:00": the year must be`},
		{azureHeader + "45246.76,1,1", `t:2: TIMESTAMP is "45246.76": expected a date`},
		{azureHeader + date + ",1,1\n" + date + "Z,1,1", `t:3: TIMESTAMP is "` + date + `Z": of this line and line 2 only one has a time zone`},
		{`[{"input_length":1}]`, "t:1: this is a JSON array"},
		{jsonSample + "null", `t:3: "null" is not a JSON object`},
		{jsonSample + `{"input_le`, `t:3: "{\"input_le" is not valid JSON`},
		{jsonSample + `{"input_length":1}`, "t:3: this request has no timestamp, but the one at line 1 has"},
		{`{"input_length":1}` + "\n" + jsonSample, "t:1: this request has no timestamp, but the one at line 2 has"},
		{`{"input_length":-1}`, `t:1: input_length is "-1": it cannot be negative`},
		{`{"input_length":1,"output_length":[1]}`, `t:1: output_length is "[1]": expected a whole number`},
		{`{"input_length":1,"timestamp":"soon"}`, `t:1: timestamp is "soon": expected a number of milliseconds`},
		{`{"input_length":1,"input_length":2}`, `t:1: columns 1 ("input_length") and 2 ("input_length") mean the same`},
		{`{"input_length":1}{"input_length":2}`, `t:1: "{\"input_length\":1}{\"input_length\":2}" is not valid JSON`},
		{`{"input_length":{"n":1}}`, `t:1: input_length is "{...}": expected a whole number`},
		{`{"text_input":"hi"}`, `t:1: the row has no input_length, only "text_input"; text is not tokenized, so add the count, or name its columns with --trace-input-column`},
		{jsonSample + `{"timestamp":1,"input_length":null}`, `t:3: the row has no "input_length"`},
		{jsonSample + `{"timestamp":1}`, `t:3: the row has no "input_length"`},
		{`{"arrival":3,"input_length":1}`, `t:1: there is no column timestamp, but there is "arrival"; name the arrivals with --trace-time-column`},
		{jsonSample + bailianSample, "t:3: this is in Bailian's format, but the rows before it are in Mooncake's"},
		{`{"session_id":1,"input_length":1,"delay":-2}`, `t:1: delay is "-2": it cannot be negative`},
		{`{"session_id":1,"input_length":1,"context_mode":"all"}`, `t:1: context_mode is "all": not one of deltas_without_responses,`},
		{`{"session_id":1,"input_length":1,"context_mode":"deltas_with_responses"}` + "\n" + `{"session_id":1,"input_length":1}`, "t:2: context_mode is deltas_without_responses here, but"},
		{strings.Repeat(`{"session_id":1,"input_length":2000000000}`+"\n", 2), "t:2: with the session's earlier turns, the request has more than"},
		{strings.Repeat(`{"session_id":1,"input_length":1,"delay":9e12}`+"\n", 3), "t:3: the session's delays add up to over 292 years"},
	} {
		if _, _, err := load(t, c.content); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.content, err, c.want)
		}
	}
}

func TestUnreadableFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, want := range map[string]string{
		"gone\n": `gone\n: cannot read the trace: no such file or directory`,
		".":      ".: cannot read the trace: is a directory",
	} {
		if _, _, err := Load(path); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
