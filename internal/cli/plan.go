package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/kvbench/nixlbench"
	"github.com/ctperf/ctperf/internal/kvbench/sizing"
)

func (a *app) planCommand() *cobra.Command {
	var f sizingFlags
	settings := nixlbench.Settings{}
	command := &cobra.Command{
		Use:   "plan --model MODEL",
		Short: "Print the nixlbench command that moves a model's KV cache",
		Example: `  ctperf plan --model llama-3.1-70b --tp 8 --isl 8192 --page-size 16 --access-pattern block --source gpu --destination gpu
  ctperf plan --model deepseek-r1 --model-configs 'deployments/*.yaml' --backend GDS --source gpu --format csv`,
		RunE: func(command *cobra.Command, _ []string) error {
			a.noticeUnusedFlags(command, "osl")
			return a.plan(&f, settings)
		},
	}
	f.define(command)
	defineNixlbench(command.Flags(), settings)
	return command
}

func defineNixlbench(flags *pflag.FlagSet, settings nixlbench.Settings) {
	for _, o := range nixlbench.Options {
		value := &parsedValue{o.Kind.String(), o.Default, func(typed string) error { return settings.Set(o, typed) }}
		if flag := flags.VarPF(value, o.Name, "", o.Usage()); o.Kind == nixlbench.Switch {
			flag.NoOptDefVal = "true"
		}
	}
}

func (a *app) plan(f *sizingFlags, settings nixlbench.Settings) error {
	all, err := a.sizeEach(f, sizing.ForBatch)
	if err != nil {
		return err
	}
	plans, records := make([]nixlbench.Plan, len(all)), make([]sizing.Record, len(all))
	for i, s := range all {
		plans[i], err = nixlbench.NewPlan(s, settings)
		if err != nil {
			return s.InFile(err)
		}
		records[i] = plans[i].Record()
		if f.format == "csv" {
			records[i] = append(records[i], s.Labels()...)
		}
	}
	return a.printRecords(f.format, records, func(w io.Writer) {
		for _, p := range plans {
			p.WriteScript(w)
			fmt.Fprintln(w)
		}
	})
}
