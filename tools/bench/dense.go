//go:build linux && cgo

package main

import (
	"fmt"
	"os/exec"
	"strconv"
)

// denseMemory gives a command's peak memory on the largest all-to-all, beside that
// on a quarter of the flows.
func denseMemory(command string, flags ...string) func(*bench) (row, error) {
	return func(b *bench) (row, error) {
		var figures [2]string
		var peak int64
		for i, ranks := range []int{2048, 4096} {
			generate := exec.Command(b.binary, "generate", "--shape=all-to-all", "--size=1M", "--ranks="+strconv.Itoa(ranks), "--results-dir=dense")
			generate.Dir = b.scratch
			if output, err := generate.CombinedOutput(); err != nil {
				return row{}, fmt.Errorf("%w: %.1000s", err, output)
			}
			peak = 0
			seconds, err := b.offline(&peak, append([]string{command, "dense/metadata.yaml"}, flags...)...)()
			if err != nil {
				return row{}, err
			}
			figures[i] = fmt.Sprintf("%.0f MB, %s", float64(peak)/1e6, took(seconds))
		}
		return row{figures[1], "2,048 ranks " + figures[0], "≤ 1 GB", peak <= 1e9}, nil
	}
}
