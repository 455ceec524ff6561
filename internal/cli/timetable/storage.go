package timetable

import (
	"fmt"

	"github.com/ctperf/ctperf/internal/input"
)

// AddStorageLists gives each pattern its storage sizes by rank, which only the JSON
// has. It refuses lists that would be gigabytes of zeros.
func (t *Timetable) AddStorageLists() error {
	lists := 0
	for p := range t.workload.All() {
		lists += min(len(p.Reads()), 1) + min(len(p.Writes()), 1)
	}
	if lists*t.WorldSize > input.MaxStorageSizes {
		return fmt.Errorf("the JSON would have %d storage lists of %d ranks each, and it holds at most %d sizes; drop --format json, or use fewer patterns",
			lists, t.WorldSize, input.MaxStorageSizes)
	}
	for i := range t.Patterns {
		p := &t.workload.Patterns[i]
		t.Patterns[i].StorageRead, t.Patterns[i].StorageWrite = p.Reads().ByRank(t.WorldSize), p.Writes().ByRank(t.WorldSize)
	}
	return nil
}
