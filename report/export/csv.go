package export

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

// CSV writes a header and one row for each pattern, or for each flow of a scan. The columns
// are the same for all reports of either kind, and a cell is empty where nothing was measured.
func CSV(w io.Writer, r *report.Report) error {
	records := patternRecords
	if r.Scan != nil {
		records = scanRecords
	}
	if err := csv.NewWriter(w).WriteAll(records(r)); err != nil {
		return fmt.Errorf("writing the CSV: %w", err)
	}
	return nil
}

func patternRecords(r *report.Report) [][]string {
	x := newIndex(r)
	var header []string
	for _, c := range csvRow(r, &report.Pattern{}, x) {
		header = append(header, c.column)
	}
	records := [][]string{header}
	for i := range r.Patterns {
		var record []string
		for _, c := range csvRow(r, &r.Patterns[i], x) {
			record = append(record, c.value)
		}
		records = append(records, record)
	}
	return records
}

type cell struct{ column, value string }

// csvRow defines the columns. Scripts count on their order: add at the end.
func csvRow(r *report.Report, p *report.Pattern, x index) []cell {
	return slices.Concat(
		[]cell{
			{"name", text.Cell(p.Name)},
			{"status", text.Cell(statusOf(r))},
			{"bytes", strconv.FormatInt(p.Bytes, 10)},
			{"num_senders", strconv.Itoa(p.NumSenders)},
		},
		statCells("latency", p.LatencyMs),
		statCells("isolated_latency", p.IsolatedLatencyMs),
		[]cell{
			{"congestion_p50", text.NumberCell(p.Congestion.P50)},
			{"congestion_p99", text.NumberCell(p.Congestion.P99)},
			{"overlapped_patterns_p50", text.NumberCell(wording.Median(p.OverlappedPatterns))},
			{"bandwidth_GBps", text.NumberCell(p.BandwidthGBps)},
			{"start_skew_p50_ms", text.NumberCell(wording.Median(wording.FlooredSkew(r, p)))},
			{"release_lag_p50_ms", text.NumberCell(wording.Median(p.ReleaseLagMs))},
			{"post_p50_ms", text.NumberCell(wording.Median(p.PostMs))},
			{"queue_p50_ms", text.NumberCell(wording.Median(p.QueueMs))},
			{"budget", budgetCell(x.budgets[subject{pattern: p.Name}])},
			{"xfer_op", text.Cell(p.Op)},
			{"src_mem_type", text.Cell(p.SrcMemory)},
			{"dst_mem_type", text.Cell(p.DstMemory)},
			{"paths", setCell(p.Flows, func(f report.Flow) string { return f.Path })},
			{"mode", text.Cell(string(r.Mode))},
			{"transport", text.Cell(r.Transport)},
			{"world_size", strconv.Itoa(r.WorldSize)},
			{"verification_enabled", strconv.FormatBool(r.Verification.Enabled)},
			{"warnings", setCell(r.Warnings, func(w report.Warning) string { return w.Code })},
			// Escaped, a semicolon needs no apostrophe, which would change the value.
			{"metadata", text.Cell(strings.ReplaceAll(printableJSON(p.Metadata), ";", `\u003b`))},
		},
		storageCells("storage_read", p.StorageRead),
		storageCells("storage_write", p.StorageWrite),
		setUpCells(r.Storage),
		modelCells(r, p),
		intervalCells("", p.Congestion),
		intervalCells("storage_read_", cmp.Or(p.StorageRead, &report.Storage{}).Congestion),
		intervalCells("storage_write_", cmp.Or(p.StorageWrite, &report.Storage{}).Congestion),
		[]cell{
			{"start_skew_uncertainty_ms", text.NumberCell(wording.SkewUncertaintyMs(r, p))},
			{"scale", text.NumberCell(r.Environment.Scale)},
			{"time_scale", text.NumberCell(r.Environment.TimeScale)},
			{"config", text.Cell(r.Environment.Config)},
			{"command_line", text.Cell(wording.Command(r))},
		},
		waitCells(p),
		x.poolCells(r, p),
		loadCells(r),
		replayCells(r, p))
}

func intervalCells(prefix string, c report.Congestion) []cell {
	return []cell{{prefix + "congestion_low", text.NumberCell(c.Low)}, {prefix + "congestion_high", text.NumberCell(c.High)}}
}

func modelCells(r *report.Report, p *report.Pattern) []cell {
	fabric := cmp.Or(r.Fabric, &report.Fabric{})
	read, write := cmp.Or(p.StorageRead, &report.Storage{}), cmp.Or(p.StorageWrite, &report.Storage{})
	ofWork := func(prefix, bottleneck string, predictedMs, efficiency *float64) []cell {
		return []cell{
			{prefix + "bottleneck", text.Cell(bottleneck)},
			{prefix + "predicted_latency_ms", text.NumberCell(predictedMs)},
			{prefix + "efficiency", text.NumberCell(efficiency)},
		}
	}
	return slices.Concat(
		[]cell{{"is_prediction", strconv.FormatBool(r.IsPrediction())}, {"fabric", text.Cell(fabric.File)}, {"fabric_digest", text.Cell(fabric.Digest)}},
		ofWork("", p.Bottleneck, p.PredictedLatencyMs, p.Efficiency),
		ofWork("storage_read_", read.Bottleneck, read.PredictedLatencyMs, read.Efficiency),
		ofWork("storage_write_", write.Bottleneck, write.PredictedLatencyMs, write.Efficiency))
}

func storageCells(prefix string, work *report.Storage) []cell {
	work = cmp.Or(work, &report.Storage{})
	return slices.Concat(
		[]cell{{prefix + "_bytes", strconv.FormatInt(work.Bytes, 10)}},
		statCells(prefix+"_latency", work.LatencyMs),
		statCells(prefix+"_isolated_latency", work.IsolatedLatencyMs),
		[]cell{
			{prefix + "_congestion_p50", text.NumberCell(work.Congestion.P50)},
			{prefix + "_congestion_p99", text.NumberCell(work.Congestion.P99)},
			{prefix + "_overlapped_patterns_p50", text.NumberCell(wording.Median(work.OverlappedPatterns))},
			{prefix + "_bandwidth_GBps", text.NumberCell(work.BandwidthGBps)},
		})
}

func setUpCells(s *report.StorageSetUp) (cells []cell) {
	for _, setting := range storageSettings(cmp.Or(s, &report.StorageSetUp{})) {
		if s == nil {
			setting.value = ""
		}
		cells = append(cells, cell{"storage_" + setting.name, text.Cell(setting.value)})
	}
	return cells
}

func statCells(figure string, s *report.Stat) []cell {
	var count string
	var values [6]*float64
	if s != nil {
		count, values = strconv.Itoa(s.N), [6]*float64{&s.Min, &s.P50, &s.Mean, &s.P95, &s.P99, &s.Max}
	}
	cells := []cell{{figure + "_n", count}}
	for i, name := range [6]string{"min", "p50", "mean", "p95", "p99", "max"} {
		cells = append(cells, cell{figure + "_" + name + "_ms", text.NumberCell(values[i])})
	}
	return cells
}

func budgetCell(budgets report.BudgetChecks) string {
	switch {
	case len(budgets) == 0:
		return ""
	case slices.ContainsFunc(budgets, func(b report.BudgetCheck) bool { return !b.Met }):
		return "missed"
	}
	return "met"
}

// setCell lists the items' distinct names.
func setCell[T any](items []T, name func(T) string) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	slices.Sort(names)
	return text.Cell(strings.Join(slices.Compact(names), " "))
}
