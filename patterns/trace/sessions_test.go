package trace

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const sessionSample = `{"session_id":"x","timestamp":100,"input_length":700,"output_length":40,"hash_ids":[7,8]}
{"session_id":"x","delay":1500.5,"input_length":60,"output_length":9,"hash_ids":[20]}
{"session_id":"y","timestamp":350,"input_length":520,"output_length":3,"hash_ids":[7,9]}
{"session_id":"x","delay":250,"input_length":11,"output_length":5,"hash_ids":[21]}
`

func mustRead(t *testing.T, content string, options Options) Trace {
	t.Helper()
	got, _, err := read(strings.NewReader(content), options)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func expectEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestSessions(t *testing.T) {
	const ms, half = time.Millisecond, 500 * time.Microsecond
	withMode := func(mode contextMode) string {
		return strings.ReplaceAll(sessionSample, "{", `{"context_mode":"`+string(mode)+`",`)
	}
	withLaterTurns := func(second, third int) []Request {
		return []Request{{0, 700, 40, 1}, {250 * ms, 520, 3, 3}, {1500*ms + half, second, 9, 2}, {1750*ms + half, third, 5, 4}}
	}
	for name, c := range map[string]struct {
		content string
		options Options
		want    []Request
	}{
		"new tokens":                  {sessionSample, Options{}, withLaterTurns(800, 820)},
		"new tokens, stated":          {withMode(newTokens), Options{}, withLaterTurns(800, 820)},
		"replies in the rows":         {withMode(newTokensAndReply), Options{}, withLaterTurns(760, 771)},
		"whole prompts":               {withMode(wholePrompts), Options{}, withLaterTurns(60, 11)},
		"whole prompts, by an option": {sessionSample, Options{WholePrompts: true}, withLaterTurns(60, 11)},
		"as a table": {
			content: "session_id,timestamp,delay,input_length,output_length\nx,5,,10,1\n,6,,7,1\nx,,2,20,1\n,8,,7,1\n",
			want:    []Request{{0, 10, 1, 2}, {ms, 7, 1, 3}, {2 * ms, 31, 1, 4}, {3 * ms, 7, 1, 5}},
		},
		"a timestamp comes before a delay, but after the previous turn": {
			content: "session_id,timestamp,delay,input_length,output_length\nx,5,50,1,0\nx,9,50,1,0\nx,6,,1,0\nx,,,0,0\n",
			want:    []Request{{0, 1, 0, 2}, {4 * ms, 2, 0, 3}, {4 * ms, 3, 0, 4}, {4 * ms, 3, 0, 5}},
		},
		"a failed first turn": {
			content: "session_id,timestamp,delay,input_length,output_length\ny,0,,4,0\nx,5,,0,9\nx,,2,3,0\n",
			want:    []Request{{0, 4, 0, 2}, {7 * ms, 3, 0, 4}},
		},
	} {
		expectEqual(t, name, mustRead(t, c.content, c.options), Trace{Requests: c.want})
	}
}
