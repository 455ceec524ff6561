package timetable

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

// WriteText writes each rank's steps, in order, and then its background.
func (t *Timetable) WriteText(w io.Writer) {
	if scaling := text.Scaling(t.Scale, t.TimeScale); scaling != "" {
		fmt.Fprintln(w, text.Count(t.WorldSize, "rank")+scaling)
	}
	for _, r := range t.Ranks {
		fmt.Fprintf(w, "rank %d: %s\n", r.Rank, t.describeRank(&r))
		for _, s := range r.Steps {
			t.writeStep(w, r.Rank, s)
		}
		t.writeBackground(w, &r)
	}
}

func (t *Timetable) describeRank(r *rank) string {
	if r.HostBytes+r.GPUBytes == 0 {
		return "idle"
	}
	var parts []string
	if len(r.Steps) > 0 {
		parts = append(parts, text.Count(len(r.Steps), "step"))
	}
	if len(r.Streams) > 0 {
		parts = append(parts, text.Count(len(r.Streams), "background stream"))
	}
	if parts == nil {
		parts = []string{"only receives"}
		if slices.ContainsFunc(t.workload.Background, func(b patterns.Background) bool { return len(rowOf(&b.Pattern, r.Rank)) > 0 }) {
			parts = []string{"initiates nothing"}
		}
	}
	buffers := matrix.FormatSize(r.HostBytes+r.GPUBytes) + " of buffers"
	if bytes := r.BackgroundHostBytes + r.BackgroundGPUBytes; bytes > 0 {
		buffers += fmt.Sprintf(" (%s for the background)", matrix.FormatSize(bytes))
	}
	return strings.Join(append(parts, buffers), ", ")
}

func (t *Timetable) writeBackground(w io.Writer, r *rank) {
	heading := func(pattern int, pacing Pacing) *patterns.Pattern {
		p, from := &t.workload.Background[pattern].Pattern, ""
		if p.Start > 0 {
			from = ", first after " + text.Duration(p.Start)
		}
		fmt.Fprintf(w, "  background %s, %s%s\n", text.Printable(p.Name), pacing.Describe(), from)
		return p
	}
	for _, s := range r.Streams {
		writeTransfers(w, heading(s.Pattern, s.Pacing), nil, s.Initiates)
	}
	for i, b := range t.Background {
		if row := rowOf(&t.workload.Background[i].Pattern, r.Rank); b.Op == patterns.Read && len(row) > 0 {
			writeTransfers(w, heading(i, b.Pacing), row, nil)
		}
	}
}

// writeTransfers takes the flows that a rank sends, and those that it initiates.
func writeTransfers(w io.Writer, p *patterns.Pattern, sends []flow, initiates []transfer) {
	if p.Op == patterns.Write {
		for _, f := range initiates {
			fmt.Fprintf(w, "    write %s to rank %d%s\n", matrix.FormatSize(f.Bytes), f.Dst, describeSegmentation(p, f.Bytes))
		}
		return
	}
	for _, f := range sends {
		fmt.Fprintf(w, "    let rank %d read %s\n", f.Dst, matrix.FormatSize(f.Bytes))
	}
	for _, f := range initiates {
		fmt.Fprintf(w, "    read %s from rank %d%s\n", matrix.FormatSize(f.Bytes), f.Src, describeSegmentation(p, f.Bytes))
	}
}

func (t *Timetable) writeStep(w io.Writer, rank int, s step) {
	p := &t.workload.Patterns[s.Pattern]
	fmt.Fprintf(w, "  %s\n", text.Printable(s.Name))
	// A rank that only initiates reads waits for none of the pattern's times.
	pause := func(format string, d time.Duration) {
		if d > 0 && s.owner {
			fmt.Fprintf(w, format, d)
		}
	}
	pause("    wait until %v\n", p.Start)
	if s.StorageRead > 0 {
		fmt.Fprintf(w, "    read %s from storage\n", matrix.FormatSize(s.StorageRead))
	}
	pause("    sleep %v\n", p.SleepBefore)
	writeTransfers(w, p, s.Sends, s.Initiates)
	if s.LeavesAtStart {
		fmt.Fprintf(w, "    go on once fewer than %d of its patterns are unfinished\n", t.MaxInFlight)
	}
	if s.StorageWrite > 0 && p.Op == patterns.Write && slices.ContainsFunc(p.Matrix.Flows(), func(f matrix.Flow) bool { return f.Dst == rank }) {
		fmt.Fprintln(w, "    wait for its data")
	}
	pause("    sleep %v\n", p.SleepAfter)
	if s.StorageWrite > 0 {
		fmt.Fprintf(w, "    write %s to storage\n", matrix.FormatSize(s.StorageWrite))
	}
}

// describeSegmentation says how a flow is split, if it is.
func describeSegmentation(p *patterns.Pattern, bytes int64) string {
	segmentation := plan.SegmentationOf(p)
	fragments := int(segmentation.Fragments(bytes))
	switch {
	case segmentation.Bounced(bytes):
		return fmt.Sprintf(" as %s, gathered and scattered in %s", text.Count(fragments, "page"), text.Count(int(segmentation.Transfers(bytes)), "chunk"))
	case segmentation.Block > 0:
		return " as " + text.Count(fragments, "page")
	case fragments > 1:
		return " as " + text.Count(fragments, "shard")
	}
	return ""
}
