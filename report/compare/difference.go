package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

// A Difference is a way in which the new run was set up unlike a baseline.
type Difference struct {
	// Kind is workload, fabric, storage, transport, path, memory, placement, version or variable.
	Kind string `json:"kind"`
	// What names the setting, and the first place where it differs.
	What string `json:"what"`
	Base string `json:"base"`
	New  string `json:"new"`
	// Places counts the ranks, patterns or flows in which the setting differs.
	Places int `json:"places"`
}

// A differenceList has one entry for each setting that differs.
type differenceList struct {
	found []Difference
	// settings names the setting of each entry.
	settings []string
}

func (s *differenceList) compare(kind, setting string, where func() string, base, next string) {
	if base == next {
		return
	}
	if i := slices.Index(s.settings, setting); i >= 0 {
		s.found[i].Places++
		return
	}
	s.settings = append(s.settings, setting)
	s.found = append(s.found, Difference{kind, setting + where(), cmp.Or(base, "none"), cmp.Or(next, "none"), 1})
}

func wholeRun() string { return "" }

// differences takes each setting from the first baseline that differs in it.
func (p *pairing) differences() []Difference {
	all, seen := []Difference{}, make(map[string]bool)
	for i, base := range p.baselines {
		s := &differenceList{}
		s.workloads(base.Report.Environment, p.next.Report.Environment)
		if !p.hasKVBench() {
			for _, m := range p.matches {
				s.compare("workload", "class", func() string { return fmt.Sprintf(" of pattern %q", m.name) }, m.base[i].Class, m.next.Class)
			}
		}
		s.fabrics(base.Report.Fabric, p.next.Report.Fabric)
		s.storage(base.Report.Storage, p.next.Report.Storage)
		s.compare("transport", "transport", wholeRun, base.Report.Transport, p.next.Report.Transport)
		if p.predicted() == BothSides {
			s.compare("version", "ctperf version", wholeRun, base.Report.Environment.Version, p.next.Report.Environment.Version)
		} else if p.predicted() == "" && !base.isKVBench() && !p.next.isKVBench() && p.next.Report.Transport != "" {
			for _, m := range p.matches {
				s.patterns(m.base[i], m.next)
			}
			s.backgrounds(base.Report.Background, p.next.Report.Background)
			s.compare("workload", "--duration", wholeRun, describeDuration(base.Report.Duration), describeDuration(p.next.Report.Duration))
			s.ranks(base.Report.Ranks, p.next.Report.Ranks)
			s.environments(base.Report.Environment, p.next.Report.Environment)
		}
		for n, setting := range s.settings {
			if !seen[setting] {
				all, seen[setting] = append(all, s.found[n]), true
			}
		}
	}
	return all
}

func memoryOf(p *report.Pattern) string {
	if p.Bytes == 0 && (p.StorageRead != nil || p.StorageWrite != nil) {
		return cmp.Or(reads.work(p).Memory, writes.work(p).Memory)
	}
	return describeMemory(p.SrcMemory, p.DstMemory)
}

func describeMemory(src, dst string) string {
	if src == dst {
		return src
	}
	return src + " to " + dst
}

func (s *differenceList) backgrounds(base, next []report.Background) {
	for i, after := range next {
		where := func() string { return fmt.Sprintf(" %q", after.Name) }
		s.compare("memory", "memory of background pattern", where, backgroundMemoryOf(base[i]), backgroundMemoryOf(after))
		if len(after.Paths) > 0 {
			s.compare("path", "paths of background pattern", where, strings.Join(base[i].Paths, ", "), strings.Join(after.Paths, ", "))
		}
	}
}

func describeDuration(d *report.Duration) string {
	if d == nil {
		return ""
	}
	return fmt.Sprintf("%g s", d.RequestedSec)
}

func (s *differenceList) patterns(base, next *report.Pattern) {
	for i, flow := range next.Flows {
		// A run that ended early has not learnt its paths.
		if next.LatencyMs == nil {
			break
		}
		where := func() string { return fmt.Sprintf(" from rank %d to rank %d", flow.Src, flow.Dst) }
		s.compare("path", "path", where, base.Flows[i].Path, flow.Path)
	}
	s.compare("memory", "memory", func() string { return fmt.Sprintf(" of pattern %q", next.Name) }, memoryOf(base), memoryOf(next))
}

func (s *differenceList) ranks(base, next []report.Rank) {
	for i := range min(len(base), len(next)) {
		where := func() string { return fmt.Sprint(" of rank ", next[i].Rank) }
		before, after := &base[i], &next[i]
		s.compare("placement", "host", where, before.Host, after.Host)
		s.compare("placement", "cores", where, strconv.Itoa(before.CPUs), strconv.Itoa(after.CPUs))
		s.compare("placement", "GPU allocator", where, before.GPUAlloc, after.GPUAlloc)
		s.compare("placement", "GPU", where, wording.GPU(before.GPU), wording.GPU(after.GPU))
		s.compare("placement", "NUMA node", where, text.Optional(before.NUMANode, strconv.Itoa, ""), text.Optional(after.NUMANode, strconv.Itoa, ""))
		s.compare("placement", "NICs", where, describeNICs(before.NICs), describeNICs(after.NICs))
	}
}

func describeNICs(nics []report.NIC) string {
	names := make([]string, len(nics))
	for i, nic := range nics {
		names[i] = nic.Name
		if nic.RateGbps != nil {
			names[i] += fmt.Sprintf(" at %g Gb/s", *nic.RateGbps)
		}
	}
	return strings.Join(names, ", ")
}

// workloads lists how two runs came by the same workload. It leaves out their
// command lines, which differ whenever each names its own output.
func (s *differenceList) workloads(base, next report.Environment) {
	if base.Scale != nil && next.Scale != nil {
		s.compare("workload", "--scale", wholeRun, wording.Factor(base.Scale), wording.Factor(next.Scale))
		s.compare("workload", "--time-scale", wholeRun, wording.Factor(base.TimeScale), wording.Factor(next.TimeScale))
	}
	if base.Config != "" && next.Config != "" {
		s.compare("workload", "config", wholeRun, base.Config, next.Config)
	}
}

func (s *differenceList) environments(base, next report.Environment) {
	s.compare("transport", "GPU copy", wholeRun, cmp.Or(wording.GPUCopy(base), "engine"), cmp.Or(wording.GPUCopy(next), "engine"))
	s.compare("placement", "NIC affinity", wholeRun, base.NICAffinity, next.NICAffinity)
	s.compare("placement", "notifications between rails", wholeRun, base.Notifications, next.Notifications)
	s.compare("placement", "barrier between iterations", wholeRun, cmp.Or(base.Barrier, "coordinator"), cmp.Or(next.Barrier, "coordinator"))
	s.compare("memory", "buffer budget", wholeRun, strconv.FormatInt(base.BufferBudgetBytes, 10), strconv.FormatInt(next.BufferBudgetBytes, 10))
	s.compare("version", "ctperf version", wholeRun, base.Version, next.Version)
	s.compare("version", "Go version", wholeRun, base.GoVersion, next.GoVersion)
	s.compare("version", "system", wholeRun, base.OS+"/"+base.Arch, next.OS+"/"+next.Arch)
	s.compare("version", "UCX version", wholeRun, base.UCXVersion, next.UCXVersion)
	s.compare("version", "CUDA driver version", wholeRun, base.CUDADriverVersion, next.CUDADriverVersion)
	s.nixl(*cmp.Or(base.NIXL, &report.NIXL{}), *cmp.Or(next.NIXL, &report.NIXL{}))
	s.variables("variable", "$", base.Variables, next.Variables)
}

func (s *differenceList) nixl(base, next report.NIXL) {
	s.compare("version", "NIXL version", wholeRun, base.Version, next.Version)
	s.compare("version", "NIXL build", wholeRun, base.Digest, next.Digest)
	s.compare("version", "NIXL library", wholeRun, base.Library, next.Library)
	s.compare("transport", "NIXL back end", wholeRun, base.Backend, next.Backend)
	s.compare("transport", "NIXL progress thread", wholeRun, strconv.FormatBool(base.ProgressThread), strconv.FormatBool(next.ProgressThread))
	s.variables("transport", "NIXL parameter ", base.Params, next.Params)
}

func (s *differenceList) variables(kind, prefix string, base, next []report.Variable) {
	var names []string
	for _, variable := range slices.Concat(base, next) {
		names = append(names, variable.Name)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		s.compare(kind, prefix+name, wholeRun, valueOf(base, name), valueOf(next, name))
	}
}

func valueOf(variables []report.Variable, name string) string {
	if i := slices.IndexFunc(variables, func(v report.Variable) bool { return v.Name == name }); i >= 0 {
		return strconv.Quote(variables[i].Value)
	}
	return "unset"
}
