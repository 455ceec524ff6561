package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unicode"
)

const hostileNamesConfig = `
iters: 2
isolation_iters: 1
warmup_iters: 0
traffic_patterns:
- {name: "=1+1", mem_type: cpu, matrix: [[0, 4K], [0, 0]], metadata: {note: "\e]0;x\a\u009b\u202e</script><b>"}}
- {name: "ESCAPE\"}BREAK</script><b>", mem_type: cpu, matrix: [[0, 0], [4K, 0]]}
- {name: idle, mem_type: cpu, matrix: [[0, 0], [0, 0]]}
`

// savedResult is a real run's, with the control characters that a config's
// names may not have put in afterwards.
func savedResult(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "result.json")
	ctperf(t, "sequential", config(t, hostileNamesConfig), "--json-output-path", path).exits(0)
	edited := strings.NewReplacer("ESCAPE", `\u001b[2J`, "BREAK", `\n`).Replace(fileText(t, path))
	must(t, os.WriteFile(path, []byte(edited), 0o600))
	return path
}

// reportFromStdin runs the command with a file as its standard input.
func reportFromStdin(t *testing.T, path string, args ...string) *process {
	t.Helper()
	return startProgram(t, []string{"RESULT=" + path}, append([]string{"sh", "-c", `exec "$@" < "$RESULT"`, "sh", self(t), "report", "-"}, args...)...)
}

func TestReportCommandWritesEachFormat(t *testing.T) {
	result := savedResult(t)
	for _, c := range []struct{ format, file, want string }{
		{"text", "out.txt", `\x1b[2J"}\n</script><b>`},
		{"html", "out.HTML", "</html>"},
		{"csv", "out.csv", "\n'=1+1,ok,4096,1,2,"},
		{"trace", "out.trace.json", `"name":"rank 1: whole patterns"`},
		{"prometheus", "out.prom", `ctperf_pattern_latency_seconds_count{pattern="\\x1b[2J\"}\\n</script><b>"} 2`},
	} {
		printed := ctperf(t, "report", result, "--format", c.format).exits(0).stdout.String()
		if !strings.Contains(printed, c.want) {
			t.Errorf("%s lacks %q:\n%.3000s", c.format, c.want, printed)
		}
		if at := strings.IndexFunc(printed, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' && r != '\t' }); at >= 0 {
			t.Errorf("%s has a control character: %.40q", c.format, printed[at:])
		}
		if c.format == "html" && strings.Contains(printed, "</script><b>") {
			t.Error("a name became markup")
		}
		output := filepath.Join(t.TempDir(), c.file)
		if run := reportFromStdin(t, result, "--output", output).exits(0); run.stdout.String() != "" || fileText(t, output) != printed {
			t.Errorf("%s, from stdin, is not the %s that was printed", c.file, c.format)
		}
	}
}

func TestReportCommandLetsFormatBeatTheExtension(t *testing.T) {
	output := filepath.Join(t.TempDir(), "out.html")
	ctperf(t, "report", savedResult(t), "--format", "csv", "--output", output).exits(0)
	if got := fileText(t, output); !strings.HasPrefix(got, "name,status,") {
		t.Errorf("got %.100q", got)
	}
}

func TestReportCommandRepeatsTheRunsTableAndWarnings(t *testing.T) {
	result := filepath.Join(t.TempDir(), "result.json")
	run := ctperf(t, "sequential", config(t, tightBudget+hostileNamesConfig), "--json-output-path", result).exits(1)
	shown := ctperf(t, "report", result).exits(0, "status is budget_failed").stdout.String()
	if !strings.HasSuffix(shown, run.stdout.String()) || !strings.Contains(shown, "Warning budget-few-samples: ") {
		t.Errorf("the run printed\n%s\nand report\n%s", run.stdout.String(), shown)
	}
}

func TestReportCommandShowsAnInterruptedRun(t *testing.T) {
	result := filepath.Join(t.TempDir(), "result.json")
	run := ctperf(t, "sequential", config(t, endlessConfig), "--debug", "--json-output-path", result)
	run.reaches("workload:")
	must(t, run.command.Process.Signal(syscall.SIGINT))
	run.exits(130)
	for _, format := range []string{"text", "html", "csv", "trace", "prometheus"} {
		shown := ctperf(t, "report", result, "--format", format).exits(0, "status is interrupted").stdout.String()
		if !strings.Contains(strings.ToLower(shown), "interrupted") {
			t.Errorf("%s hides the status:\n%.2000s", format, shown)
		}
	}
}

func TestReportCommandNamesABadFileAndKeepsTheOldOutput(t *testing.T) {
	whole, folder := fileText(t, savedResult(t)), t.TempDir()
	bad, output := filepath.Join(folder, "bad.json"), filepath.Join(folder, "out.csv")
	must(t, os.WriteFile(output, []byte("old"), 0o600))
	for want, contents := range map[string]string{
		"is empty":           "",
		"is truncated":       whole[:len(whole)/2],
		"bad JSON":           "some: words\n",
		"KVBench's results":  `{"iterations_results": []}`,
		"use a newer ctperf": strings.Replace(whole, `"schema_version": 1`, `"schema_version": 2`, 1),
		"is damaged":         strings.Replace(whole, `"world_size": 2`, `"world_size": 1`, 1),
	} {
		must(t, os.WriteFile(bad, []byte(contents), 0o600))
		ctperf(t, "report", bad, "--output", output).exits(2, bad+": ", want)
		reportFromStdin(t, bad).exits(2, "stdin: ", want)
	}
	if entries, err := os.ReadDir(folder); err != nil || len(entries) != 2 || fileText(t, output) != "old" {
		t.Errorf("the folder holds %v (%v), and the output %q", entries, err, fileText(t, output))
	}
}

func TestReportCommandRefusesBadUsage(t *testing.T) {
	result, folder := savedResult(t), t.TempDir()
	before, link := fileText(t, result), filepath.Join(folder, "link.csv")
	must(t, os.Symlink(result, link))
	for want, args := range map[string][]string{
		"or a folder of them, and got 0": {},
		"give - once":                    {"-", "-"},
		"gone.json: no such file":        {filepath.Join(folder, "gone.json")},
		"holds no .json file":            {folder},
		"not one of text, html":          {result, "--format", "pdf"},
		"so give --format":               {result, "--output", filepath.Join(folder, "out.pdf")},
		"give --output a file in":        {result, "--output", filepath.Join(folder, "gone", "out.csv")},
		`result.json" is the result`:     {result, "--output", result},
		`link.csv" is the result`:        {result, "--output", link},
	} {
		ctperf(t, append([]string{"report"}, args...)...).exits(2, want)
	}
	reportFromStdin(t, result, "--output", result).exits(2, "is the result itself")
	if fileText(t, result) != before {
		t.Error("the result was overwritten")
	}
}
