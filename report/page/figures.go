package page

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

// figures are what the scripts draw. Times are in milliseconds, and what was
// not measured is null.
type figures struct {
	WorldSize   int       `json:"worldSize"`
	Predicted   bool      `json:"predicted"`
	SenderAlone bool      `json:"senderAlone"`
	Background  bool      `json:"background"`
	Patterns    []pattern `json:"patterns"`
	// Scan is nil for another run.
	Scan *scanFigures `json:"scan"`
	// LongRun is nil unless the run had a duration.
	LongRun *overTime `json:"longRun"`
	// KeptOnlySome is whether the Iterations are a random choice.
	KeptOnlySome bool `json:"keptOnlySome"`
	// SamplesOmitted is whether they are all empty for that reason.
	SamplesOmitted bool `json:"samplesOmitted,omitempty"`
	// Iterations holds, for each, the patterns that ran in it.
	Iterations [][]span    `json:"iterations"`
	Ranks      []rank      `json:"ranks"`
	Ports      []portPhase `json:"ports"`
}

type overTime struct {
	Series []report.SeriesPoint `json:"series"`
	Stalls []stall              `json:"stalls"`
}

// A stall's At is in seconds, as are the instants of the series.
type stall struct {
	At     float64 `json:"at"`
	Rank   int     `json:"rank"`
	Length float64 `json:"length"`
}

type pattern struct {
	Name      string `json:"name"`
	Class     string `json:"class"`
	Metadata  string `json:"metadata"`
	Op        string `json:"op"`
	Bytes     int64  `json:"bytes"`
	Senders   int    `json:"senders"`
	EndToEnd  *stat  `json:"endToEnd"`
	Queue     *stat  `json:"queue"`
	WaitsLong bool   `json:"waitsLong"`
	// Without is the median total latency without the background.
	Without    *float64  `json:"without"`
	Total      *stat     `json:"total"`
	Isolated   *stat     `json:"isolated"`
	Skew       *skew     `json:"skew"`
	Overlap    *stat     `json:"overlap"`
	Congestion *float64  `json:"congestion"`
	Interval   *interval `json:"interval"`
	Contended  bool      `json:"contended"`
	Bandwidth  *float64  `json:"bandwidth"`
	Bottleneck string    `json:"bottleneck"`
	Predicted  *float64  `json:"predicted"`
	Efficiency *float64  `json:"efficiency"`
	// Recorded is the engine's mean transfer time, if it can be compared with the run's.
	Recorded      *float64 `json:"recorded"`
	RecordedRatio *float64 `json:"recordedRatio"`
	Flows         flows    `json:"flows"`
	// Storage holds its reads and its writes, which the scripts draw as patterns.
	Storage []pattern `json:"storage"`
}

type skew struct {
	Ms      float64 `json:"ms"`
	IsBound bool    `json:"isBound"`
}

// An interval is that of a congestion. Low is there to sort by.
type interval struct {
	Low        float64 `json:"low"`
	Text       string  `json:"text"`
	MayBeNoise bool    `json:"mayBeNoise"`
}

type stat struct {
	N   int      `json:"n"`
	Min float64  `json:"min"`
	P50 float64  `json:"p50"`
	P99 *float64 `json:"p99"`
	Max float64  `json:"max"`
}

// flows are kept in columns, which compress far better than records.
type flows struct {
	Src      []int      `json:"src"`
	Dst      []int      `json:"dst"`
	Bytes    []int64    `json:"bytes"`
	Total    []*float64 `json:"total"`
	Isolated []*float64 `json:"isolated"`
	// Slowdown is the isolated latency, or else the total, over that of a typical flow.
	Slowdown []*float64 `json:"slowdown"`
	Path     []string   `json:"path"`
}

// A span is a pattern's transfer, reads or writes, timed from the first of the iteration.
type span struct {
	Pattern int `json:"pattern"`
	// Op is that of an entry of the pattern's Storage, or empty for its transfer.
	Op      string   `json:"op,omitempty"`
	Start   float64  `json:"start"`
	End     float64  `json:"end"`
	Latency *float64 `json:"latency"`
}

type rank struct {
	Rank             int      `json:"rank"`
	Host             string   `json:"host"`
	CPUs             int      `json:"cpus"`
	GPU              string   `json:"gpu"`
	NICs             string   `json:"nics"`
	NUMANode         *int     `json:"numaNode"`
	HostBuffer       int64    `json:"hostBuffer"`
	GPUBuffer        int64    `json:"gpuBuffer"`
	ClockUncertainty *float64 `json:"clockUncertainty"`
}

// A portPhase is what an RDMA port counted in one phase.
type portPhase struct {
	Port     string       `json:"port"`
	RateGbps *float64     `json:"rate"`
	Phase    report.Phase `json:"phase"`
	*report.RDMACounters
}

func newFigures(r *report.Report) figures {
	f := figures{
		WorldSize:      r.WorldSize,
		Predicted:      r.IsPrediction(),
		SenderAlone:    r.Baseline == report.BaselineSenderAlone,
		Background:     len(r.Background) > 0,
		Scan:           newScanFigures(r.Scan),
		LongRun:        newOverTime(r.Duration),
		KeptOnlySome:   wording.KeptOnlySome(r),
		SamplesOmitted: r.SamplesOmitted,
		Patterns:       make([]pattern, len(r.Patterns)),
		Iterations:     make([][]span, len(r.IterationsResults)),
		Ranks:          make([]rank, len(r.Ranks)),
		Ports:          newPortPhases(r.RDMA),
	}
	for i, ofFlows := range slowdowns(r) {
		f.Patterns[i] = newPattern(r, &r.Patterns[i])
		f.Patterns[i].Flows.Slowdown = ofFlows
	}
	for i, results := range r.IterationsResults {
		f.Iterations[i] = newSpans(results[:min(len(results), len(r.Patterns))], r.Patterns)
	}
	for i := range r.Ranks {
		f.Ranks[i] = newRank(&r.Ranks[i])
	}
	return f
}

func newOverTime(d *report.Duration) *overTime {
	if d == nil {
		return nil
	}
	o := &overTime{Series: append([]report.SeriesPoint{}, d.Series...), Stalls: []stall{}}
	for _, s := range d.Stalls {
		o.Stalls = append(o.Stalls, stall{s.AtSec, s.Rank, s.LengthMs})
	}
	return o
}

// pack gives gzipped JSON in an alphabet that means nothing to HTML.
func (f figures) pack() (string, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(zipper).Encode(f), zipper.Close()); err != nil {
		return "", err
	}
	return base64.RawURLEncoding.EncodeToString(packed.Bytes()), nil
}

func newPattern(r *report.Report, p *report.Pattern) pattern {
	var recorded, recordedRatio *float64
	if t := p.Recorded; t != nil && t.Ratio != nil {
		recorded, recordedRatio = &t.TransferMs, t.Ratio
	}
	return pattern{
		Name: text.Printable(p.Name), Metadata: metadataText(p.Metadata), Op: text.Printable(p.Op),
		Bytes: p.Bytes, Senders: p.NumSenders, Class: text.Printable(p.Class),
		EndToEnd: newStat(p.EndToEndMs), Queue: newStat(p.QueueMs), WaitsLong: wording.WaitsLong(p), Without: wording.MedianWithoutBackground(p),
		Total: newStat(p.LatencyMs), Isolated: newStat(p.IsolatedLatencyMs),
		Skew: (*skew)(wording.MedianSkew(r, p)), Interval: newInterval(p.Congestion), Overlap: newStat(p.OverlappedPatterns),
		Congestion: p.Congestion.P50, Contended: wording.Contended(r, p), Bandwidth: p.BandwidthGBps,
		Bottleneck: text.Printable(p.Bottleneck), Predicted: p.PredictedLatencyMs, Efficiency: p.Efficiency,
		Recorded: recorded, RecordedRatio: recordedRatio, Flows: newFlows(p.Flows), Storage: newStorage(r, p),
	}
}

func newInterval(c report.Congestion) *interval {
	if c.Low == nil {
		return nil
	}
	return &interval{*c.Low, wording.Interval(c), c.MayBeNoise()}
}

func newStorage(r *report.Report, p *report.Pattern) []pattern {
	rows := []pattern{}
	for direction, work := range p.Storage() {
		row := wording.StorageOf(p, p.Name+": "+direction, work)
		row.Metadata, row.Op = p.Metadata, direction
		rows = append(rows, newPattern(r, row))
	}
	return rows
}

func metadataText(metadata json.RawMessage) string {
	var compact bytes.Buffer
	if json.Compact(&compact, metadata) != nil {
		return text.Printable(string(metadata))
	}
	return text.Printable(compact.String())
}

func newStat(s *report.Stat) *stat {
	if s == nil {
		return nil
	}
	summary := &stat{N: s.N, Min: s.Min, P50: s.P50, Max: s.Max}
	if s.N >= report.MinP99Samples {
		summary.P99 = &s.P99
	}
	return summary
}

func newFlows(list []report.Flow) flows {
	n := len(list)
	f := flows{
		Src: make([]int, n), Dst: make([]int, n), Bytes: make([]int64, n),
		Total: make([]*float64, n), Isolated: make([]*float64, n), Path: make([]string, n),
	}
	for i, flow := range list {
		f.Src[i], f.Dst[i], f.Bytes[i] = flow.Src, flow.Dst, flow.Bytes
		f.Total[i], f.Isolated[i], f.Path[i] = flow.LatencyMs, flow.IsolatedLatencyMs, text.Printable(flow.Path)
	}
	return f
}

func newSpans(results []report.KVBenchResult, patterns []report.Pattern) []span {
	spans, first := []span{}, math.Inf(1)
	for i, result := range results {
		add := func(op string, exists bool, start, end, latency *float64) {
			if exists && start != nil && end != nil {
				spans, first = append(spans, span{i, op, *start, *end, latency}), min(first, *start)
			}
		}
		storage := cmp.Or(result.KVBenchStorage, &report.KVBenchStorage{})
		add("read", patterns[i].StorageRead != nil, storage.ReadStart, storage.ReadEnd, storage.ReadMaxMs)
		add("", true, result.Start, result.End, result.LatencyMs)
		add("write", patterns[i].StorageWrite != nil, storage.WriteStart, storage.WriteEnd, storage.WriteMaxMs)
	}
	for i := range spans {
		s := &spans[i]
		s.Start, s.End = (s.Start-first)*1e3, (s.End-first)*1e3
	}
	return spans
}

func newRank(r *report.Rank) rank {
	nics := make([]string, len(r.NICs))
	for i := range r.NICs {
		nics[i] = r.NICs[i].Name
	}
	return rank{
		Rank: r.Rank, Host: text.Printable(r.Host), CPUs: r.CPUs, NICs: text.Printable(strings.Join(nics, ", ")),
		NUMANode: r.NUMANode, HostBuffer: r.HostBufferBytes, GPUBuffer: r.GPUBufferBytes, ClockUncertainty: r.ClockUncertaintyMs,
		GPU: text.Printable(wording.GPU(r.GPU)),
	}
}

func newPortPhases(ports []report.RDMAPort) []portPhase {
	rows := []portPhase{}
	for _, p := range ports {
		name := text.Printable(fmt.Sprintf("%s %s:%d", p.Host, p.Device, p.Port))
		rows = append(rows,
			portPhase{name, p.RateGbps, report.PhaseIsolated, p.Isolated},
			portPhase{name, p.RateGbps, report.PhaseWorkload, p.Workload})
	}
	return slices.DeleteFunc(rows, func(row portPhase) bool { return row.RDMACounters == nil })
}
