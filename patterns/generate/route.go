package generate

import (
	"iter"
	"math"
	"slices"

	"github.com/ctperf/ctperf/patterns/model"
)

// A span is the heads, layers or tokens from first up to end.
type span struct{ first, end int }

func (s span) len() int { return max(0, s.end-s.first) }

// part is one of some nearly equal parts of a total. The larger come first.
func part(total, parts, index int) span {
	start := func(i int) int { return i*(total/parts) + min(i, total%parts) }
	return span{start(index), start(index + 1)}
}

// A share is what part src of one split has in common with part dst of another.
type share struct {
	src, dst int
	span
}

// shares walks two splits of a total together, so it meets only pairs that overlap.
func shares(total, srcParts, dstParts int) iter.Seq[share] {
	return func(yield func(share) bool) {
		for src, dst, first := 0, 0, 0; first < total; {
			srcEnd, dstEnd := part(total, srcParts, src).end, part(total, dstParts, dst).end
			end := min(srcEnd, dstEnd)
			if !yield(share{src, dst, span{first, end}}) {
				return
			}
			first = end
			if end == srcEnd {
				src++
			}
			if end == dstEnd {
				dst++
			}
		}
	}
}

// An assignment is where a request lives at one end.
type assignment struct {
	// firstRank is the worker's.
	firstRank int
	// home is the TP index that has the request under attention data parallelism.
	home int
}

func (p Pool) rank(at assignment, stage, context, tensor int) int {
	return at.firstRank + (stage*p.CP+context)*p.TP + tensor
}

// HeadsPerRank is how many of a group's heads each rank that has a request holds.
func (p Pool) HeadsPerRank(g model.Group) int {
	if p.AttentionDP {
		return g.Heads
	}
	return g.OnRank(p.TP).Heads
}

// headShares says which prefill TP index sends which of a group's heads to which decode TP index.
func (d *Deployment) headShares(g *model.Group, from, to assignment) []share {
	heads, sent, received := g.Heads, d.Prefill.HeadsPerRank(*g), d.Decode.HeadsPerRank(*g)
	replicas := max(1, d.Prefill.TP/heads)
	receivers := span{0, d.Decode.TP}
	if d.Decode.AttentionDP {
		receivers = span{to.home, to.home + 1}
	}
	found := make([]share, 0, receivers.len())
	for dst := receivers.first; dst < receivers.end; dst++ {
		first := dst * heads / d.Decode.TP
		if d.Decode.AttentionDP {
			first = 0
		}
		// Of the ranks that repeat a head, vLLM takes the one across from the receiver.
		replica := dst * d.Prefill.TP / d.Decode.TP % replicas
		for head, end := first, first+received; head < end; {
			holder := head / sent
			s := share{holder*replicas + replica, d.onRail(dst), span{head, min(end, (holder+1)*sent)}}
			if d.Prefill.AttentionDP {
				s.src = from.home
			}
			found, head = append(found, s), s.end
		}
	}
	return found
}

// onRail is the position of a decode TP index among its group's ranks.
func (d *Deployment) onRail(tensor int) int {
	if !d.RailOptimized {
		return tensor
	}
	fanOut := d.Decode.TP / d.Prefill.TP
	return tensor%fanOut*d.Prefill.TP + tensor/fanOut
}

// layersIn returns those of a group's layers that a stage has. The last stage
// also has the multi-token-prediction layers.
func (d *Deployment) layersIn(g *model.Group, stage span) []int {
	if stage.end == d.Model.Layers {
		stage.end = math.MaxInt
	}
	first, _ := slices.BinarySearch(g.Layers, stage.first)
	end, _ := slices.BinarySearch(g.Layers, stage.end)
	return g.Layers[first:end]
}

// A prompt is a request's tokens, of which the decode worker already has the first few.
type prompt struct{ tokens, cached int }

// firstSent is the first token for which a group sends anything.
func (p prompt) firstSent(g *model.Group) int {
	if g.KeepsAll() {
		return p.cached
	}
	return g.OldestKept(p.tokens)
}

// A segment is the part of one group of a request's cache that one rank sends to another.
type segment struct {
	src, dst int
	group    *model.Group
	heads    span
	layers   []int
	// tokens is empty in a segment of the group's state.
	tokens span
	bytes  int64
}

// segments gives each decode rank every byte that it holds and lacks, once.
func (s *server) segments(p prompt, from, to assignment) iter.Seq[segment] {
	return func(yield func(segment) bool) {
		for i := range s.groups {
			g := &s.groups[i]
			byHead := s.headShares(g, from, to)
			for stage := range shares(s.Model.Layers, s.Prefill.PP, s.Decode.PP) {
				layers := s.layersIn(g, stage.span)
				for context, bytes := range s.contextShares(g, p) {
					for _, tensor := range byHead {
						if len(layers) > 0 && !yield(segment{
							s.Prefill.rank(from, stage.src, context.src, tensor.src), s.Decode.rank(to, stage.dst, context.dst, tensor.dst),
							g, tensor.span, layers, context.span, bytes * int64(len(layers)) * int64(tensor.len()),
						}) {
							return
						}
					}
				}
			}
		}
	}
}

// contextShares says which prefill context rank sends which tokens to which decode
// context rank, with their bytes for one head of one layer. A state comes from the
// rank that has the last token, and every decode context rank gets it.
func (d *Deployment) contextShares(g *model.Group, p prompt) iter.Seq2[share, int64] {
	return func(yield func(share, int64) bool) {
		for context := range shares(p.tokens, d.Prefill.CP, d.Decode.CP) {
			context.first = max(context.first, p.firstSent(g))
			if bytes := d.entryBytes(g, context.span); bytes > 0 && !yield(context, bytes) {
				return
			}
		}
		for dst := 0; dst < d.Decode.CP && g.StateBytes > 0; dst++ {
			if !yield(share{src: d.Prefill.lastContext(p.tokens), dst: dst}, g.StateBytes) {
				return
			}
		}
	}
}

// lastContext is the context rank that has a request's last token.
func (p Pool) lastContext(tokens int) int { return min(p.CP, tokens) - 1 }

// entryBytes is what some tokens take in one head of one layer.
func (d *Deployment) entryBytes(g *model.Group, tokens span) int64 {
	return int64(g.Entries(tokens.first, tokens.end)) * g.EntryBytes(d.Model.ElementSize)
}

// heldBytes is what each TP rank of a pool's stage and context holds of a request,
// as the prefill leaves it.
func (s *server) heldBytes(pool Pool, stage, context, tokens int) (bytes int64) {
	for i := range s.groups {
		g, own := &s.groups[i], part(tokens, pool.CP, context)
		head := s.entryBytes(g, span{max(own.first, g.OldestKept(tokens)), own.end})
		if context == pool.lastContext(tokens) {
			head += g.StateBytes
		}
		bytes += head * int64(len(s.layersIn(g, part(s.Model.Layers, pool.PP, stage)))) * int64(pool.HeadsPerRank(*g))
	}
	return bytes
}

// oneGPU holds one whole copy of a cache.
var oneGPU = Pool{GPUs: 1, TP: 1, PP: 1, CP: 1}
