package report

// A KVBenchResult is one pattern in one iteration, under KVBench's names.
// Times are in milliseconds and instants in Unix seconds.
type KVBenchResult struct {
	SizeGB    float64  `json:"size"`
	LatencyMs *float64 `json:"latency"`
	// IsolatedLatencyMs is the median of the isolated runs.
	IsolatedLatencyMs *float64 `json:"isolated_latency"`
	NumSenders        int      `json:"num_senders"`
	// MeanBandwidthGBps is the mean over the senders of each one's bandwidth.
	MeanBandwidthGBps *float64 `json:"mean_bw"`
	Start             *float64 `json:"min_start_ts"`
	End               *float64 `json:"max_end_ts"`
	IsolatedP50Ms     *float64 `json:"isolated_rdma_p50_ms"`
	IsolatedP90Ms     *float64 `json:"isolated_rdma_p90_ms"`
	IsolatedP99Ms     *float64 `json:"isolated_rdma_p99_ms"`
	IsolatedMinMs     *float64 `json:"isolated_rdma_min_ms"`
	IsolatedMaxMs     *float64 `json:"isolated_rdma_max_ms"`
	// KVBenchStorage is nil throughout a workload without storage.
	*KVBenchStorage
}

// KVBenchMetadata is the timeline of a run, under KVBench's names. Instants are
// in Unix seconds.
type KVBenchMetadata struct {
	Start      *float64           `json:"ts"`
	Iterations []KVBenchIteration `json:"iters"`
	// PrepareSec is how long the ranks took to be ready, from Start.
	PrepareSec *float64 `json:"prepare_tp_time"`
	// IsolatedStart and IsolatedDone enclose the isolated phase. KVBench writes
	// only the first.
	IsolatedStart *float64 `json:"sol_calculation_ts"`
	IsolatedDone  *float64 `json:"isolated_done_ts"`
	Finished      *float64 `json:"finished_ts"`
}

// A KVBenchIteration is the timeline of one iteration, in Unix seconds.
type KVBenchIteration struct {
	Start float64 `json:"start_ts"`
	// PatternStarts and PatternEnds are indexed by pattern, and hold nil for
	// one with no traffic.
	PatternStarts []*float64 `json:"tps_start_ts"`
	PatternEnds   []*float64 `json:"tps_end_ts"`
}
