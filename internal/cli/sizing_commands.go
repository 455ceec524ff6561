package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ctperf/ctperf/internal/kvbench/sizing"
)

// A sizingView is what one of the sizing commands computes and prints.
type sizingView struct {
	sizer       sizing.Sizer
	records     func(s sizing.Sizes, format string) []sizing.Record
	writeTable  func(io.Writer, []sizing.Sizes)
	unusedFlags []string
}

var (
	batchView  = sizingView{sizing.Sizer{Lacks: lacksForKVCache, Size: sizing.SizeBatch}, oneRecord(sizing.Sizes.BatchRecord), sizing.WriteBatchTable, []string{"osl", "source", "destination"}}
	ioView     = sizingView{sizing.ForIO, oneRecord(sizing.Sizes.IORecord), sizing.WriteIOTable, []string{"isl", "osl", "num-requests", "source", "destination"}}
	groupsView = sizingView{sizing.ForGroups, groupRecords, sizing.WriteGroups, []string{"pp", "access-pattern", "osl", "source", "destination"}}
)

func lacksForKVCache(d sizing.Deployment) error {
	err := sizing.ForBatch.Lacks(d)
	if err != nil && d.File == "" {
		return errors.Join(err, errors.New("or add --groups, which shows the size of the cache and needs none of these"))
	}
	return err
}

func oneRecord(record func(sizing.Sizes) sizing.Record) func(sizing.Sizes, string) []sizing.Record {
	return func(s sizing.Sizes, _ string) []sizing.Record { return []sizing.Record{record(s)} }
}

func groupRecords(s sizing.Sizes, format string) []sizing.Record {
	if format == "csv" {
		return s.GroupRows()
	}
	return []sizing.Record{s.GroupsRecord()}
}

const kvcacheHelp = `Show the size and the number of the I/Os that move a model's KV cache.

A cache is made of groups: the layers that keep one kind of thing. --groups shows
each group's share, and needs only --model.

If ctperf refuses a config.json or assumes the wrong layout, state the groups in a
model file, and give that as --model:

    num_layers: 48
    hidden_size: 4096
    num_query_heads: 32
    groups:
      - {name: attention, layers: 3-47/4, heads: 8, key_dim: 128, value_dim: 128}
      - {name: linear, layers: [0-44/4, 1-45/4, 2-46/4], heads: 32, state_bytes: 65536}

Layers count from 0, and /4 takes every fourth. Sizes are for one head of one
layer. A group can also have fixed_bytes, window, chunk and compression.
--format yaml prints any model as such a file, to start from.`

func (a *app) kvcacheCommand() *cobra.Command {
	var f sizingFlags
	var groups bool
	command := &cobra.Command{
		Use:   "kvcache --model MODEL",
		Short: "Show the size and the number of the I/Os that move a model's KV cache",
		Long:  kvcacheHelp,
		Example: `  ctperf kvcache --model kimi-k2.5 --dtype-size 1 --isl 8192 --page-size 32 --access-pattern layer
  ctperf kvcache --model minimax-m3 --tp 4 --groups
  ctperf kvcache --model qwen3.5-397b --format yaml
  ctperf kvcache --model config.json --model-configs 'deployments/*.yaml' --format csv`,
		RunE: func(command *cobra.Command, _ []string) error {
			if f.format == "yaml" {
				return a.printModel(command, &f)
			}
			if !groups {
				return a.printSizes(command, &f, batchView)
			}
			if f.deployment.ISL == 0 && len(f.files)+len(f.globs) == 0 {
				a.noticeUnusedFlags(command, "num-requests")
			}
			return a.printSizes(command, &f, groupsView)
		},
	}
	f.defineInput(command)
	formatFlag(command.Flags(), &f.format, "text", "json", "csv", "yaml")
	command.Flags().BoolVar(&groups, "groups", false, "show each group of layers and its share of the cache, in place of the I/Os")
	return command
}

// printModel prints a model file, at the precision that the flags give.
func (a *app) printModel(command *cobra.Command, f *sizingFlags) error {
	all, err := a.sizeEach(f, sizing.ForGroups)
	if err != nil {
		return err
	}
	if len(all) > 1 {
		return fmt.Errorf("--format yaml prints one model, and there are %d model configs; give at most one", len(all))
	}
	a.noticeUnusedFlags(command, "tp", "pp", "isl", "osl", "num-requests", "page-size", "access-pattern", "mtp-layers", "source", "destination")
	return a.print(all[0].Model.WriteYAML)
}

func (a *app) ioSizeCommand() *cobra.Command {
	var f sizingFlags
	command := &cobra.Command{
		Use:     "io-size --model MODEL",
		Aliases: []string{"iosize", "io_size"},
		Short:   "Show the size of one rank's page of a model's KV cache",
		Example: "  ctperf io-size --model llama-3.1-70b --tp 8 --page-size 16 --access-pattern layer",
		RunE:    func(command *cobra.Command, _ []string) error { return a.printSizes(command, &f, ioView) },
	}
	f.define(command)
	return command
}

func (a *app) printSizes(command *cobra.Command, f *sizingFlags, view sizingView) error {
	all, err := a.sizeEach(f, view.sizer)
	if err != nil {
		return err
	}
	a.noticeUnusedFlags(command, view.unusedFlags...)
	var records []sizing.Record
	for _, s := range all {
		records = append(records, view.records(s, f.format)...)
	}
	return a.printRecords(f.format, records, func(w io.Writer) { view.writeTable(w, all) })
}
