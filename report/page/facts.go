package page

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/report"

	"github.com/ctperf/ctperf/internal/text"
)

// A highlight is one of the few numbers that size up a run.
type highlight struct {
	Label, Value, Note string
}

type fact struct {
	Name, Value string
}

func title(r *report.Report) string {
	name := string(r.Mode)
	if r.Transport != "" {
		name += " over " + r.Transport
	}
	return text.Printable(name)
}

func highlights(r *report.Report) []highlight {
	var bytes int64
	var flows int
	for i := range r.Patterns {
		bytes += r.Patterns[i].Bytes
		flows += len(r.Patterns[i].Flows)
	}
	iterations := strconv.Itoa(len(r.IterationsResults))
	if len(r.IterationsResults) < r.Environment.Iters {
		iterations += fmt.Sprintf(" of %d", r.Environment.Iters)
	}
	warmup := "not counting warm-up"
	if r.Warmup.Cold {
		warmup = "cold: no warm-up"
	}
	return []highlight{
		{"Ranks", strconv.Itoa(r.WorldSize), hosts(r.Ranks)},
		{"Patterns", strconv.Itoa(len(r.Patterns)), text.Count(flows, "flow")},
		{"Traffic", matrix.FormatSize(bytes), "an iteration"},
		{"Iterations", iterations, warmup},
		highestCongestion(r),
	}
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

func highestCongestion(r *report.Report) highlight {
	h := highlight{"Highest congestion", "–", "not measured"}
	var worst *report.Pattern
	for i := range r.Patterns {
		switch p := &r.Patterns[i]; {
		case p.Congestion.P50 == nil:
		case !contested(r, p):
			h.Note = "nothing overlapped"
		case worst == nil || *p.Congestion.P50 > *worst.Congestion.P50:
			worst = p
		}
	}
	if worst != nil {
		h.Value, h.Note = fmt.Sprintf("%.2f×", *worst.Congestion.P50), text.Printable(worst.Name)
	}
	return h
}

// environment leaves out what the report does not know.
func environment(r *report.Report) []fact {
	e := r.Environment
	facts := []fact{
		{"Started", instant(r.Metadata.Start)},
		{"Finished", instant(r.Metadata.Finished)},
		{"Baseline", string(r.Baseline)},
		{"Time to register", milliseconds(r.Warmup.RegisterMs)},
		{"Time to connect", milliseconds(r.Warmup.ConnectMs)},
		{"ctperf", e.Version},
		{"Go", e.GoVersion},
		{"System", e.OS},
		{"Architecture", e.Arch},
		{"UCX", e.UCXVersion},
		{"CUDA driver", e.CUDADriverVersion},
		{"NIC affinity", e.NICAffinity},
		{"Workload digest", e.WorkloadDigest},
	}
	if e.BufferBudgetBytes > 0 {
		facts = append(facts, fact{"Buffer budget", matrix.FormatSize(e.BufferBudgetBytes)})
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

func instant(unixSec *float64) string {
	if unixSec == nil {
		return ""
	}
	return time.Unix(int64(*unixSec), 0).UTC().Format(time.DateTime + " MST")
}

func milliseconds(ms *float64) string {
	if ms == nil {
		return ""
	}
	return fmt.Sprintf("%.3f ms", *ms)
}
