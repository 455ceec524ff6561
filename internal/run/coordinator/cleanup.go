package coordinator

import (
	"time"

	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/host"
)

// CleanUp removes what ranks beside the coordinator have left behind by being
// killed. They must have been shut down.
func (c *Coordinator) CleanUp() {
	var pids []int
	var folder storage.Folder
	for _, m := range c.members {
		if m == nil || m.Host.Container != c.host.Container {
			continue
		}
		pids = append(pids, m.Host.PID)
		if m.site.Path != "" {
			folder = storage.NewFolder(m.site, c.runID)
		}
	}
	host.RemoveOrphanedSegments(pids, time.Now().Add(c.epoch-clock.Now()-time.Second))
	if err := folder.Remove(); err != nil {
		c.notice("the run's files could not all be removed: %v", err)
	}
}
