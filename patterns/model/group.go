package model

import (
	"cmp"
	"slices"
)

// A Group is the layers that keep one kind of cache. A layer can be in several
// groups, such as its attention and its sparse index.
//
// A group keeps an entry for each token, or for every Compression tokens. It can
// also keep a state, whose size does not depend on the request's length.
type Group struct {
	Name string
	// Layers count from 0, and ascend. Multi-token-prediction layers follow the model's own.
	Layers []int
	// Heads is how many parts tensor parallelism can split the group into.
	// Beyond that many ranks, they repeat a head.
	Heads int
	// KeyDim and ValueDim are the elements of one head's entry. A latent is all key.
	KeyDim, ValueDim int
	// FixedBytes is the rest of that entry, whose precision is its own.
	FixedBytes int
	// StateBytes is one head's state in one layer, for each request.
	StateBytes int64
	// Window, if not 0, keeps that many of the last tokens. Chunk, if not 0, keeps
	// those of the last chunk of that size.
	Window, Chunk int
	// Compression, if above 1, is the tokens that make one entry.
	Compression int

	// matrix is the part of StateBytes that WithStateSize changes.
	matrix stateMatrix
}

const (
	attentionName = "attention"
	latentName    = "latent attention"
)

// in returns the group with other layers.
func (g Group) in(layers []int) Group {
	g.Layers = layers
	return g
}

func (g Group) sliding(window int) Group {
	g.Name, g.Window = "sliding "+g.Name, window
	return g
}

// EntryBytes is the size of one head's entry in one layer.
func (g Group) EntryBytes(elementSize int) int64 {
	return int64(g.KeyDim+g.ValueDim)*int64(elementSize) + int64(g.FixedBytes)
}

func (g Group) hasEntries() bool { return g.KeyDim+g.ValueDim+g.FixedBytes > 0 }

// tokenBytes is the size of a token in all the group's layers and heads. With
// compression it is the token's part of the entries, rounded up.
func (g Group) tokenBytes(elementSize int) int64 {
	ratio := int64(max(1, g.Compression))
	return (int64(len(g.Layers))*int64(g.Heads)*g.EntryBytes(elementSize) + ratio - 1) / ratio
}

// totalStateBytes is the size of one request's state in all the group's layers and heads.
func (g Group) totalStateBytes() int64 { return int64(len(g.Layers)) * int64(g.Heads) * g.StateBytes }

// KeepsAll reports whether the group has entries for all of a request, however long.
func (g Group) KeepsAll() bool { return g.hasEntries() && g.Window == 0 && g.Chunk == 0 }

// OldestKept is the first of a request's tokens, from 0, that the group still keeps.
func (g Group) OldestKept(tokens int) int {
	switch {
	case g.Window > 0:
		return max(0, tokens-g.Window)
	case g.Chunk > 0:
		return max(0, tokens-1) / g.Chunk * g.Chunk
	}
	return 0
}

// Entries counts the entries that the tokens from first up to end complete.
func (g Group) Entries(first, end int) int {
	ratio := max(1, g.Compression)
	return max(0, end/ratio-first/ratio)
}

// Cache returns the model's groups. The caller must not change them.
func (m Model) Cache() []Group {
	if len(m.Groups) > 0 {
		return m.Groups
	}
	full := Group{Name: attentionName, Heads: m.KVHeads, KeyDim: m.HeadDim, ValueDim: m.HeadDim}
	if m.LatentDim > 0 {
		full = Group{Name: latentName, Heads: 1, KeyDim: m.LatentDim}
	}
	sliding := full.sliding(m.Window)
	for layer := range m.Layers {
		if m.slides(layer) {
			sliding.Layers = append(sliding.Layers, layer)
		} else {
			full.Layers = append(full.Layers, layer)
		}
	}
	var groups []Group
	for _, g := range []Group{full, sliding} {
		if len(g.Layers) > 0 {
			groups = append(groups, g)
		}
	}
	return groups
}

func (m Model) slides(layer int) bool {
	return m.Window > 0 && (len(m.Sliding) == 0 || m.Sliding[layer%len(m.Sliding)])
}

// MainGroup returns the group that holds the most of a very long request.
func (m Model) MainGroup() Group {
	groups := m.Cache()
	if len(groups) == 0 {
		return Group{}
	}
	growth := func(g Group) int64 {
		if !g.KeepsAll() {
			return 0
		}
		return g.tokenBytes(m.ElementSize)
	}
	return slices.MaxFunc(groups, func(a, b Group) int {
		return cmp.Or(
			cmp.Compare(growth(a), growth(b)),
			cmp.Compare(a.tokenBytes(m.ElementSize), b.tokenBytes(m.ElementSize)),
			cmp.Compare(a.totalStateBytes(), b.totalStateBytes()))
	})
}
