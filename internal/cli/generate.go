package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ctperf/ctperf/internal/input/configwriter"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/patterns/generate"
	"github.com/ctperf/ctperf/patterns/model"
	"github.com/ctperf/ctperf/patterns/shape"
	"github.com/ctperf/ctperf/patterns/trace"
)

func (a *app) generateCommand() *cobra.Command {
	var f generateFlags
	command := &cobra.Command{
		Use:   "generate",
		Short: "Write a workload from a model and a deployment, a request trace, or a shape",
		Long: `Write the KV-cache traffic from prefill to decode workers as a config,
metadata.yaml, in a folder that can be moved. Requests are random or come from
--trace. With --shape it writes one classic pattern instead. For a mixture-of-experts
model, --expert-background adds the decode ranks' all-to-all as background traffic.

The prefill time is a rough estimate, and ignores expert sparsity.`,
		Example: `  ctperf generate --model llama-3.1-70b --num-prefill-nodes 1 --num-decode-nodes 1 \
    --prefill-tp 4 --decode-tp 8 --num-user-requests 100 --rate 2 --results-dir llama
  ctperf generate --shape incast --ranks 8 --size 64M --results-dir incast`,
		RunE: func(command *cobra.Command, args []string) error {
			if f.mode() == logMode {
				if err := addLogs(command.Flags(), args); err != nil {
					return withHelpHint(command, err)
				}
			} else if len(args) > 0 {
				return withHelpHint(command, fmt.Errorf("generate takes only flags, and got %q", args[0]))
			}
			if err := f.check(!f.storage.Only); err != nil {
				return withHelpHint(command, err)
			}
			return a.generate(&f)
		},
	}
	f.define(command.Flags())
	return command
}

func (a *app) generate(f *generateFlags) error {
	if f.maxInFlight > 0 {
		if _, err := new(patterns.Workload).With(patterns.Overrides{MaxInFlight: &f.maxInFlight}); err != nil {
			return err
		}
	}
	list, background, err := a.generatePatterns(f)
	if err != nil {
		return err
	}
	config := configwriter.Config{
		Command: f.commandLine(), Iters: f.iters, IsolationIters: f.isolationIters, Memory: f.memory, MaxInFlight: f.maxInFlight,
		Patterns: list, Background: background,
	}
	ranks := list[0].Matrix.Ranks()
	// The writing is brief, so a signal waits for it and leaves nothing half done.
	signalled, stop := watchSignals()
	defer stop()
	path, err := config.Write(cmp.Or(f.folder, fmt.Sprintf("matrices_%dranks", ranks)))
	if err != nil {
		return err
	} else if signalled.Err() != nil {
		return runFailure(context.Cause(signalled))
	}
	for _, b := range background {
		a.console.Notice(f.experts.notice(&b))
	}
	return a.print(func(w io.Writer) error {
		fmt.Fprintf(w, "%s: %s, %s, %s an iteration\n",
			text.Printable(path), text.Count(ranks, "rank"), text.Count(len(list), "pattern"), volume(totalBytes(list)))
		return nil
	})
}

func totalBytes(list []patterns.Pattern) (sent, read, written int64) {
	for _, p := range list {
		sent += p.Matrix.Bytes()
		for _, bytes := range p.StorageRead {
			read += bytes
		}
		for _, bytes := range p.StorageWrite {
			written += bytes
		}
	}
	return sent, read, written
}

// volume says how much an iteration moves.
func volume(sent, read, written int64) string {
	if read+written == 0 {
		return matrix.FormatSize(sent)
	}
	return fmt.Sprintf("%s sent, %s read and %s written", matrix.FormatSize(sent), matrix.FormatSize(read), matrix.FormatSize(written))
}

func (a *app) generatePatterns(f *generateFlags) ([]patterns.Pattern, []patterns.Background, error) {
	if f.mode() == logMode {
		list, err := a.logPatterns(f)
		return list, nil, err
	}
	if f.mode() == shapeMode {
		m, err := shape.New(f.shape, f.ranks, f.size, f.prompts.Seed)
		return []patterns.Pattern{{Name: f.shape, Matrix: m}}, nil, err
	}
	d, err := f.chosenDeployment()
	if err != nil {
		return nil, nil, err
	}
	background, err := f.expertBackground(d)
	if err != nil {
		return nil, nil, err
	}
	requests, err := a.requests(f)
	if err != nil {
		return nil, nil, err
	}
	served, err := d.Serve(requests)
	if few, many := min(d.Prefill.PP, d.Decode.PP), max(d.Prefill.PP, d.Decode.PP); err == nil && d.Paging.SpansLayers && (d.Model.Layers%many != 0 || many%few != 0) {
		a.console.Notice("the stages are uneven and a pattern has one block_size, so flows of fewer layers get fewer, larger pages than an engine would send")
	}
	return served, background, err
}

func (f *generateFlags) chosenDeployment() (d generate.Deployment, err error) {
	d = f.deployment
	if max(f.prefillNodes, f.decodeNodes) > math.MaxInt32/f.gpusPerNode {
		return d, errors.New("the nodes times --ppn are more ranks than a config can have")
	}
	d.Prefill.GPUs, d.Decode.GPUs = f.prefillNodes*f.gpusPerNode, f.decodeNodes*f.gpusPerNode
	d.Storage, err = f.chosenStorage(d.Prefill)
	if err == nil {
		d.Model, err = f.chosenModel()
	}
	return d, err
}

func (f *generateFlags) chosenModel() (m model.Model, err error) {
	if f.has("model") {
		m, err = model.Load(f.model)
		m.ElementSize = cmp.Or(f.custom.ElementSize, m.ElementSize)
		return m, err
	}
	m = f.custom
	if m.HiddenSize%m.Heads != 0 {
		return m, fmt.Errorf("--hidden-size %d is not a multiple of --num-heads %d, so the size of a head is unknown; give --model a config.json with head_dim", m.HiddenSize, m.Heads)
	}
	m.Name, m.HeadDim, m.ElementSize = "custom", m.HiddenSize/m.Heads, cmp.Or(m.ElementSize, 2)
	return m, nil
}

func (a *app) requests(f *generateFlags) ([]trace.Request, error) {
	p := f.prompts
	if f.mode() == randomMode {
		requests, err := p.Draw()
		if err == nil && (p.Mean < p.Min || p.Mean > p.Max) {
			a.console.Notice(fmt.Sprintf("--isl-mean %d is outside --min-isl %d to --max-isl %d, to which the lengths are clipped", p.Mean, p.Min, p.Max))
		}
		return requests, err
	}
	t, err := a.traceRequests(f, false)
	return t.Requests, err
}

// transferFlags shape only what goes from prefill to decode.
var transferFlags = []string{"decode-tp", "decode-pp", "decode-cp", "decode-attention-dp", "rail-optimized", "page-size", "max-in-flight"}

// chosenStorage returns nil for a workload without storage. It refuses a flag
// that would have no effect.
func (f *generateFlags) chosenStorage(prefill generate.Pool) (*generate.Storage, error) {
	s := &f.storage
	used := s.Only || f.has("prefix-hit-rate")
	unused := slices.IndexFunc(transferFlags, f.has)
	switch {
	case !s.Only && f.decodeNodes == 0:
		return nil, errors.New("--num-decode-nodes 0 needs --storage-only")
	case !used && s.ReadOnly:
		return nil, errors.New("--read-only needs --prefix-hit-rate")
	case !used && s.AllRanks:
		return nil, errors.New("--all-nodes-per-pattern needs --prefix-hit-rate or --storage-only")
	case !used:
		return nil, nil
	case s.Only && unused >= 0:
		return nil, fmt.Errorf("--%s does not apply with --storage-only, which has no transfers", transferFlags[unused])
	case s.HitRate == 1 && s.ReadOnly:
		return nil, errors.New("--read-only has no effect at a hit rate of 1, which writes nothing; drop it, or lower --prefix-hit-rate")
	case s.HitRate == 1 && f.has("flops-per-gpu"):
		return nil, errors.New("--flops-per-gpu has no effect at a hit rate of 1, which computes nothing; drop it, or lower --prefix-hit-rate")
	case s.HitRate < 1 && !s.ReadOnly && f.maxInFlight > 1:
		return nil, errors.New("--max-in-flight has no effect on ranks that write to storage, which holds them to each batch's end; drop it, or add --read-only")
	case s.AllRanks && prefill.GPUs == prefill.TP*prefill.PP*prefill.CP && !prefill.AttentionDP:
		return nil, errors.New("--all-nodes-per-pattern has no effect with one prefill worker, which is in every pattern; drop it")
	}
	return s, nil
}
