package model

import (
	"cmp"
	"errors"
	"fmt"
)

// These are far beyond any real model, and keep the sums over groups from overflowing.
const (
	maxLayers      = 1 << 12
	maxMTPLayers   = 1 << 6
	maxHeads       = 1 << 14
	maxDim         = 1 << 17
	maxHiddenSize  = 1 << 24
	maxElementSize = 8
	maxGroups      = 1 << 6
	maxFixedBytes  = 1 << 20
	maxStateBytes  = 1 << 29
	// maxTotalBytes limits a token's bytes, and a request's states.
	maxTotalBytes = 1 << 48
)

// Validate reports the first thing that makes the other methods meaningless.
func (m Model) Validate() error {
	if err := m.validateCache(); err != nil {
		return err
	}
	if m.HiddenSize == 0 {
		return errors.New("the model's hidden size is not known; give it, as hidden_size in a model file")
	}
	return within("the hidden size", m.HiddenSize, 1, maxHiddenSize)
}

func (m Model) validateCache() error {
	err := cmp.Or(
		within("the number of layers", m.Layers, 1, maxLayers),
		within("the number of MTP layers", m.MTPLayers, 0, maxMTPLayers),
		within("the number of attention heads", m.Heads, 1, maxHeads),
		within("the element size", m.ElementSize, 1, maxElementSize))
	switch {
	case err != nil:
		return err
	case len(m.Groups) > 0:
		return m.validateGroups()
	case m.Window < 0:
		return fmt.Errorf("the sliding window is %d tokens, and cannot be negative", m.Window)
	case m.LatentDim != 0:
		return within("the latent dimension", m.LatentDim, 1, maxDim)
	}
	err = cmp.Or(within("the number of KV heads", m.KVHeads, 1, maxHeads), within("the head dimension", m.HeadDim, 1, maxDim))
	if err == nil && m.Heads%m.KVHeads != 0 {
		return fmt.Errorf("%d attention heads cannot share %d KV heads evenly", m.Heads, m.KVHeads)
	}
	return err
}

func (m Model) validateGroups() error {
	if err := within("the number of groups", len(m.Groups), 1, maxGroups); err != nil {
		return err
	}
	for _, g := range m.Groups {
		if err := g.validate(m.Layers + maxMTPLayers); err != nil {
			return fmt.Errorf("group %.64q: %w", g.Name, err)
		}
	}
	if max(m.BytesPerToken(), m.StateBytes()) > maxTotalBytes {
		return errors.New("a token or a request's state takes more than 256 TiB; check the groups' sizes")
	}
	return nil
}

func (g Group) validate(layers int) error {
	next := 0
	for _, layer := range g.Layers {
		if layer < next || layer >= layers {
			return fmt.Errorf("it has layer %d, and its layers must ascend within 0 to %d", layer, layers-1)
		}
		next = layer + 1
	}
	err := cmp.Or(
		within("the number of layers", len(g.Layers), 1, layers),
		within("the number of heads", g.Heads, 1, maxHeads),
		within("the key dimension", g.KeyDim, 0, maxDim),
		within("the value dimension", g.ValueDim, 0, maxDim),
		within("the number of fixed bytes", g.FixedBytes, 0, maxFixedBytes),
		within("the size of a head's state", g.StateBytes, 0, maxStateBytes))
	switch {
	case err != nil:
		return err
	case min(g.Window, g.Chunk, g.Compression) < 0:
		return errors.New("a window, a chunk or a compression cannot be negative")
	case g.Window > 0 && g.Chunk > 0:
		return errors.New("it has both a window and a chunk; keep one")
	case g.matrix.bytes() > g.StateBytes:
		return fmt.Errorf("its matrix takes %d bytes, but state_bytes, which includes the matrix, is %d", g.matrix.bytes(), g.StateBytes)
	case !g.hasEntries() && g.StateBytes == 0:
		return errors.New("it keeps nothing; give it key_dim, value_dim, fixed_bytes or state_bytes")
	case !g.hasEntries() && max(g.Window, g.Chunk, g.Compression) > 0:
		return errors.New("it keeps only a state, which has no window, chunk or compression")
	}
	return nil
}

func within[T int | int64](what string, value, least, most T) error {
	if value < least || value > most {
		return fmt.Errorf("%s is %d, and must be from %d to %d", what, value, least, most)
	}
	return nil
}
