package patterns

import (
	"cmp"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/ctperf/ctperf/internal/input/yamldoc"
	"github.com/ctperf/ctperf/matrix"
)

// patternDecoder gives the keys of a pattern their meaning, in a config and in
// a patterns_file alike.
type patternDecoder struct {
	*document
	// worldSize is the config's world_size, or 0. It is settled once it is set or
	// its absence is on record.
	worldSize        int
	worldSizeSettled bool

	// Matrices, flows and rows by node, so that an alias of one costs little.
	matrices, flowLists map[*yaml.Node]matrix.Matrix
	rows                map[*yaml.Node][]cell

	// Room that each pattern uses again.
	patternFields, flowFields [16]field
	flows                     []matrix.Flow
	flowNodes                 []*yaml.Node
}

func newPatternDecoder(doc *document) *patternDecoder {
	return &patternDecoder{
		document: doc,
		matrices: map[*yaml.Node]matrix.Matrix{}, flowLists: map[*yaml.Node]matrix.Matrix{}, rows: map[*yaml.Node][]cell{},
	}
}

// cached decodes n the first time that it is met.
func cached[T any](cache map[*yaml.Node]T, n *yaml.Node, decode func(*yaml.Node) T) T {
	if _, done := cache[n]; !done {
		cache[n] = decode(n)
	}
	return cache[n]
}

// forgetNodes comes between the lines of a patterns_file, which reuse their nodes.
func (d *patternDecoder) forgetNodes() {
	clear(d.matrices)
	clear(d.flowLists)
	clear(d.rows)
}

var trafficKeys = []string{"matrix_file", "tp_file", "matrix", "flows", "storage"}

func (d *patternDecoder) pattern(n *yaml.Node, name string) (Pattern, origin) {
	return d.patternWith(n, name, func(f field) string { return d.unknownKey(f, patternLevel) })
}

// patternWith leaves unknown keys to other, which returns the key that was meant.
func (d *patternDecoder) patternWith(n *yaml.Node, name string, other func(field) string) (Pattern, origin) {
	p, o := Pattern{Op: Write, Shards: 1}, origin{at: d.at(n)}
	mapping := d.Expect(n, yaml.MappingNode, name, `a mapping such as {"matrix_file": "m.txt"}`)
	if mapping == nil {
		return p, o
	}
	var traffic, sleepAfter field
	var bothEnds Memory
	hasTraffic := false
	fields := d.Fields(d.patternFields[:], mapping, 0)
	for _, f := range fields {
		meant := f.Name
		switch f.Name {
		case "name":
			yamldoc.Scalar(d.Document, f, &p.Name, parseLabel)
		case "class":
			yamldoc.Scalar(d.Document, f, &p.Class, parseLabel)
		case "matrix_file", "tp_file", "matrix", "flows":
			d.chooseOne(&traffic, f)
			d.traffic(f, &p, &o)
		case "storage":
			d.storage(f, &p, &o)
		case "mem_type":
			yamldoc.Scalar(d.Document, f, &bothEnds, keyed(ParseMemory))
		case "src_mem_type":
			yamldoc.Scalar(d.Document, f, &p.SrcMemory, keyed(ParseMemory))
		case "dst_mem_type":
			yamldoc.Scalar(d.Document, f, &p.DstMemory, keyed(ParseMemory))
		case "xfer_op":
			yamldoc.Scalar(d.Document, f, &p.Op, keyed(ParseOp))
		case "shards":
			yamldoc.Scalar(d.Document, f, &p.Shards, shardsRange.parse)
		case "block_size", "bounce_size", "bounce_min_blocks": // read together, below
		case "start_sec":
			if yamldoc.Scalar(d.Document, f, &p.Start, parseSeconds) {
				o.startAt = d.at(f.Value)
			}
		case "sleep_before_launch_sec":
			yamldoc.Scalar(d.Document, f, &p.SleepBefore, parseSeconds)
		case "sleep_after_launch_sec", "decode_compute_sec":
			d.chooseOne(&sleepAfter, f)
			yamldoc.Scalar(d.Document, f, &p.SleepAfter, parseSeconds)
		case "budget":
			p.Budget, o.budgetAt = d.decodeBudget(f)
		case "recorded":
			p.Recorded = d.decodeRecorded(f)
		case "metadata":
			p.Metadata = d.metadata(f.Value)
		default:
			meant = other(f)
		}
		hasTraffic = hasTraffic || slices.Contains(trafficKeys, meant)
	}
	d.paging(fields, &p)
	if !hasTraffic && !d.Exhausted() {
		d.Failf(n, "missing-key", "the pattern has no traffic; give it a matrix_file, a tp_file, a matrix, flows or storage")
	}
	p.SrcMemory, p.DstMemory = cmp.Or(p.SrcMemory, bothEnds), cmp.Or(p.DstMemory, bothEnds)
	return p, o
}

func (d *patternDecoder) traffic(f field, p *Pattern, o *origin) {
	o.trafficAt, o.file = d.at(f.Value), ""
	switch f.Name {
	case "matrix":
		o.form, p.Matrix = inlineRows, d.inlineMatrix(f.Value)
	case "flows":
		o.form, p.Matrix = inlineFlows, d.flowList(f)
	case "matrix_file":
		o.form = matrixFile
		yamldoc.Scalar(d.Document, f, &o.file, parseLabel)
	case "tp_file":
		o.form = tpFile
		yamldoc.Scalar(d.Document, f, &o.file, parseLabel)
	}
}
