package report

import (
	"encoding/json"
	"iter"
)

// A Pattern is one traffic pattern and its figures. The figures are nil for a
// pattern with no traffic, and for a phase that the run did not reach.
type Pattern struct {
	Name  string `json:"name"`
	Class string `json:"class,omitempty"`
	// Metadata is copied from the config.
	Metadata   json.RawMessage `json:"metadata,omitempty"`
	Bytes      int64           `json:"bytes"`
	NumSenders int             `json:"num_senders"`
	// Op is WRITE or READ.
	Op string `json:"xfer_op"`
	// SrcMemory and DstMemory are cpu or cuda, or empty if the run ended before
	// the choice was made.
	SrcMemory string `json:"src_mem_type,omitempty"`
	DstMemory string `json:"dst_mem_type,omitempty"`
	Shards    int    `json:"shards"`
	// BlockSize and BounceSize are in bytes, and zero if the pattern has none.
	BlockSize  int64 `json:"block_size,omitempty"`
	BounceSize int64 `json:"bounce_size,omitempty"`
	// Fragments counts the pages or shards of all flows, and Transfers the
	// copies that carry them, which are fewer if they are bounced.
	Fragments            int64   `json:"fragments"`
	Transfers            int64   `json:"transfers"`
	StartSec             float64 `json:"start_sec"`
	SleepBeforeLaunchSec float64 `json:"sleep_before_launch_sec"`
	SleepAfterLaunchSec  float64 `json:"sleep_after_launch_sec"`

	// LatencyMs is the total latency: from the first post to the last
	// completion, under the whole workload.
	LatencyMs *Stat `json:"latency_ms"`
	// IsolatedLatencyMs is the same for the report's Baseline.
	IsolatedLatencyMs *Stat `json:"isolated_latency_ms"`
	// StartSkewMs is the spread of the initiators' first posts.
	StartSkewMs *Stat `json:"start_skew_ms"`
	// IsolatedStartSkewMs is that spread in the runs behind IsolatedLatencyMs.
	IsolatedStartSkewMs *Stat `json:"isolated_start_skew_ms"`
	// StartSkewUncertaintyMs bounds what the initiators' clocks can hide from
	// either skew. It is 0 if they share a clock, and nil if it is unknown.
	StartSkewUncertaintyMs *float64 `json:"start_skew_uncertainty_ms"`
	// ReleaseLagMs is how much later than due the pattern started.
	ReleaseLagMs *Stat `json:"release_lag_ms"`
	// PostMs is the longest time that an initiator spent posting.
	PostMs *Stat `json:"post_ms"`
	// QueueMs is how long after its arrival the pattern waited for its ranks to be free.
	QueueMs *Stat `json:"queue_ms"`
	// EndToEndMs runs from its arrival to its last byte. It is nil in a report
	// from the first release.
	EndToEndMs *Stat `json:"end_to_end_ms"`
	// WithoutBackground is nil unless the workload has a background. The other
	// figures are then those under it.
	WithoutBackground *WithoutBackground `json:"without_background,omitempty"`
	// OverlappedPatterns counts, for each iteration, the other patterns that
	// read, sent or wrote at some moment when this one was in flight.
	OverlappedPatterns *Stat      `json:"overlapped_patterns"`
	Congestion         Congestion `json:"congestion"`
	// BandwidthGBps is Bytes over the median total latency, in 10⁹ bytes a second.
	BandwidthGBps *float64 `json:"bandwidth_GBps"`
	Flows         []Flow   `json:"flows"`
	// NIXLMetrics is nil unless the transport is nixl.
	NIXLMetrics *NIXLMetrics `json:"nixl_metrics,omitempty"`

	// Bottleneck names the link that limits it in the model of the report's Fabric.
	Bottleneck string `json:"bottleneck,omitempty"`
	// PredictedLatencyMs is the model's total latency, and Efficiency is that over
	// the measured median. Only a run that was given a fabric has them.
	PredictedLatencyMs *float64 `json:"predicted_latency_ms,omitempty"`
	Efficiency         *float64 `json:"efficiency,omitempty"`

	// Recorded is nil unless the config has the times that an engine logged for it.
	Recorded *Recorded `json:"recorded,omitempty"`

	// StorageRead and StorageWrite are nil for a pattern with none.
	StorageRead  *Storage `json:"storage_read,omitempty"`
	StorageWrite *Storage `json:"storage_write,omitempty"`
}

// Storage yields the pattern's "read" and then its "write", of those it has.
func (p *Pattern) Storage() iter.Seq2[string, *Storage] {
	return func(yield func(string, *Storage) bool) {
		if p.StorageRead != nil && !yield("read", p.StorageRead) {
			return
		}
		if p.StorageWrite != nil {
			yield("write", p.StorageWrite)
		}
	}
}

// Congestion is total latency divided by isolated latency, at two percentiles.
type Congestion struct {
	P50 *float64 `json:"p50"`
	P99 *float64 `json:"p99"`
	// Low and High are a 95% confidence interval for P50. They are nil if either
	// latency has fewer than MinIntervalSamples samples, if the clock was too
	// coarse for the samples, and in a prediction.
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
}

// MinIntervalSamples is the fewest samples that bound their median with 95%
// confidence. Five all fall on one side of it 6% of the time.
const MinIntervalSamples = 6

// MayBeNoise reports whether the interval includes 1, so that the run cannot
// tell the total latency from the isolated one. It is false with no interval.
func (c Congestion) MayBeNoise() bool {
	return c.Low != nil && c.High != nil && *c.Low <= 1 && 1 <= *c.High
}

// A Flow is one non-zero cell of a pattern's matrix.
type Flow struct {
	Src   int   `json:"src"`
	Dst   int   `json:"dst"`
	Bytes int64 `json:"bytes"`
	// LatencyMs and IsolatedLatencyMs are medians of the time from the
	// pattern's start to this flow's completion.
	LatencyMs         *float64 `json:"latency_ms"`
	IsolatedLatencyMs *float64 `json:"isolated_latency_ms"`
	// Path names the way that the bytes took, or is "unknown".
	Path string `json:"path"`
	// PathEvidence is the protocol and devices that UCX chose, in its words.
	PathEvidence string `json:"path_evidence,omitempty"`
}
