package ipc

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/internal/transport"
)

const (
	// chunkBytes is how much one host transfer copies before the next has its
	// turn, and before the rank looks at its notifications and its clock again.
	chunkBytes = 256 << 10
	// streamingBytes is the size of transfer from which a copy goes around the
	// cache, as memcpy does for a large one.
	streamingBytes = 4 << 20
	// copiesAtOnce is how many GPU copies are posted, at some 4 µs each, before
	// the rank looks for completions again.
	copiesAtOnce = 8
)

type batch struct {
	agent     *agent
	transfers []transfer
	pending   int
	// unposted counts the transfers that are yet to be posted in full, from
	// the one at index next on.
	next, unposted int
	posted         time.Duration
	// lent is the stream of the last PostOn.
	lent stream
}

// A transfer is copied by the GPU if it has streams, and else by this thread.
type transfer struct {
	batch    *batch
	path     transport.PathName
	finished time.Duration

	// stream is that of the last post.
	streams []*stream
	stream  *stream
	// It has copies for the engines, or else a launch of the kernel.
	gpuCopies []cuda.Copy
	launch    *launch

	hostCopies []hostCopy
	streaming  bool
	// The next copy, of either kind, is the descriptor's, from offset on.
	descriptor, offset int
}

type hostCopy struct{ dst, src []byte }

func (a *agent) Prepare(op transport.Op, transfers []transport.Transfer) (transport.Batch, error) {
	b := &batch{agent: a, transfers: make([]transfer, len(transfers))}
	for i, t := range transfers {
		p := a.peers[t.Peer]
		if p == nil {
			return nil, transport.NotConnected(t.Peer)
		}
		if err := t.Check(a.metadata.Sizes, p.metadata.Sizes); err != nil {
			return nil, err
		}
		b.transfers[i].batch = b
		if err := a.prepare(&b.transfers[i], op, p, t); err != nil {
			return nil, fmt.Errorf("mapping the memory of rank %d: %w", t.Peer, err)
		}
	}
	room := max(len(transfers), len(a.peers)*int(transport.Ops)*a.inFlight)
	a.copying, a.onGPU, a.posting = slices.Grow(a.copying, room), slices.Grow(a.onGPU, room), slices.Grow(a.posting, room)
	return b, nil
}

func (a *agent) prepare(prepared *transfer, op transport.Op, p *peer, t transport.Transfer) error {
	forGPU := t.Local == memory.GPU || t.Remote == memory.GPU
	if forGPU && a.gpu == nil {
		return errors.New("the transfer needs a GPU and this rank has none")
	}
	local, err := a.reach(a.own, t.Local, forGPU)
	if err != nil {
		return err
	}
	remote, err := a.reach(p, t.Remote, forGPU)
	if err != nil {
		return err
	}
	if forGPU {
		prepared.path = transport.PathPinnedHost
		if t.Local == t.Remote {
			prepared.path = transport.PathCUDAIPC
		}
		for _, d := range t.Descriptors {
			dst, src := orient(op, local.Address+uint64(d.Local), remote.Address+uint64(d.Remote))
			prepared.gpuCopies = append(prepared.gpuCopies, cuda.Copy{Dst: dst, Src: src, Length: uint64(d.Length)})
		}
		if a.kernel != nil {
			prepared.launch, err = a.kernel.prepare(prepared.gpuCopies)
			if err != nil {
				return err
			}
			prepared.gpuCopies = nil
		}
		prepared.streams, err = a.streams(p, op)
		return err
	}
	prepared.path = transport.PathSharedMemory
	first, end, bytes := remote.Size, int64(0), int64(0)
	for _, d := range t.Descriptors {
		dst, src := orient(op, local.Bytes[d.Local:][:d.Length], remote.Bytes[d.Remote:][:d.Length])
		prepared.hostCopies = append(prepared.hostCopies, hostCopy{dst, src})
		first, end = min(first, d.Remote), max(end, d.Remote+d.Length)
		bytes += d.Length
	}
	prepared.streaming = bytes >= streamingBytes
	return memory.Prefault(remote.Bytes[first:end])
}

func orient[T any](op transport.Op, local, remote T) (dst, src T) {
	if op == transport.Write {
		return remote, local
	}
	return local, remote
}

func (b *batch) Post(first int) error {
	b.rewind(first, nil)
	err := b.postSome()
	if b.unposted > 0 {
		b.agent.posting = append(b.agent.posting, b)
	}
	return err
}

func (b *batch) PostOn(lent cuda.Stream) (err error) {
	b.lent.Stream = lent
	b.rewind(0, &b.lent)
	for b.unposted > 0 && err == nil {
		err = b.postSome()
	}
	return err
}

// rewind gets ready for a post. With no stream given, each transfer takes the idlest of its own.
func (b *batch) rewind(first int, on *stream) {
	for i := range b.transfers {
		t := &b.transfers[i]
		t.finished, t.descriptor, t.offset = 0, 0, 0
		if t.streams == nil {
			continue
		}
		t.stream = on
		if on == nil {
			t.stream = slices.MinFunc(t.streams, func(a, b *stream) int { return a.transfers - b.transfers })
		}
		t.stream.transfers++
	}
	b.pending, b.next, b.unposted, b.posted = len(b.transfers), first, len(b.transfers), 0
}

// postSome goes on through the transfers until it has posted copiesAtOnce.
func (b *batch) postSome() error {
	a := b.agent
	for budget := copiesAtOnce; b.unposted > 0 && budget > 0; {
		t := &b.transfers[b.next]
		switch {
		case t.stream == nil:
			a.copying = append(a.copying, t)
		case t.launch != nil:
			if err := a.kernel.start(t.launch, t.stream.Stream); err != nil {
				return err
			}
			budget, a.onGPU = budget-1, append(a.onGPU, t)
		default:
			copies := t.gpuCopies[t.descriptor:min(t.descriptor+budget, len(t.gpuCopies))]
			if err := t.stream.Copy(copies); err != nil {
				return err
			}
			budget, t.descriptor = budget-len(copies), t.descriptor+len(copies)
			if t.descriptor < len(t.gpuCopies) {
				return nil
			}
			a.onGPU = append(a.onGPU, t)
		}
		b.next, b.unposted = (b.next+1)%len(b.transfers), b.unposted-1
	}
	return nil
}

// postMore gives the batch that has waited longest a turn at posting.
func (a *agent) postMore() error {
	b := a.posting[0]
	a.posting = slices.Delete(a.posting, 0, 1)
	err := b.postSome()
	if b.unposted > 0 {
		a.posting = append(a.posting, b)
	} else {
		b.posted = clock.Now()
	}
	return err
}

func (b *batch) Posted() time.Duration        { return b.posted }
func (b *batch) Done() bool                   { return b.pending == 0 }
func (b *batch) Finished(i int) time.Duration { return b.transfers[i].finished }

func (b *batch) Path(i int, _ transport.Await) (transport.Path, error) {
	t := &b.transfers[i]
	path := transport.Path{Name: t.path}
	if t.launch != nil {
		path.Evidence = "a copy kernel on up to " + text.Count(b.agent.kernel.mostBlocks, "SM")
	}
	return path, nil
}

func (t *transfer) finish() {
	t.finished = clock.Now()
	t.batch.pending--
}

// copyChunk advances one host transfer. Taking turns shares the core among
// all that are in flight, as a link would be shared.
func (a *agent) copyChunk() {
	t := a.copying[0]
	a.copying = slices.Delete(a.copying, 0, 1)
	for budget := chunkBytes; budget > 0 && t.descriptor < len(t.hostCopies); {
		c := t.hostCopies[t.descriptor]
		end := min(t.offset+budget, len(c.src))
		if t.streaming {
			memory.StreamCopy(c.dst[t.offset:end], c.src[t.offset:end])
		} else {
			copy(c.dst[t.offset:end], c.src[t.offset:end])
		}
		budget -= end - t.offset
		t.offset = end
		if end == len(c.src) {
			t.descriptor, t.offset = t.descriptor+1, 0
		}
	}
	if t.descriptor == len(t.hostCopies) {
		memory.Fence()
		t.finish()
	} else {
		a.copying = append(a.copying, t)
	}
}

func (a *agent) pollGPU() error {
	busy := a.onGPU[:0]
	for _, t := range a.onGPU {
		idle, err := t.stream.Idle()
		if err != nil {
			return err
		}
		if idle {
			t.stream.transfers--
			t.finish()
		} else {
			busy = append(busy, t)
		}
	}
	a.onGPU = busy
	return nil
}
