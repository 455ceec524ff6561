package transporttest

import (
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/transport"
)

// races is how often a race is tried. A busy host can lose any one; a shared
// queue loses them all.
const races = 20

// overtakes fails unless something that starts after a long transfer can
// finish before it. The short thing returns when it finished.
func overtakes(g *group, op transport.Op, what string, short func() time.Duration) {
	short()
	batch := g.prepare(op, longTransfer())
	held := 0
	for range races {
		g.must(batch.Post(0))
		if batch.Done() {
			held++
		}
		finished := short()
		g.until(batch.Done)
		if finished < batch.Finished(0) {
			return
		}
	}
	if g.mayHold && held == races {
		g.t.Skip("the library moves the bytes within the post, so nothing can start meanwhile")
	}
	g.t.Errorf("%s never finished before the data that was posted ahead of it", what)
}

func notificationOvertakesData(g *group) {
	// A rank that only writes has one batch in flight and no notification to send
	// meanwhile, so a transport may copy within its Post.
	g.prepare(transport.Read, onHost(1, 0, 1))
	overtakes(g, transport.Write, "a notification", func() time.Duration {
		g.must(g.agents[0].Notify(1, transport.Notification{}))
		g.receive(1)
		return clock.Now()
	})
}

// readOvertakes catches a transport whose batches take turns, which would
// hide their congestion.
func readOvertakes(g *group, op transport.Op) {
	short := g.prepare(transport.Read, onHost(2, bufferSize-1, 1))
	overtakes(g, op, "a short read", func() time.Duration {
		g.run(short)
		return short.Finished(0)
	})
}

// longTransfer is between rank 1 and the first half of each buffer.
func longTransfer() transport.Transfer {
	return transport.Transfer{Peer: 1, Descriptors: slices.Repeat([]transport.Descriptor{{Length: bufferSize / 2}}, 4)}
}

// finishesEarly fails unless a short transfer can finish in the first half of a
// long one. Start posts both.
func finishesEarly(g *group, short, long transport.Batch, start func(), failure string) {
	for range races {
		began := clock.Now()
		start()
		g.until(func() bool { return short.Done() && long.Done() })
		if short.Finished(0)-began < (long.Finished(0)-began)/2 {
			return
		}
	}
	g.t.Error(failure)
}

// ignoresOppositeFlow catches a transport in which some part of rank 1's transfer,
// such as its acknowledgement, queues behind the data of rank 0's.
func ignoresOppositeFlow(g *group, op, opposite transport.Op) {
	transfer := longTransfer()
	transfer.Descriptors = slices.Repeat(transfer.Descriptors, 3)
	long := g.prepare(op, transfer)
	short, err := g.agents[1].Prepare(opposite, []transport.Transfer{onHost(0, bufferSize-1, 1)})
	g.must(err)
	finishesEarly(g, short, long, func() {
		g.must(long.Post(0))
		// A few turns let a queue form, at whichever end sends.
		for range 2 {
			g.must(g.agents[0].Progress())
			g.must(g.agents[1].Progress())
		}
		g.must(short.Post(0))
	}, "one byte always waited for most of the other rank's transfer")
}

// progressesWhilePosting catches a transport that sees no completion until it
// has posted all of another batch's pages.
func progressesWhilePosting(g *group, op transport.Op, local, remote memory.Kind) {
	const pages, pageSize = 2000, 2 << 10
	paged := transport.Transfer{Peer: 1, Local: local, Remote: remote}
	for page := range int64(pages) {
		paged.Descriptors = append(paged.Descriptors, transport.Descriptor{Local: page * pageSize, Remote: page * pageSize, Length: pageSize})
	}
	oneByte := onHost(2, bufferSize-1, 1)
	oneByte.Local, oneByte.Remote = local, remote
	short, long := g.prepare(transport.Read, oneByte), g.prepare(op, paged)
	var returned time.Duration
	finishesEarly(g, short, long, func() {
		g.must(short.Post(0))
		g.must(long.Post(0))
		returned = clock.Now()
	}, "a transfer of one byte was never seen to finish while pages were being posted")
	if posted := long.Posted(); posted != 0 && (posted < returned || posted > long.Finished(0)) {
		g.t.Errorf("posting ended at %v, outside %v to %v", posted, returned, long.Finished(0))
	}
}

// timesOneRouteApart catches a transport in which two transfers with one peer, by
// one operation, finish together or in the order of their posting.
func timesOneRouteApart(g *group, op transport.Op, local, remote memory.Kind) {
	large, oneByte := longTransfer(), onHost(1, bufferSize-1, 1)
	copies := 3
	if local == memory.GPU && remote == memory.GPU || g.byKernel {
		// A GPU copies its own memory about as fast as it is posted. A kernel
		// keeps megabytes of reads queued on the link to the host.
		copies = 100
	}
	large.Descriptors = slices.Repeat(large.Descriptors, copies)
	large.Local, large.Remote, oneByte.Local, oneByte.Remote = local, remote, local, remote
	long, short := g.prepare(op, large), g.prepare(op, oneByte)
	orders := [][2]transport.Batch{{short, long}, {long, short}}
	if local != remote && (local == memory.GPU) == (op == transport.Write) {
		// The GPU itself makes its copies to the host in order, whatever their streams.
		orders = orders[:1]
	}
	for _, order := range orders {
		finishesEarly(g, short, long, func() {
			g.must(order[0].Post(0))
			g.must(order[1].Post(0))
		}, "one byte always waited for most of another transfer on its route")
	}
}

// starvesNothing catches a transport in which short transfers, posted again as soon as
// they finish, keep a long one from its turn.
func starvesNothing(g *group, op transport.Op) {
	long := g.prepare(op, longTransfer())
	shorts := []transport.Batch{g.prepare(op, onHost(2, 0, 1)), g.prepare(op, onHost(3, 0, 1))}
	g.must(long.Post(0))
	g.until(func() bool {
		for _, short := range shorts {
			if short.Done() {
				g.must(short.Post(0))
			}
		}
		return long.Done()
	})
	g.until(func() bool { return shorts[0].Done() && shorts[1].Done() })
}
