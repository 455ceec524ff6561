package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A pairing lines up the patterns of a new run with those of its baselines.
type pairing struct {
	baselines []Run
	next      Run
	matches   []match
	// vanished names the patterns that only the baselines have.
	vanished []string
}

// A match is one pattern in every run.
type match struct {
	name string
	// base is indexed by baseline.
	base []*report.Pattern
	next *report.Pattern
}

func pairRuns(baselines []Run, next Run) (*pairing, error) {
	first := baselines[0]
	for _, base := range baselines {
		if err := checkBaseline(base, first); err != nil {
			return nil, err
		}
	}
	indexes, err := indexesIn(first, next)
	if err != nil {
		return nil, err
	}
	p := &pairing{baselines: baselines, next: next}
	kept := make([]bool, len(first.Report.Patterns))
	for i, index := range indexes {
		m := match{name: next.Report.Patterns[i].Name, next: &next.Report.Patterns[i]}
		if next.isKVBench() {
			m.name = first.Report.Patterns[index].Name
		}
		for _, base := range baselines {
			m.base = append(m.base, &base.Report.Patterns[index])
		}
		p.matches, kept[index] = append(p.matches, m), true
	}
	for index, pattern := range first.Report.Patterns {
		if !kept[index] {
			p.vanished = append(p.vanished, pattern.Name)
		}
	}
	return p, nil
}

func checkBaseline(base, first Run) error {
	switch status := base.Report.Status; status {
	case report.StatusFailed, report.StatusInterrupted, report.StatusVerifyFailed:
		return fmt.Errorf("the baseline %q ended with the status %s; use a run that finished", base.Name, status)
	default:
	}
	if base.isKVBench() != first.isKVBench() {
		return fmt.Errorf("of the baselines %q and %q only one is KVBench's; keep them in separate folders", first.Name, base.Name)
	}
	return checkSameWorkload(first, base)
}

func checkSameWorkload(a, b Run) error {
	indexes, err := indexesIn(a, b)
	if err == nil && len(indexes) != len(a.Report.Patterns) {
		err = &workloadError{a, b, countsDiffer(a, b)}
	}
	return err
}

// A workloadError says how two runs' workloads differ.
type workloadError struct {
	a, b Run
	how  string
}

func (e *workloadError) Error() string {
	a, b, how := e.a, e.b, e.how
	var flags differenceList
	flags.workloads(a.Report.Environment, b.Report.Environment)
	for _, d := range flags.found {
		how += fmt.Sprintf("; %s %s against %s", d.What, d.Base, d.New)
	}
	message := fmt.Sprintf("%q and %q ran different workloads: %s; compare runs of one config with the same flags", a.Name, b.Name, how)
	if a.isKVBench() || b.isKVBench() {
		return message
	}
	return message + ", or give --allow-changes to judge the patterns that they share"
}

func countsDiffer(a, b Run) string {
	return fmt.Sprintf("%s against %d", text.Count(len(a.Report.Patterns), "pattern"), len(b.Report.Patterns))
}

// indexesIn finds each pattern of next in base. It fails unless next ran the
// same workload, or a part of it.
func indexesIn(base, next Run) ([]int, error) {
	before, after := base.Report, next.Report
	switch {
	case before.Mode != after.Mode:
		return nil, fmt.Errorf("%q and %q ran in different modes, %s and %s, whose figures mean different things",
			base.Name, next.Name, before.Mode, after.Mode)
	case base.isKVBench() || next.isKVBench():
		return indexesByOrder(base, next)
	case before.WorldSize != after.WorldSize:
		return nil, &workloadError{base, next, fmt.Sprintf("%s against %d", text.Count(before.WorldSize, "rank"), after.WorldSize)}
	}
	if how := loadDifference(before, after); how != "" {
		return nil, &workloadError{base, next, how}
	}
	named := patternsByName(before)
	var indexes []int
	// The digest includes the memory types, which may differ, and which a prediction may lack.
	digestsApply := len(before.Patterns) == len(after.Patterns) && before.IsPrediction() == after.IsPrediction() && sameBackgroundMemory(before, after)
	for i := range after.Patterns {
		p := &after.Patterns[i]
		index, found := named[p.Name]
		if !found {
			return nil, &workloadError{base, next, fmt.Sprintf("only the second has the pattern %q", p.Name)}
		}
		if how := workDifference(&before.Patterns[index], p); how != "" {
			if len(before.Patterns) != len(after.Patterns) {
				how += ", and there are " + countsDiffer(base, next)
			}
			return nil, &workloadError{base, next, fmt.Sprintf("pattern %q has %s", p.Name, how)}
		}
		digestsApply = digestsApply && memoryOf(p) == memoryOf(&before.Patterns[index])
		indexes = append(indexes, index)
	}
	switch {
	case !slices.IsSorted(indexes):
		return nil, &workloadError{base, next, "the patterns are in another order"}
	case digestsApply && before.Environment.WorkloadDigest != after.Environment.WorkloadDigest:
		how := "their digests differ"
		if len(after.Background) > 0 {
			how += ", most likely by the background's matrices, pages or sleeps"
		}
		return nil, &workloadError{base, next, how}
	}
	return indexes, nil
}

// indexesByOrder serves KVBench's results, which have no names or flows.
func indexesByOrder(base, next Run) (indexes []int, err error) {
	if len(base.Report.Patterns) != len(next.Report.Patterns) {
		return nil, &workloadError{base, next, countsDiffer(base, next)}
	}
	for i, after := range next.Report.Patterns {
		if before := base.Report.Patterns[i]; before.Bytes != after.Bytes || before.NumSenders != after.NumSenders {
			return nil, &workloadError{base, next, fmt.Sprintf("pattern %d has %d bytes from %s against %d from %d",
				i, before.Bytes, text.Count(before.NumSenders, "sender"), after.Bytes, after.NumSenders)}
		}
		if how := storageDifference(&base.Report.Patterns[i], &after); how != "" {
			return nil, &workloadError{base, next, fmt.Sprintf("pattern %d has %s", i, how)}
		}
		indexes = append(indexes, i)
	}
	return indexes, nil
}

// workDifference describes the first way in which two patterns are not the same work.
func workDifference(a, b *report.Pattern) string {
	sameCell := func(f, g report.Flow) bool { return f.Src == g.Src && f.Dst == g.Dst && f.Bytes == g.Bytes }
	how := cmp.Or(
		fieldDifference("bytes", a.Bytes, b.Bytes), fieldDifference("xfer_op", a.Op, b.Op), fieldDifference("shards", a.Shards, b.Shards),
		fieldDifference("block_size", a.BlockSize, b.BlockSize), fieldDifference("bounce_size", a.BounceSize, b.BounceSize),
		fieldDifference("start_sec", a.StartSec, b.StartSec),
		fieldDifference("sleep_before_launch_sec", a.SleepBeforeLaunchSec, b.SleepBeforeLaunchSec),
		fieldDifference("sleep_after_launch_sec", a.SleepAfterLaunchSec, b.SleepAfterLaunchSec),
	)
	if how == "" && !slices.EqualFunc(a.Flows, b.Flows, sameCell) {
		return "another matrix"
	}
	return cmp.Or(how, storageDifference(a, b))
}

func fieldDifference[T comparable](key string, a, b T) string {
	if a == b {
		return ""
	}
	return fmt.Sprintf("%s %v against %v", key, a, b)
}
