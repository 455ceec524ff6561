// Package summary turns the raw instants of a run into a report's figures.
package summary

import (
	"time"

	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/transport"
)

// A Run is one timed execution of a pattern, or of one sender's row of it.
// Every instant is a distance from the epoch of the run's one clock.
type Run struct {
	// Arrival is the iteration's start plus start_sec.
	Arrival time.Duration
	// Release is when the arrival had passed and every owner was free.
	Release time.Duration
	// Due is the release, or the end of the reads that the transfers wait for,
	// plus sleep_before_launch_sec.
	Due time.Duration
	// Flows holds the flows that ran, in any order. It is empty for a pattern
	// with no traffic.
	Flows []FlowRun
	// Jobs holds the reads and the writes that ran, in any order.
	Jobs [storage.Directions][]JobRun
	// Telemetry is the library's own account of the flows' requests, if it has one.
	Telemetry []transport.Telemetry
}

// A JobRun is one rank's read or write in a Run.
type JobRun struct {
	Rank       int
	Begin, End time.Duration
}

// A FlowRun is one flow's part in a Run.
type FlowRun struct {
	// Flow indexes the Flows of the pattern's matrix.
	Flow int
	// PostBegin and PostEnd enclose the call in which the flow's initiator posted
	// all of its flows of this pattern.
	PostBegin, PostEnd time.Duration
	// Done is when the bytes were visible at the destination.
	Done time.Duration
	// Surplus keeps it out of the flow's own figures. Its initiator posted in an
	// order that would otherwise count more often than the others, which needs two flows.
	Surplus bool
}
