package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/study/sweep"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

type sweepFlags struct {
	studyFlags
	axes   []sweep.Axis
	rounds int
	rankBy sweep.Figure
}

func (a *app) sweepCommand() *cobra.Command {
	f := &sweepFlags{studyFlags: studyFlags{runFlags: a.newRunFlags()}, rounds: 5, rankBy: sweep.Figures[0]}
	command := &cobra.Command{
		Use:   "sweep [CONFIG...] --vary KEY=V1,V2,...",
		Short: "Measure workloads over a range of settings, and say which is best",
		Long: `Measure each config at every combination of some settings, in one job.

Keys: scale, rate (requests a second), block_size, bounce_size, xfer_op, transport,
gpu_copy, gpu_copy_sms, max_in_flight, background_rate, and env.NAME for a variable
of the ranks. With no config, size sweeps one flow between two ranks. LOW..HIGH
doubles from one value to the other, and none turns off pages, the bounce buffer,
the background or the limit on SMs.`,
		Example: `  ctperf sweep --vary size=64K..256K --output sizes.html
  ctperf generate --shape incast --ranks 3 --size 1M --results-dir incast
  ctperf sweep incast/metadata.yaml --vary xfer_op=WRITE,READ --json-output-path sweep.json`,
	}
	f.ignoredWarnings = []string{"no-overlap", "long-run"}
	flags := command.Flags()
	flags.SortFlags = false
	flags.Var(parsed(&f.axes, "key=values", "", func(typed string) ([]sweep.Axis, error) {
		axis, err := sweep.ParseAxis(typed)
		return append(f.axes, axis), err
	}), "vary", "a setting and its values; several of these give every combination")
	flags.Var(parsed(&f.rankBy, "figure", string(f.rankBy), input.OneOf(sweep.Figures...)), "rank-by", "the figure that ranks the points: p50, mean, p95 or p99")
	f.define(flags, func(run *pflag.FlagSet) {
		run.Var(parsed(&f.rounds, "count", "5", parseRounds), "rounds", "runs of each point, each on fresh ranks; ranking needs 3")
		run.Var(parsed(&f.overrides.Iters, "count", "", parseCount), "iters", "timed iterations of each run (default: the config's, else 10)")
		run.Var(parsed(&f.overrides.IsolationIters, "count", "", parseCount), "isolation-iters", "timed runs of each pattern in isolation (default: the config's, else 10)")
	})
	command.RunE = func(_ *cobra.Command, configs []string) error {
		if err := cmp.Or(f.chooseOutputs(flags), f.checkAxes(flags)); err != nil {
			return err
		} else if f.fabricFile != "" {
			return a.runOffline(func(ctx context.Context) error { return a.predictSweep(ctx, configs, f) })
		}
		return a.runSeries(&f.studyFlags, func(s *series) error { return a.prepareSweep(s, configs, f) })
	}
	return command
}

func parseRounds(typed string) (int, error) {
	const most = 1000
	rounds, err := parsePositive(typed)
	if err != nil || rounds > most {
		return 0, fmt.Errorf("not a whole number from 1 to %d", most)
	}
	return rounds, nil
}

func (f *sweepFlags) checkAxes(flags *pflag.FlagSet) error {
	for _, axis := range f.axes {
		switch {
		case flags.Changed(axis.Flag()):
			return fmt.Errorf("--%s sets what --vary %s varies; drop one", axis.Flag(), axis.Key())
		case axis.NeedsRun() && f.fabricFile != "":
			return fmt.Errorf("--vary %s is for a real run, and --fabric predicts without one; drop either", axis.Key())
		case axis.Key() == sweep.Size && flags.Changed("scale"):
			return errors.New("--scale would change the sizes that --vary size gives; drop it")
		}
	}
	return nil
}

// loadSweep reads the configs, and passes the workload of each point to check.
func (a *app) loadSweep(paths []string, f *sweepFlags, check func(sweep.Case, *patterns.Workload) error) ([]sweep.Case, error) {
	var configs []sweep.Config
	var inputs []string
	oneFlow := len(paths) == 0
	if oneFlow {
		paths = []string{""}
	}
	for _, path := range paths {
		w, err := a.loadFrom(func() (*patterns.Workload, []patterns.Finding, error) {
			if oneFlow {
				return sweep.OneFlow(), nil, nil
			}
			return patterns.LoadSparse(path)
		}, &f.workloadFlags, false)
		if err != nil {
			return nil, err
		}
		configs, inputs = append(configs, sweep.Config{Path: path, Workload: w}), append(inputs, w.Files...)
	}
	cases, err := sweep.Cases(configs, f.axes)
	if err != nil {
		return nil, err
	}
	for _, c := range cases {
		w, err := c.Apply()
		if err == nil {
			err = check(c, w)
		}
		if err != nil {
			// A setting is as wrong in every pattern.
			return nil, fmt.Errorf("%s: %s", c.Label(), firstLine(err))
		}
	}
	return cases, f.checkOutputs(inputs)
}

// conductSweep publishes all that was found, even if a signal cut it short.
func (a *app) conductSweep(ctx context.Context, cases []sweep.Case, f *sweepFlags, roundDone func(int), run sweep.Runner) error {
	result := sweep.Sweep{
		Cases: cases, Rounds: f.rounds, RankBy: f.rankBy, Fabric: f.fabricFile, Shuffler: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())), RoundDone: roundDone,
		Failed: func(p sweep.Point) { a.console.Notice(p.Label() + " failed, and the other points go on: " + p.Error) },
	}.Run(ctx, run)
	result.CommandLine = commandLine(a.args)
	shown := result.Sheet()
	return errors.Join(sweepOutcome(ctx, result), a.publishStudy(&f.studyFlags, study{
		json: func(w io.Writer) error { return writeJSON(w, result) }, csv: result.WriteCSV, html: shown.WriteHTML, text: shown.WriteText,
	}))
}

// sweepOutcome gives a failed check before a run that could not finish, since wrong bytes are the graver news.
func sweepOutcome(ctx context.Context, result *sweep.Result) error {
	if result.Error != "" {
		return runFailure(context.Cause(ctx))
	}
	failed := slices.DeleteFunc(slices.Clone(result.Points), func(p sweep.Point) bool { return p.Status == report.StatusOK })
	if len(failed) == 0 {
		return nil
	}
	first, code := failed[0], control.ExitRunFailed
	if i := slices.IndexFunc(failed, func(p sweep.Point) bool { return p.Status != report.StatusFailed }); i >= 0 {
		first, code = failed[i], control.ExitCheckFailed
	}
	return &exitError{code, fmt.Errorf("%d of %s did not pass; %s: %s", len(failed), text.Count(len(result.Points), "point"), first.Label(), first.Error)}
}
