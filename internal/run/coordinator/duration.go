package coordinator

import (
	"fmt"
	"time"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns"
)

// announceDuration says how long the run must take, however fast the transfers.
func (c *Coordinator) announceDuration() {
	e := c.estimate
	if c.options.Prober != nil || c.options.OneOfMany {
		return
	} else if c.options.Duration > 0 {
		c.notice("repeating the workload for %v; Ctrl-C ends the run early, and reports what there is", text.Duration(c.options.Duration))
		return
	}
	if e.Iteration == 0 {
		return
	}
	message := fmt.Sprintf("the sleeps and arrivals alone take %v (%v an iteration)", text.Duration(e.Total), text.Duration(e.Iteration))
	if pauses := e.IsolatedPauses(c.workload, c.options.Single); pauses > 0 {
		message = fmt.Sprintf("the run takes at least %v: %s, and the pauses before isolated runs %v", text.Duration(e.Total+pauses), message, text.Duration(pauses))
	}
	c.notice("%s; --time-scale shortens them", message)
}

// announceCycle tells of a background that will make iterations wait.
func (c *Coordinator) announceCycle() {
	var cycle time.Duration
	var slowest *patterns.Background
	for _, share := range c.background.Ranks {
		for _, s := range share.Streams {
			if step := &share.Steps[s.Step]; s.Interval(step) > cycle {
				cycle, slowest = s.Interval(step), &c.workload.Background[step.Unit]
			}
		}
	}
	if cycle < time.Second {
		return
	}
	advice := ""
	if slowest.Rate > 0 {
		advice = "; its flows cannot be cut finely enough for its rate, so make them smaller for an even load"
	}
	c.notice("background pattern %q comes in bursts %v apart, and each iteration waits for its place among them%s", slowest.Name, text.Duration(cycle), advice)
}
