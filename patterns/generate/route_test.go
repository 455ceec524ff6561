package generate

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/ctperf/ctperf/patterns/model"
)

// An atom is one head's entry for a token, or its state, in one layer of a group, on a rank.
type atom struct {
	rank               int
	group              string
	head, layer, token int
}

// stateToken stands for the token of an atom that is a state.
const stateToken = -1

// owners assigns items round-robin to count each part's, then lays the parts end to end.
func owners(items, parts int) (owner []int) {
	for p := range parts {
		for i := p; i < items; i += parts {
			owner = append(owner, p)
		}
	}
	return owner
}

// hasEntry is whether a group keeps an entry that ends with a token.
func hasEntry(g *model.Group, token, tokens int) bool {
	switch {
	case g.KeyDim+g.FixedBytes == 0, g.Compression > 1 && (token+1)%g.Compression != 0:
		return false
	case g.Window > 0:
		return tokens-token <= g.Window
	case g.Chunk > 0:
		return token/g.Chunk == (tokens-1)/g.Chunk
	}
	return true
}

func (p Pool) hasHead(at assignment, tensor, head, heads int) bool {
	switch {
	case p.AttentionDP:
		return tensor == at.home
	case heads >= p.TP:
		return owners(heads, p.TP)[head] == tensor
	}
	return owners(p.TP, heads)[tensor] == head
}

// keptTokens lists what a context rank keeps of a group. After a prefill, only
// the one with the last token has the final state.
func keptTokens(g *model.Group, tokenOwners []int, context int, prefilled bool) (kept []int) {
	if g.StateBytes > 0 && (!prefilled || tokenOwners[len(tokenOwners)-1] == context) {
		kept = append(kept, stateToken)
	}
	for token, owner := range tokenOwners {
		if owner == context && hasEntry(g, token, len(tokenOwners)) {
			kept = append(kept, token)
		}
	}
	return kept
}

// held lists, one by one and without the router's arithmetic, what a worker's ranks hold.
func held(m model.Model, pool Pool, at assignment, tokens int, prefilled bool, tensorOf func(position int) int) map[atom]int {
	atoms := make(map[atom]int)
	layerOwners, tokenOwners := owners(m.Layers, pool.PP), owners(tokens, pool.CP)
	for position := range pool.workerSize() {
		tensor, context, stage := tensorOf(position%pool.TP), position/pool.TP%pool.CP, position/pool.TP/pool.CP
		for _, g := range m.Cache() {
			for _, token := range keptTokens(&g, tokenOwners, context, prefilled) {
				for head := range g.Heads {
					for _, layer := range g.Layers {
						if pool.hasHead(at, tensor, head, g.Heads) && layerOwners[min(layer, m.Layers-1)] == stage {
							atoms[atom{at.firstRank + position, g.Name, head, layer, token}] = 1
						}
					}
				}
			}
		}
	}
	return atoms
}

func randomModel(random *rand.Rand) model.Model {
	pick := func(choices ...int) int { return choices[random.IntN(len(choices))] }
	m := model.Model{
		Layers: 1 + random.IntN(7), HiddenSize: 96, Heads: 24, KVHeads: pick(1, 2, 4, 6, 12), HeadDim: 4,
		LatentDim: pick(0, 0, 0, 9), ElementSize: pick(1, 2), Window: pick(0, 3), Sliding: []bool{true, false},
	}
	for i := range pick(0, 1, 2, 3) {
		g := []model.Group{
			{KeyDim: 4, ValueDim: 2}, {KeyDim: 4, ValueDim: 4, Window: 3}, {KeyDim: 4, ValueDim: 4, Chunk: 4},
			{FixedBytes: 5}, {KeyDim: 7, Compression: 3, StateBytes: 11}, {StateBytes: 100},
		}[random.IntN(6)]
		g.Name, g.Heads = "group "+strconv.Itoa(i), pick(1, 2, 4, 12)
		// The last is a multi-token-prediction layer.
		for layer := range m.Layers + 1 {
			if random.IntN(3) > 0 || i == 0 && layer < m.Layers {
				g.Layers = append(g.Layers, layer)
			}
		}
		m.Groups = append(m.Groups, g)
	}
	return m
}

func randomDeployment(random *rand.Rand) Deployment {
	pick := func(choices ...int) int { return choices[random.IntN(len(choices))] }
	pool := func() Pool {
		p := Pool{TP: pick(1, 2, 3, 4, 6, 8, 12), PP: pick(1, 2, 3, 5), CP: pick(1, 2, 3, 4), AttentionDP: random.IntN(4) == 0}
		p.GPUs = p.workerSize()
		return p
	}
	for {
		d := Deployment{Model: randomModel(random), Prefill: pool(), Decode: pool(), RailOptimized: random.IntN(2) == 0, BatchSize: 1, FLOPsPerGPU: 1e15}
		if d.validate() == nil {
			return d
		}
	}
}

// atoms lists what a segment brings to its receiver, with the bytes of each.
func (p segment) atoms(elementSize, length int) map[atom]int64 {
	atoms, g := make(map[atom]int64), p.group
	for head := p.heads.first; head < p.heads.end; head++ {
		for _, layer := range p.layers {
			if p.tokens.len() == 0 {
				atoms[atom{p.dst, g.Name, head, layer, stateToken}] = g.StateBytes
			}
			for token := p.tokens.first; token < p.tokens.end; token++ {
				if hasEntry(g, token, length) {
					atoms[atom{p.dst, g.Name, head, layer, token}] = int64((g.KeyDim+g.ValueDim)*elementSize + g.FixedBytes)
				}
			}
		}
	}
	return atoms
}

func TestEachDecodeRankGetsEachByteAndStateItHoldsOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 8))
	var states, draftLayers int
	for range 1000 {
		d, tokens, request := randomDeployment(random), 1+random.IntN(11), random.IntN(5)
		from, to := assignment{0, request % d.Prefill.TP}, assignment{d.Prefill.GPUs, request % d.Decode.TP}
		same := func(position int) int { return position }
		decodeOrder := same
		if d.RailOptimized {
			decodeOrder = func(position int) int {
				return position%d.Prefill.TP*(d.Decode.TP/d.Prefill.TP) + position/d.Prefill.TP
			}
		}
		atPrefill, received, cells := held(d.Model, d.Prefill, from, tokens, true, same), make(map[atom]int), make(map[pair]int64)
		s := server{Deployment: &d, groups: d.Model.Cache()}
		for p := range s.segments(prompt{tokens: tokens}, from, to) {
			for a, bytes := range p.atoms(d.Model.ElementSize, tokens) {
				received[a]++
				cells[pair{p.src, p.dst}] += bytes
				if a.token == stateToken {
					states++
				}
				draftLayers += a.layer / d.Model.Layers
				a.rank = p.src
				if atPrefill[a] == 0 {
					t.Fatalf("%+v: the sender lacks %+v", d, a)
				}
			}
		}
		if !maps.Equal(received, held(d.Model, d.Decode, to, tokens, false, decodeOrder)) {
			t.Fatalf("%+v, %d tokens: what arrives is not what the decode ranks hold, once each", d, tokens)
		}
		flows := make(map[pair]int64)
		for _, f := range serve(t, d, slices.Repeat([]int{tokens}, request+1)...)[request].Matrix.Flows() {
			flows[pair{f.Src, f.Dst}] = f.Bytes
		}
		if !maps.Equal(flows, cells) {
			t.Fatalf("%+v, %d tokens: the flows are %v, want %v", d, tokens, flows, cells)
		}
	}
	if states == 0 || draftLayers == 0 {
		t.Errorf("the cases moved %d states and %d atoms of multi-token-prediction layers", states, draftLayers)
	}
}
