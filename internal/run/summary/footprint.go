package summary

import (
	"github.com/ctperf/ctperf/internal/storage"
)

// A Footprint is roughly how many bytes a run's samples take. The sizes are
// floats, since a count of iterations may be as large as any integer.
type Footprint struct {
	// Samples is the Recorder's memory, and Timeline what Fill adds to FillFigures.
	Samples, Timeline float64
	// Telemetry is the further memory for a transport that has any.
	Telemetry float64
	// Histograms takes the place of all those in a long run.
	Histograms float64
	// JSON is the report's size, and BareJSON its size with the samples omitted.
	JSON, BareJSON float64
}

// These are bytes of memory. A pattern's include what pooling its samples takes.
const (
	sampleBytes, patternBytes, iterationBytes = 8, 11 * sampleBytes, 160
	storageBytes, telemetryBytes              = 96, 96
	timelineBytes, storageTimelineBytes       = 168, 184
	histogramBytes                            = 48 << 10
)

// These are bytes of JSON.
const (
	patternText, flowText, statText, sampleText = 500, 130, 150, 8
	timelineText, storageTimelineText           = 380, 330
)

// Footprint is for the workload's counts of iterations.
func (r *Recorder) Footprint() (f Footprint) {
	w := r.workload
	iters, isolatedIters := float64(w.Iters), float64(w.IsolationIters)
	f.Samples = iters * iterationBytes
	for i := range r.patterns {
		p := &r.patterns[i]
		// These count the lists of samples that are reported, and those that are only kept.
		loaded, isolated, parts, histograms := 7.0, 2.0, float64(len(p.flows)), 4.0
		if p.isOneFlow() {
			f.Samples -= iters * sampleBytes
		}
		if len(w.Background) > 0 {
			loaded, histograms = loaded+3, histograms+3
			f.Samples += iters * 3 * sampleBytes
		}
		for direction := range storage.Directions {
			if ranks := len(p.storage[direction].ranks); ranks > 0 {
				loaded, isolated, parts, histograms = loaded+2, isolated+1, parts+float64(ranks), histograms+2
				f.Samples += iters * 3 * sampleBytes
			}
		}
		f.Samples += iters*(patternBytes+parts*sampleBytes) + isolatedIters*(isolated+parts)*sampleBytes
		f.Telemetry += iters * float64(len(p.flows)) * telemetryBytes
		f.Histograms += histograms * histogramBytes
		f.BareJSON += patternText + parts*flowText + (loaded+isolated)*statText
		f.JSON += (iters*loaded + isolatedIters*isolated) * sampleText
	}
	entries := iters * float64(len(r.patterns))
	f.Timeline, f.JSON = entries*timelineBytes, f.JSON+f.BareJSON+entries*timelineText
	if r.stores {
		f.Samples += entries * storageBytes
		f.Timeline, f.JSON = f.Timeline+entries*storageTimelineBytes, f.JSON+entries*storageTimelineText
	}
	return f
}
