// Package model describes the KV cache of a transformer: how many bytes a token
// takes, in which layers, and what a prefill costs.
package model

import (
	"cmp"
	"errors"
	"fmt"
)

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
	// Groups, if there are any, describe the cache in place of the fields above.
	Groups []Group
	// MTPLayers is how many multi-token-prediction layers the checkpoint has. They
	// keep no cache until WithMTP turns them on.
	MTPLayers int
	// Notes are for the user, and say what Load had to assume.
	Notes []string
}

// These are far beyond any real model, and keep a token's bytes under 2^48.
const (
	maxLayers      = 1 << 12
	maxHeads       = 1 << 14
	maxDim         = 1 << 17
	maxHiddenSize  = 1 << 24
	maxElementSize = 8
)

// Validate reports the first thing that makes the other methods meaningless.
func (m Model) Validate() error {
	if err := m.validateCache(); err != nil {
		return err
	}
	if m.HiddenSize == 0 {
		return errors.New("the model's hidden size is not known; give it, as hidden_size in a model file")
	}
	return within("the hidden size", m.HiddenSize, maxHiddenSize)
}

func (m Model) validateCache() error {
	checks := []error{
		within("the number of layers", m.Layers, maxLayers),
		within("the number of attention heads", m.Heads, maxHeads),
		within("the element size", m.ElementSize, maxElementSize),
	}
	if m.LatentDim != 0 {
		checks = append(checks, within("the latent dimension", m.LatentDim, maxDim))
	} else {
		checks = append(checks, within("the number of KV heads", m.KVHeads, maxHeads), within("the head dimension", m.HeadDim, maxDim))
	}
	switch err := cmp.Or(checks...); {
	case err != nil:
		return err
	case m.LatentDim == 0 && m.Heads%m.KVHeads != 0:
		return fmt.Errorf("%d attention heads cannot share %d KV heads evenly", m.Heads, m.KVHeads)
	case m.Window < 0:
		return fmt.Errorf("the sliding window is %d tokens, and cannot be negative", m.Window)
	}
	return nil
}

func within(what string, value, most int) error {
	if value < 1 || value > most {
		return fmt.Errorf("%s is %d, and must be from 1 to %d", what, value, most)
	}
	return nil
}

// CacheHeads is how many parts tensor parallelism can split the cache into. It
// is 1 for latent attention, where every rank holds the whole cache.
func (m Model) CacheHeads() int {
	if m.LatentDim > 0 {
		return 1
	}
	return m.KVHeads
}

// HeadBytes is the size of one cache head for one token of one layer, keys and
// values together.
func (m Model) HeadBytes() int64 {
	if m.LatentDim > 0 {
		return int64(m.LatentDim) * int64(m.ElementSize)
	}
	return 2 * int64(m.HeadDim) * int64(m.ElementSize)
}

// TokensKept is how many of a request's tokens stay in the cache of a layer,
// counted from 0. A sliding layer keeps the last ones.
func (m Model) TokensKept(layer, tokens int) int {
	if m.Window > 0 && (len(m.Sliding) == 0 || m.Sliding[layer%len(m.Sliding)]) {
		return min(tokens, m.Window)
	}
	return tokens
}

// BytesPerToken is the size of a token that every layer still keeps.
func (m Model) BytesPerToken() int64 {
	return int64(m.Layers) * int64(m.CacheHeads()) * m.HeadBytes()
}

// PrefillFLOPs is a rough cost of one request's prefill. It takes every layer
// as dense and with full attention, so it ignores expert sparsity and windows.
func (m Model) PrefillFLOPs(tokens int) float64 {
	s, h := float64(tokens), float64(m.HiddenSize)
	return float64(m.Layers) * (4*s*s*h + 16*s*h*h)
}
