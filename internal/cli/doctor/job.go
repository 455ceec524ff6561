package doctor

import (
	"context"
	"errors"
	"fmt"

	"github.com/ctperf/ctperf/internal/launch"
	"github.com/ctperf/ctperf/internal/launch/cluster"
	"github.com/ctperf/ctperf/internal/run/coordinator"
	"github.com/ctperf/ctperf/internal/run/rank"
	"github.com/ctperf/ctperf/internal/sys/host"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns"
)

// A Job examines the hosts on which a launcher started ctperf.
type Job struct {
	*launch.Job
	Rendezvous cluster.Options
	// Run has the transport, the placement and the timeouts.
	Run    coordinator.Options
	Memory patterns.Memory
	Wrap   rank.Wrapper
}

// A member is what each rank tells rank 0.
type member struct {
	Machine  string
	Snapshot *Snapshot
}

// Join brings the hosts together in rank 0, and adds them to its report.
// Every rank takes part in the transfer, whose failure is an error only if a flag is at fault.
func (j Job) Join(ctx context.Context, c *Report) error {
	if j.WorldSize == 0 {
		return fmt.Errorf("%s does not say how many ranks there are; set WORLD_SIZE", j.Launcher)
	}
	own := member{host.Describe().Machine, c.snapshot}
	t, err := cluster.Gather(ctx, j.Job, j.Rendezvous, j.Run.JoinTimeout, own, func(members []*member, refused []string) *trial {
		hosts, ranks, missing := groupByHost(members)
		c.Compare(hosts)
		if len(refused) > 0 {
			c.Cluster.problem("ranks-refused", refused[0], "give each process a rank of its own, and all the same world size")
		}
		if len(missing) > 0 {
			c.Cluster.problem("ranks-missing", fmt.Sprintf("%s did not join within %v", text.Ranks(missing), j.Run.JoinTimeout),
				"check that every rank started and can reach rank 0, with the same CTPERF_TOKEN, or raise --join-timeout")
		}
		if len(missing) > 0 || len(hosts) < 2 {
			return nil
		}
		return j.planTrial(hosts, ranks)
	})
	if err != nil || t == nil {
		return err
	}
	result, err := j.runTrial(ctx, t)
	if j.Rank == 0 {
		if _, misused := errors.AsType[coordinator.UsageError](err); misused {
			return err
		}
		c.Cluster.addTransfer(t, result, err)
	}
	return nil
}

// groupByHost returns each host as its first rank sees it, and its ranks.
func groupByHost(members []*member) (hosts []*Snapshot, ranks [][]int, missing []int) {
	positions := make(map[[2]string]int)
	for rank, m := range members {
		if m == nil || m.Snapshot.check() != nil {
			missing = append(missing, rank)
			continue
		}
		id := [2]string{m.Machine, m.Snapshot.Host}
		if _, seen := positions[id]; !seen {
			positions[id], hosts, ranks = len(hosts), append(hosts, m.Snapshot), append(ranks, nil)
		}
		ranks[positions[id]] = append(ranks[positions[id]], rank)
	}
	return hosts, ranks, missing
}
