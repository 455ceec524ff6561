package patterns

import (
	"cmp"
	"slices"

	"gopkg.in/yaml.v3"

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
	patternFields, flowFields [maxUnindexedFields]field
	flows                     []matrix.Flow
	flowNodes                 []*yaml.Node
}

func newPatternDecoder(doc *document) *patternDecoder {
	return &patternDecoder{
		document: doc,
		matrices: map[*yaml.Node]matrix.Matrix{}, flowLists: map[*yaml.Node]matrix.Matrix{}, rows: map[*yaml.Node][]cell{},
	}
}

// turnTo makes the decoder read another document, which may reuse the last one's nodes.
func (d *patternDecoder) turnTo(doc *document) {
	d.document = doc
	clear(d.matrices)
	clear(d.flowLists)
	clear(d.rows)
}

var trafficKeys = []string{"matrix_file", "tp_file", "matrix", "flows", "storage"}

func (d *patternDecoder) pattern(n *yaml.Node, name string) (Pattern, origin) {
	p, o := Pattern{Op: Write, Shards: 1}, origin{at: d.at(n)}
	mapping := d.expect(n, yaml.MappingNode, name, `a mapping such as {"matrix_file": "m.txt"}`)
	if mapping == nil {
		return p, o
	}
	var traffic, sleepAfter field
	var bothEnds Memory
	hasTraffic := false
	fields := d.fields(d.patternFields[:], mapping, 0)
	for _, f := range fields {
		meant := f.name
		switch f.name {
		case "name":
			decodeScalar(d.document, f, &p.Name, parseLabel)
		case "matrix_file", "tp_file", "matrix", "flows":
			d.chooseOne(&traffic, f)
			d.traffic(f, &p, &o)
		case "storage":
			d.storage(f, &p, &o)
		case "mem_type":
			decodeScalar(d.document, f, &bothEnds, keyed(ParseMemory))
		case "src_mem_type":
			decodeScalar(d.document, f, &p.SrcMemory, keyed(ParseMemory))
		case "dst_mem_type":
			decodeScalar(d.document, f, &p.DstMemory, keyed(ParseMemory))
		case "xfer_op":
			decodeScalar(d.document, f, &p.Op, keyed(ParseOp))
		case "shards":
			decodeScalar(d.document, f, &p.Shards, shardsRange.parse)
		case "block_size", "bounce_size", "bounce_min_blocks": // read together, below
		case "start_sec":
			if decodeScalar(d.document, f, &p.Start, parseSeconds) {
				o.startAt = d.at(f.value)
			}
		case "sleep_before_launch_sec":
			decodeScalar(d.document, f, &p.SleepBefore, parseSeconds)
		case "sleep_after_launch_sec", "decode_compute_sec":
			d.chooseOne(&sleepAfter, f)
			decodeScalar(d.document, f, &p.SleepAfter, parseSeconds)
		case "budget":
			p.Budget, o.budgetAt = d.decodeBudget(f)
		case "metadata":
			p.Metadata = d.metadata(f.value)
		default:
			meant = d.unknownKey(f, patternLevel)
		}
		hasTraffic = hasTraffic || slices.Contains(trafficKeys, meant)
	}
	d.paging(fields, &p)
	if !hasTraffic && !d.exhausted() {
		d.errorf(d.at(n), "missing-key", "the pattern has no traffic; give it a matrix_file, a tp_file, a matrix, flows or storage")
	}
	p.SrcMemory, p.DstMemory = cmp.Or(p.SrcMemory, bothEnds), cmp.Or(p.DstMemory, bothEnds)
	return p, o
}

func (d *patternDecoder) traffic(f field, p *Pattern, o *origin) {
	o.trafficAt, o.file = d.at(f.value), ""
	switch f.name {
	case "matrix":
		o.form, p.Matrix = inlineRows, d.inlineMatrix(f.value)
	case "flows":
		o.form, p.Matrix = inlineFlows, d.flowList(f)
	case "matrix_file":
		o.form = matrixFile
		decodeScalar(d.document, f, &o.file, parseLabel)
	case "tp_file":
		o.form = tpFile
		decodeScalar(d.document, f, &o.file, parseLabel)
	}
}
