package page

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/ctperf/ctperf/report"
)

const (
	epoch   = 1.8e9
	hostile = `</script></template></title><img src=x onerror="document.title='taken'"><b>'{{.}}`
)

func timedFlow(src, dst int, bytes int64, totalMs, isolatedMs float64) report.Flow {
	return report.Flow{Src: src, Dst: dst, Bytes: bytes, LatencyMs: &totalMs, IsolatedLatencyMs: &isolatedMs, Path: "shm"}
}

// timedPattern takes as long as its slowest flow, give or take a tenth.
func timedPattern(name string, startSec, overlap float64, flows ...report.Flow) report.Pattern {
	p := report.Pattern{Name: name, Op: "WRITE", StartSec: startSec, Flows: flows}
	var total, isolated float64
	for i, f := range flows {
		p.Bytes += f.Bytes
		if i == 0 || f.Src != flows[i-1].Src {
			p.NumSenders++
		}
		total, isolated = max(total, *f.LatencyMs), max(isolated, *f.IsolatedLatencyMs)
	}
	p.LatencyMs = report.NewStat([]float64{total, total * 0.9, total * 1.1})
	p.IsolatedLatencyMs = report.NewStat([]float64{isolated, isolated * 0.9, isolated * 1.1})
	p.OverlappedPatterns = report.NewStat(slices.Repeat([]float64{overlap}, 3))
	p.Congestion.P50, p.BandwidthGBps = new(total/isolated), new(float64(p.Bytes)/total/1e6)
	return p
}

func finishedRun(ranks int, patterns ...report.Pattern) *report.Report {
	r := &report.Report{
		Mode: report.Sequential, Status: report.StatusOK, WorldSize: ranks, Transport: "ipc",
		Baseline: report.BaselinePatternAlone, Patterns: patterns,
		Verification: report.Verification{Enabled: true, BytesMoved: 1 << 30, BytesChecked: 1 << 30},
		Environment:  report.Environment{Iters: 3, Version: "v1.0.0"},
	}
	for i := range ranks {
		r.Ranks = append(r.Ranks, report.Rank{Rank: i, Host: fmt.Sprint("node-", i/8), CPUs: 8})
	}
	for iteration := range r.Environment.Iters {
		results := make([]report.KVBenchResult, len(patterns))
		for i, p := range patterns {
			if p.LatencyMs != nil {
				start, ms := epoch+float64(iteration)*100+p.StartSec, p.LatencyMs.Samples[iteration]
				results[i] = report.KVBenchResult{LatencyMs: &ms, Start: &start, End: new(start + ms/1e3)}
			}
		}
		r.IterationsResults = append(r.IterationsResults, results)
	}
	return r
}

// smallRun has two patterns that overlap, one that runs alone on a pair of the
// first, and one with no traffic.
func smallRun() *report.Report {
	long := timedPattern("long", 0, 1, timedFlow(0, 2, 64<<20, 8, 4))
	long.Metadata = json.RawMessage(`{"isl": 512}`)
	return finishedRun(4, long,
		timedPattern("short", 0.001, 1, timedFlow(1, 2, 16<<20, 3, 1)),
		timedPattern("late", 0.02, 0, timedFlow(0, 2, 16<<20, 2, 1), timedFlow(1, 3, 8<<20, 1, 1)),
		report.Pattern{Name: "idle", Op: "WRITE"})
}

// storageRun has no flows: one pattern reads and then writes, and another reads meanwhile.
func storageRun() *report.Report {
	work := func(totalMs, isolatedMs, overlap float64) *report.Storage {
		p := timedPattern("", 0, overlap, timedFlow(0, 0, 64<<20, totalMs, isolatedMs))
		return &report.Storage{
			Bytes: p.Bytes, LatencyMs: p.LatencyMs, IsolatedLatencyMs: p.IsolatedLatencyMs, OverlappedPatterns: p.OverlappedPatterns,
			Congestion: p.Congestion, BandwidthGBps: p.BandwidthGBps, Ranks: []report.StorageRank{{Bytes: p.Bytes}},
		}
	}
	r := finishedRun(2, report.Pattern{Name: "spill", StorageRead: work(8, 4, 1), StorageWrite: work(20, 20, 0)},
		report.Pattern{Name: "fetch", StorageRead: work(6, 2, 1)})
	r.Storage = &report.StorageSetUp{Backend: "POSIX", API: "aio", FileSystem: "ext4", PageCache: true, BlockSize: 1 << 20, Depth: 32}
	for _, results := range r.IterationsResults {
		results[0].KVBenchStorage = &report.KVBenchStorage{
			ReadMaxMs: new(8.0), ReadStart: new(epoch), ReadEnd: new(epoch + 0.008),
			WriteMaxMs: new(20.0), WriteStart: new(epoch + 0.01), WriteEnd: new(epoch + 0.03),
		}
		results[1].KVBenchStorage = &report.KVBenchStorage{ReadMaxMs: new(6.0), ReadStart: new(epoch + 0.001), ReadEnd: new(epoch + 0.007)}
	}
	return r
}

// unmeasuredRun died before anything was timed.
func unmeasuredRun() *report.Report {
	r := finishedRun(2, report.Pattern{Name: "lost", Op: "READ", Bytes: 4096, NumSenders: 1,
		Flows: []report.Flow{{Src: 0, Dst: 1, Bytes: 4096, Path: "unknown"}}})
	r.Status, r.Error, r.IterationsResults = report.StatusFailed, "rank 1 was lost", nil
	r.Verification = report.Verification{Enabled: true}
	return r
}

func hostileRun() *report.Report {
	r := smallRun()
	r.Status, r.Error, r.Transport = hostile, hostile, hostile
	p := &r.Patterns[0]
	p.Name, p.Op, p.Flows[0].Path = hostile, hostile, hostile
	p.Metadata = json.RawMessage(fmt.Sprintf(`{"note": %q}`, hostile))
	r.Patterns[1].Name = "\x1b[2J\u202e" + hostile
	r.Ranks[0].Host, r.Ranks[0].GPU, r.Ranks[0].NICs = hostile, &report.GPU{Name: hostile}, []report.NIC{{Name: hostile}}
	r.RDMA = []report.RDMAPort{{Host: hostile, Device: "mlx5_0", Port: 1, Workload: &report.RDMACounters{TxBytes: new(int64(2048)), Retransmits: new(int64(0))}}}
	r.Warnings = []report.Warning{{Code: hostile, Message: hostile}}
	r.Verification.Mismatches = []report.Mismatch{{Pattern: hostile, Phase: hostile}}
	r.PathCheck = &report.PathCheck{Required: []string{hostile}, MissedFlows: 1, FirstMiss: hostile}
	r.Budgets = report.BudgetChecks{{Pattern: hostile, Kind: hostile}}
	r.Environment.Variables = []report.Variable{{Name: hostile, Value: hostile}}
	return r
}

// largeRun has 1,000 patterns of 64 flows, each from a worker of eight ranks in
// the first half to one in the second. The last rank receives four times slower.
func largeRun(ranks int) *report.Report {
	random := rand.New(rand.NewPCG(7, 7))
	patterns := make([]report.Pattern, 1000)
	for i := range patterns {
		from, to := random.IntN(ranks/16)*8, ranks-8-random.IntN(ranks/16)*8
		if i == 0 {
			from, to = 0, ranks-8
		}
		bytes, crowding := int64(4<<20+random.IntN(250<<20)), 1+random.Float64()*random.Float64()/2
		var flows []report.Flow
		for cell := range 64 {
			isolated := float64(bytes) / 5e6 * (1 + random.Float64()/10)
			total := isolated * crowding
			if to+cell%8 == ranks-1 {
				total = isolated * 4
			}
			flows = append(flows, timedFlow(from+cell/8, to+cell%8, bytes, total, isolated))
		}
		patterns[i] = timedPattern(fmt.Sprint("request_", i), (float64(i)+3*random.Float64())*0.004, 8, flows...)
	}
	return finishedRun(ranks, patterns...)
}
