package matrix_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/matrix"
)

func flow(src, dst int, bytes int64) matrix.Flow {
	return matrix.Flow{Src: src, Dst: dst, Bytes: bytes}
}

func mustNew(t *testing.T, ranks int, flows ...matrix.Flow) matrix.Matrix {
	t.Helper()
	m, err := matrix.New(ranks, flows)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestNewSortsAndDropsZeroCells(t *testing.T) {
	given := []matrix.Flow{flow(2, 0, 5), flow(1, 1, 0), flow(0, 2, 7), flow(0, 0, 1)}
	m := mustNew(t, 4, given...)
	given[0].Bytes = 99
	if diff := cmp.Diff([]matrix.Flow{flow(0, 0, 1), flow(0, 2, 7), flow(2, 0, 5)}, m.Flows()); diff != "" {
		t.Error(diff)
	}
	if m.Ranks() != 4 || m.Bytes() != 13 || !cmp.Equal(m.Senders(), []int{0, 2}) {
		t.Errorf("ranks %d, bytes %d, senders %v", m.Ranks(), m.Bytes(), m.Senders())
	}
}

func TestNewRefuses(t *testing.T) {
	for _, tc := range []struct {
		ranks int
		flows []matrix.Flow
		want  string
	}{
		{0, nil, "not 0"},
		{1<<20 + 1, nil, "not 1048577"},
		{2, []matrix.Flow{flow(0, 2, 1)}, "outside"},
		{2, []matrix.Flow{flow(-1, 0, 0)}, "outside"},
		{2, []matrix.Flow{flow(0, 1, -1)}, "negative"},
		{2, []matrix.Flow{flow(0, 1, 1), flow(1, 0, 1), flow(0, 1, 0)}, "twice"},
		{2, []matrix.Flow{flow(0, 1, math.MaxInt64), flow(1, 0, 1)}, "add up"},
	} {
		_, err := matrix.New(tc.ranks, tc.flows)
		wantError(t, err, tc.want)
	}
}

func TestScale(t *testing.T) {
	m := mustNew(t, 2, flow(0, 1, 10), flow(1, 0, 1<<20))
	got, err := m.Scale(0.001)
	if want := mustNew(t, 2, flow(0, 1, 1), flow(1, 0, 1048)); err != nil || !got.Equal(want) || got.Bytes() != 1049 {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	if m.Flows()[0].Bytes != 10 {
		t.Error("Scale changed its receiver")
	}
	huge := mustNew(t, 1, flow(0, 0, 1<<53+1))
	if got, err := huge.Scale(1); err != nil || !got.Equal(huge) {
		t.Errorf("a scale of 1 gave %v, %v", got, err)
	}
	for _, f := range []float64{0, -1, math.NaN(), math.Inf(1), 1 << 43} {
		if _, err := m.Scale(f); err == nil {
			t.Errorf("Scale(%v) succeeded", f)
		}
	}
	_, err = mustNew(t, 2, flow(0, 1, 1<<61), flow(1, 0, 1<<61)).Scale(2)
	wantError(t, err, "add up")
}
