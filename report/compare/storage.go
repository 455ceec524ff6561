package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/report"
)

// A direction is reading or writing, and the metrics that judge it.
type direction struct {
	name                        string
	total, isolated, congestion Metric
	of                          func(*report.Pattern) *report.Storage
}

var (
	reads      = direction{"read", ReadLatency, IsolatedReadLatency, ReadCongestion, func(p *report.Pattern) *report.Storage { return p.StorageRead }}
	writes     = direction{"write", WriteLatency, IsolatedWriteLatency, WriteCongestion, func(p *report.Pattern) *report.Storage { return p.StorageWrite }}
	directions = []direction{reads, writes}
)

// noWork is never written to.
var noWork report.Storage

// work returns a pattern's reads or writes, which are empty if it has none.
func (d direction) work(p *report.Pattern) *report.Storage {
	return cmp.Or(d.of(p), &noWork)
}

func (d direction) specs() []metricSpec {
	total := func(p *report.Pattern) *report.Stat { return d.work(p).LatencyMs }
	isolated := func(p *report.Pattern) *report.Stat { return d.work(p).IsolatedLatencyMs }
	return []metricSpec{
		{metric: d.total, title: "total " + d.name + " latency", stat: total, phase: report.PhaseWorkload},
		{metric: d.isolated, title: "isolated " + d.name + " latency", stat: isolated, phase: report.PhaseIsolated},
		{metric: d.congestion, title: d.name + " congestion", stat: total, divisor: isolated, dependsOn: d.total, phase: report.PhaseWorkload},
	}
}

// storageDifference describes the first way in which two patterns' reads or writes
// differ in size. KVBench's results have no ranks to compare.
func storageDifference(a, b *report.Pattern) string {
	sameShare := func(s, t report.StorageRank) bool { return s.Rank == t.Rank && s.Bytes == t.Bytes }
	for _, d := range directions {
		before, after := d.work(a), d.work(b)
		if before.Bytes != after.Bytes {
			return fmt.Sprintf("a storage %s of %d bytes against %d", d.name, before.Bytes, after.Bytes)
		}
		if len(before.Ranks) > 0 && len(after.Ranks) > 0 && !slices.EqualFunc(before.Ranks, after.Ranks, sameShare) {
			return "other storage " + d.name + " sizes by rank"
		}
	}
	return ""
}

func (s *differenceList) storage(base, next *report.StorageSetUp) {
	if base == nil || next == nil {
		return
	}
	s.compare("storage", "storage back end", wholeRun, base.Backend, next.Backend)
	s.compare("storage", "storage API", wholeRun, base.API, next.API)
	s.compare("storage", "direct I/O", wholeRun, onOrOff(base.DirectIO), onOrOff(next.DirectIO))
	s.compare("storage", "storage block size", wholeRun, matrix.FormatSize(base.BlockSize), matrix.FormatSize(next.BlockSize))
	s.compare("storage", "file system", wholeRun, base.FileSystem, next.FileSystem)
	s.compare("storage", "libcufile's compatibility mode", wholeRun, onOrOff(base.CompatibilityMode), onOrOff(next.CompatibilityMode))
	s.gdsPath("reads", base.GDSRead, next.GDSRead)
	s.gdsPath("writes", base.GDSWrite, next.GDSWrite)
	s.compare("storage", "storage depth", wholeRun, strconv.Itoa(base.Depth), strconv.Itoa(next.Depth))
	s.compare("storage", "storage handles", wholeRun, strconv.Itoa(base.Handles), strconv.Itoa(next.Handles))
	s.compare("storage", "storage path", wholeRun, base.Path, next.Path)
	s.compare("storage", "libcufile version", wholeRun, base.Library, next.Library)
}

func (s *differenceList) gdsPath(requests string, base, next *report.GDSPath) {
	if base != nil && next != nil {
		s.compare("storage", "GPUDirect mode of "+requests, wholeRun, base.Mode, next.Mode)
	}
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
