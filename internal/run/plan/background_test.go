package plan

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

// An extent is some bytes of a rank's buffer that a flow writes.
type extent struct {
	rank        int
	kind        memory.Kind
	first, end  int64
	peer, stage int
	op          transport.Op
	side        Side
}

func stagesOf(p *Plan) (all []extent) {
	for rank, share := range p.Ranks {
		for _, s := range share.Steps {
			for _, f := range s.Flows {
				for stage := 0; stage < max(share.Depth.Flows, 1) && s.Bounced(f.Bytes); stage++ {
					shift, here := int64(stage)*f.StageStride, Side(s.Op == transport.Read)
					all = append(all,
						extent{rank, s.Local, f.LocalStage + shift, f.LocalStage + shift + s.ChunkBytes(f.Bytes), f.Peer, stage, s.Op, here},
						extent{f.Peer, s.Remote, f.RemoteStage + shift, f.RemoteStage + shift + s.ChunkBytes(f.Bytes), rank, stage, s.Op, !here})
				}
			}
		}
	}
	return all
}

func TestFlowsInFlightTogetherSpoilNothingThatIsChecked(t *testing.T) {
	forRandomWorkloads(t, func(w *patterns.Workload, _ *Plan) {
		w.MaxInFlight = 2
		p := compile(t, w, Options{})
		all := moves(t, p, p.Workload)
		for rank, share := range p.Ranks {
			checked := share.Checkable(p.Workload)
			for i, a := range all {
				later := slices.DeleteFunc(slices.Clone(all), func(b move) bool { return b.Unit <= a.Unit || b.Src != a.Src || b.dst != a.dst || b.Kind != a.Kind })
				isChecked := slices.Contains(checked, LiveRegion{ReceiveRegion: a.ReceiveRegion, Guarded: true})
				if a.dst == rank && (isChecked && slices.ContainsFunc(slices.Delete(slices.Clone(all), i, i+1), func(b move) bool { return collide(a, b) }) || !isChecked && len(later) < 2) {
					t.Errorf("%+v is checked: %t", a, isChecked)
				}
			}
			if err := share.Check(); err != nil {
				t.Error(err)
			}
		}
		stages := stagesOf(p)
		for i, a := range stages {
			for _, b := range stages[:i] {
				overlap := a.rank == b.rank && a.kind == b.kind && a.first < b.end && b.first < a.end
				if takeTurns := a.peer == b.peer && a.op == b.op && a.stage == b.stage && a.side == b.side; overlap && !takeTurns {
					t.Errorf("the bounce buffers %+v and %+v overlap", a, b)
				}
			}
		}
	})
}

// joined merges descriptors that follow each other at both ends.
func joined(descriptors []transport.Descriptor) (all []transport.Descriptor) {
	for _, d := range descriptors {
		if last := len(all) - 1; last >= 0 && all[last].Local+all[last].Length == d.Local && all[last].Remote+all[last].Length == d.Remote {
			all[last].Length += d.Length
		} else {
			all = append(all, d)
		}
	}
	return all
}

func expectWholeCuts(t *testing.T, s Stream, step *Step) {
	t.Helper()
	for chunks := 1; chunks <= s.Chunks; chunks *= Radix {
		got := make(map[int][]transport.Descriptor)
		for i, transfers := range s.Cut(step, chunks) {
			if len(transfers) == 0 {
				t.Errorf("chunk %d of %d is empty", i, chunks)
			}
			for _, transfer := range transfers {
				got[transfer.Peer] = append(got[transfer.Peer], transfer.Descriptors...)
			}
		}
		for _, flow := range s.FlowsOf(step) {
			if diff := cmp.Diff(joined(step.Transfer(flow).Descriptors), joined(got[flow.Peer])); diff != "" {
				t.Errorf("in %d chunks (-want +got):\n%s", chunks, diff)
			}
		}
	}
}

func TestABackgroundsStreamsMoveEachByteOnceAtTheirSendersRate(t *testing.T) {
	const rate = 1e6
	cut := 0
	forRandomWorkloads(t, func(w *patterns.Workload, _ *Plan) {
		for _, pattern := range w.Patterns {
			pattern.Matrix, _ = pattern.Matrix.Scale(30)
			w.Background = append(w.Background, patterns.Background{Pattern: pattern, Rate: rate})
		}
		p, err := CompileBackground(w, false)
		if err != nil {
			t.Fatal(err)
		}
		rates, bytes := make(map[[2]int]float64), make([]int64, len(w.Background))
		for _, share := range p.Ranks {
			if err := share.Check(); err != nil || len(share.Checkable(p.Workload)) != len(share.Regions) {
				t.Errorf("not all of %+v is checked: %v", share, err)
			}
			for _, s := range share.Streams {
				step := &share.Steps[s.Step]
				rates[[2]int{step.Unit, s.Sender}] += s.Rate
				bytes[step.Unit] += s.Bytes(step)
				cut += min(s.Chunks-1, 1)
				expectWholeCuts(t, s, step)
			}
		}
		for row, got := range rates {
			if math.Abs(got-rate) > 1e-3 || bytes[row[0]] != w.Background[row[0]].Matrix.Bytes() {
				t.Errorf("in pattern %d, of %d bytes, rank %d has the rate %v", row[0], bytes[row[0]], row[1], got)
			}
		}
		moves(t, p, p.Workload)
	})
	if cut < 100 {
		t.Errorf("only %d streams were cut", cut)
	}
}

func TestHowFinelyAStreamIsCut(t *testing.T) {
	for _, test := range []struct {
		bytes int64
		rate  float64
		want  int
	}{{1 << 20, 0, 1}, {64 << 20, 0, 64}, {1 << 40, 0, 1024}, {1 << 20, 1e8, 16}, {1 << 20, 1e3, 64}, {1 << 20, 5e10, 1}} {
		b := patterns.Background{Pattern: patterns.Pattern{Matrix: newMatrix(t, 2, matrix.Flow{Dst: 1, Bytes: test.bytes})}, Rate: test.rate}
		p, err := CompileBackground(&patterns.Workload{WorldSize: 2, Background: []patterns.Background{b}}, false)
		if err != nil || p.Ranks[0].Streams[0].Chunks != test.want {
			t.Errorf("%+v gave %+v, %v", test, p.Ranks[0].Streams, err)
		}
	}
}
