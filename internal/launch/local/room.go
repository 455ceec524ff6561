package local

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/sys/host"
	"github.com/ctperf/ctperf/matrix"
)

// What a rank's process takes before it has any buffer. The coordinator waits for
// it on a thread, and holds its socket and a handle of the process.
const (
	rankMemory  = 7 << 20
	rankThreads = 9
	rankFiles   = 2
	// spareFiles are for the listener, the barrier and the report.
	spareFiles = 8
)

// A resource is something that each rank takes some of.
type resource struct {
	each, spare int64
	limits      []host.Limit
	describe    func(amount int64) string
}

func files() resource {
	return resource{rankFiles, spareFiles, host.FreeFiles(), func(n int64) string { return fmt.Sprint(n, " open files") }}
}

func processResources(ranks int) []resource {
	return []resource{
		{rankMemory, 0, host.Describe().FreeMemory, func(n int64) string { return matrix.FormatSize(n) + " of memory" }},
		{rankThreads, 0, host.FreeThreads(int64(ranks) * rankThreads), func(n int64) string { return fmt.Sprint(n, " threads") }},
		files(),
	}
}

// checkRoom refuses more ranks than the tightest limit has room for.
func checkRoom(ranks int, resources ...resource) error {
	type shortage struct {
		resource
		host.Limit
		room int64
	}
	var shortages []shortage
	for _, r := range resources {
		for _, limit := range r.limits {
			if room := max(limit.Amount-r.spare, 0) / r.each; room < int64(ranks) {
				shortages = append(shortages, shortage{r, limit, room})
			}
		}
	}
	if len(shortages) == 0 {
		return nil
	}
	s := slices.MinFunc(shortages, func(a, b shortage) int { return cmp.Compare(a.room, b.room) })
	return fmt.Errorf("this host has room for %d of the %d ranks: they need about %s, with %s %s; "+
		"spread them over hosts with a launcher such as srun or mpirun, raise that limit, or model the run with ctperf predict",
		s.room, ranks, s.describe(int64(ranks)*s.each+s.spare), s.describe(s.Amount), s.Source)
}
