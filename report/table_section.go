package report

import "slices"

// A section is a grid of like figures: the transfers, the reads or the writes.
type section struct {
	title, ranksTitle, verb string
	storage                 bool
	// rows hold reads and writes as patterns too, so that one code shows all.
	rows []*Pattern
}

// sections are in the order of a pattern's work. One with no bytes is left out.
func (r *Report) sections() []section {
	reads := section{title: "STORAGE READ", ranksTitle: "RANKS", verb: "read", storage: true}
	transfers := section{title: "PATTERN", ranksTitle: "SENDERS", verb: "move"}
	writes := section{title: "STORAGE WRITE", ranksTitle: "RANKS", verb: "write", storage: true}
	for i := range r.Patterns {
		p := &r.Patterns[i]
		reads.addStorage(p.Name, p.StorageRead)
		writes.addStorage(p.Name, p.StorageWrite)
		if p.hasTraffic() || p.StorageRead == nil && p.StorageWrite == nil {
			transfers.rows = append(transfers.rows, p)
		}
	}
	if len(reads.rows)+len(writes.rows) > 0 {
		transfers.title = "TRANSFER"
	}
	return slices.DeleteFunc([]section{reads, transfers, writes}, func(s section) bool {
		return !slices.ContainsFunc(s.rows, (*Pattern).hasTraffic)
	})
}

func (s *section) addStorage(name string, work *Storage) {
	if work != nil {
		s.rows = append(s.rows, work.asRow(name))
	}
}

func (s *Storage) asRow(name string) *Pattern {
	return &Pattern{
		Name: name, Bytes: s.Bytes, NumSenders: len(s.Ranks), SrcMemory: s.Memory, DstMemory: s.Memory,
		LatencyMs: s.LatencyMs, IsolatedLatencyMs: s.IsolatedLatencyMs, OverlappedPatterns: s.OverlappedPatterns,
		Congestion: s.Congestion, BandwidthGBps: s.BandwidthGBps,
		Bottleneck: s.Bottleneck, PredictedLatencyMs: s.PredictedLatencyMs, Efficiency: s.Efficiency,
	}
}

func (s section) measured() bool { return slices.ContainsFunc(s.rows, (*Pattern).measured) }

func (r *Report) storageLines() []string {
	if r.Storage == nil {
		return nil
	}
	return r.Storage.Describe()
}
