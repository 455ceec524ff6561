package generate

import (
	"container/list"
	"errors"
	"fmt"
	"math"

	"github.com/ctperf/ctperf/patterns/trace"
)

// A prefixCache is the blocks that a decode worker keeps. The least recently used goes first.
type prefixCache struct {
	// room is in tokens.
	room   int64
	byHash map[uint64]*list.Element
	// order has cachedBlocks, the latest first.
	order list.List
}

type cachedBlock struct {
	hash   uint64
	tokens int64
}

// use returns how many of a request's first tokens the cache has, and then stores the request.
func (c *prefixCache) use(prefix trace.Prefix) (hit int) {
	for _, block := range prefix {
		if c.byHash[block.Hash] == nil {
			break
		}
		hit = block.End
	}
	// Backwards, so that a prefix outlasts the blocks that depend on it.
	for i := len(prefix) - 1; i >= 0; i-- {
		if held := c.byHash[prefix[i].Hash]; held != nil {
			c.order.MoveToFront(held)
			continue
		}
		block := cachedBlock{prefix[i].Hash, int64(prefix[i].End)}
		if i > 0 {
			block.tokens -= int64(prefix[i-1].End)
		}
		c.byHash[block.hash] = c.order.PushFront(block)
		c.room -= block.tokens
	}
	for c.room < 0 {
		oldest, _ := c.order.Remove(c.order.Back()).(cachedBlock)
		delete(c.byHash, oldest.hash)
		c.room += oldest.tokens
	}
	return hit
}

// cacheTokens is how many tokens the decode cache holds before its fullest GPU overflows.
func (s *server) cacheTokens() (int64, error) {
	var fullest float64
	for stage := range s.Decode.PP {
		var bytes float64
		for i := range s.groups {
			if g := &s.groups[i]; g.KeepsAll() {
				heads := len(s.layersIn(g, part(s.Model.Layers, s.Decode.PP, stage))) * s.Decode.HeadsPerRank(*g)
				bytes += float64(heads) * float64(g.EntryBytes(s.Model.ElementSize)) / float64(max(1, g.Compression))
			}
		}
		fullest = max(fullest, bytes/float64(s.Decode.CP))
	}
	if fullest == 0 {
		return 0, errors.New("a decode cache saves only layers that keep every token, and this model has none")
	} else if float64(s.DecodeCache) < fullest {
		return 0, fmt.Errorf("a decode cache of %d bytes cannot hold one token, which takes %.0f on a GPU", s.DecodeCache, fullest)
	}
	return int64(math.Min(float64(s.DecodeCache)/fullest, maxBytes)), nil
}

// prompt looks a request up in the cache of the decode worker that gets it.
func (s *server) prompt(request int, to assignment) prompt {
	p := prompt{tokens: s.Requests[request].InputTokens}
	if s.DecodeCache == 0 {
		return p
	}
	if !s.Decode.AttentionDP {
		to.home = 0
	}
	if s.caches[to] == nil {
		s.caches[to] = &prefixCache{room: s.cacheRoom, byHash: make(map[uint64]*list.Element)}
	}
	// Engines reuse whole pages, and never the one with the prompt's last token.
	page := max(1, s.Paging.Tokens)
	p.cached = min(s.caches[to].use(s.Prefixes[request]), p.tokens-1) / page * page
	return p
}
