package export

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

// A subject is what a budget limits: a pattern, a class, or with neither the whole workload.
type subject struct{ pattern, class string }

// An index finds what belongs in a pattern's row.
type index struct {
	budgets map[subject]report.BudgetChecks
	classes map[string]*report.Summary
}

func newIndex(r *report.Report) index {
	x := index{make(map[subject]report.BudgetChecks), make(map[string]*report.Summary)}
	for _, b := range r.Budgets {
		of := subject{b.Pattern, b.Class}
		x.budgets[of] = append(x.budgets[of], b)
	}
	for i := range r.Classes {
		x.classes[r.Classes[i].Name] = &r.Classes[i].Summary
	}
	return x
}

// waitCells has no queue_p50_ms, which is among the first columns.
func waitCells(p *report.Pattern) []cell {
	without := cmp.Or(p.WithoutBackground, &report.WithoutBackground{})
	return slices.Concat(
		statCells("end_to_end", p.EndToEndMs),
		slices.DeleteFunc(statCells("queue", p.QueueMs), func(c cell) bool { return c.column == "queue_p50_ms" }),
		prefixed("without_background_", percentileCells(&report.Pooled{
			LatencyMs: without.LatencyMs.Distribution(), QueueMs: without.QueueMs.Distribution(),
			EndToEndMs: without.EndToEndMs.Distribution(), Congestion: without.Congestion,
		})))
}

// poolCells repeat in each row of a pool, so that every row stays a pattern.
func (x index) poolCells(r *report.Report, p *report.Pattern) []cell {
	var classBudgets report.BudgetChecks
	if p.Class != "" {
		classBudgets = x.budgets[subject{class: p.Class}]
	}
	return slices.Concat(
		prefixed("summary_", summaryCells(r.Summary, x.budgets[subject{}])),
		[]cell{{"class", text.Cell(p.Class)}},
		prefixed("class_", summaryCells(x.classes[p.Class], classBudgets)))
}

func summaryCells(s *report.Summary, budgets report.BudgetChecks) []cell {
	s = cmp.Or(s, &report.Summary{})
	return slices.Concat(
		percentileCells(&s.Pooled), distributionCells("isolated_latency", s.IsolatedLatencyMs), splitCells(s.SplitMs),
		prefixed("without_background_", percentileCells(cmp.Or(s.WithoutBackground, &report.Pooled{}))),
		[]cell{{"budget", budgetCell(budgets)}})
}

func percentileCells(p *report.Pooled) []cell {
	return slices.Concat(
		distributionCells("end_to_end", p.EndToEndMs), distributionCells("queue", p.QueueMs), distributionCells("latency", p.LatencyMs),
		[]cell{{"congestion_p50", text.NumberCell(p.Congestion.P50)}, {"congestion_p99", text.NumberCell(p.Congestion.P99)}})
}

func distributionCells(figure string, d *report.Distribution) []cell {
	var n, p50, p99 string
	if d != nil {
		n, p50, p99 = strconv.Itoa(d.N), text.NumberCell(&d.P50), text.NumberCell(&d.P99)
	}
	return []cell{{figure + "_n", n}, {figure + "_p50_ms", p50}, {figure + "_p99_ms", p99}}
}

func splitCells(s *report.Split) (cells []cell) {
	for _, part := range partsOf(s) {
		cells = append(cells, cell{"split_" + part.name + "_ms", text.NumberCell(part.ms)})
	}
	return cells
}

func prefixed(prefix string, cells []cell) []cell {
	for i := range cells {
		cells[i].column = prefix + cells[i].column
	}
	return cells
}

// loadCells describe the background as a whole, and a long run.
func loadCells(r *report.Report) []cell {
	var inFlight, stalledRank string
	var elapsedSec, excessMs, stallMs *float64
	var worst report.WorstSample
	var stall report.Stall
	if n := r.Environment.MaxInFlight; n > 0 {
		inFlight = strconv.Itoa(n)
	}
	if d := r.Duration; d != nil {
		elapsedSec = &d.ElapsedSec
		if len(d.Worst) > 0 {
			worst, excessMs = d.Worst[0], &d.Worst[0].ExcessMs
		}
		if len(d.Stalls) > 0 {
			stall, stallMs, stalledRank = d.Stalls[0], &d.Stalls[0].LengthMs, strconv.Itoa(d.Stalls[0].Rank)
		}
	}
	return []cell{
		{"background", setCell(r.Background, func(b report.Background) string { return b.Name })},
		{"background_requested_GBps", text.NumberCell(totalRate(r.Background, func(b *report.Background) *float64 { return b.RequestedGBps }))},
		{"background_bandwidth_GBps", text.NumberCell(totalRate(r.Background, func(b *report.Background) *float64 { return b.BandwidthGBps }))},
		{"max_in_flight", inFlight},
		{"iterations", strconv.Itoa(wording.Iterations(r))},
		{"elapsed_sec", text.NumberCell(elapsedSec)},
		{"worst_excess_ms", text.NumberCell(excessMs)}, {"worst_pattern", text.Cell(worst.Pattern)}, {"worst_time", text.Cell(worst.Time)},
		{"longest_stall_ms", text.NumberCell(stallMs)}, {"longest_stall_rank", stalledRank}, {"longest_stall_time", text.Cell(stall.Time)},
	}
}

// totalRate is nil unless every background pattern has the rate.
func totalRate(background []report.Background, rate func(*report.Background) *float64) (total *float64) {
	sum := 0.0
	for i := range background {
		own := rate(&background[i])
		if own == nil {
			return nil
		}
		sum += *own
		total = &sum
	}
	return total
}
