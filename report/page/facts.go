package page

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

// A highlight is one of the few numbers that summarise a run.
type highlight struct {
	Label, Value, Note string
}

// A congestionHighlight also has the ratio's interval, if there is one.
type congestionHighlight struct {
	Value, Note, Interval string
	MayBeNoise            bool
}

type fact struct {
	Name, Value string
}

func highlights(r *report.Report) []highlight {
	var flows int
	for i := range r.Patterns {
		flows += len(r.Patterns[i].Flows)
	}
	iterations := strconv.Itoa(wording.Iterations(r))
	if r.Duration == nil && len(r.IterationsResults) < r.Environment.Iters {
		iterations += fmt.Sprintf(" of %d", r.Environment.Iters)
	}
	warmup := "after warm-up"
	if r.Warmup.Cold {
		warmup = "cold: no warm-up"
	}
	if r.Duration != nil {
		warmup = "in " + wording.Elapsed(r)
		if r.Warmup.Cold {
			warmup += ", cold"
		}
	}
	where, source := hosts(r.Ranks), highlight{"Iterations", iterations, warmup}
	if r.IsPrediction() {
		where, source = "modelled", highlight{"Source", "Model", "nothing was measured"}
	}
	return slices.Concat([]highlight{
		{"Ranks", strconv.Itoa(r.WorldSize), where},
		{"Patterns", strconv.Itoa(len(r.Patterns)), text.Count(flows, "flow")},
	}, volumes(r), []highlight{source})
}

func hosts(ranks []report.Rank) string {
	if len(ranks) == 0 {
		return "hosts unknown"
	}
	names := make([]string, len(ranks))
	for i := range ranks {
		names[i] = ranks[i].Host
	}
	slices.Sort(names)
	return "on " + text.Count(len(slices.Compact(names)), "host")
}

func highestCongestion(r *report.Report) congestionHighlight {
	h, highest := congestionHighlight{Value: "–", Note: "not measured"}, -1.0
	for _, p := range wording.Stages(r) {
		switch ratio := p.Congestion.P50; {
		case ratio == nil:
		case wording.Contended(r, p) && *ratio > highest:
			highest, h.Value, h.Note = *ratio, fmt.Sprintf("%.2f×", *ratio), text.Printable(p.Name)
			h.Interval = wording.Interval(p.Congestion)
			h.MayBeNoise = p.Congestion.MayBeNoise()
		case highest < 0:
			h.Note = "nothing overlapped"
		}
	}
	return h
}

// notes explain the marks in the tables of patterns and of storage.
func notes(r *report.Report) (congestion, skew string) {
	congestion = wording.MissingIntervals(r)
	if slices.ContainsFunc(wording.Stages(r), func(p *report.Pattern) bool { return p.Congestion.MayBeNoise() && wording.Contended(r, p) }) {
		congestion = strings.TrimSpace(wording.NoiseNote + " " + congestion)
	}
	if wording.HasSkewBound(r) {
		skew = wording.SkewBoundNote
	}
	return congestion, skew
}

// volumes leaves out the traffic of a run that only reads and writes.
func volumes(r *report.Report) []highlight {
	var sent, read, written int64
	for i := range r.Patterns {
		p := &r.Patterns[i]
		sent += p.Bytes
		read += cmp.Or(p.StorageRead, &report.Storage{}).Bytes
		written += cmp.Or(p.StorageWrite, &report.Storage{}).Bytes
	}
	var shown []highlight
	if sent > 0 || read == 0 && written == 0 {
		shown = append(shown, highlight{"Traffic", matrix.FormatSize(sent), "per iteration"})
	}
	if read > 0 {
		shown = append(shown, highlight{"Storage read", matrix.FormatSize(read), "per iteration"})
	}
	if written > 0 {
		shown = append(shown, highlight{"Storage written", matrix.FormatSize(written), "per iteration"})
	}
	return shown
}

// environment leaves out what the report does not know, except a scale, which
// would then be taken for 1.
func environment(r *report.Report) []fact {
	e := r.Environment
	facts := []fact{
		{"Config", e.Config},
		{"Command", wording.Command(r)},
		{"Scale", wording.Factor(e.Scale)},
		{"Time scale", wording.Factor(e.TimeScale)},
		{"Started", text.Optional(r.Metadata.Start, instant, "")},
		{"Finished", text.Optional(r.Metadata.Finished, instant, "")},
		{"Isolated runs", string(r.Baseline)},
		{"Time to register", text.Optional(r.Warmup.RegisterMs, text.Milliseconds, "")},
		{"Time to connect", text.Optional(r.Warmup.ConnectMs, text.Milliseconds, "")},
		{"ctperf", e.Version},
		{"Go", e.GoVersion},
		{"System", e.OS},
		{"Architecture", e.Arch},
		{"UCX", e.UCXVersion},
		{"NIXL", wording.NIXL(e.NIXL)},
		{"KV Transfer metrics", wording.NIXLMetrics(r.NIXLMetrics)},
		{"CUDA driver", e.CUDADriverVersion},
		{"GPU copy", wording.GPUCopy(e)},
		{"NIC affinity", e.NICAffinity},
		{"Notifications between rails", e.Notifications},
		{"Barrier between iterations", e.Barrier},
		{"Workload digest", e.WorkloadDigest},
	}
	if r.IsPrediction() {
		// A prediction has no dates.
		facts = slices.DeleteFunc(facts, func(f fact) bool { return f.Name == "Started" || f.Name == "Finished" })
	}
	if r.Scan != nil {
		facts = slices.DeleteFunc(facts, func(f fact) bool {
			return slices.Contains([]string{"Scale", "Time scale", "Isolated runs", "Workload digest"}, f.Name)
		})
	}
	if r.Fabric != nil {
		facts = append(facts, fact{"Fabric", r.Fabric.File}, fact{"Fabric digest", r.Fabric.Digest})
	}
	if e.BufferBudgetBytes > 0 {
		facts = append(facts, fact{"Buffer budget", matrix.FormatSize(e.BufferBudgetBytes)})
	}
	if s := r.Storage; s != nil {
		facts = append(facts, fact{"Storage path", s.Path}, fact{"Storage handles", strconv.Itoa(s.Handles)})
	}
	facts = slices.DeleteFunc(facts, func(f fact) bool { return f.Value == "" })
	for _, v := range e.Variables {
		facts = append(facts, fact(v))
	}
	for i, f := range facts {
		facts[i] = fact{text.Printable(f.Name), text.Printable(f.Value)}
	}
	return facts
}

func instant(unixSec float64) string {
	return time.Unix(int64(unixSec), 0).UTC().Format(time.DateTime + " MST")
}
