package patterns

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ctperf/ctperf/matrix"
)

const (
	defaultIters          = 10
	defaultWarmupIters    = 3
	defaultIsolationIters = 10
)

var (
	topLevelKeys = []string{"traffic_patterns", "traffic_pattern", "iters", "warmup_iters", "isolation_iters"}
	patternKeys  = []string{
		"name", "matrix_file", "matrix", "mem_type", "src_mem_type", "dst_mem_type", "xfer_op", "shards",
		"start_sec", "sleep_before_launch_sec", "sleep_after_launch_sec", "decode_compute_sec", "metadata",
	}
)

// unsupportedKeys have a meaning that ctperf cannot honour, so ignoring one
// would measure something else than the config asks. Each has its advice.
var unsupportedKeys = map[string]string{
	"patterns_file":     "list the patterns under traffic_patterns",
	"world_size":        "remove it, as the matrices give the number of ranks",
	"tp_file":           "save its [rdma] rows as a file of their own and name that in matrix_file",
	"flows":             "write the flows as a matrix or a matrix_file",
	"block_size":        "remove it to send each flow contiguously, or split flows with shards",
	"bounce_size":       "remove it to send each flow directly",
	"bounce_min_blocks": "remove it to send each flow directly",
	"storage":           "remove it to measure the transfers without storage",
}

// configDecoder gives the keys of a config their meaning.
type configDecoder struct {
	*document
	// Inline matrices and rows by node, so that an alias of one costs little.
	matrices map[*yaml.Node]matrix.Matrix
	rows     map[*yaml.Node][]cell
}

// decodeConfig returns the workload's counts, and its patterns with their matrix
// files not yet read.
func decodeConfig(doc *document) (*Workload, []entry) {
	d := configDecoder{doc, map[*yaml.Node]matrix.Matrix{}, map[*yaml.Node][]cell{}}
	w := &Workload{Iters: defaultIters, WarmupIters: defaultWarmupIters, IsolationIters: defaultIsolationIters}
	root := d.expect(d.root, yaml.MappingNode, "a config", "a YAML mapping with the key traffic_patterns")
	if root == nil {
		return w, nil
	}
	var entries []entry
	var source field
	for _, f := range d.fields(root, 0) {
		switch f.name {
		case "iters":
			decodeScalar(doc, f, &w.Iters, itersRange.parse)
		case "warmup_iters":
			decodeScalar(doc, f, &w.WarmupIters, extraItersRange.parse)
		case "isolation_iters":
			decodeScalar(doc, f, &w.IsolationIters, extraItersRange.parse)
		case "traffic_patterns":
			d.chooseOne(&source, f)
			entries = append(entries, d.patternList(f)...)
		case "traffic_pattern":
			d.chooseOne(&source, f)
			entries = append(entries, d.pattern(f.value, f.name))
		case "patterns_file":
			source = cmp.Or(source, f)
			d.refuseKey(f, topLevelKeys)
		default:
			d.refuseKey(f, topLevelKeys)
		}
	}
	if source.key == nil && !d.exhausted() {
		d.errorf(d.at(root), "missing-key", "the config has no patterns; list them under traffic_patterns")
	}
	return w, entries
}

func (d *configDecoder) patternList(f field) []entry {
	list := d.expect(f.value, yaml.SequenceNode, f.name, `a list with a "-" before each pattern`)
	if list == nil {
		return nil
	}
	if len(list.Content) == 0 {
		d.errorf(d.at(f.value), "bad-value", "%s is empty; list at least one pattern", f.name)
	}
	entries := make([]entry, len(list.Content))
	for i, item := range list.Content {
		entries[i] = d.pattern(item, "a pattern")
	}
	return entries
}

func (d *configDecoder) pattern(n *yaml.Node, name string) entry {
	e := entry{Pattern: Pattern{Op: Write, Shards: 1}}
	mapping := d.expect(n, yaml.MappingNode, name, `a mapping such as "matrix_file: m.txt"`)
	if mapping == nil {
		return e
	}
	var traffic, sleepAfter field
	var bothEnds Memory
	for _, f := range d.fields(mapping, 0) {
		switch f.name {
		case "name":
			decodeScalar(d.document, f, &e.Name, parseLabel)
		case "matrix_file":
			d.chooseOne(&traffic, f)
			decodeScalar(d.document, f, &e.file, parseLabel)
			e.matrixAt = d.at(f.value)
		case "matrix":
			d.chooseOne(&traffic, f)
			e.Matrix, e.matrixAt = d.inlineMatrix(f.value), d.at(f.value)
		case "mem_type":
			decodeScalar(d.document, f, &bothEnds, keyed(ParseMemory))
		case "src_mem_type":
			decodeScalar(d.document, f, &e.SrcMemory, keyed(ParseMemory))
		case "dst_mem_type":
			decodeScalar(d.document, f, &e.DstMemory, keyed(ParseMemory))
		case "xfer_op":
			decodeScalar(d.document, f, &e.Op, keyed(ParseOp))
		case "shards":
			decodeScalar(d.document, f, &e.Shards, shardsRange.parse)
		case "start_sec":
			e.hasStart, e.startAt = decodeScalar(d.document, f, &e.Start, parseSeconds), d.at(f.value)
		case "sleep_before_launch_sec":
			decodeScalar(d.document, f, &e.SleepBefore, parseSeconds)
		case "sleep_after_launch_sec", "decode_compute_sec":
			d.chooseOne(&sleepAfter, f)
			decodeScalar(d.document, f, &e.SleepAfter, parseSeconds)
		case "metadata":
			e.Metadata = d.metadata(f.value)
		case "tp_file", "flows", "storage":
			// These stand in for a matrix, so its absence is no second mistake.
			traffic = cmp.Or(traffic, f)
			d.refuseKey(f, patternKeys)
		default:
			d.refuseKey(f, patternKeys)
		}
	}
	if traffic.key == nil && !d.exhausted() {
		d.errorf(d.at(n), "missing-key", "the pattern has no traffic; give it a matrix_file or a matrix")
	}
	e.SrcMemory, e.DstMemory = cmp.Or(e.SrcMemory, bothEnds), cmp.Or(e.DstMemory, bothEnds)
	return e
}

// chooseOne records f as the one key in use among several that set the same thing.
func (d *configDecoder) chooseOne(chosen *field, f field) {
	if chosen.key != nil && unsupportedKeys[chosen.name] == "" {
		d.errorf(d.at(f.key), "conflicting-keys", "%s sets the same thing as %s on line %d; keep one", f.name, chosen.name, chosen.key.Line)
	}
	*chosen = f
}

// refuseKey explains why f is not among the keys allowed where it stands.
func (d *configDecoder) refuseKey(f field, allowed []string) {
	at := d.at(f.key)
	switch advice := unsupportedKeys[f.name]; {
	case advice != "":
		d.errorf(at, "unsupported-key", "%s is not supported by this version of ctperf; %s", f.name, advice)
	case slices.Contains(topLevelKeys, f.name):
		d.errorf(at, "unknown-key", "%s is not a key of a pattern; move it to the top level of the config", f.name)
	case slices.Contains(patternKeys, f.name):
		d.errorf(at, "unknown-key", "%s is not a top-level key; move it into a pattern under traffic_patterns", f.name)
	default:
		d.errorf(at, "unknown-key", "unknown key %.64q; the keys here are %s", f.name, strings.Join(allowed, ", "))
	}
}
