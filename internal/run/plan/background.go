package plan

import (
	"cmp"
	"fmt"
	"time"

	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/patterns"
)

// A Stream is flows of a background pattern that one rank initiates and repeats
// together: a sender's row for a WRITE, and a single flow for a READ.
type Stream struct {
	// Step indexes the rank's steps, and Flows bounds some of that step's.
	Step   int
	Flows  Range
	Sender int
	// Rate, in bytes a second, is its share of its sender's. At most one of Rate,
	// Period and Pause is set. Start is within the Period.
	Rate                 float64       `json:",omitempty"`
	Period, Start, Pause time.Duration `json:",omitempty"`
	// Chunks, a power of Radix, is how finely a repeat can be cut.
	Chunks int
	// Window is how many chunks it may have in flight.
	Window int
}

// pacedWindow lets a paced stream keep its rate behind a queue of other traffic.
const pacedWindow = 8

// Radix is how many chunks make one of the next size.
const Radix = 4

// Cutting a repeat lets a stream stop promptly and keep an even pace. Each size
// of chunk is prepared in advance, so there are limits.
const (
	mostChunks, mostCuts = 1024, 1 << 14
	// The transport runs at full speed with chunks of fullSpeedChunk. A paced stream
	// is cut down to pacingStep, while its largest flow keeps smallestChunk.
	fullSpeedChunk, smallestChunk = 1 << 20, 16 << 10
	pacingStep                    = time.Millisecond
)

// CompileBackground plans a valid workload's background, which has buffers of its
// own. Each pattern is one unit, whose flows all have their own receive regions.
func CompileBackground(w *patterns.Workload, stepsOnly bool) (*Plan, error) {
	p, err := Compile(w.BackgroundOnly(), Options{StepsOnly: stepsOnly})
	if err != nil {
		return nil, inBackground(err)
	}
	rows := rowBytes(w)
	for rank := range p.Ranks {
		p.Ranks[rank].Peers = nil
		p.Ranks[rank].addStreams(rank, w, rows)
	}
	// Streams do not agree on their starts, so only a flow makes two ranks peers.
	for rank := range p.Ranks {
		for _, region := range p.Ranks[rank].Regions {
			p.Ranks[rank].Peers = append(p.Ranks[rank].Peers, region.Src)
			p.Ranks[region.Src].Peers = append(p.Ranks[region.Src].Peers, rank)
		}
	}
	for rank := range p.Ranks {
		p.Ranks[rank].Peers = sortedSet(p.Ranks[rank].Peers)
	}
	return p, nil
}

func inBackground(err error) error { return fmt.Errorf("the background: %w", err) }

// rowBytes returns what each sender sends, by background pattern.
func rowBytes(w *patterns.Workload) []map[int]int64 {
	rows := make([]map[int]int64, len(w.Background))
	for i := range rows {
		rows[i] = make(map[int]int64)
		for _, flow := range w.Background[i].Matrix.Flows() {
			rows[i][flow.Src] += flow.Bytes
		}
	}
	return rows
}

func (r *Rank) addStreams(rank int, w *patterns.Workload, rows []map[int]int64) {
	for i, step := range r.Steps {
		r.addStreamsOfStep(rank, i, &w.Background[step.Unit], rows[step.Unit])
	}
}

func (r *Rank) addStreamsOfStep(rank, index int, b *patterns.Background, rows map[int]int64) {
	step := &r.Steps[index]
	for first := 0; first < len(step.Flows); {
		s := Stream{Step: index, Flows: Range{first, len(step.Flows)}, Sender: rank, Period: b.Period, Start: b.Start % max(b.Period, 1), Pause: b.Pause()}
		if step.Op == transport.Read {
			s.Flows.End, s.Sender = first+1, step.Flows[first].Peer
		}
		s.Rate = b.Rate * float64(s.Bytes(step)) / float64(rows[s.Sender])
		s.Chunks, s.Window = s.finestCut(step), 1
		// Where patterns share a route, a second chunk would take another's connection.
		if s.Rate > 0 && r.Depth.Flows <= 1 {
			s.Window = min(s.Chunks, pacedWindow)
		}
		r.Streams, first = append(r.Streams, s), s.Flows.End
	}
}

// FlowsOf returns those of its step's flows that are its own.
func (s *Stream) FlowsOf(step *Step) []Flow { return step.Flows[s.Flows.First:s.Flows.End] }

// Bytes returns what one repeat moves.
func (s *Stream) Bytes(step *Step) (bytes int64) {
	for _, flow := range s.FlowsOf(step) {
		bytes += flow.Bytes
	}
	return bytes
}

// Interval returns the time between its bursts, or between its finest chunks at its rate.
func (s *Stream) Interval(step *Step) time.Duration {
	if s.Rate > 0 {
		const longest = 1 << 60
		return time.Duration(min(float64(s.Bytes(step))/float64(s.Chunks)/s.Rate*float64(time.Second), longest))
	}
	return s.Period + s.Pause
}

// Pipeline returns how many transfers a rank's streams may have in flight on one connection.
func (r *Rank) Pipeline() (most int) {
	for _, s := range r.Streams {
		most = max(most, s.Window)
	}
	return most
}

func (s *Stream) finestCut(step *Step) int {
	var largest int64
	for _, flow := range s.FlowsOf(step) {
		if step.Bounced(flow.Bytes) {
			// Its chunks are the bounce buffer's business.
			return 1
		}
		largest = max(largest, flow.Bytes)
	}
	wanted := float64(s.Bytes(step)) / fullSpeedChunk
	if s.Rate > 0 {
		wanted = max(wanted, Radix*float64(s.Bytes(step))/s.Rate/pacingStep.Seconds())
	}
	most := min(wanted, float64(largest/max(smallestChunk, step.Block)), float64(min(mostChunks, mostCuts/len(s.FlowsOf(step)))))
	chunks := 1
	for float64(chunks*Radix) <= most {
		chunks *= Radix
	}
	return chunks
}

// Cut returns a stream's transfers, cut into some chunks. Together the chunks hold
// each byte once, and no cut goes through a page.
func (s *Stream) Cut(step *Step, chunks int) [][]transport.Transfer {
	cut := make([][]transport.Transfer, chunks)
	grain := cmp.Or(step.Block, alignment)
	for _, flow := range s.FlowsOf(step) {
		whole, grains := step.Transfer(flow), divideUp(flow.Bytes, grain)
		rest, at := whole.Descriptors, int64(0)
		for i := range cut {
			chunk, end := whole, min(grains*int64(i+1)/int64(chunks)*grain, flow.Bytes)
			chunk.Descriptors = nil
			for at < end {
				d := rest[0]
				d.Length = min(d.Length, end-at)
				chunk.Descriptors, at = append(chunk.Descriptors, d), at+d.Length
				rest[0] = transport.Descriptor{Local: d.Local + d.Length, Remote: d.Remote + d.Length, Length: rest[0].Length - d.Length}
				if rest[0].Length == 0 {
					rest = rest[1:]
				}
			}
			if len(chunk.Descriptors) > 0 {
				cut[i] = append(cut[i], chunk)
			}
		}
	}
	return cut
}

// overhead returns the host memory that its chunks take, of all sizes.
func (s *Stream) overhead(step *Step) (bytes int64) {
	for chunks := 1; chunks <= s.Chunks; chunks *= Radix {
		for _, flow := range s.FlowsOf(step) {
			bytes += step.Overhead(flow.Bytes) + int64(chunks)*perCopy
		}
	}
	return bytes
}

func (r *Rank) checkStreams() error {
	for i, s := range r.Streams {
		if uint(s.Step) >= uint(len(r.Steps)) || s.Flows.First < 0 || s.Flows.First >= s.Flows.End || s.Flows.End > len(r.Steps[s.Step].Flows) ||
			s.Chunks != s.finestCut(&r.Steps[s.Step]) || s.Window < 1 || s.Window > min(s.Chunks, pacedWindow) {
			return fmt.Errorf("stream %d does not fit its step", i)
		}
	}
	return nil
}
