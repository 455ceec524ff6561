package report

import (
	"cmp"
	"fmt"

	"github.com/ctperf/ctperf/internal/text"
)

func (r *Report) checkStorage() error {
	for i := range r.Patterns {
		for direction, work := range r.Patterns[i].Storage() {
			if err := cmp.Or(work.checkFigures(r.samplesKept()), work.checkRanks(r.WorldSize)); err != nil {
				return fmt.Errorf("the storage_%s of pattern %q has %w", direction, r.Patterns[i].Name, err)
			}
		}
	}
	return nil
}

func (s *Storage) checkFigures(kept share) error {
	if s.Bytes <= 0 {
		return fmt.Errorf("%d bytes", s.Bytes)
	}
	// These figures follow the rules of a pattern's.
	row := &Pattern{
		Bytes: s.Bytes, NumSenders: len(s.Ranks), LatencyMs: s.LatencyMs, IsolatedLatencyMs: s.IsolatedLatencyMs,
		OverlappedPatterns: s.OverlappedPatterns, Congestion: s.Congestion, BandwidthGBps: s.BandwidthGBps,
		PredictedLatencyMs: s.PredictedLatencyMs, Efficiency: s.Efficiency,
	}
	if err := row.checkStats(kept); err != nil {
		return err
	}
	return row.checkTotals()
}

func (s *Storage) checkRanks(worldSize int) error {
	listed := make(map[int]bool, len(s.Ranks))
	left := s.Bytes
	for _, share := range s.Ranks {
		switch {
		case share.Rank < 0 || share.Rank >= worldSize:
			return fmt.Errorf("rank %d, in a world of %s", share.Rank, text.Count(worldSize, "rank"))
		case listed[share.Rank]:
			return fmt.Errorf("rank %d twice", share.Rank)
		case share.Bytes <= 0:
			return fmt.Errorf("%d bytes for rank %d", share.Bytes, share.Rank)
		case share.Bytes > left:
			return fmt.Errorf("more bytes in its ranks than its %d", s.Bytes)
		case !allWithin(largestMs, share.LatencyMs, share.IsolatedLatencyMs):
			return fmt.Errorf("an impossible latency for rank %d", share.Rank)
		}
		listed[share.Rank], left = true, left-share.Bytes
	}
	if left > 0 && len(s.Ranks) > 0 {
		return fmt.Errorf("fewer bytes in its ranks than its %d", s.Bytes)
	}
	return nil
}

// storageFits reports whether the times are possible, and only for work that p has.
func (k *KVBenchStorage) storageFits(p *Pattern) bool {
	if k == nil {
		return true
	}
	isSpan := func(work *Storage, start, end *float64) bool {
		return start == nil && end == nil || work != nil && start != nil && end != nil && *start <= *end && allWithin(largestSeconds, start, end)
	}
	return isSpan(p.StorageRead, k.ReadStart, k.ReadEnd) && isSpan(p.StorageWrite, k.WriteStart, k.WriteEnd) &&
		allWithin(largestMs, k.ReadMaxMs, k.WriteMaxMs)
}
