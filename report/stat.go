package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// MinP99Samples is the fewest samples whose p99 is not in effect their maximum.
const MinP99Samples = 100

// A Stat summarises the samples of one figure.
type Stat struct {
	N    int     `json:"n"`
	Min  float64 `json:"min"`
	P50  float64 `json:"p50"`
	Mean float64 `json:"mean"`
	P95  float64 `json:"p95"`
	P99  float64 `json:"p99"`
	Max  float64 `json:"max"`
	// Samples are in run order. A run with a Duration may keep fewer than N,
	// and a report with SamplesOmitted has none.
	Samples []float64 `json:"samples"`
}

// NewStat summarises a copy of the samples, which must be finite. It returns
// nil if there are none.
func NewStat(samples []float64) *Stat {
	if len(samples) == 0 {
		return nil
	}
	sorted := sortedCopy(samples)
	lowest, highest := sorted[0], sorted[len(sorted)-1]
	return &Stat{
		N:   len(samples),
		Min: lowest,
		P50: percentile(sorted, 50),
		// Rounding can put the mean of equal samples just outside them.
		Mean:    min(max(stat.Mean(samples, nil), lowest), highest),
		P95:     percentile(sorted, 95),
		P99:     percentile(sorted, 99),
		Max:     highest,
		Samples: slices.Clone(samples),
	}
}

// Percentile returns the p-th percentile of the samples, for p from 0 to 100.
// It interpolates linearly, as numpy.percentile does by default. The result is
// NaN if p is out of range or there are no samples.
func (s *Stat) Percentile(p float64) float64 {
	if s == nil || len(s.Samples) == 0 || math.IsNaN(p) || p < 0 || p > 100 {
		return math.NaN()
	}
	if slices.IsSorted(s.Samples) {
		return percentile(s.Samples, p)
	}
	return percentile(sortedCopy(s.Samples), p)
}

// percentile does not use gonum's Quantile, because neither of its modes is
// numpy's: for 1, 2, 3, 4 both give a median of 2.
func percentile(sorted []float64, p float64) float64 {
	whole, fraction := math.Modf(p * float64(len(sorted)-1) / 100)
	below := sorted[int(whole)]
	if fraction == 0 {
		return below
	}
	above := sorted[int(whole)+1]
	return min(below+fraction*(above-below), above)
}

func sortedCopy(samples []float64) []float64 {
	sorted := slices.Clone(samples)
	slices.Sort(sorted)
	return sorted
}
