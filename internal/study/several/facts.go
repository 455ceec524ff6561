package several

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ctperf/ctperf/internal/study/capacity"
	"github.com/ctperf/ctperf/internal/study/sheet"
	"github.com/ctperf/ctperf/internal/study/sweep"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/report"
)

// A fact is part of how a result was set up. An empty value is not known, and differs from nothing.
type fact struct{ name, value string }

// The facts that several kinds of result have.
const (
	factConfig     = "Config"
	factRanks      = "Ranks"
	factPatterns   = "Patterns"
	factRequests   = "Requests"
	factBytes      = "Bytes"
	factTransport  = "Transport"
	factSMLimit    = "SM limit"
	factGPUCopy    = "GPU copy"
	factFabric     = "Fabric"
	factInFlight   = "Max in flight"
	factScale      = "Scale"
	factTimeScale  = "Time scale"
	factOperation  = "Operation"
	factBlockSize  = "Block size"
	factBounceSize = "Bounce size"

	variablePrefix = "$"
)

func runFacts(r *report.Report) []fact {
	env, fabric := r.Environment, cmp.Or(r.Fabric, &report.Fabric{})
	facts := []fact{
		{factConfig, env.Config}, {"Workload", fmt.Sprintf("%.8s", env.WorkloadDigest)}, {"Mode", string(r.Mode)},
		{factRanks, strconv.Itoa(r.WorldSize)}, {factPatterns, strconv.Itoa(len(r.Patterns))}, {factBytes, matrix.FormatSize(bytesOf(r))},
		{factScale, text.Optional(env.Scale, factor, "")}, {factTimeScale, text.Optional(env.TimeScale, factor, "")},
		{factInFlight, strconv.Itoa(max(env.MaxInFlight, 1))}, {factTransport, r.Transport},
		{factGPUCopy, gpuCopyOf(r)}, {factSMLimit, smLimitOf(env)},
		{factOperation, distinct(r.Patterns, func(p report.Pattern) string { return p.Op })},
		{"Memory", distinct(r.Patterns, memoryOf)},
		{factBlockSize, distinct(r.Patterns, func(p report.Pattern) string { return sizeOrNone(p.BlockSize) })},
		{factBounceSize, distinct(r.Patterns, func(p report.Pattern) string { return sizeOrNone(p.BounceSize) })},
		{"Background", cmp.Or(distinct(r.Background, backgroundOf), "none")},
		{"Paths", pathsOf(r)},
		{"Hosts", distinct(r.Ranks, func(rank report.Rank) string { return rank.Host })},
		{"GPUs", distinct(r.Ranks, func(rank report.Rank) string { return cmp.Or(rank.GPU, &report.GPU{}).Name })},
		{"Storage", cmp.Or(r.Storage, &report.StorageSetUp{}).Backend},
		{factFabric, fabric.File}, {"Fabric digest", fmt.Sprintf("%.8s", fabric.Digest)},
		{"ctperf", env.Version}, {"UCX", env.UCXVersion}, {"NIXL", cmp.Or(env.NIXL, &report.NIXL{}).Version}, {"CUDA driver", env.CUDADriverVersion},
	}
	for _, variable := range env.Variables {
		facts = append(facts, fact{variablePrefix + variable.Name, cmp.Or(variable.Value, `""`)})
	}
	return facts
}

// pointFacts leaves the settings to the point's name.
func pointFacts(s *sweep.Result, p sweep.Point) []fact {
	facts := []fact{{factConfig, p.Config}, {factRanks, strconv.Itoa(p.WorldSize)}, {factTransport, p.Transport}, {factFabric, s.Fabric}}
	if p.Summary != nil {
		facts = append(facts, fact{factBytes, matrix.FormatSize(p.Bytes)})
	}
	return facts
}

// factOfSetting names the fact that a sweep's setting decides.
var factOfSetting = map[string]string{
	"transport": factTransport, "scale": factScale, "max_in_flight": factInFlight,
	"xfer_op": factOperation, "block_size": factBlockSize, "bounce_size": factBounceSize,
	"gpu_copy": factGPUCopy, "gpu_copy_sms": factSMLimit,
}

func factsInLabel(p sweep.Point) []string {
	names := []string{factConfig}
	for _, setting := range p.Settings {
		if variable, ok := strings.CutPrefix(setting.Key, "env."); ok {
			names = append(names, variablePrefix+variable)
		} else if name, ok := factOfSetting[setting.Key]; ok {
			names = append(names, name)
		}
	}
	return names
}

func capacityFacts(s *capacity.Summary, r *capacity.Result) []fact {
	return []fact{
		{factConfig, r.Config},
		{factRanks, strconv.Itoa(r.Ranks)}, {factRequests, strconv.Itoa(r.Requests)}, {factScale, factor(s.Scale)}, {factTimeScale, factor(s.TimeScale)},
		{factInFlight, strconv.Itoa(max(r.MaxInFlight, 1))}, {factTransport, r.Transport}, {factFabric, s.Fabric},
		{"Background", cmp.Or(distinct(r.Background, backgroundOf), "none")},
	}
}

func bytesOf(r *report.Report) (bytes int64) {
	for i := range r.Patterns {
		bytes += r.Patterns[i].Bytes
	}
	return bytes
}

func factor(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }

func sizeOrNone(bytes int64) string {
	if bytes == 0 {
		return "none"
	}
	return matrix.FormatSize(bytes)
}

func memoryOf(p report.Pattern) string {
	if p.SrcMemory == p.DstMemory {
		return p.SrcMemory
	}
	return p.SrcMemory + " to " + p.DstMemory
}

func gpuCopyOf(r *report.Report) string {
	if !slices.ContainsFunc(r.Ranks, func(rank report.Rank) bool { return rank.GPU != nil }) {
		return ""
	}
	return cmp.Or(r.Environment.GPUCopy, "engine")
}

func smLimitOf(env report.Environment) string {
	switch {
	case env.GPUCopy == "":
		return ""
	case env.GPUCopySMs == 0:
		return "none"
	}
	return strconv.Itoa(env.GPUCopySMs)
}

func backgroundOf(b report.Background) string {
	return b.Name + text.Optional(b.RequestedGBps, func(rate float64) string { return " at " + text.Number(rate) + " GB/s" }, "")
}

func pathsOf(r *report.Report) string {
	var paths []string
	for i := range r.Patterns {
		for _, flow := range r.Patterns[i].Flows {
			if r.Patterns[i].LatencyMs != nil && !slices.Contains(paths, flow.Path) {
				paths = append(paths, flow.Path)
			}
		}
	}
	return distinct(paths, func(path string) string { return path })
}

// distinct lists the items' values, sorted, each once.
func distinct[T any](items []T, value func(T) string) string {
	var values []string
	for _, item := range items {
		if v := value(item); v != "" {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	return strings.Join(slices.Compact(values), ", ")
}

func (e entry) fact(name string) string {
	if i := slices.IndexFunc(e.facts, func(f fact) bool { return f.name == name }); i >= 0 {
		return e.facts[i].value
	}
	if strings.HasPrefix(name, variablePrefix) && (e.kind == kindRun || e.kind == kindScan) && !e.predicted {
		return "unset"
	}
	return ""
}

// differing names the facts that have more than one value among the entries.
func differing(entries []entry) (names []string) {
	for _, e := range entries {
		for _, f := range e.facts {
			if !slices.Contains(names, f.name) {
				names = append(names, f.name)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !differ(entries, func(e entry) string { return e.fact(name) }) })
}

// differ passes over the values that are not known.
func differ(entries []entry, value func(entry) string) bool {
	known := ""
	for _, e := range entries {
		v := value(e)
		if v != "" && known != "" && v != known {
			return true
		}
		known = cmp.Or(known, v)
	}
	return false
}

// shortFact keeps a list of a hundred hosts from filling a table. The CSV has it whole.
func shortFact(value string) string {
	const columns = 48
	return text.Shorten(text.Printable(cmp.Or(value, absent)), columns)
}

// factCell is empty where it would repeat the row's name.
func (e entry) factCell(name string) string {
	if slices.Contains(e.inName, name) {
		return ""
	}
	return shortFact(e.fact(name))
}

// differenceTables has a few facts in each table, so that each fits a screen.
func differenceTables(entries []entry) (tables []sheet.Table) {
	const factsPerTable = 6
	title := "What differs"
	unsaid := slices.DeleteFunc(differing(entries), func(name string) bool {
		return !slices.ContainsFunc(entries, func(e entry) bool { return e.fact(name) != "" && e.factCell(name) != "" })
	})
	for names := range slices.Chunk(unsaid, factsPerTable) {
		columns := []column{nameColumn}
		for _, name := range names {
			columns = append(columns, column{name, true, func(e entry) string { return e.factCell(name) }})
		}
		tables = append(tables, tabulate(title, entries, columns))
		title = "What else differs"
	}
	return tables
}
