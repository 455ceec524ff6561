package report

import (
	"errors"
	"fmt"
	"slices"
)

// RecordedTimes are what an engine logged for some transfers, beside the run's
// figures for the same. Each time is a mean over those transfers.
type RecordedTimes struct {
	NumTransfers int `json:"num_transfers"`
	// Bytes and Descriptors are sums.
	Bytes       int64 `json:"bytes"`
	Descriptors int64 `json:"descriptors"`
	// PrepareMs went on listing the descriptors, and QueueMs on waiting to post them.
	PrepareMs float64 `json:"prepare_ms"`
	QueueMs   float64 `json:"queue_ms"`
	// TransferMs runs from the post to its completion.
	TransferMs float64 `json:"transfer_ms"`
	// TaskMs spans those three, and the notification that follows.
	TaskMs float64 `json:"task_ms"`
	// EngineShare is PrepareMs plus QueueMs, over TaskMs.
	EngineShare float64 `json:"engine_share"`
	// LatencyMs is the mean of the flows' LatencyMs in the run, and Ratio is TransferMs
	// over it. Both are nil if a flow has none, or if the run differs from the recording.
	LatencyMs *float64 `json:"latency_ms"`
	Ratio     *float64 `json:"ratio"`
}

// Recorded is what an engine logged for one pattern.
type Recorded struct {
	RecordedTimes
	Flows []RecordedFlow `json:"flows"`
}

// A RecordedFlow is one transfer that an engine logged.
type RecordedFlow struct {
	Src int `json:"src"`
	Dst int `json:"dst"`
	RecordedTimes
}

// A RecordedSender has all the recorded transfers that one rank sent.
type RecordedSender struct {
	Rank int `json:"rank"`
	RecordedTimes
}

// A Replay has all the recorded transfers of a run.
type Replay struct {
	RecordedTimes
	// Senders are in order of rank.
	Senders []RecordedSender `json:"senders"`
	// Differs lists in what the run is unlike the recording: "sizes", "descriptors"
	// or "arrivals". With any, nothing has a Ratio.
	Differs []string `json:"differs,omitempty"`
}

func (t *RecordedTimes) possible() bool {
	return t.NumTransfers > 0 && t.Bytes > 0 && t.Descriptors > 0 && t.TaskMs > 0 && t.TransferMs > 0 &&
		allWithin(largestMs, &t.PrepareMs, &t.QueueMs, &t.TransferMs, &t.TaskMs, t.LatencyMs) && allWithin(1, &t.EngineShare) &&
		allWithin(largestRatio, t.Ratio) && (t.Ratio == nil || t.LatencyMs != nil && *t.LatencyMs > 0)
}

func (r *Recorded) possible() bool {
	return r.RecordedTimes.possible() && !slices.ContainsFunc(r.Flows, func(f RecordedFlow) bool { return !f.possible() })
}

func (r *Report) checkReplay() error {
	for i := range r.Patterns {
		if p := &r.Patterns[i]; p.Recorded != nil && !p.Recorded.possible() {
			return fmt.Errorf("pattern %q has an impossible recorded time", p.Name)
		}
	}
	switch replay := r.Replay; {
	case replay == nil:
	case !replay.possible() || slices.ContainsFunc(replay.Senders, func(s RecordedSender) bool { return !s.possible() }):
		return errors.New("its replay has an impossible time")
	case replay.Ratio != nil && len(replay.Differs) > 0:
		return errors.New("its replay has a ratio, and nothing to compare")
	}
	return nil
}
