package sheet

import (
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTextEndsWithTheConclusion(t *testing.T) {
	s := Sheet{
		Title: "Two points", Predicted: true, Conclusion: []string{"a is ahead.", "By far."}, Notes: []string{"A note\x1b[2J."},
		Tables: []Table{{Title: "Latency", Note: "Medians.",
			Columns: []Column{{"POINT", true}, {"P50", false}, {"STATUS", true}},
			Rows:    [][]string{{"a\n", "1.00 ms", "ok"}, {"日本語です", "-", "interrupted"}}}},
	}
	const want = `Two points
PREDICTED: These figures come from a model of the fabric. No byte was moved.

Latency
POINT           P50  STATUS
a\n         1.00 ms  ok
日本語です        -  interrupted
Medians.

A note\x1b[2J.

a is ahead.
By far.
`
	var got strings.Builder
	if err := s.WriteText(&got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	reader, writer := io.Pipe()
	reader.CloseWithError(io.ErrShortWrite)
	for _, write := range []func(io.Writer) error{curves().WriteText, curves().WriteHTML} {
		if err := write(writer); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("got %v, want the writer's error", err)
		}
	}
}

func TestTicksAreRoundNumbers(t *testing.T) {
	for _, test := range []struct {
		axis         Axis
		values, want []float64
	}{
		{Axis{}, []float64{3, 87}, []float64{0, 20, 40, 60, 80, 100}},
		{Axis{}, []float64{0.29}, []float64{0, 0.1, 0.2, 0.3}},
		{Axis{}, []float64{-3, 4}, []float64{-4, -2, 0, 2, 4}},
		{Axis{}, []float64{0}, []float64{0, 0.2, 0.4, 0.6, 0.8, 1}},
		{Axis{Log: true}, []float64{0.01, 100}, []float64{0.01, 0.1, 1, 10, 100}},
		{Axis{Log: true}, []float64{1, 50}, []float64{1, 2, 5, 10, 20, 50}},
		{Axis{Log: true}, []float64{4}, []float64{3, 5}},
	} {
		if diff := cmp.Diff(test.want, newScale(test.axis, test.values).ticks); diff != "" {
			t.Errorf("%v (-want +got):\n%s", test.values, diff)
		}
	}
}

func TestPointsLieAtTheirValues(t *testing.T) {
	p := newPlot(Chart{X: Axis{Log: true}, Guides: []Guide{{At: 10}},
		Series: []Series{{Name: "a", Points: []Point{{X: 1, Y: 0}, {X: 10, Y: 4, Low: 2, High: 5}, {X: 100, Y: 8}}}}})
	c := p.Curves[0]
	got := []string{c.Marks[1].X.String(), c.Marks[1].Y.String(), c.Bars[0].Y1.String(), c.Bars[0].Y2.String(), p.Rules[0].Y1.String(), c.Marks[1].Tip}
	if diff := cmp.Diff([]string{"50.00%", "60.00%", "80.00%", "50.00%", "0.00%", "a, 10: 4 (2 to 5)"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestValuesWithNoPlaceAreCounted(t *testing.T) {
	points := []Point{{X: 1, Y: 0}, {X: 2, Y: math.NaN()}, {X: 3, Y: 1, High: 2}}
	p := newPlot(Chart{Y: Axis{Log: true}, Series: []Series{{Points: points}}, Guides: []Guide{{At: math.Inf(1)}}})
	if c := p.Curves[0]; len(c.Marks) != 1 || c.Bars[0].Y1 != 1 || p.Omitted != "These axes have no place for 3 values." {
		t.Errorf("got %+v and %q", c, p.Omitted)
	}
	if points[0].X != 1 {
		t.Error("the caller's points were changed")
	}
}
