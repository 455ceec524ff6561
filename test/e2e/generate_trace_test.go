package e2e

import (
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestGenerateReadsTracesAsItsFlagsSay(t *testing.T) {
	const ms = time.Millisecond
	folder := t.TempDir()
	save := func(name, contents string) string { return saveText(t, filepath.Join(folder, name), contents) }
	first, second := save("log.0.csv", "at,in,out\n1000,3,1\n"), save("log.1.csv", "at,in,out\n251000,5,1\n")
	turns := save("turns.jsonl", `{"session_id":"x","input_length":3,"output_length":1}
{"session_id":"x","delay":250,"input_length":5,"output_length":1}`)
	const columns = "--trace-input-column in --trace-output-column out --trace-time-column at "
	type request struct {
		start  time.Duration
		tokens int64
	}
	for flags, want := range map[string][]request{
		columns + "--trace-time-unit us --trace " + second + " --trace " + first: {{0, 3}, {250 * ms, 5}},
		columns + "--trace-time-unit us --trace " + folder + "/log.*.csv":        {{0, 3}, {250 * ms, 5}},
		"--trace-whole-prompts --trace " + turns:                                 {{0, 3}, {250 * ms, 5}},
		"--repeat-trace --num-user-requests 3 --trace " + turns:                  {{0, 3}, {250 * ms, 9}, {500 * ms, 3}},
	} {
		var got []request
		for _, p := range loadWorkload(t, generated(t, twoRankDeployment+flags)).Patterns {
			got = append(got, request{p.Start, p.Matrix.Bytes() / 131_072})
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", flags, got, want)
		}
	}
	for flags, want := range map[string]string{
		columns + "--trace " + first:                 first + `:2: at is "1000": the unit of this time is not known`,
		"--trace " + first:                           "--trace-input-column",
		"--trace " + folder + "/none.*":              "none.*: cannot read the trace: no such file",
		"--num-user-requests 3 --trace " + turns:     "add --repeat-trace",
		"--trace-hash-tokens 64 --trace " + turns:    "no effect without --decode-cache",
		"--trace-time-unit minutes --trace " + turns: "not one of s, ms, us, ns",
		"--repeat-trace --num-user-requests 3":       "--repeat-trace needs --trace",
	} {
		empty := t.TempDir()
		startGenerate(t, filepath.Join(empty, "out"), twoRankDeployment+flags).exits(2, want)
		expectFolder(t, empty)
	}
}
