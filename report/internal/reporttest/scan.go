package reporttest

import (
	"fmt"

	"github.com/ctperf/ctperf/report"
)

// HealthyScan has some hosts of two ranks, numbered across the hosts. Flows run at 400 Gbit/s.
func HealthyScan(hosts int) *report.Report {
	return scanOf(hosts, func(int) float64 { return 400 })
}

func scanOf(hosts int, gbpsInto func(dst int) float64) *report.Report {
	const size = 64 << 20
	r := Passed()
	r.WorldSize, r.Transport, r.Patterns, r.IterationsResults, r.Verdict = 2*hosts, "ucx", nil, nil, report.Healthy
	for rank := range r.WorldSize {
		r.Ranks = append(r.Ranks, report.Rank{Rank: rank, Host: fmt.Sprintf("node%d.example.com", rank%hosts)})
	}
	for stride := 1; stride < r.WorldSize; stride *= 2 {
		large, small := IdlePattern(fmt.Sprintf("round %d bandwidth", stride)), IdlePattern(fmt.Sprintf("round %d latency", stride))
		for src := range r.WorldSize {
			dst := src ^ stride
			large.Flows = append(large.Flows, report.Flow{Src: src, Dst: dst, Bytes: size, Path: "rdma", LatencyMs: new(8 * size / gbpsInto(dst) / 1e6)})
			small.Flows = append(small.Flows, report.Flow{Src: src, Dst: dst, Bytes: 8, Path: "rdma", LatencyMs: new(0.005)})
			large.Bytes, small.Bytes = large.Bytes+size, small.Bytes+8
		}
		r.Patterns = append(r.Patterns, large, small)
	}
	r.Scan = &report.Scan{SizeBytes: size, SmallBytes: 8, Rounds: len(r.Patterns) / 2, Scopes: []report.ScanScope{{
		Scope: report.BetweenHosts, Pairs: 12, Gbps: new(400.0), IsolatedGbps: new(400.0), SlowBelowGbps: new(372.0), LatencyMs: new(0.005),
		Floor: &report.Floor{Gbps: 350, Source: "--min-bandwidth", Met: true},
	}, {
		Scope: report.WithinHost, Pairs: hosts, Gbps: new(400.0), LatencyMs: new(0.005),
	}}}
	return r
}

// FaultyScan is HealthyScan with a slow port at rank 1, and ranks 0 and 3 cut off from each other.
func FaultyScan(hosts int) *report.Report {
	r := scanOf(hosts, func(dst int) float64 { return map[bool]float64{false: 400, true: 100}[dst == 1] })
	r.Status, r.Verdict, r.Scan.BadHosts = report.StatusFaulty, report.Faulty, []string{r.Ranks[1].Host}
	r.Scan.Failures = []report.PairFailure{{Round: "round 3", Src: 0, Dst: 3, Error: "rank 0: timed out"}}
	r.Suspects = []report.Suspect{{
		Kind: "pair", Src: new(0), Dst: new(3), Host: r.Ranks[0].Host, Routes: 2, SlowRoutes: 2, Message: "everything between rank 0 and rank 3 fails to arrive",
		SuspectDetails: report.SuspectDetails{Symptom: report.Unreachable, Evidence: []string{"rank 0: timed out"}},
	}, {
		Kind: "receiver", Rank: 1, Host: r.Ranks[1].Host, Slowdown: new(4.0), Routes: 2, SlowRoutes: 2,
		Message: "everything into rank 1 runs at 100 Gbit/s, and should reach 400",
		SuspectDetails: report.SuspectDetails{
			GPU: "GPU-1", NIC: "mlx5_0:1", Symptom: report.LowBandwidth, MeasuredGbps: new(100.0), ExpectedGbps: new(400.0),
			Evidence: []string{"mlx5_0:1 has a port rate of 100 Gbit/s, and most ports have 400"},
		},
	}}
	return r
}

// ScanNamed is FaultyScan with one text in place of all that a host can choose.
func ScanNamed(text string) *report.Report {
	r := FaultyScan(4)
	s := &r.Suspects[1]
	r.Ranks[1].Host, r.Scan.BadHosts[0], r.Scan.Scopes[0].Floor.Source = text, text, text
	s.Host, s.Message, s.GPU, s.NIC, s.Evidence[0] = text, text, text, text, text
	return r
}
