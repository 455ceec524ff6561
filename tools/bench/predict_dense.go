//go:build linux && cgo

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
)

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
			folder := filepath.Join(b.scratch, "all-to-all-"+strconv.Itoa(ranks))
			generate := exec.Command(b.binary, "generate", "--shape=all-to-all", "--size=1M", "--ranks="+strconv.Itoa(ranks), "--results-dir="+folder)
			if output, err := generate.CombinedOutput(); err != nil {
				return r, fmt.Errorf("%w: %.1000s", err, output)
			}
			seconds[i], err = b.offline(&peak, "predict", filepath.Join(folder, "metadata.yaml"), "--fabric=fabric.yaml", "--json-output-path=predicted.json")()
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
