package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns/generate"
	"github.com/ctperf/ctperf/patterns/trace"
)

// endFlags count the GPUs of the prefill or the decode end, in workers or in nodes.
type endFlags struct {
	name           string
	workers, nodes int
}

func (e *endFlags) workersFlag() string { return e.name + "-workers" }

func (e *endFlags) nodesFlag() string { return "num-" + e.name + "-nodes" }

func (e *endFlags) define(flags *pflag.FlagSet, pool *generate.Pool) {
	positiveFlag(flags, &e.workers, e.workersFlag(), 0, "workers that "+e.name+", each of TP × PP × CP GPUs")
	positiveFlag(flags, &pool.TP, e.name+"-tp", 1, "tensor parallelism of a "+e.name+" worker: splits the heads")
	positiveFlag(flags, &pool.PP, e.name+"-pp", 1, "pipeline parallelism: splits the layers")
	positiveFlag(flags, &pool.CP, e.name+"-cp", 1, "context parallelism: splits the tokens")
	switchFlag(flags, &pool.AttentionDP, e.name+"-attention-dp", "the TP ranks take requests in turn, each with all heads")
}

// size sets a pool's GPUs.
func (e *endFlags) size(pool *generate.Pool, gpusPerNode int) error {
	gpus := float64(e.nodes) * float64(gpusPerNode)
	if e.workers > 0 {
		gpus = float64(e.workers) * float64(pool.TP) * float64(pool.PP) * float64(pool.CP)
	}
	if gpus > input.MaxRanks {
		return fmt.Errorf("%.0f %s GPUs are more ranks than a config can have", gpus, e.name)
	}
	pool.GPUs = int(gpus)
	return nil
}

func workersOf(pool generate.Pool) int { return pool.GPUs / pool.TP / pool.PP / pool.CP }

// layout describes a valid pool whose ranks start at first.
func (e *endFlags) layout(pool generate.Pool, first int) string {
	split := []string{fmt.Sprint("TP ", pool.TP)}
	if pool.PP > 1 {
		split = append(split, fmt.Sprint("PP ", pool.PP))
	}
	if pool.CP > 1 {
		split = append(split, fmt.Sprint("CP ", pool.CP))
	}
	worker, ranks := strings.Join(split, " × "), fmt.Sprint("rank ", first)
	if pool.AttentionDP {
		worker += " with attention DP"
	}
	if pool.GPUs > 1 {
		ranks = fmt.Sprintf("ranks %d-%d", first, first+pool.GPUs-1)
	}
	return fmt.Sprintf("%s: %s of %s, on %s", e.name, text.Count(workersOf(pool), "worker"), worker, ranks)
}

// A recordedEnd is where a trace put its requests at one end.
type recordedEnd []*trace.Worker

func recordedEnds(t trace.Trace) (prefill, decode recordedEnd) {
	for i := range t.Served {
		prefill, decode = append(prefill, &t.Served[i].Prefill), append(decode, &t.Served[i].Decode)
	}
	return prefill, decode
}

// counts returns 0 for what the trace does not record.
func (r recordedEnd) counts() (workers, dpRanks int) {
	for _, w := range r {
		workers, dpRanks = max(workers, w.Index+1), max(dpRanks, w.DPRank+1)
	}
	return workers, dpRanks
}

// orRecorded takes a trace's number of workers if nothing else gives it.
func (e *endFlags) orRecorded(f *generateFlags, r recordedEnd) {
	if e.workers == 0 && !f.has(e.nodesFlag()) {
		e.workers, _ = r.counts()
	}
}

// fit drops the DP ranks that do not apply to a pool, and says how the rest differs from it.
func (r recordedEnd) fit(name string, pool generate.Pool) (notes []string) {
	workers, dpRanks := r.counts()
	if own := workersOf(pool); workers > own {
		notes = append(notes, fmt.Sprintf("the trace has %d %s workers, which share the %d here", workers, name, own))
	} else if workers > 0 && workers < own {
		notes = append(notes, fmt.Sprintf("the trace uses only %d of the %d %s workers; --no-trace-routing spreads its requests over all", workers, own, name))
	}
	switch {
	case dpRanks > 1 && !pool.AttentionDP:
		notes = append(notes, fmt.Sprintf("the trace's %s workers have %d data-parallel ranks, which count only with --%[1]s-tp %[2]d --%[1]s-attention-dp", name, dpRanks))
	case dpRanks > 1 && dpRanks != pool.TP:
		notes = append(notes, fmt.Sprintf("the trace's %s workers have %d data-parallel ranks and those here %d; a request goes to its rank modulo that", name, dpRanks, pool.TP))
	case dpRanks == 1:
		// A worker without data parallelism records rank 0.
		for _, w := range r {
			w.DPRank = -1
		}
	}
	return notes
}
