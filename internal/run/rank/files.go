package rank

import (
	"errors"
	"slices"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/storage/store"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/verify"
)

// files fills what a rank reads and writes, and checks the outcome.
type files struct {
	*store.Store
	rank  int
	setUp *control.Open
	kinds [memory.Kinds]verify.Buffer
	gpu   *verify.GPU
	// filled is the pass whose payload the sources hold.
	filled uint64
	spans  [memory.Kinds][]verify.Span
}

// payload sets storage apart from the flows, by ranks that no run has. What is
// read is the same in every pass, since rewriting the file would take long.
func (f *files) payload(direction storage.Direction, pass uint64) verify.Payload {
	if direction == storage.Read {
		pass = 0
	}
	return verify.NewPayload(f.setUp.Run, pass, -1-f.rank)
}

// openFiles returns what must be closed even with an error.
func (w *worker) openFiles(request *control.Open) (*files, error) {
	w.folder.Store(&request.Storage.Folder)
	room := request.Plan.Store
	opened, err := store.Open(store.Config{
		Options: request.Storage.Options, Folder: request.Storage.Folder, Rank: w.config.Rank, FlagNames: w.flagNames,
		Buffers: room.Buffers, Files: room.Files, LargestJob: room.LargestJob, GPU: w.gpu, Device: w.device, Wake: w.wakeWorker,
	})
	if err != nil {
		return nil, err
	}
	f := &files{Store: opened, rank: w.config.Rank, setUp: request}
	f.kinds[memory.Host] = verify.Host(f.Buffer(memory.Host).Bytes)
	if buffer := f.Buffer(memory.GPU); buffer.Size > 0 {
		f.gpu, err = verify.OpenGPU(w.device, buffer.Address, buffer.Size)
		if err != nil {
			return f, err
		}
		f.kinds[memory.GPU] = f.gpu
	}
	return f, f.Prefill(func(chunk []byte, offset int64) error {
		return verify.Host(chunk).Fill([]verify.Span{{Length: int64(len(chunk)), Payload: f.payload(storage.Read, 0), Offset: offset}})
	})
}

func (f *files) close() (err error) {
	if f.gpu != nil {
		err = f.gpu.Close()
	}
	return errors.Join(err, f.Close())
}

// A leftover is a job whose bytes no later one of the round overwrites.
type leftover struct {
	storage.Job
	unit int
	// guard is how much after a read's bytes must stay as it was.
	guard int64
}

func (f *files) leftovers(units plan.Range) (left []leftover) {
	type slot struct {
		direction storage.Direction
		kind      memory.Kind
		offset    int64
	}
	last := make(map[slot]int)
	first, end := f.setUp.Plan.StepsIn(units)
	for _, step := range slices.Backward(f.setUp.Plan.Steps[first:end]) {
		if step.Storage == nil {
			continue
		}
		for _, job := range step.Storage.Jobs {
			at := slot{storage.Read, job.Kind, job.Offset}
			if job.Direction == storage.Write {
				at = slot{direction: storage.Write, offset: job.FileOffset}
			}
			if later, reused := last[at]; job.Bytes > 0 && reused {
				left[later].guard = 0
			} else if job.Bytes > 0 {
				last[at], left = len(left), append(left, leftover{job, step.Unit, plan.GuardSize})
			}
		}
	}
	slices.Reverse(left)
	return left
}

func (f *files) arm(request control.Arm) error {
	queue := spanQueue{spans: &f.spans, use: func(kind memory.Kind, spans []verify.Span) error { return f.kinds[kind].Fill(spans) }}
	if f.filled == 0 || f.setUp.Verify && f.filled != request.Pass {
		for kind, size := range f.setUp.Plan.Store.Sources {
			if size > 0 {
				queue.add(memory.Kind(kind), verify.Span{Length: size, Payload: f.payload(storage.Write, request.Pass)})
			}
		}
		f.filled = request.Pass
	}
	if !f.setUp.Verify {
		return queue.flush()
	}
	for _, job := range f.leftovers(request.Units) {
		// The last pass left the right bytes here, so all of them are spoilt.
		if job.Direction == storage.Read {
			queue.add(job.Kind, verify.Span{
				Start: job.Offset, Length: f.Moved(job.Bytes) + job.guard, Payload: f.payload(storage.Read, 0).Inverted(), Offset: job.FileOffset,
			})
		}
	}
	return queue.flush()
}

// inspect adds to what the check of the flows found.
func (f *files) inspect(armed control.Arm, found *control.Inspection) error {
	if err := f.Flush(); err != nil || !f.setUp.Verify {
		return err
	}
	for _, job := range f.leftovers(armed.Units) {
		check := f.checkRead
		if job.Direction == storage.Write {
			check = f.checkWrite
		}
		fault, err := check(job, f.payload(job.Direction, armed.Pass))
		if err != nil {
			return err
		}
		found.BytesChecked += job.Bytes
		if fault == nil {
			continue
		}
		found.MismatchCount++
		if len(found.Mismatches) < mostMismatches {
			found.Mismatches = append(found.Mismatches, control.Mismatch{
				Unit: job.unit, Src: f.rank, Storage: job.Direction.String(),
				Offset: fault.At, PastEnd: fault.At >= job.Bytes, Want: fault.Want, Got: fault.Got,
			})
		}
	}
	return nil
}

// checkRead returns the first wrong byte, counted from the start of the job.
func (f *files) checkRead(job leftover, payload verify.Payload) (*verify.Fault, error) {
	moved := f.Moved(job.Bytes)
	spans := []verify.Span{{Start: job.Offset, Length: job.Bytes, Payload: payload, Offset: job.FileOffset}}
	if job.guard > 0 {
		spans = append(spans, verify.Span{Start: job.Offset + moved, Length: job.guard, Payload: payload.Inverted(), Offset: job.FileOffset + moved})
	}
	faults, err := f.kinds[job.Kind].Check(spans)
	if len(faults) == 0 {
		return nil, err
	}
	faults[0].At += spans[faults[0].Span].Start - job.Offset
	return &faults[0], err
}

func (f *files) checkWrite(job leftover, payload verify.Payload) (first *verify.Fault, err error) {
	err = f.ReadBack(job.FileOffset, job.Bytes, func(chunk []byte, offset int64) error {
		at := offset - job.FileOffset
		faults, err := verify.Host(chunk).Check([]verify.Span{{Length: int64(len(chunk)), Payload: payload, Offset: job.Offset + at}})
		if len(faults) > 0 && first == nil {
			first = &verify.Fault{At: at + faults[0].At, Want: faults[0].Want, Got: faults[0].Got}
		}
		return err
	})
	return first, err
}

// clearFolder removes every rank's files that it can see, since a rank that is
// killed cannot. By its shutdown, no rank has a use for them.
func (l *session) clearFolder() {
	if folder := l.folder.Load(); folder != nil {
		_ = folder.Remove()
	}
}
