package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ctperf/ctperf/engine"
	"github.com/ctperf/ctperf/internal/cli/timetable"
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
			// To the engine zero means the default, and one byte holds no flow either.
			schedule, err := engine.Compile(workload, engine.Options{BufferBudget: max(f.budget, 1)})
			if err != nil {
				return err
			}
			first, end := 0, workload.WorldSize
			if only != nil {
				first, end = *only, *only+1
				if first < 0 || first >= workload.WorldSize {
					return fmt.Errorf("--rank is %d, and the workload's ranks are 0 to %d", first, workload.WorldSize-1)
				}
			}
			table := timetable.New(workload, schedule, first, end)
			if format == "json" {
				if err := table.AddStorageLists(); err != nil {
					return err
				}
			}
			return printAs(a, format, table, table.WriteText)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	formatFlag(flags, &format, "text", "json")
	flags.Var(parsed(&only, "number", "", parseCount), "rank", "show only this rank")
	f.defineShape(flags)
	return command
}
