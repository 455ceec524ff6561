package lint

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

const (
	// incastRatio lets the usual four-to-one of tensor parallelism pass.
	incastRatio    = 4
	imbalanceRatio = 8
	// outlierRatio is about what a wrong or missing unit does.
	outlierRatio  = 500
	tinyFragment  = 64 << 10
	manyFragments = 4096
)

var patternChecks = []func(l *linter, p subject){
	checkEmpty, checkSelfSend, checkLoads, checkOutlier, checkFragments,
}

func (l *linter) checkPattern(p subject) {
	for _, check := range patternChecks {
		check(l, p)
	}
}

// checkEmpty leaves an empty background to the loader, which refuses it.
func checkEmpty(l *linter, p subject) {
	if !p.isBackground && !unread(*p.Pattern) && p.Matrix.Bytes() == 0 && !plan.HasStorage(p.Pattern) {
		l.add(patterns.Warning, "all-zero", p.at,
			"%v moves no bytes, so it has no figures and its sleeps hold nobody; give it a flow or remove it", p)
	}
}

func checkSelfSend(l *linter, p subject) {
	flows := p.Matrix.Flows()
	if j := slices.IndexFunc(flows, func(f matrix.Flow) bool { return f.Src == f.Dst }); j >= 0 {
		f := flows[j]
		l.add(patterns.Warning, "self-send", p.atFlow(f),
			"in %v rank %d sends %s to itself, which crosses no link yet counts as bandwidth; make the diagonal 0 unless that is meant",
			p, f.Src, matrix.FormatSize(f.Bytes))
	}
}

// A load is the bytes that one rank sends, or receives, in some flows.
type load struct {
	rank, flows int
	bytes       int64
}

// loads returns the load of each rank at one end of the flows, heaviest last.
func (l *linter) loads(flows []matrix.Flow, end func(matrix.Flow) int) (all []load) {
	if l.loadOf == nil {
		l.loadOf = make([]load, l.WorldSize)
	}
	all = make([]load, 0, min(len(flows), l.WorldSize))
	for _, f := range flows {
		sum := &l.loadOf[end(f)]
		if sum.flows == 0 {
			all = append(all, load{rank: end(f)})
		}
		sum.flows++
		sum.bytes += f.Bytes
	}
	for i := range all {
		sum := &l.loadOf[all[i].rank]
		all[i].flows, all[i].bytes, *sum = sum.flows, sum.bytes, load{}
	}
	slices.SortFunc(all, func(a, b load) int { return cmp.Or(cmp.Compare(a.bytes, b.bytes), cmp.Compare(a.rank, b.rank)) })
	return all
}

func times(a, b int64) float64 { return float64(a) / float64(b) }

func checkLoads(l *linter, p subject) {
	flows := p.Matrix.Flows()
	if len(flows) < 2 {
		return
	}
	senders := l.loads(flows, func(f matrix.Flow) int { return f.Src })
	receivers := l.loads(flows, func(f matrix.Flow) int { return f.Dst })
	out, in := senders[len(senders)-1], receivers[len(receivers)-1]
	ofIncast, ofImbalance := "its link sets the latency", "it alone sets the latency"
	if p.isBackground {
		// A background has no latency, and its senders do not wait for each other.
		ofIncast, ofImbalance = "its link limits them all", "the ranks' repeats are far from alike"
	}
	if ratio := times(in.bytes, out.bytes); ratio > incastRatio && (p.isBackground || !l.options.Single) {
		l.add(patterns.Warning, "incast", p.at,
			"in %v rank %d receives %s from %d senders, %s times what any rank sends, so %s; spread the flows unless that is under test",
			p, in.rank, matrix.FormatSize(in.bytes), in.flows, strconv.FormatFloat(text.Round(ratio, 3), 'f', -1, 64), ofIncast)
		return
	}
	for _, side := range []struct {
		verb  string
		loads []load
	}{{"sends", senders}, {"receives", receivers}} {
		heaviest, others := side.loads[len(side.loads)-1], side.loads[:len(side.loads)-1]
		if len(others) == 0 {
			continue
		}
		if ratio := times(heaviest.bytes, others[len(others)/2].bytes); ratio >= imbalanceRatio {
			l.add(patterns.Warning, "imbalance", p.at,
				"in %v rank %d %s %s, %.0f times the median of the others, so %s; even the load unless that is under test",
				p, heaviest.rank, side.verb, matrix.FormatSize(heaviest.bytes), ratio, ofImbalance)
			return
		}
	}
}

func checkOutlier(l *linter, p subject) {
	flows := p.Matrix.Flows()
	if len(flows) < 2 {
		return
	}
	bySize := func(a, b matrix.Flow) int { return cmp.Compare(a.Bytes, b.Bytes) }
	smallest, largest := slices.MinFunc(flows, bySize), slices.MaxFunc(flows, bySize)
	if times(largest.Bytes, smallest.Bytes) < outlierRatio {
		return
	}
	sizes := make([]int64, len(flows))
	for i, f := range flows {
		sizes[i] = f.Bytes
	}
	slices.Sort(sizes)
	typical := sizes[(len(sizes)-1)/2]
	for _, f := range []matrix.Flow{largest, smallest} {
		if max(times(f.Bytes, typical), times(typical, f.Bytes)) >= outlierRatio {
			l.add(patterns.Warning, "outlier", p.atFlow(f),
				"in %v the flow from %d to %d is %s, where the median is %s; check its unit",
				p, f.Src, f.Dst, matrix.FormatSize(f.Bytes), matrix.FormatSize(typical))
		}
	}
}

func checkFragments(l *linter, p subject) {
	var count, bytes int64
	for _, f := range p.Matrix.Flows() {
		if transfers := plan.SegmentationOf(p.Pattern).Transfers(f.Bytes); transfers > 1 && f.Bytes/transfers < tinyFragment {
			count, bytes = count+transfers, bytes+f.Bytes
		}
	}
	if count >= manyFragments {
		l.add(patterns.Warning, "tiny-fragments", p.at,
			"%v is split into %d transfers of about %s, so posting them will outweigh the bytes; use fewer shards, larger blocks or a bounce_size unless that is under test",
			p, count, matrix.FormatSize(bytes/count))
	}
}
