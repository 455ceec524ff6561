// Package patterns describes a workload, a list of traffic patterns, and loads
// one from a YAML config. KVBench's configs load unchanged.
package patterns

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/ctperf/ctperf/matrix"
)

// Memory is the kind of memory at one end of a transfer.
type Memory string

// The kinds of memory. Auto leaves the choice to the run.
const (
	Auto Memory = ""
	Host Memory = "cpu"
	GPU  Memory = "cuda"
)

// ParseMemory reads cpu, dram, cuda or vram, in any letter case.
func ParseMemory(text string) (Memory, error) {
	switch strings.ToLower(text) {
	case "cpu", "dram":
		return Host, nil
	case "cuda", "vram":
		return GPU, nil
	}
	return Auto, fmt.Errorf("%.64q is not a memory type; use cuda (or vram) or cpu (or dram)", text)
}

// Op says which end initiates a transfer. The bytes go from row to column either way.
type Op string

// The operations: the sender initiates a Write, the receiver a Read.
const (
	Write Op = "WRITE"
	Read  Op = "READ"
)

// ParseOp reads WRITE or READ, in any letter case.
func ParseOp(text string) (Op, error) {
	if op := Op(strings.ToUpper(text)); op == Write || op == Read {
		return op, nil
	}
	return "", fmt.Errorf("%.64q is not a transfer operation; use WRITE or READ", text)
}

// Pattern is a set of transfers that start together.
type Pattern struct {
	// Name is unique within the workload.
	Name string
	// Class, if not empty, pools its figures with those of others of that class.
	Class  string
	Matrix matrix.Matrix
	// SrcMemory and DstMemory hold the bytes at the sender and at the receiver.
	SrcMemory, DstMemory Memory
	Op                   Op
	// Shards is the number of contiguous segments that each flow is sent as.
	Shards int
	// BlockSize, if not 0, makes each flow pages of this size, scattered at both ends.
	BlockSize int64
	// BounceSize, if not 0, is the buffer that pages are gathered in to be sent at once.
	BounceSize int64
	// BounceMinBlocks is the fewest pages for which a flow is gathered; 0 if not set.
	BounceMinBlocks int
	// StorageRead and StorageWrite are bytes by rank: nil when all are zero, else
	// as long as the world. Patterns may share them, so they must not be modified.
	StorageRead, StorageWrite []int64
	// SparseRead and SparseWrite may each stand in place of one of those, and take no
	// room for ranks with no work. Reads and Writes go by either form.
	SparseRead, SparseWrite StorageSizes `json:",omitempty"`
	// Start is the pattern's arrival, from the start of the iteration.
	Start time.Duration
	// SleepBefore and SleepAfter stand for compute around the transfers.
	SleepBefore, SleepAfter time.Duration
	// Budget overrides the workload's, limit by limit.
	Budget Budget
	// Recorded, if not nil, has the times that an engine logged for each of these flows.
	// Copies of a workload share it, so it must not be modified.
	Recorded []Recorded
	// Metadata is any JSON value, copied to the report, or nil.
	Metadata json.RawMessage
}

// Workload is a list of patterns and how often to run them.
type Workload struct {
	// WorldSize is the number of ranks, which every pattern's matrix has.
	WorldSize int
	// Iters counts the timed runs of the whole list; it is at least 1.
	Iters int
	// WarmupIters counts the untimed runs that come first.
	WarmupIters int
	// IsolationIters counts the timed runs of each pattern in isolation.
	IsolationIters int
	// Budget holds for each pattern with traffic.
	Budget Budget
	// SummaryBudget and ClassBudgets hold for figures that are pooled over patterns.
	SummaryBudget Budget
	ClassBudgets  []ClassBudget
	// MaxInFlight is how many of its patterns a sender may have unfinished; 0 means 1.
	MaxInFlight int
	Patterns    []Pattern
	// Background repeats for as long as the patterns run.
	Background []Background
	// Files lists what Load read: the config, then the files that it names.
	Files []string

	// The sources are nil in a workload that a program built.
	source, backgroundSource *source
	// scaling is nil until With scales it.
	scaling *scaling
}

// InFlight returns MaxInFlight, or its default of 1.
func (w *Workload) InFlight() int { return cmp.Or(w.MaxInFlight, 1) }

// All yields each pattern, and then each of the background's.
func (w *Workload) All() iter.Seq[*Pattern] {
	return func(yield func(*Pattern) bool) {
		for i := range w.Patterns {
			if !yield(&w.Patterns[i]) {
				return
			}
		}
		for i := range w.Background {
			if !yield(&w.Background[i].Pattern) {
				return
			}
		}
	}
}

// matrixID is equal for copies of one matrix. Thousands of patterns may share a
// matrix, and work on its cells should be done once.
type matrixID struct {
	ranks int
	first *matrix.Flow
}

func identify(m matrix.Matrix) matrixID {
	id := matrixID{ranks: m.Ranks()}
	if flows := m.Flows(); len(flows) > 0 {
		id.first = &flows[0]
	}
	return id
}
