package several

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ctperf/ctperf/internal/study/capacity"
	"github.com/ctperf/ctperf/internal/study/pooling"
	"github.com/ctperf/ctperf/internal/study/sweep"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A kind is what an entry came from.
type kind string

const (
	kindRun      kind = "run"
	kindScan     kind = "scan"
	kindKVBench  kind = "kvbench"
	kindPoint    kind = "sweep_point"
	kindCapacity kind = "capacity"
)

// An entry is one row: a run, a prediction, a point of a sweep or a config of a
// capacity search. It keeps no samples, so a year of runs fits in memory.
type entry struct {
	file string
	// part tells apart the entries of one file.
	part      string
	kind      kind
	predicted bool
	status    string
	// complete is whether it ran to its end, with the right bytes on the right path.
	complete bool
	err      string
	// started is zero if it is not known.
	started time.Time
	// workload is equal for entries that did the same work, and empty if it is not known.
	workload string
	report.Pooled
	// search is nil unless it is of kindCapacity.
	search *search
	facts  []fact
	// inName lists the facts that its name already gives.
	inName   []string
	warnings []report.Warning
}

// A search is what a capacity search found for one config.
type search struct {
	*capacity.Result
	percentile, sloMs float64
}

func (s *search) objective() string {
	return fmt.Sprintf("p%g within %s", s.percentile, text.Milliseconds(s.sloMs))
}

func (e entry) name() string {
	if e.part == "" {
		return e.file
	}
	return e.file + ": " + e.part
}

func (e entry) markedStatus() string {
	if e.predicted {
		return e.status + ", PREDICTED"
	}
	return e.status
}

// isComplete counts a missed budget, since the slow runs are what a history is for.
func isComplete(status report.Status) bool {
	return status == report.StatusOK || status == report.StatusBudgetFailed
}

var unverified = report.Warning{Code: "unverified", Message: "the bytes that arrived were not checked"}

func runEntry(file string, r *report.Report) entry {
	e := entry{
		file: file, kind: kindRun, predicted: r.IsPrediction(), status: string(r.Status), complete: isComplete(r.Status), err: r.Error,
		Pooled: pooled(r), facts: runFacts(r), warnings: r.Warnings,
	}
	if digest := r.Environment.WorkloadDigest; digest != "" {
		e.workload = string(r.Mode) + " " + digest
	}
	if !e.predicted {
		e.started = startOf(r)
	}
	if !e.predicted && !r.Verification.Enabled && e.complete {
		e.warnings = append(slices.Clone(e.warnings), unverified)
	}
	if r.Scan != nil {
		// A scan's rounds mix large and small messages, so their pooled time means nothing.
		e.kind, e.Pooled, e.status, e.complete = kindScan, report.Pooled{}, "scan: "+cmp.Or(string(r.Verdict), e.status), r.Verdict != ""
	}
	return e
}

func startOf(r *report.Report) time.Time {
	const year10000 = 253402300800
	if at := r.Metadata.Start; at != nil && *at > 0 && *at < year10000 {
		return time.UnixMicro(int64(math.Round(*at * 1e6))).UTC()
	}
	return time.Time{}
}

func pooled(r *report.Report) report.Pooled {
	if r.Summary != nil {
		return r.Summary.Pooled
	}
	return pooling.Samples(r.Patterns)
}

func pointEntry(file string, s *sweep.Result, p sweep.Point) entry {
	e := entry{
		file: file, part: p.Label(), kind: kindPoint, predicted: s.Predicted, status: string(p.Status), complete: isComplete(p.Status), err: p.Error,
		facts: pointFacts(s, p), inName: factsInLabel(p), warnings: p.Warnings,
	}
	if p.Summary != nil {
		e.Pooled = p.Summary.Pooled
	}
	if !e.predicted && !p.Verified && e.complete {
		e.warnings = append(slices.Clone(e.warnings), unverified)
	}
	return e
}

func capacityEntry(file string, s *capacity.Summary, r *capacity.Result) entry {
	e := entry{
		file: file, part: r.Config, kind: kindCapacity, predicted: s.Predicted, status: string(r.Outcome), complete: r.Outcome != capacity.Incomplete,
		search: &search{r, s.Percentile, s.SLOMs}, facts: capacityFacts(s, r), inName: []string{factConfig}, warnings: r.Warnings,
	}
	if !e.complete {
		e.err = s.Error
	}
	if v := r.Verification; v != nil && v.MismatchCount > 0 {
		e.status, e.complete = string(report.StatusVerifyFailed), false
	} else if v != nil && !v.Enabled && !e.predicted {
		e.warnings = append(slices.Clone(e.warnings), unverified)
	}
	return e
}

func where(entries []entry, keep func(entry) bool) []entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !keep(e) })
}
