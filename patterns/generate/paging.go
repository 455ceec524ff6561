package generate

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/patterns/model"
)

// Paging says how a cache is cut up. The zero Paging sends each flow whole.
type Paging struct {
	// Tokens is the size of a page.
	Tokens int
	// SpansLayers puts all the layers of a pipeline stage in a page, not just one.
	SpansLayers bool
	// BounceSize and BounceMinBlocks are copied to every pattern.
	BounceSize      int64
	BounceMinBlocks int
	// SplitKV keeps a page's keys apart from its values, so that it takes two descriptors.
	SplitKV bool
	// Adjacent, from 0 to 1, is the share of pages that follow the previous one in
	// memory at both ends, and so join its descriptor.
	Adjacent float64
}

// A PagedFlow is the mean flow of a batch, before adjacent pages merge.
type PagedFlow struct {
	Bytes       int64
	Descriptors int
	// Pages is the most that one request sends, each counted once for all its layers and ranks.
	Pages int
}

func (d *Deployment) validatePaging() error {
	p := d.Paging
	tokenBytes, _ := d.mostBytes()
	switch {
	case p.Tokens < 0 || p.BounceSize < 0 || p.BounceMinBlocks < 0:
		return errors.New("a page size, a bounce buffer and its fewest pages cannot be negative")
	case !(p.Adjacent >= 0 && p.Adjacent <= 1):
		return fmt.Errorf("the share of adjacent pages must be from 0 to 1, not %v", p.Adjacent)
	case p == Paging{}:
		return nil
	case p.Tokens == 0:
		return errors.New("an access pattern, a layout of pages or a bounce buffer needs a page size")
	case p.BounceMinBlocks > 0 && p.BounceSize == 0:
		return errors.New("a fewest number of pages to gather needs a bounce buffer")
	case float64(p.Tokens)*tokenBytes > maxBytes:
		return fmt.Errorf("a page of %d tokens is too large", p.Tokens)
	}
	if page, _ := d.largestPage(); p.BounceSize > 0 && p.BounceSize < page {
		return fmt.Errorf("a bounce buffer of %d bytes cannot hold one page of %d bytes", p.BounceSize, page)
	}
	return nil
}

// largestPage is the most of a page that is contiguous at both ends. It is uniform
// if every descriptor of every flow has that size.
func (d *Deployment) largestPage() (largest int64, uniform bool) {
	groups, layers := d.Model.Cache(), 1
	uniform = true
	if d.Paging.SpansLayers {
		stages := max(d.Prefill.PP, d.Decode.PP)
		layers, uniform = (d.Model.Layers+stages-1)/stages, len(groups) == 1 && len(groups[0].Layers) == d.Model.Layers
	}
	for i := range groups {
		g := &groups[i]
		entry, entries := g.EntryBytes(d.Model.ElementSize), max(1, g.Entries(0, d.Paging.Tokens))
		page := entry / int64(d.parts(g)) * int64(entries) * int64(d.commonHeads(g)) * int64(layers)
		uniform = uniform && (i == 0 || page == largest) && g.StateBytes == 0 && !d.merges(g) && (d.parts(g) == 1 || g.KeyDim == g.ValueDim)
		largest = max(largest, page)
	}
	return largest, uniform
}

// parts counts the places that one page of a group lies in.
func (d *Deployment) parts(g *model.Group) int {
	if d.Paging.SplitKV && g.ValueDim > 0 {
		return 2
	}
	return 1
}

// commonHeads counts the heads that lie together at both ends.
func (d *Deployment) commonHeads(g *model.Group) int {
	a, b := d.Prefill.HeadsPerRank(*g), d.Decode.HeadsPerRank(*g)
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// merges is whether some of a group's pages share a descriptor. They cannot if the
// ends hold different numbers of heads: other heads then lie between them at one end.
func (d *Deployment) merges(g *model.Group) bool {
	return d.Paging.Adjacent > 0 && d.Prefill.HeadsPerRank(*g) == d.Decode.HeadsPerRank(*g)
}

// descriptors counts a segment's before adjacent pages merge, and on average after.
func (d *Deployment) descriptors(s segment) (unmerged, merged float64) {
	regions := float64(s.heads.len() / d.commonHeads(s.group))
	if !d.Paging.SpansLayers {
		regions *= float64(len(s.layers))
	}
	if s.tokens.len() == 0 {
		return regions, regions
	}
	regions *= float64(d.parts(s.group))
	pages := float64(min(d.pagesOf(s.tokens.len()), s.group.Entries(s.tokens.first, s.tokens.end)))
	runs := pages
	if d.merges(s.group) {
		// The conversions forbid a fused multiply-add, which only some processors have.
		runs -= float64((pages - 1) * d.Paging.Adjacent)
	}
	return float64(regions * pages), float64(regions * runs)
}

func (d *Deployment) pagesOf(tokens int) int { return (tokens + d.Paging.Tokens - 1) / d.Paging.Tokens }

// pages counts a request's entries in an engine's page tables. Groups that keep
// the same tokens share a table.
func (s *server) pages(p prompt) (pages int) {
	for i := range s.groups {
		g := &s.groups[i]
		sameTable := func(other model.Group) bool { return other.Window == g.Window && other.Chunk == g.Chunk }
		if slices.IndexFunc(s.groups, sameTable) == i {
			pages += s.pagesOf(p.tokens - p.firstSent(g))
		}
	}
	return pages
}

// cut sets how a pattern's flows are divided and packed.
func (s *server) cut(p *patterns.Pattern, t traffic) {
	if t.descriptors == 0 {
		return
	}
	bytes, flows := p.Matrix.Bytes(), len(t.flows)
	if s.Bounces != nil && !s.Bounces(PagedFlow{bytes / int64(flows), int(t.unmerged) / flows, t.pages}) {
		p.BounceSize, p.BounceMinBlocks = 0, 0
	}
	if !s.totals.MeanBlocks {
		return
	}
	// Engines' descriptors are aligned, and an odd size would be copied more slowly.
	const alignment = 16
	p.BlockSize = int64(math.Ceil(float64(bytes)/t.descriptors/alignment)) * alignment
	if p.BounceSize > 0 {
		p.BlockSize = min(p.BlockSize, p.BounceSize)
	}
}
