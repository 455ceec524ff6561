package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctperf/ctperf/engine"
	"github.com/ctperf/ctperf/internal/cli/timetable"
	"github.com/ctperf/ctperf/patterns"
)

func (a *app) scheduleCommand() *cobra.Command {
	var f workloadFlags
	var only *int
	var format string
	command := &cobra.Command{
		Use:   "schedule CONFIG",
		Short: "Show what each rank would do in one iteration, offline",
		Example: `  ctperf generate --shape ring --ranks 4 --size 1M --results-dir ring
  ctperf schedule ring/metadata.yaml --rank 3
  ctperf schedule ring/metadata.yaml --format json`,
		Args: oneConfig,
		RunE: func(_ *cobra.Command, args []string) error {
			workload, err := a.load(args[0], &f, false)
			if err != nil {
				return err
			}
			a.console.begin("planning")
			table, err := newTimetable(workload, f.budget, only)
			if err != nil {
				return err
			}
			return a.printTimetable(table, format)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	formatFlag(flags, &format, "text", "json")
	flags.Var(parsed(&only, "number", "", parseCount), "rank", "show only this rank")
	f.defineShape(flags)
	return command
}

// newTimetable has only one rank, if that is given.
func newTimetable(w *patterns.Workload, budget int64, only *int) (*timetable.Timetable, error) {
	// To the engine zero means the default, and one byte holds no flow either.
	options := engine.Options{BufferBudget: max(budget, 1)}
	if only == nil {
		schedule, err := engine.Compile(w, options)
		if err != nil {
			return nil, err
		}
		return timetable.New(w, 0, schedule.Ranks), nil
	}
	if *only < 0 || *only >= w.WorldSize {
		return nil, fmt.Errorf("--rank is %d, and the workload's ranks are 0 to %d", *only, w.WorldSize-1)
	}
	own, err := engine.CompileRank(w, options, *only)
	if err != nil {
		return nil, err
	}
	return timetable.New(w, *only, []engine.RankSchedule{*own}), nil
}

func (a *app) printTimetable(table *timetable.Timetable, format string) error {
	if format != "json" {
		return printAs(a, format, table, table.WriteText)
	}
	if err := table.AddStorageLists(); err != nil {
		return err
	}
	return a.print(func(w io.Writer) error {
		var document strings.Builder
		if err := writeJSON(&document, table); err != nil {
			return err
		}
		return table.WriteJSON(w, document.String())
	})
}
