package report

import (
	"encoding/json"
	"fmt"
	"slices"
)

// steady returns a Stat of n equal samples.
func steady(n int, value float64) *Stat {
	return NewStat(slices.Repeat([]float64{value}, n))
}

// idlePattern has no traffic.
func idlePattern(name string) Pattern {
	return Pattern{Name: name, Op: "WRITE", SrcMemory: "cpu", DstMemory: "cpu", Shards: 1}
}

func measuredPattern(name string, bytes int64, senders int, latencyMs, isolatedMs, overlap float64) Pattern {
	p := idlePattern(name)
	p.Bytes, p.NumSenders = bytes, senders
	p.LatencyMs, p.IsolatedLatencyMs = steady(3, latencyMs), steady(3, isolatedMs)
	p.StartSkewMs, p.IsolatedStartSkewMs = steady(3, 0.0012*float64(senders-1)), steady(3, 0)
	p.ReleaseLagMs, p.PostMs, p.QueueMs = steady(3, 0.02), steady(3, 0.001), steady(3, 0)
	p.OverlappedPatterns = steady(3, overlap)
	p.Congestion = Congestion{P50: new(latencyMs / isolatedMs), P99: new(latencyMs / isolatedMs)}
	p.BandwidthGBps = new(float64(bytes) / latencyMs / 1e6)
	for src := range senders {
		p.Flows = append(p.Flows, Flow{
			Src: src, Dst: 3, Bytes: bytes / int64(senders), Path: "memfd",
			LatencyMs: new(latencyMs), IsolatedLatencyMs: new(isolatedMs),
		})
	}
	return p
}

func passedReport() *Report {
	sometimes := measuredPattern("sometimes", 4096, 1, 0.0031, 0.003, 0)
	sometimes.OverlappedPatterns = NewStat([]float64{0, 2, 0})
	return &Report{
		SchemaVersion: SchemaVersion, Mode: Sequential, Status: StatusOK,
		WorldSize: 4, Transport: "ipc", Baseline: BaselinePatternAlone,
		Patterns: []Pattern{
			measuredPattern("prefill_0", 512<<20, 2, 82.4, 41, 1),
			measuredPattern("prefill_1", 2061584302, 1, 1250, 163.2, 1),
			measuredPattern("lonely", 8, 1, 0.00042, 0.0003, 0),
			sometimes,
			idlePattern("idle"),
		},
		Verification:      Verification{Enabled: true, BytesMoved: 16 << 30, BytesChecked: 16 << 30},
		Environment:       Environment{Iters: 3, WarmupIters: 1, IsolationIters: 3},
		IterationsResults: [][]KVBenchResult{{}, {}, {}},
	}
}

// fullReport has something in every list and every optional field.
func fullReport() *Report {
	r := passedReport()
	r.Status, r.Error = StatusVerifyFailed, "received data is corrupt"
	r.Patterns = r.Patterns[:2]
	r.Patterns[0].Name = `a "quoted" name, with: [brackets} <and> a \`
	r.Patterns[0].Metadata = json.RawMessage(`{"isl":8000,"tags":["a",{}]}`)
	r.Verification.MismatchCount = 1
	r.Verification.Mismatches = []Mismatch{
		{Pattern: "prefill_1", Phase: PhaseWorkload, Iteration: 2, Dst: 3, Offset: 4096, Want: 0xab, Got: 0xaa},
	}
	r.Budgets = BudgetChecks{
		{Pattern: "prefill_1", Kind: MaxP99LatencyMs, Limit: 2000, Measured: new(1250.0), Met: true},
		{Pattern: "prefill_1", Kind: MaxCongestion, Limit: 2},
	}
	r.Warmup = Warmup{Iters: 1, RegisterMs: new(1.5), ConnectMs: new(0.25), FirstContacts: []FirstContact{
		{Dst: 3, Op: "READ", SrcMemory: "cpu", DstMemory: "cuda", LatencyMs: 12},
	}}
	r.Ranks = []Rank{
		{Host: "node-a", PID: 100, CPUs: 2, HostBufferBytes: 1 << 30},
		{Rank: 3, Host: "node-b", PID: 7, CPUs: 16, GPUBufferBytes: 5 << 30, ClockUncertaintyMs: new(0.01),
			GPU: &GPU{Index: 1, Name: "NVIDIA H100", UUID: "GPU-0123"}},
	}
	r.Environment = Environment{
		Version: "v1.0.0", GoVersion: "go1.26", OS: "linux", Arch: "amd64", UCXVersion: "1.22.0",
		CUDADriverVersion: "13.0", WorkloadDigest: "abc123", Iters: 3, WarmupIters: 1, IsolationIters: 3,
		BufferBudgetBytes: 2 << 30, Variables: []Variable{{Name: "UCX_TLS", Value: "rc"}},
	}
	r.Warnings = []Warning{{Code: "gpu-shared", Message: "2 ranks share a GPU"}}
	r.Received = []Received{{Pattern: "prefill_1", Dst: 3, Bytes: 2061584302, Head: "00ff10ab"}}
	r.IterationsResults = [][]KVBenchResult{{
		{
			SizeGB: 0.5, LatencyMs: new(82.4), IsolatedLatencyMs: new(41.0), NumSenders: 2,
			MeanBandwidthGBps: new(3.25), Start: new(1700000002.0), End: new(1700000002.0824),
			IsolatedP50Ms: new(41.0), IsolatedP90Ms: new(42.0), IsolatedP99Ms: new(43.0),
			IsolatedMinMs: new(40.0), IsolatedMaxMs: new(44.0),
		},
		{},
	}}
	r.Metadata = KVBenchMetadata{
		Start: new(1700000000.0), PrepareSec: new(0.5), IsolatedStart: new(1700000001.0),
		IsolatedDone: new(1700000001.5), Finished: new(1700000003.0),
		Iterations: []KVBenchIteration{{
			Start:         1700000002,
			PatternStarts: []*float64{new(1700000002.0), nil},
			PatternEnds:   []*float64{new(1700000002.0824), nil},
		}},
	}
	return r
}

// interruptedReport was stopped in the isolated phase.
func interruptedReport() *Report {
	r := passedReport()
	r.Status, r.Error = StatusInterrupted, "stopped by SIGINT"
	r.IterationsResults = nil
	r.Verification = Verification{Enabled: true, BytesMoved: 1 << 30, BytesChecked: 512 << 20}
	for i, p := range r.Patterns {
		r.Patterns[i] = idlePattern(p.Name)
		r.Patterns[i].Bytes, r.Patterns[i].NumSenders = p.Bytes, p.NumSenders
	}
	r.Patterns[0].IsolatedLatencyMs = steady(2, 41)
	return r
}

// failedReport ended before anything was set up.
func failedReport() *Report {
	return &Report{
		Mode: Sequential, Status: StatusFailed, Error: "rank 2 exited: signal: killed", WorldSize: 4,
		Verification: Verification{Enabled: true}, Environment: Environment{Iters: 10},
	}
}

// manyPatterns grow slower down the list. Every overlapEvery-th one overlaps
// another, and the rest have ratios that are high but mean nothing.
func manyPatterns(n, overlapEvery int) *Report {
	r := passedReport()
	r.Patterns = nil
	for i := 1; i <= n; i++ {
		latency := float64(i)
		ratio, overlap := 9.0, 0.0
		if i%overlapEvery == 0 {
			ratio, overlap = 1+float64(n-i)/float64(n), 2
		}
		r.Patterns = append(r.Patterns, measuredPattern(fmt.Sprint("matrix_", i), int64(i)<<20, 2, latency, latency/ratio, overlap))
	}
	return r
}
