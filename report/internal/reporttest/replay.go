package reporttest

import "github.com/ctperf/ctperf/report"

// Replayed has two patterns with recorded times. The second has the given name, and the higher ratio.
func Replayed(name string) *report.Report {
	first, second := Waited("request_1", "", 0, 8, 8), Waited(name, "", 0, 2, 2)
	first.Recorded = &report.Recorded{Bytes: first.Bytes, Descriptors: 1,
		RecordedTimes: report.RecordedTimes{PrepareMs: 1, QueueMs: 2, TransferMs: 8, TaskMs: 11, Ratio: new(1.0)}}
	second.Recorded = &report.Recorded{Bytes: second.Bytes, Descriptors: 1,
		RecordedTimes: report.RecordedTimes{PrepareMs: 3, QueueMs: 1, TransferMs: 12, TaskMs: 17, Ratio: new(6.0)}}
	r := Pooling(first, second)
	r.Replay = &report.Replay{NumPatterns: 2, LatencyMs: new(5.0), EngineShare: 0.25,
		RecordedTimes: report.RecordedTimes{PrepareMs: 2, QueueMs: 1.5, TransferMs: 10, TaskMs: 14, Ratio: new(2.0)}}
	return r
}
