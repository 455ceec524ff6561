package export

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

const (
	msPerSecond = 1e3
	bytesPerGB  = 1e9
)

// Prometheus writes the text exposition format, in seconds and bytes. A figure
// that was not measured has no series. There are no timestamps, which the node
// exporter's textfile collector and the Pushgateway would refuse.
//
// A prediction's metrics have names of their own, so that no query for a
// measurement can match them.
func Prometheus(w io.Writer, r *report.Report) error {
	e := exposition{out: bufio.NewWriter(w), namePrefix: "ctperf_"}
	if r.IsPrediction() {
		e.namePrefix, e.helpPrefix = "ctperf_predicted_", "Predicted, not measured. "
	}
	e.run(r)
	if !r.IsPrediction() {
		e.checks(r)
	}
	if r.Scan != nil {
		e.scan(r)
	} else {
		e.workload(r)
	}
	if err := e.out.Flush(); err != nil {
		return fmt.Errorf("writing the metrics: %w", err)
	}
	return nil
}

func (e exposition) workload(r *report.Report) {
	transfers, storage := worksOf(r)
	e.pools(r)
	e.background(r.Background)
	e.longRun(r)
	e.patterns(r, transfers)
	e.waits(transfers)
	e.storage(r.Storage, storage)
	if r.Fabric != nil {
		e.gauge("fabric_info", "The fabric that was modelled, in the labels. Always 1.").set(1, label{"file", r.Fabric.File}, label{"digest", r.Fabric.Digest})
		e.model("pattern", transfers)
		e.model("storage", storage)
	}
	e.budgets(r.Budgets)
}

func (e exposition) run(r *report.Report) {
	e.gauge("run_info", "What was run, in the labels. Always 1.").set(1,
		label{"mode", modeOf(r)}, label{"transport", r.Transport}, label{"baseline", string(r.Baseline)},
		label{"version", r.Environment.Version}, label{"workload_digest", r.Environment.WorkloadDigest})
	// The command line would make a new series of every run that names its own output.
	if config := r.Environment.Config; config != "" {
		e.gauge("run_config_info", "The file that the workload came from, in the label. Always 1.").set(1, label{"config", config})
	}
	e.gauge("run_scale_ratio", "The factor on every size, from --scale.").setMeasured(r.Environment.Scale, 1)
	e.gauge("run_time_scale_ratio", "The factor on every sleep and arrival, from --time-scale.").setMeasured(r.Environment.TimeScale, 1)
	status := e.gauge("run_status", "1 for the way that the run ended, and 0 for the others.")
	for _, s := range []report.Status{
		report.StatusOK, report.StatusVerifyFailed, report.StatusPathFailed,
		report.StatusBudgetFailed, report.StatusFailed, report.StatusInterrupted,
	} {
		status.set(oneIf(s == r.Status), label{"status", string(s)})
	}
	if r.Scan != nil {
		status.set(oneIf(r.Status == report.StatusFaulty), label{"status", string(report.StatusFaulty)})
	}
	if finished := r.Metadata.Finished; finished != nil {
		e.gauge("run_finished_timestamp_seconds", "When the run ended, in Unix time.").set(*finished)
	}
	e.gauge("run_ranks", "The number of ranks.").set(float64(r.WorldSize))
	e.gauge("run_iterations", "The iterations of the workload that were done.").set(float64(wording.Iterations(r)))
	e.gauge("run_max_in_flight", "The most patterns that a sender may have unfinished.").set(float64(max(r.Environment.MaxInFlight, 1)))

	byCode := make(map[string]int)
	for _, w := range r.Warnings {
		byCode[w.Code]++
	}
	warnings := e.gauge("run_warnings", "The reasons to distrust a figure, by code.")
	for _, code := range slices.Sorted(maps.Keys(byCode)) {
		warnings.set(float64(byCode[code]), label{"code", code})
	}
}

func (e exposition) checks(r *report.Report) {
	v := r.Verification
	e.gauge("verification_enabled", "1 if received bytes were to be checked.").set(oneIf(v.Enabled))
	e.gauge("verification_moved_bytes", "The bytes that the timed runs moved.").set(float64(v.BytesMoved))
	e.gauge("verification_checked_bytes", "The bytes of the timed runs that were checked.").set(float64(v.BytesChecked))
	// No mismatch among no bytes must not read as a pass.
	if found := max(v.MismatchCount, len(v.Mismatches)); found > 0 || v.BytesChecked > 0 {
		e.gauge("verification_mismatches", "How often a receiver held the wrong bytes.").set(float64(found))
	}
	if r.PathCheck != nil {
		e.gauge("path_missed_flows", "The flows that did not take a required path.").set(float64(r.PathCheck.MissedFlows))
	}
}

// A work is a pattern's transfer, or its reads or its writes, with the labels
// that identify it.
type work struct {
	*report.Pattern
	labels []label
}

func worksOf(r *report.Report) (transfers, storage []work) {
	for i := range r.Patterns {
		p := &r.Patterns[i]
		name := label{"pattern", p.Name}
		transfers = append(transfers, work{p, []label{name}})
		for direction, s := range p.Storage() {
			storage = append(storage, work{wording.StorageAsPattern(p.Name, s), []label{name, {"direction", direction}}})
		}
	}
	return transfers, storage
}

func (w work) labelsWith(more ...label) []label { return slices.Concat(w.labels, more) }

// each takes a pass over the works for one family, whose series must stay together.
func (f *family) each(works []work, add func(*family, work)) {
	for _, w := range works {
		add(f, w)
	}
}

func addSize(f *family, w work)     { f.set(float64(w.Bytes), w.labels...) }
func addLatency(f *family, w work)  { f.setTimes(w.LatencyMs.Distribution(), w.labels...) }
func addIsolated(f *family, w work) { f.setTimes(w.IsolatedLatencyMs.Distribution(), w.labels...) }
func addOverlap(f *family, w work) {
	f.setMeasured(wording.Median(w.OverlappedPatterns), 1, w.labels...)
}
func addBandwidth(f *family, w work) { f.setMeasured(w.BandwidthGBps, bytesPerGB, w.labels...) }

func addCongestion(f *family, w work) {
	f.setMeasured(w.Congestion.P50, 1, w.labelsWith(label{"percentile", "50"})...)
	f.setMeasured(w.Congestion.P99, 1, w.labelsWith(label{"percentile", "99"})...)
}

const (
	congestionHelp = "Congestion: total latency over isolated latency, at a percentile of both."
	intervalHelp   = "The bounds of the 95% interval of the congestion at percentile 50."
)

func addInterval(f *family, w work) {
	f.setMeasured(w.Congestion.Low, 1, w.labelsWith(label{"bound", "low"})...)
	f.setMeasured(w.Congestion.High, 1, w.labelsWith(label{"bound", "high"})...)
}

func (e exposition) patterns(r *report.Report, works []work) {
	e.gauge("pattern_info", "How the pattern moves its bytes, in the labels. Always 1.").each(works, func(f *family, w work) {
		f.set(1, w.labelsWith(label{"xfer_op", w.Op}, label{"src_mem_type", w.SrcMemory}, label{"dst_mem_type", w.DstMemory})...)
	})
	e.gauge("pattern_size_bytes", "What one run of the pattern moves.").each(works, addSize)
	e.gauge("pattern_senders", "The ranks that send in the pattern.").
		each(works, func(f *family, w work) { f.set(float64(w.NumSenders), w.labels...) })
	e.summary("pattern_latency_seconds", "Total latency: first post to last completion, under the whole workload.").each(works, addLatency)
	e.summary("pattern_isolated_latency_seconds", "Isolated latency: first post to last completion, with no other traffic.").each(works, addIsolated)
	e.summary("pattern_start_skew_seconds", "The spread of the initiators' first posts, and no less than its uncertainty.").
		each(works, func(f *family, w work) { f.setTimes(wording.FlooredSkew(r, w.Pattern).Distribution(), w.labels...) })
	e.gauge("pattern_start_skew_uncertainty_seconds", "How much start skew the initiators' clocks can hide.").each(works, func(f *family, w work) {
		if ms := wording.SkewUncertaintyMs(r, w.Pattern); ms != nil {
			f.set(seconds(*ms), w.labels...)
		}
	})
	e.gauge("pattern_congestion_ratio", congestionHelp).each(works, addCongestion)
	e.gauge("pattern_congestion_interval_ratio", intervalHelp).each(works, addInterval)
	e.gauge("pattern_overlapped_patterns", "The median number of other patterns in flight during this one.").each(works, addOverlap)
	e.gauge("pattern_bandwidth_bytes_per_second", "The pattern's size over its median total latency.").each(works, addBandwidth)
}

func (e exposition) storage(setUp *report.StorageSetUp, works []work) {
	if setUp != nil {
		e.gauge("storage_info", "How reads and writes were done, in the labels. Always 1.").set(1, storageSettings(setUp)...)
	}
	e.gauge("storage_size_bytes", "What one run of the pattern reads or writes.").each(works, addSize)
	e.summary("storage_latency_seconds", "Total latency: the slowest rank's time, under the whole workload.").each(works, addLatency)
	e.summary("storage_isolated_latency_seconds", "Isolated latency: the slowest rank's time, with no other traffic.").each(works, addIsolated)
	e.gauge("storage_congestion_ratio", congestionHelp).each(works, addCongestion)
	e.gauge("storage_congestion_interval_ratio", intervalHelp).each(works, addInterval)
	e.gauge("storage_overlapped_patterns", "The median number of other patterns at work meanwhile.").each(works, addOverlap)
	e.gauge("storage_bandwidth_bytes_per_second", "The size over the median time from first request to last completion.").each(works, addBandwidth)
}

// model writes what a fabric's model says of some works.
func (e exposition) model(subject string, works []work) {
	bottleneck := e.gauge(subject+"_bottleneck_info", "The link that limits it in the model, in the labels. Always 1.")
	for _, w := range works {
		if w.Bottleneck != "" {
			bottleneck.set(1, w.labelsWith(label{"link", w.Bottleneck})...)
		}
	}
	latency := e.gauge(subject+"_predicted_latency_seconds", "The total latency that the model predicts. It is not a measurement.")
	for _, w := range works {
		if w.PredictedLatencyMs != nil {
			latency.set(seconds(*w.PredictedLatencyMs), w.labels...)
		}
	}
	e.gauge(subject+"_efficiency_ratio", "Predicted latency over the median total latency.").
		each(works, func(f *family, w work) { f.setMeasured(w.Efficiency, 1, w.labels...) })
}

func (e exposition) budgets(budgets report.BudgetChecks) {
	met := e.gauge("budget_met", "1 if the pattern, the class or the workload kept to the budget, and 0 if it did not or was not measured.")
	for _, b := range budgets {
		met.set(oneIf(b.Met), append(subjectLabels(b), label{"budget", string(b.Kind)})...)
	}
	limits := func(kind report.BudgetKind, f *family, inBaseUnit func(float64) float64) {
		for _, b := range budgets {
			if b.Kind == kind {
				f.set(inBaseUnit(b.Limit), subjectLabels(b)...)
			}
		}
	}
	limits(report.MaxP99LatencyMs, e.gauge("budget_max_p99_latency_seconds", "The highest p99 total latency allowed."), seconds)
	limits(report.MaxP99EndToEndMs, e.gauge("budget_max_p99_end_to_end_seconds", "The highest p99 end-to-end time allowed."), seconds)
	limits(report.MaxP99QueueMs, e.gauge("budget_max_p99_queue_seconds", "The highest p99 queue time allowed."), seconds)
	limits(report.MinBandwidthGBps, e.gauge("budget_min_bandwidth_bytes_per_second", "The lowest bandwidth allowed."),
		func(gbps float64) float64 { return gbps * bytesPerGB })
	limits(report.MaxCongestion, e.gauge("budget_max_congestion_ratio", "The highest median congestion allowed."),
		func(ratio float64) float64 { return ratio })
}

// subjectLabels are none for the whole workload.
func subjectLabels(b report.BudgetCheck) []label {
	switch {
	case b.Pattern != "":
		return []label{{"pattern", b.Pattern}}
	case b.Class != "":
		return []label{{"class", b.Class}}
	}
	return nil
}

func seconds(ms float64) float64 { return ms / msPerSecond }

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
