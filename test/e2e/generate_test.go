package e2e

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/patterns/shape"
)

const twoRankDeployment = "--model llama-3.1-8b --num-prefill-nodes 1 --num-decode-nodes 1 --ppn 1 "

func startGenerate(t *testing.T, folder, flags string, more ...string) *process {
	t.Helper()
	return ctperf(t, slices.Concat([]string{"generate"}, strings.Fields(flags), more, []string{"--results-dir", folder})...)
}

// generated returns the path of a new config.
func generated(t *testing.T, flags string, more ...string) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "out")
	startGenerate(t, folder, flags, more...).exits(0)
	return filepath.Join(folder, "metadata.yaml")
}

func loadWorkload(t *testing.T, path string) *patterns.Workload {
	t.Helper()
	workload, _, err := patterns.Load(path)
	must(t, err)
	return workload
}

func sampleData(t *testing.T, name string) string {
	path := filepath.Join("../../../shared/data", name)
	if _, err := os.Stat(path); err != nil {
		t.Skip("no sample data beside the repository:", err)
	}
	return path
}

func runScaledDown(t *testing.T, path string) {
	t.Helper()
	ctperf(t, "lint", path).exits(0)
	expectComplete(t, measure(t, "sequential", path, "--scale=1e-5", "--time-scale=1e-4", "--mem-type=cpu", "--iters=1", "--isolation-iters=1", "--warmup-iters=0"))
}

func TestGenerateAgreesWithKVBench(t *testing.T) {
	for _, name := range []string{"llama405b_tp4_tp4", "llama405b_tp4_tp8_rail", "tiny_tp1_tp1", "tiny_tp2_tp2_batch2"} {
		folder := sampleData(t, "kvbench/matgen/"+name)
		flags := strings.TrimPrefix(fileText(t, filepath.Join(folder, "args.txt")), "generate")
		flags, _, _ = strings.Cut(flags, "--results-dir")
		ours, theirs := loadWorkload(t, generated(t, flags, "--flops-per-gpu=3.6e13")), loadWorkload(t, filepath.Join(folder, "metadata.yaml"))
		if ours.WorldSize != theirs.WorldSize || len(ours.Patterns) != len(theirs.Patterns) {
			t.Fatalf("%s: %d patterns on %d ranks, want %d on %d", name, len(ours.Patterns), ours.WorldSize, len(theirs.Patterns), theirs.WorldSize)
		}
		for i, want := range theirs.Patterns {
			got := ours.Patterns[i]
			if len(got.Matrix.Flows()) != len(want.Matrix.Flows()) {
				t.Fatalf("%s, pattern %d: flows %v, want %v", name, i, got.Matrix.Flows(), want.Matrix.Flows())
			}
			for j, w := range want.Matrix.Flows() {
				// KVBench keeps two decimals of the largest unit.
				unit := math.Pow(1024, math.Floor(math.Log2(float64(w.Bytes))/10))
				if g := got.Matrix.Flows()[j]; g.Src != w.Src || g.Dst != w.Dst || math.Abs(float64(g.Bytes-w.Bytes)) > 0.005*unit+1 {
					t.Errorf("%s, pattern %d: flow %v, want %v", name, i, g, w)
				}
			}
			// The samples' time for a batch of two is not the sum of its requests'.
			if !strings.Contains(string(got.Metadata), `"requests":2`) && (got.SleepBefore-want.SleepBefore).Abs() > time.Nanosecond {
				t.Errorf("%s, pattern %d: prefill takes %v, want %v", name, i, got.SleepBefore, want.SleepBefore)
			}
		}
	}
}

func TestGeneratedTracesLintAndRun(t *testing.T) {
	for _, name := range []string{"azure2023_conv.csv", "mooncake_conversation.jsonl"} {
		path := generated(t, twoRankDeployment+"--num-prefill-nodes 2", "--trace", sampleData(t, "traces/"+name))
		if list := loadWorkload(t, path).Patterns; len(list) != 200 || list[0].Start != 0 || list[199].Start == 0 {
			t.Errorf("%s gives %d patterns, from %v to %v", name, len(list), list[0].Start, list[len(list)-1].Start)
		}
		runScaledDown(t, path)
	}
}

func TestGenerateReplaysATraceOfAnyName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "it's\niters: 0")
	must(t, os.WriteFile(path, []byte(`{"timestamp": 500, "input_length": 3, "output_length": 9}
{"timestamp": 1750, "input_length": 5, "output_length": 2}
{"timestamp": 2000, "input_length": 7, "output_length": 1}
`), 0o600))
	list := loadWorkload(t, generated(t, twoRankDeployment+"--num-user-requests 2", "--trace", path)).Patterns
	if last := list[len(list)-1]; len(list) != 2 || last.Start != 1250*time.Millisecond || last.Matrix.Bytes() != 5*131_072 || string(last.Metadata) != `{"isl":5,"osl":2}` {
		t.Errorf("got %+v", list)
	}
	startGenerate(t, t.TempDir(), twoRankDeployment+"--num-user-requests 4", "--trace", path).exits(2, "has only 3 requests")
}

func TestGenerateWritesEverySettingInBothForms(t *testing.T) {
	for _, count := range []string{"2", "1001"} {
		w := loadWorkload(t, generated(t, twoRankDeployment+`--dtype-size 1 --isl-mean 2000 --isl-scale 0 --rate 1e6 --page-size 16 --access-pattern block
			--bounce-size 8M --bounce-min-blocks 3 --mem-type dram --iters 7 --isolation-iters 0 --decode-compute-sec 20
			--max-batch-mem 100e9 --rail-optimized --no-rail-optimized --num_user_requests`, count))
		p := w.Patterns[1]
		if w.Iters != 7 || w.IsolationIters != 0 || p.Matrix.Bytes() != 2000*65_536 || p.BlockSize != 16*65_536 || p.BounceSize != 8<<20 ||
			p.BounceMinBlocks != 3 || p.DstMemory != patterns.Host || p.SleepAfter != 20*time.Second || p.SleepBefore != 19_277_021 {
			t.Errorf("with %s requests: %d and %d iterations of %+v", count, w.Iters, w.IsolationIters, p)
		}
	}
}

func TestGenerateRepeatsASeed(t *testing.T) {
	text := func(seed string) string {
		_, body, _ := strings.Cut(fileText(t, generated(t, twoRankDeployment+"--rate 3 --seed "+seed)), "world_size")
		return body
	}
	if first := text("1"); first != text("1") || first == text("2") {
		t.Error("the seed does not decide the bytes")
	}
}

func TestGeneratedFolderRunsAfterAMove(t *testing.T) {
	folder, moved := filepath.Dir(generated(t, twoRankDeployment+"--num-user-requests 1001 --rate 100")), filepath.Join(t.TempDir(), "moved")
	must(t, os.Rename(folder, moved))
	expectFolder(t, moved, "metadata.yaml", "patterns.jsonl")
	runScaledDown(t, filepath.Join(moved, "metadata.yaml"))
}

func TestGenerateShapes(t *testing.T) {
	check := func(name, flag string, ranks int, files ...string) {
		want, err := shape.New(name, ranks, 1<<20, 4)
		must(t, err)
		path := generated(t, "--size 1M --seed 4 --shape "+name, "--ranks", flag)
		if list := loadWorkload(t, path).Patterns; len(list) != 1 || list[0].Name != name || !list[0].Matrix.Equal(want) {
			t.Errorf("%s on %d ranks is not read back", name, ranks)
		}
		expectFolder(t, filepath.Dir(path), files...)
	}
	for _, name := range shape.Names() {
		check(name, "5", 5, "metadata.yaml")
	}
	check("ring", "20000", 20_000, "metadata.yaml", "patterns.jsonl")
	check("all-to-all", "512", 512, "matrix.txt", "metadata.yaml")
}

func TestGenerateRefusesAndWritesNothing(t *testing.T) {
	broken := config(t, "TIMESTAMP,ContextTokens,GeneratedTokens\n2023-11-16 18:15:46.6805900,many,44\n")
	for flags, cause := range map[string]string{
		twoRankDeployment + "--model llama-9000":                          "llama-9000",
		twoRankDeployment + "--prefill-tp 2":                              "do not divide into workers",
		twoRankDeployment + "--trace " + broken:                           broken + ":2:",
		twoRankDeployment + "--trace t.csv --rate 2":                      "--rate does not apply with --trace",
		twoRankDeployment + "--num-layers 2":                              "--num-layers does not apply with --model",
		twoRankDeployment + "--ranks 2":                                   "--ranks needs --shape",
		twoRankDeployment + "--access-pattern layer":                      "--access-pattern needs --page-size",
		twoRankDeployment + "--page-size 16 --bounce-size 1K":             "cannot hold one page",
		twoRankDeployment + "--ppn 9223372036854775807":                   "more ranks than",
		twoRankDeployment + "--rate nan":                                  "not a number above zero",
		twoRankDeployment + "stray":                                       "only flags",
		twoRankDeployment + "--prefill-workers 1":                         "both say how many GPUs prefill",
		"--model qwen3-8b --prefill-workers 1 --decode-workers 1 --ppn 4": "no effect on workers",
		twoRankDeployment + "--split-kv":                                  "--split-kv needs --page-size",
		twoRankDeployment + "--decode-cache 1G":                           "--decode-cache needs --trace",
		twoRankDeployment + "--model kimi-k2 --page-size 16 --split-kv":   "no separate values",
		"--model qwen3-8b --prefill-workers 1 --decode-workers 1 --decode-tp 2 --page-size 16 --fragmentation 0": "no two pages are adjacent",
		"":                                     "needs --model and --prefill-workers (or --num-prefill-nodes) and --decode-workers (or --num-decode-nodes)",
		"--model qwen3-8b --prefill-workers 1": "needs --decode-workers (or --num-decode-nodes);",
		"--hidden-size 8 --num-layers 1":       "needs --num-heads and --num-kv-heads and --prefill-workers",
		"--shape ring --ranks 4":               "--shape needs --size",
		"--shape ring --ranks 4 --size 1 --no-rail-optimized": "does not apply with --shape",
	} {
		parent := t.TempDir()
		startGenerate(t, filepath.Join(parent, "out"), flags).exits(2, cause)
		expectFolder(t, parent)
	}
}

func TestGenerateReplacesOnlyItsOwnFiles(t *testing.T) {
	const small, large = twoRankDeployment + "--num-user-requests 1", twoRankDeployment + "--num-user-requests 1001"
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "matrix.txt"), []byte("mine"), 0o600))
	for _, flags := range []string{large, large, small} {
		startGenerate(t, folder, flags).exits(0)
	}
	expectFolder(t, folder, "matrix.txt", "metadata.yaml")
	for _, name := range []string{"patterns.jsonl", "metadata.yaml"} {
		path := filepath.Join(folder, name)
		must(t, os.WriteFile(path, []byte("mine"), 0o600))
		startGenerate(t, folder, large).exits(2, name+" exists, and generate did not write it")
		if fileText(t, path) != "mine" {
			t.Errorf("%s was overwritten", name)
		}
		must(t, os.Remove(path))
	}
}

func TestGeneratedExamplesLintAndMatchTheirCommands(t *testing.T) {
	const generatedMark = "# Written by: ctperf generate"
	for _, name := range []string{"deepseek-r1-3p1d", "llama-70b-tp4-tp8", "kimi-8k-paged", "kimi-8k-bounce"} {
		path := "../../examples/" + name + ".yaml"
		ctperf(t, "lint", path).exits(0)
		_, command, _ := strings.Cut(fileText(t, path), generatedMark)
		flags, _, _ := strings.Cut(command, "world_size")
		if fileText(t, generated(t, strings.NewReplacer("#", "", `\`, "").Replace(flags))) != generatedMark+command {
			t.Errorf("%s is not what its command writes", name)
		}
	}
}
