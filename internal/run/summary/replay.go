package summary

import (
	"math"

	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// descriptorTolerance allows for pages of the mean size, rounded up to a byte,
// that stand for descriptors of several sizes.
const descriptorTolerance = 0.01

// addRecorded puts the times that an engine logged beside the patterns' figures,
// and returns their means. It returns nil for a workload with none.
func addRecorded(w *patterns.Workload, figures []report.Pattern) *report.Replay {
	replay := report.Replay{Differs: differences(w, figures)}
	latencyMs, measured := 0.0, 0
	for i := range w.Patterns {
		logged, p := w.Patterns[i].Recorded, &figures[i]
		if logged == nil {
			continue
		}
		p.Recorded = &report.Recorded{Bytes: logged.Bytes, Descriptors: logged.Descriptors, RecordedTimes: report.RecordedTimes{
			PrepareMs: logged.PrepareMs, QueueMs: logged.QueueMs, TransferMs: logged.TransferMs, TaskMs: logged.TaskMs,
		}}
		replay.NumPatterns++
		replay.PrepareMs += logged.PrepareMs
		replay.QueueMs += logged.QueueMs
		replay.TransferMs += logged.TransferMs
		replay.TaskMs += logged.TaskMs
		if p.LatencyMs == nil {
			continue
		}
		latencyMs, measured = latencyMs+p.LatencyMs.P50, measured+1
		if replay.Differs == nil {
			p.Recorded.Ratio = ratio(logged.TransferMs, p.LatencyMs.P50)
		}
	}
	if replay.NumPatterns == 0 {
		return nil
	}
	for _, sum := range []*float64{&replay.PrepareMs, &replay.QueueMs, &replay.TransferMs, &replay.TaskMs, &latencyMs} {
		*sum /= float64(replay.NumPatterns)
	}
	// The log's rounding can put the parts just above the whole.
	replay.EngineShare = min(1, (replay.PrepareMs+replay.QueueMs)/replay.TaskMs)
	if measured == replay.NumPatterns {
		replay.LatencyMs = &latencyMs
		if replay.Differs == nil {
			replay.Ratio = ratio(replay.TransferMs, latencyMs)
		}
	}
	return &replay
}

// differences holds for all patterns at once, since one that has changed loads
// the links of the others differently too.
func differences(w *patterns.Workload, figures []report.Pattern) (differs []string) {
	var sizes, descriptors bool
	for i := range w.Patterns {
		if logged, p := w.Patterns[i].Recorded, &figures[i]; logged != nil {
			sizes = sizes || p.Bytes != logged.Bytes
			// A bounced flow's latency includes packing, and a recorded transfer's does not.
			descriptors = descriptors || p.BounceSize > 0 || math.Abs(float64(p.Transfers)/float64(logged.Descriptors)-1) > descriptorTolerance
		}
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
