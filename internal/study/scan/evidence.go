package scan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ctperf/ctperf/internal/study/attribution"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// mostEvidence keeps a host with eight bad ports to a few lines.
const mostEvidence = 6

// evidence lists what else is known against a cause.
func (s *Scan) evidence(f finding, r *report.Report) (facts []string) {
	switch first := f.flows[0]; f.test.symptom {
	case report.Unreachable:
		facts = append(facts, first.failure)
	case report.Corrupt:
		ofFlow := func(m report.Mismatch) bool { return m.Src == first.src && m.Dst == first.dst }
		if i := slices.IndexFunc(r.Verification.Mismatches, ofFlow); i >= 0 {
			facts = append(facts, r.Verification.Mismatches[i].String())
		}
	default:
	}
	usual := s.usualPath(f.test.scope)
	if i := slices.IndexFunc(f.flows, func(flow *flow) bool { return flow.path != "" && flow.path != usual }); i >= 0 {
		facts = append(facts, fmt.Sprintf("its path is %s, and that of its peers is %s", f.flows[i].path, usual))
	}
	if f.Kind == attribution.Uplink {
		return append(facts, s.doubtsOf(f)...)
	}
	for _, rank := range f.Members() {
		facts = append(facts, s.deviceFaults(s.ranks[rank], r.RDMA)...)
	}
	return facts[:min(len(facts), mostEvidence)]
}

// doubtsOf says what the measurements leave open of an uplink.
func (s *Scan) doubtsOf(f finding) (doubts []string) {
	if f.among {
		return nil
	} else if f.everywhere {
		return []string{"other cuts of the cluster are slow too, so most uplinks are; --fabric tells them apart"}
	}
	var others []int
	for rank := range s.ranks {
		if !slices.Contains(f.Ranks, rank) {
			others = append(others, rank)
		}
	}
	if leaves := s.leaves(); len(leaves) == 2 || leaves == nil && len(others) < 2*len(f.Ranks) {
		doubts = append(doubts, "if the other ranks ("+attribution.RankList(others)+") share one switch, it may be their uplink instead")
	}
	if s.leaves() == nil {
		doubts = append(doubts, "these ranks are inferred from the measurements; --fabric gives the real switches")
	}
	return doubts
}

func (s *Scan) usualPath(scope report.Scope) string {
	counts := map[string]int{"": 0}
	for _, f := range s.flows {
		if f.scope == scope && f.path != "" {
			counts[f.path]++
		}
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] })
}

func (s *Scan) deviceFaults(rank report.Rank, ports []report.RDMAPort) (facts []string) {
	// An idle GPU lowers its generation, so only the width tells.
	if rank.GPU != nil && rank.GPU.PCIeLink != nil && rank.GPU.PCIeLink.Width < rank.GPU.PCIeLink.MaxWidth {
		facts = append(facts, fmt.Sprintf("the GPU of rank %d has a PCIe link of x%d, and can do x%d", rank.Rank, rank.GPU.PCIeLink.Width, rank.GPU.PCIeLink.MaxWidth))
	}
	for _, nic := range rank.NICs {
		if link := nic.PCIeLink; link != nil && (link.Width < link.MaxWidth || link.Generation < link.MaxGeneration) {
			facts = append(facts, fmt.Sprintf("%s has a PCIe link of Gen%d x%d, and can do Gen%d x%d", nic.Name, link.Generation, link.Width, link.MaxGeneration, link.MaxWidth))
		}
		if usual := s.usualPortGbps(); nic.RateGbps != nil && *nic.RateGbps < usual {
			facts = append(facts, fmt.Sprintf("%s has a port rate of %g Gbit/s, and most ports have %g", nic.Name, *nic.RateGbps, usual))
		}
		for _, port := range ports {
			if port.Host == rank.Host && fmt.Sprintf("%s:%d", port.Device, port.Port) == nic.Name {
				facts = append(facts, errorCounts(nic.Name, port)...)
			}
		}
	}
	return facts
}

func (s *Scan) usualPortGbps() float64 {
	rates := []float64{}
	for _, rank := range s.ranks {
		for _, nic := range rank.NICs {
			rates = append(rates, *cmp.Or(nic.RateGbps, new(0.0)))
		}
	}
	slices.Sort(rates)
	return rates[len(rates)/2]
}

func errorCounts(name string, port report.RDMAPort) (facts []string) {
	var retransmits, discards int64
	for _, c := range []*report.RDMACounters{port.Workload, port.Isolated} {
		if c != nil {
			zero := new(int64(0))
			retransmits, discards = retransmits+*cmp.Or(c.Retransmits, zero), discards+*cmp.Or(c.TxDiscards, zero)+*cmp.Or(c.RxDiscards, zero)
		}
	}
	if retransmits+discards > 0 {
		facts = append(facts, fmt.Sprintf("%s counted %s and %s during the scan", name, text.Count(int(retransmits), "retransmit"), text.Count(int(discards), "discard")))
	}
	return facts
}
