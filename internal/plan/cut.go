package plan

import "github.com/ctperf/ctperf/patterns"

// A Cut says how a pattern's flows are divided into transfers.
type Cut struct {
	Shards int
}

// CutOf returns a pattern's cut.
func CutOf(p *patterns.Pattern) Cut { return Cut{Shards: p.Shards} }

// Transfers counts the copies that a flow takes. One with fewer bytes than
// shards goes a byte a piece.
func (c Cut) Transfers(bytes int64) int64 { return min(int64(max(c.Shards, 1)), max(bytes, 0)) }
