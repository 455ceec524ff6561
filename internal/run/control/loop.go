package control

import (
	"time"

	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/sys/memory"
)

// OpenBarrier has a rank map the coordinator's barrier.
type OpenBarrier struct {
	Memory memory.SharedRef
	// Passive is whether the rank has nothing to do in a timed window.
	Passive bool `json:",omitempty"`
}

// A Loop is an Arm, a Go and a Collect for each of some rounds. The barrier
// keeps the ranks in step, and sets each start.
type Loop struct {
	Rounds []LoopRound
	// Until cuts it short: only the first round may begin later.
	Until time.Duration
	// Lead is the longest time from when all are armed to a start.
	Lead time.Duration
}

// A LoopRound is one round of a Loop.
type LoopRound struct {
	scheduler.Round
	// These are as in Arm and Collect.
	Pass  uint64
	Heads bool `json:",omitempty"`
}

// An Outcome answers Collect, or one round of a Loop.
type Outcome struct {
	// Timings are by step.
	Timings     []Timing      `json:",omitempty"`
	Inspection  Inspection    `json:",omitzero"`
	Uncertainty time.Duration `json:",omitempty"`
	// Suspended says that the rank has stood still since it was armed.
	Suspended bool `json:",omitempty"`
}

// A LoopOutcome adds the round's timed window, which all ranks give alike. It goes
// into the rank's journal as JSON. One that does not fit ends the loop, and is the reply.
type LoopOutcome struct {
	Outcome
	Start, End time.Duration
}
