package sweep

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/internal/testenv/browser"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// taking returns a run in which every pattern takes a time.
func taking(w *patterns.Workload, ms float64) *report.Report {
	stat := report.NewStat([]float64{ms})
	r := &report.Report{
		Transport: "tcp", Verification: report.Verification{Enabled: true},
		Summary: &report.Summary{Pooled: report.Pooled{LatencyMs: stat.Distribution(), EndToEndMs: stat.Distribution()}},
	}
	for _, p := range w.Patterns {
		r.Patterns = append(r.Patterns, report.Pattern{Bytes: p.Matrix.Bytes(), LatencyMs: stat, EndToEndMs: stat})
	}
	return r
}

func sweepOf(t testing.TB, seed uint64, configs []Config, typed ...string) Sweep {
	cases, err := casesOf(t, configs, typed...)
	if err != nil {
		t.Fatal(err)
	}
	return Sweep{Cases: cases, Rounds: 5, RankBy: "p50", Shuffler: rand.New(rand.NewPCG(seed, 0)), Failed: func(Point) {}, RoundDone: func(int) {}}
}

func timed(ms func(Case) float64) Runner {
	return func(_ context.Context, c Case, w *patterns.Workload) (*report.Report, error) {
		return taking(w, ms(c)), nil
	}
}

var oneConfig, noConfig = []Config{{"a.yaml", requests(2)}}, []Config{{"", OneFlow()}}

func expectConclusion(t *testing.T, r *Result, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, r.Sheet().Conclusion); diff != "" {
		t.Error(diff)
	}
}

// Each run has 5% of noise, the machine slows by 1% a run, and one run in twenty takes double.
func TestRankingErrorRates(t *testing.T) {
	const sweeps = 1000
	winners := func(values string, lead float64, outliers bool) (named int) {
		for seed := range uint64(sweeps) {
			random, drift := rand.New(rand.NewPCG(seed, 1)), 1.0
			r := sweepOf(t, seed, oneConfig, "env.X="+values).Run(t.Context(), timed(func(c Case) float64 {
				drift *= 1.01
				ms := drift * math.Exp(0.05*random.NormFloat64())
				if outliers && random.IntN(20) == 0 {
					ms *= 2
				}
				if c.Settings[0].Word == "a" {
					return ms / lead
				}
				return ms
			}))
			if r.Best != nil && (lead == 1 || *r.Best == 0) {
				named++
			}
		}
		t.Logf("%s, a lead of %v, outliers %t: a winner in %d of %d", values, lead, outliers, named, sweeps)
		return named
	}
	for _, values := range []string{"a,b", "a,b,c,d,e,f,g,h"} {
		if winners(values, 1, false) > sweeps/50 || winners(values, 1, true) > sweeps/50 {
			t.Error("equal points have a winner too often")
		}
		if winners(values, 1.5, false) < sweeps*90/100 {
			t.Error("a clear lead is missed too often")
		}
	}
}

func TestManyLoadsGiveNoMoreFalseWinners(t *testing.T) {
	const sweeps = 300
	named := 0
	for seed := range uint64(sweeps) {
		random := rand.New(rand.NewPCG(seed, 1))
		r := sweepOf(t, seed, noConfig, "size=4K..1G", "env.X=a,b").Run(t.Context(), timed(func(Case) float64 { return math.Exp(0.05 * random.NormFloat64()) }))
		if slices.ContainsFunc(r.Points, func(p Point) bool { return p.Ranking == Best }) {
			named++
		}
	}
	if t.Logf("a winner at some size in %d of %d", named, sweeps); named > sweeps/40 {
		t.Fail()
	}
}

func TestEachRoundRunsEveryPointInAFreshOrder(t *testing.T) {
	var order []string
	sweepOf(t, 1, oneConfig, "env.X=a,b,c,d").Run(t.Context(), timed(func(c Case) float64 {
		order = append(order, c.Settings[0].Word)
		return 1
	}))
	var rounds []string
	for round := range slices.Chunk(order, 4) {
		if rounds = append(rounds, strings.Join(round, "")); strings.Join(slices.Sorted(slices.Values(round)), "") != "abcd" {
			t.Errorf("a round ran %q", round)
		}
	}
	if len(rounds) != 5 || len(slices.Compact(rounds)) < 3 {
		t.Errorf("the rounds were %q", rounds)
	}
}

func TestConclusions(t *testing.T) {
	byWord := func(ms map[string]float64) Runner {
		return timed(func(c Case) float64 { return ms[c.Settings[0].Word] })
	}
	expectConclusion(t, sweepOf(t, 1, oneConfig, "env.X=a,b,c").Run(t.Context(), byWord(map[string]float64{"a": 3, "b": 1, "c": 2})),
		"env.X=b is best: its p50 end-to-end time is 1.00 ms, against 2.00 ms for the next, env.X=c.")
	expectConclusion(t, sweepOf(t, 1, oneConfig, "env.X=a,b,c").Run(t.Context(), byWord(map[string]float64{"a": 1.01, "b": 1, "c": 2})),
		"No point is clearly ahead in p50 end-to-end time: env.X=a and env.X=b are tied.")

	expectConclusion(t, sweepOf(t, 1, oneConfig, "env.X=a,b", "env.Y=1..4").Run(t.Context(), byWord(map[string]float64{"a": 2, "b": 1})),
		"env.X=b is clearly ahead, whatever else varies.", "No point is clearly ahead in p50 end-to-end time: the 3 points with env.X=b are tied.")
	expectConclusion(t, sweepOf(t, 1, oneConfig, "env.X=a,b,c", "scale=1,2").Run(t.Context(), timed(func(Case) float64 { return 1 })),
		"All 3 points are tied for best at every load.")

	expectConclusion(t, sweepOf(t, 1, oneConfig, "env.X=a,b", "scale=1,2").Run(t.Context(), timed(func(c Case) float64 {
		return map[string]float64{"a": 1, "b": 1 + c.Settings[1].Number}[c.Settings[0].Word]
	})), "env.X=a is best at every load: the p50 end-to-end time of the next is 2.00x to 3.00x as long.")

	runs := map[string][]float64{"a": {1, 1, 1, 1, 9}, "b": {3, 3, 3, 3, 0.5}}
	expectConclusion(t, sweepOf(t, 1, oneConfig, "env.X=a,b").Run(t.Context(), timed(func(c Case) (ms float64) {
		word := c.Settings[0].Word
		ms, runs[word] = runs[word][0], runs[word][1:]
		return ms
	})), "No point is clearly ahead in p50 end-to-end time: env.X=a and env.X=b are tied.",
		"A tied point takes up to 3.00x as long as the fastest, but the runs are too few or too noisy to prove it; raise --rounds, or give each rank a core.")

	few := sweepOf(t, 1, oneConfig, "env.X=a,b")
	few.Rounds = 2
	expectConclusion(t, few.Run(t.Context(), byWord(map[string]float64{"a": 9, "b": 1})), "No point is ranked: that takes 3 rounds or more.")

	// Both send at 1 GB/s, READ after 1 ms, and WRITE from 4 MB at half that rate.
	expectConclusion(t, sweepOf(t, 1, noConfig, "size=1MB,20MB,99MB", "xfer_op=WRITE,READ").Run(t.Context(), timed(func(c Case) float64 {
		ms := c.Settings[0].Number / 1e6
		if c.Settings[1].Word == "READ" {
			return 1 + ms
		}
		return max(ms, 2*ms-4)
	})), "xfer_op=READ is best at size=20MB and size=99MB.", "xfer_op=WRITE is best at size=1MB.",
		"With xfer_op=WRITE, the bandwidth reaches 1.00 GB/s (8.00 Gbit/s); the first size with 90% of that is 1MB.",
		"With xfer_op=READ, the bandwidth reaches 0.990 GB/s (7.92 Gbit/s); the first size with 90% of that is 20MB.")

	queue := timed(func(c Case) float64 { return 1 / (1 - c.Settings[0].Number/100) })
	expectConclusion(t, sweepOf(t, 1, oneConfig, "rate=80,10..40").Run(t.Context(), queue),
		"The knee is between 40 and 80 requests/s, where the median rises from 1.67 ms to 5.00 ms.")
	saturating := timed(func(c Case) float64 { return 10 + max(0, 1000*(1-100/c.Settings[0].Number)) })
	expectConclusion(t, sweepOf(t, 1, oneConfig, "rate=10,125,130,400").Run(t.Context(), saturating),
		"The knee is between 10 and 125 requests/s, where the median rises from 10.0 ms to 210 ms.")
	expectConclusion(t, sweepOf(t, 1, oneConfig, "rate=125,400").Run(t.Context(), func(ctx context.Context, c Case, w *patterns.Workload) (*report.Report, error) {
		r, err := saturating(ctx, c, w)
		r.Patterns[0].QueueMs = report.NewStat([]float64{r.Summary.EndToEndMs.P50 - 10})
		return r, err
	}), "The knee is below 125 requests/s, where the median request already waits for 200 ms of its 210 ms.")
	expectConclusion(t, sweepOf(t, 1, oneConfig, "rate=10,20").Run(t.Context(), queue),
		"The curve has no knee from 10 to 20 requests/s: the median goes from 1.11 ms to 1.25 ms.")
}

func TestNotesSayWhatWouldMislead(t *testing.T) {
	scaled, err := requests(2).With(patterns.Overrides{Scale: new(0.5)})
	if err != nil {
		t.Fatal(err)
	}
	s := sweepOf(t, 1, []Config{{"a.yaml", scaled}}, "env.UCX_TLS=rc,dc")
	s.RankBy = "p99"
	all := shown(t, s.Run(t.Context(), timed(func(Case) float64 { return 1 })))
	for _, phrase := range []string{"--scale 0.5", "No point ran over UCX", "p99 is about the maximum"} {
		if !strings.Contains(all, phrase) {
			t.Errorf("%q is missing", phrase)
		}
	}
}

// troubled has a point of each status. The one that breaks is the fastest until then.
func troubled(t testing.TB) *Result {
	runs := 0
	return sweepOf(t, 1, []Config{{"=<i>a</i>.yaml", requests(2)}}, "env.X=fast,slow,breaks,corrupts,late", "env.API_TOKEN=hunter2").Run(t.Context(),
		func(_ context.Context, c Case, w *patterns.Workload) (*report.Report, error) {
			r := taking(w, 0.5)
			switch c.Settings[0].Word {
			case "fast":
				r = taking(w, 1)
			case "slow":
				r = taking(w, 2)
			case "breaks":
				if runs++; runs == 3 {
					return nil, errors.New("rank 1 is lost")
				}
			case "corrupts":
				r.Verification.MismatchCount, r.Verification.Mismatches = 1, make([]report.Mismatch, 1)
			case "late":
				r.Budgets = report.BudgetChecks{{}}
			}
			return r, nil
		})
}

func TestAPointThatFailsIsNeverRanked(t *testing.T) {
	type outcome struct {
		Status  report.Status
		Ranking Ranking
		Runs    int
		Figures bool
	}
	var got []outcome
	r := troubled(t)
	for _, p := range r.Points {
		got = append(got, outcome{p.Status, p.Ranking, len(p.RunsMs), p.Summary != nil})
	}
	want := []outcome{{"ok", Best, 5, true}, {"ok", Behind, 5, true}, {"failed", "", 2, true}, {"verify_failed", "", 0, false}, {"budget_failed", "", 5, true}}
	if diff := cmp.Diff(want, got); diff != "" || *r.Best != 0 || r.Sheet().Conclusion[0] != "3 of 5 points did not pass." {
		t.Error(diff, r.Sheet().Conclusion)
	}
}

func TestAnInterruptedSweepKeepsItsFiguresAndRanksNothing(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	s := sweepOf(t, 1, oneConfig, "scale=1", "max_in_flight=1,2")
	s.RoundDone = func(round int) {
		if round == 3 {
			cancel(errors.New("stopped"))
		}
	}
	r := s.Run(ctx, timed(func(c Case) float64 { return c.Settings[1].Number }))
	expectConclusion(t, r, "The sweep ended early, so no point is ranked: stopped.")
	if p := r.Points[1]; r.Best != nil || p.Status != report.StatusInterrupted || p.Summary.LatencyMs.N != 6 {
		t.Errorf("got %+v", p)
	}
}

func shown(t *testing.T, r *Result) string {
	var out strings.Builder
	if err := errors.Join(r.Sheet().WriteText(&out), r.WriteCSV(&out), r.Sheet().WriteHTML(&out)); err != nil {
		t.Error(err)
	}
	return out.String()
}

func TestASavedSweepShowsAsItDid(t *testing.T) {
	r := troubled(t)
	saved, _ := json.Marshal(r)
	read, err := Parse(saved)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(shown(t, r), shown(t, read)); diff != "" {
		t.Error(diff)
	}
	if all := string(saved) + shown(t, r); strings.Contains(all, "hunter2") || !strings.Contains(all, "\n'=<i>a</i>.yaml,slow,") {
		t.Errorf("a secret or a formula is in %s", all)
	}
	for old, damage := range map[string]string{`"schema_version":1`: `"schema_version":2`, `"best":0`: `"best":5`, `"ok"`: `" ok"`, `"p50",`: `"p1",`, `"env.X"`: `"speed"`, `[1,1,1,1,1]`: `[]`} {
		if _, err := Parse([]byte(strings.Replace(string(saved), old, damage, 1))); err == nil {
			t.Errorf("%s was accepted", damage)
		}
	}
}

func FuzzParse(f *testing.F) {
	saved, _ := json.Marshal(troubled(f))
	f.Add(saved)
	f.Add([]byte(strings.Replace(string(saved), `"budget_failed"`, `"ok"`, 1)))
	f.Fuzz(func(t *testing.T, document []byte) {
		if r, err := Parse(document); err == nil {
			shown(t, r)
		}
	})
}

func TestPagesInABrowser(t *testing.T) {
	chromium, random := browser.Start(t), rand.New(rand.NewPCG(1, 1))
	large := sweepOf(t, 1, noConfig, "size=4K..1G", "transport=tcp,ucx,ipc", "xfer_op=WRITE,READ").Run(t.Context(), timed(func(c Case) float64 {
		gbps := map[string]float64{"tcp": 3, "ucx": 40, "ipc": 300}[c.Transport()]
		return (0.01 + c.Settings[0].Number/gbps/1e6) * (1 + random.Float64()/5)
	}))
	for name, c := range map[string]struct {
		*Result
		rows  int
		shows []string
	}{
		"small": {troubled(t), 5, []string{"Sweep of =<i>a</i>.yaml", "rank 1 is lost", "Of those that passed, env.X=fast is best"}},
		"large": {large, 114, []string{"Sweep of one flow", "The p50 latency", "Bandwidth", "The 2 points with transport=ipc are tied for best"}},
	} {
		t.Run(name, func(t *testing.T) {
			var page strings.Builder
			if err := c.Sheet().WriteHTML(&page); err != nil {
				t.Fatal(err)
			}
			tab := browser.Open(chromium, t, page.String())
			if tab.Shows("body", c.shows...); tab.Count("tbody tr") != c.rows || tab.Count("svg") == 0 {
				t.Errorf("it has %d rows and %d charts", tab.Count("tbody tr"), tab.Count("svg"))
			}
			tab.Screenshot("wide")
			tab.Resize(390, 800)
			tab.FitsWindow()
			tab.Screenshot("narrow")
		})
	}
}
