package bounce

import (
	"errors"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/internal/sys/memory"
)

// stepBytes is how much host memory is moved before other work has its turn.
const stepBytes = 256 << 10

// A mover gathers one end of a flow into its bounce buffer, or scatters it
// from there, a chunk at a time.
type mover struct {
	pages  plan.Pages
	gather bool
	buffer memory.Buffer
	extents
	// stage is the bounce buffer of the chunk under way.
	stage int
	// pagesPerChunk covers the whole flow if it goes in one chunk.
	pagesPerChunk int64

	// In GPU memory a kernel does the work, on the stream of the bounce buffer.
	streams []cuda.Stream
	packer  *Packer

	// In host memory, next is the page to go on with and within the byte in it.
	first, next, end, within int64
}

// A streamID is where one flow at a time is moved.
type streamID struct {
	peer     int
	side     plan.Side
	atTarget bool
	stage    int
}

// extents places one end of a flow: its pages, and its row of bounce buffers.
type extents struct{ offset, firstStage, stageStride, bytes int64 }

func (e extents) stageOffset(stage int) int64 { return e.firstStage + int64(stage)*e.stageStride }

func (t *Transport) newMover(end streamID, kind memory.Kind, segmentation plan.Segmentation, at extents) (m *mover, err error) {
	m = &mover{
		pages: segmentation.Pages(at.bytes, end.side), gather: end.side == plan.AtSource, buffer: t.Buffer(kind),
		extents: at, pagesPerChunk: segmentation.Fragments(segmentation.ChunkBytes(at.bytes)),
	}
	if kind == memory.Host {
		return m, nil
	}
	if t.gpu == nil {
		return nil, errors.New("a bounced flow is in GPU memory, and this rank has no GPU")
	}
	if t.packer == nil {
		t.packer, err = LoadPacker(t.gpu)
		if err != nil {
			return nil, err
		}
	}
	for end.stage = range t.stages {
		if t.streams[end] == nil {
			stream, err := t.gpu.NewStream()
			if err != nil {
				return nil, err
			}
			t.streams[end] = stream
		}
		m.streams = append(m.streams, t.streams[end])
	}
	m.packer = t.packer
	return m, nil
}

func (m *mover) chunks() int64 { return (m.pages.Count + m.pagesPerChunk - 1) / m.pagesPerChunk }

func (m *mover) start(chunk int64, stage int) error {
	m.first, m.stage = chunk*m.pagesPerChunk, stage
	m.next, m.end, m.within = m.first, min(m.first+m.pagesPerChunk, m.pages.Count), 0
	if m.streams == nil {
		return nil
	}
	return m.packer.Launch(m.streams[stage], Move{
		Pages: m.pages, First: m.first, End: m.end, Gather: m.gather,
		Extent: m.buffer.Address + uint64(m.offset), Stage: m.buffer.Address + uint64(m.stageOffset(stage)),
	})
}

// advance does or awaits a little of the chunk, and reports whether it is over.
func (m *mover) advance() (bool, error) {
	if m.streams != nil {
		return m.streams[m.stage].Idle()
	}
	for budget := int64(stepBytes); budget > 0 && m.next < m.end; {
		rest := m.pages.Length(m.next) - m.within
		length := min(rest, budget)
		scattered := m.buffer.Bytes[m.offset+m.pages.Offset(m.next)+m.within:][:length]
		staged := m.buffer.Bytes[m.stageOffset(m.stage)+(m.next-m.first)*m.pages.Block+m.within:][:length]
		if m.gather {
			copy(staged, scattered)
		} else {
			copy(scattered, staged)
		}
		budget, m.within = budget-length, m.within+length
		if length == rest {
			m.next, m.within = m.next+1, 0
		}
	}
	return m.next == m.end, nil
}
