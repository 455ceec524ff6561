package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/patterns/generate"
	"github.com/ctperf/ctperf/patterns/model"
)

// These are TensorRT-LLM's defaults.
const (
	trtllmPageTokens           = 32
	trtllmCompressedPageTokens = 128
	trtllmPackingBuffer        = 512 << 20
)

// pagingOrFile lays the pages out as TensorRT-LLM's transceivers send them. Between
// ranks of equal heads a descriptor is a page of all layers. Otherwise it is one layer's keys or values.
func (f *generateFlags) pagingOrFile(d *generate.Deployment) {
	p, groups, transfer := &d.Paging, d.Model.Cache(), f.file.Transfer
	page := trtllmPageTokens
	if slices.ContainsFunc(groups, func(g model.Group) bool { return g.Compression > 1 }) {
		page = trtllmCompressedPageTokens
	}
	unlessGiven(f, "page-size", &p.Tokens, cmp.Or(f.file.Cache.PageTokens, page))
	sliced := slices.ContainsFunc(groups, func(g model.Group) bool {
		return g.StateBytes == 0 && d.Prefill.HeadsPerRank(g) != d.Decode.HeadsPerRank(g)
	})
	unlessGiven(f, "access-pattern", &p.SpansLayers, !sliced)
	unlessGiven(f, "split-kv", &p.SplitKV, sliced && !f.has("no-split-kv"))
	size := transfer.BounceSize
	if transfer.Packed {
		size = cmp.Or(int64(transfer.BufferTokens)*d.Model.BytesPerToken(), trtllmPackingBuffer)
	}
	unlessGiven(f, "bounce-size", &p.BounceSize, size)
	if !f.has("bounce-min-blocks") {
		d.Bounces, f.file.bounceRule = transfer.BounceRule(p.BounceSize, d.Model.StateBytes() > 0)
	}
}

// checkPaging refuses a layout of pages that would change nothing for this model.
func (f *generateFlags) checkPaging(d *generate.Deployment) error {
	groups := d.Model.Cache()
	merges := func(g model.Group) bool {
		return g.EntryBytes(1) > 0 && d.Prefill.HeadsPerRank(g) == d.Decode.HeadsPerRank(g)
	}
	switch {
	case f.has("split-kv") && d.Paging.SplitKV && !slices.ContainsFunc(groups, func(g model.Group) bool { return g.ValueDim > 0 }):
		return fmt.Errorf("--split-kv has no effect on %.64q, whose latent cache has no separate values; drop it", d.Model.Name)
	case d.Paging.Adjacent > 0 && !slices.ContainsFunc(groups, merges):
		return errors.New("--fragmentation has no effect here: prefill and decode ranks hold different numbers of heads, so no two pages are adjacent at both ends, and each stays a descriptor; drop it, or give both ends the same TP")
	}
	return nil
}
