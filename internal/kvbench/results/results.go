// Package results reads KVBench's results.json as a report.
package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/ctperf/ctperf/internal/input/saved"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// Transport marks a report that was read from KVBench's results.
const Transport = "NIXL (KVBench)"

// Load reads a file with a reader of reports or, if it is KVBench's, with Read.
func Load(path string, readReport func(io.Reader) (*report.Report, error)) (*report.Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	source := saved.NewSource(file)
	loaded, err := readReport(source)
	if errors.Is(err, report.ErrKVBench) {
		var document []byte
		if document, err = source.Document(); err == nil {
			loaded, err = Read(document)
		}
	}
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, unreadable
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return loaded, nil
}

// Read takes UTF-8, and gives the patterns only sizes and latencies. KVBench repeats
// one isolated figure in every iteration, which must not pass for many samples.
func Read(document []byte) (*report.Report, error) {
	var results struct {
		Iterations [][]report.KVBenchResult `json:"iterations_results"`
		Metadata   struct {
			Start *float64 `json:"ts"`
		} `json:"metadata"`
	}
	if err := json.Unmarshal(document, &results); err != nil {
		return nil, fmt.Errorf("KVBench's results are damaged: %w", err)
	}
	if len(results.Iterations) == 0 || len(results.Iterations[0]) == 0 {
		return nil, errors.New("KVBench's results hold no iteration of any pattern")
	}
	r := &report.Report{Mode: report.Sequential, Status: report.StatusOK, Transport: Transport, IterationsResults: results.Iterations}
	r.Metadata.Start = results.Metadata.Start
	for index, first := range results.Iterations[0] {
		var samples []float64
		for i, iteration := range results.Iterations {
			if len(iteration) != len(results.Iterations[0]) {
				return nil, fmt.Errorf("KVBench's results are damaged: iteration %d has %d patterns, and the first has %d",
					i, len(iteration), len(results.Iterations[0]))
			}
			switch latency := iteration[index].LatencyMs; {
			case latency != nil && first.SizeGB == 0 && first.NumSenders > 0:
				return nil, fmt.Errorf("KVBench's results are damaged: pattern %d has senders and a latency, and no size", index)
			case latency == nil || first.SizeGB == 0:
			case *latency <= 0:
				return nil, fmt.Errorf("KVBench's results give pattern %d a latency of %s in iteration %d; its hosts' clocks may disagree", index, text.Milliseconds(*latency), i)
			default:
				samples = append(samples, *latency)
			}
		}
		r.Patterns = append(r.Patterns, report.Pattern{
			Name: fmt.Sprint("pattern_", index), Bytes: int64(math.Round(first.SizeGB * 1e9)), NumSenders: first.NumSenders,
			LatencyMs:    report.NewStat(samples),
			StorageRead:  storageOf(results.Iterations, index, func(k *report.KVBenchStorage) (float64, *float64) { return k.ReadSizeGB, k.ReadMaxMs }),
			StorageWrite: storageOf(results.Iterations, index, func(k *report.KVBenchStorage) (float64, *float64) { return k.WriteSizeGB, k.WriteMaxMs }),
		})
	}
	return r, nil
}

// storageOf returns nil for a pattern with no such work. KVBench gives 0 ms
// for what it did not time.
func storageOf(iterations [][]report.KVBenchResult, index int, figures func(*report.KVBenchStorage) (sizeGB float64, ms *float64)) *report.Storage {
	var bytes int64
	var samples []float64
	for _, iteration := range iterations {
		if iteration[index].KVBenchStorage == nil {
			continue
		}
		sizeGB, ms := figures(iteration[index].KVBenchStorage)
		bytes = max(bytes, int64(math.Round(sizeGB*1e9)))
		if ms != nil && *ms > 0 {
			samples = append(samples, *ms)
		}
	}
	if bytes == 0 {
		return nil
	}
	return &report.Storage{Bytes: bytes, LatencyMs: report.NewStat(samples)}
}
