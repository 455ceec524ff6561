package generate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

// ExpertParallel says how the decode ranks of a mixture-of-experts model work.
type ExpertParallel struct {
	// Batch is the tokens that each rank decodes in a step, which takes Step.
	Batch int
	Step  time.Duration
	// GroupSize is how many ranks share one copy of a layer's experts. With 0, all
	// the decode ranks of a pipeline stage do.
	GroupSize int
	// DispatchBF16 dispatches in BF16, and not in FP8. The combine is always BF16.
	DispatchBF16 bool
}

// expertMetadata is the derivation of the sizes and the rate.
type expertMetadata struct {
	Batch         int     `json:"tokens_per_rank"`
	PerToken      int     `json:"experts_per_token"`
	HiddenSize    int     `json:"hidden_size"`
	DispatchBytes int     `json:"dispatch_bytes_per_vector"`
	CombineBytes  int     `json:"combine_bytes_per_vector"`
	GroupSize     int     `json:"group_size"`
	Layers        float64 `json:"moe_layers_per_rank"`
	StepSec       float64 `json:"step_sec"`
}

// ExpertBackground returns the decode ranks' expert all-to-all. One repeat is one
// layer's dispatch and combine, with tokens routed evenly over a group, and the
// rate sends all of a rank's layers in a step.
func (d Deployment) ExpertBackground(e ExpertParallel) (b patterns.Background, err error) {
	if err := cmp.Or(d.validate(), d.validateExperts(e)); err != nil {
		return b, err
	}
	stages, hidden := d.decodeStages(), cmp.Or(d.Model.Experts.Width, d.Model.HiddenSize)
	about := expertMetadata{
		Batch: e.Batch, PerToken: d.Model.Experts.PerToken, HiddenSize: hidden, DispatchBytes: fp8Bytes(hidden), CombineBytes: 2 * hidden,
		GroupSize: cmp.Or(e.GroupSize, len(stages[0])), Layers: float64(d.Model.Experts.Layers) / float64(len(stages)), StepSec: e.Step.Seconds(),
	}
	if e.DispatchBF16 {
		about.DispatchBytes = about.CombineBytes
	}
	if err := d.validateGroups(about.GroupSize, len(stages[0])); err != nil {
		return b, err
	}
	// The share for a rank's own experts stays with it.
	size := math.Ceil(float64(e.Batch) * float64(about.PerToken) * float64(about.DispatchBytes+about.CombineBytes) / float64(about.GroupSize))
	row := size * float64(about.GroupSize-1)
	b.Rate = math.Round(row * about.Layers / about.StepSec)
	if row*float64(d.Decode.GPUs) > maxBytes || input.CheckRate(b.Rate) != nil {
		return b, fmt.Errorf("%d tokens in %v make an expert all-to-all of %.3g bytes a second from each rank, which is out of range", e.Batch, e.Step, b.Rate)
	}
	b.Pattern = patterns.Pattern{Name: "expert_all_to_all", Op: patterns.Write, Shards: 1}
	b.Metadata, err = json.Marshal(about)
	if err == nil {
		b.Matrix, err = matrix.New(d.ranks(), allToAll(slices.Concat(stages...), about.GroupSize, int64(size)))
	}
	return b, err
}

// fp8Bytes is the size of a vector as DeepEP casts it, with a float32 scale for
// each 128 values.
func fp8Bytes(values int) int { return values + 4*((values+127)/128) }

// allToAll joins each run of groupSize ranks.
func allToAll(ranks []int, groupSize int, size int64) []matrix.Flow {
	flows := make([]matrix.Flow, 0, len(ranks)*(groupSize-1))
	for group := range slices.Chunk(ranks, groupSize) {
		for _, src := range group {
			for _, dst := range group {
				if dst != src {
					flows = append(flows, matrix.Flow{Src: src, Dst: dst, Bytes: size})
				}
			}
		}
	}
	return flows
}

// decodeStages lists the decode ranks of each pipeline stage, over all workers.
func (d *Deployment) decodeStages() [][]int {
	pool := d.Decode
	if !d.transfers() {
		pool.TP, pool.PP, pool.CP = 1, 1, 1
	}
	stages := make([][]int, pool.PP)
	for i := range pool.GPUs {
		stage := i / (pool.TP * pool.CP) % pool.PP
		stages[stage] = append(stages[stage], d.Prefill.GPUs+i)
	}
	return stages
}

func (d *Deployment) validateExperts(e ExpertParallel) error {
	switch experts := d.Model.Experts; {
	case experts.PerToken < 1 || experts.Layers < 1:
		return fmt.Errorf("expert all-to-all needs the experts that a token goes to and the layers that have them, and the model has %d and %d", experts.PerToken, experts.Layers)
	case experts.Layers > d.Model.Layers:
		return fmt.Errorf("%d layers cannot have experts in a model of %d", experts.Layers, d.Model.Layers)
	case e.Batch < 1 || e.Step <= 0:
		return fmt.Errorf("a decode step needs at least one token and a time above 0, not %d and %v", e.Batch, e.Step)
	}
	return nil
}

func (d *Deployment) validateGroups(size, stageRanks int) error {
	switch {
	case stageRanks < 2:
		return fmt.Errorf("expert all-to-all needs 2 or more decode ranks in each pipeline stage, not %d; add decode nodes or GPUs", stageRanks)
	case size < 2 || stageRanks%size != 0:
		return fmt.Errorf("the decode EP must be 2 or more and divide the %d decode ranks of a pipeline stage, and %d does not", stageRanks, size)
	case size-1 > input.MaxFlows/d.Decode.GPUs:
		return fmt.Errorf("expert all-to-all among %d ranks in groups of %d has more than %d flows; use a smaller decode EP", d.Decode.GPUs, size, input.MaxFlows)
	}
	return nil
}
