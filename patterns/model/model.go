// Package model describes the KV cache of a transformer: how many bytes a token
// takes, in which layers, and what a prefill costs.
package model

import "slices"

// A Model is the geometry of a transformer's KV cache.
type Model struct {
	Name   string
	Layers int
	// HiddenSize enters only PrefillFLOPs and the traffic between experts.
	HiddenSize int
	// Heads counts query heads.
	Heads int
	// KVHeads and HeadDim size the cache unless LatentDim does.
	KVHeads, HeadDim int
	// LatentDim is the latent and rope dimensions together. Above zero it means
	// latent attention (MLA).
	LatentDim int
	// ElementSize is the bytes of one element of the cache.
	ElementSize int
	// Window is how many tokens a sliding layer keeps. Zero means that none slides.
	Window int
	// Sliding says which layers slide, and repeats over the layers. If it is
	// empty, a Window applies to all of them.
	Sliding []bool
	Experts Experts
	// Groups, if there are any, describe the cache in place of KVHeads, HeadDim,
	// LatentDim, Window and Sliding. Cache gives the groups of any model.
	Groups []Group
	// MTPLayers is how many multi-token-prediction layers the checkpoint has. They
	// keep no cache until WithMTP turns them on.
	MTPLayers int
	// Notes are for the user, and say what Load had to assume.
	Notes []string

	// mtpGroups are what WithMTP takes its layers from.
	mtpGroups []Group
}

// CacheHeads is how many parts tensor parallelism can split the main group into.
// It is 1 for latent attention, where every rank holds the whole cache.
func (m Model) CacheHeads() int { return m.MainGroup().Heads }

// HeadBytes is the size of one head's entry in one layer of the main group, keys
// and values together.
func (m Model) HeadBytes() int64 { return m.MainGroup().EntryBytes(m.ElementSize) }

// TokensKept is how many of a request's tokens stay in the cache of a layer,
// counted from 0. A sliding layer keeps the last ones. A layer in several groups
// counts the one that reaches furthest back, and a layer with only a state keeps none.
func (m Model) TokensKept(layer, tokens int) int {
	if len(m.Groups) == 0 {
		if m.slides(layer) {
			return min(tokens, m.Window)
		}
		return tokens
	}
	kept := 0
	for _, g := range m.Groups {
		if g.hasEntries() && slices.Contains(g.Layers, layer) {
			kept = max(kept, tokens-g.OldestKept(tokens))
		}
	}
	return kept
}

// BytesPerToken is the size of a token that every group still keeps. It leaves
// out the states.
func (m Model) BytesPerToken() (bytes int64) {
	for _, g := range m.Cache() {
		bytes += g.tokenBytes(m.ElementSize)
	}
	return bytes
}

// LongBytesPerToken is what a token adds to a request whose windows and chunks are full.
func (m Model) LongBytesPerToken() (bytes int64) {
	for _, g := range m.Cache() {
		if g.KeepsAll() {
			bytes += g.tokenBytes(m.ElementSize)
		}
	}
	return bytes
}

// StateBytes is the size of one request's states, whatever its length.
func (m Model) StateBytes() (bytes int64) {
	for _, g := range m.Cache() {
		bytes += g.totalStateBytes()
	}
	return bytes
}

// PrefillFLOPs is a rough cost of one request's prefill. It takes every layer
// as dense and with full attention, so it ignores expert sparsity and windows.
func (m Model) PrefillFLOPs(tokens int) float64 {
	s, h := float64(tokens), float64(m.HiddenSize)
	return float64(m.Layers) * (4*s*s*h + 16*s*h*h)
}
