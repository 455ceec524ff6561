package page

import (
	"slices"

	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

// shownRows bounds each table that is in the markup.
const shownRows = 100

// shownReplays is fewer, since the table of patterns has them all.
const shownReplays = 10

const shownSenders = 64

type overview struct {
	wording.Overview
	Conclusion []string
	// Bars has one for each row of the Split, and Parts names those that any has.
	Bars  [][]segment
	Parts []string
}

// A segment is one part of a bar, in percent of the longest bar.
type segment struct {
	Part     string
	X, Width float64
}

func newOverview(r *report.Report) overview {
	conclusion := wording.Conclude(r)
	o := overview{Overview: wording.NewOverview(r, shownRows), Conclusion: conclusion.Sentences}
	if len(o.Tables) == 0 {
		o.Overview = conclusion.Pooled
	}
	if o.Split == nil {
		return o
	}
	longest := 0.0
	for _, ms := range o.Split.Ms {
		longest = max(longest, wording.Total(ms))
	}
	parts := []string{"Queue", "Storage", "Compute", "Release lag", "Transfer"}
	drawn := make(map[string]bool)
	for _, ms := range o.Split.Ms {
		var bar []segment
		x := 0.0
		for i, part := range []float64{ms.Queue, ms.Storage, ms.Compute, ms.ReleaseLag, ms.Transfer} {
			if part > 0 && longest > 0 && slices.Contains(o.Split.Columns, parts[i]) {
				width := 100 * part / longest
				bar, x, drawn[parts[i]] = append(bar, segment{parts[i], x, width}), x+width, true
			}
		}
		o.Bars = append(o.Bars, bar)
	}
	o.Parts = slices.DeleteFunc(parts, func(part string) bool { return !drawn[part] })
	return o
}

// Notes explain the marks in its tables.
func (o overview) Notes() []string {
	notes := []string{o.Note}
	if o.Uncontended {
		notes = append(notes, wording.UncontendedNote)
	}
	if o.MayBeNoise {
		notes = append(notes, wording.NoiseNote)
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

type longRun struct {
	Tables   []wording.Table
	Sentence string
}

// newLongRun is nil for a run with no duration.
func newLongRun(r *report.Report) *longRun {
	if r.Duration == nil {
		return nil
	}
	tables, sentence := wording.LongRun(r, shownRows)
	return &longRun{tables, sentence}
}
