package reporttest

import "github.com/ctperf/ctperf/report"

// Replayed has two patterns with recorded times, from ranks 0 and 1. The second has the given name, and the higher ratio.
func Replayed(name string) *report.Report {
	times := func(transfers int, prepareMs, queueMs, transferMs, taskMs, latencyMs float64) report.RecordedTimes {
		return report.RecordedTimes{
			NumTransfers: transfers, Bytes: int64(transfers) * 24e6, Descriptors: int64(transfers),
			PrepareMs: prepareMs, QueueMs: queueMs, TransferMs: transferMs, TaskMs: taskMs,
			EngineShare: (prepareMs + queueMs) / taskMs, LatencyMs: &latencyMs, Ratio: new(transferMs / latencyMs),
		}
	}
	r := Pooling(Waited("request_1", "", 0, 8, 8), Waited(name, "", 0, 2, 2))
	r.Replay = &report.Replay{RecordedTimes: times(2, 2, 1.5, 10, 14, 5)}
	for rank, t := range []report.RecordedTimes{times(1, 1, 2, 8, 11, 8), times(1, 3, 1, 12, 17, 2)} {
		r.Patterns[rank].Recorded = &report.Recorded{RecordedTimes: t, Flows: []report.RecordedFlow{{Src: rank, Dst: 1 - rank, RecordedTimes: t}}}
		r.Replay.Senders = append(r.Replay.Senders, report.RecordedSender{Rank: rank, RecordedTimes: t})
	}
	return r
}
