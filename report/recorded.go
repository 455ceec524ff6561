package report

import (
	"errors"
	"fmt"
)

// RecordedTimes are those that an engine logged for transfers that the run replays.
type RecordedTimes struct {
	// PrepareMs went on listing the descriptors, and QueueMs on waiting to post them.
	PrepareMs float64 `json:"prepare_ms"`
	QueueMs   float64 `json:"queue_ms"`
	// TransferMs runs from the post to its completion, as a total latency does.
	TransferMs float64 `json:"transfer_ms"`
	// TaskMs spans those three, and the notification that follows.
	TaskMs float64 `json:"task_ms"`
	// Ratio is TransferMs over the run's total latency. It is nil if that was not
	// measured, or if the run differs from the recording.
	Ratio *float64 `json:"ratio"`
}

// Recorded is what an engine logged for one pattern. Its Ratio is to the median.
type Recorded struct {
	Bytes       int64 `json:"bytes"`
	Descriptors int   `json:"descriptors"`
	RecordedTimes
}

// A Replay has the means over the patterns that have recorded times.
type Replay struct {
	NumPatterns int `json:"num_patterns"`
	RecordedTimes
	// LatencyMs is the mean of their median total latencies, or nil if one has none.
	LatencyMs *float64 `json:"latency_ms"`
	// EngineShare is PrepareMs plus QueueMs, over TaskMs.
	EngineShare float64 `json:"engine_share"`
	// Differs lists in what the run is unlike the recording: "sizes", "descriptors"
	// or "arrivals". With any, no pattern has a Ratio.
	Differs []string `json:"differs,omitempty"`
}

func (t *RecordedTimes) possible() bool {
	return allWithin(largestMs, &t.PrepareMs, &t.QueueMs, &t.TransferMs, &t.TaskMs) && t.TaskMs > 0 && allWithin(largestRatio, t.Ratio)
}

func (r *Report) checkReplay() error {
	for i := range r.Patterns {
		if p := &r.Patterns[i]; p.Recorded != nil && !p.Recorded.possible() {
			return fmt.Errorf("pattern %q has an impossible recorded time", p.Name)
		}
	}
	switch replay := r.Replay; {
	case replay == nil:
	case !replay.possible() || !allWithin(largestMs, replay.LatencyMs) || !allWithin(1, &replay.EngineShare):
		return errors.New("its replay has an impossible time")
	case replay.Ratio != nil && (replay.LatencyMs == nil || len(replay.Differs) > 0):
		return errors.New("its replay has a ratio, and nothing to compare")
	}
	return nil
}
