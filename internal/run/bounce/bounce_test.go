//go:build linux

package bounce

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/testenv"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/internal/transport/driver"
	"github.com/ctperf/ctperf/internal/transport/drivers"
	"github.com/ctperf/ctperf/internal/transport/ipc"
	"github.com/ctperf/ctperf/internal/transport/transporttest"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

const waitLimit = time.Minute

var bothOps = []patterns.Op{patterns.Write, patterns.Read}

func must(t *testing.T, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

// A spy lists the bytes of each transfer that a transport is told to post.
type spy struct {
	transport.Transport
	posted *[]int64
}

type spiedBatch struct {
	transport.Batch
	posted  *[]int64
	lengths []int64
}

func (s spy) Prepare(op transport.Op, transfers []transport.Transfer) (transport.Batch, error) {
	inner, err := s.Transport.Prepare(op, transfers)
	b := &spiedBatch{Batch: inner, posted: s.posted}
	for _, t := range transfers {
		for _, d := range t.Descriptors {
			b.lengths = append(b.lengths, d.Length)
		}
	}
	if streamed, is := inner.(driver.Streamed); is {
		return streamedSpy{b, streamed}, err
	}
	return b, err
}

type streamedSpy struct {
	*spiedBatch
	inner driver.Streamed
}

func (b streamedSpy) PostOn(stream cuda.Stream) error {
	*b.posted = append(*b.posted, b.lengths...)
	return b.inner.PostOn(stream)
}

func (b *spiedBatch) Post(first int) error {
	*b.posted = append(*b.posted, b.lengths...)
	return b.Batch.Post(first)
}

// A group is three ranks that run one pattern, all on the test's goroutine.
type group struct {
	t       *testing.T
	kind    memory.Kind
	plan    *plan.Plan
	agents  []*Transport
	batches []transport.Batch
	posted  []int64
}

func newGroup(t *testing.T, d driver.Driver, gpu cuda.Context, p patterns.Pattern, flows ...matrix.Flow) *group {
	t.Helper()
	g := &group{t: t}
	if gpu != nil {
		g.kind, p.SrcMemory, p.DstMemory = memory.GPU, patterns.GPU, patterns.GPU
	}
	var err error
	p.Matrix, err = matrix.New(3, flows)
	must(t, err)
	g.plan, err = plan.Compile(&patterns.Workload{WorldSize: 3, Patterns: []patterns.Pattern{p}}, plan.Options{Budget: plan.DefaultBudget})
	must(t, err)
	for rank, share := range g.plan.Ranks {
		inner, err := d.Open(driver.Config{
			Rank: rank, Peers: 3, Sizes: share.Buffers, GPU: gpu, IP: netip.MustParseAddr("127.0.0.1"), Key: []byte("test"), Timeout: waitLimit,
		})
		must(t, err)
		agent := Wrap(spy{inner, &g.posted}, rank, 1, gpu)
		t.Cleanup(func() { must(t, agent.Close()) })
		g.agents = append(g.agents, agent)
	}
	for rank, agent := range g.agents {
		share := &g.plan.Ranks[rank]
		for _, peer := range share.Peers {
			must(t, agent.Connect(peer, g.agents[peer].Metadata()))
		}
		must(t, agent.PrepareTargetPacks(share.TargetPacks))
		if len(share.Steps) > 0 && len(share.Steps[0].Flows) > 0 {
			batch, err := agent.PrepareStep(&share.Steps[0])
			must(t, err)
			g.batches = append(g.batches, batch)
		}
	}
	return g
}

func (g *group) progress(agent *Transport) {
	must(g.t, agent.Progress())
	if n, arrived := agent.Receive(); arrived {
		g.t.Fatalf("%+v got past the bounce layer", n)
	}
}

func (g *group) post() {
	g.posted = g.posted[:0]
	for _, batch := range g.batches {
		must(g.t, batch.Post(0))
	}
}

func (g *group) finish() {
	deadline := time.Now().Add(waitLimit)
	for _, batch := range g.batches {
		for !batch.Done() {
			for _, agent := range g.agents {
				g.progress(agent)
			}
			if time.Now().After(deadline) {
				g.t.Fatal("a batch never finished")
			}
		}
	}
}

// checkRun fills every buffer with noise and runs the pattern. Each page must
// then be in its place, and the bytes between pages as they were.
func (g *group) checkRun(seed byte) {
	g.t.Helper()
	before := make([][]byte, len(g.agents))
	for rank, agent := range g.agents {
		before[rank] = make([]byte, g.plan.Ranks[rank].Buffers[g.kind])
		_, _ = rand.NewChaCha8([32]byte{seed, byte(rank)}).Read(before[rank])
		if len(before[rank]) > 0 {
			must(g.t, agent.Buffer(g.kind).Poke(before[rank], 0))
		}
	}
	g.post()
	g.finish()
	for rank, agent := range g.agents {
		for _, region := range g.plan.Ranks[rank].Regions {
			pages := plan.Segmentation{Block: region.Block}
			want := bytes.Clone(before[rank][region.Offset:][:pages.Extent(region.Bytes)])
			for page := range pages.Split(region.Bytes) {
				copy(want[page.Dst:], before[region.Src][region.Source+page.Src:][:page.Length])
			}
			got := make([]byte, len(want))
			must(g.t, agent.Buffer(g.kind).Peek(got, region.Offset))
			if !bytes.Equal(got, want) {
				g.t.Errorf("the flow from rank %d to rank %d arrived wrong", region.Src, rank)
			}
		}
	}
}

func checkChunks(t *testing.T, d driver.Driver, gpu func(*testing.T) cuda.Context) {
	for _, op := range bothOps {
		for name, c := range map[string]struct {
			bytes, block, bounce int64
			chunks               []int64
		}{
			"one chunk":         {9500, 1000, 1 << 20, []int64{9500}},
			"equal chunks":      {8000, 1000, 4000, []int64{4000, 4000}},
			"whole pages":       {9500, 1000, 4500, []int64{4000, 4000, 1500}},
			"a page at a time":  {2001, 1000, 1000, []int64{1000, 1000, 1}},
			"pages over a step": {3*stepBytes + 10, stepBytes + 7, 3 * stepBytes, []int64{2*stepBytes + 14, stepBytes - 4}},
		} {
			t.Run(fmt.Sprint(op, "/", name), func(t *testing.T) {
				g := newGroup(t, d, gpu(t), patterns.Pattern{Op: op, BlockSize: c.block, BounceSize: c.bounce}, matrix.Flow{Src: 0, Dst: 1, Bytes: c.bytes})
				for seed := range byte(2) {
					must(t, WarmUp(g.batches[0]))
					g.checkRun(seed)
					if diff := cmp.Diff(c.chunks, g.posted); diff != "" {
						t.Errorf("the transfers' bytes (-want +got):\n%s", diff)
					}
				}
				if g.kind == memory.GPU && testing.AllocsPerRun(3, func() { g.post(); g.finish() }) != 0 {
					t.Error("a run allocates")
				}
			})
		}
	}
}

func TestPagesArriveInFewTransfers(t *testing.T) {
	for _, d := range drivers.All {
		t.Run(d.Name, func(t *testing.T) {
			transporttest.Need(t, d)
			checkChunks(t, d, func(*testing.T) cuda.Context { return nil })
		})
	}
}

func TestPagesArriveInFewTransfersOnAGPU(t *testing.T) {
	testenv.NeedGPU(t)
	checkChunks(t, ipc.Driver, func(t *testing.T) cuda.Context { return testenv.OpenGPU(t) })
}

func TestShortFlowsGoBesideBouncedOnes(t *testing.T) {
	for _, op := range bothOps {
		g := newGroup(t, ipc.Driver, nil, patterns.Pattern{Op: op, BlockSize: 100, BounceSize: 1000, BounceMinBlocks: 3},
			matrix.Flow{Src: 0, Dst: 1, Bytes: 200}, matrix.Flow{Src: 0, Dst: 2, Bytes: 300}, matrix.Flow{Src: 1, Dst: 2, Bytes: 150}, matrix.Flow{Src: 2, Dst: 0, Bytes: 700})
		g.checkRun(0)
		counts := make(map[int64]int)
		for _, length := range g.posted {
			counts[length]++
		}
		if diff := cmp.Diff(map[int64]int{100: 3, 50: 1, 300: 1, 700: 1}, counts); diff != "" {
			t.Errorf("%s: the transfers by their bytes (-want +got):\n%s", op, diff)
		}
		for _, batch := range g.batches {
			if batch.Finished(0) == 0 {
				t.Errorf("%s: a flow is done, and has no finish time", op)
			}
		}
		if allocations := testing.AllocsPerRun(10, func() { g.post(); g.finish() }); allocations != 0 {
			t.Errorf("%s: a run allocates %v times", op, allocations)
		}
	}
}

func TestAFlowIsNotDoneUntilItsTargetHasMovedThePages(t *testing.T) {
	for initiator, op := range bothOps {
		g := newGroup(t, ipc.Driver, nil, patterns.Pattern{Op: op, BlockSize: 100, BounceSize: 1000}, matrix.Flow{Src: 0, Dst: 1, Bytes: 500})
		g.post()
		for range 100 {
			g.progress(g.agents[initiator])
		}
		if batch := g.batches[0]; batch.Done() || batch.Finished(0) != 0 {
			t.Errorf("%s: the flow finished without its target", op)
		}
		g.finish()
	}
}

func TestOtherNotificationsPassAndStrayOnesFail(t *testing.T) {
	for _, stray := range []transport.Notification{{Kind: kindAnswer}, {Kind: kindRequest, Unit: 1}, {Kind: kindRequest, Time: 1}, {Kind: kindRequest, Time: -1}} {
		g := newGroup(t, ipc.Driver, nil, patterns.Pattern{BlockSize: 100, BounceSize: 1000}, matrix.Flow{Src: 0, Dst: 1, Bytes: 500})
		other := transport.Notification{Kind: 3, Unit: 4, Time: 5}
		must(t, g.agents[0].Notify(1, stray))
		must(t, g.agents[0].Notify(1, other))
		if got, _ := g.agents[1].Receive(); got != other {
			t.Errorf("received %+v, want %+v", got, other)
		}
		if err := g.agents[1].Progress(); err == nil || !strings.Contains(err.Error(), "rank 0 sent a notification that fits no bounced flow") {
			t.Errorf("%+v gave %v", stray, err)
		}
	}
}
