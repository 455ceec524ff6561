package fit

import (
	"fmt"
	"math"
	"slices"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A bouncedPattern has flows of one size, with as many at each sender and as many
// at each receiver. They gather, send and scatter in step, so those times add up.
type bouncedPattern struct {
	*report.Pattern
	segmentation           plan.Segmentation
	flowBytes              int64
	perSender, perReceiver float64
	isIntraHost            bool
}

// segmentationOf takes every flow to be bounced, since a report lacks bounce_min_blocks.
func segmentationOf(p *report.Pattern) plan.Segmentation {
	return plan.Segmentation{Block: p.BlockSize, Bounce: p.BounceSize}
}

// mayBeBounced is false if the count of transfers shows that all went page by page.
func mayBeBounced(p *report.Pattern) bool {
	segmentation := segmentationOf(p)
	wouldShow := func(f report.Flow) bool { return segmentation.Transfers(f.Bytes) < segmentation.Fragments(f.Bytes) }
	return p.BounceSize > 0 && (p.Transfers < p.Fragments || !slices.ContainsFunc(p.Flows, wouldShow))
}

// asBounced is false for a pattern whose flows are unlike, or are not known to be bounced.
func asBounced(p *report.Pattern, l layout) (bouncedPattern, bool) {
	first := p.Flows[0]
	sent, received := make(map[int]float64), make(map[int]float64)
	for _, f := range p.Flows {
		sent[f.Src]++
		received[f.Dst]++
	}
	b := bouncedPattern{p, segmentationOf(p), first.Bytes, sent[first.Src], received[first.Dst], l.isIntraHost(first)}
	differs := func(f report.Flow) bool {
		return f.Bytes != b.flowBytes || sent[f.Src] != b.perSender || received[f.Dst] != b.perReceiver || l.isIntraHost(f) != b.isIntraHost
	}
	return b, p.Transfers < p.Fragments && b.segmentation.Bounced(b.flowBytes) && !slices.ContainsFunc(p.Flows, differs)
}

func (b bouncedPattern) chunks() float64 { return float64(b.segmentation.Transfers(b.flowBytes)) }

// linkSeconds is the time for sending the chunks, and for a notification and its answer with each.
func (b bouncedPattern) linkSeconds(link *regression, fragmentCost float64) float64 {
	perInitiator := b.perSender
	if b.Op == "READ" {
		perInitiator = b.perReceiver
	}
	chunk := func(bytes float64) float64 {
		return 2*link.cost[perRun] + max(max(b.perSender, b.perReceiver)*bytes*link.cost[perByte], perInitiator*fragmentCost)
	}
	fullChunks, chunkBytes := b.chunks()-1, float64(b.segmentation.ChunkBytes(b.flowBytes))
	return fullChunks*chunk(chunkBytes) + chunk(float64(b.flowBytes)-fullChunks*chunkBytes)
}

// packingIn counts the gathering and scattering that is done in one kind of memory.
func (b bouncedPattern) packingIn(memory string) (units byTerm) {
	add := func(flows float64) {
		units[perByte] += flows * float64(b.flowBytes)
		units[perPage] += flows * float64(b.segmentation.Fragments(b.flowBytes))
		units[perChunk] += b.chunks()
	}
	if b.SrcMemory == memory {
		add(b.perSender)
	}
	if b.DstMemory == memory {
		add(b.perReceiver)
	}
	return units
}

// links are the fits of the patterns that were not bounced. intraHost may be nil.
type links struct{ interHost, intraHost *regression }

// A packingSample is a bounced pattern, with the time that its link explains.
type packingSample struct {
	bouncedPattern
	linkSeconds float64
	// doubt is how far off linkSeconds may be.
	doubt float64
}

// doubt is the share by which a fit may be off for a pattern that it has not seen.
func (r *regression) doubt() float64 {
	return math.Hypot(r.rms, r.margin[perByte]/r.cost[perByte])
}

// fitPacking explains the time that bounced patterns took beyond that on their links.
func (r *Result) fitPacking(observed transfers, hosts layout, fitted links) {
	if len(observed.bounced) == 0 {
		r.notef("Not fitted: packing, since no pattern was bounced.")
		return
	}
	samples := r.samplePacking(observed, hosts, fitted)
	// Patterns with one kind of memory come first. They can then explain one end of a mixed pattern.
	cpu, cuda := fitMemory(samples, "cpu", nil), fitMemory(samples, "cuda", nil)
	if cpu == nil && cuda != nil {
		cpu = fitMemory(samples, "cpu", cuda)
	} else if cuda == nil && cpu != nil {
		cuda = fitMemory(samples, "cuda", cpu)
	}
	file := Packing{CPU: r.describePacking("cpu", cpu, observed, samples), CUDA: r.describePacking("cuda", cuda, observed, samples)}
	if file != (Packing{}) {
		r.File.Packing = &file
	}
}

func (r *Result) samplePacking(observed transfers, hosts layout, fitted links) (samples []packingSample) {
	uneven, unlinked := 0, 0
	for _, p := range observed.bounced {
		b, isEven := asBounced(p, hosts)
		link := fitted.interHost
		if b.isIntraHost {
			link = fitted.intraHost
		}
		switch {
		case !isEven:
			uneven++
		case link == nil || !observed.hasMemory(p.SrcMemory, p.DstMemory):
			unlinked++
		default:
			seconds := b.linkSeconds(link, fitted.interHost.cost[perFragment])
			samples = append(samples, packingSample{b, seconds, seconds * link.doubt()})
		}
	}
	if uneven > 0 {
		r.notef("Left out: %s with bounce_size. Packing is fitted to equal flows, spread evenly over the ranks, with several pages in a chunk.", text.Count(uneven, "pattern"))
	}
	if unlinked > 0 {
		r.notef("Left out: %s with bounce_size, for want of patterns without it that have the same memory and kind of link.", text.Count(unlinked, "pattern"))
	}
	return samples
}

// fitMemory fits the patterns that have some memory at both ends or, given the
// fit of the other memory, at one. It is nil unless some packing stands out from
// the doubt about the rest.
func fitMemory(samples []packingSample, memory string, other *regression) *regression {
	var observations []observation
	standsOut := false
	for _, s := range samples {
		isMixed := s.SrcMemory != s.DstMemory
		if isMixed != (other != nil) || s.SrcMemory != memory && s.DstMemory != memory {
			continue
		}
		o := observation{pattern: s.Name, seconds: s.IsolatedLatencyMs.P50 / 1e3, known: s.linkSeconds, units: s.packingIn(memory)}
		doubt := s.doubt + minNoise*o.seconds
		if isMixed {
			otherMemory := s.SrcMemory
			if otherMemory == memory {
				otherMemory = s.DstMemory
			}
			otherEnd := other.seconds(observation{units: s.packingIn(otherMemory)})
			o.known += otherEnd
			doubt += otherEnd * other.doubt()
		}
		standsOut = standsOut || o.seconds-o.known > 2*doubt
		observations = append(observations, o)
	}
	if !standsOut {
		return nil
	}
	return fitPackingCosts(observations)
}

// fitPackingCosts keeps a cost for each page or chunk only if it is clearly above zero.
func fitPackingCosts(observations []observation) (best *regression) {
	for _, extras := range [][]term{{}, {perPage}, {perChunk}, {perPage, perChunk}} {
		r := regress(observations, append([]term{perByte}, extras...)...)
		if r == nil || r.cost[perByte] <= 0 || slices.ContainsFunc(extras, func(t term) bool { return r.cost[t] <= r.margin[t] }) {
			continue
		}
		if r.isFarBetterThan(best) {
			best = r
		}
	}
	return best
}

// describePacking warns if some pattern packed in this memory, and there is no fit.
func (r *Result) describePacking(memory string, fitted *regression, observed transfers, samples []packingSample) *PackingCosts {
	key := "packing." + memory
	samples = slices.DeleteFunc(slices.Clone(samples), func(s packingSample) bool { return s.SrcMemory != memory && s.DstMemory != memory })
	if fitted == nil {
		if slices.ContainsFunc(observed.bounced, func(p *report.Pattern) bool { return p.SrcMemory == memory || p.DstMemory == memory }) {
			confounder, why := whyNoPacking(samples)
			r.warnf("packing-not-fitted", "this run cannot separate %s from %s, so predictions will leave it out; %s", key, confounder, why)
		}
		return nil
	}
	r.describeRate(key, fitted)
	if fitted.cost[perPage] == 0 {
		variesPages := slices.ContainsFunc(samples, func(s packingSample) bool { return s.BlockSize != samples[0].BlockSize })
		r.noteZero(key+".page_cost", variesPages, "Bounce one size in small pages and in large.")
	}
	if fitted.cost[perChunk] == 0 {
		hasSmall := slices.ContainsFunc(samples, func(s packingSample) bool { return s.flowBytes <= smallBytes })
		r.noteZero(key+".latency", hasSmall && len(samples) > 1, "Bounce a few kilobytes too.")
	}
	r.warnOfResiduals(key, fitted)
	return &PackingCosts{formatRate(1/fitted.cost[perByte], "B/s"), formatDelay(fitted.cost[perPage]), formatDelay(fitted.cost[perChunk])}
}

// whyNoPacking takes the samples that have some memory at either end.
func whyNoPacking(samples []packingSample) (confounder, why string) {
	pure := slices.DeleteFunc(slices.Clone(samples), func(s packingSample) bool { return s.SrcMemory != s.DstMemory })
	switch {
	case len(samples) == 0:
		return "the link", "all its bounced patterns were left out, as the notes say; " + packingAdvice
	case len(pure) == 0:
		return "the link and the packing at the other end", packingAdvice
	}
	doubt := pure[0].doubt / pure[0].linkSeconds
	why = fmt.Sprintf("no bounced pattern is clearly slower than its link, whose time is known to ±%.0f%%; ", 100*doubt)
	if doubt > largeRMS {
		return "the link", why + noiseAdvice
	}
	return "the link", why + "packing may cost too little to matter here"
}
