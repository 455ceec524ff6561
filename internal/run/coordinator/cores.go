package coordinator

import (
	"fmt"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/host"
	"github.com/ctperf/ctperf/internal/text"
)

// works reports whether some traffic takes a rank's CPU time.
func (c *Coordinator) works(t traffic, rank int) bool {
	share := &t.Ranks[rank]
	return len(share.Steps)+len(share.TargetPacks) > 0 || !share.Idle() && !c.driver.PassiveTarget
}

// shareCores decides whether each rank has a core to spin on for each traffic that it works for.
func (c *Coordinator) shareCores() {
	const core = 1000
	var workers []*member
	machineCores := make(map[string]map[int]bool)
	// A rank has a thread for the workload, and one for the background.
	threads, twice := make([]int64, len(c.members)), false
	for _, m := range c.members {
		for _, t := range c.traffics() {
			if c.works(t, m.Rank) {
				threads[m.Rank]++
			}
		}
		twice = twice || threads[m.Rank] > 1
		if threads[m.Rank] > 0 {
			workers = append(workers, m)
			if machineCores[m.Host.Machine] == nil {
				machineCores[m.Host.Machine] = make(map[int]bool)
			}
			for _, cpu := range m.Host.CPUs {
				machineCores[m.Host.Machine][cpu] = true
			}
		}
	}
	need, who, remedy := int64(core), "working ranks", "one of its own"
	if own := c.members[0].capabilities.Library.Threads; own > 0 {
		need, who = int64(1+min(own, 1<<20))*core, fmt.Sprintf("working ranks, each with %s of NIXL's,", text.Count(own, "thread"))
		remedy = text.Count(int(need/core), "core")
	}
	if twice {
		remedy += ", and as many again if it carries the background too"
	}
	var cores sharedLimits
	for _, m := range workers {
		m.spins = true
		need := need * threads[m.Rank]
		cores.add(m, host.Limit{ID: "machine", Source: m.coresAre("usable on the host"), Amount: core * int64(len(machineCores[m.Host.Machine]))}, need)
		cores.add(m, host.Limit{ID: fmt.Sprint(m.Host.CPUs), Source: m.coresAre("left to them by their CPU binding"), Amount: core * int64(len(m.Host.CPUs))}, need)
		for _, quota := range m.Host.CPUQuotas {
			cores.add(m, quota, need)
		}
	}
	for i, short := range cores.exceeded() {
		for _, m := range short.users {
			m.spins = false
		}
		if i == 0 {
			c.warn("cpu-oversubscribed", "on host %q, %d %s share the %g core(s) %s, so the figures include waiting for a core; give each rank %s",
				short.users[0].Host.Name, len(short.users), who, float64(short.Amount)/core, short.Source, remedy)
		}
	}
	c.lacksCore = c.hostsRankZero() && c.members[0].spins && slices.ContainsFunc(cores.list, func(l *sharedLimit) bool {
		return l.users[0].Rank == 0 && l.need+core > l.Amount
	})
}

// messageCost is about how long the coordinator keeps a core for one message.
const messageCost = 50 * time.Microsecond

// warnOfCoordinatorCore looks for patterns that the coordinator could slow by
// taking rank 0's core. It wakes for each rank that ends an iteration before
// rank 0 does, and for each heartbeat.
func (c *Coordinator) warnOfCoordinatorCore() {
	const tolerable = 0.1
	if !c.lacksCore || c.pairs != nil {
		return
	}
	delay := time.Duration(len(c.plan.Actors(c.plan.Workload))-1) * messageCost
	count := 0
	for i, p := range c.result.Patterns {
		if p.LatencyMs != nil && clock.Ms(delay) > tolerable*p.LatencyMs.P50 && slices.Contains(c.plan.Involved(plan.Range{First: i, End: i + 1}), 0) {
			count++
		}
	}
	if count > 0 {
		c.warn("coordinator-core", "the coordinator runs in rank 0's process and has no core of its own, so it can delay rank 0 by about %v an iteration, "+
			"which is over 10%% of the latency of %s; give rank 0 one more core, as with srun --cpus-per-task=2", text.Duration(delay), text.Count(count, "pattern"))
	}
}
