package summary

import (
	"maps"
	"math"
	"slices"

	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// descriptorTolerance allows for pages of the mean size, rounded up to a byte,
// that stand for descriptors of several sizes.
const descriptorTolerance = 0.01

// recordedSums adds up recorded transfers, and the run's latencies for them.
type recordedSums struct {
	report.RecordedTimes
	latencyMs float64
	measured  int
}

func (s *recordedSums) add(logged *patterns.Recorded, latencyMs *float64) {
	s.NumTransfers++
	s.Bytes += logged.Bytes
	s.Descriptors += int64(logged.Descriptors)
	s.PrepareMs += logged.PrepareMs
	s.QueueMs += logged.QueueMs
	s.TransferMs += logged.TransferMs
	s.TaskMs += logged.TaskMs
	if latencyMs != nil {
		s.latencyMs += *latencyMs
		s.measured++
	}
}

func (s *recordedSums) means() report.RecordedTimes {
	t, latencyMs := s.RecordedTimes, s.latencyMs
	for _, sum := range []*float64{&t.PrepareMs, &t.QueueMs, &t.TransferMs, &t.TaskMs, &latencyMs} {
		*sum /= float64(t.NumTransfers)
	}
	// The log's rounding can put the parts just above the whole.
	t.EngineShare = min(1, (t.PrepareMs+t.QueueMs)/t.TaskMs)
	if s.measured == t.NumTransfers {
		t.LatencyMs, t.Ratio = &latencyMs, ratio(t.TransferMs, latencyMs)
	}
	return t
}

// addRecorded puts the times that an engine logged beside the patterns' figures,
// and returns their means. It returns nil for a workload with none.
func addRecorded(w *patterns.Workload, figures []report.Pattern) *report.Replay {
	replay := report.Replay{Differs: differences(w, figures)}
	var all recordedSums
	senders := map[int]*recordedSums{}
	for i := range w.Patterns {
		if len(w.Patterns[i].Recorded) == 0 {
			continue
		}
		var pattern recordedSums
		var flows []report.RecordedFlow
		for _, logged := range w.Patterns[i].Recorded {
			var latencyMs *float64
			if replay.Differs == nil {
				latencyMs = flowOf(&figures[i], &logged).LatencyMs
			}
			if senders[logged.Src] == nil {
				senders[logged.Src] = new(recordedSums)
			}
			var flow recordedSums
			for _, sums := range []*recordedSums{&flow, &pattern, senders[logged.Src], &all} {
				sums.add(&logged, latencyMs)
			}
			flows = append(flows, report.RecordedFlow{Src: logged.Src, Dst: logged.Dst, RecordedTimes: flow.means()})
		}
		figures[i].Recorded = &report.Recorded{RecordedTimes: pattern.means(), Flows: flows}
	}
	if all.NumTransfers == 0 {
		return nil
	}
	replay.RecordedTimes = all.means()
	for _, rank := range slices.Sorted(maps.Keys(senders)) {
		replay.Senders = append(replay.Senders, report.RecordedSender{Rank: rank, RecordedTimes: senders[rank].means()})
	}
	return &replay
}

// flowOf returns the zero Flow if the pattern has none between those ranks.
func flowOf(p *report.Pattern, logged *patterns.Recorded) report.Flow {
	if i := slices.IndexFunc(p.Flows, func(f report.Flow) bool { return f.Src == logged.Src && f.Dst == logged.Dst }); i >= 0 {
		return p.Flows[i]
	}
	return report.Flow{}
}

// differences holds for all patterns at once, since one that has changed loads
// the links of the others differently too.
func differences(w *patterns.Workload, figures []report.Pattern) (differs []string) {
	var sizes, descriptors bool
	for i := range w.Patterns {
		list, p := w.Patterns[i].Recorded, &figures[i]
		if len(list) == 0 {
			continue
		}
		sizes = sizes || len(list) != len(p.Flows)
		posted := 0
		for _, logged := range list {
			sizes = sizes || flowOf(p, &logged).Bytes != logged.Bytes
			posted += logged.Descriptors
		}
		// A bounced flow's latency includes packing, and a recorded transfer's does not.
		descriptors = descriptors || p.BounceSize > 0 || math.Abs(float64(p.Transfers)/float64(posted)-1) > descriptorTolerance
	}
	if sizes {
		differs = append(differs, "sizes")
	} else if descriptors {
		differs = append(differs, "descriptors")
	}
	if _, times := w.Scales(); times != 1 {
		differs = append(differs, "arrivals")
	}
	return differs
}
