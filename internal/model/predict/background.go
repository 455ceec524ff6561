package predict

import (
	"context"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/internal/model/predict/fair"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/patterns"
)

// A stream is a plan's stream of background traffic, on a network.
type stream struct {
	plan.Stream
	// step has only the stream's own flows. Its Unit is the background pattern,
	// and its index that of the stream.
	step step
	// busySec is the least time that a repeat takes, and cycleSec the least from the
	// start of one to that of the next.
	busySec, cycleSec float64
	// rests is whether it sends in bursts, with idle time between them.
	rests bool
}

// planStreams returns nil for a workload with no background.
func planStreams(ctx context.Context, w *patterns.Workload, network *fabric.Network) (streams []stream, err error) {
	if len(w.Background) == 0 {
		return nil, nil
	}
	p, err := plan.CompileBackground(w, true)
	if err != nil {
		return nil, err
	}
	for rank := range p.Ranks {
		for _, planned := range p.Ranks[rank].Streams {
			own := p.Ranks[rank].Steps[planned.Step]
			own.Flows = planned.FlowsOf(&own)
			planned.Flows = plan.Range{End: len(own.Flows)}
			streams = append(streams, stream{Stream: planned, step: step{Step: &own, index: int32(len(streams)), rank: int32(rank), isBackground: true}})
		}
	}
	if err := timeIsolated(ctx, streams, network, w.WorldSize); err != nil {
		return nil, err
	}
	for i := range streams {
		streams[i].pace()
	}
	shareThreads(streams, network, w.WorldSize)
	slowRows(streams, network)
	return streams, nil
}

// timeIsolated sends one repeat of each stream over idle links. A stream has one chunk
// in flight, so it pays for latency, fragments and packing in every repeat.
func timeIsolated(ctx context.Context, streams []stream, network *fabric.Network, worldSize int) error {
	s := simulate(&plan.Plan{Ranks: make([]plan.Rank, worldSize)}, network, streams)
	s.background.stopped = true
	var now time.Duration
	for i := range streams {
		s.background.due.Set(int32(i), now)
		if err := s.finishBursts(ctx); err != nil {
			return err
		}
		end := s.background.bursts[i].end
		streams[i].busySec, now = (end - now).Seconds(), end
	}
	return nil
}

// pace sets the cycle from the time that the stream takes alone.
func (st *stream) pace() {
	st.cycleSec = max(st.busySec+st.Pause.Seconds(), st.Period.Seconds())
	if st.Rate > 0 {
		st.cycleSec = max(st.busySec, st.bytes()/st.Rate)
		// A run cannot cut a bounced flow into chunks, so it paces whole repeats.
		if slices.ContainsFunc(st.step.Flows, func(f plan.Flow) bool { return st.step.Bounced(f.Bytes) }) {
			st.Period = duration(st.cycleSec)
		}
	}
	st.rests = st.Period+st.Pause > 0 && st.cycleSec > st.busySec
}

func (st *stream) bytes() float64 { return float64(st.Bytes(st.step.Step)) }

// shareThreads stretches the cycles of streams that together ask more of a rank's
// posting or packing than it can do. No link holds a steady flow to those.
func shareThreads(streams []stream, network *fabric.Network, worldSize int) {
	// The packers are links, and each rank's posting comes after them.
	eachCost := func(st *stream, spend func(worker int, seconds float64)) {
		srcKind, dstKind := st.step.kinds()
		for i, flow := range st.step.Flows {
			spend(network.Links()+int(st.step.rank), float64(st.step.Transfers(flow.Bytes))*network.FragmentCost().Seconds())
			pack := func(rank int, kind memory.Kind) {
				if packer, hasRate := network.Packer(rank, kind == memory.GPU); hasRate && st.step.Bounced(flow.Bytes) {
					spend(int(packer.Link), packer.Load(flow.Bytes, st.step.Fragments(flow.Bytes))/network.Rate(packer.Link))
				}
			}
			src, dst := st.step.ends(i)
			pack(src, srcKind)
			pack(dst, dstKind)
		}
	}
	demand := make([]float64, network.Links()+worldSize)
	for i := range streams {
		eachCost(&streams[i], func(worker int, seconds float64) { demand[worker] += seconds / streams[i].cycleSec })
	}
	for i := range streams {
		stretch := 1.0
		eachCost(&streams[i], func(worker int, _ float64) { stretch = max(stretch, demand[worker]) })
		streams[i].cycleSec *= stretch
	}
}

func duration(seconds float64) time.Duration {
	return time.Duration(min(seconds*float64(time.Second)+0.5, float64(fair.Never)))
}
