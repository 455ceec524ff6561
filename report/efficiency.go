package report

import (
	"fmt"

	"github.com/ctperf/ctperf/internal/text"
)

// clearlyFaster is the efficiency beyond which rounding and a shaper's bursts
// no longer explain a run that beats its model.
const clearlyFaster = 1.15

// HoldAgainst gives a run the latencies and bottlenecks of a prediction of the
// same workload, and its efficiency wherever it has a latency of its own. It
// returns the warnings that it adds.
func (r *Report) HoldAgainst(prediction *Report) []Warning {
	r.Fabric = prediction.Fabric
	for i := range min(len(r.Patterns), len(prediction.Patterns)) {
		p, model := &r.Patterns[i], &prediction.Patterns[i]
		p.Bottleneck = model.Bottleneck
		p.PredictedLatencyMs, p.Efficiency = efficiency(model.LatencyMs, p.LatencyMs)
		p.StorageRead.holdAgainst(model.StorageRead)
		p.StorageWrite.holdAgainst(model.StorageWrite)
	}
	warnings := r.beatenBy(prediction)
	r.Warnings = append(r.Warnings, warnings...)
	return warnings
}

func (s *Storage) holdAgainst(model *Storage) {
	if s != nil && model != nil {
		s.Bottleneck = model.Bottleneck
		s.PredictedLatencyMs, s.Efficiency = efficiency(model.LatencyMs, s.LatencyMs)
	}
}

// efficiency has no figures for work that the fabric sets no limit on.
func efficiency(predicted, measured *Stat) (predictedMs, ratio *float64) {
	if predicted == nil || predicted.P50 <= 0 {
		return nil, nil
	}
	if measured != nil && measured.P50 > 0 {
		ratio = new(predicted.P50 / measured.P50)
	}
	return new(predicted.P50), ratio
}

// beatenBy goes by the isolated runs where there are any. Under the workload a
// pattern can beat a true fabric, by taking more than its fair share.
func (r *Report) beatenBy(prediction *Report) []Warning {
	count, highest, worst := 0, 0.0, ""
	consider := func(measured, model *Pattern) {
		_, ratio := efficiency(model.IsolatedLatencyMs, measured.IsolatedLatencyMs)
		if ratio == nil {
			ratio = measured.Efficiency
		}
		if ratio == nil || *ratio <= clearlyFaster {
			return
		}
		if count++; *ratio > highest {
			highest, worst = *ratio, measured.Name
		}
	}
	for i := range min(len(r.Patterns), len(prediction.Patterns)) {
		p, model := &r.Patterns[i], &prediction.Patterns[i]
		consider(p, model)
		if p.StorageRead != nil && model.StorageRead != nil {
			consider(p.StorageRead.asRow(p.Name+": read"), model.StorageRead.asRow(""))
		}
		if p.StorageWrite != nil && model.StorageWrite != nil {
			consider(p.StorageWrite.asRow(p.Name+": write"), model.StorageWrite.asRow(""))
		}
	}
	if count == 0 {
		return nil
	}
	return []Warning{{Code: "beats-prediction", Message: fmt.Sprintf(
		"%s ran faster than the fabric allows, %q by %s times; the fabric file does not describe this system, so distrust the efficiencies",
		text.Count(count, "pattern"), worst, text.Number(highest))}}
}
