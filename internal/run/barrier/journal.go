package barrier

import "sync/atomic"

// journalSize holds over a hundred rounds of a small workload.
const journalSize = 64 << 10

// A Journal is where a rank leaves the outcome of each round. A message would wake
// the coordinator within the next timed window, and an outcome kept back would be
// lost with its rank.
type Journal struct {
	length atomic.Uint32
	text   [journalSize]byte
}

// Append adds an entry whole, or reports that there is no room for it.
func (j *Journal) Append(entry []byte) bool {
	length := len(j.Bytes())
	if len(entry) > journalSize-length {
		return false
	}
	j.length.Store(uint32(length + copy(j.text[length:], entry)))
	return true
}

// Bytes returns the entries so far. Their rank may be adding more.
func (j *Journal) Bytes() []byte { return j.text[:min(j.length.Load(), journalSize)] }

// Clear empties the journal of a rank that is idle.
func (j *Journal) Clear() { j.length.Store(0) }
