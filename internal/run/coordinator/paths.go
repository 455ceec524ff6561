package coordinator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/internal/text/advice"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/internal/transport/drivers"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/report"
)

// A tracedFlow is a flow with the path that it took.
type tracedFlow struct {
	pattern  string
	src, dst int
	transport.Path
}

func (f tracedFlow) String() string {
	described := fmt.Sprintf("%q from rank %d to rank %d, whose path is %s", f.pattern, f.src, f.dst, f.Name)
	if f.Evidence != "" {
		described += " (" + text.Printable(f.Evidence) + ")"
	}
	return described
}

// tracePaths learns and judges every flow's path, once. Tracing can move
// bytes, so it comes after the warm-up, or after the run if there is none.
func (c *Coordinator) tracePaths(ctx context.Context) error {
	if c.traced {
		return nil
	}
	c.traced = true
	var flows []tracedFlow
	for _, t := range c.traffics() {
		traced, err := c.traceTraffic(ctx, t)
		if err != nil {
			return err
		}
		c.recordPaths(t, traced)
		flows = append(flows, traced...)
	}
	c.judgePaths(flows)
	return c.restBackground(ctx)
}

func (c *Coordinator) judgePaths(flows []tracedFlow) {
	c.warnOfSlowPaths(flows)
	c.result.PathCheck = checkPaths(c.options.RequiredPaths, flows)
}

// recordPaths takes all flows of a traffic, in order.
func (c *Coordinator) recordPaths(t traffic, flows []tracedFlow) {
	for i, pattern := range t.patterns {
		for j := range pattern.Matrix.Flows() {
			if path := flows[0].Path; t.isBackground {
				c.recorder.AddBackgroundPath(i, string(path.Name))
			} else {
				c.recorder.SetPath(i, j, string(path.Name), path.Evidence)
			}
			flows = flows[1:]
		}
	}
}

func (c *Coordinator) traceTraffic(ctx context.Context, t traffic) (flows []tracedFlow, err error) {
	paths := make([][]transport.Path, len(t.patterns))
	for i := range paths {
		paths[i] = make([]transport.Path, len(t.patterns[i].Matrix.Flows()))
	}
	hasPort := make([]bool, len(c.members))
	err = c.broadcast(ctx, exchange{
		doing: "tracing paths", ranks: t.among(c.everyone()), background: t.isBackground, request: same(control.Request{Trace: true}),
		onReply: func(m *member, reply *control.Reply) error {
			hasPort[m.Rank] = reply.Paths.HasRDMA
			return t.placePaths(paths, t.Ranks[m.Rank].Steps, reply.Paths)
		},
	})
	if err != nil {
		return nil, err
	}
	for i, pattern := range t.patterns {
		for j, flow := range pattern.Matrix.Flows() {
			path := paths[i][j]
			path.Remedy = strings.ReplaceAll(path.Remedy, string(advice.OverIPC), c.flag(advice.OverIPC))
			if path.Name == transport.PathTCP {
				path.Remedy = c.remedyForTCP(flow, hasPort)
			}
			flows = append(flows, tracedFlow{pattern.Name, flow.Src, flow.Dst, path})
		}
	}
	return flows, nil
}

// placePaths files one rank's answer by pattern and flow.
func (t traffic) placePaths(paths [][]transport.Path, steps []plan.Step, answer control.Paths) error {
	if !slices.EqualFunc(steps, answer.Taken, func(s plan.Step, taken []int) bool { return len(s.Flows) == len(taken) }) {
		return errProtocol
	}
	for i, step := range steps {
		for j, flow := range step.Flows {
			taken := answer.Taken[i][j]
			if uint(taken) >= uint(len(answer.Distinct)) {
				return errProtocol
			}
			paths[t.Units[step.Unit].Pattern][flow.Index] = answer.Distinct[taken]
		}
	}
	return nil
}

// remedyForTCP is empty only where the user asked for TCP, and has nothing faster.
func (c *Coordinator) remedyForTCP(flow matrix.Flow, hasPort []bool) string {
	ports := hasPort[flow.Src] && hasPort[flow.Dst]
	if settings, _ := c.portSettings(c.members[flow.Src]); settings.DisabledBy != "" {
		return "unset " + settings.DisabledBy + ", which allows no RDMA port"
	}
	switch {
	case ports && c.driver.RDMA != nil:
		return c.driver.RDMA.TCPRemedy
	case ports:
		return "use " + drivers.Suggest(hasRDMA) + ", since both ends have an active RDMA port"
	case c.driver.RDMA != nil || c.options.Transport == drivers.Auto:
		return "give both ranks an active RDMA port, which a container needs /dev/infiniband for"
	}
	return ""
}

// warnOfSlowPaths gives one warning a remedy.
func (c *Coordinator) warnOfSlowPaths(flows []tracedFlow) {
	var firsts []tracedFlow
	counts := make(map[string]int)
	for _, f := range flows {
		if f.Remedy == "" {
			continue
		}
		counts[f.Remedy]++
		if counts[f.Remedy] == 1 {
			firsts = append(firsts, f)
		}
	}
	for _, f := range firsts {
		c.warn("slow-path", "%d of %s took a slow path, such as %v; the likely remedy: %s",
			counts[f.Remedy], text.Count(len(flows), "flow"), f, text.Printable(f.Remedy))
	}
}

// checkPaths returns nil if no path is required.
func checkPaths(required PathRequirement, flows []tracedFlow) *report.PathCheck {
	if len(required) == 0 {
		return nil
	}
	check := &report.PathCheck{Required: required}
	for _, f := range flows {
		if !required.allows(f.Path) {
			check.MissedFlows++
			if check.MissedFlows == 1 {
				check.FirstMiss = f.String()
				if f.Name == transport.PathTCP && slices.Contains(required, "fast") {
					check.FirstMiss += "; --require-path fast,tcp accepts TCP"
				}
			}
		}
	}
	return check
}
