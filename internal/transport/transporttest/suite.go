package transporttest

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/testenv"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/internal/transport/driver"
)

var opNames = [transport.Ops]string{"write", "read"}

// Run checks a transport against the contract of package transport.
func Run(t *testing.T, d driver.Driver) {
	for op := range transport.Ops {
		for local := range memory.Kinds {
			for remote := range memory.Kinds {
				t.Run(fmt.Sprintf("%s/%s-%s", opNames[op], local, remote), func(t *testing.T) {
					g := newGroup(t, d, 3, gpuFor(t, d, local, remote))
					movesExactly(g, op, local, remote)
					allocatesNothing(g, op, local, remote)
					if !d.FlowsMayWait {
						progressesWhilePosting(g, op, local, remote)
						timesOneRouteApart(newDeepGroup(t, d, 2, gpuFor(t, d, local, remote), 2), op, local, remote)
					}
				})
				if d.CopyKernel && (local == memory.GPU || remote == memory.GPU) {
					t.Run(fmt.Sprintf("%s/%s-%s by kernel", opNames[op], local, remote), func(t *testing.T) { checkCopyKernel(t, d, op, local, remote) })
				}
			}
		}
		t.Run(opNames[op]+"/self", func(t *testing.T) { reachesItself(newGroup(t, d, 1, nil), op) })
		t.Run(opNames[op]+"/together", func(t *testing.T) {
			g := newGroup(t, d, 4, nil)
			runsBatchesTogether(g, op)
			starvesNothing(g, op)
		})
		t.Run(opNames[op]+"/overtaken", func(t *testing.T) { readOvertakes(newGroup(t, d, 3, nil), op) })
		for opposite := range transport.Ops {
			t.Run(opNames[op]+"/opposite "+opNames[opposite], func(t *testing.T) {
				if d.FlowsMayWait {
					t.Skipf("%s may queue the flows between two ranks", d.Name)
				}
				ignoresOppositeFlow(newGroup(t, d, 2, nil), op, opposite)
			})
		}
		t.Run(opNames[op]+"/order", func(t *testing.T) { heedsFirst(newGroup(t, d, 3, nil), op) })
	}
	for name, behaviour := range map[string]func(*group){
		"notifications keep their order": keepsNotificationOrder,
		"a notification overtakes data":  notificationOvertakesData,
		"bad transfers are refused":      refusesBadTransfers,
		"bad metadata is refused":        refusesBadMetadata,
		"wait ends when it should":       waitEnds,
		"close abandons a transfer":      closesInFlight,
	} {
		t.Run(name, func(t *testing.T) { behaviour(newGroup(t, d, 2, nil)) })
	}
}

// WithNotifier returns a driver that uses the first for data alone, and the
// second for notifications.
func WithNotifier(data, notifications driver.Driver) driver.Driver {
	open := data.Open
	data.Open = driver.Combine(func(c driver.Config) (transport.Data, error) { return open(c) }, notifications)
	return data
}

func gpuFor(t *testing.T, d driver.Driver, local, remote memory.Kind) cuda.Context {
	if local == memory.Host && remote == memory.Host {
		return nil
	}
	if !d.GPU {
		t.Skipf("%s does not carry GPU memory", d.Name)
	}
	return testenv.OpenGPU(t)
}

func movesExactly(g *group, op transport.Op, local, remote memory.Kind) {
	descriptors := []transport.Descriptor{
		{Local: 0, Remote: bufferSize - 1, Length: 1},
		{Local: 3, Remote: 70, Length: 61},
		{Local: 4096, Remote: 8192, Length: 4096},
		{Local: 20001, Remote: 30007, Length: 5<<20 + 13},
		{Local: bufferSize - 9, Remote: 0, Length: 9},
	}
	moves(g, op, transport.Transfer{Peer: 1, Local: local, Remote: remote, Descriptors: descriptors})
}

// moves compares whole buffers the moment that the batch is done, so
// it catches a stray byte and an early completion alike.
func moves(g *group, op transport.Op, transfer transport.Transfer) {
	batch, local, remote := g.prepare(op, transfer), transfer.Local, transfer.Remote
	for round := range byte(2) {
		here, there := g.scramble(0, local, round), g.scramble(1, remote, round)
		for _, p := range transfer.Descriptors {
			if op == transport.Write {
				copy(there[p.Remote:], here[p.Local:][:p.Length])
			} else {
				copy(here[p.Local:], there[p.Remote:][:p.Length])
			}
		}
		before := clock.Now()
		g.run(batch)
		if at := batch.Finished(0); at < before || at > clock.Now() {
			g.t.Errorf("finished at %v, outside its run from %v", at, before)
		}
		g.expect(1, remote, there)
		g.expect(0, local, here)
	}
	path, err := batch.Path(0, func(holds func() bool) error { g.until(holds); return nil })
	g.must(err)
	if !slices.Contains(transport.KnownPaths, path.Name) && (path.Name != transport.PathUnknown || !g.mayNotKnowPath) {
		g.t.Errorf("the transfer's path is %+v", path)
	}
}

func allocatesNothing(g *group, op transport.Op, local, remote memory.Kind) {
	descriptors := []transport.Descriptor{{Length: 8}, {Local: 8, Remote: 8, Length: 64 << 10}}
	batch := g.prepare(op, transport.Transfer{Peer: 1, Local: local, Remote: remote, Descriptors: descriptors})
	allocations := testing.AllocsPerRun(20, func() {
		g.must(g.agents[0].Notify(1, transport.Notification{}))
		g.receive(1)
		g.run(batch)
		g.agents[0].Wait(time.Microsecond)
	})
	if allocations != 0 {
		g.t.Errorf("a timed window allocates %v times", allocations)
	}
}

func reachesItself(g *group, op transport.Op) {
	want := g.scramble(0, memory.Host, 0)
	const far, length = 4 << 20, 100_003
	if op == transport.Write {
		copy(want[far:], want[:length])
	} else {
		copy(want, want[far:far+length])
	}
	g.run(g.prepare(op, transport.Transfer{Descriptors: []transport.Descriptor{{Remote: far, Length: length}}}))
	g.expect(0, memory.Host, want)
}

func runsBatchesTogether(g *group, op transport.Op) {
	const length = 1 << 20
	var want [4][]byte
	for rank := range want {
		want[rank] = g.scramble(rank, memory.Host, 0)
	}
	for peer := 1; peer < len(want); peer++ {
		dst, src := want[peer], want[0]
		if op == transport.Read {
			dst, src = src, dst
		}
		copy(dst[peer*length:], src[peer*length:][:length])
	}
	first := g.prepare(op, onHost(1, length, length), onHost(2, 2*length, length))
	second := g.prepare(op, onHost(3, 3*length, length))
	g.must(first.Post(0))
	g.must(second.Post(0))
	g.until(func() bool { return first.Done() && second.Done() })
	for rank := range want {
		g.expect(rank, memory.Host, want[rank])
	}
}

// heedsFirst allows for transports whose transfers race each other.
func heedsFirst(g *group, op transport.Op) {
	const length = 16 << 10
	batch := g.prepare(op, onHost(1, 0, length), onHost(2, length, length))
	for first := range 2 {
		won := false
		for try := 0; try < 1000 && !won; try++ {
			// Where targets do the work, the one that is driven first would always win.
			g.agents[1], g.agents[2] = g.agents[2], g.agents[1]
			g.must(batch.Post(first))
			g.until(batch.Done)
			won = batch.Finished(first) <= batch.Finished(1-first)
		}
		if !won {
			g.t.Errorf("transfer %d always finishes last, even when it is posted first", first)
		}
	}
}

// keepsNotificationOrder sends more notifications than a fixed queue would hold.
func keepsNotificationOrder(g *group) {
	const count = 3000
	notification := func(i int) transport.Notification {
		return transport.Notification{From: 1, Kind: uint32(i), Unit: math.MaxInt64 - int64(i), Time: -time.Duration(i)}
	}
	for i := range count {
		g.must(g.agents[1].Notify(0, notification(i)))
	}
	for i := range count {
		if got := g.receive(0); got != notification(i) {
			g.t.Fatalf("notification %d is %+v, want %+v", i, got, notification(i))
		}
	}
	if extra, arrived := g.agents[0].Receive(); arrived {
		g.t.Errorf("an extra notification arrived: %+v", extra)
	}
}

func refusesBadTransfers(g *group) {
	descriptor := func(local, remote, length int64) transport.Transfer {
		return transport.Transfer{Peer: 1, Descriptors: []transport.Descriptor{{Local: local, Remote: remote, Length: length}}}
	}
	for name, transfer := range map[string]transport.Transfer{
		"past the local end":  descriptor(bufferSize, 0, 1),
		"past the remote end": descriptor(0, bufferSize-1, 2),
		"negative offset":     descriptor(0, -1, 1),
		"overflowing length":  descriptor(1, 1, math.MaxInt64),
		"no descriptors":      {Peer: 1},
		"unknown peer":        onHost(7, 0, 1),
		"absent buffer":       {Peer: 1, Remote: memory.GPU, Descriptors: []transport.Descriptor{{Length: 1}}},
	} {
		if _, err := g.agents[0].Prepare(transport.Write, []transport.Transfer{transfer}); err == nil {
			g.t.Errorf("%s: Prepare accepted %+v", name, transfer)
		}
	}
	if g.agents[0].Notify(7, transport.Notification{}) == nil {
		g.t.Error("Notify accepted an unknown peer")
	}
}

func refusesBadMetadata(g *group) {
	metadata := g.agents[1].Metadata()
	for _, bad := range [][]byte{nil, []byte("{}"), metadata[:len(metadata)/2]} {
		if g.agents[0].Connect(5, bad) == nil {
			g.t.Errorf("Connect accepted the metadata %q", bad)
		}
	}
}

func waitEnds(g *group) {
	agent := g.agents[0]
	g.must(g.agents[1].Notify(0, transport.Notification{}))
	g.receive(0)
	returnsAfter := func(event string, timeout time.Duration) {
		began := time.Now()
		agent.Wait(timeout)
		if time.Since(began) > waitLimit/2 {
			g.t.Errorf("Wait slept through %s", event)
		}
	}
	returnsAfter("its timeout", time.Millisecond)
	agent.Wake()
	returnsAfter("an earlier Wake", waitLimit)
	woken := make(chan struct{})
	time.AfterFunc(10*time.Millisecond, func() { agent.Wake(); close(woken) })
	returnsAfter("a Wake", waitLimit)
	<-woken

	g.must(g.agents[1].Notify(0, transport.Notification{}))
	g.must(g.agents[1].Progress())
	for arrived := false; !arrived && !g.t.Failed(); _, arrived = agent.Receive() {
		returnsAfter("a notification", waitLimit)
		g.must(agent.Progress())
	}
}

// closesInFlight passes if the group's clean-up neither fails nor hangs.
func closesInFlight(g *group) {
	g.must(g.prepare(transport.Write, onHost(1, 0, bufferSize/2)).Post(0))
	g.must(g.prepare(transport.Read, onHost(1, bufferSize/2, bufferSize/2)).Post(0))
}
