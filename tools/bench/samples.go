//go:build linux && cgo

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// writePatterns saves config.yaml, of so many patterns of one small flow.
func (b *bench) writePatterns(count int) error {
	line := []byte(`{"flows":[{"src":0,"dst":1,"size":4096}],"mem_type":"cpu"}` + "\n")
	return errors.Join(b.write("many.jsonl", bytes.Repeat(line, count)), b.write("config.yaml", []byte("world_size: 2\npatterns_file: many.jsonl\n")))
}

// sampleMemory gives the peak memory of a run that saves a million samples, beside one that saves a tenth.
func sampleMemory(b *bench) (row, error) {
	if err := b.writePatterns(10_000); err != nil {
		return row{}, err
	}
	var peaks [2]int64
	for i, iters := range []string{"--iters=10", "--iters=100"} {
		if _, err := b.peakOf(&peaks[i], "sequential", "config.yaml", iters, "--json-output-path=base.json"); err != nil {
			return row{}, err
		}
	}
	saved, err := os.Stat(filepath.Join(b.scratch, "base.json"))
	if err != nil {
		return row{}, err
	}
	return row{
		fmt.Sprintf("%.0f MB, for a report of %.0f MB", float64(peaks[1])/1e6, float64(saved.Size())/1e6),
		fmt.Sprintf("10 iterations %.0f MB", float64(peaks[0])/1e6), "≤ 200 MB", peaks[1] <= 200e6,
	}, nil
}

// compareMany compares two real runs, and two of a tenth of the patterns.
func compareMany(b *bench) (row, error) {
	var seconds [2]float64
	var peak int64
	for i, count := range []int{10_000, 100_000} {
		if err := b.writePatterns(count); err != nil {
			return row{}, err
		}
		for _, output := range []string{"base.json", "new.json"} {
			if _, err := b.peakOf(new(int64), "sequential", "config.yaml", "--json-output-path", output); err != nil {
				return row{}, err
			}
		}
		var err error
		seconds[i], err = repeated(3, func() error {
			// A verdict of any kind is the whole of the work.
			code, err := b.peakOf(&peak, "compare", "base.json", "new.json")
			if code == 1 || code == 4 {
				return nil
			}
			return err
		})()
		if err != nil {
			return row{}, err
		}
	}
	return row{
		fmt.Sprintf("%s, %.0f MB", took(seconds[1]), float64(peak)/1e6), "10,000 patterns " + took(seconds[0]),
		"≤ 10 s; ≤ 1 GB", seconds[1] <= 10 && peak <= 1e9,
	}, nil
}
