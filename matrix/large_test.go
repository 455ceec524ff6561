package matrix_test

import (
	"bytes"
	"testing"

	"github.com/ctperf/ctperf/matrix"
)

// The parser guesses the room for a large matrix from its first rows.
func TestLargeMatricesReadBackWhereverTheyAreDense(t *testing.T) {
	const ranks = 600
	for name, dense := range map[string]func(src int) bool{
		"top":    func(src int) bool { return src < ranks/5 },
		"bottom": func(src int) bool { return src > ranks/3 },
	} {
		var flows []matrix.Flow
		for cell := range ranks * ranks {
			if dense(cell / ranks) {
				flows = append(flows, matrix.Flow{Src: cell / ranks, Dst: cell % ranks, Bytes: int64(1+cell/50%7) << 10})
			}
		}
		want, err := matrix.New(ranks, flows)
		var text bytes.Buffer
		if err != nil || want.Write(&text) != nil {
			t.Fatal(err)
		}
		if got, _, err := matrix.Parse(&text); err != nil || !got.Equal(want) {
			t.Errorf("dense at the %s: read %d of %d flows, with %v", name, len(got.Flows()), len(flows), err)
		}
	}
}
