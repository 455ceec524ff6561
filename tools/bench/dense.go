//go:build linux && cgo

package main

import (
	"fmt"
	"path/filepath"
	"strconv"
)

const allToAllConfig = "dense/metadata.yaml"

// generateAllToAll writes allToAllConfig.
func (b *bench) generateAllToAll(ranks int) error {
	return b.generate("--shape=all-to-all", "--size=1M", "--ranks="+strconv.Itoa(ranks), "--results-dir="+filepath.Dir(allToAllConfig))
}

// denseMemory gives a command's peak memory on the largest all-to-all, beside that
// on a quarter of the flows.
func denseMemory(command string, flags ...string) func(*bench) (row, error) {
	return func(b *bench) (row, error) {
		var figures [2]string
		var peak int64
		for i, ranks := range []int{2048, 4096} {
			if err := b.generateAllToAll(ranks); err != nil {
				return row{}, err
			}
			peak = 0
			seconds, err := b.offline(&peak, append([]string{command, allToAllConfig}, flags...)...)()
			if err != nil {
				return row{}, err
			}
			figures[i] = fmt.Sprintf("%.0f MB, %s", float64(peak)/1e6, took(seconds))
		}
		return row{figures[1], "2,048 ranks " + figures[0], "≤ 1 GB", peak <= 1e9}, nil
	}
}

const oversubscribed = plainNICs + "ranks_per_leaf: 32\noversubscription: 4\n"

// predictAllToAll times a prediction of 1,024 ranks with its JSON report, beside one
// of half the ranks, which has a quarter of the flows.
func predictAllToAll(fabric string) func(*bench) (row, error) {
	return func(b *bench) (r row, err error) {
		if err := b.write("fabric.yaml", []byte(fabric)); err != nil {
			return r, err
		}
		var seconds [2]float64
		var peak int64
		for i, ranks := range []int{512, 1024} {
			if err := b.generateAllToAll(ranks); err != nil {
				return r, err
			}
			seconds[i], err = b.offline(&peak, "predict", allToAllConfig, "--fabric=fabric.yaml", "--json-output-path=predicted.json")()
			if err != nil {
				return r, err
			}
		}
		small, large := seconds[0], seconds[1]
		return row{
			fmt.Sprintf("%s (%.1f ×), %.0f MB", took(large), large/small, float64(peak)/1e6), "a quarter of the flows " + took(small),
			"≤ 5 s; ≤ 6 ×", large <= 5 && large <= 6*small,
		}, nil
	}
}
