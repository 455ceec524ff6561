package capacity

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/report"
)

// Parse reads the JSON of a search, in UTF-8, and refuses what no search could have written.
func Parse(data []byte) (*Summary, error) {
	// The first release gave no factors.
	s := Summary{Scaling: Scaling{1, 1}}
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, fmt.Errorf("the capacity result is damaged: %w", err)
	}
	if len(s.Configs) == 0 || !(s.SLOMs > 0) {
		return nil, errors.New("not the result of ctperf capacity")
	}
	for i, r := range s.Configs {
		if r == nil || !r.hasItsFigures() {
			return nil, fmt.Errorf("the capacity result is damaged: configs[%d] lacks figures that its outcome needs", i)
		}
		r.caveats = r.Warnings
	}
	s.ComparisonWarnings = slices.DeleteFunc(slices.Clone(s.Warnings), func(w report.Warning) bool { return slices.Contains(s.Configs[0].Warnings, w) })
	return &s, nil
}

func (r *Result) hasItsFigures() bool {
	if slices.ContainsFunc(r.Curve, func(p Point) bool { return p.rate() <= 0 || p.LatencyMs < 0 }) {
		return false
	}
	switch r.Outcome {
	case Found, Unsustainable:
		return r.MaxRateRPS != nil && r.ThroughputRPS != nil
	case Unmet:
		return len(r.Curve) > 0 && r.UnloadedLatencyMs != nil
	}
	return r.Outcome == Unsaturated || r.Outcome == Incomplete
}
