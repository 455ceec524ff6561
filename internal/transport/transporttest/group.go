// Package transporttest is the conformance suite that every transport passes.
package transporttest

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/internal/transport/driver"
)

// waitLimit is generous because the suite also runs under emulation.
const waitLimit = 2 * time.Minute

const bufferSize = 8 << 20

// A group is a set of connected transports, all driven by the test's goroutine.
type group struct {
	t      *testing.T
	agents []transport.Transport
	// mayHold is whether a post may run to its end, and mayNotKnowPath whether a back end may give no account.
	mayHold, mayNotKnowPath bool
	// byKernel is whether a kernel copies GPU memory.
	byKernel bool
}

func newGroup(t *testing.T, d driver.Driver, ranks int, gpu cuda.Context) *group {
	t.Helper()
	return newDeepGroup(t, d, ranks, gpu, 1)
}

func newDeepGroup(t *testing.T, d driver.Driver, ranks int, gpu cuda.Context, depth int) *group {
	t.Helper()
	g := &group{t: t, mayHold: d.FlowsMayWait, mayNotKnowPath: d.ForBackend != nil}
	sizes := memory.Sizes{memory.Host: bufferSize}
	if gpu != nil {
		sizes[memory.GPU] = bufferSize
	}
	t.Cleanup(func() {
		for _, agent := range g.agents {
			if err := agent.Close(); err != nil {
				t.Errorf("Close: %v", err)
			}
		}
	})
	for rank := range ranks {
		agent, err := d.Open(driver.Config{
			Rank: rank, Peers: ranks, Depth: depth, Overlaps: depth > 1, Sizes: sizes, GPU: gpu,
			IP: netip.AddrFrom4([4]byte{127, 0, 0, 1}), Key: []byte("conformance"), Timeout: waitLimit,
		})
		g.must(err)
		g.agents = append(g.agents, agent)
	}
	for _, agent := range g.agents {
		for peer, other := range g.agents {
			g.must(agent.Connect(peer, other.Metadata()))
		}
	}
	g.makeContact(depth)
	return g
}

// makeContact uses every way between the ranks once, as the engine does. Some
// transports connect in the background, and UCX 1.13 can abort if one end
// closes while another is still connecting to it.
func (g *group) makeContact(depth int) {
	for rank, agent := range g.agents {
		for peer := range g.agents {
			// Only one behaviour has a rank send to itself.
			if peer == rank && len(g.agents) > 1 {
				continue
			}
			g.must(agent.Notify(peer, transport.Notification{}))
			g.receive(peer)
			for op := range transport.Ops {
				batch, err := agent.Prepare(op, slices.Repeat([]transport.Transfer{{Peer: peer, Descriptors: []transport.Descriptor{{Remote: 1, Length: 1}}}}, depth))
				g.must(err)
				g.run(batch)
			}
		}
	}
}

func (g *group) must(err error) {
	if err != nil {
		g.t.Helper()
		g.t.Fatal(err)
	}
}

// until drives every rank until done reports true, and not once more.
func (g *group) until(done func() bool) {
	deadline := time.Now().Add(waitLimit)
	for {
		for _, agent := range g.agents {
			g.must(agent.Progress())
			if done() {
				return
			}
		}
		if time.Now().After(deadline) {
			g.t.Fatal("the transport made no progress")
		}
	}
}

// prepare makes a batch for rank 0 to initiate.
func (g *group) prepare(op transport.Op, transfers ...transport.Transfer) transport.Batch {
	g.t.Helper()
	batch, err := g.agents[0].Prepare(op, transfers)
	g.must(err)
	return batch
}

func (g *group) run(batch transport.Batch) {
	g.must(batch.Post(0))
	g.until(batch.Done)
}

func (g *group) receive(rank int) (notification transport.Notification) {
	g.until(func() (arrived bool) {
		notification, arrived = g.agents[rank].Receive()
		return arrived
	})
	return notification
}

// scramble gives a buffer new contents and returns them.
func (g *group) scramble(rank int, kind memory.Kind, seed byte) []byte {
	contents := make([]byte, bufferSize)
	_, _ = rand.NewChaCha8([32]byte{seed, byte(rank), byte(kind)}).Read(contents)
	g.must(g.agents[rank].Buffer(kind).Poke(contents, 0))
	return contents
}

func (g *group) expect(rank int, kind memory.Kind, want []byte) {
	g.t.Helper()
	got := make([]byte, bufferSize)
	g.must(g.agents[rank].Buffer(kind).Peek(got, 0))
	if string(got) == string(want) {
		return
	}
	for i := range got {
		if got[i] != want[i] {
			g.t.Fatalf("rank %d's %s buffer holds %#x at offset %d, want %#x", rank, kind, got[i], i, want[i])
		}
	}
}

// onHost is a host transfer of one descriptor, at the same offset at both ends.
func onHost(peer int, offset, length int64) transport.Transfer {
	return transport.Transfer{Peer: peer, Descriptors: []transport.Descriptor{{Local: offset, Remote: offset, Length: length}}}
}
